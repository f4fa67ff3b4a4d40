"""Walks through a kata's steps. It gives the next rendered call, and is handed its result.

Live runs, a job's tick, validation and backtests differ only in who carries the calls out.
"""

import time
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import TypeAlias

from .events import faults
from .events.paged import cursor_in, with_page
from .events.pages import next_page
from .events.results import Gap, read_result, unfinished
from .model.history import Args, leaves
from .model.run import Action, Dispatcher, Reply, Run, Status, StepRun, StopError
from .model.spec import Effect, Paging, Spec
from .templating.inputs import checked_inputs
from .templating.issuing import hidden_failure
from .templating.kinds import Scope
from .templating.rendering import is_found, normal_end, preview, render
from .templating.rewrite import is_left_out, references
from .templating.wholeness import check_sources, check_values, finds_nothing

MAX_PAGES = 20
MAX_RETRY_WAIT_S = 20  # someone is waiting, and can be told when to come back
MAX_TIMEOUTS = 2  # in one loop; after that it is the network, and not one source
_REST_OF_FILE = Paging("argument", "offset")
_FAILURES = (Status.FAILED, Status.TIMED_OUT)

Answer: TypeAlias = Reply | StopError
_Call: TypeAlias = Generator[Action, Answer, StepRun]


class Execution:
    """One run. Carry out `pending` and `give` its result until it is None; then `run` is final.

    The calls in `done` were made by an earlier run, and are not issued again.
    """

    def __init__(
        self,
        spec: Spec,
        inputs: Args,
        day: date | None = None,
        done: Sequence[StepRun] = (),
        *,
        read_retries: int = 0,
        on_step: Callable[[StepRun], None] = lambda _: None,
    ) -> None:
        self._spec, self._retries, self._on_step = spec, read_retries, on_step
        self._done = {(line.step, line.item): line for line in done}
        self._trace: list[StepRun] = []
        self._gaps: dict[int, list[Gap]] = {}
        self._end: tuple[Status, str] = (Status.RUNNING, "")
        self._calls = self._walk(inputs, day)
        self.pending = next(self._calls, None)

    def give(self, answer: Answer) -> None:
        try:
            self.pending = self._calls.send(answer)
        except StopIteration:
            self.pending = None

    @property
    def run(self) -> Run:
        start = self._trace[-1].step + 1 if self._trace else 0
        rest = enumerate(self._spec.steps[start:], start)
        skipped = (StepRun(index, step.tool, Status.SKIPPED) for index, step in rest)
        return Run(self._end[0], (*self._trace, *skipped), self._end[1])

    def reads_ahead(self) -> list[Action]:
        """Return the reads that follow a pending read and that depend on no result yet to come."""
        found: list[Action] = []
        if not (pending := self.pending):
            return found
        for index, step in enumerate(self._spec.steps[pending.step :], pending.step):
            sources = [*references(step), *(expected.of for expected in step.expects)]
            is_waiting = any(source.step >= pending.step for source in sources)
            if step.effect is not Effect.READ or step.until or is_waiting:
                break
            try:
                check_sources(index, self._scope, self._gaps)
                check_values(actions := render(index, self._scope), self._scope)
            except StopError:
                break
            found += actions[pending.item + 1 :] if index == pending.step else actions
            if step.ends:  # its result may say that there is nothing more to do
                break
        return found

    def _walk(self, inputs: Args, day: date | None) -> Generator[Action, Answer, None]:
        try:
            self._scope = Scope(self._spec, checked_inputs(self._spec, inputs), day)
            preview(self._spec, inputs, day)  # an input that is unsafe in any step stops the first
        except StopError as stop:
            self._end = stop.status, stop.reason
            return
        for index in range(len(self._spec.steps)):
            if self._failed() and not self._may_go_on(index):
                break
            if last := (yield from self._step(index)):
                self._end = self._final_status(last), last.reason
                return
        self._end = self._summary()

    def _step(self, index: int) -> Generator[Action, Answer, StepRun | None]:
        """Issue a step's calls, and return the line that ends the run if one does."""
        step, scope = self._spec.steps[index], self._scope
        if is_left_out(self._spec.steps, index, scope.inputs):
            return self._note(StepRun(index, step.tool, Status.OK, reason="left out, as asked"))
        try:
            self._gaps[index] = check_sources(index, scope, self._gaps)
            check_values(actions := render(index, scope), scope)
        except StopError as stop:
            return self._note(StepRun(index, step.tool, stop.status, reason=stop.reason))
        if not actions:
            self._note(StepRun(index, step.tool, Status.OK, reason="the list was empty"))
        for action in actions:
            line = self._done.get((index, action.item)) or (yield from self._pages(action))
            scope.add(index, line.reply.text)
            if self._note(self._with_gaps(action, line)) and not self._is_tolerated(action, line):
                return line
            if line.status is Status.OK and is_found(index, scope):
                break
        lines = [line for line in self._trace if line.step == index]
        return None if any(line.status is Status.OK for line in lines) else lines[0]

    def _note(self, line: StepRun) -> StepRun | None:
        self._trace.append(line)
        self._on_step(line)
        return None if line.status is Status.OK else line

    def _with_gaps(self, action: Action, line: StepRun) -> StepRun:
        """Note what the result lacks, and return the line with that as its reason."""
        gaps = read_result(action.tool, action.args, line.reply.text).gaps
        item = () if self._spec.steps[action.step].each is None else (action.item,)
        self._gaps[action.step] += (replace(gap, at=(*item, *gap.at)) for gap in gaps)
        if not gaps or line.status is not Status.OK:
            return line
        return replace(line, reason=f"the result of step {action.step + 1} {gaps[0].lack.value}")

    def _pages(self, action: Action) -> _Call:
        """Issue a call, and then its further pages if it has any. Return one line for them all."""
        started, paging = time.monotonic(), self._spec.steps[action.step].paging
        if action.tool == "read_file":
            is_wanted = "limit" not in action.args and self._is_used(action.step)
            paging = _REST_OF_FILE if is_wanted else None
        line, asked = (yield from self._tries(action)), [action.args]
        while paging and line.status is Status.OK and len(asked) < MAX_PAGES:
            cursor = cursor_in(action.tool, action.args, line.reply.text)
            args = cursor and next_page(action.tool, action.args, paging, cursor)
            if not args or args in asked:
                break
            asked.append(args)
            page = yield from self._tries(replace(action, args=args))
            if page.status is not Status.OK:
                line = replace(page, attempts=max(1, page.attempts))
                break
            text = with_page(action.tool, line.reply.text, page.reply.text)
            flags = tuple(dict.fromkeys(line.reply.flags + page.reply.flags))
            line = replace(line, reply=replace(line.reply, text=text, flags=flags))
        if line.status in (Status.OK, Status.FAILED) and (end := self._normal_end(action, line)):
            line = replace(line, status=Status.NOTHING_TO_DO, reason=end)
        return replace(line, duration_ms=(time.monotonic() - started) * 1000)

    def _tries(self, action: Action) -> _Call:
        """Issue a call, and issue it again if it is a read that failed."""
        line = yield from self._try(action, 1)
        retries = self._retries if action.effect is Effect.READ else 0
        while line.status is Status.FAILED and line.attempts <= retries:
            wait_s = faults.retry_after(line.reply.text)
            if wait_s > MAX_RETRY_WAIT_S or self._normal_end(action, line):
                break
            line = yield from self._try(replace(action, wait_s=wait_s), line.attempts + 1)
        return line

    def _try(self, action: Action, attempt: int) -> _Call:
        answer = yield action
        line = StepRun(action.step, action.tool, Status.OK, action.item, action.args)
        if isinstance(answer, StopError):
            line = StepRun.stopped(action, answer.status, answer.reason, answer.decisions)
            return replace(line, attempts=attempt if answer.issued else attempt - 1)
        line = replace(line, reply=answer, attempts=attempt)
        result = read_result(action.tool, action.args, answer.text)
        if stop := unfinished(action.tool, result.value):
            attempts = attempt if stop.issued else attempt - 1
            return replace(line, status=stop.status, reason=stop.reason, attempts=attempts)
        # To a lookup that nothing depends on, "not found" is an answer like any other.
        matters = action.effect is not Effect.READ or self._is_used(action.step)
        is_error = result.error and (matters or not faults.is_absence(result.error))
        failure = result.failure or hidden_failure(self._spec, action, result)
        status = Status.FAILED if failure or is_error else Status.OK
        return replace(line, status=status, reason=failure or result.error or "")

    def _normal_end(self, action: Action, line: StepRun) -> str | None:
        """Return why the result means that there is nothing more to do, if it clearly does."""
        if not (end := normal_end(action.step, line.reply.text, self._scope)):
            return None
        result = read_result(action.tool, action.args, line.reply.text)
        is_doubtful = faults.is_outage(result.failure) if result.failure else result.gaps
        return None if result.error or is_doubtful else end

    def _is_used(self, index: int) -> bool:
        later = self._spec.steps[index + 1 :]
        return any(source.step == index for step in later for source in references(step))

    def _failed(self) -> list[StepRun]:
        return [line for line in self._trace if line.status is not Status.OK]

    def _is_tolerated(self, action: Action, line: StepRun) -> bool:
        """Return whether the run goes on past a failure. One dead source ends no loop of reads."""
        is_loop = self._spec.steps[action.step].each is not None
        timeouts = sum(one.status is Status.TIMED_OUT for one in self._trace)
        is_minor = line.status in _FAILURES and timeouts < MAX_TIMEOUTS
        return is_loop and action.effect is Effect.READ and is_minor

    def _may_go_on(self, index: int) -> bool:
        """Return whether the step is a read that depends on none of the failed steps."""
        step, failed = self._spec.steps[index], {line.step for line in self._failed()}
        return step.effect is Effect.READ and all(r.step not in failed for r in references(step))

    def _final_status(self, last: StepRun) -> Status:
        """Return the status of a run that this line ended. A bad input is not the kata's fault."""
        if last.status is Status.NOTHING_TO_DO and len(self._failed()) > 1:
            return Status.PARTIAL
        if last.status is Status.UNEXPECTED and not any(self._gaps.values()):
            return Status.BAD_INPUT if finds_nothing(last.step, self._scope) else last.status
        if last.status is not Status.FAILED or last.args is None:
            return last.status
        flows = render(last.step, self._scope)[last.item].flows
        given = [str(leaf) for flow in flows if flow.input for leaf in leaves(flow.value)]
        said = f"{last.reason}\n{read_result(last.tool, last.args, last.reply.text).said}"
        is_lookup = self._spec.steps[last.step].effect is Effect.READ
        no_match = given and is_lookup and last.reason == "exit code 1"  # as grep says it
        return Status.BAD_INPUT if no_match or faults.rejects(said, given) else last.status

    def _summary(self) -> tuple[Status, str]:
        if failed := self._failed():
            named = (f"step {f.step + 1}, item {f.item + 1} failed: {f.reason}" for f in failed)
            return Status.PARTIAL, "; ".join(named)
        remarks = (line.reason for line in self._trace if line.reply.text and line.reason)
        return Status.OK, "; ".join(dict.fromkeys(remarks))


@dataclass(frozen=True, slots=True)
class Executor:
    """Carries a run out through a dispatcher."""

    dispatch: Dispatcher
    read_retries: int = 0

    def run(
        self, spec: Spec, inputs: Args, done: Sequence[StepRun] = (), day: date | None = None
    ) -> Run:
        execution = Execution(spec, inputs, day, done, read_retries=self.read_retries)
        while execution.pending:
            execution.give(answer_of(self.dispatch, execution.pending))
        return execution.run


def answer_of(dispatch: Dispatcher, action: Action) -> Answer:
    """Return the call's result, or the StopError that its dispatcher raised."""
    try:
        return dispatch(action)
    except StopError as stop:
        return stop
