"""Handles the agent's call of a kata: the question before it, the answer, and the run.

Hermes asks the owner in `pre_tool_call`, and does not tell the handler what they said. So the hook
leaves a ticket for that very call, and a handler that finds none takes the answer for a no.
"""

import json
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial
from threading import Lock
from typing import Any

from ..model.errors import KataError
from ..model.run import Verdict
from ..service.profile import Profile
from ..service.running import journal, preparing, runner
from ..service.running.preparing import Caller, CurrentKata, PreparedRun
from ..templating.report import report
from . import approval, callers
from .context import Event
from .session_tools import SessionTools
from .worker import Worker

_UNASKED = "this kata needs the owner's approval for each call, and Hermes did not ask for it"


@dataclass(frozen=True, slots=True)
class _Ticket:
    """The run that was prepared for a call, before Hermes let the call through."""

    call: str
    prepared: PreparedRun
    must_ask: bool = False  # Hermes put another plugin's question instead
    is_late: bool = False  # no question was ready in time, and the other guards were not heard
    is_question: bool = True  # False only spares the handler from judging the steps again

    def covers(self, now: PreparedRun) -> bool:
        if self.is_late:
            return (self.prepared.kata.id, self.prepared.inputs) == (now.kata.id, now.inputs)
        return self.is_question and self.prepared.key == now.key


class KataCalls:
    def __init__(self, ctx: Any, profile: Profile, sessions: SessionTools, worker: Worker) -> None:
        self._ctx, self._profile, self._sessions, self._worker = ctx, profile, sessions, worker
        self._tickets: list[_Ticket] = []
        self._lock = Lock()

    def before_kata(self, tool: str, args: Any, call: Event) -> dict[str, str] | None:
        """Have Hermes ask for approval if the run needs it. Any refusal is left to the handler."""
        caller, call_id = self._caller(call), call.get("tool_call_id") or ""
        try:
            prepared, others = approval.in_time(partial(self._consult, caller, tool, args, call))
        except KataError:
            return None
        except TimeoutError:  # the other guards are slow, so the handler hears them and asks
            unheard = replace(caller, other_guards=lambda tool, args: None)
            prepared = self._prepare(unheard, preparing.current(self._profile, tool), args)
            self._hold(_Ticket(call_id, prepared, is_late=True))
            return None
        if others is None:
            self._hold(_Ticket(call_id, prepared, is_question=False))
            return None
        if not others.block:
            self._hold(_Ticket(call_id, prepared, must_ask=others.asks_first))
        return approval.directive(tool, prepared.question, others)

    def _consult(
        self, caller: Caller, tool: str, args: Any, call: Event
    ) -> tuple[PreparedRun, approval.Opinions | None]:
        """Return the run, and what the other guards say of the call if Kata has to ask."""
        prepared = self._prepare(caller, preparing.current(self._profile, tool), args)
        asks = prepared.needs_approval and prepared.kata.status == "active"
        return prepared, approval.poll_guards(tool, args, call) if asks else None

    def run(self, tool: str, args: Any, call: Event) -> str:
        """Run the kata, and return the report that the agent gets as the tool's result."""
        try:
            found = preparing.runnable(self._profile, tool)
            held = (ticket.prepared for ticket in self._held(call) if not ticket.is_late)
            earlier = next((one for one in held if one.kata.id == found.kata.id), None)
            prepared = self._prepare(self._caller(call), found, args, earlier)
            refusal = self._refusal(tool, prepared, call)
            run_id, run = runner.execute(self._profile, prepared, refusal)
        except KataError as error:
            return json.dumps({"error": str(error), "next": "No step was issued. Go on by hand."})
        if not run.succeeded:
            self._worker.wake()  # it may be suspended now
        return report(prepared.version.spec, run, run_id)

    def _refusal(self, tool: str, prepared: PreparedRun, call: Event) -> str | None:
        """Use up the call's ticket. Return why the owner's yes is lacking, or None."""
        own = (ticket for ticket in self._held(call) if ticket.covers(prepared))
        ticket = next(filter(self._take, own), None)
        if not prepared.needs_approval:
            return None
        if ticket is None:  # Hermes swallows hook errors, so a missing ticket must mean no.
            return _UNASKED
        is_unasked = ticket.must_ask or ticket.is_late
        return approval.ask_now(tool, prepared.question) if is_unasked else None

    def _caller(self, call: Event) -> Caller:
        return callers.agent_caller(self._ctx, call, self._sessions.usable(_session(call)))

    def _prepare(
        self, caller: Caller, found: CurrentKata, args: Any, earlier: PreparedRun | None = None
    ) -> PreparedRun:
        return preparing.prepare(self._profile, caller, found, args, earlier=earlier)

    def after_kata(self, event: Event) -> None:
        call_id = event.get("tool_call_id") or ""
        self._void([ticket for ticket in self._held(event) if ticket.call == call_id])

    def after_turn(self, event: Event) -> None:
        self._void(self._held(event))

    def _void(self, tickets: Collection[_Ticket]) -> None:
        """Drop tickets. A question whose ticket outlives its call was answered with no."""
        for ticket in filter(self._take, tickets):
            if ticket.is_question and not ticket.is_late:
                reason = f"Hermes did not get approval for: {ticket.prepared.question}"
                self._worker.later(journal.note_refusal, self._profile, ticket.prepared, reason)

    def _held(self, call: Event) -> list[_Ticket]:
        session = _session(call)
        return [ticket for ticket in self._tickets if ticket.prepared.caller.session == session]

    def _hold(self, ticket: _Ticket) -> None:
        with self._lock:
            self._tickets.append(ticket)

    def _take(self, ticket: _Ticket) -> bool:
        """Remove a ticket. Return False if another thread took it first."""
        with self._lock:
            rest = [other for other in self._tickets if other is not ticket]
            taken, self._tickets = len(rest) < len(self._tickets), rest
        return taken


def before_other_tool(tool: str, args: Any, call: Event) -> dict[str, str] | None:
    """Have Hermes ask before the agent gives `hermes kata` one of the owner's commands."""
    if not (decision := callers.owners_command(tool, args)):
        return None
    if decision.verdict is Verdict.DENY:  # a question would pass unasked under --yolo
        return {"action": "block", "message": decision.reason}
    try:
        others = approval.in_time(partial(approval.poll_guards, tool, args, call))
    except TimeoutError:  # a host that has a time limit also lets any guard's block win
        others = approval.Opinions()
    return approval.directive(tool, decision.reason, others)


def _session(call: Event) -> str:
    return str(call.get("session_id") or "")
