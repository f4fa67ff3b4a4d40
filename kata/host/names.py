"""Hermes replaces an unknown tool's name with the nearest one. A kata must be the one named."""

import re
from collections.abc import Mapping
from typing import Any

from .session_tools import BRIDGE


class WrittenNames:
    """What the model wrote in each session's latest reply, read before Hermes changes it."""

    def __init__(self) -> None:
        self._sessions: dict[object, list[tuple[object, str]]] = {}

    def note(self, event: Mapping[str, Any]) -> None:
        calls = getattr(event.get("assistant_message"), "tool_calls", None) or ()
        # In an isolated plugin's process a call has its name, but no `function`.
        if written := [(call.id, str(getattr(call, "function", call).name)) for call in calls]:
            self._sessions[event.get("session_id")] = written
        else:
            self._sessions.pop(event.get("session_id"), None)

    def refusal(self, tool: str, call: Mapping[str, Any]) -> str | None:
        """Why not to run `tool`, if a kata was swapped for it or it for a kata."""
        written = self._sessions.get(call.get("session_id"), ())
        names = [name for call_id, name in written if call_id == call.get("tool_call_id")]
        # The bridge names a hidden tool in its arguments, where Hermes repairs nothing.
        if not names or tool in names or BRIDGE in names or _bare(tool) in map(_bare, names):
            return None
        if not tool.startswith("kata_") and not names[0].startswith("kata_"):
            return None
        return f"There is no tool {names[0][:80]}, and {tool} is another tool. Go on by hand."


def _bare(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower()).removeprefix("kata").removesuffix("tool")
