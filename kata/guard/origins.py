"""Where a step's values come from and whether they can do harm, read from the spec alone."""

import os
from enum import StrEnum

from ..effects import is_remote
from ..model.history import Args, Json
from ..model.spec import (
    Concatenation,
    Constant,
    Effect,
    Expression,
    Input,
    Item,
    Reference,
    Spec,
    Step,
)
from ..templating.rewrite import walk

# Random, so that no value can pass for one that is not known yet.
MARK = f"kata{os.urandom(8).hex()}"
# With a slash, so that as a path it lies in a folder that is unknown too.
UNKNOWN = f"{MARK}/value"


class Origin(StrEnum):
    CONSTANT = "constant"
    INPUT = "input"
    LOCAL = "local"  # the result of a step on this machine
    WEB = "web"  # the result of a step that used the network or an MCP server


def origin(spec: Spec, step_index: int) -> Origin:
    """The origin of a value that is drawn from this step's result."""
    return Origin.WEB if _uses_network(spec.steps[step_index]) else Origin.LOCAL


def is_sink(step: Step) -> bool:
    """Whether a value that reaches this step changes something or leaves the machine."""
    return step.effect is not Effect.READ or _uses_network(step)


def origins(spec: Spec, step_index: int, argument: str) -> set[Origin]:
    """Where the parts of an argument come from. It is a constant only if all of it is."""
    step = spec.steps[step_index]
    parts = list(walk(step.args[argument])) if argument in step.args else []
    if step.each is not None and any(isinstance(part, Item) for part in parts):
        parts += walk(step.each)
    found = {
        Origin.INPUT if isinstance(part, Input) else origin(spec, part.step)
        for part in parts
        if isinstance(part, Input | Reference)
    }
    return found or {Origin.CONSTANT}


def outline(step: Step) -> Args:
    """The step's arguments, with UNKNOWN for every part that is no constant."""
    return {name: _outline(expression) for name, expression in step.args.items()}


def _outline(expression: Expression) -> Json:
    if isinstance(expression, Concatenation):
        return "".join(str(_outline(part)) for part in expression.parts)
    return expression.value if isinstance(expression, Constant) else UNKNOWN


def _uses_network(step: Step) -> bool:
    return bool(step.hosts) or is_remote(step.tool, outline(step))
