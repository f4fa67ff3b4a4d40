"""Masks credentials in text and nested values, before anything reaches disk.

The rules read plain text. A nested value is read as its JSON, and a quoted string with escapes is
decoded and read by itself, so they hold at any depth and in a result that was cut short. No rule
masks a quote or half an escape, so JSON stays valid.
"""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache

from ..model.history import Json
from .grades import compiled
from .named import MASK, Span, by_name, lowered, names_in
from .placed import PRIVATE_KEY, by_column, by_place, by_shape

MAX_DEPTH = 200
_PASSES = 4
_LEVELS = 5  # of JSON inside JSON's strings
_TOO_DEEP = f"{MASK}too_deep]"
# Skips to the next quoted string that holds an escape. Its closing quote may have been cut off.
_ESCAPED = r'(?:[^"]++|"[^"\\\n]*+["\n])*+"((?:[^"\\\n]++|\\.)*+)"?'
_ESCAPE = r"\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|\\u[\da-fA-F]{4}|\\[\"\\/bfnrt]"


def redact(value: Json) -> Json:
    """The value with each credential replaced by `[REDACTED:kind]`."""
    text = masked = _as_text(value)
    # A mask can complete a pattern that the secret's own characters had broken.
    for _ in range(_PASSES):
        if not (spans := _spans(masked)):
            break
        starts = [0, *(span.end for span in spans)]
        parts = [
            masked[at : span.start] + span.mask for at, span in zip(starts, spans, strict=False)
        ]
        masked = "".join(parts) + masked[starts[-1] :]
    if masked is text and _TOO_DEEP not in text:
        return value
    return masked if isinstance(value, str) else json.loads(masked)


def has_secret(value: Json) -> bool:
    """Whether the value holds a credential that is not masked yet, or is too deep to tell."""
    return redact(value) is not value


def secrets_in(value: Json) -> Iterator[str]:
    """The credentials that `redact` would mask, without the escapes that they stood in."""
    text = _as_text(value)
    return (_decoded(text[span.start : span.end]) for span in _spans(text))


def is_masked(value: Json) -> bool:
    """Whether some part of the value was replaced by a mask."""
    return MASK in _as_text(value)


def has_issued_token(text: str) -> bool:
    """Whether the text holds what only a real credential looks like: a vendor's token or a key."""
    has_key = "PRIVATE KEY" in text and compiled(PRIVATE_KEY).search(text)
    return bool(has_key) or any(by_shape(text))


def _as_text(value: Json) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(_plain(value, MAX_DEPTH), ensure_ascii=False, default=str)


def _plain(value: Json, depth: int) -> Json:
    if not isinstance(value, Mapping | list | tuple):
        return value
    if not depth:
        return _TOO_DEEP
    if isinstance(value, Mapping):
        return {str(key): _plain(item, depth - 1) for key, item in value.items()}
    return [_plain(item, depth - 1) for item in value]


@lru_cache(maxsize=4)  # a result is scanned, searched for secrets and masked in turn
def _spans(text: str) -> list[Span]:
    """In order, and with no two that overlap."""
    spans: list[Span] = []
    for span in sorted(_found(text, _LEVELS), key=lambda span: (span.start, -span.end)):
        if not spans or span.start >= spans[-1].end:
            spans.append(span)
        elif span.end > spans[-1].end:
            spans[-1] = spans[-1]._replace(end=span.end)
    return spans


def _found(text: str, levels: int) -> Iterator[Span]:
    if len(text) < 8:
        return
    parts: list[str] = []
    done = at = 0
    while levels and "\\" in text and (string := compiled(_ESCAPED).match(text, at)):
        inner, at = _decoded(string[1]), string.end()
        yield from _escaped(list(_found(inner, levels - 1)), string)
        # The name before the string may still make all of it a secret, if it is one word.
        filler = " " if compiled(r"\S\s+\S").search(inner) else "\0"
        parts += text[done : string.start(1)], filler * len(string[1])
        done = string.end(1)
    outer = "".join([*parts, text[done:]])
    lower = lowered(outer)
    names = list(names_in(outer, lower))
    yield from by_shape(outer)  # the first to find a value names its kind
    yield from by_name(outer, names)
    yield from by_place(outer, lower)
    yield from by_column(outer, [start for start, _, _ in names])


def _decoded(string: str) -> str:
    with suppress(ValueError):
        return str(json.loads(f'"{string}"', strict=False))
    return compiled(_ESCAPE).sub(lambda escape: json.loads(f'"{escape[0]}"'), string)


def _escaped(spans: list[Span], string: re.Match[str]) -> Iterator[Span]:
    """Spans of a decoded string, as they lie in the text that holds it."""
    places, shifts = [], [string.start(1)]
    for escape in compiled(_ESCAPE).finditer(string[1]) if spans else ():
        places.append(escape.start() - shifts[-1] + shifts[0])
        shifts.append(shifts[-1] + len(escape[0]) - 1)
    for start, end, mask in spans:
        start, end = (at + shifts[bisect_left(places, at)] for at in (start, end))
        yield Span(start, end, json.dumps(mask)[1:-1])
