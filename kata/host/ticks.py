"""Standing in for the model in a job's tick. Hermes's own loop carries out the steps."""

import json
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, replace
from types import SimpleNamespace as Part
from typing import Any

from ..events.prompts import ISSUED, STAND_IN
from ..importers.contents import text_of
from ..model.history import Args
from ..model.run import Action
from ..service.jobs.taking import Taking, take
from ..service.profile import Profile
from . import kata_calls
from .catalog import current_name
from .messages import standing
from .session_tools import BRIDGE, Reach
from .worker import Worker

Event = Mapping[str, Any]
# Gemini refuses a history whose calls it did not sign, unless they say this.
_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}


@dataclass(slots=True)
class _Turn:
    kata: int
    message: str
    taking: Taking | None = None
    hidden: frozenset[str] = frozenset()
    call: str = ""  # the id of the one under way
    result: str | None = None  # of that one


class Ticks:
    """The ticks under way in this process, by turn."""

    def __init__(self, ctx: Any, profile: Profile, reach: Reach, worker: Worker) -> None:
        self._ctx, self._profile, self._reach, self._worker = ctx, profile, reach, worker
        self._open: dict[str, _Turn] = {}
        self._closed: dict[str, Taking] = {}  # answered or handed over, until the turn ends

    def begin(self, event: Event, kata: int) -> None:
        """A tick has one turn of the job's. Any later one is a notice, and the model's."""
        if event.get("is_first_turn", True):
            self._open[_key(event)] = _Turn(kata, text_of(event.get("user_message")))

    def respond(self, request: Any, call: Event) -> Any:
        """The response to a request, or None if it is the model's. From then on, all are."""
        if not (turn := self._open.pop(key := _key(call), None)):
            return None
        try:
            move = self._next(turn, request, call)
        except Exception as error:
            if turn.taking:
                turn.taking.abandon(f"Kata met a fault ({type(error).__name__})")
            raise
        if isinstance(move, Action):
            turn.call, turn.result = ISSUED + uuid.uuid4().hex[:20], None
            self._open[key] = turn
            return _calling(turn.call, *_addressed(move, turn.hidden))
        if turn.taking:
            self._closed[key] = turn.taking
        return _saying(move) if move else None

    def _next(self, turn: _Turn, request: Any, call: Event) -> Action | str | None:
        if turn.taking is None:
            session = call["session_id"]
            turn.hidden = self._reach.observe(session, request)
            caller = kata_calls.caller(self._ctx, "job", call, self._reach.of(session))
            # Hermes's loop asks the other guards itself, as it does for the model's calls.
            caller = replace(caller, other_guards=lambda tool, args: None)
            turn.taking = take(self._profile, caller, turn.kata, turn.message, standing(request))
        elif turn.result is not None:
            turn.taking.give(turn.result)
        else:
            turn.taking.abandon("Hermes reported no result for it")
            return None
        return turn.taking.next() if turn.taking else None

    def note(self, event: Event) -> None:
        turn = self._open.get(_key(event))
        if turn and event.get("tool_call_id") == turn.call:
            result = text_of(event.get("result"))
            is_blocked = event.get("status") == "blocked"
            turn.result = json.dumps({"error": result}) if is_blocked else result

    def end(self, event: Event) -> bool:
        """True if the kata answered it."""
        if (turn := self._open.pop(key := _key(event), None)) and turn.taking:
            if turn.result is not None:
                turn.taking.give(turn.result)
            turn.taking.abandon("the tick was cut off")
        if not (taking := self._closed.pop(key, None)):
            return False
        if not taking.is_answered:
            self._worker.jobs.append(taking.study)
        return taking.is_answered


def _key(event: Event) -> str:
    return str(event.get("turn_id") or event.get("session_id"))


def _addressed(action: Action, hidden: frozenset[str]) -> tuple[str, Args]:
    tool = current_name(action.tool)
    if tool not in hidden:
        return tool, action.args
    return BRIDGE, {"calls": [{"name": tool, "arguments": dict(action.args)}]}


def _calling(call: str, tool: str, args: Args) -> Part:
    text = json.dumps(dict(args))
    function = Part(name=tool, arguments=text)
    asked = Part(id=call, type="function", function=function, extra_content=_UNSIGNED)
    return _response(
        Part(
            finish_reason="tool_calls",
            message=Part(role="assistant", content=None, tool_calls=[asked]),
        ),
        "tool_use",
        Part(type="tool_use", id=call, name=tool, input=json.loads(text)),
        Part(type="function_call", call_id=call, name=tool, arguments=text),
    )


def _saying(text: str) -> Part:
    said = [Part(type="output_text", text=text)]
    return _response(
        Part(finish_reason="stop", message=Part(role="assistant", content=text, tool_calls=None)),
        "end_turn",
        Part(type="text", text=text),
        Part(type="message", role="assistant", status="completed", content=said),
    )


def _response(choice: Part, stop_reason: str, block: Part, item: Part) -> Part:
    """It reads as a chat completion, an Anthropic message and a Responses result at once.

    With no usage, Hermes counts no request for it.
    """
    return Part(
        model=STAND_IN,
        usage=None,
        choices=[choice],
        stop_reason=stop_reason,
        content=[block],
        status="completed",
        output=[item],
    )
