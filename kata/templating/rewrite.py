"""Walking and rewriting the expressions in a spec."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from ..model.spec import (
    Concatenation,
    Expression,
    Input,
    Item,
    ListOf,
    ObjectOf,
    Path,
    Reference,
    Select,
    Spec,
    Step,
)

Rewrite = Callable[[Expression], Expression]


def walk(expression: Expression) -> Iterator[Expression]:
    """The expression and all inside it. A selection shows as the input that it compares with."""
    yield expression
    match expression:
        case Concatenation(parts) | ListOf(parts):
            for part in parts:
                yield from walk(part)
        case ObjectOf(fields):
            for _, part in fields:
                yield from walk(part)
        case Reference(_, path) | Item(path):
            yield from (Input(part.input) for part in path if isinstance(part, Select))


def expressions(step: Step) -> Iterator[Expression]:
    """Every expression that a step's calls depend on, the inner ones too."""
    if step.each is not None:
        yield from walk(step.each)
    for expression in step.args.values():
        yield from walk(expression)
    if step.until is not None:
        yield Input(step.until.input)
    if step.when is not None:
        yield Input(step.when)


def uses_result(step: Step) -> bool:
    return any(isinstance(part, Reference) for part in expressions(step))


def rewritten(spec: Spec, fn: Rewrite) -> Spec:
    """The spec with `fn` applied to every expression, inner ones first.

    A selection follows its input to a new name, and an expectation follows its reference.
    """
    return replace(spec, steps=tuple(rewritten_step(step, fn) for step in spec.steps))


def rewritten_step(step: Step, fn: Rewrite) -> Step:
    moved = ((expected, _expression(expected.of, fn)) for expected in step.expects)
    return replace(
        step,
        args={name: _expression(value, fn) for name, value in step.args.items()},
        each=step.each and _expression(step.each, fn),
        until=step.until and _select(step.until, fn),
        when=step.when and _renamed(step.when, fn),
        expects=tuple(replace(e, of=of) for e, of in moved if isinstance(of, Reference)),
    )


def _expression(expression: Expression, fn: Rewrite) -> Expression:
    match expression:
        case Concatenation(parts, syntax):
            expression = Concatenation(tuple(_expression(part, fn) for part in parts), syntax)
        case ListOf(items):
            expression = ListOf(tuple(_expression(item, fn) for item in items))
        case ObjectOf(fields):
            expression = ObjectOf(tuple((key, _expression(part, fn)) for key, part in fields))
        case Reference(step, path):
            expression = Reference(step, _path(path, fn))
        case Item(path):
            expression = Item(_path(path, fn))
    return fn(expression)


def _path(path: Path, fn: Rewrite) -> Path:
    return tuple(_select(part, fn) if isinstance(part, Select) else part for part in path)


def _select(select: Select, fn: Rewrite) -> Select:
    return replace(select, input=_renamed(select.input, fn))


def _renamed(name: str, fn: Rewrite) -> str:
    return new.name if isinstance(new := fn(Input(name)), Input) else name
