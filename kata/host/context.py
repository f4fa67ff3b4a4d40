"""Reaches into Hermes for its modules, settings and folders, alike on 0.19 and 0.22."""

import inspect
import os
import sys
from collections.abc import Callable, Mapping
from contextvars import ContextVar, copy_context
from datetime import tzinfo
from functools import partial
from importlib import import_module
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from ..settings import PARSERS, written_in

Event = Mapping[str, Any]  # the keywords that Hermes gives a hook, a middleware or a handler
Move = Callable[[str | None], None]

PLUGIN = "kata"
TOOLSET = "kata"
HOOKS = (
    "pre_tool_call",
    "post_tool_call",
    "pre_llm_call",
    "post_api_request",
    "api_request_error",
    "transform_llm_output",
    "pre_gateway_dispatch",
    "on_session_start",
    "on_session_end",
)
# The tools that run code, each with the argument that holds it.
RUNS_CODE = {
    "terminal": "command",
    "execute_code": "code",
    "process": "data",
    "process_manage": "data",
}
# True while Kata itself runs a hook to hear the other plugins. Its own callback then says OWN_TURN.
POLLING: ContextVar[bool] = ContextVar("kata_polling", default=False)
OWN_TURN = {"kata": "polled"}
ISOLATED = (
    "plugins.isolation is host, so Kata runs outside Hermes, where it sees neither the session's "
    "tools nor other guards. Set plugins.isolation to in_process in config.yaml to run katas"
)
_PACKAGE = "hermes_agent"  # newer source trees keep all of Hermes under it
_TERMINAL = "tools.terminal_tool"
_NO_CHAT = (["-z"], ["--oneshot"], [PLUGIN])  # first words of `hermes` that open none


def module(name: str) -> Any:
    """Import one of Hermes's modules, however this Hermes spells it, or raise ImportError."""
    nested = f"{_PACKAGE}.{name}"
    if found := sys.modules.get(nested):
        return found
    try:
        return import_module(name)
    except ModuleNotFoundError:
        return import_module(nested)


def loaded(source: str, name: str) -> Any:
    """Return a name from a module that is loaded already, or None. An import can take seconds."""
    return getattr(sys.modules.get(source) or sys.modules.get(f"{_PACKAGE}.{source}"), name, None)


def optional(source: str, name: str) -> Any:
    """Return a name from one of Hermes's modules, or None if this Hermes lacks it."""
    try:
        return getattr(module(source), name, None)
    except ImportError:
        return None


def poll(hook: str, **event: Any) -> list[Any]:
    """Return what every plugin answers to a hook, in their order."""
    if is_isolated():  # asking would load them all a second time, in this process
        return []
    token = POLLING.set(True)
    try:
        return list(module("hermes_cli.plugins").invoke_hook(hook, **event))
    finally:
        POLLING.reset(token)


def is_isolated() -> bool:
    return os.environ.get("HERMES_PLUGIN_HOST_PROCESS") == "1"


def home() -> Path:
    return Path(module("hermes_constants").get_hermes_home())


def time_zone() -> tzinfo | None:
    """Return the zone that Hermes schedules by, or None where that is the system's."""
    configured = optional("hermes_time", "get_timezone")
    return configured() if configured else None


def is_withheld(reply: str) -> bool:
    """Return whether this Hermes takes a job's reply for silence, and delivers nothing."""
    is_silence = optional("cron.scheduler", "_is_cron_silence_response")
    return bool(is_silence and is_silence(reply))


def database_path() -> Path:
    """Return where `plugin_db` puts the file, so that upgrading Hermes loses nothing."""
    return home() / "plugin-data" / PLUGIN / "data.db"


def database_opener() -> Callable[[], Connection] | None:
    """Return `plugin_db` bound to this profile. Unbound, it follows whichever is active."""
    plugin_db = optional("plugins.plugin_storage", "plugin_db")
    context = copy_context()
    return (lambda: context.copy().run(plugin_db, PLUGIN)) if plugin_db else None


def config() -> Mapping[str, Any]:
    read = optional("hermes_cli.config", "load_config_readonly")
    return (read() or {}) if read else {}


def raw_settings(ctx: Any = None) -> Mapping[str, Any]:
    section: Any = config()
    for key in ("plugins", "entries", PLUGIN):
        section = section.get(key) if isinstance(section, Mapping) else None
    written = written_in(section)  # with any misspelt keys
    if hasattr(ctx, "get_config"):
        return {**written, **{key: ctx.get_config(key) for key in PARSERS}}
    return written


def in_background_review() -> bool:
    """Return whether this is Hermes's review, which fires hooks under the user's session id."""
    is_review = loaded("tools.skill_provenance", "is_background_review")
    return bool(is_review and is_review())


def calling_agent(session: str) -> Any:
    """Return the agent whose loop this thread is in, if any. Hermes hands it to no plugin."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if "agent" in (*frame.f_code.co_varnames, *frame.f_code.co_cellvars):
            agent = frame.f_locals.get("agent")
            if getattr(agent, "session_id", None) == session and hasattr(agent, "valid_tool_names"):
                return agent
    return None


def _is_local() -> bool:
    return os.environ.get("TERMINAL_ENV", "local") == "local"


def session_folder(task: str | None) -> str | None:
    """Return where the next command runs, or None for a remote terminal that has run none."""
    recorded = loaded(_TERMINAL, "get_session_cwd")
    if recorded and (folder := recorded(_folder_key(task)) or recorded(task)):
        return str(folder)
    first = loaded("agent.runtime_cwd", "resolve_agent_cwd") or os.getcwd
    return os.path.abspath(first()) if _is_local() else None


def folder_of(task: str | None) -> tuple[Callable[[], str | None], Move, bool]:
    """Return how to read the session's folder, how to change it, and whether it is local."""
    return partial(session_folder, task), _mover(task), _is_local()


def _mover(task: str | None) -> Move:
    """Return a way to move the session. Moving back restores Hermes's records as they were."""
    left: dict[str | None, dict[str, str | None]] = {}

    def move(folder: str | None) -> None:
        terminal = module(_TERMINAL)
        # The terminal goes by the first record, and the file tools by the second.
        keys = (_folder_key(task) or "default", task or "default")
        if not (records := left.pop(folder, None)):
            left[session_folder(task)] = {key: terminal.get_session_cwd(key) for key in keys}
        for key, value in (records or dict.fromkeys(keys, folder)).items():
            terminal.clear_session_cwd(key)
            terminal.record_session_cwd(key, value)
        name = "get_active_env"
        shell = loaded(_TERMINAL, name) or loaded(f"{_TERMINAL}_lifecycle", name)
        if folder and shell and (live := shell(task)):
            live.cwd = folder  # a search starts from here, whatever the records say

    return move


def _folder_key(task: str | None) -> str | None:
    name = "get_current_session_key"
    key = loaded("tools.approval_context", name) or loaded("tools.approval", name)
    return (key and key(default="")) or task


def may_chat() -> bool:
    """Return whether `/kata` could be typed. Registering it makes Hermes 0.19 take 0.1 s more."""
    return sys.argv[1:2] not in _NO_CHAT or bool(loaded("hermes_cli.commands", "resolve_command"))
