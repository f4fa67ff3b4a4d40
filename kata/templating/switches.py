"""Steps that a caller may leave out."""

from collections.abc import Sequence
from dataclasses import replace

from ..model.history import Args
from ..model.spec import Input, Reference, Step
from .rewrite import expressions, uses_result


def is_left_out(steps: Sequence[Step], index: int, inputs: Args) -> bool:
    """Whether the step is switched off, or uses the result of one that is."""
    if not any(inputs.get(step.when) is False for step in steps[: index + 1] if step.when):
        return False
    out: set[int] = set()
    for at, step in enumerate(steps[: index + 1]):
        used = {part.step for part in expressions(step) if isinstance(part, Reference)}
        if used & out or (step.when and inputs.get(step.when) is False):
            out.add(at)
    return index in out


def picks(step: Step) -> bool:
    """Whether it repeats for the items that the caller names in a result, which may be none."""
    return isinstance(step.each, Input) and uses_result(step)


def as_optional(step: Step, before: Sequence[Step]) -> Step | None:
    """The step in a form that can be left out, unless it needs a value of its own."""
    given = {part for earlier in before for part in expressions(earlier) if isinstance(part, Input)}
    own = {part for part in expressions(replace(step, until=None)) if isinstance(part, Input)}
    if picks(step) and own - given == {step.each}:
        return step
    return None if own - given else replace(step, when=f"with@{len(before)}")
