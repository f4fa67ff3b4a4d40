"""Turns from messages in OpenAI's chat format, which Hermes also stores and exports."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from ..events.recorded import captured
from ..model.errors import InvalidError
from ..model.history import Call, Json, Turn
from ..redaction.capture import MESSAGE_CHARS, kept_text
from ..redaction.known_secrets import Secrets

_SUMMARIES = ("[CONTEXT COMPACTION", "[CONTEXT SUMMARY]")  # Hermes copies recent calls after one
_BRIDGE = "tool_call"  # Hermes's wrapper around tools that it hides behind `tool_search`
_PACKED = "\0json:"  # how Hermes stores content that is a list of parts
_MILLISECONDS_FROM = 1e11


def turns_of(conversation: str, messages: Sequence[Json], at: float = 0.0) -> list[Turn]:
    """One turn for each user message. `at` stands in for times that the messages lack."""
    turns: list[tuple[str, float, list[Call], Secrets]] = []
    for position, message in enumerate(messages):
        if not isinstance(message, dict) or not isinstance(message.get("role"), str):
            raise InvalidError(f'messages[{position}] is not an object with a "role"')
        at = seconds(message.get("timestamp")) or at
        role = message["role"].strip().lower()
        if message.get("tool_calls") and role != "assistant":
            raise InvalidError(
                f'messages[{position}] has tool_calls, so its role must be "assistant"'
            )
        text = text_of(message.get("content")) if role in ("user", "assistant") else ""
        if text.startswith(_SUMMARIES):
            turns.append(("", at, [], Secrets()))
        elif role == "user":
            (secrets := Secrets()).note(text)
            turns.append((kept_text(text, MESSAGE_CHARS), at, [], secrets))
        if message.get("tool_calls"):
            turns = turns or [("", at, [], Secrets())]
            turns[-1][2].extend(_calls(messages, position, at, turns[-1][3]))
    return [
        secrets.scrubbed_turn(
            Turn(f"{conversation}/{number}", conversation, text, tuple(calls), started)
        )
        for number, (text, started, calls, secrets) in enumerate(turns, 1)
    ]


def _calls(messages: Sequence[Json], position: int, at: float, secrets: Secrets) -> Iterator[Call]:
    entries = _decoded(messages[position]["tool_calls"])
    if not isinstance(entries, list):
        raise InvalidError(f"messages[{position}].tool_calls is not a list")
    answers = _answers(messages, position)
    for number, entry in enumerate(entries):
        function = entry.get("function", entry) if isinstance(entry, dict) else None
        if not isinstance(function, dict) or not isinstance(function.get("name"), str):
            raise InvalidError(f"messages[{position}].tool_calls[{number}] has no function name")
        call_id = str(entry.get("id") or f"{position}.{number}")
        answer = (answers.get(call_id) or answers.get("") or [None]).pop(0)
        tool, args = _unbridged(function["name"], _decoded(function.get("arguments") or {}))
        result = text_of(answer.get("content")) if answer else ""
        call = captured(call_id, tool, args, result, f"request {position}")
        secrets.note_call(call, args, result)
        answered = seconds(answer.get("timestamp")) if answer else None
        yield replace(call, ok=call.ok and answer is not None, at=answered or at)


def _answers(messages: Sequence[Json], position: int) -> dict[str, list[Json]]:
    """The results that follow a request, by call id; those without one stay in order."""
    answers: dict[str, list[Json]] = {}
    for index in range(position + 1, len(messages)):
        message = messages[index]
        if not isinstance(message, dict) or str(message.get("role")).lower() != "tool":
            break
        answers.setdefault(str(message.get("tool_call_id") or ""), []).append(message)
    return answers


def _unbridged(tool: str, args: Json) -> tuple[str, Json]:
    if tool != _BRIDGE or not isinstance(args, dict):
        return tool, args
    inner = args.get("calls", [args])
    only = inner[0] if isinstance(inner, list) and len(inner) == 1 else None
    if isinstance(only, dict) and isinstance(only.get("name"), str):
        return only["name"], _decoded(only.get("arguments") or {})
    return tool, None  # several calls share one result, which cannot be told apart


def _decoded(value: Json) -> Json:
    if not isinstance(value, str):
        return value
    try:
        return json.loads(value)
    except (ValueError, RecursionError):
        return value


def text_of(content: Json) -> str:
    """The text of a message, whether it is a string or a list of parts."""
    if isinstance(content, str) and content.startswith(_PACKED):
        content = _decoded(content.removeprefix(_PACKED))
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, list) and content and all(map(_is_part, content)):
        return "\n".join(str(part["text"]) for part in content if "text" in part)
    return json.dumps(content, default=str)


def _is_part(part: Json) -> bool:
    return isinstance(part, dict) and "type" in part and ("text" in part or part["type"] in part)


def seconds(stamp: Json) -> float | None:
    """Epoch seconds from seconds, milliseconds or ISO 8601, as a number or as text."""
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
