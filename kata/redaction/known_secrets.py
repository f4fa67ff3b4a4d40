"""A credential that one place gives away, such as `--password X`, is masked wherever X stands."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace

from ..model.history import Call, Json, Turn
from .capture import bounded
from .redact import is_masked, secrets_in

SHORTEST, MOST = 6, 100
_MASK = "[REDACTED:secret]"
# Sample passwords in code and docs, which are ordinary words elsewhere.
_WORDS = frozenset(("password", "secret", "passwd", "testing", "example", "default", "changeme"))


class Secrets:
    """Those of one turn or one run. They are held in memory only."""

    def __init__(self) -> None:
        self._known: set[str] = set()

    def note(self, value: Json) -> None:
        for secret in secrets_in(bounded(value)):
            if len(secret) >= SHORTEST and secret.lower() not in _WORDS and len(self._known) < MOST:
                self._known |= {secret, json.dumps(secret)[1:-1]}

    def note_call(self, kept: Call, args: object, result: object) -> None:
        """A second pass over what was given is needed only where the first masked something."""
        for given, masked in ((args, kept.args), (result, kept.result)):
            if is_masked(masked):
                self.note(given)

    def scrubbed(self, value: Json) -> Json:
        if not self._known:
            return value
        longest_first = map(re.escape, sorted(self._known, key=len, reverse=True))
        return _without(re.compile("|".join(longest_first)), value)

    def scrubbed_turn(self, turn: Turn) -> Turn:
        if not self._known:
            return turn
        calls = (
            replace(call, args=self.scrubbed(call.args), result=self.scrubbed(call.result))
            for call in turn.calls
        )
        return replace(turn, message=self.scrubbed(turn.message), calls=tuple(calls))


def _without(secret: re.Pattern[str], value: Json) -> Json:
    if isinstance(value, Mapping):
        return {key: _without(secret, item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without(secret, item) for item in value]
    return secret.sub(_MASK, value) if type(value) is str else value  # statuses are no text
