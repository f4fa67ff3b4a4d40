"""Reads requests and makes responses, in the shapes of the four APIs that Hermes speaks.

They are chat completions, Anthropic's messages, OpenAI's responses and Bedrock's Converse.
"""

import json
from collections.abc import Mapping
from types import SimpleNamespace as Part
from typing import Any

from ..events.prompts import STAND_IN, standing_instructions
from ..model.history import Args
from ..redaction.capture import digest

Request = Mapping[str, Any]
_SYSTEM_ROLES = ("system", "developer")


def standing(request: Request) -> str:
    """Return a digest that differs between two ticks only if their standing instructions do."""
    return digest(standing_instructions(_system_prompt(request)))


def _system_prompt(request: Request) -> str:
    """Return the system prompt of a request, wherever its API keeps it."""
    if prompt := request.get("system") or request.get("instructions"):
        return text_in(prompt)
    first: Any = next(iter(request.get("messages") or ()), {})
    return text_in(first.get("content")) if first.get("role") in _SYSTEM_ROLES else ""


def text_in(content: Any) -> str:
    """Return the text of a message's content, which is a string or a list of blocks."""
    if isinstance(content, list):
        return "\n".join(block["text"] for block in content if "text" in block)
    return str(content or "")


def calling(calls: Mapping[str, tuple[str, Args]]) -> Part:
    """Return a response that makes these calls. Each is a tool and its arguments, under its id."""
    tool_calls, blocks, items = [], [], []
    for call_id, (tool, args) in calls.items():
        text = json.dumps(dict(args))
        function = Part(name=tool, arguments=text)
        tool_calls.append(Part(id=call_id, type="function", function=function))
        blocks.append(Part(type="tool_use", id=call_id, name=tool, input=json.loads(text)))
        items.append(Part(type="function_call", call_id=call_id, name=tool, arguments=text))
    message = Part(role="assistant", content=None, tool_calls=tool_calls)
    return _response(Part(finish_reason="tool_calls", message=message), "tool_use", blocks, items)


def saying(text: str) -> Part:
    """Return a response that ends the turn with this reply."""
    message = Part(role="assistant", content=text, tool_calls=None)
    block = Part(type="text", text=text)
    said = [Part(type="output_text", text=text)]
    item = Part(type="message", role="assistant", status="completed", content=said)
    return _response(Part(finish_reason="stop", message=message), "end_turn", [block], [item])


def _response(choice: Part, stop_reason: str, blocks: list[Part], items: list[Part]) -> Part:
    """Return one object that reads as a response of every API."""
    return Part(
        model=STAND_IN,
        usage=None,  # so that Hermes counts no request for it
        choices=[choice],
        stop_reason=stop_reason,
        content=blocks,
        status="completed",
        output=items,
    )
