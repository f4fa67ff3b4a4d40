"""Views: a text or an object, read as a list, records, a number or one word."""

import json
import math
import re
from collections.abc import Callable, Mapping

from ..model.history import Json
from .inputs import QUOTED_CHARS

_MAX_DEPTH = 20
_MAX_CHARS = 1_000_000
_KEY = re.compile(r"([\w][\w .-]{0,63}):(?: +|$)")
_ESCAPED = re.compile(r'(?=.*\\[23][0-7]{2})("?)((?:[^"\\]|\\[0-3][0-7]{2}|\\[tnr"\\])+)\1')
_BULLET = re.compile(r"(?:[-*•]|\d{1,4}[.)]) +")
_URL = re.compile(r"(?:https?://|\bwww\.)[^\s<>\"'`\\]+")
_TOKEN = re.compile(r"[^\s<>\"'`(),;:\[\]]+")
_NEXT_WORD = re.compile(r"[ \t]{0,200}[\"'`(<\[]?([^\s\"'`(),;<>\[\]]+)")
_FILE_NAME = re.compile(r"\w\.[A-Za-z]\w{0,4}\Z")
_Line = tuple[int, str]  # indentation, text


def _records(text: str) -> Json:
    """Return the list or object that the text spells out, or raise ValueError."""
    lines = [(len(s) - len(s.lstrip()), s.strip()) for s in text.split("\n") if s.strip()]
    value = _block(lines, 0) if lines else []
    if isinstance(value, str):
        raise ValueError("it holds no records")
    return value


def _block(lines: list[_Line], depth: int) -> Json:
    if depth > _MAX_DEPTH:
        raise ValueError(f"its records nest more than {_MAX_DEPTH} deep")
    indent, first = lines[0]
    if _is_bullet(first):
        return [_item(entry, depth) for entry in _record_entries(lines, indent, bullets=True)]
    if _KEY.match(first):
        return dict(_field(entry, depth) for entry in _record_entries(lines, indent, bullets=False))
    return _scalar(" ".join(text for _, text in lines))


def _is_bullet(text: str) -> bool:
    return text == "-" or text.startswith("- ")


def _record_entries(lines: list[_Line], indent: int, *, bullets: bool) -> list[list[_Line]]:
    """Part a block's lines into its items, or into its fields."""
    entries: list[list[_Line]] = []
    for line in lines:
        if line[0] <= indent and (_is_bullet(line[1]) if bullets else _KEY.match(line[1])):
            entries.append([])
        entries[-1].append(line)
    return entries


def _item(entry: list[_Line], depth: int) -> Json:
    indent, text = entry[0]
    lines = entry[1:]
    if text != "-":  # the item begins on the bullet's line
        lines = [(indent + len("- "), text.removeprefix("- ").strip()), *lines]
    return _block(lines, depth + 1) if lines else ""


def _field(entry: list[_Line], depth: int) -> tuple[str, Json]:
    key, _, rest = entry[0][1].partition(":")
    if rest or len(entry) == 1:
        return key, _scalar(" ".join([rest, *(text for _, text in entry[1:])]).strip())
    return key, _block(entry[1:], depth + 1)


def _scalar(text: str) -> Json:
    if text == "[]":
        return []
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        return text[1:-1].replace("''", "'") if text[0] == "'" else text[1:-1]
    return text


def _unescaped(name: str) -> str:
    """Undo Git's octal escapes in a file's name."""
    if "\\" not in name or not (found := _ESCAPED.fullmatch(name)):
        return name
    try:
        return found[2].encode().decode("unicode_escape").encode("latin-1").decode()
    except UnicodeError:
        return name


def _lines(text: str) -> list[str]:
    return [_unescaped(line.strip()) for line in text.split("\n") if line.strip()]


def _entries(text: str) -> list[str]:
    """Read a list written for people: after a label, with bullets, or on one line with commas."""
    lines = _lines(text)
    if lines and not _BULLET.match(lines[0]) and (": " in lines[0] or lines[0].endswith(":")):
        lines[0] = (lines[0] + " ").partition(": ")[2]
    if len(lines) == 1 and not text.endswith("\n"):
        lines = lines[0].split(", ")
    bare = (line[bullet.end() :] if (bullet := _BULLET.match(line)) else line for line in lines)
    return [line.strip() for line in bare if line.strip()]


def _urls(text: str) -> list[str]:
    return list(dict.fromkeys(url.rstrip(".,;:!?)]}") for url in _URL.findall(text)))


def _paths(text: str) -> list[str]:
    tokens = (_unescaped(token.rstrip(".")) for token in _TOKEN.findall(_URL.sub(" ", text)))
    return list(dict.fromkeys(t for t in tokens if "/" in t or _FILE_NAME.search(t)))


def _after(text: str, label: str) -> str:
    """Return the one word that follows the label, without quotes or a full stop."""
    found, at = set(), 0
    while (start := text.find(label, at)) >= 0:
        at = start + len(label)
        is_whole = not any(
            text[max(0, edge - 1) : edge + 1].isalnum() for edge in (start, at) if edge
        )
        if is_whole and (word := _NEXT_WORD.match(text, at)):
            found.add(word[1].rstrip(".:!?"))
            at = word.end()
    if len(found - {""}) != 1:
        raise ValueError(f"{len(found - {''})} different words follow {label[:QUOTED_CHARS]!r}")
    return max(found)


def _number(text: str) -> int | float:
    number = int(text) if text.strip().lstrip("-").isdigit() else float(text)
    if isinstance(number, float) and not math.isfinite(number):
        raise ValueError("it is not a finite number")
    return number


# In order of preference, where several reach the same value.
_TEXT_VIEWS: Mapping[str, Callable[[str], Json]] = {
    "text": lambda text: _unescaped(text.strip()),
    "number": _number,
    "json": json.loads,
    "lines": _lines,
    "entries": _entries,
    "records": _records,
    "urls": _urls,
    "paths": _paths,
    "words": lambda text: [*map(_unescaped, text.split())],
}
VIEWS = (*_TEXT_VIEWS, "pairs")


def viewed(name: str, value: Json, argument: Json = None) -> Json:
    """Return the value seen through the view, or raise a ValueError that says why it cannot be."""
    if name == "pairs" and isinstance(value, dict):
        return [{"key": key, "value": item} for key, item in value.items()]
    if name == "first" and isinstance(value, list):
        return value[:argument]
    if value == [] and name not in ("text", "number", "after"):
        return []  # tools that print records print an empty list as JSON
    if name in ("pairs", "first") or isinstance(value, dict | list | bool) or value is None:
        raise ValueError(f"it cannot be read as {name}")
    if len(text := str(value)) > _MAX_CHARS:
        raise ValueError(f"it is longer than {_MAX_CHARS:,} characters")
    if name == "after":
        return _after(text, argument)
    try:
        return _TEXT_VIEWS[name](text)
    except (ValueError, RecursionError):
        raise ValueError(f"it cannot be read as {name}") from None
