"""Defines a draft of a skill or a fact, and which of history's words may stand in one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ..events.results import Result
from ..model.history import Call, Turn

OMITTED = "…"  # stands for words that vary, or that may not be showable
# An address, an id or a long number is somebody's. "!" and "${" make Hermes run or fill in a
# skill's text, and "§" ends an entry of its memory.
_PRIVATE_OR_MARKUP = re.compile(
    r"[@`!§|]|\$\{|\[REDACTED|\d{6}|[A-Za-z#][-_]?\d{3}|\d{3}[-_A-Za-z]"
)
_WORD_CHARS = 80
_ERROR_CHARS = 100


@dataclass(frozen=True, slots=True)
class LessonDraft:
    """A skill, or a fact for Hermes's memory, as the latest review of history would word it."""

    kind: Literal["skill", "fact"]
    name: str
    summary: str
    text: str
    content_digest: str  # of what the text teaches, whatever its name and trigger
    step_digests: tuple[str, ...]  # a fact has one
    support: int
    turns: tuple[int, ...]  # its examples, newest first


def may_show(word: str) -> bool:
    """Say whether a word from history may go into every later prompt."""
    if word in ("|", "||"):
        return True
    return len(word) <= _WORD_CHARS and word.isprintable() and not _PRIVATE_OR_MARKUP.search(word)


def showable(text: str) -> str:
    """Return the text on one line, with `OMITTED` for each word that may not be shown."""
    return " ".join(word if may_show(word) else OMITTED for word in text.split())


def common_error(calls: Sequence[Call]) -> str | None:
    """Return the end of the error message, if these calls all failed with the same one."""
    lines = {(Result(call.result).failure or "").rpartition("\n")[2] for call in calls}
    endings = {line.rpartition(": ")[2].strip() for line in lines}
    if len(endings) != 1:
        return None
    (ending,) = endings
    is_telling = 0 < len(ending) <= _ERROR_CHARS and not ending.startswith("exit code")
    return ending if is_telling and showable(ending) == ending else None


def one_per_conversation(turns: Sequence[Turn]) -> list[Turn]:
    """Return the first turn of each conversation, in the order given."""
    first: dict[str, Turn] = {}
    for turn in turns:
        first.setdefault(turn.conversation, turn)
    return list(first.values())
