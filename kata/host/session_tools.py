"""Which tools a session may use. `dispatch_tool` does not ask, and Hermes has no public list."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from .context import config, module, optional

BRIDGE = "tool_call"  # present when Hermes hides tools behind `tool_search`
_SESSIONS_KEPT = 1000


class Reach:
    """Each session's tools, as of its latest model request."""

    def __init__(self) -> None:
        self._tools: dict[str, frozenset[str]] = {}

    def of(self, session: str) -> frozenset[str] | None:
        return self._tools.get(session)

    def observe(self, session: str, request: Mapping[str, Any], agent: Any) -> frozenset[str]:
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


def _definition(tool: Any) -> Mapping[str, Any]:
    definition = tool.get("function", tool) if isinstance(tool, Mapping) else {}
    return definition if isinstance(definition, Mapping) else {}


def _hidden_tools(agent: Any) -> frozenset[str]:
    scoped = optional("agent.tool_executor", "_tool_search_scoped_names")
    return frozenset(scoped(agent)) if scoped else frozenset()


def advertised(request: Mapping[str, Any], katas: Iterable[Mapping[str, Any]]) -> Mapping[str, Any]:
    """The request, with hidden katas spelled out in the bridge tool, so none needs looking up."""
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
    """The tools of a run that the owner starts: those that the profile gives to a CLI session."""
    settings = config()
    enabled = module("hermes_cli.tools_config")._get_platform_tools(settings, "cli")
    definitions = module("model_tools").get_tool_definitions(
        enabled_toolsets=sorted(enabled),
        disabled_toolsets=(settings.get("agent") or {}).get("disabled_toolsets") or None,
        quiet_mode=True,
        skip_tool_search_assembly=True,
    )
    return {_definition(tool)["name"] for tool in definitions}
