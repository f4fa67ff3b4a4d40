"""History cut into the stretches that a routine may lie in."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise

from ..events.results import payload
from ..model.history import Call, Json, Turn
from ..templating.inference.cases import Case, Context, Text, started, text_of
from .identity import CHARS_PER_TOKEN, digest, head

MAX_PAUSE_S = 300
MAX_CALLS = 400  # that one occurrence may span
# Where history has no counts: Hermes's system prompt and tool definitions, and a model's delay.
ASSUMED_PROMPT_TOKENS = 15_000
ASSUMED_REQUEST_S = 3.0
# These talk to the user or belong to the agent's own loop, so no kata can dispatch them.
_AGENT_TOOLS = frozenset(
    {"clarify", "memory", "todo", "session_search", "delegate_task"}
    | {"tool_search", "tool_describe", "tool_call"}
)


def is_compilable(tool: str) -> bool:
    return tool not in _AGENT_TOOLS and not tool.startswith("kata_")


def segments(turn: Turn) -> Iterator[range]:
    """Runs of successful calls. The failure that ends one is kept: it may be a normal end."""
    start, calls = 0, turn.calls
    for at, call in enumerate(calls):
        pause = call.at - call.duration_ms / 1000 - calls[at - 1].at if at else 0
        if not is_compilable(call.tool) or pause > MAX_PAUSE_S:
            yield range(start, at)
            start = at + (not is_compilable(call.tool))
        if not call.ok and start <= at:
            yield range(start, at + 1)
            start = at + 1
    yield range(start, len(calls))


def keys(turn: Turn) -> frozenset[str]:
    """Short index keys. Turns that hold the same routine share one.

    Each run's first call has a key too, because a routine may have ended normally right there.
    """
    heads = [
        [head(turn.calls[at].tool, turn.calls[at].args) for at in run] for run in segments(turn)
    ]
    return frozenset(
        digest(pair)[:10] for run in heads for pair in (run[:1], *pairwise(run)) if run
    )


class Transcript:
    """One conversation, read on first use for what the model had seen at each request."""

    def __init__(self, turns: Sequence[Turn]) -> None:
        self._turns = turns

    @cached_property
    def contexts(self) -> dict[tuple[int, str], Context]:
        said: list[str] = []
        seen: list[str] = []
        ends: dict[tuple[int, str], tuple[int, int, int]] = {}
        said_end = seen_end = 0
        for turn in self._turns:
            said.append(turn.message.lower() + "\n")
            seen.append(said[-1])
            said_end, seen_end = said_end + len(said[-1]), seen_end + len(said[-1])
            for request, group in groupby(turn.calls, lambda call: call.request):
                calls = list(group)
                seen.append(text_of([dict(call.args) for call in calls]) + "\n")
                ends.setdefault((id(turn), request), (said_end, seen_end, seen_end + len(seen[-1])))
                seen.append(text_of([payload(call.result) for call in calls]) + "\n")
                seen_end += len(seen[-2]) + len(seen[-1])
        messages, everything = Text("".join(said)), Text("".join(seen))
        return {key: Context(messages, a, everything, b, c) for key, (a, b, c) in ends.items()}


@dataclass(frozen=True, slots=True, eq=False)
class Start:
    """A call at which a routine might begin. `order` grows with time."""

    order: tuple[float, int]
    turn: Turn
    at: int
    end: int  # of its segment
    transcript: Transcript

    @property
    def call(self) -> Call:
        return self.turn.calls[self.at]

    @property
    def calls(self) -> tuple[Call, ...]:
        return self.turn.calls[self.at : min(self.end, self.at + MAX_CALLS)]

    @property
    def context(self) -> Context:
        return self.transcript.contexts[id(self.turn), self.call.request]

    def said(self, value: Json) -> bool:
        return self.context.said(value)

    def case(self) -> Case:
        return started(self.turn.conversation, self.context, self.calls)

    def requests(self, calls: Sequence[Call]) -> int:
        """How many requests these calls replace; 0 unless they are whole ones, from here on."""
        all_calls, end = self.turn.calls, self.at + len(calls)
        if {id(call) for call in calls} != {id(call) for call in all_calls[self.at : end]}:
            return 0
        edges = (edge for edge in (self.at, end) if 0 < edge < len(all_calls))
        if any(all_calls[edge - 1].request == all_calls[edge].request for edge in edges):
            return 0
        return len({call.request for call in calls})

    def tokens(self, call: Call) -> int:
        """What the request that made this call cost: as measured, or else estimated."""
        if call.tokens is not None:
            return call.tokens
        seen = self.transcript.contexts[id(self.turn), call.request].request_end
        return ASSUMED_PROMPT_TOKENS + seen // CHARS_PER_TOKEN


def starts(turns: Iterable[Turn]) -> list[Start]:
    """Every call that may be mined, newest turn first."""
    found: list[Start] = []
    count = 0
    for _, group in groupby(turns, lambda turn: turn.conversation):
        transcript = Transcript(conversation := list(group))
        for count, turn in enumerate(conversation, count + 1):  # noqa: B020
            order = (turn.at, count)
            found += (
                Start(order, turn, at, run.stop, transcript) for run in segments(turn) for at in run
            )
    return sorted(found, key=lambda start: start.order, reverse=True)


def count_requests(turns: Iterable[Turn]) -> tuple[int, int]:
    """Requests that called tools, and all requests: each turn closes with one more."""
    calling = [len({call.request for call in turn.calls}) for turn in turns]
    return sum(calling), sum(calling) + len(calling)
