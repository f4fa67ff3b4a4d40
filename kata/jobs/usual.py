"""Finds a job's usual results and its usual answer, which a version of its kata holds."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from ..events.prompts import SILENT, is_silent
from ..model.history import Tick
from ..model.rule import JobRule, Usual
from . import replies
from .judge import PASSES
from .learning import JobContext, learn
from .reading import Observation, Printed, read_tick
from .values import SLOT, Line, ValueKind

RECENT = 40  # ticks; the usual results are those of the job as it is now
_OFTEN_SILENT = 1 / 5  # of its ticks; a job that is so often silent speaks only when it has news
_MANY_VALUES = 40  # in a result with more, such as a skill's text, lines that never change are text
_MOST_VALUES = 200  # of one result
_MOST_CHARS = 100_000  # of one result
_NAME = re.compile(r"[^\W\d]\w{2,29}")


class Sample(NamedTuple):
    """A tick that the model handled, with its results in full."""

    tick: Tick
    results: Sequence[Printed]
    observation: Observation


def with_usual(rule: JobRule, job: JobContext, samples: Sequence[Sample]) -> JobRule:
    """Return the rule with the usual results and the usual answer of these ticks."""
    ordinary = [one for one in samples if not one.tick.context]
    candidates = list(_candidates(rule, job, ordinary))
    for candidate in candidates:
        plain = replace(candidate, wake_on=(), wake_if=())
        if learn(plain, job._replace(actions=()), observed(plain, ordinary)).answer:
            return candidate
    if candidates:  # a limit of the owner's may still free it
        return candidates[0]
    needed = max(job.actions, default=-1) + 1
    return replace(rule, usual=_before_actions(ordinary, needed), answer=None)


def observed(rule: JobRule, samples: Sequence[Sample]) -> list[Observation]:
    """Return the samples' observations, with their results read against this rule."""
    return [
        replace(seen, reading=read_tick(rule, tick, results, seen.reading.moment))
        for tick, results, seen in samples
    ]


def _candidates(rule: JobRule, job: JobContext, samples: Sequence[Sample]) -> Iterator[JobRule]:
    """Yield the rule with silence as its answer, then with a reply, where the ticks allow each."""
    whole = [one for one in samples if one.observation.is_complete]
    calm = [one for one in whole if not one.observation.acted and one.observation.reply]
    silent = [one for one in calm if is_silent(one.observation.reply)]
    spoken = [one for one in calm if not is_silent(one.observation.reply)]
    is_often_silent = len(silent) >= _OFTEN_SILENT * len(calm)
    if is_often_silent and (usual := _usual_of(silent)) and _is_mostly_silent(silent, calm):
        yield replace(rule, usual=usual, answer=SILENT)
    if usual := _usual_of(spoken):
        candidate = replace(rule, usual=usual)
        alike = [one for one in observed(candidate, calm) if one.is_usual]
        said = [one for one in alike if not is_silent(one.reply)]
        # If most of the silent ticks had other results than these, the reply to these is news.
        is_news = is_often_silent and len(alike) - len(said) < len(silent) / 2
        is_usual = not is_news and len(said) > len(alike) / 2
        if is_usual and (answer := replies.usual_reply(said, job.words)):
            yield replace(candidate, answer=answer)


def _is_mostly_silent(silent: Sequence[Sample], calm: Sequence[Sample]) -> bool:
    """Return whether the model kept silent more often than not, about the very same results."""
    keys = {one.observation.reading.key for one in silent}
    return len(silent) >= sum(one.observation.reading.key in keys for one in calm) / 2


def _usual_of(samples: Sequence[Sample]) -> tuple[Usual, ...] | None:
    """Return the commonest results of the newest ticks, if they came often enough."""
    shapes = [tuple(map(_shape, one.results)) for one in samples]
    for shape, _ in Counter(shapes[-RECENT:][::-1]).most_common(1):
        alike = [one for one, own in zip(samples, shapes, strict=True) if own == shape]
        usual = _templates([one.results for one in alike])
        if len(alike) >= PASSES and len(usual) == len(shape):
            return usual
    return None


def _before_actions(samples: Sequence[Sample], needed: int) -> tuple[Usual, ...]:
    """Return the commonest first results, as many as actions need and as came often enough."""
    alike, found = list(samples), 0
    while found < needed:
        sound = [one for one in alike if one.observation.reading.sound > found]
        shapes = [_shape(one.results[found]) for one in sound]
        commonest = Counter(shapes[-RECENT:][::-1]).most_common(1)
        if not commonest or shapes.count(commonest[0][0]) < PASSES:
            break
        alike = [one for one, shape in zip(sound, shapes, strict=True) if shape == commonest[0][0]]
        found += 1
    return _templates([one.results[:found] for one in alike])


def _shape(result: Printed) -> tuple[str, ...]:
    return tuple(sorted(line.frame for line in result.lines))


def _templates(ticks: Sequence[Sequence[Printed]]) -> tuple[Usual, ...]:
    """Return results of one shape as lines with named values, up to the first that is too big."""
    found: list[Usual] = []
    names: set[str] = set()
    for results in zip(*ticks, strict=True):
        blocks = _blocks([result.lines for result in results])
        lines = [line for block in blocks for line in block]
        fixed: set[str] = set()
        if sum(len(line.values) for line in lines) > _MANY_VALUES:
            fixed = set.intersection(*({line.text for line in r.lines} for r in results))
        values = sum(len(line.values) for line in lines if line.text not in fixed)
        if values > _MOST_VALUES or sum(len(line.text) for line in lines) > _MOST_CHARS:
            break
        found.append(
            tuple(
                tuple(_escaped(ln.text) if ln.text in fixed else _named(ln, names) for ln in block)
                for block in blocks
            )
        )
    return tuple(found)


def _blocks(printed: Sequence[Sequence[Line]]) -> list[list[Line]]:
    """Part the commonest order of lines into blocks, so that only shuffled lines share one."""
    orders = [tuple(line.frame for line in lines) for lines in printed]
    [(commonest, times)] = Counter(orders).most_common(1)
    lines = printed[orders.index(commonest)]
    others = set(orders) - {commonest}
    if len(orders) - times < min(PASSES, times):  # one slip of the model's frees nothing
        others = set()
    ends = set(range(1, len(lines) + 1))
    for order in others:
        ends &= set(_same_so_far(commonest, order))
    starts = [0, *sorted(ends)]
    return [
        sorted(lines[start:end], key=lambda line: (line.frame, line.text))
        for start, end in zip(starts, sorted(ends), strict=False)
    ]


def _same_so_far(one: Sequence[str], other: Sequence[str]) -> Iterator[int]:
    """Yield each count of lines after which two orders have printed the same ones."""
    balance = Counter[str]()
    for printed, (own, others) in enumerate(zip(one, other, strict=True), 1):
        for frame, change in ((own, 1), (others, -1)):
            balance[frame] += change
            if not balance[frame]:
                del balance[frame]
        if not balance:
            yield printed


def _named(line: Line, taken: set[str]) -> str:
    """Return a line with a name for each value: the word before it, or the one after a number."""
    pieces = line.frame.split(SLOT)
    template = _escaped(pieces[0])
    for before, value, after in zip(pieces, line.values, pieces[1:], strict=False):
        words = _NAME.findall(before.casefold())[-1:]
        if value.kind is ValueKind.NUMBER:
            words += _NAME.findall(after.casefold())[:1]
        wanted = next(iter(words), "time" if value.kind is ValueKind.CLOCK else str(value.kind))
        numbered = (f"{wanted}_{number}" for number in count(2))
        name = wanted if wanted not in taken else next(n for n in numbered if n not in taken)
        taken.add(name)
        template += f"{{{name}}}{_escaped(after)}"
    return template


def _escaped(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")
