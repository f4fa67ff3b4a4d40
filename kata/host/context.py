"""One face for the plugin context of Hermes 0.19 and 0.22."""

import inspect
import os
import sys
from collections.abc import Callable, Mapping
from contextvars import ContextVar, copy_context
from datetime import tzinfo
from importlib import import_module
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from ..settings import PARSERS, written_in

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
    """One of Hermes's, however this Hermes spells it. Raises ImportError."""
    nested = f"{_PACKAGE}.{name}"
    if found := sys.modules.get(nested):
        return found
    try:
        return import_module(name)
    except ModuleNotFoundError:
        return import_module(nested)


def loaded(source: str, name: str) -> Any:
    """A host function if its module is in use already; importing some of them takes seconds."""
    return getattr(sys.modules.get(source) or sys.modules.get(f"{_PACKAGE}.{source}"), name, None)


def optional(source: str, name: str) -> Any:
    try:
        return getattr(module(source), name, None)
    except ImportError:
        return None


def poll(hook: str, **event: Any) -> list[Any]:
    """What every plugin answers to a hook, in their order."""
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
    """The one that Hermes schedules by, or None where that is the system's."""
    configured = optional("hermes_time", "get_timezone")
    return configured() if configured else None


def is_withheld(reply: str) -> bool:
    """Return whether this Hermes takes a job's reply for silence, and delivers nothing."""
    is_silence = optional("cron.scheduler", "_is_cron_silence_response")
    return bool(is_silence and is_silence(reply))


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
    for key in ("plugins", "entries", PLUGIN):
        section = section.get(key) if isinstance(section, Mapping) else None
    written = written_in(section)  # with any misspelt keys
    if hasattr(ctx, "get_config"):
        return {**written, **{key: ctx.get_config(key) for key in PARSERS}}
    return written


def in_background_review() -> bool:
    """Hermes's review fires tool hooks under the user's session id."""
    is_review = loaded("tools.skill_provenance", "is_background_review")
    return bool(is_review and is_review())


def calling_agent(session: str) -> Any:
    """The agent whose loop this thread is in, if any. Hermes hands it to no plugin."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if "agent" in (*frame.f_code.co_varnames, *frame.f_code.co_cellvars):
            agent = frame.f_locals.get("agent")
            if getattr(agent, "session_id", None) == session and hasattr(agent, "valid_tool_names"):
                return agent
    return None


def is_local() -> bool:
    return os.environ.get("TERMINAL_ENV", "local") == "local"


def session_folder(task: str | None) -> str | None:
    """Where the session's next command runs. None for a remote terminal that has run none yet."""
    recorded = loaded(_TERMINAL, "get_session_cwd")
    if recorded and (folder := recorded(_folder_key(task)) or recorded(task)):
        return str(folder)
    first = loaded("agent.runtime_cwd", "resolve_agent_cwd") or os.getcwd
    return os.path.abspath(first()) if is_local() else None


def mover(task: str | None) -> Callable[[str | None], None]:
    """A way to move the session, which on the way back leaves Hermes's records as they were."""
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
    """Registering a command makes Hermes 0.19 import its terminal UI, which takes 0.1 s."""
    return sys.argv[1:2] not in _NO_CHAT or bool(loaded("hermes_cli.commands", "resolve_command"))
