"""Puts queued hook events together into whole turns, away from the agent's thread."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from ...events.prompts import STAND_IN
from ...events.reading import captured
from ...importers import chat, cron_jobs
from ...model.errors import InvalidError
from ...model.history import Call, Json, Tick, Turn, utc_offset
from ...model.text import text_of
from ...redaction.capture import schema_digest
from ...redaction.known_secrets import Secrets
from ..profile import Profile

ABANDONED_S = 3600  # for the events of a turn that Kata never saw begin or end
TURN_CHARS = 8_000_000  # a longer turn is kept in pieces
_RECALLED_MESSAGES = 200
_LARGEST_MEASURE = 1e15  # of tokens or time; above it, the host has reported nonsense
Event = Mapping[str, Any]


@dataclass(slots=True)
class OpenTurn:
    """What has been seen of one turn so far."""

    session: str
    at: float
    last: float  # when its latest event came
    message: str = ""
    tick: Tick | None = None
    reply: str | None = None
    answered: bool = False  # by a job's kata, in the model's place
    parent: str = ""
    begun: bool = False  # Hermes's background review has no start or end, and is never kept
    chars: int = 0
    calls: list[Call] = field(default_factory=list)
    # The tokens and the milliseconds of each request.
    requests: dict[str, tuple[int | None, float | None]] = field(default_factory=dict)
    order: dict[tuple[str, str], int] = field(default_factory=dict)  # by request and call
    schemas: dict[str, Json] = field(default_factory=dict)
    secrets: Secrets = field(default_factory=Secrets)
    is_withheld: Callable[[str], bool] = lambda reply: False

    def finished(self, lineage: str) -> Turn:
        """Return the turn with its calls in the model's order. Reads report as they finish."""
        first: dict[str, int] = {}
        for position, call in enumerate(self.calls):
            first.setdefault(call.request, position)
        calls = sorted(
            self.calls, key=lambda c: (first[c.request], self.order.get((c.request, c.id), 0))
        )
        tokens = sum(tokens or 0 for tokens, _ in self.requests.values()) or None
        tick = self.tick and cron_jobs.closed(self.tick, calls, self.reply, self.answered, tokens)
        tick = tick and replace(tick, context=self.secrets.scrubbed(tick.context))
        turn = Turn("", lineage, self.message, tuple(map(self._measured, calls)), self.at, tick)
        return cron_jobs.with_silence_marked(self.secrets.scrubbed_turn(turn), self.is_withheld)

    def _measured(self, call: Call) -> Call:
        tokens, request_ms = self.requests.get(call.request, (None, None))
        return replace(call, tokens=tokens, request_ms=request_ms)


class Recorder:
    """Each method takes the time and keywords of the hook that it is named after."""

    def __init__(self, profile: Profile, keep: Callable[[OpenTurn], None]) -> None:
        self._profile = profile
        self._keep = keep
        self._open: dict[str, OpenTurn] = {}
        self._current: dict[str, str] = {}  # the key of each session's open turn
        self._recalled: set[str] = set()

    def pre_llm_call(self, at: float, event: Event) -> None:
        session = _text(event, "session_id")
        self._close(self._current.get(session, ""))
        if turn := self._turn(at, event):
            turn.secrets.note(message := text_of(event.get("user_message")))
            job = cron_jobs.ticking(self._profile.home, session)
            offset = utc_offset(self._profile.moment(at))
            turn.message, turn.tick = cron_jobs.opened(job, message, offset)
            turn.parent = _text(event, "parent_session_id")
            turn.begun = True
            self._current[session] = self._key(event)
            self._recall(session, event.get("conversation_history") or ())

    def _recall(self, session: str, messages: Sequence[Json]) -> None:
        """Learn the credentials that a session showed while another process had it."""
        if len(messages) > 1 and session not in self._recalled:
            self._recalled.add(session)
            with suppress(InvalidError):
                known = chat.SessionFacts(secrets=self._profile.secrets)
                chat.turns_of(session, messages[-_RECALLED_MESSAGES:], session=known)

    def amend_tick(self, at: float, event: Event) -> None:
        """Take in what only a tick's first request shows. Kata queues this event itself."""
        if (turn := self._turn(at, event)) and turn.tick:
            turn.tick = replace(turn.tick, **event["changes"])

    def post_api_request(self, at: float, event: Event) -> None:
        if not (turn := self._turn(at, event)):
            return
        request = _text(event, "api_request_id")
        tokens = _number(_part(event.get("usage"), "total_tokens"))
        seconds = _number(event.get("api_duration"))
        turn.requests[request] = (int(tokens) if tokens else None, seconds and seconds * 1000)
        said = event.get("assistant_message")
        calls = _part(said, "tool_calls") or ()
        for position, call in enumerate(calls):
            turn.order[request, str(_part(call, "id"))] = position
        if turn.tick:
            turn.reply = None if calls else text_of(_part(said, "content"))
            turn.answered = not calls and event.get("response_model") == STAND_IN

    def post_tool_call(self, at: float, event: Event) -> None:
        if not (turn := self._turn(at, event)):
            return
        tool = _text(event, "tool_name")
        call_id = _text(event, "tool_call_id") or f"{at:.6f}.{len(turn.calls)}"
        request = _text(event, "api_request_id") or call_id
        call = captured(call_id, tool, event.get("args"), event.get("result"), request)
        turn.secrets.note_call(call, event.get("args"), event.get("result"))
        schema = self._profile.catalog.peek(tool) if self._profile.catalog else None
        digest = schema_digest(schema) if schema else None
        if digest:
            turn.schemas[digest] = schema
        ok = call.ok and event.get("status") != "blocked"
        duration_ms = _number(event.get("duration_ms")) or 0.0
        call = replace(call, ok=ok, at=at, duration_ms=duration_ms, schema=digest)
        offset = utc_offset(self._profile.moment(at))
        turn.calls.append(replace(call, folder=event.get("kata_folder"), utc_offset=offset))
        turn.chars += len(call.result) + len(str(call.args))
        if turn.chars > TURN_CHARS:
            if turn.begun:
                self._keep(replace(turn))
            turn.calls, turn.chars, turn.at, turn.tick = [], 0, at, None

    def on_session_end(self, at: float, event: Event) -> None:
        key = self._key(event)
        key = key if key in self._open else self._current.get(_text(event, "session_id"), "")
        if turn := self._open.get(key):
            turn.begun = True
        self._close(key)

    def close_idle(self, now: float) -> None:
        for key in [key for key, turn in self._open.items() if now - turn.last >= ABANDONED_S]:
            self._close(key)

    def _key(self, event: Event) -> str:
        session = _text(event, "session_id")
        return _text(event, "turn_id") or self._current.get(session, session)

    def _turn(self, at: float, event: Event) -> OpenTurn | None:
        """Return the event's turn. A call inside `execute_code` has no ids, and so has none."""
        key, session = self._key(event), _text(event, "session_id")
        if key not in self._open:
            if not session:
                return None
            secrets, is_withheld = Secrets(self._profile.secrets), self._profile.is_withheld
            self._open[key] = OpenTurn(session, at, at, secrets=secrets, is_withheld=is_withheld)
            self._current.setdefault(session, key)
        self._open[key].last = at
        return self._open[key]

    def _close(self, key: str) -> None:
        if turn := self._open.pop(key, None):
            if self._current.get(turn.session) == key:
                del self._current[turn.session]
            if turn.begun:
                self._keep(turn)


def _text(event: Event, name: str) -> str:
    return str(event.get(name) or "")


def _number(value: object) -> float | None:
    return (
        float(value) if isinstance(value, int | float) and 0 <= value < _LARGEST_MEASURE else None
    )


def _part(value: object, name: str) -> Any:
    return value.get(name) if isinstance(value, Mapping) else getattr(value, name, None)
