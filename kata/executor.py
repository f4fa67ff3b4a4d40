"""The one executor. Live runs, validation, dry runs and backtests differ only in the dispatcher."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from .events.results import failure
from .model.history import Args
from .model.run import Action, Dispatcher, Reply, Run, Status, StepRun, StopError
from .model.spec import Effect, Spec
from .templating.inputs import checked_inputs
from .templating.rendering import Scope, is_found, normal_end, preview, render
from .templating.switches import is_left_out


@dataclass(frozen=True, slots=True)
class Executor:
    dispatch: Dispatcher
    read_retries: int = 0
    clock: Callable[[], float] = time.monotonic
    on_step: Callable[[StepRun], None] = lambda _: None

    def run(self, spec: Spec, inputs: Args, done: Sequence[StepRun] = ()) -> Run:
        """Issue the steps in order until one does not succeed. `done` is not issued again."""
        try:
            scope = Scope(spec, checked_inputs(spec, inputs))
            preview(spec, scope.inputs)  # an input that is unsafe in any step stops the first
        except StopError as stop:
            return Run(stop.status, _skipped(spec, 0), stop.reason)
        trace: list[StepRun] = []
        for line in self._lines(spec, scope, {(d.step, d.item): d for d in done}):
            trace.append(line)
            self.on_step(line)
            if line.status is not Status.OK:
                return Run(line.status, (*trace, *_skipped(spec, line.step + 1)), line.reason)
        return Run(Status.OK, tuple(trace))

    def _lines(
        self, spec: Spec, scope: Scope, done: dict[tuple[int, int], StepRun]
    ) -> Iterator[StepRun]:
        for index, step in enumerate(spec.steps):
            try:
                actions = render(index, scope)
            except StopError as stop:
                yield StepRun(index, step.tool, stop.status, reason=stop.reason)
                return
            if not actions:
                is_off = is_left_out(spec.steps, index, scope.inputs)
                why = "left out, as asked" if is_off else "the list was empty"
                yield StepRun(index, step.tool, Status.OK, reason=why)
            for action in actions:
                line = done.get((index, action.item)) or self._issue(action, scope)
                scope.add(index, line.reply.text)
                yield line
                if is_found(index, scope):
                    break

    def _issue(self, action: Action, scope: Scope) -> StepRun:
        started = self.clock()
        line = self._attempt(action, scope, 1)
        retries = self.read_retries if action.effect is Effect.READ else 0
        while line.status is Status.FAILED and line.attempts <= retries:
            line = self._attempt(action, scope, line.attempts + 1)
        return replace(line, duration_ms=(self.clock() - started) * 1000)

    def _attempt(self, action: Action, scope: Scope, attempt: int) -> StepRun:
        line = StepRun(action.step, action.tool, Status.OK, action.item, action.args)
        try:
            reply = self.dispatch(action)
        except StopError as stop:
            return replace(
                line,
                status=stop.status,
                reason=stop.reason,
                reply=Reply("", stop.decisions),
                attempts=attempt if stop.issued else attempt - 1,
            )
        line = replace(line, reply=reply, attempts=attempt)
        if ending := normal_end(action.step, reply.text, scope):
            return replace(line, status=Status.NOTHING_TO_DO, reason=ending)
        if reason := failure(reply.text):
            return replace(line, status=Status.FAILED, reason=reason)
        return line


def _skipped(spec: Spec, start: int) -> tuple[StepRun, ...]:
    rest = enumerate(spec.steps[start:], start)
    return tuple(StepRun(index, step.tool, Status.SKIPPED) for index, step in rest)
