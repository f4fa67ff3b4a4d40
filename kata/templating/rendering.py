"""Turning a step's expressions into the arguments of its calls."""

import json
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import quote

from .. import shell
from ..events.results import failure
from ..model.history import Args, Json
from ..model.run import Action, Flow, Status, StopError
from ..model.spec import (
    Concatenation,
    Constant,
    EmptyEnd,
    Expectation,
    Expression,
    FailureEnd,
    Input,
    Item,
    ListOf,
    ObjectOf,
    Reference,
    Spec,
)
from .describe import describe, describe_end, describe_expectation
from .following import UnresolvedError, folded, follow, is_scalar, leaves, sought_in
from .inputs import TYPES, checked_inputs, type_of
from .switches import is_left_out
from .views import readable


class Scope:
    """What a run knows so far: its inputs, and the results of the steps behind it."""

    def __init__(self, spec: Spec, inputs: Args) -> None:
        self.spec = spec
        self.inputs = inputs
        self._texts: dict[int, list[str]] = {}
        self._values: dict[int, list[Json]] = {}

    def fork(self, spec: Spec, inputs: Args) -> "Scope":
        """The results so far, for a spec that goes on from these steps."""
        scope = Scope(spec, inputs)
        scope._texts, scope._values = dict(self._texts), dict(self._values)
        return scope

    def add(self, step: int, result_text: str) -> None:
        self._texts.setdefault(step, []).append(result_text)
        self._values.setdefault(step, [])

    def result(self, step: int) -> Json:
        """A step's result, read on first use. That of a loop is the list of its results."""
        texts, values = self._texts.get(step, []), self._values.get(step, [])
        values.extend(map(readable, texts[len(values) :]))
        if self.spec.steps[step].each is not None:
            return values
        return values[-1] if values else None

    def resolve(self, reference: Reference) -> Json:
        return _follow(self.result(reference.step), reference, self.inputs)


@dataclass(frozen=True, slots=True)
class Preview:
    """An action as far as it is known before step 1. Unless exact, it holds placeholders."""

    action: Action
    exact: bool


def render(index: int, scope: Scope) -> tuple[Action, ...]:
    """The calls of one step: one, one for each item of its list, or none if it is left out."""
    if is_left_out(scope.spec.steps, index, scope.inputs):
        return ()
    for expected in scope.spec.steps[index].expects:
        _check(expected, scope)
    return tuple(one.action for one in _actions(scope.spec, index, scope.inputs, scope))


def preview(spec: Spec, inputs: Args | None) -> tuple[Preview, ...]:
    """Every step, with placeholders for results, and for the inputs too if there are none."""
    known = None if inputs is None else checked_inputs(spec, inputs)
    wanted = (i for i in range(len(spec.steps)) if not is_left_out(spec.steps, i, known or {}))
    return tuple(one for index in wanted for one in _actions(spec, index, known, None))


def preview_step(spec: Spec, index: int) -> Action:
    """A step with every argument that it can have, and a placeholder for each value."""
    return _actions(spec, index, None, None)[0].action


def normal_end(index: int, result_text: str, scope: Scope) -> str | None:
    """Why this result means that there is nothing to do, if it does."""
    for end in scope.spec.steps[index].ends:
        if _ends(end, result_text, scope.inputs):
            return describe_end(index, end)
    return None


def is_found(index: int, scope: Scope) -> bool:
    """Whether a step that repeats until it finds something just has."""
    until = scope.spec.steps[index].until
    if until is None or (wanted := scope.inputs.get(until.input)) is None:
        return False
    return folded(wanted) in map(folded, sought_in(scope.result(index)[-1], until.field))


def _ends(end: EmptyEnd | FailureEnd, result_text: str, inputs: Args) -> bool:
    failed, value = failure(result_text), readable(result_text)
    if isinstance(end, EmptyEnd):
        try:
            return not failed and follow(value, end.path, inputs) == []
        except UnresolvedError:
            return False
    code = value.get("exit_code") if isinstance(value, dict) else None
    if not failed or end.exit_code not in (None, code):
        return False
    said = "\n".join(leaf for leaf in leaves(value) if isinstance(leaf, str))
    return end.says in said if end.says else not said.strip()


def _check(expected: Expectation, scope: Scope) -> None:
    value = scope.resolve(expected.of)
    if not isinstance(value, TYPES[expected.type]):
        found = f"it is of type {type_of(value)}"
    elif expected.count is not None and len(value) != expected.count:  # type: ignore[arg-type]
        found = f"it has {len(value)}"  # type: ignore[arg-type]
    else:
        return
    reason = f"in every example {describe_expectation(expected)}, but now {found}"
    raise StopError(Status.UNEXPECTED, reason)


def _follow(value: Json, expression: Reference | Item, inputs: Args) -> Json:
    try:
        return follow(value, expression.path, inputs)
    except UnresolvedError as error:
        raise StopError(Status.UNEXPECTED, f"{describe(expression)}: {error}") from None


def _actions(spec: Spec, index: int, inputs: Args | None, scope: Scope | None) -> list[Preview]:
    step = spec.steps[index]
    items, origin = _items(spec, index, inputs, scope)
    given = {
        name: value
        for name, value in step.args.items()
        if inputs is None or not isinstance(value, Input) or value.name in inputs
    }
    previews = []
    for number, item in enumerate(items):
        values = _Values(inputs, scope, item, origin)
        args = {name: values.of(e, name) for name, e in given.items()}
        flows = tuple(values.flows)
        action = Action(index, step.tool, args, step.effect, flows, number, len(items))
        previews.append(Preview(action, not values.placeholders and item is not _UNKNOWN))
    return previews


def _items(
    spec: Spec, index: int, inputs: Args | None, scope: Scope | None
) -> tuple[list[Json], Flow]:
    """The items that a step loops over, and where they came from."""
    step, values = spec.steps[index], _Values(inputs, scope, None, _NOWHERE)
    if step.each is None:
        return [None], _NOWHERE
    items = values.of(step.each, "")
    origin = values.flows[0] if values.flows else _NOWHERE
    if values.placeholders:
        return [_UNKNOWN], origin
    if not isinstance(items, list):
        raise values.refusal(f"{describe(step.each)} is not a list")
    if len(items) > step.cap:
        most = f"step {index + 1} repeats at most {step.cap} times"
        raise values.refusal(f"{describe(step.each)} has {len(items)} items, and {most}")
    return items, origin


_UNKNOWN = object()
_NOWHERE = Flow("", None)


class _Values:
    """Evaluates the expressions of one call, and notes where each value came from."""

    def __init__(self, inputs: Args | None, scope: Scope | None, item: Json, origin: Flow) -> None:
        self.inputs, self.scope, self.item, self.origin = inputs, scope, item, origin
        self.flows: list[Flow] = []
        self.placeholders = 0

    def of(self, expression: Expression, argument: str) -> Json:
        match expression:
            case Constant(value):
                return value
            case Input(name) if self.inputs is not None:
                return self._note(Flow(argument, self.inputs.get(name), input=name))
            case Reference(step) if self.scope is not None:
                looped = {self.origin.input: self.item} if self.origin.input else {}
                value = _follow(
                    self.scope.result(step), expression, {**self.scope.inputs, **looped}
                )
                return self._note(Flow(argument, value, step=step))
            case Item() if self.item is not _UNKNOWN:
                value = _follow(self.item, expression, self.inputs or {})
                return self._note(Flow(argument, value, self.origin.input, self.origin.step))
            case Concatenation():
                return self._joined(expression, argument)
            case ListOf(items):
                return [self.of(item, argument) for item in items]
            case ObjectOf(fields):
                return {key: self.of(part, argument) for key, part in fields}
        self.placeholders += 1
        return describe(expression)

    def refusal(self, reason: str) -> StopError:
        """Inputs are all tried before step 1, so a result is to blame wherever one flowed in."""
        from_result = any(flow.step is not None for flow in self.flows)
        return StopError(Status.UNEXPECTED if from_result else Status.BAD_INPUT, reason)

    def _note(self, flow: Flow) -> Json:
        self.flows.append(flow)
        return flow.value

    def _joined(self, expression: Concatenation, argument: str) -> str:
        parts = [self._part(part, expression.syntax, argument) for part in expression.parts]
        if expression.syntax != "shell":
            return "".join(p if isinstance(p, str) else p.value for p in parts)
        with suppress(shell.UnsafeValueError):
            return shell.fill(parts)
        try:  # a place that takes only a number refuses a placeholder, but not what it stands for
            return shell.fill(
                [shell.Hole("1") if isinstance(p, _Placeholder) else p for p in parts]
            )
        except shell.UnsafeValueError as error:
            raise self.refusal(f"a value is unsafe in {describe(expression)}: {error}") from None

    def _part(self, part: Expression, syntax: str, argument: str) -> str | shell.Hole:
        if isinstance(part, Constant):
            return str(part.value)
        placeholders = self.placeholders
        value = self.of(part, argument)
        if not is_scalar(value) and not isinstance(value, bool):
            raise self.refusal(f"{describe(part)} is of type {type_of(value)}, not text")
        text = value if isinstance(value, str) else json.dumps(value)
        if self.placeholders > placeholders:
            return _Placeholder(text)
        if syntax != "url":
            return shell.Hole(text)
        if text in (".", ".."):
            raise self.refusal(f"{describe(part)} is {text!r}, which would change the URL's path")
        return shell.Hole(quote(text, safe="", errors="replace"))


class _Placeholder(shell.Hole):
    """A hole whose value is not known yet."""
