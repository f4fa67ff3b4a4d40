"""One template for a set of occurrences, and how well such a template predicts another."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import replace

from ...model.history import Call, Example
from ...model.spec import Step
from ..switches import as_optional
from .cases import Case, from_example
from .columns import key_of
from .steps import Hints, Study, loops, offered, singles

Groups = Sequence[Sequence[Call]]  # an occurrence's calls, step by step


def infer(
    cases: Sequence[Case], groups: Sequence[Groups], hints: Hints, optional: Set[int]
) -> Sequence[Case] | None:
    """The occurrences followed to their end by the surest template that gives them all."""
    for index in range(len(groups[0])):
        blocks = [steps[index] for steps in groups]
        took = [case for case, block in zip(cases, blocks, strict=True) if block]
        if not took:
            return None
        study = Study(took, list(filter(None, blocks)), len(took), hints)
        found = singles(study) if all(len(block) < 2 for block in blocks) else loops(study)
        before = steps_of(cases[0])
        steps = (as_optional(step, before) if index in optional else step for step, _ in found)
        followed = (_followed(cases, blocks, step) for step in steps if step)
        if not (cases := next(filter(None, followed), [])):
            return None
    return cases


def left_out(groups: Iterable[Groups]) -> set[int]:
    """The steps that some occurrence did without."""
    return {index for steps in groups for index, calls in enumerate(steps) if not calls}


def steps_of(case: Case) -> tuple[Step, ...]:
    return case.trace.scope.spec.steps


def holdout(examples: Sequence[Example]) -> list[bool]:
    """For each example, whether a template built from the others gives exactly its calls."""
    if len(examples) < 2:
        return [False] * len(examples)
    examples = _without_optional(examples)
    cases = [from_example(example) for example in examples]
    hints = Hints(_asked_for(examples))
    optional = left_out(groups := [example.steps for example in examples])
    return [_predicts(cases, groups, held, hints, optional) for held in range(len(examples))]


def _asked_for(examples: Sequence[Example]) -> dict[str, set[str]]:
    """The inputs that users named, which the miner too would keep as inputs among equals."""
    asked: dict[str, set[str]] = defaultdict(set)
    for example in examples:
        for name, value in (pair for call in example.calls for pair in call.args.items()):
            if value in example.inputs.values() and str(value).lower() in example.message.lower():
                asked[name].add(key_of(value))
    return asked


def _predicts(
    cases: Sequence[Case], groups: Sequence[Groups], held: int, hints: Hints, optional: Set[int]
) -> bool:
    others = [index for index in range(len(cases)) if index != held]
    built = infer([cases[i] for i in others], [groups[i] for i in others], hints, optional)
    case: Case | None = cases[held] if built else None
    for step in steps_of(built[0]) if built else ():
        case = case and offered(case, step)
    return case is not None and not case.trace.left


def _followed(cases: Sequence[Case], blocks: Groups, step: Step) -> list[Case]:
    moved = []
    for case, block in zip(cases, blocks, strict=True):
        after = offered(case, step)
        if after is None or len(after.trace.steps[-1]) != len(block):
            return []
        moved.append(after)
    return moved


def _without_optional(examples: Sequence[Example]) -> list[Example]:
    """An argument that only some calls carry is passed through, so there is nothing to predict."""
    always = [
        set.intersection(
            *(set(call.args) for calls in step for call in calls),
            set().union(*(c.args for calls in step for c in calls)),
        )
        for step in zip(*(example.steps for example in examples), strict=True)
    ]
    return [
        replace(
            example,
            steps=tuple(
                tuple(
                    replace(c, args={k: v for k, v in c.args.items() if k in names}) for c in calls
                )
                for calls, names in zip(example.steps, always, strict=True)
            ),
        )
        for example in examples
    ]
