"""The agent calling a kata: the question before it, the ticket for the answer, and the run."""

import json
import re
import uuid
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial
from threading import Lock
from typing import Any

from ..model.errors import KataError
from ..model.history import Args
from ..model.run import Decision, Verdict
from ..model.text import one_line
from ..service.profile import Profile
from ..service.running import plans, runner
from ..service.running.place import CallerFolder
from ..templating.report import report
from . import approval, context, threads
from .catalog import current_name
from .session_tools import Reach, shell_tools
from .worker import Worker

Call = Mapping[str, Any]
# Verbs by which an agent could grant itself something, or erase the record of it.
_OWNERS_VERB = re.compile(
    r"\b(approve|reject|discard|reopen|edit|enable|rollback|run|resume|delete|forget|restore)\b"
)
_TRUST = re.compile(r"(?<!\S)(--)?trust(?!\S)")
_HERMES_KATA = re.compile(r"hermes[^\n;&|]{0,200}?\s/?kata\s(?!help\s)([^\n;&|]{0,200})")
_NO_TRUST = "Only the owner can trust a kata: with /kata trust, in a shell, or in the dashboard."
_QUOTING = str.maketrans("", "", "\"'\\")
_UNASKED = "this kata needs the owner's approval for each call, and Hermes did not ask for it"


@dataclass(frozen=True, slots=True)
class _Ticket:
    """The plan that was made for a call before Hermes let it through.

    If the plan needs approval, Hermes was told to ask. To reach the handler is then a yes.
    """

    caller: plans.Caller
    call: str
    plan: plans.PreparedRun
    must_ask: bool = False  # Hermes put another plugin's question instead
    is_late: bool = False  # no question was ready in time, and the plan lacks the guards' word
    is_question: bool = True  # False only spares the handler from judging the steps again

    def covers(self, plan: plans.PreparedRun) -> bool:
        if self.is_late:
            return (self.plan.kata.id, self.plan.inputs) == (plan.kata.id, plan.inputs)
        return self.plan.key == plan.key


class KataCalls:
    def __init__(self, ctx: Any, profile: Profile, reach: Reach, worker: Worker) -> None:
        self._ctx, self._profile, self._reach, self._worker = ctx, profile, reach, worker
        self._tickets: list[_Ticket] = []
        self._lock = Lock()

    def before_kata(self, tool: str, args: Any, call: Call) -> Any:
        """Ask for approval where the run needs it. Any refusal is left to the handler."""
        caller = self._caller(call)
        try:
            plan, others = approval.in_time(partial(self._consult, caller, tool, args, call))
        except KataError:
            return None
        except TimeoutError:  # the other guards are slow, so the handler hears them and asks
            unheard = replace(caller, other_guards=lambda tool, args: None)
            plan = runner.plan(self._profile, unheard, tool, args, trial=True)
            self._hold(_Ticket(caller, call.get("tool_call_id") or "", plan, is_late=True))
            return None
        ticket = _Ticket(caller, call.get("tool_call_id") or "", plan)
        if others is None:
            self._hold(replace(ticket, is_question=False))
        elif not others.block:
            self._hold(replace(ticket, must_ask=others.asks_first))
        return others and _directive(tool, plan.question, others)

    def _consult(
        self, caller: plans.Caller, tool: str, args: Any, call: Call
    ) -> tuple[plans.PreparedRun, approval.Opinions | None]:
        """Return the plan, and what the other guards say of the call if Kata has to ask."""
        plan = runner.plan(self._profile, caller, tool, args, trial=True)
        asks = plan.needs_approval and plan.kata.status == "active"
        return plan, approval.poll_guards(tool, args, call) if asks else None

    def before_other(self, tool: str, args: Any, call: Call) -> Any:
        """Ask the owner before the agent gives `hermes kata` one of the owner's commands."""
        if not (ruling := _owners_command(tool, args)):
            return None
        if ruling.verdict is Verdict.DENY:  # a question would pass unasked under --yolo
            return {"action": "block", "message": ruling.reason}
        try:
            others = approval.in_time(partial(approval.poll_guards, tool, args, call))
        except TimeoutError:  # a host that has a time limit also lets any guard's block win
            others = approval.Opinions()
        return _directive(tool, ruling.reason, others)

    def _hold(self, ticket: _Ticket) -> None:
        with self._lock:
            self._tickets.append(ticket)

    def after_kata(self, event: Call) -> None:
        call = event.get("tool_call_id") or ""
        self._void([ticket for ticket in self._held(event) if ticket.call == call])

    def after_turn(self, event: Call) -> None:
        self._void(self._held(event))

    def _held(self, call: Call) -> list[_Ticket]:
        return [ticket for ticket in self._tickets if ticket.caller.session == _session(call)]

    def _void(self, tickets: Collection[_Ticket]) -> None:
        """Drop tickets. A question whose ticket outlives its call was answered with no."""
        for ticket in filter(self._take, tickets):
            if ticket.is_late or not ticket.is_question:
                continue
            reason = f"Hermes did not get approval for: {ticket.plan.question}"
            about = (self._profile, ticket.caller, ticket.plan, reason)
            self._worker.jobs.append(partial(plans.note_refusal, *about))

    def _take(self, ticket: _Ticket) -> bool:
        with self._lock:
            rest = [other for other in self._tickets if other is not ticket]
            taken, self._tickets = len(rest) < len(self._tickets), rest
        return taken

    def run(self, tool: str, args: Any, call: Call) -> str:
        try:
            caller = self._caller(call)
            held = (ticket.plan for ticket in self._held(call) if not ticket.is_late)
            earlier = next((plan for plan in held if f"kata_{plan.kata.name}" == tool), None)
            plan = runner.plan(self._profile, caller, tool, args, earlier=earlier)
            run_id, run = runner.execute(
                self._profile, caller, plan, self._answer(tool, plan, call)
            )
        except KataError as error:
            return json.dumps({"error": str(error), "next": "No step was issued. Go on by hand."})
        if not run.succeeded:
            self._worker.wake()  # it may be suspended now
        return report(plan.version.spec, run, run_id)

    def _answer(self, tool: str, plan: plans.PreparedRun, call: Call) -> str | None:
        """Return why the owner's yes is lacking. Hermes swallows errors, so no ticket means no."""
        own = (ticket for ticket in self._held(call) if ticket.is_question and ticket.covers(plan))
        ticket = next(filter(self._take, own), None)
        if not plan.needs_approval:
            return None
        if ticket is None:
            return _UNASKED
        is_unasked = ticket.must_ask or ticket.is_late
        return approval.ask_now(tool, _flowing([plan.question])) if is_unasked else None

    def _caller(self, call: Call) -> plans.Caller:
        agent = caller(self._ctx, "agent", call, self._reach.of(_session(call)))
        return replace(agent, policy=plans.RunPolicy(own_requests=1))


def shell_caller(ctx: Any, actor: str) -> plans.Caller:
    """Return the owner as a caller, in a process that has no agent."""
    approval.load_shell_hooks()
    session = f"kata-{uuid.uuid4().hex[:12]}"
    return caller(ctx, actor, {"task_id": session, "session_id": session}, shell_tools())


def caller(ctx: Any, actor: str, call: Call, tools: Collection[str] | None) -> plans.Caller:
    """Return a caller that may use `tools`. If they are unknown, every step is refused."""

    def tool_allowed(tool: str) -> str | None:
        if context.is_isolated():
            return context.ISOLATED
        if tools is None:
            return "Kata cannot tell which tools this session may use"
        return None if current_name(tool) in tools else f"this session may not use {tool}"

    def other_guards(tool: str, args: Args) -> Decision | None:
        own = _owners_command(tool, args)
        if own and own.verdict is Verdict.DENY:
            return own
        others = approval.poll_guards(tool, args, call)
        if others.block:
            return Decision("reach", Verdict.DENY, f"another plugin blocks it: {others.block}")
        if others.edits:
            return Decision("reach", Verdict.DENY, "another plugin would change its arguments")
        asked = [f"another plugin asks: {question}" for question in others.questions]
        asked += [own.reason] if own else []
        return Decision("reach", Verdict.ESCALATE, "; ".join(asked)) if asked else None

    dispatch = threads.dispatcher(ctx, call, tools or ())
    task = call.get("task_id")
    at = CallerFolder(
        partial(context.session_folder, task), context.mover(task), context.is_local()
    )
    return plans.Caller(
        actor, _session(call), dispatch, tool_allowed, other_guards, threads.threads(), at=at
    )


def _session(call: Call) -> str:
    return str(call.get("session_id") or "")


def _directive(tool: str, question: str, others: approval.Opinions) -> dict[str, str]:
    if others.block:
        return {"action": "block", "message": others.block}
    message = _flowing([question, *(f"Another plugin asks: {q}" for q in others.questions)])
    return {"action": "approve", "message": message, "rule_key": approval.fresh_rule_key(tool)}


def _flowing(texts: Collection[str]) -> str:
    """Join texts into one line. Hermes puts a question in a box, which a break would tear."""
    return " ".join(line.strip() for text in texts for line in text.splitlines())


def _owners_command(tool: str, args: Any) -> Decision | None:
    """Judge a call that gives Kata one of the owner's commands. It is a courtesy, no sandbox."""
    if tool not in context.RUNS_CODE or not isinstance(args, Mapping):
        return None
    text = str(args.get(context.RUNS_CODE[tool], ""))
    plain = text.replace("\\\n", "").translate(_QUOTING).lower()
    words = " ".join(_HERMES_KATA.findall(plain))
    if _TRUST.search(words):
        return Decision("reach", Verdict.DENY, _NO_TRUST)
    asked = f"The agent wants to give Kata a command that is yours to give: {one_line(text, 500)}"
    return Decision("reach", Verdict.ESCALATE, asked) if _OWNERS_VERB.search(words) else None
