"""Rendering in reverse: the inputs from which a spec gives calls that were recorded."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile

from .. import effects, shell
from ..executor import Executor
from ..model.history import Args, Call, Json
from ..model.run import Action, Reply, Status, StopError
from ..model.spec import (
    Constant,
    Effect,
    Input,
    Reference,
    Spec,
    Step,
)
from .following import folded, leaves, sought_in
from .kinds import Binding, bind
from .rendering import Scope, is_found, normal_end, render
from .switches import is_left_out
from .views import readable

# Where several values of an input would give the same calls: whether the caller had this one.
Known = Callable[[Json], bool]
_UNTELLING = ("yes", "true", "false", "none")


def _anything(_: Json) -> bool:
    return True


def same_args(tool: str, ours: Args, theirs: Args) -> bool:
    """Equal, but for how a shell command is quoted and spaced."""
    if ours == theirs:
        return True
    name = effects.shell_argument(tool)
    if name is None or {**ours, name: 0} != {**theirs, name: 0}:
        return False
    one, other = ours.get(name), theirs.get(name)
    if not isinstance(one, str) or not isinstance(other, str):
        return False
    return shell.canonical(one) == shell.canonical(other)


class Replay:
    """A dispatcher that answers from recorded calls, and stops at the first that differs.

    Reads and a loop's calls may stand in any order within one request: they ran at once.
    """

    def __init__(self, spec: Spec, calls: Sequence[Call], *, loose: bool = False) -> None:
        self._spec, self._loose = spec, loose
        self.left = list(calls)

    def __call__(self, action: Action) -> Reply:
        if (call := self.take(action)) is None:
            raise StopError(Status.SKIPPED, f"step {action.step + 1} differs from the record")
        return Reply(call.result if call.ok or call.result else '{"error": "no result"}')

    def upcoming(self, step: Step) -> list[Call]:
        """The calls that the step's next could be."""
        found, is_free = [], step.each is not None or step.effect is Effect.READ
        for call in self.left:
            if call.request != self.left[0].request:
                break
            if call.tool == step.tool:
                found.append(call)
            if not is_free or (call.tool != step.tool and step.effect is not Effect.READ):
                break
        return found

    def take(self, action: Action) -> Call | None:
        for call in self.upcoming(self._spec.steps[action.step]):
            ours, theirs = action.args, call.args
            if self._loose and (shared := ours.keys() & theirs.keys()):
                ours, theirs = ({k: args[k] for k in shared} for args in (ours, theirs))
            if same_args(call.tool, ours, theirs):
                self.left.remove(call)
                return call
        return None


@dataclass(frozen=True, slots=True)
class Trace:
    """How far recorded calls follow a spec. `steps` has the calls of each step that they did."""

    scope: Scope
    steps: tuple[tuple[Call, ...], ...]
    status: Status  # OK, NOTHING_TO_DO, FAILED at its last call, or SKIPPED where they part ways
    left: Sequence[Call]

    @property
    def inputs(self) -> Args:
        return self.scope.inputs

    @property
    def calls(self) -> tuple[Call, ...]:
        return tuple(call for step in self.steps for call in step)


def match(spec: Spec, calls: Sequence[Call], known: Known = _anything) -> Args | None:
    """The inputs from which the executor issues exactly these calls, and succeeds."""
    inputs, replay = trace(spec, calls, known).inputs, Replay(spec, calls)
    return inputs if Executor(replay).run(spec, inputs).succeeded and not replay.left else None


def trace(
    spec: Spec, calls: Sequence[Call], known: Known = _anything, *, loose: bool = False
) -> Trace:
    """Follow the spec from the first call on, reading its inputs off the calls.

    A loose trace overlooks arguments, such as a timeout, that only one side gives.
    """
    so_far = Trace(Scope(spec, {}), (), Status.OK, calls)
    while so_far.status is Status.OK and len(so_far.steps) < len(spec.steps):
        so_far = advance(so_far, spec, known, loose=loose)
    return so_far


def advance(so_far: Trace, spec: Spec, known: Known, *, loose: bool = False) -> Trace:
    """The trace after one more of the spec's steps."""
    inputs, index = dict(so_far.inputs), len(so_far.steps)
    scope, replay = so_far.scope.fork(spec, inputs), Replay(spec, so_far.left, loose=loose)
    _bind_step(spec.steps[index], replay, Binding(scope, inputs), known)
    taken, status = _follow(index, scope, replay)
    if status is Status.SKIPPED and (switch := spec.steps[index].when):
        scope = so_far.scope.fork(spec, {**so_far.inputs, switch: False})
        return replace(so_far, scope=scope, steps=(*so_far.steps, ()))
    if status is Status.SKIPPED:
        return replace(so_far, status=status)
    return Trace(scope, (*so_far.steps, taken), status, replay.left)


def _follow(index: int, scope: Scope, replay: Replay) -> tuple[tuple[Call, ...], Status]:
    step = scope.spec.steps[index]
    if is_left_out(scope.spec.steps, index, scope.inputs):
        return (), Status.OK
    if step.each is None and not replay.upcoming(step):
        return (), Status.SKIPPED
    try:
        actions = render(index, scope)
    except StopError:
        return (), Status.SKIPPED
    taken: tuple[Call, ...] = ()
    for action in actions:
        if (call := replay.take(action)) is None:
            return (), Status.SKIPPED
        taken += (call,)
        scope.add(index, call.result)
        if normal_end(index, call.result, scope):
            return taken, Status.NOTHING_TO_DO
        if not call.ok:
            return taken, Status.FAILED
        if is_found(index, scope):
            break
    return taken, Status.OK


def _binds(step: Step, call: Call, binding: Binding) -> bool:
    """Bind what the call shows. One that cannot be this step's binds nothing."""
    binding.item, binding.each = None, step.each
    before, command = dict(binding.inputs), effects.shell_argument(step.tool)
    if call.tool == step.tool and all(
        bind(value, call.args[name], binding)
        for name, value in step.args.items()
        if name in call.args and not (name == command and isinstance(value, Constant))
    ):
        return True
    binding.inputs.clear()
    binding.inputs.update(before)
    return False


def _bind_step(step: Step, replay: Replay, binder: Binding, known: Known) -> None:
    inputs = binder.inputs
    if isinstance(step.each, Input) and step.each.name not in inputs:
        items = []
        for call in replay.left[: step.cap]:
            if not _binds(step, call, binder):
                break
            items.append(binder.item)
        inputs[step.each.name] = items
    else:
        any(_binds(step, call, binder) for call in replay.upcoming(step))
    if step.until and step.until.input not in inputs and isinstance(step.each, Reference):
        calls = list(takewhile(lambda call: call.tool == step.tool, replay.left[: step.cap]))
        with suppress(StopError, TypeError):  # rendering will say what is wrong with the list
            if len(calls) < len(binder.scope.resolve(step.each)):
                field = step.until.field
                found = only_in_last(calls, field) if field else telling(calls, binder.scope)
                for value in filter(known, found):
                    inputs.setdefault(step.until.input, value)


def only_in_last(calls: Sequence[Call], field: tuple[str, ...]) -> list[Json]:
    """The field's values in the last call's result that no result before it had."""
    *passed, last = [sought_in(readable(call.result), field) for call in calls] or [[]]
    seen = {folded(value) for values in passed for value in values}
    return [value for value in last if folded(value) not in seen]


def telling(calls: Sequence[Call], scope: Scope) -> list[Json]:
    """Texts that could have ended a search at the last call: nothing before it held them."""
    earlier = [dict(scope.inputs), *map(scope.result, range(len(scope.spec.steps)))]
    seen = {*map(folded, leaves(earlier)), *_UNTELLING}
    texts = (v for v in only_in_last(calls, ()) if isinstance(v, str) and 2 < len(v) <= 200)
    return [text for text in texts if folded(text) not in seen]
