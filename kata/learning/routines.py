"""Groups whole turns that took much the same steps, as the raw material of skills.

Calls are compared by their events' symbols. Unlike a kata, such a routine has no template that
`replay.py` could follow through a turn, and some of its steps may be skipped.
"""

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
from .drafts import one_per_conversation

_MIN_STEPS, _MAX_STEPS = 3, 12
_MAX_CALLS = 60
_MAX_OUTLINES = 300  # that are compared with each other
_MOST_EXAMPLES = 12  # the newest, so that a routine that has changed is drafted as it is now
_LEAST_LIKENESS = 0.7  # the share of their steps that two outlines have in common, in order
USUAL = 0.8  # a step in this share of the examples is no decision

_Symbols = tuple[str, ...]  # of a call's events
_Outline = tuple[_Symbols, ...]
_TurnSteps = list[tuple[_Symbols, tuple[Call, ...]]]


@dataclass(frozen=True)
class SkillStep:
    """One step of a routine: for each example, its calls there, or none if it was skipped."""

    calls: tuple[tuple[Call, ...], ...]

    @cached_property
    def head(self) -> tuple[str, ...]:
        """Return the name that a skill gives the step: its tool, then its usual programs."""
        return Counter(_spelled(calls[0]) for calls in self.taken).most_common(1)[0][0]

    @property
    def taken(self) -> list[tuple[Call, ...]]:
        """Return the calls of each example that took the step."""
        return [calls for calls in self.calls if calls]

    @property
    def is_optional(self) -> bool:
        return len(self.taken) < USUAL * len(self.calls)

    @property
    def is_repeated(self) -> bool:
        """Say whether at least half of the examples that took it made several calls that worked."""
        several = [calls for calls in self.taken if sum(call.ok for call in calls) > 1]
        return len(several) >= len(self.taken) / 2


@dataclass(frozen=True, slots=True)
class SkillRoutine:
    turns: tuple[Turn, ...]  # all that follow it, newest first
    examples: tuple[Turn, ...]
    steps: tuple[SkillStep, ...]


def routines(turns: Sequence[Turn], min_support: int) -> Iterator[SkillRoutine]:
    """Group whole turns around the outline that most conversations are like, best group first."""
    steps = {turn.id: _steps_of(turn) for turn in turns}
    unclaimed: dict[_Outline, list[Turn]] = defaultdict(list)
    for turn in turns:
        if outline := tuple(symbols for symbols, _ in steps[turn.id]):
            unclaimed[outline].append(turn)
    outlines = sorted(unclaimed, key=lambda outline: -len(unclaimed[outline]))[:_MAX_OUTLINES]
    alike = {one: [other for other in outlines if are_alike(one, other)] for one in outlines}
    age = {turn.id: place for place, turn in enumerate(turns)}

    def group_of(outline: _Outline) -> list[Turn]:
        group = [turn for other in alike[outline] for turn in unclaimed.get(other, ())]
        return sorted(group, key=lambda turn: age[turn.id])

    outlines.sort(key=lambda one: (-len(one_per_conversation(group_of(one))), -len(one)))
    for centre in outlines:
        group = group_of(centre)
        examples = one_per_conversation(group)[:_MOST_EXAMPLES]
        if centre not in unclaimed or len(examples) < min_support:
            continue
        for outline in alike[centre]:
            unclaimed.pop(outline, None)
        merged = _merged([steps[turn.id] for turn in examples], min_support)
        if len(merged) >= _MIN_STEPS:
            yield SkillRoutine(tuple(group), tuple(examples), merged)


def are_alike(one: Sequence[object], other: Sequence[object]) -> bool:
    """Say whether two sequences have most of their items in common, in the same order."""
    if 2 * sum(step in other for step in one) < _LEAST_LIKENESS * (len(one) + len(other)):
        return False  # in any order, which is far quicker to count
    return SequenceMatcher(None, one, other).ratio() >= _LEAST_LIKENESS


def _steps_of(turn: Turn) -> _TurnSteps:
    """Return the turn's steps, with like calls in a row as one. A turn that failed has none."""
    calls = [c for c in turn.calls if is_compilable(c.tool) and not c.tool.startswith("skill")]
    if not _MIN_STEPS <= len(calls) <= _MAX_CALLS or not calls[-1].ok:
        return []
    steps = [(symbols, tuple(run)) for symbols, run in groupby(calls, _symbols)]
    return steps if len(steps) <= _MAX_STEPS else []


def _merged(examples: Sequence[_TurnSteps], min_support: int) -> tuple[SkillStep, ...]:
    """Put every example's steps in one order, without those that lack support."""
    outline: list[_Symbols] = []
    rows: list[dict[int, tuple[Call, ...]]] = []  # for each step, its calls by example
    for index, steps in enumerate(examples):
        edits = SequenceMatcher(
            None, list(outline), [symbols for symbols, _ in steps]
        ).get_opcodes()
        for kind, start, stop, first, last in reversed(edits):
            if kind == "equal":
                for row, (_, calls) in zip(rows[start:stop], steps[first:last], strict=True):
                    row[index] = calls
            else:
                outline[stop:stop] = [symbols for symbols, _ in steps[first:last]]
                rows[stop:stop] = [{index: calls} for _, calls in steps[first:last]]
    merged = tuple(
        SkillStep(tuple(row.get(index, ()) for index in range(len(examples))))
        for row in rows
        if len(row) >= min_support
    )
    usual = tuple(step for step in merged if not step.is_optional)
    # Where most steps are optional, they were taken for other requests.
    return merged if len(usual) > len(merged) / 2 else usual


def _symbols(call: Call) -> _Symbols:
    return tuple(event.symbol for event in events_of(call, {}))


def _spelled(call: Call) -> tuple[str, ...]:
    command = call.args.get(effects.shell_argument(call.tool) or "")
    return (call.tool, *shell.heads(command)) if isinstance(command, str) else (call.tool,)
