"""Stands in for the model in a job's tick.

Kata answers each request with the kata's next calls, which Hermes's own loop carries out. When the
steps are done, the job's rule gives the reply, or the request goes to the model after all.
"""

import json
import time
import uuid
from dataclasses import replace
from functools import partial
from typing import Any

from ..events.prompts import ISSUED
from ..executor import Answer
from ..importers import cron_jobs
from ..model.errors import ConflictError
from ..model.history import Args, utc_offset
from ..model.run import Action, Reply, Status, StopError
from ..model.text import text_of
from ..service.jobs import judging
from ..service.profile import Profile
from ..service.running import preparing, unfinished
from ..service.running.runner import GuardedRun
from ..templating.issuing import as_issued
from . import context, handover, messages
from .catalog import current_name
from .context import Event
from .session_tools import BRIDGE, SessionTools, why_unusable
from .worker import Worker

# A tick waits this long for the database, in all. With its record and notices that is under 2 s.
PATIENCE_S = 1.2
_USUAL_MAX_TURNS = 90
_REFUSED_REQUEST = (400, 413, 422)  # any other failure of a provider is taken for an outage
_ID_DIGITS = 20
_NOBODY = "nobody can allow that in a scheduled job"
_POLICY = preparing.RunPolicy(
    is_trusted=True,  # approving a job's kata is the consent to run it unattended
    waits_its_turn=False,
    retries_reads=False,
    reads_together=True,
    syncs=False,  # after a power cut, a job starts afresh without Kata too
    answers_for_failure=False,  # the model takes over
)


class TickRun:
    """One tick of a job that has a kata: its steps, and then its answer or the model's turn."""

    def __init__(
        self,
        profile: Profile,
        sessions: SessionTools,
        worker: Worker,
        kata: int,
        opening: Event,
        standing: str,
    ) -> None:
        """Begin the tick that `opening` started. `standing` is a digest of its system prompt."""
        self._profile, self._sessions, self._worker = (
            profile.with_fixed_settings(),
            sessions,
            worker,
        )
        self._kata, self._opening = kata, opening
        job = cron_jobs.ticking(profile.home, opening["session_id"])
        message = text_of(opening.get("user_message"))
        _, tick = cron_jobs.opened(job, message, utc_offset(profile.moment()))
        assert tick
        self._tick = replace(tick, standing=standing)
        self._patience_s = PATIENCE_S
        self._has_begun = False
        self._run: GuardedRun | None = None  # while the tick is Kata's
        self._calls: dict[str, Action] = {}  # under way, by id
        self._results: dict[str, Answer] = {}  # of those
        self._requests = 0  # that Kata has answered with calls
        self._owed_runs: list[int] = []  # whose results the model has yet to answer
        self._carried = ""  # the results of those from earlier ticks
        self._is_provider_up = False
        self.is_answered = False

    def respond(self, request: messages.Request, call: Event) -> Any:
        """Return Kata's response to a request, or None. After that all requests are the model's."""
        if self._has_begun and not self._run:
            return None
        started = time.monotonic()
        try:
            with self._profile.store.deadline(self._patience_s):
                return self._respond(request, call)
        finally:
            self._patience_s -= time.monotonic() - started

    def _respond(self, request: messages.Request, call: Event) -> Any:
        try:
            if not self._has_begun:
                self._has_begun = True
                if not self._carry_owed_results() and (found := self._kata_for_tick()):
                    self._run = self._start(found, request, call)
            return self._go_on(self._run) if self._run else None
        except Exception as error:
            self._abandon(f"Kata met a fault ({type(error).__name__})")
            raise

    def _carry_owed_results(self) -> bool:
        """Give this tick the results that no model has answered, and return whether there are any.

        No step is issued then, so that an outage neither repeats an action nor drains a queue.
        """
        if owed := unfinished.owed_results(self._profile, self._tick.job, self._kata):
            self._owed_runs, self._carried = [run["id"] for run in owed], handover.owed_text(owed)
            said = f"The results of run {owed[0]['id']} came with this tick."
            self._worker.observe("amend_tick", {**self._opening, "changes": {"context": said}})
        return bool(owed)

    def _kata_for_tick(self) -> preparing.CurrentKata | None:
        """Return the kata if it is active, and was approved for the job as it is worded now."""
        try:
            found = preparing.runnable(self._profile, self._kata)
        except ConflictError:
            return None
        rule = found.version.spec.job_rule
        if not rule or rule.job != self._tick.job:
            return None
        if rule.setting != self._tick.setting:
            judging.note_changed_job(self._profile, found.kata, found.version, self._tick)
            return None
        return found

    def _start(
        self, found: preparing.CurrentKata, request: messages.Request, call: Event
    ) -> GuardedRun:
        profile, session = self._profile, call["session_id"]
        self._version = found.version
        self._judge = judging.LiveJudge(profile, found.kata, found.version, self._tick)
        self._agent = context.calling_agent(session)
        self._hidden = self._sessions.note_request(session, request, self._agent)
        # Hermes's loop issues the calls, and puts them to the other guards as it does the model's.
        caller = preparing.Caller(
            "job",
            session,
            dispatch=None,
            tool_allowed=partial(why_unusable, self._sessions.usable(session)),
            folder=preparing.CallerFolder(*context.folder_of(call.get("task_id"))),
            policy=replace(_POLICY, results_owed_to=self._tick.job),
        )
        return GuardedRun(profile, preparing.prepare(profile, caller, found, {}), _NOBODY)

    def _go_on(self, run: GuardedRun) -> Any:
        """Return a response with the next calls or with the reply, or None to wake the model."""
        self._take_results(run, "Hermes reported no result for it")
        if action := run.pending:
            done = [line for line in run.run.steps if line.status is not Status.SKIPPED]
            if reason := self._judge.before(done, action.step):
                run.stop(StopError(Status.SKIPPED, reason))
            elif self._requests >= self._most_requests():
                run.stop(StopError(Status.SKIPPED, "the rest of agent.max_turns is the model's"))
        if calls := run.next_calls():
            self._requests += 1
            self._calls = {ISSUED + uuid.uuid4().hex[:_ID_DIGITS]: action for action in calls}
            return messages.calling({id: self._addressed(one) for id, one in self._calls.items()})
        outcome = self._judge.decide(run.run)
        self._close(run, outcome.reason, is_answered=outcome.reply is not None)
        return None if outcome.reply is None else messages.saying(outcome.reply)

    def _most_requests(self) -> int:
        """Return how many of the turn's requests the steps may use up.

        They get half, or as many as the model took for them, and the reply always keeps one.
        """
        max_turns = int(getattr(self._agent, "max_iterations", _USUAL_MAX_TURNS))
        baseline = self._version.evidence.baseline
        return min(max_turns - 1, max(max_turns // 2, round(baseline.requests) if baseline else 0))

    def _addressed(self, action: Action) -> tuple[str, Args]:
        """Return the call as the model would make it. A hidden tool is reached by the bridge."""
        tool, args = current_name(action.tool), as_issued(self._version.spec, action).args
        if tool not in self._hidden:
            return tool, args
        inner = {"name": tool, "arguments": dict(args)}
        definitions = (one["function"] for one in self._agent.tools)
        bridge = next(one for one in definitions if one["name"] == BRIDGE)
        takes_a_list = "calls" in bridge["parameters"]["properties"]  # as Hermes 0.22 does
        return BRIDGE, {"calls": [inner]} if takes_a_list else inner

    def note_result(self, event: Event) -> Args | None:
        """Keep the result of one of Kata's calls, and return that call's arguments as planned."""
        if not (action := self._calls.get(call_id := str(event.get("tool_call_id")))):
            return None
        result = text_of(event.get("result"))
        is_blocked = event.get("status") == "blocked"
        self._results[call_id] = Reply(json.dumps({"error": result}) if is_blocked else result)
        return action.args

    def _take_results(self, run: GuardedRun, why_missing: str) -> None:
        calls, self._calls = self._calls, {}
        for call_id in calls.keys() - self._results.keys():
            self._results[call_id] = StopError(Status.INTERRUPTED, why_missing, issued=True)
        if calls:
            run.give([self._results.pop(call_id) for call_id in calls])

    def _close(self, run: GuardedRun, reason: str, *, is_answered: bool) -> None:
        self._run = None
        run.close(reason, self._saved_requests(run, is_answered), is_answered=is_answered)
        self.is_answered = is_answered
        if self._requests and not is_answered:
            self._owed_runs = [run.id]
            # Hermes 0.22 runs a job again after a network fault, if no model request was counted.
            if getattr(self._agent, "session_api_calls", 0) >= self._requests:
                self._agent.session_api_calls -= self._requests

    def _saved_requests(self, run: GuardedRun, is_answered: bool) -> int | None:
        """Return the requests that the model was spared, or None if the run was of no use."""
        baseline = self._version.evidence.baseline
        for_steps = min(self._requests, int(baseline.requests)) if baseline else self._requests
        if is_answered:
            return for_steps + 1
        return for_steps if self._requests and run.run.succeeded else None

    def _abandon(self, why: str) -> None:
        if run := self._run:
            with run.held:
                self._run = None
                self._take_results(run, why)
                run.stop(StopError(Status.INTERRUPTED, why))
                self._close(run, "", is_answered=False)

    def handed_over(self, request: messages.Request) -> messages.Request:
        """Return the request as the model gets it."""
        return handover.folded(request, self._carried)

    def note_response(self, event: Event) -> None:
        """Release the results that are owed, once the model has given its reply."""
        if self._run or self.is_answered:
            return
        self._is_provider_up = True
        said = event.get("assistant_message")
        if getattr(said, "content", None) and not getattr(said, "tool_calls", None):
            if self._owed_runs:
                self._worker.later(unfinished.note_answered, self._profile, self._owed_runs)
            self._owed_runs = []

    def note_failure(self, event: Event) -> None:
        self._is_provider_up = event.get("status_code") in _REFUSED_REQUEST

    def end(self) -> None:
        """Give up whatever the tick still holds. Results that no model answered stay owed."""
        with self._profile.store.deadline(self._patience_s):
            self._abandon("the tick was cut off")
        if self._owed_runs and self._is_provider_up:
            job, runs = self._tick.job, self._owed_runs
            self._worker.later(unfinished.note_unanswered, self._profile, job, runs)
