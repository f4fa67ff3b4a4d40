"""Leave-one-out fit: whether a template that is built without an occurrence still gives it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...events.moves import Move, moves_of
from ...model.history import Example, Turn, leaves
from ...model.run import Status
from ...model.spec import Effect, Spec, Step
from ..matching import advance
from ..rewrite import input_names, references
from .occurrences import Occurrence, Start, Transcript
from .slots import InferenceContext
from .steps import first_run, templates

_FEWEST_FOR_HALVES = 6  # so that each half has the three occurrences that make a routine
# The latest question to `fit`, with its answer. Validation asks again what the miner just asked.
_last_fit: list[tuple[object, float]] = []
# For each occurrence before a step, its moves in that step.
Taken = Mapping[Occurrence, Sequence[Move]]


def misfits(spec: Spec, starts: Sequence[Start]) -> set[Start]:
    """Return the occurrences that a template built from the others does not give.

    The spec gives the routine's outline: which moves make a step, and whether that step is optional
    or a loop. Each step's arguments are inferred anew.
    """
    missed: set[Start] = set()
    occurrences = [start.occurrence() for start in starts]
    for index, step in enumerate(spec.steps):
        after = {one: advance(one.trace, spec, one.start.said) for one in occurrences}
        missed |= {one.start for one in occurrences if after[one].status is Status.SKIPPED}
        occurrences = [one for one in occurrences if after[one].status is Status.OK]
        # A fixed step that gives every occurrence is what any one of them would give as well.
        if input_names(replace(step, when=None)) or references(step):
            taken = {one: after[one].moves[-1] for one in occurrences if after[one].moves[-1]}
            missed |= {one.start for one in _unpredicted(step, taken)}
        so_far = replace(spec, steps=spec.steps[: index + 1])
        occurrences = [Occurrence(one.start, after[one].under(so_far)) for one in occurrences]
    return missed


def fit(spec: Spec, examples: Sequence[Example]) -> float:
    """Return the share of the examples that a template built from the others gives."""
    question = (
        spec.folder,
        [replace(step, effect=Effect.UNKNOWN) for step in spec.steps],
        [*examples],
    )
    for asked, answer in list(_last_fit):
        if asked == question:
            return answer
    starts = [start for example in examples if (start := _start(example))]
    share = 1 - len(misfits(spec, starts)) / len(examples)
    _last_fit[:] = [(question, share)]
    return share


def turn_of(example: Example) -> Turn:
    """Return the example as a turn. Its inputs were known, if only from an earlier message."""
    message = "\n".join([example.message, *map(str, leaves(dict(example.inputs)))])
    return Turn(example.turn, example.conversation, message, example.calls)


def _start(example: Example) -> Start | None:
    turn = turn_of(example)
    moves = moves_of(turn.calls, {}, pauses=False)
    return Start(turn, moves, moves[0], Transcript([turn])) if moves else None


def _unpredicted(step: Step, taken: Taken) -> list[Occurrence]:
    """Try each half on a template from the other. Only what that misses needs one of its own."""
    if len(taken) == 1:
        return []  # only it shows that the step is taken at all
    occurrences = doubtful = list(taken)
    looping = [one for one in occurrences if len(first_run(taken[one])) > 1]
    if step.each is not None and len(looping) == 1:
        doubtful = [one for one in occurrences if one not in looping]  # only it shows the outline
    elif len(occurrences) >= _FEWEST_FOR_HALVES:
        even, odd = occurrences[::2], occurrences[1::2]
        doubtful = [
            *_missed(step, even, odd, taken),
            *_missed(step, odd, even, taken),
        ]
    return [
        one
        for one in doubtful
        if _missed(step, [one], [other for other in occurrences if other is not one], taken)
    ]


def _missed(
    step: Step,
    held_out: Sequence[Occurrence],
    others: Sequence[Occurrence],
    taken: Taken,
) -> list[Occurrence]:
    """Return those held out that the surest template for the others does not give."""
    blocks = {one: first_run(taken[one]) for one in others}
    is_loop = any(len(block) > 1 for block in blocks.values())
    for inferred in templates(blocks, InferenceContext(len(others))):
        if (inferred.each is not None) != (is_loop and step.each is not None):
            continue
        rebuilt = replace(inferred, until=step.until) if inferred.each else inferred
        if all(_gives(rebuilt, one, taken) for one in others):
            return [one for one in held_out if not _gives(rebuilt, one, taken)]
    return list(held_out)


def _gives(step: Step, one: Occurrence, taken: Taken) -> bool:
    after = one.after(step)
    return after is not None and set(after.trace.moves[-1]) == set(taken[one])
