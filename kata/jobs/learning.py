"""Learns what the model has passed, from the ticks that it handled."""

from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from ..events.prompts import SILENT, is_silent
from ..model.rule import JobRule
from . import replies, times
from .chatter import OtherWordings
from .judge import PASSES, Judge, Recent
from .narrowing import ACTED, MADE, SKIPPED, ComparedTick, Did, own_hours, passed_in
from .passed import Learned, Passed
from .reading import MASKED, Observation, names_in, source

_SILENCE = frozenset([SILENT])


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
    hours = answer.times.own_hours if answer else own_hours(_compared(SILENT, ordinary), _SILENCE)
    return Learned(
        answer=answer,
        obstacle=obstacle,
        actions=actions,
        silence=times.times_of(quiet, _SILENCE, hours),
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
    usual = {id(tick.reading): tick for tick in _compared(answer, _usual(observations))}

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
    if sum(one.looked for one in usual) > len(usual) / 2:
        return None, "the model usually looks at more than the steps show"
    ticks = _compared(rule.answer, observations, usual_only=True)
    if sum(tick.did is Did.SAME for tick in ticks) < PASSES:
        return None, f"the model has not given its usual answer {PASSES} times"
    words = frozenset(replies.wording(rule.answer))
    passed = passed_in(ticks, _names(rule, len(rule.usual or ())), words, limited)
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
            ticks.append(ComparedTick(one.reading, Did.SAME, MADE))
        elif step == one.skipped:
            ticks.append(ComparedTick(one.reading, Did.OTHER, SKIPPED))
    return passed_in(ticks, _names(rule, step + 1), MADE, limited)


def _names(rule: JobRule, results: int) -> list[str]:
    """Return the names of the values in so many of the first usual results."""
    masks = [MASKED + source(index) for index in range(results)]
    return [*names_in((rule.usual or ())[:results]), *masks]


def _under_wake_words(observations: Sequence[Observation]) -> Passed:
    """Return the standing instructions under which the model left the results alone."""
    idle = [one for one in observations if one.is_complete and not one.acted]
    if sum(is_silent(one.reply) for one in idle) >= len(idle) / 2:
        idle = [one for one in idle if is_silent(one.reply)]
    return Passed(times.times_of([(one.reading, _SILENCE) for one in idle], _SILENCE))


def _wherever_made(step: int, observations: Sequence[Observation]) -> Passed | None:
    made = [(one.reading, MADE) for one in observations if step in one.made]
    return Passed(times.times_of(made, MADE))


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


def _compared(
    answer: str, observations: Sequence[Observation], *, usual_only: bool = False
) -> list[ComparedTick]:
    """Return what the model did beside this answer, in each tick that says something about it."""
    usual = _usual(observations)
    given = {id(one) for one in usual if replies.is_given(answer, one)}
    wordings = OtherWordings(answer, usual, given)
    ticks = []
    for before, one in pairwise([*observations[:1], *observations]):
        if not (one.is_usual if usual_only else one.is_complete) or not (one.reply or one.acted):
            continue
        words = frozenset(replies.wording(one.reply))
        if one.acted:
            did, words = Did.ACTED, ACTED
        elif id(one) in given or wordings.is_alike(one):
            if one.looked:  # the answer may rest on what it looked at
                continue
            did = Did.SAME if id(one) in given else Did.ALIKE
        else:
            did = Did.OTHER
        tick = ComparedTick(
            one.reading,
            did,
            words,
            is_change=before.reading.key != one.reading.key,
            is_jump=id(one) in wordings.at_jumps,
            is_mostly_usual=wordings.is_mostly_usual(words),
            is_at_random=wordings.are_random(words),
        )
        ticks.append(tick)
    return ticks
