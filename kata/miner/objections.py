"""Why moves that recur, and that one template gives, may still be no routine."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from ..events.manner import without_manner
from ..model.spec import Spec, Step
from ..templating.inference.occurrences import Occurrence
from ..templating.inference.slots import key_of
from ..templating.matching import Trace
from ..templating.rewrite import input_names, uses_result, walk
from .findings import Objection, Reason
from .history import FILE_TOOLS, History, is_general
from .search import Outline, SequenceMatch

_FEWEST_ALIKE = 3  # occurrences that make a group of their own, or a rule about an answer
_BLEND_WEIGHT = 3  # inputs that only change together, which then are several routines' constants
_UNGIVEN_WEIGHT = 2  # of such an input, if nobody had given the model its value
_BROWSER = "browser_"  # in the names of Hermes's tools for a browser, and of MCP servers' too
_WEB_TOOLS = frozenset({"web_search", "web_extract"})
Occurrences = Sequence[Occurrence]


def is_tied(occurrences: Occurrences) -> bool:
    """Return the spec's coherence: the last step has a fixed argument, or shares data."""
    *before, step = occurrences[0].steps
    values, fixed = step.args.values(), _fixed_inputs(occurrences)
    if not values or any(v.is_constant or v.joined or v.input_name in fixed for v in values):
        return True
    earlier = {name for one in before for name in input_names(one)}
    return uses_result(step) or not earlier.isdisjoint(input_names(step))


def is_coherent(steps: Sequence[Step]) -> bool:
    """Return whether tied steps are the spec's routine: several, all taken, with arguments."""
    has_option = any(step.when for step in steps)
    return len(steps) > 1 and not has_option and all(step.args for step in steps[1:])


def _fixed_inputs(occurrences: Occurrences) -> set[str]:
    """Return the inputs that had the same value every time."""
    given = occurrences[0].trace.inputs.items()
    return {n for n, v in given if all(one.trace.inputs.get(n) == v for one in occurrences)}


def unblended(occurrences: Occurrences) -> list[set[Occurrence]]:
    """Return the groups of several routines that one template has blended, or nothing.

    Their inputs only ever change together: three inputs, or two of which nobody gave one.
    """
    weights: Counter[frozenset[frozenset[Occurrence]]] = Counter()
    for name in occurrences[0].trace.inputs:
        values = {one: one.trace.inputs.get(name) for one in occurrences}
        alike: dict[str, set[Occurrence]] = defaultdict(set)
        for one, value in values.items():
            alike[key_of(value)].add(one)
        is_split = len(alike) > 1 and min(map(len, alike.values())) >= _FEWEST_ALIKE
        if is_split and None not in values.values():
            is_given = any(one.start.context.knew(value) for one, value in values.items())
            weights[frozenset(map(frozenset, alike.values()))] += 1 if is_given else _UNGIVEN_WEIGHT
    split = next(
        (split for split, weight in weights.items() if weight >= _BLEND_WEIGHT), frozenset()
    )
    return sorted(map(set, split), key=lambda group: min(map(occurrences.index, group)))


def against_routine(occurrences: Occurrences) -> Objection | None:
    """Object to a habit, and to a part that leaves out what always came first."""
    if _is_browsing(occurrences[0].steps) or _is_habit(occurrences):
        return Objection(Reason.HABIT)
    left = [_left_out(one) for one in occurrences]
    always = [text for kind, text in left[0].items() if all(kind in own for own in left)]
    return Objection(Reason.PART, about=always[0]) if always else None


def against_outline(outline: Outline, history: History) -> Objection | None:
    """Object to a part of a longer row of commands, before any template is inferred for it.

    A long row that recurs has an outline at each of its moves, and `against_routine` would find
    each of them to be a part. The symbols show that sooner.
    """
    first = outline.matches[0]
    if (before := _action_before(first)) is None:
        return None
    for match in outline.matches:
        at = _action_before(match)
        if at is None or match.line.symbols[at].kind != first.line.symbols[before].kind:
            return None
    if not (starts := history.starts(first.line)):
        return None
    command = starts[before].first.event.command
    own = (starts[position].first for position in first.positions)
    acts = any(not move.is_detour and not move.is_check for move in own)
    return Objection(Reason.PART, about=command) if command and acts else None


def _action_before(match: SequenceMatch) -> int | None:
    """Return the position of the last action before the match, if it is of a general tool."""
    symbols = match.line.symbols
    at = next((at for at in reversed(range(match.first)) if not symbols[at].is_detour), None)
    return at if at is not None and symbols[at].is_general and symbols[at].may_be_step else None


def _is_browsing(steps: Sequence[Step]) -> bool:
    """Return whether it works a browser on whatever page is open, or on any that it is given."""
    first = next((step for step in steps if _BROWSER in step.tool), None)
    if first is None or uses_result(first):
        return False
    url = first.args.get("url")
    return not (url and (url.is_constant or url.joined))


def _is_habit(occurrences: Occurrences) -> bool:
    """Return whether it only looks at what the caller names, or edits that and looks."""
    steps, fixed = occurrences[0].steps, _fixed_inputs(occurrences)
    moves = [move for one in occurrences for move in one.trace.done]
    about = [set() if step.when else set(_subjects(step)) - fixed for step in steps]
    open_steps = [step for step, own in zip(steps, about, strict=True) if own]
    tools = {step.tool for step in open_steps}
    if tools & {"patch", "write_file"}:
        return all(m.is_detour or m.is_check or m.call.tool in tools & FILE_TOOLS for m in moves)
    if any(map(uses_result, steps)) or not (all(about) or any(map(_is_bare, open_steps))):
        return False
    has_one_subject = sum(map(len, about)) > len(set().union(*about))
    if has_one_subject and any(step.tool not in FILE_TOOLS for step in steps):
        return False
    return all(m.is_detour and (is_general(m) or m.call.tool in _WEB_TOOLS) for m in moves)


def _is_bare(step: Step) -> bool:
    """Return whether it is a file tool with every argument left to the caller."""
    given = without_manner(step.tool, step.args).values()
    return step.tool in FILE_TOOLS and all(value.input_name or value.is_item for value in given)


def _subjects(step: Step) -> Iterator[str]:
    """Yield the inputs that say which file or page a step is about."""
    for name in ("path", "pattern", "command", "query", "urls"):
        for part in walk(step.args[name]) if name in step.args else ():
            given = step.each if part.is_item else part
            if given and given.input_name:
                yield given.input_name


def _left_out(one: Occurrence) -> dict[str, str]:
    """Return what came before its side effects and is not among its steps, by kind.

    A command that checks the work counts wherever it stood. Other commands, and a lookup that
    checks, count only up to the next action.
    """
    taken = one.trace.taken
    acts = [move.at for move in taken if not move.is_detour and not move.is_check]
    kinds, checks, near = {move.kind for move in taken}, {}, {}
    for move in one.start.turn_moves[: max(acts, default=0)]:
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


def decision(spec: Spec, fitted: Sequence[Trace], others: Sequence[Trace]) -> Objection | None:
    """Object to an action that came only after one answer. `others` began, and did not finish."""
    for index, step in enumerate(spec.steps[1:], 1):
        moves = [move for trace in fitted for move in trace.moves[index][:1]]
        if not moves or moves[0].is_detour or moves[0].is_check or uses_result(step):
            continue
        stopped = [
            _answer(trace, index - 1)
            for trace in others
            if len(trace.steps) == index and all(call.ok for call in trace.calls)
            if not any(move.event.symbol == moves[0].event.symbol for move in trace.left)
        ]
        if len(stopped) < _FEWEST_ALIKE:
            continue
        for cue in sorted(set.intersection(*(_answer(t, index - 1) for t in fitted)) - {""}):
            if len([lines for lines in stopped if cue in lines]) <= len(stopped) / 2:
                share = len(fitted) / (len(fitted) + len(stopped))
                return Objection(Reason.DECISION, index + 1, share, cue)
    return None


def _answer(trace: Trace, step: int) -> set[str]:
    """Return the lines and table cells of a step's results."""
    return set(re.split(r"\n| \| ", "\n".join(move.answer for move in trace.moves[step])))
