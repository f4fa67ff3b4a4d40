"""Masks a credential wherever it stands, once a place such as `--password X` has given it away."""

import json
import re
from base64 import b64decode
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from urllib.parse import quote

from ..model.history import Args, Call, Json, Turn
from .by_name import values_in
from .capture import Kept, bounded, fingerprint, kept_result
from .looks import MASK, Look, compiled, look, meets
from .names import judged, mentions
from .redact import is_masked, secrets_in

_SHORTEST = 6
_MOST_KNOWN = 1000
_LONGEST_WORD = 19
_LONGEST_COMPOUND = 11  # of everyday words joined by a sign, as in `read-only`
_REQUEST_CHARS = 300  # of a command's end, that say what it asks for
_ASKED_FOR = ("password", "secret", "token", "api_key")
# Sample passwords in code and docs, which are ordinary words elsewhere.
_SAMPLES = frozenset(("password", "secret", "passwd", "testing", "example", "default", "changeme"))
_LONE = r"""(?:^|"(?:output|content)": ?")(?: *1\|)?([^\s"\\]+)(?:\s|\\[rn]|\d\|)*(?:"[,}]|$)"""


class Secrets:
    """The credentials that one turn or run has shown. They are held in memory only.

    `wider` outlives the turn. A wrong guess there would spoil all later history, so it gets only
    a value that is random, or a password that was stated as one and cannot be an ordinary word.
    """

    def __init__(self, wider: "Secrets | None" = None) -> None:
        self._known: dict[str, None] = {}  # oldest first
        self._wider = wider

    def note(self, value: Json) -> None:
        """Remember the credentials in a value that is not masked yet."""
        for secret, span in secrets_in(bounded(value)):
            self._add(secret, is_stated_password=span.is_stated and span.kind == "password")

    def note_call(self, kept: Call, args: object, result: object) -> None:
        """Remember the credentials of a call, given as it is kept and as it was made."""
        for given, masked in ((args, kept.args), (result, kept.result)):
            if is_masked(masked):
                self.note(given)
        self.note_asked_for(kept.args, kept.result)

    def note_asked_for(self, args: Args, result: str) -> None:
        """Remember secrets that only the call names, as `gh auth token` or `cat secrets.yaml`."""
        command = str(args.get("command") or args.get("path"))[-_REQUEST_CHARS:]
        request = re.split("&&|[;\n]", command)[-1]
        if "://" in request or not any(
            name.kind in _ASKED_FOR and not request.startswith("=", end)  # or it only uses one
            for _, end, name in mentions(request)
        ):
            return
        for text in (result, str(args.get("content", ""))):
            if (lone := compiled(_LONE).search(text)) and meets(lone[1], Look.RANDOM):
                self._add(lone[1])
            lines = text.replace("\\n", "\n").replace('\\"', '"')
            for span in values_in(lines, 0, len(lines), Look.GENERATED):
                self._add(lines[span.start : span.end])

    def _add(self, secret: str, *, is_stated_password: bool = False) -> None:
        grade = look(secret)
        is_name = "_" in secret and grade is Look.WORD and judged(secret)  # new_password
        if len(secret) < _SHORTEST or secret.lower() in _SAMPLES or is_name or grade is Look.NONE:
            return
        self._known.pop(secret, None)
        self._known[secret] = None
        if len(self._known) > _MOST_KNOWN:
            self._known.pop(list(self._known)[0], None)  # noqa: RUF015 (other threads add too)
        longest_word = _LONGEST_WORD if secret.isalpha() else _LONGEST_COMPOUND
        is_no_word = grade >= Look.MIXED or (len(secret) > longest_word and not judged(secret))
        if self._wider and (meets(secret, Look.RANDOM) or (is_stated_password and is_no_word)):
            self._wider._add(secret)

    def scrubbed(self, value: Json) -> Json:
        """Return the value with each known secret masked."""
        spellings = self._spellings()
        return _without(spellings, value) if spellings else value

    def kept(self, result: str) -> Kept:
        """Return a live result as a recorded turn would hold it, and note its secrets."""
        self.note(result)
        return _kept_without(self._spellings(), kept_result(result))

    def scrubbed_turn(self, turn: Turn) -> Turn:
        """Return the turn with each known secret masked. Only a tick keeps fingerprints."""
        spellings, tick = self._spellings(), turn.tick
        if tick:
            given, masked = _kept_without(spellings, Kept(tick.given, tick.masked))
            reply, context = _without(spellings, [tick.reply, tick.context])
            tick = replace(tick, given=given, masked=masked, reply=reply, context=context)
        calls = []
        for call in turn.calls:
            result, masked = _kept_without(spellings, Kept(call.result, call.masked))
            args = _without(spellings, call.args)
            calls.append(replace(call, args=args, result=result, masked=masked if tick else None))
        message = _without(spellings, turn.message)
        return replace(turn, message=message, calls=tuple(calls), tick=tick)

    def _spellings(self) -> set[str]:
        known = [*self._known, *(self._wider._known if self._wider else ())]
        return {spelling for secret in known for spelling in _spellings(secret)}


def _kept_without(spellings: set[str], kept: Kept) -> Kept:
    held = [one for one in spellings if one in kept.text]
    if not held:
        return kept
    held.sort(key=lambda one: (kept.text.index(one), one))
    return Kept(_without(set(held), kept.text), fingerprint([kept.masked or "", *held]))


@lru_cache(maxsize=2 * _MOST_KNOWN)
def _spellings(secret: str) -> set[str]:
    """Return the secret as it is, decoded from base64, and as a URL or JSON would hold it."""
    plain = {secret}
    with suppress(ValueError):  # as a Kubernetes Secret or Basic authentication holds it
        decoded = b64decode(secret, validate=True).decode("ascii").strip()
        plain |= {p for p in (decoded, decoded.partition(":")[2]) if look(p) >= Look.MIXED}
    quoted = {quote(text, safe="", errors="replace") for text in plain}
    return plain | quoted | {json.dumps(text)[1:-1] for text in plain}


def _without(spellings: set[str], value: Json) -> Json:
    if isinstance(value, Mapping):
        return {key: _without(spellings, item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without(spellings, item) for item in value]
    if type(value) is not str or not (held := [one for one in spellings if one in value]):
        return value  # statuses are no text
    longest_first = map(re.escape, sorted(held, key=len, reverse=True))
    return re.sub("|".join(longest_first), f"{MASK}secret]", value)
