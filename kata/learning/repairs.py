"""Revises a kata: from how the agent finished its failed runs, or afresh from its examples."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ..miner.findings import Finding
from ..miner.mining import recurring
from ..miner.one_turn import learn
from ..model.errors import InvalidError
from ..model.history import Args, Example, Turn
from ..model.spec import Effect, Rules, Spec
from ..templating import edits
from ..templating.inference.holdout import turn_of
from ..templating.matching import match
from .drafts import one_per_conversation
from .uses import use_in


@dataclass(frozen=True, slots=True)
class _FinishedRun:
    """A run that failed, and that the agent then finished by hand."""

    turn: Turn  # the steps that the kata finished, then what worked by hand
    inputs: Args
    kata_calls: int  # how many of its calls are the kata's


def repaired(spec: Spec, turns: Sequence[Turn], rules: Rules) -> Finding | None:
    """Return the routine by which the agent finished the kata's failed runs, if it had one.

    `turns` is newest first, and the newest `min_support` that went on by hand must agree.
    """
    finished = {turn.id: run for turn in turns if (run := _finished_run(spec.name, turn))}
    firsts = one_per_conversation([run.turn for run in finished.values()])
    runs = [finished[turn.id] for turn in firsts]
    if len(runs) < rules.min_support:
        return None
    for finding in recurring([run.turn for run in reversed(runs)], rules):
        new = finding.spec
        if new and all(_finishes(spec, new, finding, run) for run in runs[: rules.min_support]):
            return _with_its_names(spec, finding, {run.turn.id: run.inputs for run in runs})
    return None


def rebuilt(spec: Spec, examples: Sequence[Example], rules: Rules) -> Iterator[tuple[str, Finding]]:
    """Yield new templates for a kata's examples, best first, each with its version's origin.

    Where too few of the examples agree, the last resort is to learn from the newest alone.
    """
    turns = [turn_of(example) for example in examples]
    given = {example.turn: example.inputs for example in examples}
    for finding in recurring(turns[::-1], rules):
        yield "mined", _with_its_names(spec, finding, given)
    with suppress(InvalidError):
        for turn in turns[:1]:
            yield "learned", _with_its_names(spec, learn(turn, rules), given)


def _finished_run(kata: str, turn: Turn) -> _FinishedRun | None:
    """Return the kata's last run in the turn, if it failed and the agent went on by hand."""
    for at in reversed(range(len(turn.calls))):
        if (use := use_in(turn.calls[at])) and use.kata == kata:
            done = [replace(call, folder=turn.calls[at].folder) for call in use.calls if call.ok]
            by_hand = [call for call in turn.calls[at + 1 :] if call.ok]
            if not use.failed or not by_hand:
                return None
            # The kata's inputs were known before its first step, wherever the model got them.
            inputs = turn.calls[at].args
            said = " ".join([turn.message, *map(str, inputs.values())])
            return _FinishedRun(
                replace(turn, message=said, calls=(*done, *by_hand)), inputs, len(done)
            )
    return None


def _finishes(old: Spec, new: Spec, finding: Finding, run: _FinishedRun) -> bool:
    """Say whether the new steps go past the failure and do the job, and not just look into it."""
    calls = next((e.calls for e in finding.examples if e.turn == run.turn.id), ())
    if len(calls) <= run.kata_calls or calls[0].id != run.turn.calls[0].id:
        return False
    remaining = iter(new.tools)
    has_old_tools_in_order = all(tool in remaining for tool in old.tools)
    return has_old_tools_in_order and _action_count(new) >= _action_count(old)


def _action_count(spec: Spec) -> int:
    return sum(step.effect is not Effect.READ for step in spec.steps)


def _with_its_names(old: Spec, finding: Finding, given: Mapping[str, Args]) -> Finding:
    """Give the finding the old kata's name and inputs. `given` has their values in each turn.

    An input stays even if it happened to have the same value in all of these turns.
    """
    assert finding.spec
    new = finding.spec
    subject = edits.Subject(new)
    for parameter in old.inputs:
        values = [given[example.turn].get(parameter.name) for example in finding.examples]
        same = (p for p in new.inputs if [e.inputs.get(p.name) for e in finding.examples] == values)
        with suppress(InvalidError):  # it has that name already, or no step needs it now
            if twin := next(same, None):
                subject = edits.rename_input(twin.name, parameter.name, subject)
            elif len(set(map(str, values))) == 1 and values[0] is not None:
                subject = edits.make_input(parameter.name, str(values[0]), subject)
    spec = replace(subject.spec, name=old.name)
    examples = (replace(e, inputs=match(spec, e.calls) or e.inputs) for e in finding.examples)
    return replace(finding, spec=spec, examples=tuple(examples))
