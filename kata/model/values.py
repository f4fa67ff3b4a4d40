"""Looking inside JSON values."""

from collections.abc import Iterator

from .history import Json


def is_scalar(value: Json) -> bool:
    """Say whether the value is a text or a number. True and false are neither."""
    return isinstance(value, str | int | float) and not isinstance(value, bool)


def leaves(value: Json) -> Iterator[Json]:
    """Yield the texts and numbers in a value, in order."""
    if isinstance(value, str):
        yield value
        return
    pending = [value]
    while pending:
        one = pending.pop()
        if isinstance(one, dict | list):
            pending.extend(reversed(one.values() if isinstance(one, dict) else one))
        elif is_scalar(one):
            yield one
