"""Which occurrences a kata keeps as its examples."""

from collections.abc import Iterator, Mapping, Sequence

from ..model.history import Example
from ..model.spec import Spec
from ..templating.inference.infer import left_out
from ..templating.matching import Trace
from .findings import MAX_EXAMPLES
from .segments import Start

_OF_EACH_KIND = 3


def example(start: Start, one: Trace) -> Example:
    turn = start.turn
    return Example(turn.conversation, turn.id, turn.message, dict(one.inputs), one.steps)


def examples_of(spec: Spec, found: Mapping[Start, Trace]) -> tuple[Example, ...]:
    """One from each of the newest conversations, after some that show what is only at times so."""
    chosen: dict[str, Start] = {}

    def choose(starts: Sequence[Start], most: int) -> None:
        for start in starts:
            if len(chosen) == MAX_EXAMPLES or sum(s in starts for s in chosen.values()) >= most:
                return
            chosen.setdefault(start.turn.conversation, start)

    for starts in sorted(_telling(spec, found), key=len):
        choose(starts, _OF_EACH_KIND)
    choose(list(found), MAX_EXAMPLES)
    return tuple(example(start, one) for start, one in found.items() if start in chosen.values())


def _telling(spec: Spec, found: Mapping[Start, Trace]) -> Iterator[list[Start]]:
    """Where an optional step was taken, a loop came round, and a search ended on its way."""
    optional = left_out(one.steps for one in found.values())
    for index, step in enumerate(spec.steps):
        shown = [start for start, one in found.items() if len(one.steps[index]) > bool(step.each)]
        if step.each or index in optional:
            yield shown
        if step.until:
            yield [start for start in shown if step.until.input in found[start].inputs]
