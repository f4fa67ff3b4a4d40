"""Remembers each answer about a command, since several guard layers read the same one."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import TypeVar, cast

_F = TypeVar("_F", bound=Callable[..., object])
_SHORT = 2_000


def remembered(function: _F) -> _F:
    """Cache many short commands but few long ones, so that memory stays bounded."""
    short, long = lru_cache(maxsize=256)(function), lru_cache(maxsize=2)(function)

    @wraps(function)
    def cached(command: str, *more: str) -> object:
        return (short if len(command) <= _SHORT else long)(command, *more)

    return cast(_F, cached)
