"""Keeps what is known of one version's ticks, and says how the version fares on them."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..events.prompts import SILENT
from ..model.rule import JobRule, Limit
from . import replies
from .judge import PASSES, UNKNOWN, Judge, Recent
from .learning import JobContext, alarms, learn
from .passed import Learned, Wake, Why, hour_of_week
from .reading import Observation
from .values import DAY_S, ValueKind

MOST_OBSERVATIONS = 2000  # the newest; a week of a job that ticks every five minutes
REPLAYED = 200  # of the newest, for an outlook
_WANDERING = 1 / 3  # of the ticks; a value that alone wakes the model so often wants a limit


class Disagreement(NamedTuple):
    """The model did something else in a tick that Kata would have answered."""

    observation: Observation
    overrules_owner: bool  # the owner's words or limits would have hidden it


@dataclass(frozen=True, slots=True)
class Forecast:
    """How a version would have done in the newest ticks, by its rule as it is now."""

    ticks: int = 0
    answered: int = 0
    handed_over: int = 0
    requests: int = 0  # that the model made
    saved: float = 0  # of those
    suggestion: str | None = None  # a limit that would free the job
    obstacle: str | None = None  # why it answers none


class Study:
    """One version's rule with the ticks that the model handled. It learns anew when asked."""

    def __init__(
        self, rule: JobRule, job: JobContext, observations: Sequence[Observation], recent: Recent
    ) -> None:
        self.rule, self.job, self.recent = rule, job, recent
        self.observations = list(observations)
        self._learned: Learned | None = None

    @property
    def judge(self) -> Judge:
        if self._learned is None:
            self.observations.sort(key=lambda one: one.reading.moment)
            del self.observations[:-MOST_OBSERVATIONS]
            self._learned = learn(self.rule, self.job, self.observations)
        return Judge(self.rule, self._learned, self.recent)

    def add(self, new: Sequence[Observation], *, relearn: bool = True) -> None:
        """Take in ticks that the model handled, oldest first."""
        self.observations += new
        if relearn:
            self._learned = None
        for observation in new:
            self.recent = _after_model(self.judge, observation)

    def check(self, observation: Observation) -> Disagreement | None:
        """Take in a tick that Kata would have answered, and return how the model disagreed."""
        judge, earlier = self.judge, list(self.observations)
        self.add([observation])
        if not _differs(judge, observation):
            return None
        had_spoken = any(not one.acted and _differs(judge, one) for one in earlier)
        if had_spoken and not observation.acted and judge.rule.goes_past_the_model:
            return None  # the owner saw such remarks, and approved the rule
        is_alarm = observation in self.news()[0]
        if had_spoken and not is_alarm:
            return None
        overrules = judge.words_decide or (is_alarm and self.rule.goes_past_the_model)
        if overrules:
            self.job, self._learned = self.job._replace(owner_decides=False), None
        return Disagreement(observation, overrules)

    def news(self) -> tuple[list[Observation], list[Observation]]:
        """Return the ticks in which the model acted or had news, and those that the rule hides."""
        judge = self.judge
        found = alarms(self.rule, self.job, self.observations, judge.learned)
        if self.rule.always_ask or not self.rule.goes_past_the_model:
            return found, []
        return found, [one for one in found if one.is_complete and _may_answer(judge, one)]

    def forecast(self, spot_check_every: int, newest: int = REPLAYED) -> Forecast:
        """Return what the rule, as it is now, would have saved in the newest ticks."""
        judge = self.judge
        outcomes = list(_outcomes(judge, self.observations))[-newest:]
        ticks = self.observations[len(self.observations) - len(outcomes) :]
        # The first tick of each day and the spot checks are the model's, whatever their results.
        share = 1 - 1 / spot_check_every if spot_check_every else 1.0
        if judge.learned.is_frequent and not judge.words_decide:
            share *= 1 - self.job.gap_s / DAY_S
        answered = saved = 0.0
        handed_over = 0
        for one, outcome in zip(ticks, outcomes, strict=True):
            by_steps = one.saved[min(_steps_issued(judge, one), len(one.saved) - 1)]
            saved += by_steps
            if outcome is None:
                answered += share
                saved += share * (one.requests - by_steps)
            elif by_steps:
                handed_over += 1
        wakes = [outcome for outcome in outcomes if outcome]
        return Forecast(
            ticks=len(ticks),
            answered=round(answered),
            handed_over=handed_over,
            requests=sum(one.requests for one in ticks),
            saved=saved,
            suggestion=_suggestion(judge, wakes, ticks),
            obstacle=None if answered else _obstacle(judge, wakes),
        )


def _after_model(judge: Judge, observation: Observation) -> Recent:
    """Return what the next tick must know, once the model has handled this one."""
    recent, at = judge.recent, observation.reading.moment.timestamp()
    if at < recent.model_at:  # it was imported later
        return recent
    key, passes = judge.key(observation.reading), 0
    if observation.is_quiet and not observation.reading.has_context:
        passes = recent.passes + 1 if key == recent.key else 1
    changed = replace(recent, model_at=at, key=key, passes=passes)
    return replace(changed, is_waiting=False, is_checking=False, has_failed=observation.failed)


def _differs(judge: Judge, one: Observation) -> bool:
    """Return whether the model acted or said something else, on results that the rule answers."""
    usual = (SILENT,), replies.wording(judge.rule.answer or SILENT)
    is_other = one.acted or replies.wording(one.reply) not in usual
    is_answered = _may_answer(judge, one) or judge.is_long_passed(one.reading)
    return is_other and one.is_complete and is_answered


def _may_answer(judge: Judge, one: Observation) -> bool:
    """Return whether the rule answers these results at this hour of the week."""
    passed = judge.learned.answer
    if passed is None or hour_of_week(one.reading.moment) in passed.times.own_hours:
        return False
    return isinstance(judge.usual_reply(one.reading), str)


def _steps_issued(judge: Judge, one: Observation) -> int:
    """Return how many steps Kata would have issued, by the results alone."""
    for step, passed in sorted(judge.learned.actions.items()):
        if passed is None or min(one.reading.sound, one.reading.results) <= step:
            return step
        is_usual = one.reading.usual > step and not any(
            passed.wakes(one.reading, judge.rule.wake_if)
        )
        if not (is_usual or judge.words_decide):
            return step
    return one.reading.results - 1


def _outcomes(judge: Judge, observations: Sequence[Observation]) -> Iterator[Wake | None]:
    """Yield why each tick would wake the model, or None for one that Kata would answer."""
    recent, extremes = Recent(), _Extremes(judge)
    for one in observations:
        reading, then = one.reading, replace(judge, recent=recent)
        recent = _after_model(then, one)
        new_extreme = extremes.passed_by(one)
        outcome = then.usual_reply(reading)
        if judge.rule.always_ask:
            yield Wake(Why.ALWAYS_ASKS)
        elif not one.is_complete:
            yield Wake(Why.TOLD, (reading.fault or "the model did not make every step",))
        elif then.is_long_passed(reading):
            yield None
        elif isinstance(outcome, Wake):
            yield outcome
        elif not _may_answer(judge, one):
            yield Wake(Why.OWN_TIME)
        elif reading.date_ahead and not (judge.learned.is_frequent or judge.words_decide):
            yield Wake(Why.DATE_AHEAD, (reading.date_ahead,))
        else:
            yield then.change(reading) or new_extreme


class _Extremes:
    """The least and the greatest of each number so far. A tick that went past one was a wake."""

    def __init__(self, judge: Judge) -> None:
        passed, limited = judge.learned.answer, {limit.name for limit in judge.rule.wake_if}
        bounds = passed.bounds.items() if passed else ()
        self._bounds = {n: b for n, b in bounds if b.kind is ValueKind.NUMBER and n not in limited}
        self._spans: dict[str, tuple[float, float]] = {}
        self._seen = 0

    def passed_by(self, one: Observation) -> Wake | None:
        if not one.is_usual:
            return None
        broken = []
        for name, bound in self._bounds.items():
            value = one.reading.values[name]
            least, most = self._spans.get(name, (value.number, value.number))
            if not bound.holds(value, one.reading.moment):
                continue
            if not least <= value.number <= most:
                broken.append(Wake(Why.WANDERS, (name,)))
            self._spans[name] = min(least, value.number), max(most, value.number)
        self._seen += 1
        return broken[0] if broken and self._seen > PASSES else None


def _suggestion(judge: Judge, wakes: Sequence[Wake], ticks: Sequence[Observation]) -> str | None:
    """Return a limit for the one value whose wandering is most of what wakes the model."""
    wandering = Counter(str(wake.details[0]) for wake in wakes if wake.why is Why.WANDERS)
    if judge.learned.answer is None:
        name = _only_moving_number(judge, ticks)
    else:
        [(name, times)] = wandering.most_common(1) or [("", 0)]
        if times < _WANDERING * len(ticks) or times <= len(wakes) / 2:
            return None
    if not name:
        return None
    numbers = [one.reading.values[name].number for one in ticks if one.is_usual]
    least, most = min(numbers), max(numbers)
    # The owner knows the real limit. This one is a round number, as far again from what was seen.
    spread = most - least
    step = 10.0 ** math.floor(math.log10(spread or 1))
    if numbers[-1] < numbers[0]:
        limit = math.floor((least - spread) / step) * step
        return str(Limit(name, "<", max(limit, least / 2) if least > 0 else limit))
    return str(Limit(name, ">", math.ceil((most + spread) / step) * step))


def _only_moving_number(judge: Judge, ticks: Sequence[Observation]) -> str:
    """Return the one number that moves, if that is what keeps remarks from counting as chatter."""
    usual = [one for one in ticks if one.is_usual]
    does_more = any(one.acted for one in usual) or sum(one.looked for one in usual) > len(usual) / 2
    if does_more or judge.rule.answer is None or UNKNOWN in judge.reply or judge.rule.wake_if:
        return ""
    moving = {
        name
        for one in usual
        for name, value in one.reading.values.items()
        if value.kind is ValueKind.NUMBER and value != usual[0].reading.values[name]
    }
    return moving.pop() if len(moving) == 1 else ""


def _obstacle(judge: Judge, wakes: Sequence[Wake]) -> str:
    """Return, as a sentence, the commonest reason why no tick would be answered."""
    reason = judge.learned.obstacle
    if judge.rule.always_ask:
        reason = str(Wake(Why.ALWAYS_ASKS))
    elif judge.learned.answer and UNKNOWN in judge.reply:
        reason = "its usual reply holds a number or a time that the results do not"
    elif judge.learned.answer and wakes:
        [(why, _)] = Counter(wake.why for wake in wakes).most_common(1)
        reason = str(next(wake for wake in reversed(wakes) if wake.why is why))
    return f"The model gets every tick, because {reason or 'it has not handled the job yet'}."
