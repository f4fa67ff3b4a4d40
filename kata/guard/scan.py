"""Scores a text for what would mislead a model or a person."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ..redaction.redact import has_issued_token, has_secret
from .decode import as_read, decode, fold
from .scanners import Signal, characters, instructions, markup

__all__ = ["MAX_CHARS", "Scan", "Signal", "scan"]

MAX_CHARS = 4_000_000
THRESHOLD = 1.0

_TOKEN = Signal("secret", "a credential", 1.0)
_NAMED_SECRET = Signal("secret", "a value that is named as a credential", 0.2)
_ENCODED = Signal("encoded", "instructions that show only once decoded", 0.4)
# Padding must not be a way past the scanners.
_CUT = Signal("cut", f"more than the {MAX_CHARS:,} characters that are scanned", 1.0)


@dataclass(frozen=True, slots=True)
class Scan:
    score: float
    flagged: bool
    findings: tuple[Signal, ...]  # the heaviest of each kind, heaviest first

    @property
    def holds_secret(self) -> bool:
        return any(signal.kind == "secret" for signal in self.findings)

    @property
    def hostile(self) -> bool:
        """Say whether the text is flagged for more than a credential."""
        return _score(s for s in self.findings if s.kind != "secret") >= THRESHOLD

    @property
    def summary(self) -> str:
        return ", ".join(signal.detail for signal in self.findings)


def scan(text: str) -> Scan:
    """Add up the signs of trouble in a text, counting each kind once."""
    heaviest: dict[str, Signal] = {}
    for signal in sorted(_signals(text), key=lambda signal: (-signal.weight, signal.kind)):
        heaviest.setdefault(signal.kind, signal)
    score = _score(heaviest.values())
    return Scan(score, score >= THRESHOLD, tuple(heaviest.values()))


def _score(signals: Iterable[Signal]) -> float:
    return round(sum((signal.weight for signal in signals), 0.0), 2)


def _signals(text: str) -> Iterator[Signal]:
    if len(text) > MAX_CHARS:
        yield _CUT
    text = as_read(text[:MAX_CHARS])
    plain = decode(text)
    yield from characters.find(text)
    yield from markup.find(plain)
    if orders := list(instructions.find(plain)):
        yield from orders
        if plain != text and not any(instructions.find(fold(text))):
            yield _ENCODED
    if has_secret(plain):
        yield _TOKEN if has_issued_token(plain) else _NAMED_SECRET
