"""One routine for a call and the lookups that follow it, where some follow only at times."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import takewhile

from ..model.spec import Step
from ..templating.inference.cases import Case
from ..templating.inference.steps import Hints, offered
from ..templating.switches import as_optional
from ..templating.verbs import only_asks
from .growth import Candidate, Kinds, Limits, children, sampled, support
from .objections import least_share
from .segments import Start

_LOOKAHEAD = 20  # calls


def with_options(
    starts: Sequence[Start], kinds: Kinds, hints: Hints, limits: Limits
) -> Iterator[Candidate]:
    """`starts` are calls of one kind."""
    for grown in children(sampled(starts, limits), kinds, hints, limits.need):
        if grown.steps[0].each and not _mostly_loops(grown):
            continue
        while len(grown.steps) < limits.steps:
            if not (lookups := list(_lookups(grown, kinds, hints, limits.need))):
                break
            _, step, child = max(lookups, key=lambda found: found[0])
            grown = _after(grown, step, child)
        if found := _settled(grown, limits.need):
            yield found


def _mostly_loops(first: Candidate) -> bool:
    return 2 * sum(len(case.trace.calls) > 1 for case in first.cases.values()) > len(first.cases)


def _lookups(
    grown: Candidate, kinds: Kinds, hints: Hints, need: int
) -> Iterator[tuple[tuple[float, int], Step, Candidate]]:
    """Each lookup that could be next, ranked by how seldom another comes before it."""
    done = {kinds(call) for case in grown.cases.values() for call in case.trace.calls}
    ahead = {start: _ahead(case, kinds) for start, case in grown.cases.items()}
    asking = grown.at(start for start, own in ahead.items() if own and own[0] not in done)
    for child in children(asking, kinds, hints, need):
        cases, step = list(child.cases.values()), as_optional(child.steps[-1], grown.steps)
        if step and len(cases) >= least_share(step, len(grown.steps), cases) * len(grown.cases):
            kind = kinds(cases[0].trace.calls[-1])
            later = sum(kind in own and own[0] != kind for own in ahead.values())
            calls = sum(len(case.trace.steps[-1]) for case in cases)
            yield (len(cases) / (len(cases) + later), calls), step, child


def _ahead(case: Case, kinds: Kinds) -> list[Hashable]:
    return [kinds(call) for call in takewhile(only_asks, case.trace.left[:_LOOKAHEAD])]


def _after(grown: Candidate, step: Step, child: Candidate) -> Candidate:
    """The child's occurrences take the step, and the others go on without it."""
    moved = ((start, offered(case, step)) for start, case in grown.cases.items())
    return Candidate(
        {s: case for s, case in moved if case and (s in child.cases or not case.trace.steps[-1])}
    )


def _settled(grown: Candidate, need: int) -> Candidate | None:
    """A step is optional only if enough conversations took it, and enough did without.

    Lookups that never come together are not options, but the ends of different routines.
    """
    steps = range(len(grown.steps))
    kept = {start: case for start, case in grown.cases.items() if len(case.trace.calls) > 1}
    for index in steps:
        took = {start: case for start, case in kept.items() if case.trace.steps[index]}
        kept = kept if support(kept.keys() - took.keys()) >= need else took
    takers = [[start for start, case in kept.items() if case.trace.steps[i]] for i in steps]
    options = [some for some in takers if len(some) < len(kept)]
    are_apart = len(options) > 1 and sum(map(len, options)) == len(set().union(*options))
    if not options or are_apart or min(map(support, takers)) < need:
        return None
    return Candidate(kept)
