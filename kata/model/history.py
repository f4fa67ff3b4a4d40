"""Defines what the agent did, as Kata recorded it. Every text here is already masked."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from typing import Any, TypeAlias

Json: TypeAlias = Any
Args: TypeAlias = Mapping[str, Json]
Place = tuple[str, tuple[tuple[int, ...], ...]]  # a turn's id, and the positions of each step
ASSUMED_TOKENS = 15_000  # of Hermes's system prompt and tool definitions, where none were measured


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
    folder: str | None = None  # the session's folder as the call began, where that is known
    utc_offset: int | None = None  # seconds, of the owner's time zone; None means the system's
    masked: str | None = None  # fingerprint of the values masked in `result`; kept for ticks only

    @property
    def moment(self) -> datetime:
        """Return when it was made, on the owner's clock."""
        return _on_owners_clock(self.at, self.utc_offset)


@dataclass(frozen=True, slots=True)
class Baseline:
    """What the routine costs by hand, on average. Unless measured, it is an estimate."""

    requests: float
    tokens: float
    seconds: float
    measured: bool


def utc_offset(moment: datetime) -> int:
    return int((moment.utcoffset() or timedelta()).total_seconds())


def _on_owners_clock(at: float, utc_offset: int | None) -> datetime:
    if utc_offset is None:
        return datetime.fromtimestamp(at).astimezone()
    return datetime.fromtimestamp(at, timezone(timedelta(seconds=utc_offset)))


@dataclass(frozen=True, slots=True)
class Tick:
    """What a turn of a scheduled job has besides its calls."""

    job: str
    setting: str = ""  # digest of the job's words, skills and folder
    given: str = ""  # what Hermes put into the prompt, such as a script's output
    reply: str | None = None  # None if the tick ended without one
    issued: int = 0  # how many of the first calls were a kata's, not the model's
    answered: bool = False  # the reply was a kata's too
    tokens: int | None = None  # of the model's requests, where they were measured
    utc_offset: int | None = None
    standing: str = ""  # digest of the system prompt without its clock; empty where unknown
    context: str = ""  # an event or an instruction that came with this tick alone
    masked: str | None = None  # fingerprint of the values masked in `given`
    # The rest is from Hermes's record of the session. The three counts are parts of `tokens`.
    model: str = ""
    dollars: float | None = None  # None where Hermes knew no price
    output_tokens: int | None = None  # None where the parts are unknown
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0


@dataclass(frozen=True, slots=True)
class Turn:
    """One user message and the calls that answered it, in the order the model gave them."""

    id: str
    conversation: str
    message: str
    calls: tuple[Call, ...] = ()
    at: float = 0.0
    tick: Tick | None = None  # of a job; `message` is then the job's own words

    @property
    def requests(self) -> int:
        """Count the model's requests: those that called tools, and the one that answered."""
        return len({call.request for call in self.calls}) + 1

    @property
    def moment(self) -> datetime:
        """Return when a tick began, on the owner's clock."""
        return _on_owners_clock(self.at, self.tick.utc_offset if self.tick else None)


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
