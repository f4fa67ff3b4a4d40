"""Looks tools up in Hermes's registry. In the CLI and the dashboard it starts out empty."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from .context import config, loaded, optional

# Hermes 0.22 renamed these, and `dispatch_tool` knows no aliases.
_OTHER_NAMES = {"process": "process_manage", "cronjob": "cronjob_manage"}
_OTHER_NAMES |= {new: old for old, new in _OTHER_NAMES.items()}
# Arguments that every Hermes takes, whether or not it offers them to the model.
_UNLISTED = {"patch": ("mode", "patch"), "terminal": ("notify_on_complete", "watch_patterns")}


def current_name(tool: str) -> str:
    """Return what this Hermes calls a tool that a kata may have learned under another."""
    other = _OTHER_NAMES.get(tool)
    return other if other and not _schema(tool) and _schema(other) else tool


def _schema(tool: str) -> Any:
    registry = loaded("tools.registry", "registry")
    return registry.get_schema(tool) if registry else None


def sizes_by_toolset(tools: Iterable[Mapping[str, Any]]) -> dict[str, dict[str, int]]:
    """Return how many characters each of a request's tools takes, under its toolset's name."""
    registry = loaded("tools.registry", "registry")
    sizes: dict[str, dict[str, int]] = {}
    for tool in tools:
        name = tool.get("function", tool).get("name", "")
        if registry and (toolset := registry.get_toolset_for_tool(name)):
            sizes.setdefault(toolset, {})[name] = len(json.dumps(tool))
    return sizes


class HermesCatalog:
    def __init__(self) -> None:
        self._connected = False

    def peek(self, tool: str) -> Any:
        """Return the tool's schema if this process has it now. Another process may, if not."""
        schema = _schema(current_name(tool))
        if not schema or tool not in _UNLISTED:
            return schema
        listed = schema["parameters"]
        properties = {name: {} for name in _UNLISTED[tool]} | listed["properties"]
        required = [] if tool == "patch" else listed.get("required", [])  # it goes by the mode
        return {**schema, "parameters": {**listed, "properties": properties, "required": required}}

    def find(self, tool: str, *, connect: bool = False) -> Any:
        """Load Hermes's tools and return this one's schema. `connect` starts MCP servers too."""
        if self.peek(tool) is None:
            optional("model_tools", "registry")
        if self.peek(tool) is None and connect and tool.startswith("mcp_") and not self._connected:
            self._connected = True
            discover = optional("tools.mcp_tool_discovery", "discover_mcp_tools")
            discover = discover or optional("tools.mcp_tool", "discover_mcp_tools")
            if discover:
                discover()
        return self.peek(tool)

    def is_gone(self, tool: str) -> bool:
        """Return whether the tool is known to be gone. A server that is down has lost none."""
        registry = loaded("model_tools", "registry")
        if not registry or self.peek(tool):
            return False
        if not tool.startswith("mcp_"):
            return True
        servers = config().get("mcp_servers") or ()
        prefixes = (f"mcp__{re.sub(r'[^A-Za-z0-9_]', '_', str(name))}__" for name in servers)
        prefix = next(filter(tool.startswith, prefixes), None)
        return not prefix or any(name.startswith(prefix) for name in registry.get_all_tool_names())
