"""Where in an earlier result a value can be found, as paths that might hold next time too."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, product

from ...model.history import Json
from ...model.spec import Each, Path, Select, View
from ..following import UnresolvedError, follow, is_scalar
from ..views import viewed

MAX_TEXT_CHARS = 50_000
MAX_PLACES = 24
MAX_DEPTH = 12
MAX_ITEMS = 1000
_DATA_KEY = re.compile(r"(?:[ /@]|\d{3}).*")
_COLUMNS = 6
_LABEL_CHARS = 60
_LABEL = re.compile(r"[^\W\d]{2}\D*")
_LISTS = ("lines", "entries", "urls", "paths")
_LOOSE = {"words": 1, "after": 0.9, "first": 0.5}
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


Place = tuple[str | View | At, ...]
_Ways = Callable[[At, bool], Sequence[int | Each]]
Naming = Callable[[Json, str], str | None]  # the input that a field's value could be, if any


def places(root: Json, value: Json) -> list[tuple[Place, Json]]:
    """Each place that holds the value, with the value as it stands there: "7" finds 7 too."""
    needle = str(value) if is_scalar(value) else None
    return list(islice(_search(root, value, needle, (), None), MAX_PLACES)) if needle != "" else []


def _search(
    node: Json, value: Json, needle: str | None, place: Place, view: str | None
) -> Iterator[tuple[Place, Json]]:
    if (is_scalar(node) and str(node) == needle) if needle else node == value:
        yield place, node
    elif len(place) >= MAX_DEPTH:
        return
    elif isinstance(node, dict) and _is_table(node):
        yield from _search(viewed("pairs", node), value, needle, (*place, View("pairs")), "pairs")
    elif isinstance(node, dict):
        for key, child in islice(node.items(), MAX_ITEMS):
            if not isinstance(child, str) or (needle and needle in child):
                yield from _search(child, value, needle, (*place, key), view)
    elif isinstance(node, list):
        for index, child in enumerate(node[:MAX_ITEMS]):
            if not isinstance(child, str) or (needle and needle in child):
                yield from _search(child, value, needle, (*place, At(index, node)), view)
    elif isinstance(node, str) and needle and needle in node and len(node) <= MAX_TEXT_CHARS:
        if node.strip() == needle:
            yield (*place, View("text")), needle
        for name in _NEXT_VIEWS.get(view, ()):
            if name == "words" and "\n" in node.strip():
                continue  # words are counted within a line
            try:
                yield from _search(viewed(name, node), value, needle, (*place, View(name)), name)
            except ValueError:
                continue
        for label in _labels(node, needle) if view in (None, "json") else ():
            with suppress(ValueError):
                if viewed("after", node, label) == needle:
                    yield (*place, View("after", label)), needle


def _labels(text: str, word: str) -> list[str]:
    """The two words, and the one word, before a word's first place in its line."""
    at = text.find(word)
    before = text[max(0, at - _LABEL_CHARS) : at].rpartition("\n")[2].rstrip("\"'`(<[").rstrip()
    starts = [found.start() for found in re.finditer(r"(?<!\S)\S", before)][-2:]
    labels = (before[start:] for start in starts)
    return [label for label in labels if _LABEL.fullmatch(label) and " " not in word]


def _is_table(node: dict[str, Json]) -> bool:
    """Whether the keys are data, such as names or ids, and not the names of fields."""
    return 3 * len(_DATA_KEY.findall("\n".join(node))) > len(node)


def picks(root: Json, place: Place, naming: Naming) -> Iterator[Path]:
    """Ways to reach the one value: by first or last position, or by selecting with an input."""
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
    """Ways to reach a list of which the value is one item."""
    paths = _paths(place, lambda *where: [Each(), *_positions(*where)])
    return (path for path in paths if Each() in path)


def anywhere(place: Place | Path) -> Path:
    """The place with its positions left open: the list that a value was picked from."""
    return tuple(Each() if isinstance(part, At | int | Select) else part for part in place)


def cost(path: Path) -> float:
    """How much of a guess a path is. Fields are surest, then positions, then a text's words."""
    total = 0.01 * len(path)
    for part in path:
        if isinstance(part, View):
            total += 0.3 + 0.05 * _LISTS.index(part.name) if part.name in _LISTS else 0.2
            total += _LOOSE.get(part.name, 0) - 0.005 * (" " in str(part.argument))
        elif isinstance(part, int):
            total += 0.5 if part == 0 else 0.6
        elif isinstance(part, Select):
            total += 1.5
    return total


def _paths(place: Place, ways: _Ways) -> Iterator[Path]:
    choices = [
        ways(part, at > 0 and place[at - 1] == View("words")) if isinstance(part, At) else [part]
        for at, part in enumerate(place)
    ]
    return islice(product(*choices), MAX_PLACES)


def _positions(at: At, is_column: bool) -> list[int]:
    """Only the ends of a list mean anything; of a line's words, the first few do."""
    first = [at.index] if at.index < (_COLUMNS if is_column else 1) else []
    return first + [-1] * (at.index == len(at.items) - 1)


def _selects(at: At, before: Place, naming: Naming) -> Iterator[tuple[Select, Json]]:
    item = at.items[at.index]
    owner = next((part for part in reversed(before) if isinstance(part, str)), "")
    owner = "" if owner in ("output", "content", "result", "data") else owner
    for key, value in item.items() if isinstance(item, dict) else [("", item)]:
        if is_scalar(value) and 2 < len(str(value)) <= 200:
            hint = "name" if key == "key" else key
            hint = f"{owner.removesuffix('s')}_{hint}" if hint and "_" not in hint else hint
            if name := naming(value, hint.strip("_")):
                yield Select((key,) if key else (), name), value
