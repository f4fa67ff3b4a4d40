"""Reads turns from messages in OpenAI's chat format, which Hermes also stores and exports."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple

from ..events.prompts import ISSUED
from ..events.reading import captured, folder_after
from ..model.errors import InvalidError
from ..model.history import Call, Json, Tick, Turn
from ..model.text import decoded_content, text_of
from ..redaction.known_secrets import Secrets
from . import sessions
from .cron_jobs import CronJob, closed, opened

_SUMMARIES = ("[CONTEXT COMPACTION", "[CONTEXT SUMMARY]")  # Hermes copies recent calls after one
_BRIDGE = "tool_call"  # Hermes's wrapper around tools that it hides behind `tool_search`
_MILLISECONDS_FROM = 1e11


class SessionFacts(NamedTuple):
    """What is known of the messages besides themselves."""

    folder: str | None = None  # where it began
    utc_offset: int | None = None
    job: CronJob | None = None  # that it is a tick of
    record: Mapping[str, Json] = {}  # Hermes's row for it, which has its counts
    secrets: Secrets | None = None  # that other sessions have shown
    is_metered: bool = False  # Hermes counted the tokens of an earlier tick of its job


@dataclass(slots=True)
class _PartialTurn:
    at: float
    secrets: Secrets
    message: str = ""
    tick: Tick | None = None
    reply: str | None = None
    calls: list[Call] = field(default_factory=list)


def turns_of(
    conversation: str,
    messages: Sequence[Json],
    at: float = 0.0,
    session: SessionFacts | None = None,
) -> list[Turn]:
    """Return a turn for each user message. `at` stands in for times that the messages lack."""
    session = session or SessionFacts()
    turns: list[_PartialTurn] = []
    folder, known = session.folder, session.secrets or Secrets()
    tokens = _tokens_a_request(session.record, messages)
    for position, message in enumerate(messages):
        role = _role(message, position)
        at = seconds(message.get("timestamp")) or at
        text = text_of(message.get("content")) if role in ("user", "assistant") else ""
        if text.startswith(_SUMMARIES):
            turns.append(_PartialTurn(at, Secrets(known)))
        elif role == "user":
            asked = opened(None if turns else session.job, text, session.utc_offset)
            turns.append(_PartialTurn(at, Secrets(known), *asked))
            turns[-1].secrets.note(text)
        elif role == "assistant" and turns:
            turns[-1].reply = None if message.get("tool_calls") else text
        if message.get("tool_calls"):
            turns = turns or [_PartialTurn(at, Secrets(known))]
            for call in _calls(messages, position, at, turns[-1].secrets):
                placed = replace(call, folder=folder, utc_offset=session.utc_offset, tokens=tokens)
                turns[-1].calls.append(placed)
                folder = folder_after(turns[-1].calls[-1])
    return [
        _closed(turn, f"{conversation}/{number}", conversation, session)
        for number, turn in enumerate(turns, 1)
    ]


def _role(message: Json, position: int) -> str:
    if not isinstance(message, dict) or not isinstance(message.get("role"), str):
        raise InvalidError(f'messages[{position}] is not an object with a "role"')
    role: str = message["role"].strip().lower()
    if message.get("tool_calls") and role != "assistant":
        raise InvalidError(f'messages[{position}] has tool_calls, so its role must be "assistant"')
    return role


def _tokens_a_request(record: Mapping[str, Json], messages: Sequence[Json]) -> int | None:
    """Return the session's mean, since Hermes keeps no count for a single request."""
    replies = sum(isinstance(one, dict) and one.get("role") == "assistant" for one in messages)
    requests = sessions.counted(record, "api_call_count") or replies
    return sessions.tokens_of(record) // max(1, requests) or None


def _is_answered_by_kata(turn: _PartialTurn, session: SessionFacts) -> bool:
    """Return whether a kata wrote the reply. Hermes counts no request and no token for a kata."""
    if sessions.tokens_of(session.record) or sessions.counted(session.record, "api_call_count"):
        return False
    if not turn.reply or not all(call.id.startswith(ISSUED) for call in turn.calls):
        return False
    return bool(turn.calls) or session.is_metered


def _closed(turn: _PartialTurn, name: str, conversation: str, session: SessionFacts) -> Turn:
    tick = turn.tick
    if tick:
        tick = closed(tick, turn.calls, turn.reply, _is_answered_by_kata(turn, session), None)
        tick = sessions.billed(tick, session.record)
    whole = Turn(name, conversation, turn.message, tuple(turn.calls), turn.at, tick)
    return turn.secrets.scrubbed_turn(whole)


def _calls(messages: Sequence[Json], position: int, at: float, secrets: Secrets) -> Iterator[Call]:
    entries = decoded_content(messages[position]["tool_calls"])
    if not isinstance(entries, list):
        raise InvalidError(f"messages[{position}].tool_calls is not a list")
    answers = _answers(messages, position)
    for number, entry in enumerate(entries):
        function = entry.get("function", entry) if isinstance(entry, dict) else None
        if not isinstance(function, dict) or not isinstance(function.get("name"), str):
            raise InvalidError(f"messages[{position}].tool_calls[{number}] has no function name")
        call_id = str(entry.get("id") or f"{position}.{number}")
        waiting = answers.get(call_id) or answers.get("")
        answer = waiting.pop(0) if waiting else {}
        tool, args = _unbridged(function["name"], decoded_content(function.get("arguments") or {}))
        result = text_of(answer.get("content"))
        call = captured(call_id, tool, args, result, f"request {position}")
        secrets.note_call(call, args, result)
        ended = seconds(answer.get("timestamp")) or at
        took_ms = max(0.0, ended - at) * 1000
        yield replace(call, ok=call.ok and bool(answer), at=ended, duration_ms=took_ms)


def _answers(messages: Sequence[Json], position: int) -> dict[str, list[Json]]:
    """Return the results that follow a request, by call id. Those with no id stay in order."""
    answers: dict[str, list[Json]] = {}
    for index in range(position + 1, len(messages)):
        message = messages[index]
        if not isinstance(message, dict) or str(message.get("role")).strip().lower() != "tool":
            break
        answers.setdefault(str(message.get("tool_call_id") or ""), []).append(message)
    return answers


def _unbridged(tool: str, args: Json) -> tuple[str, Json]:
    """Return the tool and the arguments that a call through Hermes's wrapper stands for."""
    if tool != _BRIDGE or not isinstance(args, dict):
        return tool, args
    inner = args.get("calls", [args])
    only = inner[0] if isinstance(inner, list) and len(inner) == 1 else None
    if isinstance(only, dict) and isinstance(only.get("name"), str):
        return only["name"], decoded_content(only.get("arguments") or {})
    return tool, None  # several calls share one result, which cannot be told apart


def seconds(stamp: Json) -> float | None:
    """Return epoch seconds for seconds, milliseconds or ISO 8601, given as a number or as text."""
    try:
        try:
            number = float(stamp)
        except ValueError:
            number = datetime.fromisoformat(stamp).timestamp()
    except (TypeError, ValueError, OverflowError, OSError):
        return None
    if not math.isfinite(number) or number <= 0:
        return None
    return number / 1000 if number > _MILLISECONDS_FROM else number
