"""The search for routines: a step at a time, over gaps that hold only detours.

Occurrences go on together while one template gives their next moves, and part where none does.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from statistics import fmean

from ..model.spec import Input, Reference, Step
from ..model.thresholds import Rules
from ..templating.inference.cases import Case, Start
from ..templating.inference.slots import Study
from ..templating.inference.sources import USUALLY
from ..templating.inference.steps import Blocks, templates
from ..templating.matching import run_of
from ..templating.moves import Move, within_reach
from ..templating.rewrite import expressions
from ..templating.switches import as_optional
from .findings import RARE, Objection, Reason
from .objections import against_step, has_tried, is_chance, is_general, shares_data, unblended
from .segments import History, support

SAMPLE = 24  # occurrences that a template is inferred from; it is then tried on all
STRAY = 0.1  # of the occurrences; a lookup that fewer make is not worth its words in a schema
MAX_WORK = 40_000  # occurrences followed one step further, the best supported first
Cases = Sequence[Case]


@dataclass(frozen=True, slots=True)
class Candidate:
    """Occurrences that one template gives. With an objection, `ahead` is the step it refuses."""

    cases: Cases
    objection: Objection | None = None
    ahead: Move | None = None

    @property
    def support(self) -> int:
        return conversations(self.cases)


def conversations(cases: Iterable[Case]) -> int:
    return support(case.start for case in cases)


def sampled(cases: Iterable[Case]) -> list[Case]:
    """The newest of each conversation before the second newest of any."""
    seen: dict[str, Iterator[int]] = defaultdict(count)
    return sorted(cases, key=lambda case: next(seen[case.start.turn.conversation]))[:SAMPLE]


def search(history: History, rules: Rules) -> Iterator[Candidate]:
    order, work = count(), 0
    queue = [
        (-conversations(cases), next(order), cases, need)
        for alike in history.by_kind.values()
        for starts in (*_fixed_lookups(alike, rules.min_support), _openers(alike))
        for cases, need in _first_steps(starts, history, rules.min_support)
    ]
    heapq.heapify(queue)
    seen = {_shape(cases) for _, _, cases, _ in queue}
    while queue and work < MAX_WORK:
        _, _, cases, need = heapq.heappop(queue)
        work += len(cases)
        if settled := _settled(cases, need):
            yield Candidate(settled)
        if len(cases[0].steps) < rules.max_steps:
            for child in _next_steps(cases, Study(need, history.varied), history):
                if child.objection:
                    yield child
                elif (shape := _shape(child.cases)) not in seen:
                    seen.add(shape)
                    heapq.heappush(queue, (-child.support, next(order), child.cases, need))


def _shape(cases: Cases) -> frozenset[frozenset[Move]]:
    """Equal for templates that give the same moves."""
    return frozenset(case.trace.done for case in cases)


def _openers(starts: Sequence[Start]) -> list[Start]:
    return [start for start in starts if not start.is_mid_loop]


def _fixed_lookups(starts: Sequence[Start], need: int) -> Iterator[list[Start]]:
    """Of lookups of one kind that come together in changing order, each is a step of its own."""
    same = defaultdict(list)
    for start in starts:
        if start.first.is_detour:
            same[start.first.gist].append(start)
    recurring = [own for own in same.values() if support(own) >= need]
    turns = Counter(turn for own in recurring for turn in {id(start.turn) for start in own})
    for own in recurring:
        is_joined = sum(turns[id(start.turn)] > 1 for start in own) >= USUALLY * len(own)
        if is_joined and len({start.first.at for start in own}) > 1:
            yield own


def _first_steps(
    starts: Sequence[Start], history: History, enough: int
) -> Iterator[tuple[Cases, int]]:
    """Moves of one kind under the widest templates: what follows decides which go together.

    What recurs too seldom is followed all the same, so that `why` can say so.
    """
    left = [start.case() for start in starts if start.first.may_be_step]
    pairs = [blocks.keys() for blocks in _upcoming(left, history)]
    need = min(enough, max(map(conversations, pairs), default=0))
    wanted = {case.start for cases in pairs if conversations(cases) >= need for case in cases}
    study = Study(need, history.varied)
    while need and support(wanted) >= need:
        blocks = {case: run_of(case.start.first, case.trace) for case in left}
        own = {case: blocks[case] for case in sampled(c for c in left if c.start in wanted)}
        found = [_moved(left, step, need) for step in templates(own, study)]
        widest: dict[int, Cases] = {}  # by the most moves that an occurrence makes
        for cases in sorted(filter(None, found), key=len, reverse=True):
            widest.setdefault(min(2, max(len(case.trace.done) for case in cases)), cases)
        yield from ((cases, need) for cases in widest.values())
        done = {case.start for cases in widest.values() for case in cases}
        wanted -= done if done & wanted else {case.start for case in own}
        left = [case for case in left if case.start not in done]


def _upcoming(cases: Cases, history: History) -> list[Blocks]:
    """For each kind of move that could be next, where it could. The nearest kind is first."""
    found: dict[str, dict[Case, list[Move]]] = defaultdict(dict)
    for case in cases:
        for move in within_reach(case.trace.left, case.last):
            if move.may_be_step and move is not case.start.first:
                found[move.kind].setdefault(case, []).append(move)
    nexts = (_one_each(own) for own in found.values())
    recurring = filter(None, (_recurring(own, cases, history) for own in nexts))
    nearest = sorted(
        recurring, key=lambda own: fmean(max(0, m.at - c.last) for c, m in own.items())
    )
    return [{case: run_of(move, case.trace) for case, move in own.items()} for own in nearest]


def _one_each(near: Mapping[Case, Sequence[Move]]) -> dict[Case, Move]:
    """The nearest, or else a lookup that nearly all of them made, wherever it stood."""
    gists = Counter(gist for own in near.values() for gist in dict.fromkeys(m.gist for m in own))
    ((usual, times),) = gists.most_common(1)
    case, (move, *_) = next(iter(near.items()))
    may_be_loop = not is_general(move) and move.kind != case.start.first.kind
    if times < USUALLY * len(near) or may_be_loop or not move.is_detour:
        return {case: own[0] for case, own in near.items()}
    return {case: next((m for m in own if m.gist == usual), own[0]) for case, own in near.items()}


def _recurring(moves: Mapping[Case, Move], cases: Cases, history: History) -> Mapping[Case, Move]:
    """Those worth a template. Of a pair that is rare or met by chance, those word for word."""
    ahead = sum(move.at > case.last for case, move in moves.items())
    if 3 * ahead < len(moves) or len({id(case.start.turn) for case in moves}) < 2:
        return {}  # a lookup that nearly always came before the last step belongs before it
    pairs = [(case.last, move) for case, move in moves.items()]
    step = pairs[0][1]
    chances = sum(case in moves or not has_tried(case, step) for case in cases)
    is_common = len(moves) >= (1 - USUALLY) * chances or len(moves) * RARE >= history.requests
    if is_common and not (is_general(step) and is_chance(pairs, chances, history)):
        return moves
    alike = Counter((case.start.first.gist, move.gist) for case, move in moves.items())
    return {c: move for c, move in moves.items() if alike[c.start.first.gist, move.gist] > 1}


def _next_steps(cases: Cases, study: Study, history: History) -> Iterator[Candidate]:
    """A kind that mostly has a sound lookup before it waits, and comes after that lookup."""
    lookups: list[set[Start]] = []
    has_option: Move | None = None
    for blocks in _upcoming(cases, history):
        starts, ahead = {case.start for case in blocks}, next(iter(blocks.values()))[0]
        led = (starts & first for first in lookups)
        if support(starts) < study.need or any(
            len(both) >= USUALLY * len(starts) and support(both) >= study.need for both in led
        ):
            continue
        children = _children(blocks, study)
        is_second = len(cases[0].steps) == 1 and not lookups and not has_option
        if not children and is_second and ahead.kind != cases[0].start.first.kind:
            yield Candidate(list(blocks), Objection(Reason.UNKNOWABLE, 2), ahead)
        for child in (part for whole in children for part in unblended(whole)):
            if objection := against_step(child, cases, history):
                took = {case.start for case in child}
                yield Candidate([case for case in cases if case.start in took], objection, ahead)
            elif ahead.is_detour and _is_stray(child, cases):
                continue
            elif not (with_option := _as_option(child, cases, study)):
                lookups += [{case.start for case in child}] * ahead.is_detour
                yield Candidate(child)
            elif has_option in (None, ahead):
                has_option = ahead
                yield Candidate(with_option)


def _children(blocks: Blocks, study: Study) -> list[Cases]:
    """The occurrences after each template, but for one that another outdoes with no more inputs."""
    found: dict[frozenset[frozenset[Move]], Cases] = {}
    for step in templates({case: blocks[case] for case in sampled(blocks)}, study):
        if not _is_unrolled(step, blocks) and (moved := _moved(blocks, step, study.need)):
            found.setdefault(_shape(moved), moved)
    return [
        cases
        for shape, cases in found.items()
        if not any(shape < wider and _asks(found[wider]) <= _asks(cases) for wider in found)
    ]


def _asks(cases: Cases) -> int:
    return min(len(case.trace.inputs) for case in cases)


def _moved(cases: Iterable[Case], step: Step, need: int) -> Cases:
    moved = [after for case in cases if (after := case.after(step)) and after.trace.moves[-1]]
    never_loops = step.each and all(len(case.trace.steps[-1]) == 1 for case in moved)
    return [] if never_loops or conversations(moved) < need else moved


def _is_unrolled(step: Step, blocks: Mapping[Case, Sequence[Move]]) -> bool:
    """Whether a repeat of the step before is only that step again, for another item."""
    case, block = next(((c, b) for c, b in blocks.items() if c.trace.moves[-1]), (None, ()))
    if not case or case.trace.moves[-1][-1].kind != block[0].kind:
        return False
    older = (e for e in expressions(step) if isinstance(e, Reference))
    return any(
        isinstance(e, Input) and e.name not in case.trace.inputs for e in expressions(step)
    ) or any(
        isinstance(part, int) for e in older if e.step < len(case.steps) - 1 for part in e.path
    )


def _is_stray(child: Cases, before: Cases) -> bool:
    """Whether a lookup that shares no data came so seldom that it is a glance, and no step."""
    return len(child) < STRAY * len(before) and not shares_data(child)


def _as_option(child: Cases, before: Cases, study: Study) -> Cases | None:
    """A lookup about the same thing that many did without is the caller's to leave out."""
    took, (*steps, step) = {case.start: case for case in child}, child[0].steps
    others = [case for case in before if case.start not in took]
    move = child[0].trace.moves[-1][0]
    if not move.is_detour or conversations(others) < study.need:
        return None
    is_one_of_many = move.event.command is None and any(map(study.varied.get, step.args))
    earlier = (pair for case in before for pair in zip(steps, case.trace.moves, strict=True))
    is_again = any(
        own[0].kind == move.kind for one, own in earlier if own and (one.when or step.each)
    )
    option = as_optional(step, steps)
    if not option or is_again or (is_one_of_many and not shares_data(child)):
        return None
    return [(case.start in took and case.after(option)) or case.without(option) for case in before]


def _settled(cases: Cases, need: int) -> Cases:
    """Those that did more than one thing. An option needs enough of them with it, and without."""
    kept = [case for case in cases if len(case.trace.done) > 1]
    for index in range(len(cases[0].steps)):
        if conversations(case for case in kept if not case.trace.moves[index]) < need:
            kept = [case for case in kept if case.trace.moves[index]]
    takers = ([c for c in kept if c.trace.moves[index]] for index in range(len(cases[0].steps)))
    return kept if min(map(conversations, takers)) >= need else []
