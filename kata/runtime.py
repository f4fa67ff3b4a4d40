"""Kata inside a Hermes process: its hooks, its commands, and the tool of each active kata.

This module loads with Hermes, so it imports the executor, the guard and the miner only on use.
"""

import atexit
from collections.abc import Callable
from functools import cached_property, partial, wraps
from threading import Lock, current_thread
from typing import TYPE_CHECKING, Any

from .host import audience, context
from .host.active_profile import open_profile
from .host.names import WrittenNames
from .host.session_tools import Reach, advertised
from .host.toolset import Toolset
from .host.turns import LiveTurn, LiveTurns
from .host.worker import Worker
from .service.lifecycle import offering

if TYPE_CHECKING:
    from .host.kata_calls import KataCalls
    from .host.ticks import TickRun
    from .host.toolset_sizes import ToolsetSizes

_UNATTENDED = ("cron", "subagent")
_SUMMARY = "Review, approve and run the routines that Kata has learned"


class Runtime:
    def __init__(self, ctx: Any) -> None:
        self.ctx = ctx
        self.profile = open_profile(ctx)
        self.reach = Reach()
        self.worker = Worker(self.profile, self._poll)
        self._sessions = audience.Sessions()
        self._folders: dict[object, str | None] = {}  # each session's, as its latest call began
        self._names = WrittenNames()
        self._offer = offering.OfferedTools()
        self._tools = Toolset(ctx, lambda name, args, call: self.calls.run(name, args, call))
        self._turns = LiveTurns()
        self._syncing = Lock()

    def attach(self) -> None:
        for name in context.HOOKS:
            self.ctx.register_hook(name, self._harmless(getattr(self, name)))
        if not context.is_isolated():  # `next_call` cannot cross to another process
            self.ctx.register_middleware("llm_execution", self.llm_execution)
        if context.may_chat():
            self.ctx.register_command("kata", self.chat, description=_SUMMARY, args_hint="[verb]")
        self.ctx.register_cli_command("kata", _SUMMARY, _take_all_words, self.shell)
        self._harmless(self.sync)()
        self.worker.start()
        atexit.register(self._finish)
        if hasattr(self.ctx, "on_unload"):
            self.ctx.on_unload(self._unload)

    def _finish(self) -> None:
        """Store what is still open or queued when the process ends."""
        self._end_turns(self._turns.all())
        if self.worker.is_busy:
            self.worker.flush()

    def _unload(self) -> None:
        atexit.unregister(self._finish)
        self._finish()
        self.worker.stop()

    def _poll(self) -> None:
        self._end_turns([turn for turn in self._turns.all() if turn.is_abandoned])
        self.sync()
        if self._offer.has_news:
            offering.confirm_news(self.profile)

    def _harmless(self, hook: Callable[..., Any]) -> Callable[..., Any]:
        """Return the hook, made to raise nothing. On Hermes 0.22 that would block a tool."""

        @wraps(hook)
        def guarded(**event: Any) -> Any:
            try:
                return hook(**event)
            except Exception as error:
                self.worker.complain(error)
                return None

        return guarded

    def sync(self) -> None:
        """Make the registered tools those of the active katas, whichever process changed them."""
        with self._syncing:
            try:
                self._offer = offering.current(self.profile, self._offer)
            finally:  # the toolset must exist even if the database cannot be read just now
                self._tools.hold(self._offer.tools)

    @cached_property
    def calls(self) -> "KataCalls":
        from .host.kata_calls import KataCalls

        return KataCalls(self.ctx, self.profile, self.reach, self.worker)

    @cached_property
    def _toolset_sizes(self) -> "ToolsetSizes":
        from .host.toolset_sizes import ToolsetSizes

        return ToolsetSizes(self.profile, self.worker)

    def pre_tool_call(self, tool_name: str = "", args: Any = None, **call: Any) -> Any:
        if context.POLLING.get():
            return context.OWN_TURN
        if refusal := self._names.refusal(tool_name, call):
            return {"action": "block", "message": refusal}
        self._harmless(self._note_folder)(**call)
        if tool_name in self._tools:
            return self.calls.before_kata(tool_name, args, call)
        if tool_name in context.RUNS_CODE and "kata" in str(args).lower():
            return self.calls.before_other(tool_name, args, call)
        return None

    def _note_folder(self, session_id: str = "", task_id: str = "", **_: Any) -> None:
        self._folders[session_id] = context.session_folder(task_id)

    def post_tool_call(self, **event: Any) -> None:
        if event.get("tool_name") in self._tools:
            self.calls.after_kata(event)
        self._sessions.note_call(event.get("session_id"))
        event["kata_folder"] = self._folders.get(event.get("session_id"))
        if run := self._tick_run(event):
            event["args"] = run.note_result(event) or event.get("args")
        self._observe("post_tool_call", event)

    def post_api_request(self, **event: Any) -> None:
        self._observe("post_api_request", event)
        self._names.note(event)
        if run := self._tick_run(event):
            run.note_response(event)

    def api_request_error(self, **event: Any) -> None:
        if run := self._tick_run(event):
            run.note_failure(event)

    def _tick_run(self, event: dict[str, Any]) -> "TickRun | None":
        turn = self._turns.of(event)
        return turn.run if turn else None

    def pre_llm_call(self, **event: Any) -> dict[str, str] | None:
        if not self._is_ours() or context.in_background_review():
            return None
        self._end_turns(self._turns.of_session(event.get("session_id")))
        self._observe("pre_llm_call", event)
        self._turns.begin(event)
        if event.get("platform") in _UNATTENDED:
            return None
        self._sessions.note_turn(event.get("session_id") or "")
        hint = self._hint(event) if self._offer.cues else None
        return {"context": hint} if hint else None

    def _hint(self, event: dict[str, Any]) -> str | None:
        from .learning import recall

        usable = self.reach.of(event.get("session_id") or "")  # None before its first request
        cues = (cue for cue in self._offer.cues if usable is None or cue.tool in usable)
        message = event.get("user_message")
        if not isinstance(message, str) or not (cue := recall.recalled(cues, message)):
            return None
        self._offer = self._offer._replace(cues=())
        self.worker.jobs.append(partial(offering.spend_cues, self.profile, cue.tool))
        return recall.hint(cue)

    def transform_llm_output(self, **event: Any) -> Any:
        if context.POLLING.get():
            return context.OWN_TURN
        if not self._offer.has_news or context.in_background_review() or not self._is_ours():
            return None
        from .host import notices

        return notices.told(self.profile, event)

    def pre_gateway_dispatch(self, event: Any, **_: Any) -> None:
        audience.note_sender(event.source)

    def on_session_start(self, session_id: str = "", **_: Any) -> None:
        self.worker.wake()
        self._tools.renew_chat(session_id)

    def on_session_end(self, **event: Any) -> None:
        """End a turn, and wait until it is stored: a one-shot process may leave by `os._exit`."""
        turn = self._turns.take(event)
        event["is_free_tick"] = bool(turn and turn.run and turn.run.is_answered)
        self._end_turn(turn, event)
        if not event["is_free_tick"] and self._is_ours():  # a free tick's run is stored already
            self.worker.flush()

    def _end_turns(self, turns: list[LiveTurn]) -> None:
        """End turns whose end Hermes did not report."""
        for turn in turns:
            if self._turns.take(turn.opening):
                self._end_turn(turn, turn.opening)

    def _end_turn(self, turn: LiveTurn | None, event: dict[str, Any]) -> None:
        self._folders.pop(event.get("session_id"), None)
        if "calls" in vars(self):
            self.calls.after_turn(event)
        if turn and turn.run:
            self._harmless(turn.run.end)()
        if turn or self._is_ours():
            self._observe("on_session_end", event)

    def _observe(self, hook: str, event: dict[str, Any]) -> None:
        if not context.in_background_review():
            self.worker.observe(hook, event)

    def _is_ours(self) -> bool:
        """Return whether this is Kata's profile. A gateway may serve several with its plugins."""
        return context.home() == self.profile.home

    def llm_execution(self, request: Any, next_call: Callable[[Any], Any], **call: Any) -> Any:
        """Answer a request of a job's tick in the model's place, or pass it on."""
        turn = self._turns.of(call)
        if turn and not turn.thread:
            turn.thread = current_thread()
            if turn.job:
                self._harmless(self._begin_tick)(turn=turn, request=request)
        if turn and turn.run:
            if response := self._harmless(turn.run.respond)(request=request, call=call):
                return response
            request = self._harmless(turn.run.handed_over)(request=request) or request
        elif turn and not turn.job and call.get("platform") == "cron":  # a tick's later turn
            from .host.handover import folded

            request = self._harmless(folded)(request=request) or request
        if turn and turn.job:
            self._harmless(self._toolset_sizes.note)(request=request, **call)
        noted = self._offer.tools and self._harmless(self._note_tools)(request=request, **call)
        return next_call(noted or request)

    def _begin_tick(self, turn: LiveTurn, request: Any) -> None:
        """Note a tick's standing instructions, and give it to its job's kata if there is one."""
        from .host.messages import standing

        self._end_turns(self._turns.superseded_by(turn))
        if self._offer.has_news:
            self._harmless(offering.confirm_news)(profile=self.profile, ticking=turn.job)
            self.worker.jobs.append(partial(offering.log_news, self.profile))
        instructions = standing(request)
        self._observe("amend_tick", {**turn.opening, "changes": {"standing": instructions}})
        if kata := self._offer.jobs.get(turn.job or ""):
            from .host.ticks import TickRun

            parts = (self.ctx, self.profile, self.reach, self.worker)
            turn.run = TickRun(*parts, kata, turn.opening, instructions)

    def _note_tools(self, request: Any, session_id: str = "", **_: Any) -> Any:
        if context.in_background_review() or not self._is_ours():
            return request
        hidden = self.reach.observe(session_id, request, context.calling_agent(session_id))
        return advertised(request, [tool for tool in self._offer.tools if tool["name"] in hidden])

    def chat(self, text: str = "") -> str:
        from .commands import doors

        answer = doors.chat(self.ctx, self.worker.background, self._sessions.latest(), text)
        self._harmless(self.sync)()
        return answer

    def shell(self, parsed: Any) -> None:
        from .commands import doors

        status = doors.shell(self.ctx, self.worker.background, self.profile, parsed.words)
        raise SystemExit(status)  # 0.19 ignores a returned status


def _take_all_words(parser: Any) -> None:
    """Kata has one grammar for chat and shell, so Hermes's parser must not read the flags."""
    parser.prefix_chars = "\0"
    parser.add_argument("words", nargs="...")
