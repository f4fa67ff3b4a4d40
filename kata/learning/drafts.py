"""What a review proposes, and which of history's words may stand in it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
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
