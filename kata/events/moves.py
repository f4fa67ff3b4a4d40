"""A turn's events as moves: each could stand alone as a step, or be passed over as a detour."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile

from .. import effects
from ..effects.files import normal
from ..model.history import Call, Json, leaves
from ..model.spec import Effect
from . import sameness
from .paged import unpaged
from .reading import Event, events_of
from .results import readable

MAX_DETOURS = 6  # between two steps; after more, the agent has turned to other work
_MAX_PAUSE_S = 300  # the spec's
QUIET = '{"output": "", "exit_code": 0}'
# Tools that only the agent can call. The first are asides; the others end a routine.
_ASIDES = ("todo", "todo_list", "memory", "session_search", "tool_search", "tool_describe")
_AGENTS_OWN = (*_ASIDES, "clarify", "delegate_task", "tool_call")
_RETRY_REACH = 50  # lookups since an action, among which a call is known for a second try


@dataclass(frozen=True, eq=False)
class Move:
    """An event, with its place among the others of its turn."""

    event: Event
    call: Call  # as if it had been made alone
    at: int
    request_size: int  # the moves of its request, itself included
    is_retry: bool
    is_late: bool  # a long pause came before it
    rest: str | None  # the whole chain, if it is the first of several links
    is_between_tries: bool = False  # a lookup between an action and its retry

    @cached_property
    def is_detour(self) -> bool:
        """Say whether a routine may pass over it: a lookup, a failed try, or a command's retry."""
        if not is_compilable(self.call.tool):
            return self.call.tool in _ASIDES
        is_again = self.is_retry and self.event.command is not None
        return self.event.is_lookup or is_again or not self.call.ok

    @cached_property
    def may_be_step(self) -> bool:
        is_meant = not self.is_retry and not self.is_between_tries
        return self.call.ok and is_meant and is_compilable(self.call.tool)

    @cached_property
    def is_check(self) -> bool:
        return sameness.is_check(self.event)

    @cached_property
    def identity(self) -> Hashable:
        """Return a value that two moves share if they are the same call."""
        return sameness.identity(self.event)

    @cached_property
    def kind(self) -> str:
        """Return a text that moves share if one step might give them with other values."""
        return sameness.kind(self.event)

    @cached_property
    def answer(self) -> str:
        """Return the texts and numbers of its result, as lower-case lines."""
        return text_of(readable(self.call.result))


def is_compilable(tool: str) -> bool:
    """Say whether a kata can call the tool."""
    return tool not in _AGENTS_OWN and not tool.startswith("kata_")


def text_of(value: Json) -> str:
    """Return the texts and numbers in a value as lower-case lines."""
    return "\n".join(map(str, leaves(value))).lower()


def moves_of(
    calls: Sequence[Call], tool_effects: Mapping[str, Effect], *, pauses: bool = True
) -> list[Move]:
    """Return the calls' moves. Pass `pauses=False` for an example, which lacks its detours."""
    calls = unpaged(calls)
    chains = [events_of(call, tool_effects) for call in calls]
    sizes = Counter(event.call.request for chain in chains for event in chain)
    found: list[Move] = []
    since_action: list[Hashable] = []
    for before, call, chain in zip((*calls[:1], *calls), calls, chains, strict=False):
        is_late = pauses and call.at - call.duration_ms / 1000 - before.at > _MAX_PAUSE_S
        for event in chain:
            is_retry = (attempt := sameness.attempt(event)) in since_action
            if is_retry and not event.is_lookup and not sameness.is_check(event):
                _mark_between_tries(found)
            is_first = event is chain[0]
            move = Move(
                event,
                _alone(event, calls[0].folder, is_last=event is chain[-1]),
                at=len(found),
                request_size=sizes[call.request],
                is_retry=is_retry,
                is_late=is_late and is_first,
                rest=event.rest if is_first and len(chain) > 1 else None,
            )
            found.append(move)
            if move.may_be_step:
                earlier = since_action[-_RETRY_REACH:] if event.is_lookup else []
                since_action = [*earlier, attempt]
    return found


def _mark_between_tries(moves: list[Move]) -> None:
    """Mark the closing lookups as no steps: the agent only looked whether its action worked."""
    for look in list(takewhile(lambda move: move.event.is_lookup, reversed(moves))):
        moves[look.at] = replace(look, is_between_tries=True)


def _alone(event: Event, home: str | None, *, is_last: bool) -> Call:
    """Return the event as a call of its own from `home`. A chain's output is its last link's."""
    call, args = event.call, dict(event.call.args)
    if event.command is not None:
        args[effects.shell_argument(call.tool) or ""] = event.command
        args.pop("workdir", None)
        if event.folder != (home or "."):
            args["workdir"] = event.folder
    elif call.folder != home and isinstance(args.get("path"), str):
        args["path"] = normal(args["path"], event.folder)
    result = call.result if is_last or not call.ok else QUIET
    if (args, result, home) == (call.args, call.result, call.folder):
        return call
    return replace(call, args=args, result=result, folder=home)


def within_reach(left: Sequence[Move], last: float, loop: str | None = None) -> Iterator[Move]:
    """Yield the moves that could be the next step after position `last`; then lookups passed over.

    Only detours may lie between two steps, and moves of the kind `loop` between a loop's calls.
    """
    detours = 0
    for move in (move for move in left if move.at > last):
        if move.is_late and move is not left[0]:
            break
        yield move
        detours = 0 if move.kind == loop else detours + 1
        if move.kind != loop and (not move.is_detour or detours > MAX_DETOURS):
            break
    yield from takewhile(lambda move: move.at < last, left)
