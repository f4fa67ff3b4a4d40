"""What a spec's steps can change, and whether a value in them could become code."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from posixpath import basename

from .. import effects
from ..model.history import Example
from ..model.run import Action, StopError
from ..model.spec import Effect, Expression, Spec, worst
from .kinds import describe
from .rendering import preview_step

_FILE_WRITERS = ("write_file", "patch")
_ANY_FILE = ("{", "<")  # how a placeholder starts


def with_effects(spec: Spec, overrides: Mapping[str, Effect]) -> Spec:
    """Return the spec with each step's effect worked out from its template."""
    steps = (
        replace(step, effect=_effect(spec, index, overrides))
        for index, step in enumerate(spec.steps)
    )
    return replace(spec, steps=tuple(steps))


def understated(
    spec: Spec, examples: Sequence[Example], overrides: Mapping[str, Effect]
) -> Iterator[str]:
    """Name each step that can do more than it declares, by its template or its recorded calls."""
    for index, step in enumerate(spec.steps):
        calls = [
            c for one in examples if len(one.steps) == len(spec.steps) for c in one.steps[index]
        ]
        recorded = (effects.classify(call.tool, call.args, overrides) for call in calls)
        found = worst([_effect(spec, index, overrides), *recorded])
        if found.rank > step.effect.rank:
            yield f"step {index + 1} is declared {step.effect}, but is {found}"


def code_problems(spec: Spec) -> Iterator[str]:
    """Name each place where an input or a result would be run instead of passed on."""
    for index, step in enumerate(spec.steps):
        command = effects.shell_argument(step.tool)
        for name, value in step.args.items():
            is_quoted = value.joined is not None and value.joined.syntax == "shell"
            is_code = name in effects.code_arguments(step.tool) or name == command
            if is_code and not value.is_constant and not (name == command and is_quoted):
                yield f"step {index + 1} would run {describe(value)} as code"
        try:
            preview_step(spec, index)
        except StopError as stop:
            yield f"step {index + 1}: {stop.reason}"
        if script := _script_written(spec, index):
            yield f"step {index + 1} would write a value into {script}, which a later step runs"


def _effect(spec: Spec, index: int, overrides: Mapping[str, Effect]) -> Effect:
    action = _action(spec, index)
    return effects.classify(action.tool, action.args, overrides) if action else Effect.UNKNOWN


def _action(spec: Spec, index: int) -> Action | None:
    try:
        return preview_step(spec, index)
    except StopError:
        return None


def _script_written(spec: Spec, index: int) -> str | None:
    """Return a file that this step may fill with a value and a later step runs."""
    step = spec.steps[index]
    later = (_command(spec, other) for other in range(index + 1, len(spec.steps)))
    scripts = [script for command in later for script in effects.scripts_run(command)]
    if not scripts or _effect(spec, index, {}) is Effect.READ:
        return None
    content = [value for name, value in step.args.items() if name not in ("path", "timeout")]
    if all(value.is_constant for value in content):
        return None
    if step.tool in _FILE_WRITERS:
        return next((s for s in scripts if _may_be(step.args.get("path"), s)), None)
    written = " ".join(map(describe, step.args.values()))
    return next((script for script in scripts if basename(script) in written), None)


def _may_be(path: Expression | None, script: str) -> bool:
    """Say whether a step's `path` could name the script."""
    if not (path and path.is_constant) or any(mark in script for mark in _ANY_FILE):
        return True
    return basename(str(path.literal)) == basename(script)


def _command(spec: Spec, index: int) -> str:
    action, name = _action(spec, index), effects.shell_argument(spec.steps[index].tool)
    return str(action.args.get(name, "")) if action and name else ""
