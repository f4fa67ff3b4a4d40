"""Puts values into a command so that each arrives as that one text, or refuses."""

import json
import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from . import programs
from .invocations import Invocations, calls
from .parser import parse
from .places import Places, places
from .syntax import (
    ANSI,
    BARE,
    DOCUMENT,
    DOUBLE,
    MAX_HOLES,
    MAX_LENGTH,
    RAW_DOCUMENT,
    SINGLE,
    Piece,
    PieceKind,
    Role,
    Token,
    remembered,
)

# Stands for a hole while the command's shape is read. Holes are found by position, not by it.
_MARK = "\ue000"
_LONGEST_NAME = 200
_PLAIN = re.compile(r"[\w@%+=:,./-]+")
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*\+?=")
_ESCAPES = {
    SINGLE: str.maketrans({"'": "'\"'\"'"}),
    DOUBLE: str.maketrans({char: "\\" + char for char in '\\"$`'}),
    ANSI: str.maketrans({"\\": "\\\\", "'": "\\x27"}),
    DOCUMENT: str.maketrans({char: "\\" + char for char in "\\$`"}),
    RAW_DOCUMENT: {},
}
# Words to which a program gives a meaning of its own, however they are quoted.
_OPERATORS = {"find": (";", "+", "!", "(", ")", ","), "fd": (";",)}


class UnsafeValueError(ValueError):
    """A value cannot stand where its hole is."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


@dataclass(frozen=True, slots=True)
class Hole:
    value: str


class _Site(NamedTuple):
    """Where a hole stands: `offset` counts in the token's decoded value."""

    token: Token
    piece: Piece
    offset: int
    number: int  # Of the token, among the command's tokens.


def fill(parts: Sequence[str | Hole]) -> str:
    """Join source text and holes, quoting each value for the place where it stands."""
    skeleton = "".join(_MARK if isinstance(part, Hole) else part for part in parts)
    values: dict[int, str] = {}
    position = 0
    for part in parts:
        if isinstance(part, Hole):
            values[position] = part.value
        position += 1 if isinstance(part, Hole) else len(part)
    if not values:
        return skeleton
    if len(values) > MAX_HOLES:
        raise UnsafeValueError(f"the command has more than {MAX_HOLES} places for values")
    if sum(map(len, values.values())) > MAX_LENGTH:
        raise UnsafeValueError(f"it is longer than {MAX_LENGTH:,} characters")
    sites = _sites(skeleton)
    values = {at: _as_json_needs(value, sites.get(at)) for at, value in values.items()}
    quoted = iter([_quoted(value, skeleton, at, sites) for at, value in values.items()])
    command = "".join(next(quoted) if isinstance(part, Hole) else part for part in parts)
    _verify(skeleton, command, [(sites[at], value) for at, value in values.items()])
    return command


def fill_text(parts: Sequence[str | Hole]) -> str:
    """Join text that no shell reads. If the text is JSON, each value stays one value in it."""
    blank = ["1" if isinstance(part, Hole) else part for part in parts]
    return "".join(
        _as_json_part("".join(blank[:at]), part.value, "".join(blank[at + 1 :]))
        if isinstance(part, Hole)
        else part
        for at, part in enumerate(parts)
    )


def quoted_after(source: str, value: str) -> str:
    """Quote a trusted value for the place at the end of some source, which may be inside quotes."""
    if _PLAIN.fullmatch(value):
        return value
    for closer, quote in (("'", SINGLE), ('"', DOUBLE)):
        if parse(source).error and not parse(source + closer).error:
            return value.translate(_ESCAPES[quote])
    return "'" + value.translate(_ESCAPES[SINGLE]) + "'"


@remembered
def _sites(skeleton: str) -> dict[int, _Site]:
    script = parse(skeleton)
    if script.error:
        raise UnsafeValueError(f"the command cannot be read: {script.error}")
    marks = [found.start() for found in re.finditer(_MARK, skeleton)]
    sites = {}
    for number, token in enumerate(script.tokens):
        offset = 0
        for piece in token.pieces:
            if piece.kind is PieceKind.TEXT and len(piece.text) == piece.end - piece.start:
                for at in marks[bisect_left(marks, piece.start) : bisect_left(marks, piece.end)]:
                    sites[at] = _Site(token, piece, offset + at - piece.start, number)
            offset += len(piece.text)
    return sites


def _as_json_needs(value: str, site: _Site | None) -> str:
    """Keep a value whole where its word is JSON, as in `curl -d '{"text": "VALUE"}'`."""
    if site is None:
        return value
    template = site.token.value.replace(_MARK, "1")
    return _as_json_part(template[: site.offset], value, template[site.offset + 1 :])


def _as_json_part(before: str, value: str, after: str) -> str:
    """Return the value as it must be spelled between two texts, if together they are JSON.

    Inside a string it is escaped, unless it is valid there already, as a model would write it.
    """
    before = re.sub(r"\A[\w-]+=", "", before)  # as in --data={...}
    is_record = before.lstrip().startswith(("{", "[")) and '"' in before + after
    if not is_record or not _is_json(f"{before}1{after}"):
        return value
    if _is_json(f"{before}x{after}"):  # only a string takes a letter
        return value if _is_json(f'"{value}"') else json.dumps(value, ensure_ascii=False)[1:-1]
    is_one_value = _is_json(value) or re.fullmatch(r"[\w./-]+", value)
    if not is_one_value and not (before.rstrip().endswith("[") and _is_json(f"[{value}]")):
        raise UnsafeValueError("it would change the JSON around it")
    return value


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _quoted(value: str, skeleton: str, at: int, sites: dict[int, _Site]) -> str:
    if re.search("[\0\ud800-\udfff]", value):
        raise UnsafeValueError("it holds a NUL or a lone surrogate, which no command can carry")
    if at not in sites:
        raise UnsafeValueError("it would be part of arithmetic, an expansion or a comment")
    token, piece, *_ = sites[at]
    # A name, a file descriptor or a pattern next to the hole must not grow into the value.
    after_name = re.search(r"\$\w*\Z", skeleton[max(token.start, at - _LONGEST_NAME) : at], re.A)
    if piece.quote != BARE:
        joint = '""' if after_name and piece.quote == DOUBLE else ""
        return joint + value.translate(_ESCAPES[piece.quote])
    patterned = "{" in token.value or "[" in token.value
    descriptor = value.isdigit() and skeleton.startswith(("<", ">"), at + 1)
    if _PLAIN.fullmatch(value) and not (after_name or patterned or descriptor):
        return value
    return "'" + value.translate(_ESCAPES[SINGLE]) + "'"


def _verify(skeleton: str, command: str, holes: list[tuple[_Site, str]]) -> None:
    """Read the result back: it must have the skeleton's shape, with each value in its word."""
    read, before = calls(command), parse(skeleton).tokens
    if read.error:
        raise UnsafeValueError(f"the command cannot be read with it: {read.error}")
    filled: dict[int, list[tuple[int, str]]] = {}
    for site, value in holes:
        filled.setdefault(site.number, []).append((site.offset, value))
    changed = "it would change the command around it"
    if any(site.token.role is Role.DOCUMENT for site, _ in holes):
        changed = "it would end the here-document, or not arrive unchanged in it"
    if len(read.script.tokens) != len(before):
        raise UnsafeValueError(changed)
    readings = places(skeleton), places(command)
    for index, (old, new) in enumerate(zip(before, read.script.tokens, strict=True)):
        values = filled.get(index, [])
        if values and (reason := _refusal(old, new, values, *readings) or _meaning(old, new, read)):
            raise UnsafeValueError(reason)
        if old.role is not new.role or _texts(old, values) != _texts(new, []):
            raise UnsafeValueError(changed)


def _texts(token: Token, holes: list[tuple[int, str]]) -> str:
    """Return the token's value with holes filled. Commands in it are left out."""
    if token.literal and not holes:
        return token.value
    chars = list(token.value)
    for offset, value in holes:
        chars[offset] = value
    offset = 0
    for piece in token.pieces:
        size = len(piece.text)
        if piece.commands and piece.kind in (PieceKind.COMMAND, PieceKind.PROCESS):
            chars[offset : offset + size] = ["\0"] + [""] * (size - 1)
        elif piece.kind is not PieceKind.TEXT:
            chars[offset] = "\0" + chars[offset]
        offset += size
    return "".join(chars)


def _refusal(
    old: Token, new: Token, holes: list[tuple[int, str]], before: Places, after: Places
) -> str | None:
    # Judged in both readings, so that a value cannot talk its own word out of a limit.
    for offset, value in holes:
        if reason := refusal(old, before, offset, value) or after.objection(new, value):
            return reason
    is_data = old.role is not Role.WORD or old.start in before.data_from
    if new.value.startswith("-") and not old.value.startswith("-") and not is_data:
        return "it would be read as an option"
    return None


def _meaning(old: Token, new: Token, read: Invocations) -> str | None:
    """Return what a program would take the filled word for, other than text."""
    if new.value[:1] not in ";+!()," and "@" not in new.value and "<" not in new.value:
        return None
    for call in read.calls:
        if new.value in _OPERATORS.get(call.program, ()) and new in call.words:
            return f"it would be an operator for {call.program}"
        for option in call.arguments.given(programs.FILE_MARK_OPTIONS.get(call.program, ())):
            fields = option.name in ("-F", "--form", "--field")
            mark = re.compile(r"[^=]*+=[@<]" if fields else "@")
            marked = option.token is new and mark.match(new.value, option.offset)
            if marked and not mark.match(old.value, option.offset):
                return f"{call.program} would send the file that it names"
    return None


def refusal(token: Token, known: Places, offset: int, value: str) -> str | None:
    """Return why the value cannot stand at this offset of the token, if it cannot."""
    if token.role in (Role.SYNTAX, Role.DELIMITER):
        return "it would be shell syntax, such as a here-document's delimiter"
    if reason := known.objection(token, value):
        return reason
    if token.role is Role.ASSIGNMENT and not _NAME.match(token.value[:offset]):
        return "it would be part of a variable's name"
    if token.role is not Role.WORD or offset >= known.data_from.get(token.start, offset + 1):
        return None
    if token.value.startswith("-"):
        number = offset > 0 and value.isascii() and value.isdigit()
        named = "=" in token.value[:offset] or " " in token.value[:offset]
        return None if number or named else "it would be read as an option"
    # What comes before it may expand to nothing.
    may_lead = offset == 0 or token.pieces[0].kind not in (PieceKind.TEXT, PieceKind.TILDE)
    return "it would be read as an option" if may_lead and value.startswith("-") else None
