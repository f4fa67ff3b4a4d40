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
from .by_name import by_name
from .by_place import PRIVATE_KEY, by_column, by_place, by_shape
from .looks import MASK, SecretSpan, compiled
from .names import judged, match_length, mentions

MAX_DEPTH = 200
_PASSES = 4  # a mask can complete a pattern that the secret's own characters had broken
_SHORTEST_TEXT = 7  # that can hold a name and a value
_LONGEST_NAME = 40  # that is read with its escapes decoded
# The rules read only so much of a value, to stay quick. A longer one is masked to its end.
_LONG_VALUE = 300
_REST_OF_WORD = r"[\w+/=.~%-]*"
_SHORT_TEXT = 10_000
_LEVELS = 5  # of JSON inside JSON's strings
_TOO_DEEP = f"{MASK}too_deep]"
# Skips to the next quoted string that holds an escape. Its closing quote may have been cut off.
_ESCAPED = r'(?:[^"]++|"[^"\\\n]*+["\n])*+"((?:[^"\\\n]++|\\.)*+)"?'
_ESCAPE = r"\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|\\u[\da-fA-F]{4}|\\[\"\\/bfnrt]"


def redact(value: Json) -> Json:
    """Return the value with each credential replaced by `[REDACTED:kind]`."""
    text = masked = _as_text(value)
    for _ in range(_PASSES):
        if spans := _spans(masked):
            masked = _masked(masked, spans)
    if masked is text and _TOO_DEEP not in text:
        return value
    return masked if isinstance(value, str) else json.loads(masked)


def has_secret(value: Json) -> bool:
    """Say whether the value holds a credential that is not masked yet, or is too deep to tell."""
    return redact(value) is not value


def secrets_in(value: Json) -> Iterator[tuple[str, SecretSpan]]:
    """Yield each credential that `redact` would mask, without its escapes, and its place."""
    text = _as_text(value)
    return ((_decoded(text[span.start : span.end]), span) for span in _spans(text))


def is_masked(value: Json) -> bool:
    """Say whether some part of the value was replaced by a mask."""
    return MASK in _as_text(value)


def has_issued_token(text: str) -> bool:
    """Say whether the text holds a vendor's token or a private key."""
    has_key = "PRIVATE KEY" in text and compiled(PRIVATE_KEY).search(text)
    return bool(has_key) or any(by_shape(text))


def _masked(text: str, spans: list[SecretSpan]) -> str:
    parts, done = [], 0
    for span in spans:
        parts += [text[done : span.start], span.mask]
        done = span.end
    return "".join(parts) + text[done:]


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


def _spans(text: str) -> list[SecretSpan]:
    """Remember many short texts and a few long ones, since each is asked about several times."""
    return (_short_spans if len(text) <= _SHORT_TEXT else _long_spans)(text)


def _search(text: str) -> list[SecretSpan]:
    """Return the places of credentials in order, with those that overlap joined."""
    spans: list[SecretSpan] = []
    for span in sorted(_found(text, _LEVELS), key=lambda span: (span.start, -span.end)):
        if span.end - span.start >= _LONG_VALUE and (not spans or span.end > spans[-1].end):
            span = span._replace(end=span.end + match_length(_REST_OF_WORD, text, span.end))
        if not spans or span.start >= spans[-1].end:
            spans.append(span)
        elif span.end > spans[-1].end:
            spans[-1] = spans[-1]._replace(end=span.end)
    return spans


_short_spans, _long_spans = lru_cache(maxsize=64)(_search), lru_cache(maxsize=4)(_search)


def _found(text: str, levels: int) -> Iterator[SecretSpan]:
    """Read each string that has escapes by itself, then the text around those strings."""
    if len(text) < _SHORTEST_TEXT:
        return
    parts: list[str] = []
    done = at = 0
    while levels and "\\" in text and (string := compiled(_ESCAPED).match(text, at)):
        inner, at = _decoded(string[1]), string.end()
        yield from _escaped(list(_found(inner, levels - 1)), string)
        parts += [text[done : string.start(1)], _stand_in(inner, len(string[1]))]
        done = string.end(1)
    outer = "".join([*parts, text[done:]])
    names = mentions(outer)
    yield from by_shape(outer)  # the first to find a value names its kind
    yield from by_name(outer, names)
    yield from by_place(outer)
    yield from by_column(outer, [name.start for name in names])


def _stand_in(inner: str, length: int) -> str:
    """Return what takes the place of an escaped string while the text around it is read."""
    is_name = len(inner) <= _LONGEST_NAME and inner.replace("_", "").isalpha() and judged(inner)
    if is_name:  # JSON may spell the letters of other scripts as escapes
        return inner.rjust(length)
    # A name before the string may still make all of it a secret, if it is one word.
    return (" " if compiled(r"\S\s+\S").search(inner) else "\0") * length


def _decoded(string: str) -> str:
    with suppress(ValueError):
        return str(json.loads(f'"{string}"', strict=False))
    return compiled(_ESCAPE).sub(lambda escape: json.loads(f'"{escape[0]}"'), string)


def _escaped(spans: list[SecretSpan], string: re.Match[str]) -> Iterator[SecretSpan]:
    """Move the spans of a decoded string to where they lie in the text that holds it."""
    places, shifts = [], [string.start(1)]
    for escape in compiled(_ESCAPE).finditer(string[1]) if spans else ():
        places.append(escape.start() - shifts[-1] + shifts[0])
        shifts.append(shifts[-1] + len(escape[0]) - 1)
    for span in spans:
        start, end = (at + shifts[bisect_left(places, at)] for at in (span.start, span.end))
        yield span._replace(start=start, end=end, quote=json.dumps(span.quote)[1:-1])
