"""The fixed text around the values in a string: finding it, and taking the values back out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache

from .. import shell
from ..events.manner import plainest

Frame = tuple[str, ...]  # the literal texts; one hole lies between each two
_MAX_TOKENS = 200
# An address, a date or an id is one coarse token, and several fine ones.
COARSE = re.compile(r"[\w@#+-]+(?:[.:'][\w@#+-]+)*|.", re.DOTALL)
FINE = re.compile(r"[^\W_]+|.", re.DOTALL)
_HOLE = "\ue001"  # a character of no text, which stands in for a value


def split(frame: Frame, text: str) -> list[str] | None:
    """Return the texts in the frame's holes, or None if the text does not have this frame."""
    if len(frame) == 1:
        return [] if text == frame[0] else None
    position, end = len(frame[0]), len(text) - len(frame[-1])
    if position > end or not text.startswith(frame[0]) or not text.endswith(frame[-1]):
        return None
    values = []
    for literal in frame[1:-1]:
        if (found := text.find(literal, position, end)) < 0:
            return None
        values.append(text[position:found])
        position = found + len(literal)
    return [*values, text[position:end]]


def shared_frames(texts: Sequence[str], tokens: re.Pattern[str]) -> list[Frame]:
    """Return what the texts have in common: at their ends, and then also in between."""
    rows = [tuple(tokens.findall(text)) for text in texts]
    start = common_start(rows)
    end = common_start([row[start:][::-1] for row in rows])
    first = rows[0]
    head, tail = "".join(first[:start]), "".join(first[len(first) - end :])
    middles = [row[start : len(row) - end] for row in rows]
    inner = _inner(middles) if max(map(len, middles)) <= _MAX_TOKENS else []
    frames = [(head, tail), (head, *inner, tail)]
    return [frame for frame in dict.fromkeys(frames) if any(frame)]


def differing(one: object, other: object) -> list[str]:
    """Return the parts of one text that the other lacks, cut both coarsely and finely."""
    if not isinstance(one, str) or not isinstance(other, str):
        return []
    frames = [frame for tokens in (COARSE, FINE) for frame in shared_frames([one, other], tokens)]
    return [value for frame in frames for value in split(frame, one) or ()]


def common_start(rows: Sequence[Sequence[str]]) -> int:
    """Count the tokens, or the characters, with which all rows begin."""
    shortest = min(map(len, rows))
    return next((i for i in range(shortest) if any(r[i] != rows[0][i] for r in rows)), shortest)


def _inner(rows: Sequence[tuple[str, ...]]) -> list[str]:
    """Return the runs of the first row's tokens that all rows have between their differences."""
    first = rows[0]
    kept = set(range(1, len(first) - 1))
    for row in rows[1:]:
        if not kept:
            return []
        kept &= _in_both(first, row)
    marked = "".join(token if i in kept else _HOLE for i, token in enumerate(first))
    return [run for run in marked.split(_HOLE) if run]


@lru_cache(maxsize=1024)
def _in_both(one: tuple[str, ...], other: tuple[str, ...]) -> frozenset[int]:
    """Return the places of the first row's tokens that the other row has too, in that order."""
    blocks = SequenceMatcher(None, one, other, autojunk=False).get_matching_blocks()
    return frozenset(at for block in blocks for at in range(block.a, block.a + block.size))


@dataclass(frozen=True, slots=True)
class Slot:
    """A place in a command where another value could stand."""

    value: str
    start: int
    end: int
    label: str  # the option before it, if any


@lru_cache(maxsize=4096)
def slots(command: str) -> tuple[Slot, ...]:
    """Return the places of a command's values. A program and its subcommands are none."""
    found, before = [], ""
    named = {word for head in shell.heads(command) for word in head.split()[1:]}
    for word in shell.words(command):
        if word.fillable and word.value not in named and (slot := _slot(word, before)):
            found.append(slot)
        before = word.value if word.value.startswith("-") else ""
    return tuple(found)


def _slot(word: shell.Word, before: str) -> Slot | None:
    """Return the whole word as a slot if it can be one, or else its part after `=` or `/`."""
    cuts = [cut.end() for cut in re.finditer("[=/]", word.value[:_MAX_TOKENS])]
    for start in (0, *cuts):
        if span := word.span_from(start):
            label = word.value[: start - 1] if start and word.value[0] == "-" else before
            return Slot(word.value[start:], *span, label)
    return None


def around(command: str, holes: Sequence[Slot]) -> Frame:
    """Return the command's source text around these slots."""
    starts, ends = [0, *(h.end for h in holes)], [*(h.start for h in holes), len(command)]
    return tuple(command[start:end] for start, end in zip(starts, ends, strict=True))


def split_command(frame: Frame, command: str) -> list[str] | None:
    """Return the values in a shell frame's holes, whatever the command's quoting and manner."""
    found = _split_words(frame, command)
    if found is None:
        plain = tuple(plainest(_HOLE.join(frame)).split(_HOLE))
        if len(plain) == len(frame):
            return _split_words(plain, plainest(command))
    return found


def _split_words(frame: Frame, command: str) -> list[str] | None:
    model, words = _word_frames(frame), _word_values(command)
    if model is None or len(model) != len(words):
        return None
    found = [split(one, word) for one, word in zip(model, words, strict=True) if one[1:]]
    return None if None in found else [value for values in found for value in values or ()]


@lru_cache(maxsize=1024)
def _word_values(command: str) -> list[str]:
    return [word.value for word in shell.words(command)]


@lru_cache(maxsize=1024)
def _word_frames(frame: Frame) -> list[Frame] | None:
    """Return a frame for each word of a command's frame, or None if a hole is in no word."""
    words = shell.words(_HOLE.join(frame))
    model = [tuple(word.value.split(_HOLE)) for word in words]
    return model if sum(len(one) - 1 for one in model) == len(frame) - 1 else None
