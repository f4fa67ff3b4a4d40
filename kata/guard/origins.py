"""Reads from a spec where a step's values come from, and whether they can do harm."""

import os
from dataclasses import replace
from datetime import date
from enum import StrEnum

from ..effects import is_remote
from ..model.history import Args
from ..model.spec import (
    Concatenation,
    Constant,
    Day,
    Effect,
    Expression,
    Item,
    Reference,
    Spec,
    Step,
)
from ..templating.kinds import Scope, Values, kind_of
from ..templating.rewrite import walk

# Random, so that no value can pass for one that is not known yet.
MARK = f"kata{os.urandom(8).hex()}"
# With a slash, so that as a path it lies in a folder that is unknown too.
UNKNOWN = f"{MARK}/value"
_BLANK = Constant(UNKNOWN)
_Fixed = Constant | Day  # nobody chooses these, so they were approved with the step


class Origin(StrEnum):
    CONSTANT = "constant"
    INPUT = "input"
    LOCAL = "local"  # the result of a step on this machine
    WEB = "web"  # the result of a step that used the network or an MCP server


def origin(spec: Spec, step: int) -> Origin:
    """Return the origin of a value that is drawn from this step's result."""
    return Origin.WEB if _uses_network(spec.steps[step]) else Origin.LOCAL


def is_sink(step: Step) -> bool:
    """Say whether a value that reaches this step changes something or leaves the machine."""
    return step.effect is not Effect.READ or _uses_network(step)


def _uses_network(step: Step) -> bool:
    return bool(step.hosts) or is_remote(step.tool, outline(step))


def origins(spec: Spec, index: int, argument: str) -> set[Origin]:
    """Return where the parts of an argument come from. It is a constant only if all of it is."""
    step = spec.steps[index]
    if argument not in step.args:  # the executor adds a timeout, or a cursor from this very step
        return {origin(spec, index) if step.paging else Origin.CONSTANT}
    parts = list(walk(step.args[argument]))
    if step.each is not None and any(isinstance(part, Item) for part in parts):
        parts += walk(step.each)
    found = {origin(spec, part.step) for part in parts if isinstance(part, Reference)}
    # A kind that is not named here counts as an input.
    leaves = (part for part in parts if not any(kind_of(part).inner(part)))
    if not all(isinstance(leaf, _Fixed | Item | Reference) for leaf in leaves):
        found.add(Origin.INPUT)
    return found or {Origin.CONSTANT}


def outline(step: Step, day: date | None = None) -> Args:
    """Return the step's arguments, with UNKNOWN for each value, and dates if there is no day."""
    fixed = _Fixed if day else Constant

    def blanked(e: Expression) -> Expression:
        if not isinstance(e, Concatenation):
            return e if isinstance(e, fixed) else _BLANK
        # Text that may be a number is one value: some places in a command take nothing else.
        words = "".join(str(part.value) for part in e.parts if isinstance(part, Constant))
        if words.isdigit() and e.syntax == "text":
            return _BLANK
        return replace(e, parts=tuple(map(blanked, e.parts)))

    values = Values(Scope(Spec("", "", (), (step,)), {}, day))
    return {name: values.of(blanked(whole)) for name, whole in step.args.items()}
