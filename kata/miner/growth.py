"""Growing candidate routines a step at a time, splitting their occurrences where they differ."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, takewhile

from ..model.history import Call, Json
from ..model.spec import Concatenation, Constant, Input, Reference, Step
from ..templating.following import is_scalar, leaves
from ..templating.inference.cases import Case, kind
from ..templating.inference.columns import key_of
from ..templating.inference.infer import steps_of
from ..templating.inference.steps import Hints, Study, advanced, loops, singles
from ..templating.rewrite import expressions, uses_result
from ..templating.switches import picks
from .identity import Head
from .segments import Start

MAX_OPENINGS = 100
MAX_CASES = 120  # for each opening, newest first
MAX_PER_CONVERSATION = 4


@dataclass(frozen=True, slots=True)
class Opening:
    starts: Sequence[Start]
    support: int
    is_regular: bool  # one of its two calls mostly comes with the other


@dataclass(frozen=True, slots=True)
class Limits:
    need: int  # conversations
    steps: int
    work: int  # occurrences studied


@dataclass(frozen=True, slots=True)
class Candidate:
    """Occurrences that one template gives, newest first."""

    cases: Mapping[Start, Case]
    before: Mapping[Start, Case] = field(default_factory=dict)  # those of all but its last step

    @property
    def steps(self) -> tuple[Step, ...]:
        return steps_of(next(iter(self.cases.values())))

    @property
    def reach(self) -> Mapping[Start, Case]:
        """Its occurrences, and those where its last step would get an empty list of picks."""
        return {**self.before, **self.cases} if picks(self.steps[-1]) else self.cases

    def extends(self, other: "Candidate") -> bool:
        """Whether it is the other with more options: to leave steps out, or stop a loop early."""
        plain = [replace(step, until=None) for step in self.steps[: len(other.steps)]]
        has_more = plain == list(other.steps) or any(step.when for step in self.steps)
        return has_more and other.reach.keys() <= self.reach.keys()

    def at(self, starts: Iterable[Start]) -> "Candidate":
        kept = set(starts)
        return Candidate({start: case for start, case in self.cases.items() if start in kept})

    @property
    def support(self) -> int:
        return support(self.cases)


class Kinds:
    """Each call's kind, worked out once."""

    def __init__(self) -> None:
        self._known: dict[int, Hashable] = {}

    def __call__(self, call: Call) -> Hashable:
        if id(call) not in self._known:
            self._known[id(call)] = kind(call)
        return self._known[id(call)]

    def block(self, calls: Sequence[Call]) -> list[Call]:
        """The calls of one kind that come first."""
        return list(
            takewhile(
                lambda c: c.ok and c.tool == calls[0].tool and self(c) == self(calls[0]), calls
            )
        )


def support(starts: Iterable[Start]) -> int:
    return len({start.turn.conversation for start in starts})


def openings(starts: Sequence[Start], heads: Mapping[int, Head], kinds: Kinds) -> list[Opening]:
    """Starts grouped by their first two calls, for pairs seen in several turns; commonest first."""
    uses = Counter(heads.values())
    rough: dict[tuple[Head, Head], list[Start]] = defaultdict(list)
    for start in starts:
        if start.at + 1 < start.end and (second := start.turn.calls[start.at + 1]).ok:
            rough[heads[id(start.call)], heads[id(second)]].append(start)
    found = [
        Opening(group, support(group), 2 * len(alike) >= min(uses[first], uses[second]))
        for (first, second), alike in rough.items()
        for group in (_by_kind(alike, kinds) if len(alike) > 1 else ())
        if len({id(start.turn) for start in group}) > 1
    ]
    found.sort(key=lambda opening: -opening.support)
    # A rare pair whose calls seldom come apart is not crowded out by common, loose ones.
    return [o for at, o in enumerate(found) if at < MAX_OPENINGS or o.is_regular][
        : 2 * MAX_OPENINGS
    ]


def _by_kind(starts: Sequence[Start], kinds: Kinds) -> Iterable[list[Start]]:
    groups: dict[Hashable, list[Start]] = defaultdict(list)
    for start in starts:
        before, first, second = (start.turn.calls[start.at + i] for i in (-1, 0, 1))
        is_same = start.at and before.ok and before.tool == first.tool == second.tool
        if not (is_same and kinds(before) == kinds(first) == kinds(second)):  # inside a loop
            groups[kinds(first), kinds(second)].append(start)
    return groups.values()


def grow(
    opening: Sequence[Start], kinds: Kinds, hints: Hints, limits: Limits
) -> Iterator[Candidate]:
    """The routines with this opening, best supported first, until the work allowed is done."""
    order, seen, work = count(), set(), 0
    heap = [(0, next(order), root := sampled(opening, limits))]
    while heap and work < max(limits.work, len(root.cases) * limits.steps):
        parent = heapq.heappop(heap)[2]
        work += len(parent.cases)
        for child in children(parent, kinds, hints, limits.need):
            shape = frozenset((id(s), *map(len, c.trace.steps)) for s, c in child.cases.items())
            if shape in seen:
                continue
            seen.add(shape)
            if (len(child.steps) > 1 or child.steps[0].each) and not _is_blend(child, limits.need):
                yield child
            if len(child.steps) < limits.steps:
                heapq.heappush(heap, (-child.support, next(order), child))


def _is_blend(candidate: Candidate, need: int) -> bool:
    """Whether it is several routines in one: inputs that nobody gave only ever change together."""
    cases = candidate.cases
    splits: dict[frozenset[frozenset[Start]], list[str]] = defaultdict(list)
    for name in next(iter(cases.values())).trace.inputs:
        alike: dict[str, set[Start]] = defaultdict(set)
        for start, case in cases.items():
            alike[key_of(case.trace.inputs.get(name))].add(start)
        if len(alike) > 1 and all(support(starts) >= need for starts in alike.values()):
            splits[frozenset(map(frozenset, alike.values()))].append(name)
    return any(
        not any(case.context.knew(case.trace.inputs.get(name)) for case in cases.values())
        for names in splits.values()
        if len(names) > 1
        for name in names
    )


def sampled(starts: Sequence[Start], limits: Limits) -> Candidate:
    """Few enough occurrences that the longest routine can be followed to its end."""
    taken: Counter[str] = Counter()
    kept = []
    for start in starts:
        taken[start.turn.conversation] += 1
        if taken[start.turn.conversation] <= MAX_PER_CONVERSATION:
            kept.append(start)
    most = min(MAX_CASES, max(limits.work // limits.steps, 2 * limits.need))
    return Candidate({start: start.case() for start in kept[:most]})


def children(parent: Candidate, kinds: Kinds, hints: Hints, need: int) -> Iterator[Candidate]:
    groups: dict[Hashable, dict[Start, Case]] = defaultdict(dict)
    for start, case in parent.cases.items():
        if case.trace.left and case.trace.left[0].ok:
            groups[kinds(case.trace.left[0])][start] = case
    for next_kind, group in groups.items():
        if support(group) < need:
            continue
        cases = list(group.values())
        study = Study(cases, [kinds.block(case.trace.left) for case in cases], need, hints)
        repeats = bool(study.index) and kinds(cases[0].trace.calls[-1]) == next_kind
        # A first step is not split by its constants: what follows it decides which go together.
        for step, cover in (*singles(study)[: None if study.index else 1], *loops(study)):
            covered = (pair for key, pair in enumerate(group.items()) if key in cover)
            moved = {start: after for start, case in covered if (after := advanced(case, step))}
            if support(moved) < need or (repeats and _is_unrolled(step, cases[0])):
                continue
            if step.each and all(len(case.trace.steps[-1]) == 1 for case in moved.values()):
                continue
            if not study.index or is_tied(list(moved.values()), study.index):
                yield Candidate(moved, parent.cases)


def _is_unrolled(step: Step, before: Case) -> bool:
    """Whether a repeat of the step before is only that step again, for another item."""
    for part in expressions(step):
        if isinstance(part, Input) and part.name not in before.trace.inputs:
            return True
        is_older = isinstance(part, Reference) and part.step < len(before.trace.steps) - 1
        if is_older and isinstance(part, Reference) and any(isinstance(p, int) for p in part.path):
            return True
    return False


def is_tied(cases: Sequence[Case], index: int) -> bool:
    """Whether anything holds a step to those before it: a fixed argument, or shared data."""
    given = _given(cases, index)
    values = steps_of(cases[0])[index].args.values()
    always = [value for value in values if not isinstance(value, Input) or value in given]
    return not always or any(_is_fixed(v, cases) for v in always) or shares_data(cases, index)


def shares_data(cases: Sequence[Case], index: int) -> bool:
    earlier = {one for before in range(index) for one in _given(cases, before)}
    if earlier & _given(cases, index) or uses_result(steps_of(cases[0])[index]):
        return True
    return all(_is_about_the_same(case, index, earlier) for case in cases)


def _given(cases: Sequence[Case], index: int) -> set[Input]:
    """The step's inputs that every occurrence has."""
    inputs = (e for e in expressions(steps_of(cases[0])[index]) if isinstance(e, Input))
    return {one for one in inputs if all(one.name in case.trace.inputs for case in cases)}


def _is_about_the_same(case: Case, index: int, earlier: set[Input]) -> bool:
    """Whether the step's inputs are in an earlier result, or its result holds an earlier value."""
    inputs, scope = case.trace.inputs, case.trace.scope
    own = [inputs.get(e.name) for e in expressions(steps_of(case)[index]) if isinstance(e, Input)]
    results = [scope.result(step) for step in range(index)]
    before = [inputs.get(one.name) for one in earlier] + [r for r in results if is_scalar(r)]
    if not (given := _ids(own)):
        return False
    return given <= _ids(results) or bool((_ids(before) - given) & _ids(scope.result(index)))


def _ids(value: Json) -> set[str]:
    return {leaf for leaf in leaves(value) if isinstance(leaf, str) and len(leaf) > 4}


def _is_fixed(value: object, cases: Sequence[Case]) -> bool:
    if isinstance(value, Input):
        return all(c.trace.inputs[value.name] == cases[0].trace.inputs[value.name] for c in cases)
    return isinstance(value, Constant | Concatenation)
