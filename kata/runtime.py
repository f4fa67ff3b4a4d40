"""Joins Kata to a Hermes process: its hooks, its commands, and the tool of each active kata.

This module loads with Hermes, so it imports the executor, the guard and the miner only on use.
"""

import atexit
from collections.abc import Callable
from functools import cached_property, partial, wraps
from threading import Lock, current_thread
from typing import TYPE_CHECKING, Any

from .host import audience, context
from .host.active_profile import open_profile
from .host.context import Event
from .host.session_tools import SessionTools, advertised
from .host.toolset import Toolset
from .host.turns import LiveTurn, LiveTurns
from .host.worker import Worker
from .service.lifecycle import offering

if TYPE_CHECKING:
    from .host.kata_calls import KataCalls
    from .host.ticks import TickRun

_UNATTENDED = ("cron", "subagent")
_SUMMARY = "Review, approve and run the routines that Kata has learned"


class Runtime:
    """Kata in one process. A method that is named after a hook or a middleware handles it."""

    def __init__(self, ctx: Any) -> None:
        self.ctx = ctx
        self.profile = open_profile(ctx)
        self.worker = Worker(self.profile, self._poll)
        self._session_tools = SessionTools()
        self._speakers = audience.Speakers()
        self._folders: dict[object, str | None] = {}  # each session's, as its latest call began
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
        self.worker.safely(self.sync)
        self.worker.start()
        atexit.register(self._finish)
        if hasattr(self.ctx, "on_unload"):
            self.ctx.on_unload(self._unload)

    def _harmless(self, hook: Callable[..., Any]) -> Callable[..., Any]:
        """Return the hook, made to raise nothing. On Hermes 0.22 that would block a tool."""

        @wraps(hook)
        def guarded(**event: Any) -> Any:
            return self.worker.safely(partial(hook, **event))

        return guarded

    def sync(self) -> None:
        """Make the registered tools those of the active katas, whichever process changed them."""
        with self._syncing:
            try:
                self._offer = offering.current(self.profile, self._offer)
            finally:  # the toolset must exist even if the database cannot be read just now
                self._tools.hold(self._offer.tools)

    def _poll(self) -> None:
        self._end_turns([turn for turn in self._turns.all() if turn.is_abandoned])
        self.sync()
        if self._offer.has_news:
            offering.confirm_news(self.profile)

    def _finish(self) -> None:
        """Store what is still open or queued when the process ends."""
        self._end_turns(self._turns.all())
        if self.worker.is_busy:
            self.worker.flush()

    def _unload(self) -> None:
        atexit.unregister(self._finish)
        self._finish()
        self.worker.stop()

    @cached_property
    def calls(self) -> "KataCalls":
        from .host.kata_calls import KataCalls

        return KataCalls(self.ctx, self.profile, self._session_tools, self.worker)

    # The hooks, in the order in which a turn meets them.

    def pre_gateway_dispatch(self, event: Any, **_: Any) -> None:
        audience.note_sender(event.source)

    def on_session_start(self, session_id: str = "", **_: Any) -> None:
        self.worker.wake()
        self._tools.renew_chat(session_id)

    def pre_llm_call(self, **event: Any) -> dict[str, str] | None:
        """Begin a turn, and return a hint for the model if a kata fits the user's message."""
        if not self._is_users_turn():
            return None
        self._end_turns(self._turns.of_session(event.get("session_id")))
        self.worker.observe("pre_llm_call", event)
        self._turns.begin(event)
        if event.get("platform") in _UNATTENDED:
            return None
        self._speakers.note_turn(event.get("session_id") or "")
        hint = self._hint(event) if self._offer.cues else None
        return {"context": hint} if hint else None

    def _hint(self, event: Event) -> str | None:
        from .learning import recall

        usable = self._session_tools.usable(event.get("session_id") or "")
        cues = (cue for cue in self._offer.cues if usable is None or cue.tool in usable)
        message = event.get("user_message")
        if not isinstance(message, str) or not (cue := recall.recalled(cues, message)):
            return None
        self._offer = self._offer._replace(cues=())
        self.worker.later(offering.spend_cues, self.profile, cue.tool)
        return recall.hint(cue)

    def llm_execution(self, request: Any, next_call: Callable[[Any], Any], **call: Any) -> Any:
        """Answer a request of a job's tick in the model's place, or pass it on."""
        safely, turn = self.worker.safely, self._turns.of(call)
        if turn and not turn.thread:
            turn.thread = current_thread()
            if turn.job:
                safely(self._begin_tick, turn, turn.job, request)
        if turn and turn.run and (response := safely(turn.run.respond, request, call)):
            return response
        if turn:
            request = safely(self._handed_over, turn, request, call) or request
        if self._offer.tools:
            request = safely(self._with_hidden_katas, request, call) or request
        return next_call(request)

    def _begin_tick(self, turn: LiveTurn, job: str, request: Any) -> None:
        """Note a tick's standing instructions, and give it to its job's kata if there is one."""
        from .host.messages import standing

        self._end_turns(self._turns.superseded_by(turn))
        if self._offer.has_news:
            self.worker.safely(offering.confirm_news, self.profile, job)
            self.worker.later(offering.log_news, self.profile)
        instructions = standing(request)
        self._observe("amend_tick", {**turn.opening, "changes": {"standing": instructions}})
        if kata := self._offer.jobs.get(job):
            from .host.ticks import TickRun

            turn.run = TickRun(
                self.profile, self._session_tools, self.worker, kata, turn.opening, instructions
            )

    def _handed_over(self, turn: LiveTurn, request: Any, call: Event) -> Any:
        """Return the request as the model gets it, with no call that Kata made in its place."""
        if turn.job:
            self.worker.note_tools(turn.job, request.get("tools") or ())
            return turn.run.handed_over(request) if turn.run else request
        if call.get("platform") == "cron":  # a later turn of a tick's session
            from .host.handover import folded

            return folded(request)
        return request

    def _with_hidden_katas(self, request: Any, call: Event) -> Any:
        """Note the session's tools, and name in the request the katas that Hermes hides."""
        if not self._is_users_turn():
            return request
        session = call.get("session_id", "")
        hidden = self._session_tools.note_request(session, request, context.calling_agent(session))
        return advertised(request, [tool for tool in self._offer.tools if tool["name"] in hidden])

    def post_api_request(self, **event: Any) -> None:
        self._observe("post_api_request", event)
        self._session_tools.note_response(event)
        if run := self._tick_run(event):
            run.note_response(event)

    def api_request_error(self, **event: Any) -> None:
        if run := self._tick_run(event):
            run.note_failure(event)

    def pre_tool_call(self, tool_name: str = "", args: Any = None, **call: Any) -> Any:
        if context.POLLING.get():
            return context.OWN_TURN
        if refusal := self._session_tools.why_swapped(tool_name, call):
            return {"action": "block", "message": refusal}
        folder = self.worker.safely(context.session_folder, call.get("task_id", ""))
        self._folders[call.get("session_id")] = folder
        if tool_name in self._tools:
            return self.calls.before_kata(tool_name, args, call)
        if tool_name in context.RUNS_CODE and "kata" in str(args).lower():
            from .host.kata_calls import before_other_tool

            return before_other_tool(tool_name, args, call)
        return None

    def post_tool_call(self, **event: Any) -> None:
        if event.get("tool_name") in self._tools:
            self.calls.after_kata(event)
        self._speakers.note_call(event.get("session_id"))
        event["kata_folder"] = self._folders.get(event.get("session_id"))
        if run := self._tick_run(event):
            event["args"] = run.note_result(event) or event.get("args")
        self._observe("post_tool_call", event)

    def transform_llm_output(self, **event: Any) -> Any:
        if context.POLLING.get():
            return context.OWN_TURN
        if not self._offer.has_news or not self._is_users_turn():
            return None
        from .host import audience

        return audience.told(self.profile, event)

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
        if "calls" in vars(self):  # it is not loaded before the first call of a kata
            self.calls.after_turn(event)
        if turn and turn.run:
            self.worker.safely(turn.run.end)
        if turn or self._is_ours():
            self._observe("on_session_end", event)

    def _tick_run(self, event: Event) -> "TickRun | None":
        turn = self._turns.of(event)
        return turn.run if turn else None

    def _observe(self, hook: str, event: dict[str, Any]) -> None:
        if not context.in_background_review():
            self.worker.observe(hook, event)

    def _is_ours(self) -> bool:
        """Return whether this is Kata's profile. A gateway may serve several with its plugins."""
        return context.home() == self.profile.home

    def _is_users_turn(self) -> bool:
        """Return whether this turn is of Kata's profile, and not Hermes's background review."""
        return not context.in_background_review() and self._is_ours()

    # The commands.

    def chat(self, text: str = "") -> str:
        from .commands import doors

        answer = doors.chat(self.ctx, self.worker.background, self._speakers.session(), text)
        self.worker.safely(self.sync)
        return answer

    def shell(self, parsed: Any) -> None:
        from .commands import doors

        status = doors.shell(self.ctx, self.worker.background, self.profile, parsed.words)
        raise SystemExit(status)  # 0.19 ignores a returned status


def _take_all_words(parser: Any) -> None:
    """Keep Hermes's parser from reading the flags. Kata has one grammar for chat and shell."""
    parser.prefix_chars = "\0"
    parser.add_argument("words", nargs="...")
