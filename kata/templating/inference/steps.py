"""Templates for the next step of some occurrences: one call, or a loop."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace

from ... import effects
from ...model.history import Call, Json
from ...model.run import Status, StopError
from ...model.spec import Constant, Each, Input, Item, Path, Reference, Select, Step, View
from ..following import UnresolvedError, folded, follow, leaves
from ..frames import around, differing, slots
from ..matching import advance, only_in_last, telling
from ..rewrite import expressions, rewritten_step
from ..views import readable
from . import sources
from .cases import MAX_COMMAND_CHARS, Case
from .columns import ABSENT, NO_ITEM, SELECTOR, SOUGHT, Column, Guess, Row, combined, key_of, parts
from .derived import places
from .guesses import constants, guesses, joined

MAX_CAP = 200
_LISTS_TRIED = 3
_Calls = Sequence[tuple[int, Call, Json]]  # the occurrence's number, a call, and its item
_Paired = tuple[list[tuple[Call, Json]], int]  # calls with their items, and the list's length
_Way = tuple[Reference, Select | None, list[int]]  # a list, what ends its loop, and who went so


@dataclass(frozen=True, slots=True)
class Hints:
    """What is known beyond the occurrences themselves."""

    varied: Mapping[str, Set[str]] = field(default_factory=dict)  # values, by argument name
    eager: bool = False


@dataclass(frozen=True, slots=True)
class Study:
    """Occurrences, each with the calls of one kind that come next in it."""

    cases: Sequence[Case]
    blocks: Sequence[Sequence[Call]]
    need: int
    hints: Hints

    @property
    def index(self) -> int:
        return len(self.cases[0].trace.steps)


Template = tuple[Step, Set[int]]  # with the occurrences whose values it accounts for


def singles(study: Study) -> list[Template]:
    calls = [(key, block[0], NO_ITEM) for key, block in enumerate(study.blocks)]
    return _templates(study, calls)


def loops(study: Study) -> Iterator[Template]:
    """Loops over a list in an earlier result, then over a list that the caller gives."""
    if all(len(block) < 2 for block in study.blocks):
        return
    for each, until, calls in _result_lists(study):
        for step, cover in _templates(study, calls):
            if any(isinstance(part, Item) for part in expressions(step)):
                yield replace(step, each=each, cap=MAX_CAP, until=until), cover
    calls = [(key, c, NO_ITEM) for key, block in enumerate(study.blocks) for c in block[:MAX_CAP]]
    for step, cover in _templates(study, calls, listed=True):
        if listed := _over_input(step, study.index):
            yield listed, cover


def advanced(case: Case, step: Step) -> Case | None:
    """The occurrence after the step, if the executor would issue its next calls for it."""
    after = offered(case, step)
    return after if after and after.trace.steps[-1] else None


def offered(case: Case, step: Step) -> Case | None:
    """Like `advanced`, but the step may issue nothing."""
    spec = case.trace.scope.spec
    after = advance(case.trace, replace(spec, steps=(*spec.steps, step)), case.context.said)
    return replace(case, trace=after) if after.status is Status.OK else None


def _templates(study: Study, calls: _Calls, *, listed: bool = False) -> list[Template]:
    tool = calls[0][1].tool
    names = list(dict.fromkeys(name for _, call, _ in calls for name in call.args))
    options = (_argument(study, calls, name, listed) for name in names)
    found = combined(options, frozenset(key for key, _, _ in calls), study.need)
    return [
        (
            Step(tool, {n: e for n, e in zip(names, parts(guess), strict=True) if e != ABSENT}),
            guess.cover,
        )
        for guess in found
    ]


def _argument(study: Study, calls: _Calls, name: str, listed: bool) -> list[Guess]:
    tool, hints = calls[0][1].tool, study.hints
    rows = [Row(key, study.cases[key], call.args.get(name, ...), item) for key, call, item in calls]
    place = f"{name}@{study.index}.{name}"
    is_single = len(calls) == len(study.blocks) and not listed and calls[0][2] is NO_ITEM
    repeated = {key for key, block in enumerate(study.blocks) if is_single and len(block) > 1}
    varied = hints.varied.get(name, frozenset())
    column = Column(rows, place, study.need, varied, hints.eager, listed, repeated)
    if name == effects.shell_argument(tool):
        if all(isinstance(r.value, str) and len(r.value) <= MAX_COMMAND_CHARS for r in rows):
            return _command(replace(column, varied=frozenset(), in_text=True))
    elif name not in effects.code_arguments(tool):
        return guesses(column)
    return list(constants(column))


def _command(column: Column) -> list[Guess]:
    """Commands of one kind differ only in their slots, so each slot is a column."""
    model = slots(column.rows[0].value)
    cover = column.cover(lambda row: len(slots(row.value)) == len(model))
    rows = [row for row in column.rows if row.key in cover]
    options = (
        guesses(
            column.part(
                [replace(r, value=slots(r.value)[i].value) for r in rows], i, f"${slot.label}"
            )
        )
        for i, slot in enumerate(model)
    )
    found = []
    for guess in combined(options, cover, column.need):
        command = next(row.value for row in rows if row.key in guess.cover)
        pairs = zip(slots(command), parts(guess), strict=True)
        holes = [(slot, part) for slot, part in pairs if not isinstance(part, Constant)]
        frame = around(command, [slot for slot, _ in holes])
        text = joined(frame, [part for _, part in holes], "shell") if holes else Constant(command)
        found.append(replace(guess, expression=text))
    return found


def _over_input(step: Step, index: int) -> Step | None:
    """The step as a loop over a new input, whose items hold what changes from call to call."""
    names = list(dict.fromkeys(str(e.path[0]) for e in expressions(step) if isinstance(e, Item)))
    if not names:
        return _selecting_each(step, index)
    hints = [name.partition("@")[0] for name in names]
    keys = hints if len(set(hints)) == len(hints) else [f"{h}{i}" for i, h in enumerate(hints, 1)]
    paths: dict[Path, Path] = {
        (name,): (key.strip("$-") or "value",) if len(names) > 1 else ()
        for name, key in zip(names, keys, strict=True)
    }
    step = rewritten_step(step, lambda e: Item(paths[e.path]) if isinstance(e, Item) else e)
    hint = hints[0] if len(names) == 1 else ""
    return replace(step, each=Input(f"{hint}*@{index}"), cap=MAX_CAP)


def _selecting_each(step: Step, index: int) -> Step | None:
    """The step as a loop in which each item of a new input selects from a result."""
    inputs = (e for e in expressions(step) if isinstance(e, Input))
    which = next((e for e in inputs if f"@{index}." in e.name and e.name.endswith(SELECTOR)), None)
    if which is None:
        return None
    each = Input(f"{which.name.partition('@')[0]}*@{index}")
    step = rewritten_step(step, lambda e: each if e == which else e)
    return replace(step, each=each, cap=MAX_CAP)


def _result_lists(study: Study) -> Iterator[tuple[Reference, Select | None, _Calls]]:
    """Lists in earlier results that the calls went through, with each call's item."""
    votes = Counter(
        found
        for case, block in zip(study.cases, study.blocks, strict=True)
        if len(block) > 1
        for found in dict.fromkeys(_lists_holding(case, block))
    )
    ranked = sorted(votes, key=lambda found: (-votes[found], sources.cost(found.path), found.step))
    for values in ranked[:_LISTS_TRIED]:
        last = len(values.path) - 1 - values.path[::-1].index(Each())
        is_flat = Each() in values.path[:last]
        each = Reference(values.step, values.path[: last + is_flat])
        paired = [
            _paired(c, b, each, values.path[last + 1 :])
            for c, b in zip(study.cases, study.blocks, strict=True)
        ]
        whole = [key for key, (pairs, size) in enumerate(paired) if 0 < len(pairs) == size]
        ways: list[_Way] = [(each, None, whole)]
        ways += ((each, until, keys) for until, keys in _searches(study, paired, whole))
        ways = [way for way in ways if len(way[2]) >= study.need]
        if not is_flat and not any(until for _, until, _ in ways):  # a search explains more
            ways += _first_few(each, paired, study.need)
        for items, until, keys in ways:
            yield items, until, [(key, *pair) for key in keys for pair in paired[key][0]]


def _searches(
    study: Study, paired: Sequence[_Paired], whole: Sequence[int]
) -> Iterator[tuple[Select, list[int]]]:
    """What a loop that stopped early was looking for, with the occurrences that this explains."""
    stops = [_stops(case, pairs) for case, (pairs, _) in zip(study.cases, paired, strict=True)]
    # Only a search that passed one item and left another shows what it was looking for.
    searches = (
        found for found, (pairs, size) in zip(stops, paired, strict=True) if 1 < len(pairs) < size
    )
    for until, _ in Counter(until for found in searches for until in found).most_common(2):
        # A search for a new input may be given none, and then goes through the whole list.
        also = whole if until.input.endswith(SOUGHT) else ()
        yield until, [key for key, found in enumerate(stops) if until in found or key in also]


def _first_few(each: Reference, paired: Sequence[_Paired], need: int) -> Iterator[_Way]:
    """A loop that always stopped after the same number of items."""
    counts = Counter(len(pairs) for pairs, size in paired if 0 < len(pairs) < size)
    if len(counts) != 1 or (most := max(counts)) < 2 or counts[most] < 2:
        return
    keys = [key for key, (pairs, size) in enumerate(paired) if 0 < len(pairs) == min(most, size)]
    if len(keys) >= need:
        yield replace(each, path=(*each.path, View("first", most))), None, keys


def _values(call: Call) -> list[Json]:
    command = call.args.get(effects.shell_argument(call.tool) or "")
    if isinstance(command, str):
        return [slot.value for slot in slots(command[:MAX_COMMAND_CHARS])]
    return list(leaves(dict(call.args)))[:20]


def _lists_holding(case: Case, block: Sequence[Call]) -> Iterator[Reference]:
    """Lists that hold what differs between the first two calls."""
    ones, others = _values(block[0]), _values(block[1])
    for one, other in zip(ones, others, strict=False):
        if one == other:
            continue
        for value in dict.fromkeys([one, *differing(one, other)]):
            for step in range(len(case.trace.steps)):
                for place, _ in places(case, step, value):
                    yield from (Reference(step, path) for path in sources.maps(place))


def _paired(case: Case, block: Sequence[Call], each: Reference, key: Path) -> _Paired:
    """The list's first items, each with the call that used it."""
    try:
        items = case.trace.scope.resolve(each)
        wanted = [str(follow(item, key, {})) for item in items]
    except (StopError, UnresolvedError, TypeError):
        return [], 0
    left, pairs = list(block), []
    for item, text in zip(items, wanted, strict=True):
        at_once = [
            (call, list(map(str, _values(call))))
            for call in left
            if call.request == left[0].request
        ]
        exact = (call for call, values in at_once if text in values)
        inside = (call for call, values in at_once if any(text in value for value in values))
        if (call := next(exact, None) or next(inside, None)) is None:
            break
        left.remove(call)
        pairs.append((call, item))
    return pairs, len(items)


def _stops(case: Case, pairs: Sequence[tuple[Call, Json]]) -> list[Select]:
    calls = [call for call, _ in pairs]
    asked = (len(case.trace.steps), key_of(dict(case.trace.inputs)), *map(id, calls))
    if asked not in case.memo:  # leave-one-out asks this many times over
        case.memo[asked] = list(dict.fromkeys(_sought(case, calls)))
    return list(case.memo[asked])


def _sought(case: Case, calls: Sequence[Call]) -> Iterator[Select]:
    """What the agent may have sought: an input or a value of the user's in the last result only."""
    inputs = case.trace.inputs
    for path in _fields(readable(calls[-1].result)) if calls else ():
        for value in only_in_last(calls, path):
            if name := next((n for n in inputs if folded(inputs[n]) == folded(value)), None):
                yield Select(path, name)
    if any(map(case.context.said, telling(calls, case.trace.scope))):
        yield Select((), f"looking_for@{len(case.trace.steps)}{SOUGHT}")


def _fields(result: Json) -> Iterator[tuple[str, ...]]:
    """A result's own fields, and those of the records that it lists."""
    for key, value in result.items() if isinstance(result, dict) else ():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            yield from ((key, inner) for inner in value[0])
        else:
            yield (key,)
