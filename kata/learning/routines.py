"""Requests that recur, are answered much the same way each time, and need judgement on the way."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import groupby

from .. import effects, shell
from ..events.moves import is_compilable
from ..events.reading import events_of
from ..model.history import Call, Turn
from .drafts import one_each

MIN_STEPS, MAX_STEPS = 3, 12
MAX_CALLS = 60
MAX_OUTLINES = 300  # that are compared with each other
EXAMPLES = 12  # the newest, so that a routine that has changed is drafted as it is now
ALIKE = 0.7
USUAL = 0.8  # a step in this share of the examples is no decision

Symbols = tuple[str, ...]  # of a call's events
Outline = tuple[Symbols, ...]


@dataclass(frozen=True)
class SkillStep:
    """One step of a routine: for each example, its calls there, or none if it was skipped."""

    calls: tuple[tuple[Call, ...], ...]

    @cached_property
    def head(self) -> tuple[str, ...]:
        """This names the step in a skill: the tool, then its programs as most calls spell them."""
        return Counter(_spelled(calls[0]) for calls in self.taken).most_common(1)[0][0]

    @property
    def taken(self) -> list[tuple[Call, ...]]:
        return [calls for calls in self.calls if calls]

    @property
    def is_optional(self) -> bool:
        return len(self.taken) < USUAL * len(self.calls)


@dataclass(frozen=True, slots=True)
class SkillRoutine:
    turns: tuple[Turn, ...]  # all that follow it, newest first
    examples: tuple[Turn, ...]
    stages: tuple[SkillStep, ...]


def routines(turns: Sequence[Turn], min_support: int) -> Iterator[SkillRoutine]:
    """Group whole turns around the outline that most conversations are like, best group first."""
    steps = {turn.id: found for turn in turns if (found := _steps(turn))}
    by_outline: dict[Outline, list[Turn]] = defaultdict(list)
    for turn in turns:
        if turn.id in steps:
            by_outline[tuple(name for name, _ in steps[turn.id])].append(turn)
    outlines = sorted(by_outline, key=lambda outline: -len(by_outline[outline]))[:MAX_OUTLINES]
    alike = {one: [other for other in outlines if are_alike(one, other)] for one in outlines}
    age = {turn.id: place for place, turn in enumerate(turns)}

    def following(outline: Outline) -> list[Turn]:
        return [turn for other in alike[outline] for turn in by_outline.get(other, ())]

    for centre in sorted(outlines, key=lambda o: (-len(one_each(following(o))), -len(o))):
        group = sorted(following(centre), key=lambda turn: age[turn.id])
        if centre in by_outline and len(examples := one_each(group)[:EXAMPLES]) >= min_support:
            for outline in alike[centre]:
                by_outline.pop(outline, None)
            stages = _aligned([steps[turn.id] for turn in examples], min_support)
            if len(stages) >= MIN_STEPS:
                yield SkillRoutine(tuple(group), tuple(examples), stages)


def are_alike(one: Sequence[object], other: Sequence[object]) -> bool:
    if 2 * sum(step in other for step in one) < ALIKE * (len(one) + len(other)):
        return False
    return SequenceMatcher(None, one, other).ratio() >= ALIKE


_Steps = list[tuple[Symbols, tuple[Call, ...]]]


def _steps(turn: Turn) -> _Steps | None:
    """Return the turn's steps, like calls in a row as one, or None if it shows no procedure."""
    calls = [c for c in turn.calls if is_compilable(c.tool) and not c.tool.startswith("skill")]
    if not MIN_STEPS <= len(calls) <= MAX_CALLS or not calls[-1].ok:
        return None
    steps = [(name, tuple(run)) for name, run in groupby(calls, _symbols)]
    return steps if len(steps) <= MAX_STEPS else None


def _aligned(examples: Sequence[_Steps], min_support: int) -> tuple[SkillStep, ...]:
    """Put every example's steps in one order, without those that lack support."""
    heads: list[Symbols] = []
    rows: list[dict[int, tuple[Call, ...]]] = []
    for index, steps in enumerate(examples):
        edits = SequenceMatcher(None, list(heads), [name for name, _ in steps]).get_opcodes()
        for kind, start, stop, first, last in reversed(edits):
            if kind == "equal":
                for row, (_, calls) in zip(rows[start:stop], steps[first:last], strict=True):
                    row[index] = calls
            else:
                heads[stop:stop] = [name for name, _ in steps[first:last]]
                rows[stop:stop] = [{index: calls} for _, calls in steps[first:last]]
    stages = tuple(
        SkillStep(tuple(row.get(index, ()) for index in range(len(examples))))
        for row in rows
        if len(row) >= min_support
    )
    usual = tuple(stage for stage in stages if not stage.is_optional)
    return stages if 2 * len(usual) > len(stages) else usual  # the rest was for other requests


def _symbols(call: Call) -> Symbols:
    return tuple(event.symbol for event in events_of(call, {}))


def _spelled(call: Call) -> tuple[str, ...]:
    command = call.args.get(effects.shell_argument(call.tool) or "")
    return (call.tool, *shell.heads(command)) if isinstance(command, str) else (call.tool,)
