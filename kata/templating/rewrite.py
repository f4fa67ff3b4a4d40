"""Walking and rewriting the expressions in a spec."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from ..model.history import Args
from ..model.spec import Expectation, Expression, Input, Reference, Shape, Spec, Step
from .kinds import Rewrite, days_before, kind_of, renamed, rewrite

_Check = TypeVar("_Check", Expectation, Shape)


def walk(expression: Expression) -> Iterator[Expression]:
    """Yield the expression and all inside it. A selection shows as the input that it uses."""
    yield expression
    for part in kind_of(expression).inner(expression):
        yield from walk(part)


def expressions(step: Step) -> Iterator[Expression]:
    """Yield every expression that a step's calls depend on, the inner ones too."""
    if step.each is not None:
        yield from walk(step.each)
    for expression in step.args.values():
        yield from walk(expression)
    if step.until is not None:
        yield Input(step.until.input)
    if step.when is not None:
        yield Input(step.when)


def references(step: Step) -> list[Reference]:
    return [part.reference for part in expressions(step) if part.reference]


def input_names(step: Step) -> list[str]:
    """Return the names of the inputs that the step depends on, in order, each once."""
    return list(dict.fromkeys(part.input_name for part in expressions(step) if part.input_name))


def list_input(step: Step) -> str | None:
    """Return the name of the input whose items the step repeats for, if there is one."""
    return step.each.input_name if step.each else None


def days_back(step: Step) -> list[int]:
    """Return how many days before the run each of the step's dates lies."""
    return [back for part in expressions(step) if (back := days_before(part)) is not None]


def uses_result(step: Step) -> bool:
    return bool(references(step))


def rewritten(spec: Spec, fn: Rewrite) -> Spec:
    """Return the spec with `fn` applied to every expression, inner ones first.

    A selection follows its input to a new name, and an expectation follows its reference.
    """
    return replace(spec, steps=tuple(rewritten_step(step, fn) for step in spec.steps))


def rewritten_step(step: Step, fn: Rewrite) -> Step:
    def moved(checks: tuple[_Check, ...]) -> tuple[_Check, ...]:
        pairs = ((check, rewrite(check.of, fn).reference) for check in checks)
        return tuple(replace(check, of=of) for check, of in pairs if of)

    return replace(
        step,
        args={name: rewrite(value, fn) for name, value in step.args.items()},
        each=step.each and rewrite(step.each, fn),
        until=step.until and replace(step.until, input=renamed(step.until.input, fn)),
        when=step.when and renamed(step.when, fn),
        expects=moved(step.expects),
        shapes=moved(step.shapes),
    )


def is_left_out(steps: Sequence[Step], index: int, inputs: Args) -> bool:
    """Say whether the step is switched off, or uses the result of one that is."""
    if not any(inputs.get(step.when) is False for step in steps[: index + 1] if step.when):
        return False
    out: set[int] = set()
    for at, step in enumerate(steps[: index + 1]):
        used = {source.step for source in references(step)}
        if used & out or (step.when and inputs.get(step.when) is False):
            out.add(at)
    return index in out


def picks(step: Step) -> bool:
    """Say whether it repeats for the items that the caller names in a result, which may be none."""
    return list_input(step) is not None and uses_result(step)


def as_optional(step: Step, before: Sequence[Step]) -> Step | None:
    """Return the step in a form that can be left out, unless it needs a value of its own."""
    given = {name for earlier in before for name in input_names(earlier)}
    own = set(input_names(replace(step, until=None))) - given
    if picks(step) and own == {list_input(step)}:
        return step
    return None if own else replace(step, when=f"with@{len(before)}")
