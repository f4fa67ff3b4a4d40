"""Moved to `events.moves`."""

from ..events.moves import MAX_DETOURS, QUIET, Move, is_compilable, moves_of, text_of, within_reach
from ..events.reading import events_of as doings
from ..events.sameness import wordings

__all__ = [
    "MAX_DETOURS",
    "QUIET",
    "Move",
    "doings",
    "is_compilable",
    "moves_of",
    "text_of",
    "within_reach",
    "wordings",
]
