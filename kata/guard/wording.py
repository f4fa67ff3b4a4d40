"""Values as text: to scan, and to quote in a reason."""

from collections.abc import Mapping

from ..model.history import Json
from ..model.text import one_line
from ..redaction.redact import redact

_LONGEST = 400


def flattened(value: Json) -> str:
    """Every key and plain value inside this one, a line each."""
    lines, pending = [], [value]
    while pending:
        value = pending.pop()
        if isinstance(value, Mapping):
            pending += reversed([part for pair in value.items() for part in pair])
        elif isinstance(value, list | tuple):
            pending += reversed(value)
        else:
            lines.append(str(value))
    return "\n".join(lines)


def safe_line(text: str) -> str:
    """One short line with no secret, control or invisible character."""
    return one_line(redact(text), _LONGEST)
