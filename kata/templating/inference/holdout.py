"""Leave-one-out fit: whether a template that is built without an occurrence still gives it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...events.moves import Move, moves_of
from ...model.history import Example, Turn, leaves
from ...model.run import Status
from ...model.spec import Effect, Spec, Step
from ..matching import advance
from ..rewrite import has_values
from .cases import Occurrence, Start, Transcript
from .slots import InferenceContext
from .steps import first_run, templates

_FEWEST_FOR_HALVES = 6  # so that each half has the three occurrences that make a routine
_last_fit: list[tuple[object, float]] = []
Taken = Mapping[
    Occurrence, Sequence[Move]
]  # for each occurrence before a step, its moves in that step


def misfits(spec: Spec, starts: Sequence[Start], study: InferenceContext) -> set[Start]:
    """Return the occurrences that a template built from the others does not give.

    The spec gives the routine's outline: which moves make a step, and whether that step is optional
    or a loop. Each step's arguments are inferred anew.
    """
    missed: set[Start] = set()
    cases = [start.case() for start in starts]
    for index, step in enumerate(spec.steps):
        after = {case: advance(case.trace, spec, case.start.said) for case in cases}
        missed |= {case.start for case in cases if after[case].status is Status.SKIPPED}
        cases = [case for case in cases if after[case].status is Status.OK]
        # A fixed step that gives every occurrence is what any one of them would give as well.
        if has_values(replace(step, when=None)):
            taken = {case: after[case].moves[-1] for case in cases if after[case].moves[-1]}
            missed |= {case.start for case in _unpredicted(step, taken, study)}
        so_far = replace(spec, steps=spec.steps[: index + 1])
        cases = [Occurrence(case.start, after[case].under(so_far)) for case in cases]
    return missed


def fit(spec: Spec, examples: Sequence[Example]) -> float:
    """Return the share of the examples that a template built from the others gives."""
    question = (
        spec.folder,
        [replace(step, effect=Effect.UNKNOWN) for step in spec.steps],
        [*examples],
    )
    for asked, answer in list(_last_fit):  # validation asks again what the miner just did
        if asked == question:
            return answer
    starts = [start for example in examples if (start := _start(example))]
    share = 1 - len(misfits(spec, starts, InferenceContext(len(starts)))) / len(examples)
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


def _unpredicted(step: Step, taken: Taken, study: InferenceContext) -> list[Occurrence]:
    """Try each half on a template from the other. Only what that misses needs one of its own."""
    if len(taken) == 1:
        return []  # only it shows that the step is taken at all
    cases = doubtful = list(taken)
    looping = [case for case in cases if len(first_run(taken[case])) > 1]
    if step.each is not None and len(looping) == 1:
        doubtful = [case for case in cases if case not in looping]  # only it shows the outline
    elif len(cases) >= _FEWEST_FOR_HALVES:
        even, odd = cases[::2], cases[1::2]
        doubtful = [
            *_missed(step, even, odd, taken, study),
            *_missed(step, odd, even, taken, study),
        ]
    return [
        case
        for case in doubtful
        if _missed(step, [case], [other for other in cases if other is not case], taken, study)
    ]


def _missed(
    step: Step,
    held_out: Sequence[Occurrence],
    others: Sequence[Occurrence],
    taken: Taken,
    study: InferenceContext,
) -> list[Occurrence]:
    """Return those held out that the surest template for the others does not give."""
    blocks = {case: first_run(taken[case]) for case in others}
    is_loop = any(len(block) > 1 for block in blocks.values())
    for inferred in templates(blocks, replace(study, need=len(others))):
        if (inferred.each is not None) != (is_loop and step.each is not None):
            continue
        rebuilt = replace(inferred, until=step.until) if inferred.each else inferred
        if all(_gives(rebuilt, case, taken) for case in others):
            return [case for case in held_out if not _gives(rebuilt, case, taken)]
    return list(held_out)


def _gives(step: Step, case: Occurrence, taken: Taken) -> bool:
    after = case.after(step)
    return after is not None and set(after.trace.moves[-1]) == set(taken[case])
