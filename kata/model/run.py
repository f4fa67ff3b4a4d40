"""Defines a run of a kata: the calls that it asks a dispatcher for, and how each went."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import TypeAlias

from .history import Args, Json
from .spec import Effect


@dataclass(frozen=True, slots=True)
class Flow:
    """One value rendered into an argument, from an input or from an earlier step's result."""

    argument: str
    value: Json
    input: str | None = None
    step: int | None = None


@dataclass(frozen=True, slots=True)
class Action:
    """A step with its arguments rendered. A step that loops gives one for each item."""

    step: int
    tool: str
    args: Args
    effect: Effect  # as approved
    flows: tuple[Flow, ...] = ()
    item: int = 0
    items: int = 1
    timeout_s: float = 0.0  # what the examples needed
    wait_s: float = 0.0  # before it is issued, because a server asked for that


class Verdict(StrEnum):
    ALLOW = "allow"
    LOG_ONLY = "log_only"
    ESCALATE = "escalate"
    DENY = "deny"


@dataclass(frozen=True, slots=True)
class Decision:
    """What one layer of the guard chain said about an action."""

    layer: str
    verdict: Verdict
    reason: str


@dataclass(frozen=True, slots=True)
class Reply:
    """A tool's result, with what the guard chain said on the way."""

    text: str
    decisions: tuple[Decision, ...] = ()
    flags: tuple[str, ...] = ()  # warnings about the result, for the agent
    untrusted: bool = False  # it came from the web or an MCP server


class Status(StrEnum):
    """How a step or a whole run ended."""

    OK = "ok"
    NOTHING_TO_DO = "nothing_to_do"
    FAILED = "failed"
    PARTIAL = "partial"  # a loop of reads went on past calls that failed
    OWED = "owed"  # there is nothing new to do, but an earlier run left its work unfinished
    TIMED_OUT = "timed_out"  # the outcome is unknown
    INTERRUPTED = "interrupted"  # of a step that was issued, the outcome is unknown
    UNEXPECTED = "unexpected"  # earlier results do not look like the examples
    BAD_INPUT = "bad_input"
    DENIED = "denied"
    ESCALATED = "escalated"
    SKIPPED = "skipped"
    RUNNING = "running"


IN_DOUBT = (Status.TIMED_OUT, Status.INTERRUPTED)  # of a step that was issued


class StopError(Exception):
    """Raised by a dispatcher, or while rendering, to end the run at this action."""

    def __init__(
        self,
        status: Status,
        reason: str,
        decisions: tuple[Decision, ...] = (),
        *,
        issued: bool = False,
    ) -> None:
        super().__init__(reason)
        self.status = status
        self.reason = reason
        self.decisions = decisions
        self.issued = issued  # the call was under way, so its outcome is unknown


Dispatcher: TypeAlias = Callable[[Action], Reply]


@dataclass(frozen=True, slots=True)
class StepRun:
    """One line of a trace. `args` is None where the step was never rendered."""

    step: int
    tool: str
    status: Status
    item: int = 0
    args: Args | None = None
    reply: Reply = Reply("")
    reason: str = ""
    attempts: int = 0  # how often it was issued
    duration_ms: float = 0.0

    @property
    def is_in_doubt(self) -> bool:
        """Return whether it was issued, and nobody knows if it took effect."""
        return self.attempts > 0 and self.status in IN_DOUBT

    @classmethod
    def stopped(
        cls, action: Action, status: Status, reason: str, decisions: tuple[Decision, ...]
    ) -> "StepRun":
        reply = Reply("", decisions)
        return cls(action.step, action.tool, status, action.item, action.args, reply, reason)


@dataclass(frozen=True, slots=True)
class Run:
    status: Status
    steps: tuple[StepRun, ...]
    reason: str = ""

    @property
    def succeeded(self) -> bool:
        return self.status in (Status.OK, Status.NOTHING_TO_DO)
