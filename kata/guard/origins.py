"""Reads from a spec where a step's values come from, and whether they can do harm."""

import os
from dataclasses import replace
from datetime import date
from enum import StrEnum

from ..effects import is_remote
from ..model.history import Args
from ..model.spec import Constant, Effect, Expression, Spec, Step
from ..templating.kinds import Scope, Values, kind_of
from ..templating.rewrite import walk

# Random, so that no value can pass for one that is not known yet.
MARK = f"kata{os.urandom(8).hex()}"
# With a slash, so that as a path it lies in a folder that is unknown too.
UNKNOWN = f"{MARK}/value"
_BLANK = Constant(UNKNOWN)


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
    if step.each is not None and any(part.is_item for part in parts):
        parts += walk(step.each)
    found = {origin(spec, part.reference.step) for part in parts if part.reference}
    # Any other kind counts as an input.
    leaves = (part for part in parts if not any(kind_of(part).inner(part)))
    if not all(leaf.is_fixed or leaf.is_item or leaf.reference for leaf in leaves):
        found.add(Origin.INPUT)
    return found or {Origin.CONSTANT}


def outline(step: Step, day: date | None = None) -> Args:
    """Return the step's arguments, with UNKNOWN for each value, and dates if there is no day."""

    def blanked(e: Expression) -> Expression:
        if not (text := e.joined):
            return e if e.is_constant or (day and e.is_fixed) else _BLANK
        # Text that may be a number is one value: some places in a command take nothing else.
        words = "".join(str(part.literal) for part in text.parts if part.is_constant)
        if words.isdigit() and text.syntax == "text":
            return _BLANK
        return replace(text, parts=tuple(map(blanked, text.parts)))

    values = Values(Scope(Spec("", "", (), (step,)), {}, day))
    return {name: values.of(blanked(whole)) for name, whole in step.args.items()}
