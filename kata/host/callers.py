"""Describes the agent and the owner as callers of a kata, and issues their steps.

`dispatch_tool` skips Hermes's hooks, toolset limits and interrupts. A caller puts them back.
"""

import json
import re
import threading
import uuid
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from ..events.results import Result
from ..guard.deadline import Job, Threads
from ..model.history import Args
from ..model.run import Action, Decision, Dispatcher, Reply, Verdict
from ..model.text import one_line
from ..service.running.preparing import Caller, CallerFolder, RunPolicy
from . import approval, context
from .catalog import current_name
from .context import Event, loaded, module
from .session_tools import shell_tools, why_unusable

_GRACE_S = 3.0  # for an interrupted tool to end
_DEDUPLICATED = ("read_file", "search_files")
_UNREAD = re.compile(r"\b(never|not) read\b|without a full view")
_SHOWN_CHARS = 500
# Verbs by which an agent could grant itself something, or erase the record of it.
_OWNERS_VERB = re.compile(
    r"\b(approve|reject|discard|reopen|edit|enable|rollback|run|resume|delete|forget|restore)\b"
)
_TRUST = re.compile(r"(?<!\S)(--)?trust(?!\S)")
_HERMES_KATA = re.compile(r"hermes[^\n;&|]{0,200}?\s/?kata\s(?!help\s)([^\n;&|]{0,200})")
_NO_TRUST = "Only the owner can trust a kata: with /kata trust, in a shell, or in the dashboard."
_QUOTING = str.maketrans("", "", "\"'\\")


def agent_caller(ctx: Any, call: Event, tools: Collection[str] | None) -> Caller:
    """Return the agent as a caller. `call` holds the keywords that Hermes gave with the call."""
    return replace(_caller(ctx, "agent", call, tools), policy=RunPolicy(own_requests=1))


def shell_caller(ctx: Any, actor: str) -> Caller:
    """Return the owner as a caller, in a process that has no agent."""
    approval.load_shell_hooks()
    session = f"kata-{uuid.uuid4().hex[:12]}"
    return _caller(ctx, actor, {"task_id": session, "session_id": session}, shell_tools())


def _caller(ctx: Any, actor: str, call: Event, tools: Collection[str] | None) -> Caller:
    return Caller(
        actor,
        str(call.get("session_id") or ""),
        _dispatcher(ctx, call, tools or ()),
        partial(why_unusable, tools),
        partial(_other_guards, call),
        _threads(),
        folder=CallerFolder(*context.folder_of(call.get("task_id"))),
    )


def _other_guards(call: Event, tool: str, args: Args) -> Decision | None:
    """Return what the guards that Hermes would have asked say about a step."""
    own = owners_command(tool, args)
    if own and own.verdict is Verdict.DENY:
        return own
    others = approval.poll_guards(tool, args, call)
    if others.block:
        return Decision("reach", Verdict.DENY, f"another plugin blocks it: {others.block}")
    if others.edits:
        return Decision("reach", Verdict.DENY, "another plugin would change its arguments")
    asked = [f"another plugin asks: {question}" for question in others.questions]
    if own:
        asked.append(own.reason)
    return Decision("reach", Verdict.ESCALATE, "; ".join(asked)) if asked else None


def owners_command(tool: str, args: Any) -> Decision | None:
    """Judge a call that gives Kata one of the owner's commands. It is a courtesy, no sandbox."""
    if tool not in context.RUNS_CODE or not isinstance(args, Mapping):
        return None
    text = str(args.get(context.RUNS_CODE[tool], ""))
    plain = text.replace("\\\n", "").translate(_QUOTING).lower()
    words = " ".join(_HERMES_KATA.findall(plain))
    if _TRUST.search(words):
        return Decision("reach", Verdict.DENY, _NO_TRUST)
    shown = one_line(text, _SHOWN_CHARS)
    asked = f"The agent wants to give Kata a command that is yours to give: {shown}"
    return Decision("reach", Verdict.ESCALATE, asked) if _OWNERS_VERB.search(words) else None


def _dispatcher(ctx: Any, call: Event, tools: Collection[str]) -> Dispatcher:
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
    """Return whether Hermes 0.22 wrote nothing because the session has never read the file.

    Its refusal stands where the file changed after a read: that write would lose someone's work.
    """
    is_refused = isinstance(result, dict) and result.get("stale_write_blocked")
    return bool(is_refused and _UNREAD.search(result["error"]))


def _forget_reads(tool: str, task: str) -> None:
    """Make Hermes forget a read. It would answer the same again with a stub, which holds no value.

    The read is forgotten after the step too: the agent may need what the report had to cut.
    """
    if tool in _DEDUPLICATED:
        for name in ("reset_file_dedup", "notify_other_tool_call"):
            forget = loaded("tools.file_tools_read_tracking", name)
            if forget := forget or loaded("tools.file_tools", name):
                forget(task)


def _threads() -> Threads:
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
