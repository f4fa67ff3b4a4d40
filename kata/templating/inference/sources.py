"""Where in an earlier result a value can be found, as paths that might hold next time too."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import islice, product

from ...events.moves import Move
from ...model.history import Json, is_scalar
from ...model.spec import Each, Expression, Input, Item, Path, Reference, Select, View
from ..following import UnresolvedError, folded, follow
from ..matching import SOUGHT_CHARS
from ..views import viewed
from .occurrences import Occurrence

NO_ITEM = object()
SELECTOR = ".which"  # ends the name of an input that selects an item
USUALLY = 0.75  # the share of the times that makes something a rule, and no choice
# Bounds on the search of one result, so that a huge one costs no more than a large one.
_MAX_TEXT_CHARS = 50_000
_MAX_PLACES = 24
_MAX_DEPTH = 12
_MAX_ITEMS = 1000
_DATA_KEY = re.compile(r"(?:[ /@]|\d{3}).*")
_DATA_KEYS = 1 / 3  # of an object's keys; with more, it is a table
_CHANCE_CHARS = 3  # a value no longer than this is in the user's words by chance
_COLUMNS = 6  # words of a line; further on, a position is luck
_LABEL_CHARS = 60  # before a word, in which its label is sought
_LABEL = re.compile(r"[^\W\d]{2}\D*")
# A word with a digit, or with a mark as in a path, an address or an identifier.
_VALUE_WORD = re.compile(r"\d|\w[/._@:#=]\w|\A[/~#@.]")
_HYPHENATED = re.compile(r"\w-\w")  # a name such as `billing-api`, though prose has such words too
# How much of a guess each part of a path is. Only the order that these give matters.
_PART_COST, _VIEW_COST, _FIRST_COST, _OTHER_POSITION_COST, _SELECT_COST = 0.01, 0.2, 0.5, 0.6, 1.5
_VIEW_COSTS = {"lines": 0.3, "entries": 0.35, "urls": 0.4, "paths": 0.45, "first": 0.7}
_VIEW_COSTS |= {"after": 1.1, "words": 1.2}
_LONG_LABEL_BONUS, _ITEM_BONUS, _NEW_INPUT_COST = 0.005, 1, 2
# Which views are worth trying on a text, by the view that gave it.
_NEXT_VIEWS: dict[str | None, tuple[str, ...]] = {
    None: ("json", "lines", "entries", "records", "urls", "paths", "words"),
    "json": ("lines", "urls"),
    "records": ("urls",),
    "lines": ("words",),
}


@dataclass(frozen=True, slots=True)
class At:
    """A position in a list, before it is known how a routine picks it."""

    index: int
    items: list[Json]


@dataclass(frozen=True, slots=True, eq=False)
class Row:
    """One move of one occurrence. In a loop an occurrence has several, each with its item."""

    occurrence: Occurrence
    move: Move
    item: Json = NO_ITEM
    is_repeated: bool = False  # it is a step's only move, though another like it came next


Place = tuple[str | View | At, ...]
Found = list[tuple[Place, Json]]  # each place, with the value as it stands there
_Ways = Callable[[At, bool], Sequence[int | Each]]
Naming = Callable[[Json, str], str | None]  # the input that a field's value could be, if any


def derived(
    values: Mapping[Row, Json],
    given: Mapping[Expression, Mapping[Row, Json]],
    name: str,
    text: bool,
) -> Iterator[tuple[Reference | Item, set[Row]]]:
    """Yield references and parts of a loop's item, surest first, with the rows that each gives."""
    gives: dict[Reference | Item, set[Row]] = defaultdict(set)
    chose: dict[Expression, set[Row]] = defaultdict(set)  # by list: who had a choice in it
    for row, value in values.items():
        inputs = {e.input_name: v[row] for e, v in given.items() if e.input_name and row in v}
        for source, is_choice in _sources(row, value, inputs, name, text):
            (chose if is_choice else gives)[source].add(row)
    for source in sorted(gives, key=lambda source: _rank(source, given)):
        rows = gives[source]
        if any(isinstance(part, int) for part in source.path):
            choices = chose[replace(source, path=_anywhere(source.path))]
            picked = [row for row in choices & rows if not row.is_repeated]
            if len(picked) < USUALLY * len(choices):
                continue  # the agent was choosing, or going through the list
            if picked and all(_was_named(row, values[row]) for row in picked):
                continue  # the user chose, and the item happened to stand there
        yield source, rows


def _was_named(row: Row, value: Json) -> bool:
    return len(str(value)) > _CHANCE_CHARS and row.occurrence.start.said(value)


def is_value_word(text: str) -> bool:
    """Say whether the text is one word that is a number, an id, a path or an address."""
    return " " not in text and bool(_VALUE_WORD.search(text))


def takes_whole_values(source: Reference | Item, values: Iterable[Json], in_prose: bool) -> bool:
    """Say whether a path takes values, and does not cut ordinary words out of a text.

    The word after a label is a value where it stands alone, as in `git push origin main`. Among
    other words it would only be a piece of a sentence that the model wrote.
    """
    views = {part.name for part in source.path if isinstance(part, View)}
    texts = list(map(str, values))
    if in_prose and (views & {"words", "after", "entries"} or views >= {"records", "pairs"}):
        return all(map(is_value_word, texts))
    if "words" in views:
        return any(is_value_word(text) or _HYPHENATED.search(text) for text in texts)
    return True


def is_mention(source: Reference | Item) -> bool:
    """Say whether it picks from a text, which may mention a fixed value by chance."""
    views = [part for part in source.path if isinstance(part, View)]
    is_picked = any(isinstance(part, int) for part in source.path)
    return bool(views) and (is_picked or any(view.argument for view in views))


def _rank(source: Reference | Item, given: Mapping[Expression, object]) -> tuple[float, int]:
    """Rank a source. Among equals, the step where a value first appeared comes first."""
    new = [
        part for part in source.path if isinstance(part, Select) and Input(part.input) not in given
    ]
    total = cost(source.path) + _NEW_INPUT_COST * len(new)
    return (total, source.reference.step) if source.reference else (total - _ITEM_BONUS, -1)


def _sources(
    row: Row, value: Json, inputs: Mapping[str, Json], name: str, is_text: bool
) -> Iterator[tuple[Reference | Item, bool]]:
    """Yield each way to one row's value, and each list of several that it was picked from."""

    def naming(field: Json, hint: str) -> str | None:
        same = (n for n, v in inputs.items() if is_scalar(v) and folded(v) == folded(field))
        new = f"{hint or name.partition('@')[0]}@{name.partition('@')[2]}{SELECTOR}"
        return next(same, new if row.occurrence.start.said(field) else None)

    if value is Ellipsis or value is None or isinstance(value, bool):
        return
    for source, root, search in _roots(row):
        for place, found in search(value):
            is_same = is_text or isinstance(found, str) == isinstance(value, str)
            convert = () if is_same else (View("number" if isinstance(found, str) else "text"),)
            if any(isinstance(part, At) and len(part.items) > 1 for part in place):
                yield replace(source, path=(*_anywhere(place), *convert)), True
            for path in _picks(root, place, naming):
                yield replace(source, path=(*path, *convert)), False
        yield from ((replace(source, path=path), False) for path in _lists(root, value, search))


def _roots(row: Row) -> Iterator[tuple[Reference | Item, Json, Callable[[Json], Found]]]:
    """Yield the loop's item and each earlier result: its expression, its value, and its search."""
    if row.item is not NO_ITEM:
        yield Item(), row.item, partial(_places, row.item)
    trace = row.occurrence.trace
    for step in range(len(trace.steps)):
        yield (
            Reference(step, ()),
            trace.scope.result(step),
            partial(places_in, row.occurrence, step),
        )


def _lists(root: Json, value: Json, search: Callable[[Json], Found]) -> Iterator[Path]:
    """Yield the ways to a list that was made from one in a result, or from its first items."""
    for place, _ in search(value[0]) if isinstance(value, list) and value else ():
        for path in maps(place):
            at = path.index(Each())
            first = (*path[:at], View("first", len(value)), *path[at:])
            for way in (path, first) if len(value) > 1 else (path,):
                with suppress(UnresolvedError):
                    if follow(root, way, {}) == value:
                        yield way[:-1] if at == len(path) - 1 else way


def places_in(occurrence: Occurrence, step: int, value: Json) -> Found:
    """Return where a step's result holds the value. Templates share the search of one result."""
    key = (occurrence.trace.moves[step], occurrence.steps[step].each is None, repr(value))
    searches: dict[Hashable, Found] = occurrence.start.transcript.searches
    if key not in searches:
        searches[key] = _places(occurrence.trace.scope.result(step), value)
    return searches[key]


def _places(root: Json, value: Json) -> Found:
    """Return each place that holds the value. "7" finds 7 too."""
    needle = str(value) if is_scalar(value) else None
    return list(islice(_search(root, value, needle, (), None), _MAX_PLACES)) if needle != "" else []


def _search(
    node: Json, value: Json, needle: str | None, place: Place, view: str | None
) -> Iterator[tuple[Place, Json]]:
    """Yield each place under the node that holds the value. `view` gave the node, if any."""
    if (is_scalar(node) and str(node) == needle) if needle else node == value:
        yield place, node
    elif len(place) >= _MAX_DEPTH:
        return
    elif isinstance(node, dict) and _is_table(node):
        yield from _search(viewed("pairs", node), value, needle, (*place, View("pairs")), "pairs")
    elif isinstance(node, dict):
        for key, child in islice(node.items(), _MAX_ITEMS):
            if not isinstance(child, str) or (needle and needle in child):
                yield from _search(child, value, needle, (*place, key), view)
    elif isinstance(node, list):
        for index, child in enumerate(node[:_MAX_ITEMS]):
            if not isinstance(child, str) or (needle and needle in child):
                yield from _search(child, value, needle, (*place, At(index, node)), view)
    elif isinstance(node, str) and needle and needle in node and len(node) <= _MAX_TEXT_CHARS:
        if node.strip() == needle:
            yield (*place, View("text")), needle
        for name in _NEXT_VIEWS.get(view, ()):
            if name == "words" and "\n" in node.strip():
                continue  # words are counted within a line
            if (seen := _seen_as(name, node)) is not None:
                yield from _search(seen, value, needle, (*place, View(name)), name)
        for label in _labels(node, needle) if view in (None, "json") else ():
            with suppress(ValueError):
                if viewed("after", node, label) == needle:
                    yield (*place, View("after", label)), needle


@lru_cache(maxsize=256)
def _seen_as(view: str, text: str) -> Json:
    """Return the text through a view, or None. Each value of a step searches the same texts."""
    try:
        return viewed(view, text)
    except ValueError:
        return None


def _labels(text: str, word: str) -> list[str]:
    """Return the two words, and the one word, before a word's first place in its line."""
    at = text.find(word)
    before = text[max(0, at - _LABEL_CHARS) : at].rpartition("\n")[2].rstrip("\"'`(<[").rstrip()
    starts = [found.start() for found in re.finditer(r"(?<!\S)\S", before)][-2:]
    labels = (before[start:] for start in starts)
    return [label for label in labels if _LABEL.fullmatch(label) and " " not in word]


def _is_table(node: dict[str, Json]) -> bool:
    """Say whether the keys are data, such as names or ids, and not the names of fields."""
    return len(_DATA_KEY.findall("\n".join(node))) > _DATA_KEYS * len(node)


def _picks(root: Json, place: Place, naming: Naming) -> Iterator[Path]:
    """Yield the ways to one value: by first or last position, or by selecting with an input."""
    yield from _paths(place, _positions)
    for at, part in enumerate(place):
        if not isinstance(part, At) or place[at - 1 : at] == (View("words"),):
            continue
        for select, value in _selects(part, place[:at], naming):
            befores = _paths(place[:at], lambda *where: [Each(), *_positions(*where)])
            for before, rest in product(befores, _paths(place[at + 1 :], _positions)):
                if rest == select.field:
                    continue  # that would only give the input back
                with suppress(UnresolvedError):  # as it is where several items match
                    follow(root, (*before, select, *rest), {select.input: value})
                    yield (*before, select, *rest)


def maps(place: Place) -> Iterator[Path]:
    """Yield the ways to a list of which the value is one item."""
    paths = _paths(place, lambda *where: [Each(), *_positions(*where)])
    return (path for path in paths if Each() in path)


def _anywhere(place: Place | Path) -> Path:
    """Return the place with its positions left open: the list that a value was picked from."""
    return tuple(Each() if isinstance(part, At | int | Select) else part for part in place)


def cost(path: Path) -> float:
    """Return how much of a guess a path is. Fields are surest, then positions, then words."""
    total = _PART_COST * len(path)
    for part in path:
        if isinstance(part, View):
            total += _VIEW_COSTS.get(part.name, _VIEW_COST)
            if " " in str(part.argument):
                total -= _LONG_LABEL_BONUS
        elif isinstance(part, int):
            total += _FIRST_COST if part == 0 else _OTHER_POSITION_COST
        elif isinstance(part, Select):
            total += _SELECT_COST
    return total


def _paths(place: Place, ways: _Ways) -> Iterator[Path]:
    """Yield the paths to a place, with each of its positions taken in each of these ways."""
    choices = [
        ways(part, at > 0 and place[at - 1] == View("words")) if isinstance(part, At) else [part]
        for at, part in enumerate(place)
    ]
    return islice(product(*choices), _MAX_PLACES)


def _positions(at: At, is_column: bool) -> list[int]:
    """Return the positions that can mean something: a list's ends, or a line's first columns."""
    positions = [at.index] if at.index < (_COLUMNS if is_column else 1) else []
    if at.index == len(at.items) - 1:
        positions.append(-1)
    return positions


def _selects(at: At, before: Place, naming: Naming) -> Iterator[tuple[Select, Json]]:
    """Yield each selection that an input could make of this item, with the input's value."""
    item = at.items[at.index]
    owner = next((part for part in reversed(before) if isinstance(part, str)), "")
    owner = "" if owner in ("output", "content", "result", "data") else owner
    for key, value in item.items() if isinstance(item, dict) else [("", item)]:
        if is_scalar(value) and len(str(value)) in SOUGHT_CHARS:
            hint = "name" if key == "key" else key
            hint = f"{owner.removesuffix('s')}_{hint}" if hint and "_" not in hint else hint
            if name := naming(value, hint.strip("_")):
                yield Select((key,) if key else (), name), value
