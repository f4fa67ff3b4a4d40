"""A step's command is read by several guard layers, so each answer about it is remembered."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import TypeVar

_T = TypeVar("_T")
_SHORT = 2_000


def remembered(function: Callable[[str], _T]) -> Callable[[str], _T]:
    """Cache many short commands but few long ones, so that memory stays bounded."""
    short, long = lru_cache(maxsize=256)(function), lru_cache(maxsize=2)(function)

    @wraps(function)
    def cached(command: str) -> _T:
        return short(command) if len(command) <= _SHORT else long(command)

    return cached
