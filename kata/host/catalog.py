"""Hermes's tool registry, which is empty in the CLI and the dashboard until it is loaded."""

from typing import Any

from .context import loaded, optional


class Catalog:
    def __init__(self) -> None:
        self._connected = False

    def peek(self, tool: str) -> Any:
        """The tool's schema if this process has it now. None says nothing about other processes."""
        registry = loaded("tools.registry", "registry")
        return registry.get_schema(tool) if registry else None

    def find(self, tool: str, *, connect: bool = False) -> Any:
        """The tool's schema, loading Hermes's tools first; MCP servers start only if asked to."""
        if self.peek(tool) is None:
            optional("model_tools", "registry")
        if self.peek(tool) is None and connect and tool.startswith("mcp_") and not self._connected:
            self._connected = True
            discover = optional("tools.mcp_tool_discovery", "discover_mcp_tools")
            discover = discover or optional("tools.mcp_tool", "discover_mcp_tools")
            if discover:
                discover()
        return self.peek(tool)
