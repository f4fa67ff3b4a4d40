"""YAML-like records as tools print them: indented `key: value` lines and `- ` lists.

Every scalar stays text. Anchors, tags and flow collections are not interpreted.
"""

import re

from ..model.history import Json

MAX_DEPTH = 20
_KEY = re.compile(r"([\w][\w .-]{0,63}):(?: +|$)")
_Line = tuple[int, str]  # indentation, text


def records(text: str) -> Json:
    """Return the list or object that the text spells out, or raise ValueError."""
    lines = [(len(s) - len(s.lstrip()), s.strip()) for s in text.split("\n") if s.strip()]
    value = _block(lines, 0) if lines else []
    if isinstance(value, str):
        raise ValueError("it holds no records")
    return value


def _block(lines: list[_Line], depth: int) -> Json:
    if depth > MAX_DEPTH:
        raise ValueError(f"its records nest more than {MAX_DEPTH} deep")
    indent, first = lines[0]
    if _is_bullet(first):
        return [_item(entry, depth) for entry in _entries(lines, indent, bullets=True)]
    if _KEY.match(first):
        return dict(_field(entry, depth) for entry in _entries(lines, indent, bullets=False))
    return _scalar(" ".join(text for _, text in lines))


def _is_bullet(text: str) -> bool:
    return text == "-" or text.startswith("- ")


def _entries(lines: list[_Line], indent: int, *, bullets: bool) -> list[list[_Line]]:
    entries: list[list[_Line]] = []
    for line in lines:
        if line[0] <= indent and (_is_bullet(line[1]) if bullets else _KEY.match(line[1])):
            entries.append([])
        entries[-1].append(line)
    return entries


def _item(entry: list[_Line], depth: int) -> Json:
    indent, text = entry[0]
    lines = [(indent + 2, text[2:].strip()), *entry[1:]] if text != "-" else entry[1:]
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
