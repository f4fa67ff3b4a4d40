"""One template for a set of occurrences, and how well such a template predicts another."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from ...model.history import Call, Example
from ...model.spec import Step
from .cases import Case, from_example
from .columns import key_of
from .steps import Hints, Study, advanced, loops, singles

Groups = Sequence[Sequence[Call]]  # an occurrence's calls, step by step


def infer(cases: Sequence[Case], groups: Sequence[Groups], hints: Hints) -> Sequence[Case] | None:
    """The occurrences followed to their end by the surest template that gives them all."""
    for index in range(len(groups[0])):
        blocks = [steps[index] for steps in groups]
        if not all(blocks):
            return None
        study = Study(cases, blocks, len(cases), hints)
        steps = singles(study) if all(len(block) == 1 for block in blocks) else loops(study)
        followed = (_followed(study, step) for step, _ in steps)
        if not (cases := next(filter(None, followed), [])):
            return None
    return cases


def steps_of(case: Case) -> tuple[Step, ...]:
    return case.trace.scope.spec.steps


def holdout(examples: Sequence[Example]) -> list[bool]:
    """For each example, whether a template built from the others gives exactly its calls."""
    if len(examples) < 2:
        return [False] * len(examples)
    examples = _without_optional(examples)
    cases = [from_example(example) for example in examples]
    hints = Hints(_asked_for(examples))
    return [_predicts(cases, examples, held, hints) for held in range(len(examples))]


def _asked_for(examples: Sequence[Example]) -> dict[str, set[str]]:
    """The inputs that users named, which the miner too would keep as inputs among equals."""
    asked: dict[str, set[str]] = defaultdict(set)
    for example in examples:
        for name, value in (pair for call in example.calls for pair in call.args.items()):
            if value in example.inputs.values() and str(value).lower() in example.message.lower():
                asked[name].add(key_of(value))
    return asked


def _predicts(cases: Sequence[Case], examples: Sequence[Example], held: int, hints: Hints) -> bool:
    others = [index for index in range(len(cases)) if index != held]
    built = infer([cases[i] for i in others], [examples[i].steps for i in others], hints)
    case: Case | None = cases[held] if built else None
    for step in steps_of(built[0]) if built else ():
        case = case and advanced(case, step)
    return case is not None and not case.trace.left


def _followed(study: Study, step: Step) -> list[Case]:
    cases = []
    for case, block in zip(study.cases, study.blocks, strict=True):
        after = advanced(case, step)
        if after is None or len(after.trace.steps[-1]) != len(block):
            return []
        cases.append(after)
    return cases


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
