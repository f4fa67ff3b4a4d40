"""Templates for the next step of some occurrences: one call, or a loop."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile

from ... import effects
from ...events import manner
from ...events.chains import HIDES_EXIT_CODE
from ...events.moves import Move, moves_of
from ...model.history import Args, Call, Json, Turn, leaves
from ...model.run import StopError
from ...model.spec import Constant, Each, Effect, Input, Item, Path, Reference, Select, Step, View
from ..following import UnresolvedError, folded, follow
from ..frames import differing, slots
from ..matching import only_in_last, telling
from ..rewrite import as_optional, input_names, item_parts, rewritten_step
from ..views import readable
from . import sources
from .cases import MAX_CAP, Occurrence, Start, Transcript
from .slots import ABSENT, Column, InferenceContext, filled, key_of
from .sources import SELECTOR, Row

SOUGHT = ".until"  # ends the name of an optional input that only ends a search
_MOST_TRIED = 2  # lists for a loop to go through, and values that may end it
_MOST_VALUES = 20  # of a call, that are sought in such a list
Blocks = Mapping[
    Occurrence, Sequence[Move]
]  # for each occurrence, the moves of one kind that come next


def templates(blocks: Blocks, study: InferenceContext) -> Iterator[Step]:
    """Yield steps that may give the moves: one call, a loop over a result, or one over an input."""
    yield from _calls([Row(c, b[0], is_repeated=len(b) > 1) for c, b in blocks.items()], study)
    if any(len(block) > 1 for block in blocks.values()):
        yield from _result_loops(blocks, study)
        rows = [Row(case, move) for case, block in blocks.items() for move in block[:MAX_CAP]]
        loops = (
            _over_input(step, rows[0].case) for step in _calls(rows, replace(study, listed=True))
        )
        yield from filter(None, loops)


def infer(
    aligned: Mapping[Start, Sequence[Sequence[Move]]], study: InferenceContext
) -> Iterator[list[Occurrence]]:
    """Yield the occurrences after each step of the surest template that gives all their moves."""
    cases = [start.case() for start in aligned]
    for step_moves in zip(*aligned.values(), strict=True):
        took = {case: own for case, own in zip(cases, step_moves, strict=True) if own}
        blocks = {case: first_run(own) for case, own in took.items()}
        for found in templates(blocks, replace(study, need=len(took))) if took else ():
            step = found if len(took) == len(cases) else as_optional(found, cases[0].steps)
            moved = ((c.after if c in took else c.without)(step) for c in cases if step)
            after = [case for case in takewhile(bool, moved) if case]
            if [len(case.trace.moves[-1]) for case in after] == list(map(len, step_moves)):
                yield (cases := after)
                break
        else:
            return


def first_run(moves: Sequence[Move]) -> list[Move]:
    """Return the moves that begin a step's calls. The others are later links of its chain."""
    return [move for move in moves if move.kind == moves[0].kind]


def unattended(
    examples: Sequence[Sequence[Sequence[Call]]], tool_effects: Mapping[str, Effect]
) -> tuple[Step, ...]:
    """Return the steps that give each example's calls, up to the first that needs an input.

    An example has a list of calls for each step.
    """
    aligned = {}
    for example in examples:
        turn = Turn("", "", "", tuple(call for step in example for call in step))
        if not (moves := moves_of(turn.calls, tool_effects, pauses=False)):
            return ()
        groups = [[m for m in moves if any(m.event.call is c for c in step)] for step in example]
        aligned[Start(turn, moves, moves[0], Transcript([turn]))] = groups
    steps: tuple[Step, ...] = ()
    for cases in infer(aligned, InferenceContext(len(aligned))):
        steps = cases[0].steps
    return tuple(takewhile(lambda step: not input_names(step), steps))


def _calls(rows: Sequence[Row], study: InferenceContext) -> Iterator[Step]:
    case, tool = rows[0].case, rows[0].move.call.tool
    given = {
        Input(name): {row: row.case.trace.inputs.get(name) for row in rows}
        for name in dict.fromkeys(name for row in rows for name in row.case.trace.inputs)
        if not name.endswith(SOUGHT)
    }
    forms = {**dict.fromkeys(effects.code_arguments(tool), "code")}
    forms[effects.shell_argument(tool) or ""] = "command"
    for args in _wordings([row.move for row in rows]):
        names = list(dict.fromkeys(name for own in args for name in own))
        valued = [name for name in names if not manner.is_manner(tool, name)]
        columns = (
            Column(
                f"{name}@{len(case.steps)}.{name}",
                {row: own.get(name, ...) for row, own in zip(rows, args, strict=True)},
                study,
                forms.get(name, "value"),  # type: ignore[arg-type]
            )
            for name in valued
        )
        for way in filled(columns, rows, given):  # type: ignore[arg-type]
            parts = zip(valued, way.parts, strict=True)
            explained = [own for row, own in zip(rows, args, strict=True) if row in way.rows]
            step = {name: part for name, part in parts if part != ABSENT} | _manner(tool, explained)
            yield Step(tool, {name: step[name] for name in names if name in step})


def _manner(tool: str, calls: Sequence[Args]) -> dict[str, Constant]:
    """Return the step's manner, which is never an input: the largest value, if most gave one."""
    found = {}
    for name in manner.ARGUMENTS.get(tool, ()):
        values = [args[name] for args in calls if isinstance(args.get(name), int | float)]
        if 2 * len(values) > len(calls) and (name != "offset" or len(set(values)) == 1):
            found[name] = Constant(max(values))
    return found


def _wordings(moves: Sequence[Move]) -> Iterator[list[Args]]:
    """Yield each move's arguments: in its whole chain, as the model worded it, and then plainly."""
    if all(move.rest for move in moves):
        yield _placed(moves, [_saying(move, move.rest) for move in moves])
    yield (given := _placed(moves, _usual(moves, lambda move: move.event.given)))
    if (plain := _placed(moves, _usual(moves, lambda move: None))) != given:
        yield plain


def _saying(move: Move, command: str | None) -> Args:
    name = effects.shell_argument(move.call.tool)
    return {**move.call.args, name: command} if name and command else move.call.args


def _usual(moves: Sequence[Move], wording: Callable[[Move], str | None]) -> list[Args]:
    """Give moves that are the same call their commonest wording, of those that hide no failure."""
    ways: dict[Hashable, list[tuple[bool, str, Args]]] = defaultdict(list)
    for move in moves:
        args = manner.without_manner(move.call.tool, _saying(move, wording(move)))
        ways[move.identity].append((move.event.hides == HIDES_EXIT_CODE, key_of(args), args))
    usual = {}
    for identity, same in ways.items():
        counts = Counter(text for _, text, _ in same)
        usual[identity] = min(same, key=lambda way: (way[0], -counts[way[1]], len(way[1])))[2]
    return [{**usual[move.identity], **_own_manner(move.call)} for move in moves]


def _own_manner(call: Call) -> Args:
    return {name: value for name, value in call.args.items() if manner.is_manner(call.tool, name)}


def _placed(moves: Sequence[Move], worded: Sequence[Args]) -> list[Args]:
    """Make each command name its folder if that was always the same, or mostly chosen."""
    named = sum("workdir" in move.call.args for move in moves if move.event.command is not None)
    is_one = len({move.event.folder for move in moves}) == 1
    is_anchored = all(move.event.is_anchored for move in moves) and not is_one
    if not named or (is_anchored and len({move.identity for move in moves}) == 1):
        return [
            args if named else _without_folder(args, m)
            for m, args in zip(moves, worded, strict=True)
        ]
    if is_one or 2 * named >= len(moves):
        return [{**args, "workdir": m.event.folder} for m, args in zip(moves, worded, strict=True)]
    return [_without_folder(args, m) for m, args in zip(moves, worded, strict=True)]


def _without_folder(args: Args, move: Move) -> Args:
    return {n: v for n, v in args.items() if n != "workdir" or move.event.command is None}


def _over_input(step: Step, case: Occurrence) -> Step | None:
    """Return the step as a loop over a new input, whose items hold what changes between calls."""
    index = len(case.steps)
    names = list(dict.fromkeys(str(item.picks[0]) for item in item_parts(step)))
    if not names:  # each item then selects from a result
        inputs = (Input(name) for name in input_names(step) if f"@{index}." in name)
        if not (which := next((e for e in inputs if e.name.endswith(SELECTOR)), None)):
            return None
        each = Input(f"{which.name.partition('@')[0]}*@{index}")
        return replace(
            rewritten_step(step, lambda e: each if e == which else e), each=each, cap=MAX_CAP
        )
    hints = [name.partition("@")[0].strip("$-") or "value" for name in names]
    keys = hints if len(set(hints)) == len(hints) else [f"{h}{i}" for i, h in enumerate(hints, 1)]
    paths: dict[Path, Path] = {
        (n,): (k,) if len(names) > 1 else () for n, k in zip(names, keys, strict=True)
    }
    step = rewritten_step(step, lambda e: Item(paths[e.picks]) if e.is_item else e)
    hint = names[0].partition("@")[0] if len(names) == 1 else ""
    return replace(step, each=Input(f"{hint}*@{index}"), cap=MAX_CAP)


def _result_loops(blocks: Blocks, study: InferenceContext) -> Iterator[Step]:
    """Yield loops over a list in an earlier result: all of it, until a find, or its first few."""
    votes = Counter(
        found
        for case, block in blocks.items()
        if len(block) > 1
        for found in dict.fromkeys(_lists_holding(case, block))
    )
    for values in sorted(votes, key=lambda r: (-votes[r], sources.cost(r.path), r.step))[
        :_MOST_TRIED
    ]:
        last = len(values.path) - 1 - values.path[::-1].index(Each())
        is_flat = Each() in values.path[:last]
        each = Reference(values.step, values.path[: last + 1 if is_flat else last])
        paired = [_paired(c, b, each, values.path[last + 1 :]) for c, b in blocks.items()]
        if not (rows := [row for own, _ in paired for row in own]):
            continue
        stopped = [own for own, size in paired if 1 < len(own) < size]
        ends = Counter(until for own in stopped for until in dict.fromkeys(_sought(own)))
        sizes = {len(own) for own, size in paired if 0 < len(own) < size}
        for step in _calls(rows, study):
            if item_parts(step):
                yield (loop := replace(step, each=each, cap=MAX_CAP))
                yield from (
                    replace(loop, until=until) for until, _ in ends.most_common(_MOST_TRIED)
                )
                if len(stopped) > 1 and len(sizes) == 1 and not is_flat:
                    yield replace(
                        loop, each=replace(each, path=(*each.path, View("first", *sizes)))
                    )


def values_of(move: Move) -> list[Json]:
    if move.event.command is not None:
        return [slot.value for slot in slots(move.event.command)]
    return list(leaves(dict(move.call.args)))[:_MOST_VALUES]


def _lists_holding(case: Occurrence, block: Sequence[Move]) -> Iterator[Reference]:
    """Yield the lists that hold what differs between the first two moves."""
    for one, other in zip(values_of(block[0]), values_of(block[1]), strict=False):
        for value in dict.fromkeys([one, *differing(one, other)]) if one != other else ():
            for step in range(len(case.steps)):
                for place, _ in sources.places_in(case, step, value):
                    yield from (Reference(step, path) for path in sources.maps(place))


def _paired(
    case: Occurrence, block: Sequence[Move], each: Reference, key: Path
) -> tuple[list[Row], int]:
    """Return the list's first items, each with the move that used it, and the list's length."""
    try:
        items = case.trace.scope.resolve(each)
        wanted = [str(follow(item, key, {})) for item in items]
    except (StopError, UnresolvedError, TypeError):
        return [], 0
    left, rows = {move: list(map(str, values_of(move))) for move in block}, []
    for item, text in zip(items, wanted, strict=True):
        exact = (move for move, values in left.items() if text in values)
        inside = (move for move, values in left.items() if any(text in one for one in values))
        if (move := next(exact, None) or next(inside, None)) is None:
            break
        del left[move]
        rows.append(Row(case, move, item))
    return rows, len(items)


def _sought(rows: Sequence[Row]) -> Iterator[Select]:
    """Yield what the agent may have sought: a value of the user's that only the last result has."""
    case, calls = rows[0].case, [row.move.call for row in rows]
    inputs, result = case.trace.inputs, readable(calls[-1].result)
    for key, field in result.items() if isinstance(result, dict) else ():
        is_table = isinstance(field, list) and field and isinstance(field[0], dict)
        for path in [(key, inner) for inner in field[0]] if is_table else [(key,)]:
            found = set(map(folded, only_in_last(calls, path)))
            yield from (Select(path, name) for name in inputs if folded(inputs[name]) in found)
    if any(map(case.start.said, telling(calls, case.trace.scope))):
        yield Select((), f"stop_at@{len(case.steps)}{SOUGHT}")
