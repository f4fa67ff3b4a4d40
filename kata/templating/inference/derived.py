"""Guesses that take a value from earlier on: an input, the loop's item, or a result."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ...model.history import Json
from ...model.spec import Each, Expression, Input, Item, Path, Reference, Select, View
from ..following import UnresolvedError, folded, follow, is_scalar
from . import sources
from .cases import Case
from .columns import NO_ITEM, SELECTOR, SOUGHT, Column, Guess, Row, key_of

_STEADY = 0.75  # a position is a rule only if this share of the picks from its list took it
_SAME_INPUT, _REFERENCE, _SELECTING_INPUT = 1.0, 2.0, 2.0  # costs


@dataclass(frozen=True, slots=True)
class _Source:
    """An expression that gives one row's value."""

    expression: Expression | None  # None where the value is in a list, but no rule picks it
    among: Expression | None = None  # the list, if the agent had several items to choose from


def derived(column: Column) -> Iterator[Guess]:
    rows = Counter(row.key for row in column.rows)
    hits: dict[Expression, Counter[int]] = defaultdict(Counter)
    chose: dict[Expression, set[int]] = defaultdict(set)
    for row in column.rows:
        if row.value is Ellipsis or row.value is None or isinstance(row.value, bool):
            continue
        found = list(_sources(column, row))
        for expression in dict.fromkeys(one.expression for one in found if one.expression):
            hits[expression][row.key] += 1
        for among in (one.among for one in found if one.among):
            chose[among].add(row.key)
    is_constant = column.is_constant and not column.eager
    for expression, counts in hits.items():
        cover = frozenset(key for key, count in counts.items() if count == rows[key])
        path = expression.path if isinstance(expression, Reference | Item) else ()
        if isinstance(expression, Reference | Item) and any(isinstance(p, int) for p in path):
            choices = chose[replace(expression, path=sources.anywhere(path))]
            if len(choices & cover - column.repeated) < _STEADY * len(choices):
                continue  # the agent was choosing, or going through the list
            picked = (row for row in column.rows if row.key in choices & cover)
            if choices and all(_was_named(row) for row in picked):
                continue  # the user chose, and the item happened to stand there
            if is_constant and any(isinstance(part, View) for part in path):
                continue  # a fixed value that a text happened to mention
        if is_constant and any(isinstance(part, View) and part.argument for part in path):
            continue
        yield Guess(expression, cover, _cost(expression, path, column))


def _was_named(row: Row) -> bool:
    return len(str(row.value)) > 3 and row.case.context.said(row.value)


def _cost(expression: Expression, path: Path, column: Column) -> float:
    if isinstance(expression, Input):
        return _SAME_INPUT
    known = column.rows[0].case.trace.inputs
    selecting = sum(isinstance(part, Select) and part.input not in known for part in path)
    # Among equals, the step where a value first appeared.
    age = 0.001 * expression.step if isinstance(expression, Reference) else -1
    return _REFERENCE + sources.cost(path) + age + _SELECTING_INPUT * selecting


def _given(case: Case) -> list[tuple[str, Json]]:
    return [pair for pair in case.trace.inputs.items() if not pair[0].endswith(SOUGHT)]


def _sources(column: Column, row: Row) -> Iterator[_Source]:
    for name, value in _given(row.case):
        if value == row.value or (column.in_text and is_scalar(value) and str(value) == row.value):
            yield _Source(Input(name))
    if row.item is not NO_ITEM:
        yield from _within(column, row, row.item, None)
    for step in range(len(row.case.trace.steps)):
        # Leave-one-out asks the same of the same occurrence many times over.
        asked = (
            *_result_key(row.case, step, row.value),
            column.name,
            key_of(dict(row.case.trace.inputs)),
        )
        if asked not in row.case.memo:
            row.case.memo[asked] = list(
                _within(column, row, row.case.trace.scope.result(step), step)
            )
        yield from row.case.memo[asked]


def _result_key(case: Case, step: int, value: Json) -> tuple[object, ...]:
    is_loop = case.trace.scope.spec.steps[step].each is not None
    return step, tuple(map(id, case.trace.steps[step])), is_loop, key_of(value)


def places(case: Case, step: int, value: Json) -> list[tuple[sources.Place, Json]]:
    """Where a step's result holds the value. Templates that share the calls share the search."""
    if (key := _result_key(case, step, value)) not in case.memo:
        case.memo[key] = sources.places(case.trace.scope.result(step), value)
    return list(case.memo[key])


def _within(column: Column, row: Row, root: Json, step: int | None) -> Iterator[_Source]:
    def to(path: Path) -> Expression:
        return Item(path) if step is None else Reference(step, path)

    def search(value: Json) -> list[tuple[sources.Place, Json]]:
        return sources.places(root, value) if step is None else places(row.case, step, value)

    def naming(value: Json, hint: str) -> str | None:
        inputs = _given(row.case)
        if name := next(
            (n for n, v in inputs if is_scalar(v) and folded(v) == folded(value)), None
        ):
            return name
        return column.part((), SELECTOR, hint).name if row.case.context.said(value) else None

    for place, found in search(row.value):
        is_same = column.in_text or isinstance(found, str) == isinstance(row.value, str)
        convert = () if is_same else (View("number" if isinstance(found, str) else "text"),)
        if any(isinstance(part, sources.At) and len(part.items) > 1 for part in place):
            yield _Source(None, to((*sources.anywhere(place), *convert)))
        yield from (_Source(to((*path, *convert))) for path in sources.picks(root, place, naming))
    if isinstance(row.value, list) and row.value:
        for path in (path for place, _ in search(row.value[0]) for path in sources.maps(place)):
            if _gives(root, path, row.value):
                whole = path[:-1] if path.index(Each()) == len(path) - 1 else path
                yield _Source(to(whole))
            at = path.index(Each())
            first = (*path[:at], View("first", len(row.value)), *path[at:])
            if len(row.value) > 1 and _gives(root, first, row.value):
                yield _Source(to(first[:-1] if at == len(path) - 1 else first))


def _gives(root: Json, path: Path, value: Json) -> bool:
    try:
        return bool(follow(root, path, {}) == value)
    except UnresolvedError:
        return False
