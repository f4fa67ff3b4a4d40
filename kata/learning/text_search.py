"""Ranks how closely a text matches a search: as a phrase, by proximity, or term by term."""

from collections.abc import Sequence
from enum import IntEnum

from ..model.history import Turn, leaves
from .recall import COMMON, stem, words

NEAR_CHARS = 200
MAX_TERMS = 16
MESSAGE_CHARS = 4000
CALLS_CHARS = 2000
_VALUE_CHARS = 200
_MOST_CALLS = 100


class Closeness(IntEnum):
    """How closely a text matches. The closest comes first."""

    PHRASE = 0
    PROXIMITY = 1
    TERMS = 2  # all of them, anywhere
    SOME_TERMS = 3


def plain(text: str) -> str:
    """Return the text as words and single spaces, which no query language takes for syntax."""
    return " ".join(map(stem, words(text)))


def searchable(turn: Turn) -> str:
    """Return the words of the message and of each call, but not of the results."""
    parts = [call.tool for call in turn.calls]
    values = leaves([call.args for call in turn.calls[:_MOST_CALLS]])
    parts += (str(value)[:_VALUE_CHARS] for value in values)
    calls = " ".join(dict.fromkeys(parts))
    return plain(f"{turn.message[:MESSAGE_CHARS]} {calls[:CALLS_CHARS]}")


class Query:
    """A search's phrase, and those of its words that are not common ones."""

    def __init__(self, text: str) -> None:
        said = words(text[:MESSAGE_CHARS])[:MAX_TERMS]
        telling = [word for word in said if word not in COMMON] or said
        self.phrase = " ".join(map(stem, said))
        self.terms = tuple(dict.fromkeys(map(stem, telling)))

    def match(self, text: str) -> tuple[Closeness, int] | None:
        """Return how closely a `plain` text matches and how many terms it lacks. Less is better."""
        padded = f" {text} "
        missing = sum(f" {term} " not in padded for term in self.terms)
        if missing:
            return (Closeness.SOME_TERMS, missing) if missing < len(self.terms) else None
        if f" {self.phrase} " in padded:
            return Closeness.PHRASE, 0
        return Closeness.PROXIMITY if _are_near(self.terms, text) else Closeness.TERMS, 0


def _are_near(terms: Sequence[str], text: str) -> bool:
    last: dict[str, int] = {}
    at = 0
    for word in text.split(" "):
        if word in terms:
            last[word] = at
            if len(last) == len(terms) and at + len(word) - min(last.values()) <= NEAR_CHARS:
                return True
        at += len(word) + 1
    return False
