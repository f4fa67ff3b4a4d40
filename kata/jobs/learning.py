"""Learns what the model has passed, from the ticks that it handled."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

from ..events.prompts import SILENT, is_silent
from ..model.rule import JobRule
from . import replies, times
from .bounds import bound_of, relations_of
from .judge import PASSES, Judge, Recent
from .passed import Bound, Form, Learned, Passed, Times, hour_of_week
from .reading import MASKED, Observation, Reading, names_in, source
from .values import ValueKind

_MOST_CHATTER = 2 / 3  # of the ticks with the commonest results; with more, nothing is usual
_MORE_TALK = 1 / 3  # results that drew so much more talk than the commonest ones are news
_MOST_ASIDES = 1 / 10  # of the ticks; with more, what they add is no rare flourish
_CHEAP_CUT = 1 / 10  # of the passed ticks
# These stand for words where the model did something other than speak.
_SILENCE = frozenset([SILENT])
_ACTED, _SKIPPED, _MADE = frozenset(["\0acted"]), frozenset(["\0skipped"]), frozenset(["\0made"])


class Did(Enum):
    """What the model did in a tick, beside what the kata would do."""

    SAME = auto()
    ALIKE = auto()  # the same, in other words; it widens no bound and narrows none
    OTHER = auto()  # chatter or news
    ACTED = auto()


@dataclass(frozen=True, slots=True, eq=False)
class _Tick:
    reading: Reading
    did: Did
    words: frozenset[str]
    is_change: bool = False  # its results differ from those of the tick before


class JobContext(NamedTuple):
    """What learning needs to know of a job besides its ticks."""

    words: str
    actions: Sequence[int]  # the steps that are no lookups
    gap_s: float  # the usual time between two ticks
    owner_decides: bool = True


def learn(rule: JobRule, job: JobContext, observations: Sequence[Observation]) -> Learned:
    """Return what the model has passed in these ticks, which come oldest first."""
    ordinary = [one for one in observations if not one.reading.has_context]
    answer: Passed | None
    if rule.wake_on and job.owner_decides:
        answer, obstacle = _under_wake_words(ordinary), ""
        actions = {step: _wherever_made(step, ordinary) for step in job.actions}
    else:
        limited = {limit.name for limit in rule.wake_if if job.owner_decides}
        answer, obstacle = _answer(rule, ordinary, limited)
        actions = {step: _action(rule, step, ordinary, limited) for step in job.actions}
    quiet = [(one.reading, _SILENCE) for one in ordinary if one.is_quiet]
    own_hours = answer.times.own_hours if answer else _own_hours(_ticks(SILENT, ordinary))
    return Learned(
        answer=answer,
        obstacle=obstacle,
        actions=actions,
        silence=times.times_of(quiet, _SILENCE, own_hours),
        unsafe=_unsafe(ordinary),
        is_frequent=job.gap_s < times.DAILY_S,
        named_minutes=times.named_minutes(job.words),
        named_days=times.named_days(job.words),
        owner_decides=job.owner_decides,
    )


def alarms(
    rule: JobRule,
    job: JobContext,
    observations: Sequence[Observation],
    learned: Learned | None = None,
) -> list[Observation]:
    """Return the ticks in which the model acted or had news, whatever the owner's limits say."""
    plain = replace(rule, wake_on=(), wake_if=(), reply=SILENT)
    if learned is None or rule.goes_past_the_model:
        learned = learn(plain, job._replace(actions=()), observations)
    judge = Judge(plain, learned, Recent())
    answer, passed = rule.answer or SILENT, judge.learned.answer
    usual = {id(tick.reading): tick for tick in _ticks(answer, _usual(observations))}

    def is_alarm(one: Observation) -> bool:
        tick = usual.get(id(one.reading))
        if one.acted or tick is None:
            return one.acted or not (is_silent(one.reply) or _is_worded_as(answer, one))
        if tick.did is not Did.OTHER:
            return False
        if passed is None or not isinstance(judge.usual_reply(one.reading), str):
            return True
        is_change = passed.wakes_on_change and tick.is_change
        return is_change or any(passed.times.wakes(one.reading.moment))

    return list(filter(is_alarm, observations))


def _is_worded_as(answer: str, one: Observation) -> bool:
    return replies.wording(one.reply) == replies.wording(answer)


def _usual(observations: Sequence[Observation]) -> list[Observation]:
    return [one for one in observations if one.is_usual and not one.reading.has_context]


def _answer(
    rule: JobRule, observations: Sequence[Observation], limited: Set[str]
) -> tuple[Passed | None, str]:
    """Return what the model passed with the usual answer, or else why there is nothing."""
    usual = _usual(observations)
    if rule.answer is None:
        return None, "the model has no usual answer that Kata could repeat"
    if 2 * sum(one.looked for one in usual) > len(usual):
        return None, "the model usually looks at more than the steps show"
    ticks = _ticks(rule.answer, observations, usual_only=True)
    if sum(tick.did is Did.SAME for tick in ticks) < PASSES:
        return None, f"the model has not given its usual answer {PASSES} times"
    words = frozenset(replies.wording(rule.answer))
    passed = _passed(ticks, _names(rule, len(rule.usual or ())), words, limited)
    did = "acted on" if any(tick.did is Did.ACTED for tick in ticks) else "had news about"
    return passed, "" if passed else f"the model has {did} results like the usual ones"


def _action(
    rule: JobRule, step: int, observations: Sequence[Observation], limited: Set[str]
) -> Passed | None:
    """Return what the model had seen when it made this step."""
    ticks = []
    for one in observations:
        if min(one.reading.usual, one.reading.sound) <= step:
            continue
        if step in one.made:
            ticks.append(_Tick(one.reading, Did.SAME, _MADE))
        elif step == one.skipped:
            ticks.append(_Tick(one.reading, Did.OTHER, _SKIPPED))
    return _passed(ticks, _names(rule, step + 1), _MADE, limited)


def _names(rule: JobRule, results: int) -> list[str]:
    """Return the names of the values in so many of the first usual results."""
    masks = [MASKED + source(index) for index in range(results)]
    return [*names_in((rule.usual or ())[:results]), *masks]


def _under_wake_words(observations: Sequence[Observation]) -> Passed:
    """Return the standing instructions under which the model left the results alone."""
    idle = [one for one in observations if one.is_complete and not one.acted]
    if 2 * sum(is_silent(one.reply) for one in idle) >= len(idle):
        idle = [one for one in idle if is_silent(one.reply)]
    return Passed(times.times_of([(one.reading, _SILENCE) for one in idle], _SILENCE))


def _wherever_made(step: int, observations: Sequence[Observation]) -> Passed | None:
    made = [(one.reading, _MADE) for one in observations if step in one.made]
    return Passed(times.times_of(made, _MADE))


def _unsafe(observations: Sequence[Observation]) -> tuple[str, ...]:
    """Return the other results on which the model acted, or spoke after several passes."""
    found, passes = set(), Counter[str]()
    for one in observations:
        key = one.reading.key
        if one.is_quiet:
            passes = Counter({key: passes[key] + 1})
            continue
        if one.is_complete and not one.is_usual:
            has_spoken = not is_silent(one.reply) and passes[key] >= PASSES
            if has_spoken or one.acted:
                found.add(key)
        passes.clear()
    return tuple(sorted(found))


def _ticks(
    answer: str, observations: Sequence[Observation], *, usual_only: bool = False
) -> list[_Tick]:
    """Return what the model did beside this answer, in each tick that says something about it."""
    usual = _usual(observations)
    familiar = replies.familiar_words(one.reply for one in usual)
    given = {id(one) for one in usual if replies.is_given(answer, one)}
    answered = {one.reading.key for one in usual if id(one) in given}
    own = frozenset(replies.wording(answer))

    def is_alike(one: Observation, words: frozenset[str]) -> bool:
        if _SILENCE in (words, own):
            return words == _SILENCE
        shares_words = 2 * len(words & own) > len(words)
        is_related = shares_words or one.reading.key in answered
        return words <= familiar and is_related and not _is_worded_as(answer, one)

    ticks = []
    for before, one in pairwise([*observations[:1], *observations]):
        if not (one.is_usual if usual_only else one.is_complete) or not (one.reply or one.acted):
            continue
        words = frozenset(replies.wording(one.reply))
        if one.acted:
            did, words = Did.ACTED, _ACTED
        elif id(one) in given or is_alike(one, words):
            if one.looked:  # the answer may rest on what it looked at
                continue
            did = Did.SAME if id(one) in given else Did.ALIKE
        else:
            did = Did.OTHER
        ticks.append(_Tick(one.reading, did, words, before.reading.key != one.reading.key))
    return ticks


def _passed(
    ticks: Sequence[_Tick], names: Sequence[str], words: frozenset[str], limited: Set[str]
) -> Passed | None:
    """Return bounds that hold the ticks in which the model did the same, and none with news."""
    same = [tick for tick in ticks if tick.did is Did.SAME]
    if len(same) < PASSES:
        return None
    alike = [(t.reading, t.words) for t in ticks if t.did in (Did.SAME, Did.ALIKE)]
    when = times.times_of(alike, words, _own_hours(ticks, words))
    renewals = {name: _renewals_pass(name, ticks) for name in names}
    passed = _bounded(Passed(when), same, renewals)
    inside = [tick for tick in ticks if not any(passed.wakes(tick.reading))]
    if _speaks_at_changes(inside):
        passed = replace(passed, wakes_on_change=True)
        inside = [tick for tick in inside if not tick.is_change]
    covered = [tick for tick in inside if not _is_excused(when, tick)]
    kept = same
    for name, side, edge, remarks in _outlying(passed, inside, same):
        left = _calm_side(passed, kept, name, side, edge)
        # If the model has been passing this end lately, it is where the job is now.
        is_current = left[-1:] != same[-1:] and len(kept) - len(left) >= remarks
        if name not in limited and not is_current and 2 * len(left) > len(same):
            kept, passed = left, _bounded(passed, left, renewals)
    asides = [tick for tick in _news(passed, inside) if _is_aside(tick, words)]
    if len(asides) > _MOST_ASIDES * len(ticks):
        asides = []
    for alarm in _news(passed, covered):
        if alarm in asides or any(passed.wakes(alarm.reading)):
            continue
        _, name, side, edge = _Ends(passed.bounds, kept).cheapest(alarm)
        left = _calm_side(passed, kept, name, side, edge)
        if limited and (name in limited or 2 * len(left) < len(same)):
            continue  # the owner's limit decides, and `review` shows what it hides
        if len(left) < max(PASSES, len(same) / 2):
            return None
        kept, passed = left, _bounded(passed, left, renewals)
        if not any(passed.wakes(alarm.reading)):  # an age within its slack
            return None
    remarked = tuple(sorted({passed.key(tick.reading) for tick in asides}))
    return replace(passed, remarked=remarked, is_settled=_is_settled(covered))


def _is_aside(tick: _Tick, usual: frozenset[str]) -> bool:
    """Return whether a reply is mostly the usual one. It bars only its very results."""
    return tick.did is Did.OTHER and 2 * len(tick.words & usual) > len(tick.words)


def _bounded(passed: Passed, same: Sequence[_Tick], renewals: Mapping[str, bool]) -> Passed:
    readings = [tick.reading for tick in same]
    bounds = {name: bound_of(name, readings, passes) for name, passes in renewals.items()}
    return replace(passed, bounds=bounds, relations=tuple(relations_of(bounds, readings)))


def _renewals_pass(name: str, ticks: Sequence[_Tick]) -> bool:
    """Return whether the model mostly did the usual when this value had just changed."""
    renewals = [
        tick.did in (Did.SAME, Did.ALIKE)
        for before, tick in pairwise(ticks)
        if before.reading.values[name].text != tick.reading.values[name].text
    ]
    return sum(renewals) > (1 - _MOST_CHATTER) * len(renewals)


def _own_hours(ticks: Sequence[_Tick], usual: Set[str] = _SILENCE) -> set[int]:
    """Return the hours of the week that other words, or an action, go with."""
    said = [(t.reading.moment, t.words - usual - _ACTED) for t in ticks]
    acted = [(t.reading.moment, t.words & _ACTED) for t in ticks]
    return times.own_hours(said, once_counts=True) | times.own_hours(acted, once_counts=False)


def _is_excused(when: Times, tick: _Tick) -> bool:
    """Return whether the tick's time is the model's. An action must have come then twice."""
    if tick.did is Did.ACTED:
        return hour_of_week(tick.reading.moment) in when.own_hours
    return any(when.wakes(tick.reading.moment))


def _speaks_at_changes(ticks: Sequence[_Tick]) -> bool:
    """Return whether the model did something else in half of the ticks whose results were new."""
    changes = [tick.did in (Did.OTHER, Did.ACTED) for tick in ticks if tick.is_change]
    return any(changes) and 2 * sum(changes) >= len(changes)


def _news(passed: Passed, ticks: Sequence[_Tick]) -> list[_Tick]:
    """Return the ticks that are neither usual nor chatter, which the bounds must leave out."""
    by_results: dict[str, list[_Tick]] = defaultdict(list)
    for tick in ticks:
        by_results[passed.key(tick.reading)].append(tick)
    usual_talk = _talk(max(by_results.values(), key=len, default=[]))
    too_much = min(1, usual_talk + _MORE_TALK) if usual_talk < _MOST_CHATTER else _MOST_CHATTER
    news = [tick for tick in ticks if tick.did is Did.ACTED]
    for alike in by_results.values():
        if _talk(alike) >= too_much:
            news += [tick for tick in alike if tick.did is Did.OTHER]
    return news


def _outlying(
    passed: Passed, ticks: Sequence[_Tick], same: Sequence[_Tick]
) -> Iterator[tuple[str, int, float, int]]:
    """Yield a cut for each wording that keeps to one end of a value's range, with its count."""
    by_words: dict[frozenset[str], list[_Tick]] = defaultdict(list)
    for tick in ticks:
        if tick.did is not Did.SAME:
            by_words[tick.words].append(tick)
    ends = _Ends(passed.bounds, same)
    for alike in by_words.values():
        # One remark is left to `_news`, unless its hour would excuse it there.
        if len(alike) == 1 and not _is_excused(passed.times, alike[0]):
            continue
        edges: dict[tuple[str, int], list[float]] = defaultdict(list)
        for lost, name, side, edge in map(ends.cheapest, alike):
            if lost <= _CHEAP_CUT * len(same):
                edges[name, side].append(edge)
        for (name, side), own in edges.items():
            if 2 * len(own) > len(alike):
                yield name, side, min(own), len(own)


def _talk(ticks: Sequence[_Tick]) -> float:
    return sum(tick.did is Did.OTHER for tick in ticks) / max(1, len(ticks))


class _Ends:
    """The passed ticks in the order of each value, to see what leaving out one end would cost."""

    def __init__(self, bounds: Mapping[str, Bound], same: Sequence[_Tick]) -> None:
        self._count = len(same)
        self._bounds = {name: bound for name, bound in bounds.items() if _is_ordered(bound)}
        self._sorted = {
            name: sorted(_position(bound, name, tick) for tick in same)
            for name, bound in self._bounds.items()
        }

    def cheapest(self, tick: _Tick) -> tuple[int, str, int, float]:
        """Return the cut that leaves this tick out and loses the fewest passed ones.

        It is how many it loses, the value, the side (1 is high, -1 low), and the edge on that side.
        """
        cuts = [(self._count, "", 0, 0.0)]
        for name, positions in self._sorted.items():
            at = _position(self._bounds[name], name, tick)
            cuts.append((self._count - bisect_left(positions, at), name, 1, at))
            if self._bounds[name].form is not Form.AGE:
                cuts.append((bisect_right(positions, at), name, -1, -at))
        return min(cuts)


def _is_ordered(bound: Bound) -> bool:
    return bound.form in (Form.RANGE, Form.AGE) or bound.kind is ValueKind.NUMBER


def _position(bound: Bound, name: str, tick: _Tick) -> float:
    return bound.position(tick.reading.values[name], tick.reading.moment)


def _calm_side(
    passed: Passed, same: Sequence[_Tick], name: str, side: int, edge: float
) -> list[_Tick]:
    """Return the ticks that a cut keeps. With no value to cut by, it keeps none."""
    bound = passed.bounds.get(name)
    return [tick for tick in same if bound and side * _position(bound, name, tick) < edge]


def _is_settled(covered: Sequence[_Tick]) -> bool:
    """Return whether the model's newest words are ones that it used before it last did the same."""
    last_same = max((at for at, tick in enumerate(covered) if tick.did is Did.SAME), default=-1)
    known = {word for tick in covered[: last_same + 1] for word in tick.words}
    return not covered or covered[-1].words <= known - _SKIPPED
