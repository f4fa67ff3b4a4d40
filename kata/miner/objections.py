"""Why moves that recur may still be no routine."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from ..events.reading import MANNER
from ..model.history import Json
from ..model.spec import Concatenation, Constant, Input, Item, Step
from ..model.thresholds import MIN_FIT, Rules
from ..templating.following import is_scalar, leaves
from ..templating.inference.cases import Case
from ..templating.inference.slots import key_of
from ..templating.inference.sources import USUALLY
from ..templating.moves import Move, within_reach
from ..templating.rewrite import expressions, uses_result, walk
from .findings import Objection, Reason, confidence
from .segments import History, support

SIGMAS = 3  # beyond chance; among the hundreds of pairs that are tried, few get there by luck
_FILE_TOOLS = {"read_file", "write_file", "patch", "search_files"}
Cases = Sequence[Case]


def against_step(cases: Cases, before: Cases, history: History) -> Objection | None:
    """`cases` took their last step, and `before` are all that got as far as the one before it."""
    step, number = cases[0].steps[-1], len(cases[0].steps)
    if not _is_tied(cases):
        return Objection(Reason.UNTIED, number)
    took, fixed = {case.start for case in cases}, _fixed_inputs(cases)
    alike = [c for c in before if all(c.trace.inputs.get(n, v) == v for n, v in fixed.items())]
    move = cases[0].trace.moves[-1][0]
    alike = [case for case in alike if case.start in took or not has_tried(case, move)]
    share = len(cases) / len(alike)
    if not move.is_detour and not move.is_check:
        cue = "" if uses_result(step) else _cue(alike, [case.start in took for case in alike])
        if cue or share < 1 - USUALLY:
            return Objection(Reason.DECISION, number, share, cue)
    lasts = {case.start: case.trace.last for case in before}
    pairs = [(lasts[case.start], case.trace.moves[-1][0]) for case in cases]
    if not shares_data(cases) and is_chance(pairs, len(alike), history):
        return Objection(Reason.CHANCE, number, share)
    return None


def has_tried(case: Case, step: Move) -> bool:
    """Whether its next move was such a step that failed, or one with other options."""
    near = (m for m in within_reach(case.trace.left, case.last) if m.at > case.last)
    alike = (move for move in near if move.event.symbol == step.event.symbol)
    return any(not move.call.ok or move.kind != step.kind for move in alike)


def is_chance(pairs: Sequence[tuple[float, Move]], chances: int, history: History) -> bool:
    """Whether moves of a kind came after these positions no more often than they come elsewhere."""
    reach = fmean(max(1, move.at - last) for last, move in pairs)
    elsewhere = max(1, len(history.by_kind[pairs[0][1].kind]) - len(pairs))
    anyway = min(1, reach * elsewhere / max(1, len(history.starts) - len(pairs)))
    share = len(pairs) / chances
    return share < min(USUALLY, anyway + SIGMAS * math.sqrt(anyway * (1 - anyway) / chances))


def is_general(move: Move) -> bool:
    """Whether its tool serves any purpose at all, so that it turns up in all work."""
    return move.event.command is not None or move.call.tool in _FILE_TOOLS


def against_routine(cases: Cases, rules: Rules) -> Objection | None:
    seen = support(case.start for case in cases)
    fit = fit_of(cases)
    if _is_habit(cases):
        return Objection(Reason.HABIT)
    if seen < rules.min_support:
        return Objection(Reason.RARE)
    left = [_left_out(case) for case in cases]
    if always := [text for kind, text in left[0].items() if all(kind in own for own in left)]:
        return Objection(Reason.PART, about=always[0])
    if fit < MIN_FIT:
        return Objection(Reason.MISFIT, share=fit)
    if confidence(fit, seen) < rules.min_confidence:
        return Objection(Reason.UNSURE, share=confidence(fit, seen))
    return None


def fit_of(cases: Cases) -> float:
    """The spec's leave-one-out fit, by counting."""
    return 1 - len(odd_ones(cases)) / len(cases)


def odd_ones(cases: Cases) -> set[Case]:
    """Those that a template built from the others would miss, since the others all agree."""
    odd = set()
    for values in _columns(cases) if len(cases) > 2 else ():
        counts = Counter(map(key_of, values.values()))
        if len(counts) == 2 and not all(case.start.said(v) for case, v in values.items()):
            odd |= {case for case, value in values.items() if counts[key_of(value)] == 1}
    return odd


def _columns(cases: Cases) -> Iterator[dict[Case, Json]]:
    """The values of each input that every occurrence has."""
    for name in cases[0].trace.inputs:
        if all(name in case.trace.inputs for case in cases):
            yield {case: case.trace.inputs[name] for case in cases}


def _fixed_inputs(cases: Cases) -> dict[str, Json]:
    given = cases[0].trace.inputs.items()
    return {n: v for n, v in given if all(case.trace.inputs.get(n) == v for case in cases)}


def _is_tied(cases: Cases) -> bool:
    """The spec's coherence: a fixed argument, or data that it shares with the steps before."""
    values, fixed = cases[0].steps[-1].args.values(), _fixed_inputs(cases)
    is_fixed = (
        isinstance(v, Constant | Concatenation) or v in {*map(Input, fixed)} for v in values
    )
    return not values or any(is_fixed) or shares_data(cases)


def shares_data(cases: Cases) -> bool:
    *before, step = cases[0].steps
    earlier = {name for one in before for name in _inputs(one)}
    if uses_result(step) or earlier & _inputs(step):
        return True
    return all(_is_about_the_same(case, _inputs(step), earlier) for case in cases)


def _inputs(step: Step) -> set[str]:
    return {part.name for part in expressions(step) if isinstance(part, Input)}


def _is_about_the_same(case: Case, own: set[str], earlier: set[str]) -> bool:
    """Whether the step's inputs are in an earlier result, or its result holds an earlier value."""

    def ids(value: Json) -> set[str]:
        return {leaf for leaf in leaves(value) if isinstance(leaf, str) and len(leaf) > 4}

    inputs = case.trace.inputs
    if not (given := ids([*map(inputs.get, own)])):
        return False
    *results, result = map(case.trace.scope.result, range(len(case.steps)))
    before = ids([*map(inputs.get, earlier), *filter(is_scalar, results)])
    return given <= ids(results) or bool((before - given) & ids(result))


def unblended(cases: Cases) -> list[Cases]:
    """Several routines in one, apart: inputs that nobody gave only ever change together."""
    splits: Counter[frozenset[frozenset[Case]]] = Counter()
    for values in _columns(cases):
        alike: dict[str, set[Case]] = defaultdict(set)
        for case, value in values.items():
            alike[key_of(value)].add(case)
        if len(alike) > 1 and min(map(len, alike.values())) > 2:
            is_given = any(case.start.context.knew(value) for case, value in values.items())
            splits[frozenset(map(frozenset, alike.values()))] += 1 if is_given else 2
    groups = next((split for split, weight in splits.items() if weight > 2), [frozenset(cases)])
    apart = ([case for case in cases if case in group] for group in groups)
    return sorted(apart, key=lambda group: cases.index(group[0]))


def _cue(cases: Cases, followed: Sequence[bool]) -> str:
    """A line in every answer that the step followed, and in at most half of the others."""
    answers: dict[bool, list[set[str]]] = {True: [], False: []}
    for case, did in zip(cases, followed, strict=True):
        said = "\n".join(move.answer for move in case.trace.moves[-1])
        answers[did].append(set(re.split(r"\n| \| ", said)))
    others = answers[False]
    shared = sorted(set.intersection(*answers[True]) - {""}) if len(others) > 2 else ()
    return next((s for s in shared if 2 * sum(s in lines for lines in others) <= len(others)), "")


def _is_habit(cases: Cases) -> bool:
    """Looking at whatever the caller names, or editing it and looking: one request as it is."""
    steps, fixed = cases[0].steps, _fixed_inputs(cases).keys()
    moves = [move for case in cases for move in case.trace.done]
    about = [set() if step.when else set(_subjects(step)) - fixed for step in steps]
    tools = {step.tool for step, own in zip(steps, about, strict=True) if own}
    if tools & {"patch", "write_file"}:
        return all(m.is_detour or m.is_check or m.call.tool in tools & _FILE_TOOLS for m in moves)
    opened = (step for step, own in zip(steps, about, strict=True) if own)
    if not (all(about) or any(map(_is_bare, opened))) or any(map(uses_result, steps)):
        return False
    is_shared = sum(map(len, about)) > len(set().union(*about))
    is_plain = not is_shared or set(cases[0].trace.scope.spec.tools) <= _FILE_TOOLS
    return is_plain and all(is_general(move) and move.is_detour for move in moves)


def _is_bare(step: Step) -> bool:
    """Whether it is a file tool with every argument left to the caller."""
    given = (value for name, value in step.args.items() if name not in MANNER)
    return step.tool in _FILE_TOOLS and all(isinstance(value, Input | Item) for value in given)


def _subjects(step: Step) -> Iterator[str]:
    """The inputs that say which file a step is about."""
    about = (step.args[name] for name in ("path", "pattern", "command") if name in step.args)
    for part in (part for value in about for part in walk(value)):
        given = step.each if isinstance(part, Item) else part
        yield from [given.name] if isinstance(given, Input) else []


def _left_out(case: Case) -> dict[str, str]:
    """What came before its side effects and is not among its steps, by kind.

    A command that checks the work counts wherever it stood. Other commands, and a lookup that
    checks, count only up to the next action.
    """
    taken = case.trace.taken
    acts = [move.at for move in taken if not move.is_detour and not move.is_check]
    kinds, checks, near = {move.kind for move in taken}, {}, {}
    for move in case.start.stretch[: max(acts, default=0)]:
        said = move.event.command or move.call.tool
        if not move.may_be_step or move.kind in kinds:
            continue
        if move.is_check and (move.event.command or not move.is_detour):
            checks["check"] = said
        elif move.is_check:
            near[move.kind] = said
        elif not move.is_detour:
            near = {move.event.symbol: said} if move.event.command else {}
    return checks | near
