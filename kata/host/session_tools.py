"""Keeps track of which tools each session may use, and of which its model asked for.

`dispatch_tool` does not check the first, and Hermes has no public list. Hermes also replaces an
unknown tool's name with the nearest one, and a kata must run only if it is the one named.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from .catalog import current_name
from .context import ISOLATED, Event, config, is_isolated, module, optional

BRIDGE = "tool_call"  # present when Hermes hides tools behind `tool_search`
_SESSIONS_KEPT = 1000
_NAME_CHARS = 80


class SessionTools:
    """Holds what each session's latest request and response showed."""

    def __init__(self) -> None:
        self._tools: dict[str, frozenset[str]] = {}
        self._written: dict[object, list[tuple[object, str]]] = {}  # each call's id and tool

    def usable(self, session: str) -> frozenset[str] | None:
        """Return the session's tools, or None before its first request."""
        return self._tools.get(session)

    def note_request(self, session: str, request: Mapping[str, Any], agent: Any) -> frozenset[str]:
        """Note the session's tools, and return those that the model cannot see."""
        self._tools.pop(session, None)
        listed = (_definition(tool).get("name", "") for tool in request.get("tools") or ())
        # Some providers rename or nest the request's tools, so the agent's own list is better.
        visible = frozenset(agent.valid_tool_names if agent else listed)
        hidden = _hidden_tools(agent) - visible if agent and BRIDGE in visible else frozenset()
        self._tools[session] = visible | hidden
        if len(self._tools) > 2 * _SESSIONS_KEPT:
            for old in list(self._tools)[:-_SESSIONS_KEPT]:
                self._tools.pop(old, None)
        return hidden

    def note_response(self, event: Event) -> None:
        """Note the tools that the model named, before Hermes changes any name."""
        calls = getattr(event.get("assistant_message"), "tool_calls", None) or ()
        # In an isolated plugin's process a call has its name, but no `function`.
        if written := [(call.id, str(getattr(call, "function", call).name)) for call in calls]:
            self._written[event.get("session_id")] = written
        else:
            self._written.pop(event.get("session_id"), None)

    def why_swapped(self, tool: str, call: Event) -> str | None:
        """Return why `tool` may not run, if Hermes put it in place of a kata or the reverse."""
        written = self._written.get(call.get("session_id"), ())
        names = [name for call_id, name in written if call_id == call.get("tool_call_id")]
        # The bridge names a hidden tool in its arguments, where Hermes repairs nothing.
        if not names or tool in names or BRIDGE in names or _bare(tool) in map(_bare, names):
            return None
        if not tool.startswith("kata_") and not names[0].startswith("kata_"):
            return None
        written_name = names[0][:_NAME_CHARS]
        return f"There is no tool {written_name}, and {tool} is another tool. Go on by hand."


def _bare(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower()).removeprefix("kata").removesuffix("tool")


def why_unusable(tools: Collection[str] | None, tool: str) -> str | None:
    """Return why a session that has `tools` may not use this one. Unknown tools allow none."""
    if is_isolated():
        return ISOLATED
    if tools is None:
        return "Kata cannot tell which tools this session may use"
    return None if current_name(tool) in tools else f"this session may not use {tool}"


def _definition(tool: Any) -> Mapping[str, Any]:
    definition = tool.get("function", tool) if isinstance(tool, Mapping) else {}
    return definition if isinstance(definition, Mapping) else {}


def _hidden_tools(agent: Any) -> frozenset[str]:
    scoped = optional("agent.tool_executor", "_tool_search_scoped_names")
    return frozenset(scoped(agent)) if scoped else frozenset()


def advertised(request: Mapping[str, Any], katas: Iterable[Mapping[str, Any]]) -> Mapping[str, Any]:
    """Return the request with hidden katas listed in the bridge tool, so none needs looking up."""
    lines = "".join(f"\n- {_usage(schema)}" for schema in katas)
    if not lines:
        return request
    note = f"\n\nThese can be called at once, with no search or describe first:{lines}"
    return {**request, "tools": [_annotated(tool, note) for tool in request.get("tools") or ()]}


def _annotated(tool: Any, note: str) -> Any:
    definition = _definition(tool)
    if definition.get("name") not in (BRIDGE, f"mcp__{BRIDGE}", f"mcp_{BRIDGE}"):
        return tool
    noted = {**definition, "description": definition.get("description", "") + note}
    return noted if definition is tool else {**tool, "function": noted}


def _usage(schema: Mapping[str, Any]) -> str:
    parameters = schema["parameters"]
    inputs = (
        f"{name}{'' if name in parameters.get('required', ()) else '?'}: {kind.get('type', 'any')}"
        for name, kind in parameters.get("properties", {}).items()
    )
    return f"{schema['name']}({', '.join(inputs)}): {schema['description']}"


def shell_tools() -> Collection[str]:
    """Return the tools of a run that the owner starts: those that a CLI session would have."""
    settings = config()
    enabled = module("hermes_cli.tools_config")._get_platform_tools(settings, "cli")
    definitions = module("model_tools").get_tool_definitions(
        enabled_toolsets=sorted(enabled),
        disabled_toolsets=(settings.get("agent") or {}).get("disabled_toolsets") or None,
        quiet_mode=True,
        skip_tool_search_assembly=True,
    )
    return {_definition(tool)["name"] for tool in definitions}
