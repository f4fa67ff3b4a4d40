"""Runs a prepared kata. A tool call, a job's tick and `run` all go through one `GuardedRun`.

The executor names each call, the guard judges it, and the journal writes it down. Only then is it
given out to be issued.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from ...executor import Answer, Execution, answer_of
from ...guard.chain import Judged, Ruling
from ...guard.deadline import timed
from ...model.history import ASSUMED_TOKENS
from ...model.run import Action, Reply, Run, Status, StepRun, StopError, Verdict
from ...model.spec import Effect
from ...store import runs
from ...store.database import Db
from ...store.locks import locked
from ...templating.issuing import as_issued
from ..lifecycle import health
from ..profile import Profile
from . import unfinished
from .journal import Journal
from .preparing import PreparedRun

TURN_WAIT_S = 5.0  # for another run of the same kata


def execute(profile: Profile, prepared: PreparedRun, refusal: str | None) -> tuple[int, Run]:
    """Carry a run out through its caller's dispatcher, and return its id and its trace.

    `refusal` says why the owner's yes is lacking. It is None if the run has it or needs none.
    """
    caller, spec = prepared.caller, prepared.version.spec
    assert caller.dispatch
    dispatch = timed(caller.dispatch, prepared.settings.step_timeout_s, caller.threads)
    guarded = GuardedRun(profile, prepared, refusal)
    with guarded.held:
        while calls := guarded.next_calls():
            guarded.give([answer_of(dispatch, as_issued(spec, call)) for call in calls])
        run = guarded.run
        guarded.close(saved_requests=_saved_requests(prepared, run))
    return guarded.id, run


def _saved_requests(prepared: PreparedRun, run: Run) -> int | None:
    if not run.succeeded:
        return None
    by_hand = sum(1 for line in run.steps if line.attempts)
    if baseline := prepared.version.evidence.baseline:
        by_hand = min(by_hand, round(baseline.requests))
    return max(0, by_hand - prepared.caller.policy.own_requests)


class GuardedRun:
    """A run under way. Issue `next_calls` and `give` their results, until there are no calls.

    It holds the kata's lock and its folder until `close`.
    """

    def __init__(self, profile: Profile, prepared: PreparedRun, refusal: str | None) -> None:
        self._profile, self._prepared = profile, prepared
        self._policy, self._spec = prepared.caller.policy, prepared.version.spec
        self._guard = prepared.guard
        self._issued: list[Action] = []  # the calls under way
        self._results: dict[tuple[int, int], tuple[Action, Answer]] = {}  # not yet asked for
        self._owed: list[unfinished.OwedSteps] = []
        with ExitStack() as held:
            self._refused = _refused(prepared, refusal) or self._take_turn(held)
            if self._refused:  # so the run that it would have resumed can still be resumed
                self._prepared = replace(prepared, resumes=None)
            self._journal = Journal(profile, self._prepared)
            self._journal.add(*(self._refused.steps if self._refused else prepared.done))
            if prepared.needs_approval:
                self._journal.note_answer(refusal)
            self._execution = None if self._refused else self._begin()
            self.held = held.pop_all()

    def _take_turn(self, held: ExitStack) -> Run | None:
        """Take the lock and enter the folder. Return the run if it must stand back instead."""
        prepared = self._prepared
        lock = self._profile.store.path.with_name(f"run-{prepared.kata.id}.lock")
        try:
            if self._spec.effect is not Effect.READ:
                held.enter_context(locked(lock, TURN_WAIT_S if self._policy.waits_its_turn else 0))
            held.enter_context(prepared.folder.entered())
        except TimeoutError:
            busy = "another run of this kata is under way; try again when it has ended"
            return _unstarted(prepared, Status.DENIED, busy)
        except (OSError, StopError) as error:
            return _unstarted(prepared, Status.DENIED, str(error))
        return None

    def _begin(self) -> Execution:
        prepared = self._prepared
        if self._policy.answers_for_failure:
            self._owed = unfinished.owed_steps(self._profile, prepared, self._journal.inputs)
        if prepared.needs_approval:
            self._guard.grant(prepared.judged)
        return Execution(
            self._spec,
            prepared.inputs,
            prepared.day,
            prepared.done,
            read_retries=prepared.settings.read_retries if self._policy.retries_reads else 0,
            on_step=self._journal.add,
        )

    @property
    def id(self) -> int:
        return self._journal.id

    @property
    def pending(self) -> Action | None:
        """Return the call that comes next, before the guard has judged it."""
        return self._execution.pending if self._execution else None

    @property
    def run(self) -> Run:
        """Return the run so far. It is final once nothing is pending."""
        run = self._execution.run if self._execution else self._refused
        assert run
        return unfinished.with_owed_steps(run, self._spec, self._owed)

    def next_calls(self) -> list[Action]:
        """Return the calls to issue now, judged and written down. An ended run has none."""
        if not (self._execution and (first := self._execution.pending)):
            return []
        calls = [first]
        try:
            self._guard.admit(first, self._ask)
            if self._policy.reads_together:
                self._add_reads(calls, self._execution.reads_ahead())
            self._journal.before(first)
        except StopError as stop:
            stop.decisions = stop.decisions or self._guard.decisions_on(first)
            self.stop(stop)
            return []
        self._issued = calls
        return calls

    def _ask(self, action: Action, ruling: Ruling) -> bool:
        if not (ask := self._prepared.caller.ask):
            return False
        self._journal.flush()  # the owner may take long to answer
        return ask(action, ruling)

    def _add_reads(self, calls: list[Action], reads: Sequence[Action]) -> None:
        """Add the reads to `calls`, up to the first that has to wait for its own turn."""
        for read in reads:
            # Hermes would merge two calls that are the same.
            is_repeat = any((read.tool, read.args) == (call.tool, call.args) for call in calls)
            if is_repeat or (read.step, read.item) in self._results:
                return
            try:
                self._guard.admit(read)
            except StopError:
                return
            calls.append(read)

    def give(self, answers: Sequence[Answer]) -> None:
        """Take the results of the calls under way, in their order."""
        assert self._execution
        issued, self._issued = self._issued, []
        for action, answer in zip(issued, answers, strict=True):
            self._results[action.step, action.item] = action, self._inspected(action, answer)
        while (call := self._execution.pending) and (call.step, call.item) in self._results:
            _, answer = self._results.pop((call.step, call.item))
            self._execution.give(answer)

    def _inspected(self, action: Action, answer: Answer) -> Answer:
        if isinstance(answer, StopError):
            answer.decisions = (*self._guard.decisions_on(action), *answer.decisions)
            return answer
        self._prepared.secrets.note(answer.text)
        return self._guard.inspect(action, answer)

    def stop(self, why: StopError) -> None:
        """End the run at its pending call, if it has one."""
        if self._execution and self._execution.pending:
            self._execution.give(why)

    def close(
        self, reason: str = "", saved_requests: int | None = None, *, is_answered: bool = False
    ) -> None:
        """Store the run, and give up its lock. It counts as a saving if `saved_requests` is given.

        A `reason` takes the place of the run's own. `is_answered` says that nobody is owed its
        results any more.
        """
        with self.held:
            run = self.run
            run = replace(run, reason=reason or run.reason)
            self._journal.add(*(_unused(*result) for result in self._results.values()))
            self._journal.close(run, partial(self._conclude, run, saved_requests, is_answered))

    def _conclude(
        self, run: Run, saved_requests: int | None, is_answered: bool, db: Db, run_id: int
    ) -> None:
        """Store what follows from a run, in the transaction that ends it."""
        kata, version, now = self._prepared.kata, self._prepared.version, self._profile.moment()
        unfinished.note_end(db, run_id, run, self._prepared, self._owed)
        if is_answered or not any(line.attempts for line in run.steps):
            runs.release_results(db, run_id)
        if run.succeeded or self._policy.answers_for_failure:
            health.note_run(db, now, kata.id, version.number, run)
        if saved_requests is not None:
            baseline = version.evidence.baseline
            each = baseline.tokens / max(1, baseline.requests) if baseline else ASSUMED_TOKENS
            tokens = round(saved_requests * each)
            runs.add_savings(db, kata.id, runs=1, requests=saved_requests, tokens=tokens)
            runs.add_to_day(db, now.date().isoformat(), saved_requests)


def _unused(action: Action, answer: Answer) -> StepRun:
    """Return the line of a read that was issued together with the step that ended the run."""
    reply = answer if isinstance(answer, Reply) else Reply("")
    reason = "it was issued with an earlier step, which ended the run"
    line = StepRun(action.step, action.tool, Status.SKIPPED, action.item, action.args, reply)
    return replace(line, reason=reason, attempts=1)


def _refused(prepared: PreparedRun, refusal: str | None) -> Run | None:
    """Return the run if it ends before step 1."""
    if prepared.bad_input:
        return _unstarted(prepared, Status.BAD_INPUT, prepared.bad_input)
    if problem := prepared.folder.problem:
        return _unstarted(prepared, Status.DENIED, problem)
    if denied := prepared.ruled(Verdict.DENY):
        return _unstarted(prepared, Status.DENIED, denied[0].ruling.reason, denied[0])
    if not (refusal and prepared.needs_approval):
        return None
    if escalated := prepared.ruled(Verdict.ESCALATE):
        reason = f"{escalated[0].ruling.reason}; {refusal}"
        return _unstarted(prepared, Status.DENIED, reason, escalated[0])
    return _unstarted(prepared, Status.DENIED, refusal)


def _unstarted(
    prepared: PreparedRun, status: Status, reason: str, blamed: Judged | None = None
) -> Run:
    tools = prepared.version.spec.tools
    lines = [StepRun(index, tool, Status.SKIPPED) for index, tool in enumerate(tools)]
    if blamed:
        shown, ruling = blamed
        lines[shown.action.step] = StepRun.stopped(shown.action, status, reason, ruling.decisions)
    return Run(status, tuple(lines), reason)
