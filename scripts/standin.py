"""A stand-in for Hermes with the plugin surface of 0.22, for the demo and the tests.

It loads the real plugin, fires the hooks that Hermes fires, and has real tools that work on real
files. A list of calls plays the model. While it is open it stands in for Hermes's modules too.
"""

import argparse
import contextvars
import io
import json
import sqlite3
import sys
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, Self

import kata
from kata.events.prompts import is_silent

from . import standin_tools

Json = Any
Call = tuple[str, dict[str, Json]]
TOKENS = 4000  # what each request is said to cost
_TASK = contextvars.ContextVar("task", default="default")


@dataclass
class Turn:
    """What one user message led to."""

    session: str
    results: list[str] = field(default_factory=list)
    context: list[str] = field(default_factory=list)  # what plugins added to the message
    requests: list[Json] = field(default_factory=list)


class Context:
    """What `register(ctx)` is handed."""

    def __init__(self, host: "StandIn") -> None:
        self._host = host

    def register_hook(self, name: str, hook: Callable[..., Any]) -> None:
        self._host.hooks.setdefault(name, []).append(hook)

    def register_middleware(self, kind: str, callback: Callable[..., Any]) -> None:
        self.register_hook(kind, callback)

    def register_tool(
        self, name: str, schema: Json, handler: Any, check_fn: Any = None, **_: Any
    ) -> SimpleNamespace:
        self._host.tools[name] = (schema, handler)
        self._host.checks[name] = check_fn
        return SimpleNamespace(dispose=lambda: self._host.tools.pop(name))

    def register_command(self, name: str, handler: Callable[[str], str], **_: Any) -> None:
        self._host.chat = handler

    def register_cli_command(self, name: str, help: str, setup_fn: Any, handler_fn: Any) -> None:
        parser = self._host.cli.add_subparsers().add_parser(name, help=help)
        setup_fn(parser)
        parser.set_defaults(func=handler_fn)

    def on_unload(self, callback: Callable[[], None]) -> None:
        self.register_hook("unload", callback)

    def get_config(self, key: str, default: Json = None) -> Json:
        return self._host.settings.get(key, default)

    def dispatch_tool(self, tool: str, args: Json, **call: Any) -> str:
        self._host.dispatched.append((tool, args))
        return self._host.dispatch(tool, args, **call)


class StandIn:
    chat: Callable[[str], str]

    def __init__(self, home: Path, folder: Path) -> None:
        self.home, self.folder = home, folder
        self.settings: dict[str, Json] = {}
        self.config: dict[str, Json] = {}  # the rest of config.yaml
        self.hooks: dict[str, list[Callable[..., Any]]] = {}
        self.interrupted: set[int | None] = set()
        self.folders: dict[str, str | None] = {}  # of the tasks that have left `folder`
        self.tools = standin_tools.tools(self._folder_of_call, self._is_interrupted)
        self.checks: dict[str, Callable[[], bool] | None] = {}  # False hides the tool
        self.switched_off: set[str] = set()
        self.dispatched: list[Call] = []  # by plugins, not by the model
        self.questions: list[tuple[str, str]] = []  # each with its rule key
        self.answer: Callable[[str], bool] = lambda question: False
        self.cli = argparse.ArgumentParser(prog="hermes")
        self._displaced: dict[str, ModuleType | None] = {}

    def __enter__(self) -> Self:
        for name, members in self._modules().items():
            self._displaced[name] = sys.modules.get(name)
            sys.modules[name] = ModuleType(name)
            vars(sys.modules[name]).update(members)
        kata.register(Context(self))
        return self

    def __exit__(self, *_: object) -> None:
        self.settle()
        self.fire("unload")
        for name, module in self._displaced.items():
            del sys.modules[name]
            sys.modules.update({name: module} if module else {})

    @property
    def runtime(self) -> Any:
        return self.chat.__self__  # type: ignore[attr-defined]

    def settle(self) -> None:
        """Let the plugin finish what it does in the background."""
        self.runtime.worker.flush(60)
        self.runtime.worker.background.wait()
        self.runtime.worker.flush(60)
        self.runtime.worker.flush(60)  # the first is acknowledged before the tools are synced

    def fire(self, hook: str, **event: Any) -> list[Any]:
        answers = (callback(**event) for callback in self.hooks.get(hook, []))
        return [answer for answer in answers if answer is not None]

    def converse(
        self, message: str, calls: Sequence[Call], session: str = "", platform: str = "cli"
    ) -> Turn:
        """Run one turn: a request for each call, and one more for the answer."""
        turn = Turn(session or f"session-{uuid.uuid4().hex[:6]}")
        ids = {"session_id": turn.session, "task_id": turn.session, "turn_id": uuid.uuid4().hex}
        if not session:
            self.fire("on_session_start", session_id=turn.session, platform=platform)
        added = self.fire("pre_llm_call", user_message=message, platform=platform, **ids)
        turn.context = [answer["context"] for answer in added]
        for tool, args in calls:
            request = self._request(turn, ids)
            turn.results.append(self.call(tool, args, api_request_id=request, **ids))
        self._request(turn, ids)
        self.fire("on_session_end", completed=True, platform=platform, **ids)
        return turn

    def shown(self, reply: str, platform: str = "cli", session: str = "s") -> str:
        """Return a reply as its reader gets it. The first plugin to change it wins."""
        event = {"response_text": reply, "session_id": session, "platform": platform}
        return next(iter(self.fire("transform_llm_output", **event)), reply)

    def told(self, platform: str = "cli", reply: str = "Done.", session: str = "s") -> str:
        """Return the notices that the owner reads under the next reply."""
        self.runtime.sync()
        return self.shown(reply, platform, session).removeprefix(reply).strip()

    def _request(self, turn: Turn, ids: dict[str, str]) -> str:
        request = {"tools": self.definitions()}
        if not self.fire("llm_execution", request=request, next_call=self._sender(turn), **ids):
            turn.requests.append(request)
        name, usage = uuid.uuid4().hex, {"total_tokens": TOKENS}
        self.fire("post_api_request", api_request_id=name, usage=usage, api_duration=2.0, **ids)
        return name

    def _sender(self, turn: Turn) -> Callable[[Json], bool]:
        def send(request: Json) -> bool:
            turn.requests.append(request)
            return True

        return send

    def definitions(self, **_: Any) -> list[Json]:
        hidden = {name for name, check in list(self.checks.items()) if check and not check()}
        hidden |= self.switched_off
        usable = [tool for name, tool in list(self.tools.items()) if name not in hidden]
        return [{"type": "function", "function": schema} for schema, _ in usable]

    def call(self, tool: str, args: Json, **ids: str) -> str:
        """Make a call as the model: guards and approval, the tool, and the hook after it."""
        event = {"tool_name": tool, "args": args, "tool_call_id": uuid.uuid4().hex, **ids}
        started, refusal = time.monotonic(), self._refusal(tool, event)
        scope = {"task_id": ids.get("task_id"), "session_id": ids.get("session_id")}
        result = json.dumps({"error": refusal}) if refusal else self.dispatch(tool, args, **scope)
        took, status = (time.monotonic() - started) * 1000, "blocked" if refusal else "ok"
        self.fire("post_tool_call", result=result, status=status, duration_ms=took, **event)
        return result

    def _refusal(self, tool: str, event: dict[str, Any]) -> str | None:
        """Return why the call may not run. As in Hermes 0.19, the first directive wins."""
        for directive in self.fire("pre_tool_call", **event):
            if directive.get("action") == "block":
                return str(directive["message"])
            if directive.get("action") == "approve":
                asked = self._ask(
                    tool, directive["message"], rule_key=directive.get("rule_key", "")
                )
                return None if asked["approved"] else str(asked["message"])
        return None

    def _ask(self, tool: str, question: str, *, rule_key: str) -> dict[str, Json]:
        self.questions.append((question, rule_key))
        return {"approved": self.answer(question), "message": "BLOCKED: the user said no"}

    def dispatch(self, tool: str, args: Json, **call: Any) -> str:
        if tool not in self.tools:
            return json.dumps({"error": f"Unknown tool: {tool}"})
        _TASK.set(call.get("task_id") or "default")
        return str(self.tools[tool][1](args, **call))

    def _folder_of_call(self) -> Path:
        return Path(self.folders.get(_TASK.get()) or self.folder)

    def shell(self, *words: str) -> tuple[int, str, str]:
        """Run `hermes kata WORDS`, and return its status, output and errors."""
        out, err, status = io.StringIO(), io.StringIO(), 0
        with redirect_stdout(out), redirect_stderr(err):
            try:
                parsed = self.cli.parse_args(["kata", *words])
                parsed.func(parsed)
            except SystemExit as leaving:
                status = int(leaving.code or 0)
        return status, out.getvalue(), err.getvalue()

    def _is_interrupted(self) -> bool:
        return threading.get_ident() in self.interrupted

    def _interrupt(self, active: bool, thread: int | None) -> None:
        (self.interrupted.add if active else self.interrupted.discard)(thread)

    def _plugin_db(self, name: str) -> sqlite3.Connection:
        db = sqlite3.connect(self.home / "plugin-data" / name / "data.db", check_same_thread=False)
        db.execute("PRAGMA journal_mode = WAL")
        return db

    def _modules(self) -> dict[str, dict[str, Any]]:
        registry = SimpleNamespace(
            get_schema=lambda name: self.tools.get(name, (None,))[0],
            get_all_tool_names=lambda: list(self.tools),
            get_toolset_for_tool=lambda name: "file" if "file" in name else name,
        )

        def config() -> Json:
            return {**self.config, "plugins": {"entries": {"kata": {"settings": self.settings}}}}

        def carried(job: Callable[[], None]) -> Callable[[], None]:
            context = contextvars.copy_context()
            return lambda: context.run(job)

        return {
            "hermes_constants": {"get_hermes_home": lambda: self.home},
            "cron.scheduler": {"_is_cron_silence_response": is_silent},
            "hermes_cli": {"__version__": "stand-in"},
            "hermes_cli.config": {"load_config_readonly": config},
            "hermes_cli.plugins": {"invoke_hook": self.fire, "has_hook": self.hooks.__contains__},
            "hermes_cli.tools_config": {"_get_platform_tools": lambda *_: set()},
            "model_tools": {"registry": registry, "get_tool_definitions": self.definitions},
            "plugins.plugin_storage": {"plugin_db": self._plugin_db},
            "tools.registry": {"registry": registry},
            "agent.runtime_cwd": {"resolve_agent_cwd": lambda: self.folder},
            "tools.terminal_tool": {
                "get_session_cwd": self.folders.get,
                "record_session_cwd": self.folders.__setitem__,
                "clear_session_cwd": lambda task: self.folders.pop(task, None),
            },
            "tools.approval": {"request_tool_approval": self._ask},
            "tools.thread_context": {"propagate_context_to_thread": carried},
            "tools.interrupt": {
                "set_interrupt": self._interrupt,
                "is_interrupted": self._is_interrupted,
            },
        }
