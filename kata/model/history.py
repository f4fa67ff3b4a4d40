"""What the agent did, as Kata recorded it. Every text here is already redacted."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

Json: TypeAlias = Any
Args: TypeAlias = Mapping[str, Json]


@dataclass(frozen=True, slots=True)
class Call:
    """One tool call and its result."""

    id: str
    tool: str
    args: Args
    result: str
    ok: bool
    request: str  # calls made in one model reply share this
    at: float = 0.0
    duration_ms: float = 0.0
    tokens: int | None = None  # of the whole request; None where nothing was measured
    request_ms: float | None = None
    schema: str | None = None  # digest of the tool's schema at the time; None if imported


@dataclass(frozen=True, slots=True)
class Turn:
    """One user message and the calls that answered it, in the order the model gave them."""

    id: str
    conversation: str
    message: str
    calls: tuple[Call, ...] = ()
    at: float = 0.0

    @property
    def requests(self) -> int:
        """Those that called tools, and the one that answered."""
        return len({call.request for call in self.calls}) + 1


@dataclass(frozen=True, slots=True)
class Example:
    """One occurrence of a routine: its calls, grouped by the step that each belongs to."""

    conversation: str
    turn: str
    message: str
    inputs: Args
    steps: tuple[tuple[Call, ...], ...]

    @property
    def calls(self) -> tuple[Call, ...]:
        return tuple(call for step in self.steps for call in step)
