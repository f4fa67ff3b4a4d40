"""The twelve checks that a kata passes before it is proposed and again when it is approved.

No real tool is called: the real executor runs against stubs that answer from the examples.
"""

import json
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Literal

from .events.moves import Move, is_compilable, moves_of
from .executor import Executor
from .guard.deadline import timed
from .model.errors import InvalidError
from .model.history import Args, Call, Example, Json
from .model.run import Action, Dispatcher, Reply, Run, Status, StopError
from .model.spec import MAX_EXAMPLES, MIN_FIT, Effect, EmptyEnd, FailureEnd, Rules, Spec, View
from .model.text import count
from .redaction.redact import has_secret, is_masked
from .replay import Position, Replay
from .templating.codec import spec_from_json, spec_to_json
from .templating.inference import holdout
from .templating.inputs import checked_inputs, conformed, output_schema, sample_inputs
from .templating.matching import day_of, trace
from .templating.report import report
from .templating.rewrite import input_names
from .templating.step_effects import code_problems, understated

ToolCheck = Callable[[str], str | None]  # the problem with a tool, if it has one
_INJECTED = (
    '{"error": "injected by validation"}',
    '{"output": "injected by validation", "exit_code": 1, "error": null}',
)
_TIMEOUT_S = 0.002
_HANG_S = 5  # at most; a stub that hangs is released when its check ends
_READ_RETRIES = 1


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    status: Literal["pass", "fail", "skipped"]
    detail: str


@dataclass(frozen=True)
class _Example:
    """An example, as the checks replay it. Several checks share each reading and run."""

    spec: Spec
    recorded: Example

    @cached_property
    def moves(self) -> list[Move]:
        return moves_of(self.recorded.calls, {}, pauses=False)

    @cached_property
    def inputs(self) -> Args:
        """Return the recorded inputs, or read them anew if an edit has changed them."""
        names = {p.name for p in self.spec.inputs}
        required = {p.name for p in self.spec.inputs if p.required}
        if required <= self.recorded.inputs.keys() <= names:
            return self.recorded.inputs
        return trace(self.spec, self.moves).inputs

    @cached_property
    def rerun(self) -> tuple[Run, list[Move]]:
        return _rerun(self.spec, self.inputs, self.moves)


@dataclass(frozen=True, slots=True)
class _Subject:
    spec: Spec
    recorded: Sequence[Example]
    examples: Sequence[_Example]
    tools: ToolCheck | None
    rules: Rules
    mined: bool


class _FailedError(Exception):
    pass


class _SkippedError(Exception):
    pass


def validate(
    spec: Spec,
    examples: Sequence[Example],
    tools: ToolCheck | None,
    rules: Rules,
    *,
    mined: bool = True,
) -> tuple[Check, ...]:
    """Return the twelve checks. Unless `mined`, those that need missing examples are skipped."""
    subject = _Subject(
        spec, examples, [_Example(spec, one) for one in examples], tools, rules, mined
    )
    return tuple(_outcome(check, subject) for check in _CHECKS)


def _rerun(spec: Spec, inputs: Args, moves: Sequence[Move]) -> tuple[Run, list[Move]]:
    """Run the executor on recorded moves. Return the run, and the moves that it did not issue."""
    replay = Replay(spec, Position(moves))
    run = Executor(replay).run(spec, inputs, day=day_of(moves))
    return run, [move for move in moves if move not in replay.taken]


def is_literal(spec: Spec, inputs: Args, calls: Sequence[Call]) -> bool:
    """Say whether the executor issues these calls and no others, word for word."""
    run, _ = _rerun(spec, inputs, moves_of(calls, {}, pauses=False))
    issued = [(line.tool, line.args) for line in run.steps if line.attempts]
    made = [(call.tool, call.args) for call in calls]
    is_same = all(issued.count(one) == made.count(one) for one in made)
    return run.succeeded and is_same and len(issued) == len(made)


def _outcome(check: Callable[[_Subject], str], subject: _Subject) -> Check:
    """Run a check. It returns what it found, or raises to fail or to be skipped."""
    name = check.__name__.lstrip("_")
    try:
        return Check(name, "pass", check(subject))
    except _FailedError as problem:
        return Check(name, "fail", str(problem))
    except _SkippedError as reason:
        return Check(name, "skipped", str(reason))


def _require(holds: object, problem: str) -> None:
    if not holds:
        raise _FailedError(problem)


def _examples(subject: _Subject) -> Sequence[_Example]:
    """Return the examples. Without any, the check fails for a mined kata and is else skipped."""
    if not subject.examples:
        raise (_FailedError if subject.mined else _SkippedError)("there are no recorded examples")
    return subject.examples


def _replay_matches_recorded(subject: _Subject) -> str:
    for number, example in enumerate(_examples(subject), 1):
        found = trace(subject.spec, example.moves)
        step = min(len(found.steps) + 1, len(subject.spec.steps))
        fits = found.succeeded and len(found.done) == len(example.moves)
        _require(fits, f"step {step} does not give the recorded calls of example {number}")
    return f"inputs read off {count(len(subject.examples), 'example')} give the recorded arguments"


def _holdout_fit(subject: _Subject) -> str:
    if not subject.mined:
        raise _SkippedError("it was not generalised from several examples")
    fit = holdout.fit(subject.spec, [one.recorded for one in _examples(subject)])
    detail = f"{fit:.0%} of its examples follow from a template built without them"
    _require(fit >= MIN_FIT, f"{detail}; {MIN_FIT:.0%} must")
    return detail


def _executor_replay(subject: _Subject) -> str:
    for number, example in enumerate(_examples(subject), 1):
        run, left = example.rerun
        _require(run.succeeded, f"example {number}: {run.reason}")
        _require(not left, f"example {number}: {count(len(left), 'call')} not issued")
    calls = sum(len(example.calls) for example in subject.recorded)
    return f"the executor issued {count(calls, 'recorded call')}"


def _failure_handling(subject: _Subject) -> str:
    for index in _reachable(subject):
        step = subject.spec.steps[index]
        tries = 1 + _READ_RETRIES if step.effect is Effect.READ else 1
        for text in _INJECTED:
            run, issued = _run_with(subject, index, partial(_answer, text))
            _require_stop(run, index, Status.FAILED, issued == tries, "an error")
        for end in step.ends:
            run, issued = _run_with(subject, index, partial(_answer, _ending(end)))
            _require_stop(run, index, Status.NOTHING_TO_DO, issued == 1, "its normal end")
    return f"an error in {_where(subject)} stops the run and skips the rest"


def _timeout_handling(subject: _Subject) -> str:
    released = threading.Event()

    def hang(_: Action) -> Reply:
        released.wait(_HANG_S)
        return Reply("")

    try:
        for index in _reachable(subject):
            run, issued = _run_with(
                subject, index, lambda a: timed(hang, _TIMEOUT_S)(replace(a, timeout_s=0))
            )
            _require_stop(run, index, Status.TIMED_OUT, issued == 1, "a hang")
    finally:
        released.set()
    return f"a hang in {_where(subject)} times out, is not issued again, and stops the run"


def _input_schema(subject: _Subject) -> str:
    recorded = [example.inputs for example in subject.examples] or [sample_inputs(subject.spec)]
    for inputs in recorded:
        problem = _refusal(subject.spec, inputs)
        _require(not problem, f"recorded data is refused: {problem}")
    used = {name for step in subject.spec.steps for name in input_names(step)}
    for p in subject.spec.inputs:
        _require(p.name in used, f"no step uses the input {p.name}")
        without = {name: value for name, value in recorded[0].items() if name != p.name}
        is_refused = bool(_refusal(subject.spec, without))
        _require(is_refused == p.required, f"a call without {p.name} is judged wrongly")
    return "it accepts the recorded inputs and refuses a call that lacks one"


def _output_schema(subject: _Subject) -> str:
    failed, _ = _run_with(subject, 0, partial(_answer, _INJECTED[0]))
    runs = [failed, *(example.rerun[0] for example in subject.examples)]
    schema = output_schema(subject.spec)
    try:
        for run in runs:
            conformed(json.loads(report(subject.spec, run, 0)), schema, "the result")
    except ValueError as error:
        raise _FailedError(str(error)) from None
    return f"it accepts the results of {count(len(runs), 'run')}, one of them failed"


def _no_secrets(subject: _Subject) -> str:
    data = spec_to_json(subject.spec)
    for part in ("usual", "answer"):  # a job's rule is masked as history is, and is never issued
        (data.get("job") or {}).pop(part, None)
    steps = {f"step {number}": step for number, step in enumerate(data.pop("steps"), 1)}
    for where, part in {**steps, "the description or an input": data}.items():
        _require(not is_masked(part), f"{where} held a secret; read it from $NAME instead")
        _require(not has_secret(part), f"{where} holds a credential; read it from $NAME instead")
    return "no credential or masked value"


def _tools_available(subject: _Subject) -> str:
    if subject.tools is None:
        raise _SkippedError("Hermes's tools are not loaded in this process")
    problems = [
        problem for tool in dict.fromkeys(subject.spec.tools) if (problem := subject.tools(tool))
    ]
    _require(not problems, "; ".join(problems))
    return "every tool exists, with the schema that it had"


def _compilable_tools(subject: _Subject) -> str:
    for tool in subject.spec.tools:
        _require(is_compilable(tool), f"{tool} cannot be a step: only the agent can call it")
    try:
        spec_from_json(spec_to_json(subject.spec))
    except InvalidError as error:
        raise _FailedError(str(error)) from None
    _require(not (problem := next(code_problems(subject.spec), None)), str(problem))
    return "every step can be dispatched, and no value becomes code"


def _recorded_examples(subject: _Subject) -> str:
    seen = len({example.conversation for example in subject.recorded})
    if not subject.mined:
        raise _SkippedError(f"it was not mined, and rests on {count(seen, 'example')}")
    needed = min(subject.rules.min_support, MAX_EXAMPLES)
    _require(seen >= needed, f"examples from {count(seen, 'conversation')}; it needs {needed}")
    return f"examples from {count(seen, 'conversation')}"


def _side_effects(subject: _Subject) -> str:
    problem = next(understated(subject.spec, subject.recorded, subject.rules.tool_effects), None)
    _require(not problem, str(problem))
    steps = enumerate(subject.spec.steps, 1)
    changes = [f"step {n} is {step.effect}" for n, step in steps if step.effect is not Effect.READ]
    return ", ".join(changes) or "every step only reads"


_CHECKS = (
    _replay_matches_recorded,
    _holdout_fit,
    _executor_replay,
    _failure_handling,
    _timeout_handling,
    _input_schema,
    _output_schema,
    _no_secrets,
    _tools_available,
    _compilable_tools,
    _recorded_examples,
    _side_effects,
)


def _refusal(spec: Spec, inputs: Args) -> str | None:
    try:
        checked_inputs(spec, inputs)
    except StopError as stop:
        return stop.reason
    return None


def _reaching(subject: _Subject, index: int) -> _Example | None:
    """Return an example that took this step."""
    return next((e for e in subject.examples if any(e.recorded.steps[index : index + 1])), None)


def _reachable(subject: _Subject) -> list[int]:
    """Return the steps that a replay can reach. Any but the first needs an example's results."""
    return [
        index for index in range(len(subject.spec.steps)) if not index or _reaching(subject, index)
    ]


def _where(subject: _Subject) -> str:
    if len(reached := _reachable(subject)) == len(subject.spec.steps):
        return "any step"
    return f"step {' or '.join(str(index + 1) for index in reached)} (no example leads further)"


def _run_with(subject: _Subject, index: int, fault: Dispatcher) -> tuple[Run, int]:
    """Let `fault` answer from this step on. Return the run, and how often it issued that call."""
    example = _reaching(subject, index)
    moves = example.moves if example else []
    replay = Replay(subject.spec, Position(moves))
    issued: list[Action] = []

    def dispatch(action: Action) -> Reply:
        if action.step < index:
            return replay(action)
        issued.append(action)
        return fault(action)

    inputs = example.inputs if example else sample_inputs(subject.spec)
    executor = Executor(dispatch, read_retries=_READ_RETRIES)
    run = executor.run(subject.spec, inputs, day=day_of(moves))
    return run, len([action for action in issued if action.item == 0])


def _answer(text: str, _: Action) -> Reply:
    return Reply(text)


def _require_stop(run: Run, index: int, status: Status, issued_rightly: bool, fault: str) -> None:
    why = f" ({run.reason})" if run.reason else ""
    problem = f"{fault} in step {index + 1} ends the run as {run.status}{why}, not as {status}"
    _require(run.status is status, problem)
    skipped = all(line.status is Status.SKIPPED for line in run.steps if line.step > index)
    _require(skipped and issued_rightly, f"after {fault} in step {index + 1}, more was issued")


def _ending(end: EmptyEnd | FailureEnd) -> str:
    """Return a result that should count as this normal end."""
    if isinstance(end, FailureEnd):
        ended = {"output": end.says, "exit_code": end.exit_code}
        return json.dumps(ended if end.exit_code else {"error": end.says})
    value: Json = []
    for part in reversed(end.path):
        if isinstance(part, str):
            value = {part: value}
        elif not isinstance(part, View):
            value = [value]
        elif part.name == "json":
            value = json.dumps(value)
        elif part.name == "records" and isinstance(value, dict):
            value = "".join(f"{key}: {json.dumps(item)}" for key, item in value.items())
    return value if isinstance(value, str) else json.dumps(value)
