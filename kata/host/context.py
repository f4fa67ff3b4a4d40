"""One face for the plugin context of Hermes 0.19 and 0.22."""

import sys
from collections.abc import Callable, Mapping
from contextvars import ContextVar, copy_context
from datetime import tzinfo
from importlib import import_module
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from ..settings import PARSERS

PLUGIN = "kata"
TOOLSET = "kata"
RUNS_CODE = {"terminal": "command", "execute_code": "code", "process": "data"}
# True while Kata itself runs the `pre_tool_call` hooks, its own among them.
POLLING: ContextVar[bool] = ContextVar("kata_polling", default=False)


def loaded(module: str, name: str) -> Any:
    """A host function if its module is in use already; importing some of them takes seconds."""
    return getattr(sys.modules.get(module), name, None)


def optional(module: str, name: str) -> Any:
    try:
        return getattr(import_module(module), name, None)
    except ImportError:
        return None


def home() -> Path:
    return Path(import_module("hermes_constants").get_hermes_home())


def time_zone() -> tzinfo | None:
    """The one that Hermes schedules by, or None where that is the system's."""
    configured = optional("hermes_time", "get_timezone")
    return configured() if configured else None


def database_path() -> Path:
    """Where `plugin_db` puts it, so that upgrading Hermes loses nothing."""
    return home() / "plugin-data" / PLUGIN / "data.db"


def database_opener() -> Callable[[], Connection] | None:
    """`plugin_db` follows the profile that is active when it is called, so bind it to this one."""
    plugin_db = optional("plugins.plugin_storage", "plugin_db")
    context = copy_context()
    return (lambda: context.copy().run(plugin_db, PLUGIN)) if plugin_db else None


def config() -> Mapping[str, Any]:
    read = optional("hermes_cli.config", "load_config_readonly")
    return (read() or {}) if read else {}


def raw_settings(ctx: Any = None) -> Mapping[str, Any]:
    section: Any = config()
    for key in ("plugins", "entries", PLUGIN, "settings"):
        section = section.get(key) if isinstance(section, Mapping) else None
    written = section if isinstance(section, Mapping) else {}  # with any misspelt keys
    if hasattr(ctx, "get_config"):
        return {**written, **{key: ctx.get_config(key) for key in PARSERS}}
    return written


def in_background_review() -> bool:
    """Hermes's review fires tool hooks under the user's session id."""
    is_review = loaded("tools.skill_provenance", "is_background_review")
    return bool(is_review and is_review())


def register_command(ctx: Any, handler: Callable[[str], str], **described: str) -> None:
    """To check the name, Hermes 0.19 imports its whole terminal UI: 0.1 s on every one-shot run."""
    commands = getattr(getattr(ctx, "_manager", None), "_plugin_commands", None)
    if commands is None or hasattr(ctx, "on_unload") or "hermes_cli.commands" in sys.modules:
        ctx.register_command(PLUGIN, handler, **described)
    else:
        commands[PLUGIN] = {"handler": handler, "plugin": ctx.manifest.name, **described}


def register_tool(ctx: Any, schema: Mapping[str, Any], handler: Any) -> Callable[[], None]:
    """Returns the way to take the tool back."""
    name = schema["name"]
    handle = ctx.register_tool(
        name=name,
        toolset=TOOLSET,
        schema=schema,
        handler=handler,
        description=schema["description"],
    )
    if hasattr(handle, "dispose"):
        return handle.dispose  # type: ignore[no-any-return]

    def deregister() -> None:
        registry = loaded("tools.registry", "registry")
        if getattr(registry.get_entry(name), "handler", None) is handler:
            registry.deregister(name)

    return deregister
