"""Templates for the next step of some occurrences: one call, or a loop."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile

from ... import effects
from ...events import manner
from ...events.chains import HIDES_EXIT_CODE
from ...events.moves import Move, moves_of
from ...events.results import readable
from ...model.history import Args, Call, Json, Turn, leaves
from ...model.run import StopError
from ...model.spec import Constant, Each, Effect, Input, Item, Path, Reference, Select, Step, View
from ..following import UnresolvedError, folded, follow
from ..frames import differing, slots
from ..matching import only_in_last, stop_values
from ..rewrite import expressions, input_names, rewritten_step
from . import sources
from .occurrences import MAX_LOOP, Occurrence, Start, Transcript
from .slots import ABSENT, Column, Form, Given, InferenceContext, filled, key_of
from .sources import SELECTOR, Row

SOUGHT = ".until"  # ends the name of an optional input that only ends a search
_MOST_TRIED = 2  # lists for a loop to go through, and values that may end it
_MOST_VALUES = 20  # of a call, that are sought in such a list
# For each occurrence, the moves of one kind that come next.
Blocks = Mapping[Occurrence, Sequence[Move]]


def templates(blocks: Blocks, inference: InferenceContext) -> Iterator[Step]:
    """Yield steps that may give the moves: one call, a loop over a result, or one over an input."""
    firsts = [Row(one, block[0], is_repeated=len(block) > 1) for one, block in blocks.items()]
    yield from _calls(firsts, inference)
    if any(len(block) > 1 for block in blocks.values()):
        yield from _result_loops(blocks, inference)
        rows = [Row(one, move) for one, block in blocks.items() for move in block[:MAX_LOOP]]
        for step in _calls(rows, replace(inference, is_list_loop=True)):
            if loop := _over_input(step, len(rows[0].occurrence.steps)):
                yield loop


def first_run(moves: Sequence[Move]) -> list[Move]:
    """Return the moves that begin a step's calls. The others are later links of its chain."""
    return [move for move in moves if move.kind == moves[0].kind]


def unattended(
    examples: Sequence[Sequence[Sequence[Call]]], tool_effects: Mapping[str, Effect]
) -> tuple[Step, ...]:
    """Return the steps that give each example's calls, up to the first that needs an input.

    An example has a list of calls for each step.
    """
    occurrences, by_step = [], []
    for example in examples:
        turn = Turn("", "", "", tuple(call for step in example for call in step))
        if not (moves := moves_of(turn.calls, tool_effects, pauses=False)):
            return ()
        occurrences.append(Start(turn, moves, moves[0], Transcript([turn])).occurrence())
        by_step.append(
            [[m for m in moves if any(m.event.call is c for c in own)] for own in example]
        )
    for step_moves in zip(*by_step, strict=True):
        after = _after_surest(occurrences, step_moves) if all(step_moves) else []
        if not after or input_names(after[0].steps[-1]):
            break
        occurrences = after
    return occurrences[0].steps


def _after_surest(
    occurrences: Sequence[Occurrence], moves: Sequence[Sequence[Move]]
) -> list[Occurrence]:
    """Return the occurrences after the surest step that gives all their moves, or nothing."""
    blocks = dict(zip(occurrences, map(first_run, moves), strict=True))
    for step in templates(blocks, InferenceContext(len(blocks))):
        moved = takewhile(bool, (one.after(step) for one in occurrences))
        after = [one for one in moved if one]
        if [len(one.trace.moves[-1]) for one in after] == list(map(len, moves)):
            return after
    return []


def _calls(rows: Sequence[Row], inference: InferenceContext) -> Iterator[Step]:
    """Yield steps that give one call for each row, or for as many rows as they can."""
    index, tool = len(rows[0].occurrence.steps), rows[0].move.call.tool
    given: Given = {
        Input(name): {row: row.occurrence.trace.inputs.get(name) for row in rows}
        for name in dict.fromkeys(name for row in rows for name in row.occurrence.trace.inputs)
        if not name.endswith(SOUGHT)
    }
    for worded in _wordings([row.move for row in rows]):
        args = dict(zip(rows, worded, strict=True))
        names = list(dict.fromkeys(name for own in worded for name in own))
        valued = [name for name in names if not manner.is_manner(tool, name)]
        columns = (
            Column(
                f"{name}@{index}.{name}",
                {row: own.get(name, ...) for row, own in args.items()},
                inference,
                _form(tool, name),
            )
            for name in valued
        )
        for way in filled(columns, rows, given):
            step = {n: part for n, part in zip(valued, way.parts, strict=True) if part != ABSENT}
            step |= _manner(tool, [args[row] for row in way.rows])
            yield Step(tool, {name: step[name] for name in names if name in step})


def _form(tool: str, argument: str) -> Form:
    if argument == effects.shell_argument(tool):
        return "command"
    return "code" if argument in effects.code_arguments(tool) else "value"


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
    as_given = _placed(moves, _usual(moves, [_saying(move, move.event.given) for move in moves]))
    yield as_given
    plain = _placed(moves, _usual(moves, [move.call.args for move in moves]))
    if plain != as_given:
        yield plain


def _saying(move: Move, command: str | None) -> Args:
    """Return the move's arguments, with this command in place of its own if one is given."""
    name = effects.shell_argument(move.call.tool)
    return {**move.call.args, name: command} if name and command else move.call.args


def _usual(moves: Sequence[Move], worded: Sequence[Args]) -> list[Args]:
    """Give moves that are the same call their commonest wording, of those that hide no failure."""
    ways: dict[Hashable, list[tuple[bool, str, Args]]] = defaultdict(list)
    for move, own in zip(moves, worded, strict=True):
        args = manner.without_manner(move.call.tool, own)
        ways[move.identity].append((move.event.hides == HIDES_EXIT_CODE, key_of(args), args))
    usual = {}
    for identity, same in ways.items():
        counts = Counter(text for _, text, _ in same)
        ranks = [(hides, -counts[text], len(text)) for hides, text, _ in same]
        _, _, usual[identity] = same[ranks.index(min(ranks))]
    return [{**usual[move.identity], **_own_manner(move.call)} for move in moves]


def _own_manner(call: Call) -> Args:
    return {name: value for name, value in call.args.items() if manner.is_manner(call.tool, name)}


def _placed(moves: Sequence[Move], worded: Sequence[Args]) -> list[Args]:
    """Make each command name its folder if that was always the same, or mostly chosen."""
    pairs = list(zip(moves, worded, strict=True))
    named = [move for move in moves if move.event.command and "workdir" in move.call.args]
    is_one_folder = len({move.event.folder for move in moves}) == 1
    is_one_call = len({move.identity for move in moves}) == 1
    if named and not is_one_folder and is_one_call and all(m.event.is_anchored for m in moves):
        return list(worded)
    if named and (is_one_folder or len(named) >= len(moves) / 2):
        return [{**args, "workdir": move.event.folder} for move, args in pairs]
    return [_without_folder(args, move) for move, args in pairs]


def _without_folder(args: Args, move: Move) -> Args:
    return {n: v for n, v in args.items() if n != "workdir" or move.event.command is None}


def _over_input(step: Step, index: int) -> Step | None:
    """Return the step as a loop over a new input, whose items hold what changes between calls."""
    names = list(dict.fromkeys(str(e.picks[0]) for e in expressions(step) if e.is_item))
    if not names:
        return _over_selections(step, index)
    hints = [name.partition("@")[0] for name in names]
    paths: dict[Path, Path] = {(names[0],): ()}
    if len(names) > 1:  # each item is then an object
        keys = [hint.strip("$-") or "value" for hint in hints]
        if len(set(keys)) < len(keys):
            keys = [f"{key}{number}" for number, key in enumerate(keys, 1)]
        paths, hints = {(name,): (key,) for name, key in zip(names, keys, strict=True)}, [""]
    step = rewritten_step(step, lambda e: Item(paths[e.picks]) if e.is_item else e)
    return replace(step, each=Input(f"{hints[0]}*@{index}"), cap=MAX_LOOP)


def _over_selections(step: Step, index: int) -> Step | None:
    """Return the step as a loop over the names of the items that it selects from a result."""
    own = (name for name in input_names(step) if f"@{index}." in name and name.endswith(SELECTOR))
    if not (selector := next(own, None)):
        return None
    each = Input(f"{selector.partition('@')[0]}*@{index}")
    step = rewritten_step(step, lambda e: each if e.input_name == selector else e)
    return replace(step, each=each, cap=MAX_LOOP)


def _result_loops(blocks: Blocks, inference: InferenceContext) -> Iterator[Step]:
    """Yield loops over the lists in earlier results that most often held the moves' values."""
    votes = Counter(
        found
        for one, block in blocks.items()
        if len(block) > 1
        for found in dict.fromkeys(_lists_holding(one, block))
    )
    best = sorted(votes, key=lambda found: (-votes[found], sources.cost(found.path), found.step))
    for values in best[:_MOST_TRIED]:
        yield from _loops_over(values, blocks, inference)


def _loops_over(values: Reference, blocks: Blocks, inference: InferenceContext) -> Iterator[Step]:
    """Yield loops over the list with these values: all of it, until a find, or its first few."""
    last = max(at for at, part in enumerate(values.path) if part == Each())
    is_nested = Each() in values.path[:last]
    each = Reference(values.step, values.path[: last + 1 if is_nested else last])
    paired = [_paired(one, block, each, values.path[last + 1 :]) for one, block in blocks.items()]
    if not (rows := [row for own, _ in paired for row in own]):
        return
    stopped = [own for own, size in paired if 1 < len(own) < size]
    ends = Counter(until for own in stopped for until in dict.fromkeys(_sought(own)))
    sizes = {len(own) for own, size in paired if 0 < len(own) < size}
    for step in _calls(rows, inference):
        if not any(part.is_item for part in expressions(step)):
            continue
        loop = replace(step, each=each, cap=MAX_LOOP)
        yield loop
        for until, _ in ends.most_common(_MOST_TRIED):
            yield replace(loop, until=until)
        if len(stopped) > 1 and len(sizes) == 1 and not is_nested:
            yield replace(loop, each=replace(each, path=(*each.path, View("first", *sizes))))


def values_of(move: Move) -> list[Json]:
    """Return the values that a move was given: a command's slots, or a tool's arguments."""
    if move.event.command is not None:
        return [slot.value for slot in slots(move.event.command)]
    return list(leaves(dict(move.call.args)))[:_MOST_VALUES]


def _lists_holding(occurrence: Occurrence, block: Sequence[Move]) -> Iterator[Reference]:
    """Yield the lists that hold what differs between the first two moves."""
    for one, other in zip(values_of(block[0]), values_of(block[1]), strict=False):
        for value in dict.fromkeys([one, *differing(one, other)]) if one != other else ():
            for step in range(len(occurrence.steps)):
                for place, _ in sources.places_in(occurrence, step, value):
                    yield from (Reference(step, path) for path in sources.maps(place))


def _paired(
    occurrence: Occurrence, block: Sequence[Move], each: Reference, key: Path
) -> tuple[list[Row], int]:
    """Return the list's first items, each with the move that used it, and the list's length."""
    try:
        items = occurrence.trace.scope.resolve(each)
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
        rows.append(Row(occurrence, move, item))
    return rows, len(items)


def _sought(rows: Sequence[Row]) -> Iterator[Select]:
    """Yield what the agent may have sought: a value of the user's that only the last result has."""
    occurrence, calls = rows[0].occurrence, [row.move.call for row in rows]
    inputs, result = occurrence.trace.inputs, readable(calls[-1].result)
    for key, field in result.items() if isinstance(result, dict) else ():
        is_table = isinstance(field, list) and field and isinstance(field[0], dict)
        for path in [(key, inner) for inner in field[0]] if is_table else [(key,)]:
            found = set(map(folded, only_in_last(calls, path)))
            yield from (Select(path, name) for name in inputs if folded(inputs[name]) in found)
    if any(map(occurrence.start.said, stop_values(calls, occurrence.trace.scope))):
        yield Select((), f"stop_at@{len(occurrence.steps)}{SOUGHT}")
