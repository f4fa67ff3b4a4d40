"""Bounds and masks what a tool was given and gave back, before it is stored."""

import hashlib
import json
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..model.history import Args, Json
from .redact import redact, secrets_in

TEXT_CHARS = 200_000
MESSAGE_CHARS = 20_000
DEPTH = 64
CUT = "[cut by Kata]"
_OVERLAP = 8_000  # read past the cut, so that a secret that straddles it is still recognised
_DIGEST_DIGITS = 16
# 16 bits show that a value changed, and are too few to single out one password among many.
_FINGERPRINT_DIGITS = 4


class Kept(NamedTuple):
    """A text as Kata stores it, and the fingerprint of the values that were masked in it."""

    text: str
    masked: str | None


def kept_result(text: str, limit: int = TEXT_CHARS) -> Kept:
    """Mask and cut a text. Its fingerprint changes when a masked value does."""
    values = [value for value, _ in secrets_in(text[: limit + _OVERLAP])]
    return Kept(kept_text(text, limit), fingerprint(values))


def fingerprint(values: Sequence[str]) -> str | None:
    """Return a short digest of masked values, or None if there are none."""
    return digest(values)[:_FINGERPRINT_DIGITS] if values else None


def kept_text(text: str, limit: int = TEXT_CHARS) -> str:
    """Mask a text and cut it to the limit, with a mark where it was cut."""
    masked: str = redact(text[: limit + _OVERLAP])
    if len(text) <= limit:
        return masked
    if len(text) > limit + _OVERLAP:  # the end of what was read may hold half a secret
        masked = masked[:-_OVERLAP]
    return masked[:limit] + CUT


def kept_args(args: object) -> tuple[Args, bool]:
    """Return the arguments as masked, plain JSON, and whether they are whole."""
    if not isinstance(args, Mapping):
        return {}, False
    budget = _Budget()
    value = budget.plain(args, DEPTH)
    return redact(value), budget.whole


def bounded(value: object) -> Json:
    """Return plain JSON within the limits of size and depth. Only what is cut is masked."""
    return _Budget().plain(value, DEPTH)


class _Budget:
    """Counts the characters that a value may still use, and notes whether anything was cut."""

    def __init__(self) -> None:
        self.chars = TEXT_CHARS
        self.whole = True

    def plain(self, value: Json, depth: int) -> Json:
        self.chars -= 1
        if isinstance(value, str):
            room, self.chars = max(self.chars, 0), self.chars - len(value)
            return value if len(value) <= room else self._cut(kept_text(value, room))
        if isinstance(value, float) and not math.isfinite(value):
            return self._cut(str(value))
        if value is None or isinstance(value, int | float):
            return value
        if not isinstance(value, Mapping | list | tuple) or not depth or len(value) > self.chars:
            return self._cut(CUT)
        if isinstance(value, Mapping):
            return {self.plain(str(k), 0): self.plain(v, depth - 1) for k, v in value.items()}
        return [self.plain(item, depth - 1) for item in value]

    def _cut(self, text: str) -> str:
        self.whole = False
        return text


def digest(value: Json) -> str:
    """Return a short name for a value, the same in every process."""
    text = json.dumps(value, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:_DIGEST_DIGITS]


def schema_digest(schema: Json) -> str:
    """Return a digest of what a tool accepts. Rewording a description does not change it."""
    return digest(_undescribed(schema.get("parameters", {})))


def _undescribed(schema: Json) -> Json:
    if isinstance(schema, list):
        return [_undescribed(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    # An argument that is itself called "description" has a schema, not a string, as its value.
    prose = {key for key in ("description", "title") if isinstance(schema.get(key), str)}
    return {key: _undescribed(value) for key, value in schema.items() if key not in prose}
