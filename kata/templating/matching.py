"""Rendering in reverse: the inputs from which a spec gives calls that were recorded."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from urllib.parse import unquote

from .. import effects, shell
from ..executor import Executor
from ..model.history import Args, Call, Json
from ..model.run import Action, Reply, Status, StopError
from ..model.spec import (
    Concatenation,
    Constant,
    Each,
    Effect,
    Expression,
    Input,
    Item,
    ListOf,
    ObjectOf,
    Reference,
    Select,
    Spec,
    Step,
)
from .frames import split, split_command
from .paths import UnresolvedError, field_of, is_scalar, reached
from .rendering import Scope, is_found, normal_end, render
from .views import readable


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


def match(spec: Spec, calls: Sequence[Call]) -> Args | None:
    """The inputs from which the executor issues exactly these calls, and succeeds."""
    inputs, replay = trace(spec, calls).inputs, Replay(spec, calls)
    return inputs if Executor(replay).run(spec, inputs).succeeded and not replay.left else None


def trace(spec: Spec, calls: Sequence[Call], *, loose: bool = False) -> Trace:
    """Follow the spec from the first call on, reading its inputs off the calls.

    A loose trace overlooks arguments, such as a timeout, that only one side gives.
    """
    so_far = Trace(Scope(spec, {}), (), Status.OK, calls)
    while so_far.status is Status.OK and len(so_far.steps) < len(spec.steps):
        so_far = advance(so_far, spec, loose=loose)
    return so_far


def advance(so_far: Trace, spec: Spec, *, loose: bool = False) -> Trace:
    """The trace after one more of the spec's steps."""
    inputs, index = dict(so_far.inputs), len(so_far.steps)
    scope, replay = so_far.scope.fork(spec, inputs), Replay(spec, so_far.left, loose=loose)
    _bind_step(spec.steps[index], replay, _Binder(scope, inputs))
    taken, status = _follow(index, scope, replay)
    if status is Status.SKIPPED:
        return replace(so_far, status=status)
    return Trace(scope, (*so_far.steps, taken), status, replay.left)


def _follow(index: int, scope: Scope, replay: Replay) -> tuple[tuple[Call, ...], Status]:
    step = scope.spec.steps[index]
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


class _Binder:
    """Reads inputs off recorded arguments. Rendering then decides whether they were right."""

    def __init__(self, scope: Scope, inputs: dict[str, Json]) -> None:
        self.scope, self.inputs = scope, inputs
        self.item: Json = None

    def call(self, step: Step, call: Call) -> bool:
        """Bind what the call shows. One that cannot be this step's binds nothing."""
        self.item, before, command = None, dict(self.inputs), effects.shell_argument(step.tool)
        if call.tool == step.tool and all(
            self.bind(value, call.args[name])
            for name, value in step.args.items()
            if name in call.args and not (name == command and isinstance(value, Constant))
        ):
            return True
        self.inputs.clear()
        self.inputs.update(before)
        return False

    def bind(self, expression: Expression, value: Json, *, from_text: bool = False) -> bool:
        match expression:
            case Constant(constant):
                return bool(constant == value)
            case Input(name):
                known = self.inputs.setdefault(name, value)
                return bool(known == value or (from_text and str(known) == value))
            case Item(()):
                self.item = value
            case Item((str(key),)):
                self.item = (self.item if isinstance(self.item, dict) else {}) | {key: value}
            case Reference():
                self._select(expression, value)
            case Concatenation():
                return isinstance(value, str) and self._text(expression, value)
            case ListOf(items):
                fits = isinstance(value, list) and len(value) == len(items)
                return fits and all(map(self.bind, items, value))
            case ObjectOf(fields):
                fits = isinstance(value, dict) and value.keys() == dict(fields).keys()
                return fits and all(self.bind(part, value[key]) for key, part in fields)
        return True

    def _text(self, expression: Concatenation, text: str) -> bool:
        frame, holes = [""], []
        for part in expression.parts:
            known = self._known(part) if expression.syntax == "text" else None
            if isinstance(part, Constant) or known is not None:
                frame[-1] += str(part.value if isinstance(part, Constant) else known)
            else:
                frame.append("")
                holes.append(part)
        values = (split_command if expression.syntax == "shell" else split)(tuple(frame), text)
        if values is None:
            return False
        decoded = map(unquote, values) if expression.syntax == "url" else values
        return all(self.bind(h, v, from_text=True) for h, v in zip(holes, decoded, strict=True))

    def _known(self, part: Expression) -> Json:
        try:
            if isinstance(part, Reference):
                return self.scope.resolve(part)
        except StopError:
            return None
        return self.inputs.get(part.name) if isinstance(part, Input) else None

    def _select(self, reference: Reference, value: Json) -> None:
        """An input that only selects is read off the item that gave the value."""
        for at, part in enumerate(reference.path):
            if not isinstance(part, Select) or part.input in self.inputs:
                continue
            result, rest = self.scope.result(reference.step), reference.path[at + 1 :]
            try:
                for item in reached(result, (*reference.path[:at], Each()), self.inputs):
                    key = field_of(item, part.field)
                    if is_scalar(key) and str(value) in map(str, reached(item, rest, self.inputs)):
                        self.inputs[part.input] = key
                        return
            except UnresolvedError:
                return


def _bind_step(step: Step, replay: Replay, binder: _Binder) -> None:
    inputs = binder.inputs
    if isinstance(step.each, Input) and step.each.name not in inputs:
        items = []
        for call in replay.left[: step.cap]:
            if not binder.call(step, call):
                break
            items.append(binder.item)
        inputs[step.each.name] = items
    else:
        any(binder.call(step, call) for call in replay.upcoming(step))
    if step.until is not None and step.until.input not in inputs:
        for call in replay.left[: step.cap]:
            if call.tool != step.tool:
                break
            inputs[step.until.input] = field_of(readable(call.result), step.until.field)
