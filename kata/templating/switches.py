"""Steps that a caller may leave out."""

from collections.abc import Sequence
from dataclasses import replace

from ..model.history import Args
from ..model.spec import Step
from .rewrite import input_names, list_input, references, uses_result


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
