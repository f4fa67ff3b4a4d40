"""What one argument might be across occurrences: fixed, derived from earlier on, or an input."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from urllib.parse import quote, unquote

from ...model.history import Json
from ...model.spec import (
    Concatenation,
    Constant,
    Each,
    Expression,
    Input,
    Item,
    ListOf,
    ObjectOf,
    Path,
    Reference,
    Select,
    View,
)
from ..frames import COARSE, FINE, Frame, shared_frames, split
from ..paths import UnresolvedError, folded, follow, is_scalar, leaves
from ..rewrite import walk
from . import sources
from .cases import Case

ABSENT = Constant(Ellipsis)  # the argument is left out
NO_ITEM = object()
SELECTOR = "which"  # ends the name of an input that selects an item
BEAM = 4
_FRAMED_CHARS = 4_000
_NESTING = 4
_STEADY = 0.75  # a position is a rule only if this share of the picks from its list took it
# Lower wins among guesses that explain the same occurrences.
_SAME_INPUT, _REFERENCE, _SELECTING_INPUT, _NEW_INPUT, _FROZEN = 1.0, 2.0, 2.0, 10.0, 20.0
_FRAME = 4.0
_IDENTIFIER = re.compile(r"[^/\s]*(?:\d[^/\s\d]*){3}[^/\s]*|[^/\s@]+@[^/\s@]+\.\w+")
_ID_NAME = re.compile(r"(?:^|_)ids?$")
_URL_START = re.compile(r"https?://[^/?#]+[/?]")


@dataclass(frozen=True, slots=True)
class Row:
    """One value in one call. `key` numbers its occurrence, which has several rows in a loop."""

    key: int
    case: Case
    value: Json
    item: Json = NO_ITEM


@dataclass(frozen=True, slots=True)
class Column:
    """One argument, or one part of it, in every occurrence."""

    rows: Sequence[Row]
    name: str  # what an input here would be called, then `@` and its place
    need: int  # a guess must explain this many occurrences
    varied: Set[str] = frozenset()  # what this argument held, where history shows it changing
    eager: bool = False  # there is one example, so whatever the user said is taken to vary
    listed: bool = False  # the step loops over a list input
    repeated: Set[int] = frozenset()  # occurrences in which a call like this one came next
    in_text: bool = False
    depth: int = 0

    def part(self, rows: Sequence[Row], label: object, hint: str = "") -> "Column":
        name, _, place = self.name.partition("@")
        name = f"{hint or name}@{place}.{label}"
        return replace(self, rows=rows, name=name, varied=frozenset(), depth=self.depth + 1)

    def cover(self, holds: Callable[[Row], object]) -> frozenset[int]:
        failed = {row.key for row in self.rows if not holds(row)}
        return frozenset(row.key for row in self.rows) - failed


@dataclass(frozen=True, slots=True)
class Guess:
    expression: Expression
    cover: frozenset[int]  # the occurrences that it explains
    cost: float


def guesses(column: Column) -> list[Guess]:
    """The best explanations: each covers more occurrences than any surer one."""
    fixed = list(constants(column))
    if fixed and fixed[0].cost == 0 and fixed[0].cover == column.cover(lambda _: True):
        return fixed[:1]
    kinds = (_derived(column), _inputs(column), _framed(column), _structured(column))
    return best([*fixed, *(guess for found in kinds for guess in found)], column.need)


def best(found: Iterable[Guess], need: int) -> list[Guess]:
    kept: list[Guess] = []
    for guess in sorted(found, key=lambda guess: (-len(guess.cover), guess.cost)):
        is_beaten = any(k.cover >= guess.cover and k.cost <= guess.cost for k in kept)
        if len(guess.cover) >= need and not is_beaten:
            kept.append(guess)
    return kept[:BEAM]


def combined(options: Iterable[list[Guess]], everyone: frozenset[int], need: int) -> list[Guess]:
    """The best ways to choose one guess from each list, each as a ListOf the choices."""
    beam = [Guess(ListOf(()), everyone, 0)]
    for choices in options:
        grown = (
            Guess(ListOf((*parts(one), c.expression)), one.cover & c.cover, one.cost + c.cost)
            for one in beam
            for c in choices
        )
        if not (beam := best(grown, need)):
            break
    return beam


def parts(guess: Guess) -> tuple[Expression, ...]:
    assert isinstance(guess.expression, ListOf)
    return guess.expression.items


def key_of(value: Json) -> str:
    return json.dumps(value, sort_keys=True, default=repr)


def constants(column: Column) -> Iterator[Guess]:
    keys = {id(row): key_of(row.value) for row in column.rows}
    for key, _ in Counter(keys.values()).most_common(2):
        value = next(row.value for row in column.rows if keys[id(row)] == key)
        cover = column.cover(lambda row, key=key: keys[id(row)] == key)  # type: ignore[misc]
        # An id that only a result gave, or with one example any such value, is not the routine's.
        if _ID_NAME.search(column.name.partition("@")[0]) and value is not Ellipsis:
            cover &= column.cover(lambda row: row.case.can_supply(row.value))
        elif column.eager or _is_identifier(value) or isinstance(value, list):
            cover &= column.cover(
                lambda row: _is_trivial(row.value) or row.case.can_supply(row.value)
            )
        yield Guess(Constant(value), cover, _FROZEN * _may_be_chance(column, value))


def _is_trivial(value: Json) -> bool:
    return value is Ellipsis or sum(len(str(leaf)) for leaf in leaves(value)) < 3


def _is_identifier(value: Json) -> bool:
    return any(
        isinstance(v, str) and len(v) < 100 and _IDENTIFIER.fullmatch(v) for v in leaves(value)
    )


def _may_be_chance(column: Column, value: Json) -> bool:
    """Whether a value may have stayed the same only because the examples were alike."""
    is_list = isinstance(value, list) and len(value) > 1
    return not _is_trivial(value) and (
        key_of(value) in column.varied or column.eager or is_list or _is_identifier(value)
    )


def _is_constant(column: Column) -> bool:
    return all(row.value == column.rows[0].value for row in column.rows)


def _inputs(column: Column) -> Iterator[Guess]:
    given = {key_of(row.value) for row in column.rows} - {key_of(Ellipsis)}
    is_id = _is_identifier(column.rows[0].value) and not column.eager
    if not _is_constant(column):
        cover = column.cover(lambda row: len(given) == 1 or row.case.can_supply(row.value))
    elif is_id and given <= column.varied:
        cover = column.cover(lambda row: row.case.can_supply(row.value))
    else:  # it never changed, so it is an input only where each conversation plainly gave it
        cover = column.cover(
            lambda r: (r.case.context.knew if is_id else r.case.context.said)(r.value)
        )
    firsts = {row.key: row.value for row in reversed(column.rows)}
    steady = column.cover(lambda row: row.value == firsts[row.key])
    yield Guess(Input(column.name), cover & steady, _NEW_INPUT)
    if column.listed:
        yield Guess(Item((column.name,)), cover & column.cover(_can_be_listed), _NEW_INPUT + 1)


def _can_be_listed(row: Row) -> bool:
    """A phrase that nothing shows was written between the loop's calls, not before them."""
    phrases = [leaf for leaf in leaves(row.value) if " " in str(leaf)]
    return row.value is not Ellipsis and row.case.context.shows(phrases)


@dataclass(frozen=True, slots=True)
class _Source:
    """An expression that gives one row's value."""

    expression: Expression | None  # None where the value is in a list, but no rule picks it
    among: Expression | None = None  # the list, if the agent had several items to choose from


def _derived(column: Column) -> Iterator[Guess]:
    """Earlier inputs, the loop's item, and parts of earlier results."""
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
    is_constant = _is_constant(column) and not column.eager
    for expression, counts in hits.items():
        cover = frozenset(key for key, count in counts.items() if count == rows[key])
        path = expression.path if isinstance(expression, Reference | Item) else ()
        if isinstance(expression, Reference | Item) and any(isinstance(p, int) for p in path):
            choices = chose[replace(expression, path=sources.anywhere(path))]
            if len(choices & cover - column.repeated) < _STEADY * len(choices):
                continue  # the agent was choosing, or going through the list
            if is_constant and any(isinstance(part, View) for part in path):
                continue  # a fixed value that a text happened to mention
        yield Guess(expression, cover, _cost(expression, path, column))


def _cost(expression: Expression, path: Path, column: Column) -> float:
    if isinstance(expression, Input):
        return _SAME_INPUT
    known = column.rows[0].case.trace.inputs
    selecting = sum(isinstance(part, Select) and part.input not in known for part in path)
    # Among equals, the step where a value first appeared.
    age = 0.001 * expression.step if isinstance(expression, Reference) else -1
    return _REFERENCE + sources.cost(path) + age + _SELECTING_INPUT * selecting


def _sources(column: Column, row: Row) -> Iterator[_Source]:
    for name, value in row.case.trace.inputs.items():
        if value == row.value or (column.in_text and is_scalar(value) and str(value) == row.value):
            yield _Source(Input(name))
    if row.item is not NO_ITEM:
        yield from _within(column, row, row.item, None)
    for step in range(len(row.case.trace.steps)):
        yield from _within(column, row, row.case.trace.scope.result(step), step)


def places(case: Case, step: int, value: Json) -> list[tuple[sources.Place, Json]]:
    """Where a step's result holds the value. Templates that share the calls share the search."""
    is_loop = case.trace.scope.spec.steps[step].each is not None
    key = (tuple(map(id, case.trace.steps[step])), is_loop, key_of(value))
    if key not in case.memo:
        case.memo[key] = sources.places(case.trace.scope.result(step), value)
    return list(case.memo[key])


def _within(column: Column, row: Row, root: Json, step: int | None) -> Iterator[_Source]:
    def to(path: Path) -> Expression:
        return Item(path) if step is None else Reference(step, path)

    def search(value: Json) -> list[tuple[sources.Place, Json]]:
        return sources.places(root, value) if step is None else places(row.case, step, value)

    def naming(value: Json, hint: str) -> str | None:
        inputs = row.case.trace.inputs.items()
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


def _gives(root: Json, path: Path, value: Json) -> bool:
    try:
        return bool(follow(root, path, {}) == value)
    except UnresolvedError:
        return False


def _framed(column: Column) -> Iterator[Guess]:
    """Fixed text around other values, as in `TODO({pattern})` or `logs/<step 1.id>.txt`."""
    texts = [
        r.value for r in column.rows if isinstance(r.value, str) and len(r.value) < _FRAMED_CHARS
    ]
    if column.depth >= _NESTING or column.name.endswith("~") or not texts:
        return
    for frame, is_coarse in _frames(column, list(dict.fromkeys(texts))).items():
        is_url = bool(_URL_START.match(frame[0]))
        holes = {id(row): _holes(frame, row.value, is_url) for row in column.rows}
        cover = column.cover(lambda row, holes=holes: holes[id(row)])  # type: ignore[misc]
        rows = [row for row in column.rows if row.key in cover]
        if len(cover) < column.need:
            continue
        options = (
            guesses(
                replace(
                    column.part(
                        [replace(row, value=holes[id(row)][i]) for row in rows],
                        f"{i}~",
                        _hole_name(frame[i]) if is_url else "",
                    ),
                    in_text=True,
                )
            )
            for i in range(len(frame) - 1)
        )
        for guess in combined(options, cover, column.need):
            if _is_worth_framing(frame, parts(guess), rows, is_coarse, is_url):
                text = joined(frame, parts(guess), "url" if is_url else "text")
                yield Guess(
                    text, guess.cover, min(guess.cost + _FRAME, _NEW_INPUT - 1 + guess.cost / 100)
                )


def joined(frame: Frame, holes: Sequence[Expression], syntax: str) -> Concatenation:
    pieces: list[Expression] = [Constant(frame[0])]
    for hole, literal in zip(holes, frame[1:], strict=True):
        pieces += [hole, Constant(literal)]
    return Concatenation(tuple(p for p in pieces if p != Constant("")), syntax)  # type: ignore[arg-type]


def _frames(column: Column, texts: list[str]) -> dict[Frame, bool]:
    """Frames to try, and whether each keeps addresses, dates and ids in one piece."""
    if len(texts) == 1:
        return dict.fromkeys(_lone_frame(column.rows[0]), True) if column.eager else {}
    # With a pair's frame as well, one odd value does not hide what the others share.
    samples = (
        [texts[:20], texts[:2], texts[-2:]] if column.need < len(column.rows) else [texts[:20]]
    )
    return {
        frame: tokens is COARSE
        for tokens in (FINE, COARSE)
        for sample in samples
        for frame in shared_frames(sample, tokens)
    }


def _lone_frame(row: Row) -> Iterator[Frame]:
    """One example has no differences to go by: its holes are the tokens found elsewhere."""
    tokens = COARSE.findall(row.value)
    steps = range(len(row.case.trace.steps))
    frame = [""]
    for token in tokens if " " not in row.value else ():
        is_found = row.case.context.said(token) or any(places(row.case, s, token) for s in steps)
        if (
            len(token) > 2
            and is_found
            and (frame[-1] or len(frame) > 1)
            and "://" != frame[-1][-3:]
        ):
            frame.append("")
        else:
            frame[-1] += token
    if len(frame) > 1:
        yield tuple(frame)


def _holes(frame: Frame, value: Json, is_url: bool) -> list[str]:
    holes = split(frame, value) if isinstance(value, str) else None
    if not holes or not all(holes):
        return []
    if is_url and any(quote(unquote(hole), safe="", errors="replace") != hole for hole in holes):
        return []
    return [unquote(hole) for hole in holes] if is_url else holes


def _hole_name(before: str) -> str:
    """What a URL calls the value after this text: `?city=` or `/users/`."""
    found = re.search(r"[?&/]([A-Za-z]\w*?)(?:=|s/)\Z", before[-60:])
    return found[1] if found else "name"


def _is_worth_framing(
    frame: Frame, holes: Sequence[Expression], rows: Sequence[Row], is_coarse: bool, is_url: bool
) -> bool:
    """A frame around new inputs must be more than a likeness between a few values."""
    new = [hole for hole in holes if _is_new_input(hole, rows[0].case)]
    if any(isinstance(hole, Constant) for hole in holes):
        return False
    if not new:
        return True
    literal = "".join(frame)
    if not is_coarse or any(isinstance(hole, Item) for hole in new):
        return False
    if len(new) < len(holes):
        return True
    is_given_whole = all(row.case.context.knew(row.value) for row in rows)
    is_syntax = bool(re.search(r"[(\[*]", literal))
    has_words = bool(re.search(r"[^\W_]{2}", literal))
    return (is_url or len(new) == 1) and (is_syntax or (has_words and not is_given_whole))


def _is_new_input(expression: Expression, case: Case) -> bool:
    if isinstance(expression, Item):
        return any(isinstance(part, str) and "@" in part for part in expression.path)
    return isinstance(expression, Input) and expression.name not in case.trace.inputs


def _structured(column: Column) -> Iterator[Guess]:
    """A list or an object whose parts are explained one by one."""
    shapes = Counter(shape for row in column.rows if (shape := _shape(row.value)))
    if not shapes or column.depth >= _NESTING:
        return
    keys = shapes.most_common(1)[0][0]
    cover = column.cover(lambda row: _shape(row.value) == keys)
    rows = [row for row in column.rows if row.key in cover]
    if len(cover) < column.need:
        return
    options = (
        guesses(
            column.part(
                [replace(r, value=r.value[key]) for r in rows],
                key,
                key if isinstance(key, str) else "",
            )
        )
        for key in keys
    )
    for guess in combined(options, cover, column.need):
        inner = [one for part in parts(guess) for one in walk(part)]
        flows = [e for e in inner if isinstance(e, Input | Item | Reference)]
        is_derived = any(not _is_new_input(e, rows[0].case) for e in flows)
        cost = min(guess.cost + 0.5, _NEW_INPUT - 1)
        if isinstance(keys[0], str) and flows:
            yield Guess(
                ObjectOf(tuple(zip(map(str, keys), parts(guess), strict=True))), guess.cover, cost
            )
        elif is_derived and len(keys) <= 2:
            # Dearer than a map: a list of picks is more often a likeness than a rule.
            yield replace(guess, cost=cost + 2)


def _shape(value: Json) -> tuple[str | int, ...]:
    if not isinstance(value, dict | list) or len(value) > 20:
        return ()
    return tuple(sorted(value)) if isinstance(value, dict) else tuple(range(len(value)))
