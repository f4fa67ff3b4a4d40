"""What a review proposes, and which of history's words may stand in it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher, unified_diff
from itertools import count
from typing import Literal

from ..events.results import Result
from ..model.history import Call, Turn

ELSE = "…"
# An address, an id or a long number is somebody's. "!" and "${" make Hermes run or fill in a
# skill's text, and "§" ends an entry of its memory.
_UNFIT = re.compile(r"[@`!§|]|\$\{|\[REDACTED|\d{6}|[A-Za-z#][-_]?\d{3}|\d{3}[-_A-Za-z]")
_WORD_CHARS = 80
_ERROR_CHARS = 100


@dataclass(frozen=True, slots=True)
class LessonDraft:
    kind: Literal["skill", "fact"]
    name: str
    summary: str
    text: str
    gist: str  # a digest of what the text teaches, whatever its wording
    shape: tuple[str, ...]  # digests of its steps; a fact has one
    support: int
    turns: tuple[int, ...]


def is_fit(word: str) -> bool:
    """Say whether a word from history may go into every later prompt."""
    is_pipe = word in ("|", "||")
    return len(word) <= _WORD_CHARS and word.isprintable() and (is_pipe or not _UNFIT.search(word))


def shown(text: str) -> str:
    return " ".join(word if is_fit(word) else ELSE for word in text.split())


def common_error(calls: Sequence[Call]) -> str | None:
    """Return the end of the error message, if these calls all failed with the same one."""
    lines = {(Result(call.result).failure or "").rpartition("\n")[2] for call in calls}
    endings = {line.rpartition(": ")[2].strip() for line in lines}
    if len(endings) != 1 or not 0 < len(ending := endings.pop()) <= _ERROR_CHARS:
        return None
    return ending if shown(ending) == ending and not ending.startswith("exit code") else None


def one_each(turns: Sequence[Turn]) -> list[Turn]:
    """Return the first turn of each conversation, in the order given."""
    first: dict[str, Turn] = {}
    for turn in turns:
        first.setdefault(turn.conversation, turn)
    return list(first.values())


def listing(items: Sequence[str], joint: str = "and") -> str:
    return f" {joint} ".join(filter(None, (", ".join(items[:-1]), items[-1])))


_Change = tuple[int, int, list[str]]  # these lines of the base become those
_NUMBER = re.compile(r"^\d{1,3}\. ", re.MULTILINE)
_PROCEDURE = "\n## Procedure\n"


def merged(base: str, ours: str, theirs: str) -> tuple[str, int]:
    """Return `theirs` with our changes to `base`, and the number left out for colliding."""
    lines = base.splitlines(keepends=True)
    kept = _changes(lines, theirs)
    new = [change for change in _changes(lines, ours) if change not in kept]
    free = [change for change in new if not any(_collide(change, other) for other in kept)]
    for start, stop, replacement in sorted([*kept, *free], reverse=True):
        lines[start:stop] = replacement
    return _renumbered("".join(lines)), len(new) - len(free)


def diff(old: str, new: str) -> list[str]:
    return list(unified_diff(old.splitlines(), new.splitlines(), "now", "proposed", lineterm=""))


def _changes(base: list[str], text: str) -> list[_Change]:
    """Return how the text differs from the base. A step's new number is no change."""
    lines = text.splitlines(keepends=True)
    old, new = ([_NUMBER.sub("1. ", line) for line in side] for side in (base, lines))
    edits = SequenceMatcher(None, old, new).get_opcodes()
    return [(a, b, lines[c:d]) for kind, a, b, c, d in edits if kind != "equal"]


def _collide(one: _Change, other: _Change) -> bool:
    return one[:2] == other[:2] or (one[0] < other[1] and other[0] < one[1])


def _renumbered(text: str) -> str:
    before, heading, rest = text.partition(_PROCEDURE)
    steps, following, after = rest.partition("\n#")
    numbers = count(1)
    return before + heading + _NUMBER.sub(lambda _: f"{next(numbers)}. ", steps) + following + after
