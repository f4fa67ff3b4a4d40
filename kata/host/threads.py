"""Issuing a step as Hermes would issue a call: the session's folder, approvals and interrupts."""

import json
import re
import threading
from collections.abc import Collection, Mapping
from typing import Any

from ..events.results import Result
from ..guard.deadline import Job, Threads
from ..model.run import Action, Dispatcher, Reply
from .catalog import current_name
from .context import loaded, module

_GRACE_S = 3.0
_DEDUPLICATED = ("read_file", "search_files")


def dispatcher(ctx: Any, call: Mapping[str, Any], tools: Collection[str]) -> Dispatcher:
    """`call` holds the keywords that Hermes gave the kata's handler."""
    task = call.get("task_id") or "default"
    ids = {name: call.get(name) for name in ("task_id", "session_id", "user_task")}

    def issue(tool: str, args: Mapping[str, Any]) -> str:
        # Without this, code that a step runs could call tools that the session may not use.
        limits = {"enabled_tools": sorted(tools)} if tool == "execute_code" else {}
        _forget_reads(tool, task)
        try:
            result = ctx.dispatch_tool(current_name(tool), dict(args), **ids, **limits)
        except Exception as error:
            result = {"error": f"{type(error).__name__}: {error}"}
        _forget_reads(tool, task)
        return result if isinstance(result, str) else json.dumps(result, default=str)

    def dispatch(action: Action) -> Reply:
        text = issue(action.tool, action.args)
        if action.tool == "write_file" and "read_file" in tools and _wants_read(Result(text).raw):
            issue("read_file", {"path": action.args["path"]})
            text = issue(action.tool, action.args)
        return Reply(text)

    return dispatch


def _wants_read(result: Any) -> bool:
    """Hermes 0.22 wrote nothing, because the session has never read the file.

    Its refusal stands where the file changed after a read: that write would lose someone's work.
    """
    is_refused = isinstance(result, dict) and result.get("stale_write_blocked")
    return bool(
        is_refused and re.search(r"\b(never|not) read\b|without a full view", result["error"])
    )


def _forget_reads(tool: str, task: str) -> None:
    """Hermes answers a repeated read with a stub, which no later step could take a value from.

    It is forgotten after the step too: the agent may need what the run's report had to cut.
    """
    if tool in _DEDUPLICATED:
        for name in ("reset_file_dedup", "notify_other_tool_call"):
            forget = loaded("tools.file_tools_read_tracking", name)
            if forget := forget or loaded("tools.file_tools", name):
                forget(task)


def threads() -> Threads:
    propagate = module("tools.thread_context").propagate_context_to_thread
    interrupts = module("tools.interrupt")

    def carry(job: Job) -> Job:
        def then_clear() -> None:
            try:
                job()
            finally:  # thread ids are reused, and the next owner must not be interrupted
                interrupts.set_interrupt(False, threading.get_ident())

        return propagate(then_clear)  # type: ignore[no-any-return]

    def cancel(worker: threading.Thread) -> None:
        interrupts.set_interrupt(True, worker.ident)
        worker.join(_GRACE_S)
        if not worker.is_alive():
            interrupts.set_interrupt(False, worker.ident)

    return Threads(carry, interrupts.is_interrupted, cancel)
