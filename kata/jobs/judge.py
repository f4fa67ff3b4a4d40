"""Decides a tick: whether Kata may issue an action, and whether it may answer.

Live ticks, `review` and the backtest all decide here. Each function is handed all that it needs.
"""

import random
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from ..events.prompts import SILENT
from ..model.rule import JobRule
from ..model.text import code
from .passed import Learned, Passed, Times, Wake, Why
from .reading import Reading, names_in
from .values import Value

PASSES = 3  # the model must have passed results so often before Kata answers them
UNKNOWN = "{?}"  # in a usual answer, a number or a time that the results do not hold
REPLY_FIELD = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True, slots=True)
class Recent:
    """What one tick leaves for the next."""

    model_at: float = 0.0  # when the model last handled a tick
    is_waiting: bool = False  # the model was woken, and Kata has not read what it did
    is_checking: bool = False  # it was woken for a spot check
    has_failed: bool = False
    key: str = ""  # of the last results
    passes: int = 0  # how often in a row the model kept silent about those
    answerable: int = 0  # the ticks that Kata could answer, since the last spot check
    spot_checks: int = 0


@dataclass(frozen=True, slots=True)
class Judge:
    """The approved rule, what the model has passed, and what the last tick left."""

    rule: JobRule
    learned: Learned
    recent: Recent

    def before_action(self, reading: Reading, step: int) -> Wake | None:
        """Return why the model must decide on this step, or None if Kata may issue it."""
        passed = self.learned.actions.get(step)
        wakes = [*self._always(reading)]
        if passed is None:
            never = f"the model has not made step {step + 1} {PASSES} times after one result"
            wakes.append(Wake(Why.TOLD, (never,)))
        else:
            wakes += self._results(reading, passed, step + 1)
            wakes += self._moment(reading, passed.times)
            if not passed.is_settled:
                wakes.append(Wake(Why.UNSETTLED))
        return next(iter(wakes), None)

    def answer(self, reading: Reading) -> str | Wake:
        """Return the reply to a tick whose steps have ended, or why the model gets the tick."""
        if self.rule.always_ask:
            return Wake(Why.ALWAYS_ASKS)
        if wake := next(self._always(reading), None):
            return wake
        if self.is_long_passed(reading):
            return next(self._moment(reading, self.learned.silence), SILENT)
        reply, passed = self.usual_reply(reading), self.learned.answer
        if isinstance(reply, Wake) or passed is None:
            return reply
        if wake := self.change(reading):
            return wake
        if not passed.is_settled:
            return Wake(Why.UNSETTLED)
        return next(self._moment(reading, passed.times), reply)

    def usual_reply(self, reading: Reading) -> str | Wake:
        """Return the reply that the results alone call for, whatever the time and the last tick."""
        if wake := next(self._faults(reading), None):
            return wake
        if (passed := self.learned.answer) is None:
            return Wake(Why.TOLD, (self.learned.obstacle,))
        results = max(reading.results, len(self.rule.usual or ()))
        if wake := next(self._results(reading, passed, results), None):
            return wake
        return filled(self.rule, self.reply, reading.values) or Wake(Why.UNFILLED)

    def change(self, reading: Reading) -> Wake | None:
        """Return a reason to wake the model if the results changed, and that has made it speak."""
        passed = self.learned.answer
        if passed and passed.wakes_on_change and self.key(reading) != self.recent.key:
            return Wake(Why.CHANGE)
        return None

    @property
    def reply(self) -> str:
        """Kata's reply, before its values are filled in."""
        usual = self.rule.answer or SILENT
        if self.words_decide and UNKNOWN in usual:
            usual = SILENT
        return self.rule.reply or usual

    @property
    def words_decide(self) -> bool:
        """Return whether the owner's words to wake on take the place of all that was learned."""
        return bool(self.rule.wake_on) and self.learned.owner_decides

    def key(self, reading: Reading) -> str:
        """Return a key that changes when the results do."""
        passed = self.learned.answer
        is_usual = reading.usual == len(self.rule.usual or ()) == reading.results
        return passed.key(reading) if passed and is_usual else reading.key

    def _always(self, reading: Reading) -> Iterator[Wake]:
        """Yield the reasons that hold under any rule."""
        yield from self._faults(reading)
        if self.recent.has_failed:
            yield Wake(Why.AFTER_FAILURE)
        if self.recent.is_waiting:
            yield Wake(Why.BEHIND)

    def _faults(self, reading: Reading) -> Iterator[Wake]:
        if reading.fault:
            yield Wake(Why.TOLD, (reading.fault,))
        if reading.has_context:
            yield Wake(Why.CONTEXT)
        if reading.wake_word:
            yield Wake(Why.WAKE_WORD, (code(reading.wake_word),))

    def _results(self, reading: Reading, passed: Passed, results: int) -> Iterator[Wake]:
        """Yield the reasons why so many of the first results are outside the rule."""
        limits = self.rule.wake_if
        if reading.usual < results and (limits or not self.words_decide):
            yield Wake(Why.TOLD, (reading.difference or "the results have no usual form",))
            return
        yield from passed.wakes(reading, limits)
        if not self.learned.owner_decides:
            yield from passed.wakes(reading)

    def is_long_passed(self, reading: Reading) -> bool:
        """Return whether these are other results, unchanged, that the model keeps passing."""
        is_other = reading.usual < reading.results and not self.words_decide
        is_unchanged = reading.key == self.recent.key and self.recent.passes >= PASSES
        return is_other and is_unchanged and reading.key not in self.learned.unsafe

    def _moment(self, reading: Reading, times: Times) -> Iterator[Wake]:
        """Yield the reasons why this tick is the model's, whatever the results are."""
        now = reading.moment
        if reading.standing not in times.standings:
            yield Wake(Why.STANDING)
        if self.words_decide:
            return
        if self.learned.is_frequent:
            if times.last_day != now.toordinal():
                yield Wake(Why.NEW_DAY)
            yield from self._named_times(now)
        else:
            if reading.date_ahead:
                yield Wake(Why.DATE_AHEAD, (reading.date_ahead,))
            if now.day in (1, *self.learned.named_days) or (now + timedelta(days=1)).day == 1:
                yield Wake(Why.NAMED_DAY)
        yield from times.wakes(now)

    def _named_times(self, now: datetime) -> Iterator[Wake]:
        """Yield each clock time of the job's words that came since the model's last tick."""
        for minutes in self.learned.named_minutes:
            named = now.replace(hour=minutes // 60, minute=minutes % 60, second=0, microsecond=0)
            if self.recent.model_at < named.timestamp() <= now.timestamp():
                yield Wake(Why.NAMED_TIME, (f"{named:%H:%M}",))


def decide(judge: Judge, reading: Reading, spot_check_every: int) -> tuple[str | Wake, Recent]:
    """Return a tick's reply or the reason to wake the model, and what the next tick must know."""
    outcome, recent = judge.answer(reading), judge.recent
    if isinstance(outcome, Wake):
        return outcome, replace(recent, is_waiting=True)
    if spot_check_every and recent.answerable + 1 >= _gap(judge, spot_check_every):
        counted = replace(recent, answerable=0, spot_checks=recent.spot_checks + 1)
        return Wake(Why.SPOT_CHECK), replace(counted, is_waiting=True, is_checking=True)
    key = judge.key(reading)
    passes = recent.passes if key == recent.key else 0
    return outcome, replace(recent, key=key, passes=passes, answerable=recent.answerable + 1)


def _gap(judge: Judge, every: int) -> int:
    """Return the ticks until the next spot check. They vary, so checks meet every hour in time."""
    dice = random.Random(f"{judge.rule.job} {judge.recent.spot_checks}")
    return dice.randint(every - every // 2, every + every // 2)


def filled(rule: JobRule, reply: str, values: Mapping[str, Value]) -> str | None:
    """Return the reply with the tick's values in it, or None if one is lacking."""
    names = set(REPLY_FIELD.findall(reply)).intersection(names_in(rule.usual or ()))
    if UNKNOWN in reply or not names <= values.keys():
        return None
    return REPLY_FIELD.sub(lambda f: values[f[1]].text if f[1] in names else f[0], reply)
