"""Turns a step's expressions into the arguments of its calls."""

from dataclasses import dataclass
from datetime import date

from ..events.faults import is_fault
from ..events.results import Result
from ..model.history import Args, Json
from ..model.run import Action, Flow, Status, StopError
from ..model.spec import EmptyEnd, Expectation, FailureEnd, Spec
from .describe import describe, describe_end, describe_expectation
from .following import UnresolvedError, folded, follow, sought_in
from .inputs import TYPES, checked_inputs, type_of
from .kinds import UNKNOWN, Scope, Values
from .rewrite import is_left_out


@dataclass(frozen=True, slots=True)
class Preview:
    """An action as far as it is known before step 1. Unless exact, it holds placeholders."""

    action: Action
    exact: bool


def render(index: int, scope: Scope) -> tuple[Action, ...]:
    """Return the step's calls: one, one for each item of its list, or none if it is left out."""
    if is_left_out(scope.spec.steps, index, scope.inputs):
        return ()
    for expected in scope.spec.steps[index].expects:
        _check(expected, scope)
    return tuple(one.action for one in _actions(index, Values(scope)))


def preview(spec: Spec, inputs: Args | None, day: date | None = None) -> tuple[Preview, ...]:
    """Return every step, with placeholders for results, and for inputs if none are given."""
    scope = Scope(spec, {} if inputs is None else checked_inputs(spec, inputs), day)
    known = Values(scope, has_inputs=inputs is not None, has_results=False)
    wanted = (i for i in range(len(spec.steps)) if not is_left_out(spec.steps, i, scope.inputs))
    return tuple(one for index in wanted for one in _actions(index, known))


def preview_step(spec: Spec, index: int) -> Action:
    """Return a step with every argument that it can have, and a placeholder for each value."""
    return _actions(index, Values(Scope(spec, {}), has_inputs=False, has_results=False))[0].action


def normal_end(index: int, result_text: str, scope: Scope) -> str | None:
    """Say why this result means that there is nothing to do, if it does."""
    for end in scope.spec.steps[index].ends:
        if _ends(end, result_text, scope.inputs):
            return describe_end(index, end)
    return None


def is_found(index: int, scope: Scope) -> bool:
    """Say whether a step that repeats until it finds something just has."""
    until = scope.spec.steps[index].until
    if until is None or (wanted := scope.inputs.get(until.input)) is None:
        return False
    return folded(wanted) in map(folded, sought_in(scope.result(index)[-1], until.field))


def _ends(end: EmptyEnd | FailureEnd, result_text: str, inputs: Args) -> bool:
    result = Result(result_text)
    failed, value = result.failure, result.value
    if isinstance(end, EmptyEnd):
        try:
            return not failed and follow(value, end.path, inputs) == []
        except UnresolvedError:
            return False
    if not failed or end.exit_code not in (None, result.exit_code):
        return False
    said = result.said
    return end.says in said and not is_fault(said) if end.says else not said.strip()


def _check(expected: Expectation, scope: Scope) -> None:
    """Stop the run if an earlier result is not as it was in every example."""
    value = scope.resolve(expected.of)
    if not isinstance(value, TYPES[expected.type]):
        found = f"it is of type {type_of(value)}"
    elif expected.count is not None and len(value) != expected.count:  # type: ignore[arg-type]
        found = f"it has {len(value)}"  # type: ignore[arg-type]
    else:
        return
    reason = f"in every example {describe_expectation(expected)}, but now {found}"
    raise StopError(Status.UNEXPECTED, reason)


def _actions(index: int, known: Values) -> list[Preview]:
    """Return a step's calls, as far as `known` can tell their values."""
    step, inputs = known.scope.spec.steps[index], known.scope.inputs
    given = {
        name: value
        for name, value in step.args.items()
        if not known.has_inputs or not value.input_name or value.input_name in inputs
    }
    items, origin = _items(index, known.for_call(known.item, known.origin))
    previews = []
    for number, item in enumerate(items):
        values = known.for_call(item, origin)
        args = {name: values.argument(name, value) for name, value in given.items()}
        flows = tuple(values.flows)
        action = Action(
            index, step.tool, args, step.effect, flows, number, len(items), step.timeout_s
        )
        previews.append(Preview(action, not values.placeholders and item is not UNKNOWN))
    return previews


def _items(index: int, values: Values) -> tuple[list[Json], Flow]:
    """Return the items that a step loops over, and where they came from."""
    step = values.scope.spec.steps[index]
    if step.each is None:
        return [None], values.origin
    items = values.argument("", step.each)
    origin = values.flows[0] if values.flows else values.origin
    if values.placeholders:
        return [UNKNOWN], origin
    if not isinstance(items, list):
        raise values.refusal(f"{describe(step.each)} is not a list")
    if len(items) > step.cap:
        most = f"step {index + 1} repeats at most {step.cap} times"
        raise values.refusal(f"{describe(step.each)} has {len(items)} items, and {most}")
    return items, origin
