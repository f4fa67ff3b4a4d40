"""Running an active kata. A tool call, a job's tick and `run` all take this path.

`plans` decides what can be decided before step 1. A `GuardedRun` then gives out the calls, each
judged and written down, and is handed their results.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from ...executor import Answer, Execution, answer_of
from ...guard.chain import Ruling
from ...guard.deadline import timed
from ...importers import cron_jobs
from ...miner.findings import ASSUMED_TOKENS
from ...model.history import Args
from ...model.run import (
    Action,
    Reply,
    Run,
    Status,
    StepRun,
    StopError,
    Verdict,
)
from ...model.spec import Effect
from ...store import runs
from ...store import unfinished as unfinished_rows
from ...store.database import Db
from ...store.locks import locked
from ...templating.issuing import as_issued
from ...templating.rendering import Preview
from ..lifecycle import health
from ..profile import Profile
from . import journal, plans, unfinished
from .plans import Caller, PreparedRun

TURN_WAIT_S = 5.0  # for another run of the same kata


def plan(
    profile: Profile,
    caller: Caller,
    reference: str | int,
    inputs: Args,
    *,
    trial: bool = False,
    earlier: PreparedRun | None = None,
) -> PreparedRun:
    """Plan a run of the kata with this name or id. A trial may be of one that is not active."""
    found = plans.current(profile, reference) if trial else plans.runnable(profile, reference)
    job_rule = found.version.spec.job_rule
    job = cron_jobs.read(profile.home).get(job_rule.job) if job_rule else None
    return plans.plan_of(
        profile, caller, found, inputs, job.folder if job else None, earlier=earlier
    )


def execute(
    profile: Profile, caller: Caller, planned: PreparedRun, no: str | None
) -> tuple[int, Run]:
    """Carry a plan out through the caller's dispatcher, and return the run with its id.

    `no` says why the owner's yes is lacking. It is None if the plan has it or needs none.
    """
    guarded = GuardedRun(profile, caller, planned, no)
    dispatch = timed(caller.dispatch, planned.settings.step_timeout_s, caller.threads)
    spec = planned.version.spec
    with guarded.held:
        while calls := guarded.next_calls():
            guarded.give([answer_of(dispatch, as_issued(spec, call)) for call in calls])
        run, saved_requests = guarded.run, None
        if run.succeeded:
            by_hand = sum(1 for line in run.steps if line.attempts)
            if baseline := planned.version.evidence.baseline:
                by_hand = min(by_hand, round(baseline.requests))
            saved_requests = max(0, by_hand - caller.policy.own_requests)
        guarded.close(saved_requests=saved_requests)
    return guarded.id, run


class GuardedRun:
    """A run under way. Issue `next_calls` and `give` their results until there are none.

    It holds the kata's lock and its folder until `close`.
    """

    def __init__(
        self, profile: Profile, caller: Caller, planned: PreparedRun, no: str | None
    ) -> None:
        self._profile, self._caller, self._plan = profile, caller, planned
        self._policy, self._spec = caller.policy, planned.version.spec
        self._issued: list[Action] = []  # the calls under way
        self._early: dict[tuple[int, int], tuple[Action, Answer]] = {}  # results before their turn
        self._owed: list[unfinished.OwedSteps] = []
        if planned.needs_approval:
            event = "call_refused" if no else "call_approved"
            planned.verdicts.append((event, {"reason": no or planned.question}))
        with ExitStack() as held:
            self._refused = _refused(planned, no) or self._take_turn(held)
            self._journal = self._new_journal()
            self._execution = None if self._refused else self._begin()
            self.held = held.pop_all()

    def _take_turn(self, held: ExitStack) -> Run | None:
        """Take the lock and enter the folder. Return the run if it must stand back instead."""
        planned = self._plan
        lock = self._profile.store.path.with_name(f"run-{planned.kata.id}.lock")
        try:
            if self._spec.effect is not Effect.READ:
                held.enter_context(locked(lock, TURN_WAIT_S if self._policy.waits_its_turn else 0))
            held.enter_context(planned.place.entered())
        except TimeoutError:
            busy = "another run of this kata is under way; try again when it has ended"
            return _unstarted(planned, Status.DENIED, busy)
        except (OSError, StopError) as error:
            return _unstarted(planned, Status.DENIED, str(error))
        return None

    def _new_journal(self) -> journal.Journal:
        planned, caller = self._plan, self._caller
        heading = journal.Heading(
            planned.kata,
            planned.version,
            caller.actor,
            caller.session,
            planned.inputs,
            planned.place.start,
            None if self._refused else planned.resumes,
            self._policy.results_owed_to,
        )
        trace = journal.Journal(self._profile, heading, planned.secrets, planned.verdicts)
        trace.add(*(self._refused.steps if self._refused else planned.done))
        return trace

    def _begin(self) -> Execution:
        planned = self._plan
        if self._policy.answers_for_failure:
            with self._profile.store.read(journal.WAIT_S) as db:
                place, inputs = planned.place.start, self._journal.inputs
                owed = unfinished.owed_steps(db, planned.kata, planned.version, place, inputs)
            self._owed = [one for one in owed if one.run != planned.resumes]
        if planned.needs_approval:
            planned.guard.grant(planned.judged)
        return Execution(
            self._spec,
            planned.inputs,
            planned.day,
            planned.done,
            read_retries=planned.settings.read_retries if self._policy.retries_reads else 0,
            on_step=self._journal.add,
        )

    @property
    def id(self) -> int:
        return self._journal.id

    @property
    def pending(self) -> Action | None:
        """Return the call that comes next, before the guard has had its say."""
        return self._execution.pending if self._execution else None

    @property
    def run(self) -> Run:
        """Return the run so far. It is final once nothing is pending."""
        run = self._execution.run if self._execution else self._refused
        assert run
        return unfinished.with_owed_steps(run, self._spec, self._owed)

    def next_calls(self) -> list[Action]:
        """Return the calls to issue now, judged and written down. None means that it has ended."""
        if not (self._execution and (first := self._execution.pending)):
            return []
        ruling = None
        try:
            ruling = self._plan.guard.admit(first, self._ask if self._caller.ask else None)
            calls = [first]
            if self._policy.reads_together:
                self._add_reads(calls, self._execution.reads_ahead())
            self._journal.before(first, durable=self._policy.syncs)
        except StopError as stop:
            if ruling:
                stop.decisions = (*ruling.decisions, *stop.decisions)
            self.stop(stop)
            return []
        self._issued = calls
        return calls

    def _ask(self, action: Action, ruling: Ruling) -> bool:
        self._journal.flush()
        return bool(self._caller.ask and self._caller.ask(action, ruling))

    def _add_reads(self, calls: list[Action], reads: Sequence[Action]) -> None:
        """Add the reads up to the first that has to wait for its own turn."""
        for read in reads:
            # Hermes would merge two calls that are the same.
            is_repeat = any((read.tool, read.args) == (call.tool, call.args) for call in calls)
            if is_repeat or (read.step, read.item) in self._early:
                return
            try:
                self._plan.guard.admit(read)
            except StopError:
                return
            calls.append(read)

    def give(self, answers: Sequence[Answer]) -> None:
        """Take the results of the calls under way, in their order."""
        assert self._execution
        guard, issued, self._issued = self._plan.guard, self._issued, []
        for action, answer in zip(issued, answers, strict=True):
            if isinstance(answer, Reply):
                self._plan.secrets.note(answer.text)
                self._early[action.step, action.item] = action, guard.inspect(action, answer)
            else:
                answer.decisions = (*guard.decisions_on(action), *answer.decisions)
                self._early[action.step, action.item] = action, answer
        while (call := self._execution.pending) and (call.step, call.item) in self._early:
            self._execution.give(self._early.pop((call.step, call.item))[1])

    def stop(self, why: StopError) -> None:
        """End the run at its pending call, if it has one."""
        if self._execution and self._execution.pending:
            self._execution.give(why)

    def close(
        self, remark: str = "", saved_requests: int | None = None, *, is_answered: bool = False
    ) -> None:
        """Store the run, and give up its lock. It counts as a saving if `saved_requests` is given.

        `is_answered` says that nobody is owed its results any more.
        """
        with self.held:
            run = self.run
            run = replace(run, reason="; ".join(filter(None, (run.reason, remark))))
            unused = [_unused(action, answer) for action, answer in self._early.values()]
            self._journal.add(*unused)
            is_owed = not is_answered and any(line.attempts for line in run.steps)
            self._journal.close(run, partial(self._conclude, run, saved_requests, is_owed))

    def _conclude(self, run: Run, saved: int | None, is_owed: bool, db: Db, run_id: int) -> None:
        """Draw the consequences of a run, in the transaction that ends it."""
        planned, now = self._plan, self._profile.moment()
        finished = [one.run for one in self._owed] if run.succeeded else []
        if planned.resumes and not self._refused:
            finished.append(planned.resumes)
        unfinished_rows.settle(db, run_id, *finished)
        if not is_owed:
            unfinished_rows.release_results(db, run_id)
        step = unfinished.left_after(run, self._spec)
        if step is not None and self._policy.answers_for_failure:
            unfinished_rows.note(db, run_id, step)
        if run.succeeded or self._policy.answers_for_failure:
            health.note_run(db, now, planned.kata.id, planned.version.number, run)
        if saved is not None:
            baseline = planned.version.evidence.baseline
            each = baseline.tokens / max(1, baseline.requests) if baseline else ASSUMED_TOKENS
            tokens = round(saved * each)
            runs.add_savings(db, planned.kata.id, runs=1, requests=saved, tokens=tokens)
            runs.add_to_day(db, now.date().isoformat(), saved)


def _unused(action: Action, answer: Answer) -> StepRun:
    """Return the line of a read that was issued together with the step that ended the run."""
    reply = answer if isinstance(answer, Reply) else Reply("")
    reason = "it was issued with an earlier step, which ended the run"
    return StepRun(
        action.step, action.tool, Status.SKIPPED, action.item, action.args, reply, reason, 1
    )


def _refused(planned: PreparedRun, no: str | None) -> Run | None:
    """Return the run if it ends before step 1."""
    if planned.bad_input:
        return _unstarted(planned, Status.BAD_INPUT, planned.bad_input)
    if problem := planned.place.problem:
        return _unstarted(planned, Status.DENIED, problem)
    if denied := planned.ruled(Verdict.DENY):
        return _unstarted(planned, Status.DENIED, denied[0][1].reason, denied[:1])
    if no and planned.needs_approval:
        escalated = planned.ruled(Verdict.ESCALATE)[:1]
        reason = f"{escalated[0][1].reason}; {no}" if escalated else no
        return _unstarted(planned, Status.DENIED, reason, escalated)
    return None


def _unstarted(
    planned: PreparedRun, status: Status, reason: str, blamed: Sequence[tuple[Preview, Ruling]] = ()
) -> Run:
    lines = [StepRun(i, tool, Status.SKIPPED) for i, tool in enumerate(planned.version.spec.tools)]
    for shown, ruling in blamed:
        lines[shown.action.step] = StepRun.stopped(shown.action, status, reason, ruling.decisions)
    return Run(status, tuple(lines), reason)
