"""Keeps Hermes's registry, and an open chat's list of tools, in step with the active katas."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from .context import TOOLSET, loaded, optional

Schema = Mapping[str, Any]
# A terminal chat fixes its toolsets as it starts, and a toolset without a tool does not exist.
_PLACEHOLDER = {"name": "kata", "description": "No kata is active.", "parameters": {}}


class Toolset:
    def __init__(self, ctx: Any, run: Callable[[str, Any, Mapping[str, Any]], str]) -> None:
        self._ctx, self._run = ctx, run
        self._held: dict[str, tuple[Schema, Callable[[], None]]] = {}
        self._listed: list[Schema] | None = None  # when the terminal's agent last made its list

    def __contains__(self, tool: object) -> bool:
        return tool in self._held

    def hold(self, schemas: Iterable[Schema]) -> None:
        """Register these tools and no others."""
        wanted = {schema["name"]: schema for schema in schemas} or {"kata": _PLACEHOLDER}
        for name, (schema, dispose) in list(self._held.items()):
            if wanted.get(name) != schema:
                dispose()
                del self._held[name]
        for name, schema in wanted.items():
            if name not in self._held:
                self._held[name] = (schema, self._register(name, schema))
        if self._listed is None:
            self._listed = list(wanted.values())

    def renew_chat(self, session: str) -> None:
        """Renew a terminal's tools as a conversation begins, when no cached prompt is lost by it.

        A terminal keeps one agent through `/new`, with the list that it made for its first message.
        """
        terminal = getattr(getattr(self._ctx, "_manager", None), "_cli_ref", None)
        agent: Any = getattr(terminal, "agent", None)
        schemas = [schema for schema, _ in list(self._held.values())]
        if schemas == self._listed or getattr(agent, "session_id", None) != session:
            return
        name = "refresh_agent_mcp_tools"
        if refresh := optional("tools.mcp_tool_agent", name) or optional("tools.mcp_tool", name):
            # Hermes 0.19 compares only names, and would keep the schema of a kata's old version.
            agent.tools = [tool for tool in agent.tools if tool["function"]["name"] not in self]
            refresh(agent)
            self._listed = schemas

    def _register(self, name: str, schema: Schema) -> Callable[[], None]:
        """Register a tool, and return the way to take it back."""

        def handler(args: Any, **call: Any) -> str:  # Hermes 0.19 finds its owner by its globals
            return self._run(name, args, call)

        handle = self._ctx.register_tool(
            name=name,
            toolset=TOOLSET,
            schema=schema,
            handler=handler,
            check_fn=_has_active_katas if schema is _PLACEHOLDER else None,
            description=schema["description"],
        )
        if hasattr(handle, "dispose"):
            return handle.dispose  # type: ignore[no-any-return]

        def deregister() -> None:
            registry = loaded("tools.registry", "registry")
            if getattr(registry.get_entry(name), "handler", None) is handler:
                registry.deregister(name)

        return deregister


def _has_active_katas() -> bool:
    """Hide the placeholder. Hermes logs this function's name as the reason."""
    return False
