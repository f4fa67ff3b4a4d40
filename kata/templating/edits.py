"""Makes the owner's changes to a kata's spec, and keeps its examples in step with them."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from .. import effects
from ..model.errors import InvalidError
from ..model.history import Call, Example, Json
from ..model.run import StopError
from ..model.spec import Concatenation, Constant, Expression, Input, Parameter, Spec, Step
from ..model.text import code, count, one_line
from ..shell.parser import parse
from ..shell.syntax import BARE, DOCUMENT, DOUBLE, SINGLE
from .codec import INPUT_NAME
from .inputs import conformed, sample_inputs, type_of
from .rendering import preview
from .rewrite import expressions, rewritten

_MASK = re.compile(r"\[REDACTED:[\w-]{1,40}\]")
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_UNQUOTED = re.compile(r"[\w./+-]+")
_EXPANSIONS = {BARE: '"${}"', DOUBLE: "${{{}}}", DOCUMENT: "${{{}}}", SINGLE: "'\"${}\"'"}


@dataclass(frozen=True, slots=True)
class Subject:
    """Holds what is being edited: a spec, and the examples that it is validated against."""

    spec: Spec
    examples: Sequence[Example] = ()

    def with_spec(self, **changes: Json) -> "Subject":
        """Return the same examples, with these fields of the spec changed."""
        return Subject(replace(self.spec, **changes), self.examples)


def rewrite(spec: Spec, subject: Subject) -> Subject:
    """Replace the whole spec. The examples stay if the steps can still line up with them."""
    return Subject(spec, subject.examples if len(spec.steps) == len(subject.spec.steps) else ())


def reword(description: str, subject: Subject) -> Subject:
    if not description.strip():
        raise InvalidError("The description is empty. Say when the model should call the kata.")
    return subject.with_spec(description=description.strip())


def move(folder: str, subject: Subject) -> Subject:
    """Make the kata act in `folder`, or in the caller's. Steps that name the old one follow."""
    old, new = subject.spec.folder, folder or "."
    spec = replace(subject.spec, folder=folder or None)
    if not old or old == "/":
        return replace(subject, spec=spec)
    named = re.compile(rf"(?<![\w./~-]){re.escape(old.rstrip('/'))}(?![\w.-])")

    def moved(value: Json) -> Json:
        return named.sub(lambda _: new, value) if isinstance(value, str) else value

    for number, step in enumerate(spec.steps, 1):
        if not _UNQUOTED.fullmatch(new) and any(moved(text) != text for text in _command(step)):
            raise InvalidError(
                f"Step {number}'s command names {old}, and the new folder would need quotes "
                "there. Change both in the kata's file.",
                hint="`edit --from` reads it.",
            )
    spec = rewritten(spec, lambda e: Constant(moved(e.literal)) if e.is_constant else e)
    steps = tuple(replace(s, folders=tuple(map(moved, s.folders))) for s in spec.steps)
    return replace(subject, spec=replace(spec, steps=steps))


def change_rule(fields: Mapping[str, Json], subject: Subject) -> Subject:
    """Set these fields of a job's rule."""
    if not (job_rule := subject.spec.job_rule):
        raise InvalidError(
            f"{subject.spec.name} takes no job, so it answers no tick.", hint="See `jobs`."
        )
    return subject.with_spec(job_rule=replace(job_rule, **fields))


def rename_input(old: str, new: str, subject: Subject) -> Subject:
    renamed = _with_input(subject, _input(subject.spec, old), name=new)
    _require_new_name(subject.spec, new)
    spec = rewritten(renamed.spec, lambda part: Input(new) if part == Input(old) else part)
    examples = [
        replace(e, inputs={new if name == old else name: value for name, value in e.inputs.items()})
        for e in subject.examples
    ]
    return Subject(spec, examples)


def describe_input(name: str, text: str, subject: Subject) -> Subject:
    return _with_input(subject, _input(subject.spec, name), description=text.strip())


def set_default(name: str, value: Json, subject: Subject) -> Subject:
    """Give the input a value for callers who leave it out."""
    old = _input(subject.spec, name)
    try:
        schema = {**old.schema, "default": conformed(value, old.schema, name)}
    except ValueError as error:
        raise InvalidError(f"The default for {error}.") from None
    # An example that left the input out would now get the default, and so is one no more.
    examples = [e for e in subject.examples if old.required or e.inputs.get(name) is not None]
    changed = _with_input(Subject(subject.spec, examples), old, schema=schema, required=False)
    try:
        preview(changed.spec, sample_inputs(changed.spec))
    except StopError as stop:
        raise InvalidError(f"That cannot be the default for {name}: {stop.reason}.") from None
    return changed


def remove_default(name: str, subject: Subject) -> Subject:
    """Make the input one that every caller must give."""
    old = _input(subject.spec, name)
    if "default" not in old.schema:
        raise InvalidError(f"{name} has no default to remove.")
    schema = {key: value for key, value in old.schema.items() if key != "default"}
    return _with_input(subject, old, schema=schema, required=True)


def _input(spec: Spec, name: str) -> Parameter:
    inputs = {parameter.name: parameter for parameter in spec.inputs}
    if name not in inputs:
        raise InvalidError(
            f"There is no input {code(name, 80)}. It has: {', '.join(inputs) or 'none'}."
        )
    return inputs[name]


def _with_input(subject: Subject, old: Parameter, **changes: Json) -> Subject:
    inputs = tuple(replace(p, **changes) if p is old else p for p in subject.spec.inputs)
    return subject.with_spec(inputs=inputs)


def _require_new_name(spec: Spec, name: str) -> None:
    if not INPUT_NAME.fullmatch(name):
        raise InvalidError(
            f'"{one_line(name, 80)}" cannot name an input. Start with a letter and use up to 64 '
            "letters, digits and underscores, as in file_name."
        )
    if any(parameter.name == name for parameter in spec.inputs):
        raise InvalidError(f"There is an input named {name} already. Choose another name.")


def make_input(name: str, value: str, subject: Subject) -> Subject:
    """Put an input wherever the value is a whole argument, or stands as whole words in one."""
    if not value.strip():
        raise InvalidError("Say which fixed text of the steps is to become the input.")
    _require_new_name(subject.spec, name)
    word = re.compile(rf"(?<![\w-]){re.escape(value)}(?![\w-])")
    kinds = set()

    def opened(step: Step, argument: str) -> Expression:
        part, is_shell = step.args[argument], argument == effects.shell_argument(step.tool)
        if part.is_constant and not is_shell and str(part.literal) == value:
            kinds.add(type_of(part.literal))
            return Input(name)
        text = _as_text(part, is_shell)
        if (cut := next(_around(text, word, Input(name)))) == text:
            return part
        kinds.add("string")
        return cut

    steps = tuple(replace(s, args={a: opened(s, a) for a in s.args}) for s in subject.spec.steps)
    if not kinds:
        raise InvalidError(
            f"No step has the constant {code(value, 80)}.", hint="`review` shows the steps."
        )
    kind = kinds.pop() if len(kinds) == 1 else "string"
    inputs = (*subject.spec.inputs, Parameter(name, {"type": kind}, f"For example: {value}"))
    return subject.with_spec(inputs=inputs, steps=steps)


def _as_text(part: Expression, is_shell: bool) -> Concatenation:
    """Return an argument as text in parts. One that is no text has no parts."""
    if part.joined:
        return part.joined
    if isinstance(part.literal, str):
        is_url = part.literal.startswith(("http://", "https://"))
        return Concatenation((part,), "shell" if is_shell else "url" if is_url else "text")
    return Concatenation(())


def _around(part: Expression, word: re.Pattern[str], hole: Input) -> Iterator[Expression]:
    """Yield the expression's pieces, with the input wherever its fixed text has the word."""
    if whole := part.joined:
        pieces = (piece for one in whole.parts for piece in _around(one, word, hole))
        yield replace(whole, parts=tuple(pieces))
    elif part.is_constant:
        for index, text in enumerate(word.split(str(part.literal))):
            if index:
                yield hole
            if text:
                yield Constant(text)
    else:
        yield part


def drop_steps(dropped: Collection[int], subject: Subject) -> Subject:
    """Leave out the steps with these indexes, and the inputs that only they use."""
    steps = subject.spec.steps
    if unknown := [index + 1 for index in dropped if index not in range(len(steps))]:
        raise InvalidError(
            f"There is no step {unknown[0]}: the kata has {count(len(steps), 'step')}."
        )
    kept = [index for index in range(len(steps)) if index not in dropped]
    if not kept:
        raise InvalidError("That would drop every step. Reject or disable the kata instead.")
    used = [(index, part) for index in kept for part in expressions(steps[index])]
    for index, part in used:
        if (source := part.reference) and source.step in dropped:
            raise InvalidError(
                f"Step {index + 1} uses the result of step {source.step + 1}. "
                "Drop both, or neither."
            )

    def renumbered(part: Expression) -> Expression:
        if not (source := part.reference):
            return part
        # What is left to refer to a dropped step is an expectation, which goes with it.
        if source.step not in kept:
            return Constant(None)
        return replace(source, step=kept.index(source.step))

    spec = rewritten(replace(subject.spec, steps=tuple(steps[i] for i in kept)), renumbered)
    inputs = tuple(p for p in spec.inputs if any(part == Input(p.name) for _, part in used))
    examples = [
        replace(e, steps=tuple(e.steps[index] for index in kept if index < len(e.steps)))
        for e in subject.examples
    ]
    return Subject(replace(spec, inputs=inputs), [e for e in examples if e.calls])


def secrets_held(spec: Spec) -> int:
    """Count the masks in shell commands, where a variable can take their place."""
    return sum(len(_MASK.findall(text or "")) for step in spec.steps for text in _command(step))


def put_variables(names: Sequence[str], subject: Subject) -> Subject:
    """Replace each secret with its own variable, in order, so that no token goes astray."""
    if wrong := [name for name in names if not _VARIABLE.fullmatch(name)]:
        raise InvalidError(
            f"{code(wrong[0], 20)} is no variable's name. Give one, such as API_TOKEN."
        )
    if len(names) != (held := secrets_held(subject.spec)):
        raise InvalidError(
            f"The kata's shell steps held {count(held, 'secret')}. Name one variable for each.",
            hint="Give --secret once for each, in order." if held else "`review` shows the steps.",
        )
    left, steps, left_at_step = list(names), [], []
    for step in subject.spec.steps:
        left_at_step.append(list(left))
        steps.append(_with_variables(step, left))
    examples = [
        replace(e, steps=tuple(map(_in_calls, e.steps, left_at_step))) for e in subject.examples
    ]
    return Subject(replace(subject.spec, steps=tuple(steps)), examples)


def _command(step: Step) -> list[str | None]:
    """Return the pieces of a step's shell command. None stands for a value."""
    part = step.args.get(effects.shell_argument(step.tool) or "", Constant(None))
    return [str(p.literal) if p.is_constant else None for p in _as_text(part, True).parts]


def _with_variables(step: Step, names: list[str]) -> Step:
    argument, pieces = effects.shell_argument(step.tool), _command(step)
    if not argument or not pieces:
        return step
    old = _as_text(step.args[argument], True).parts
    new = zip(old, _expanded(pieces, names), strict=True)
    parts = tuple(part if text is None else Constant(text) for part, text in new)
    command = parts[0] if step.args[argument].is_constant else Concatenation(parts, "shell")
    return replace(step, args={**step.args, argument: command})


def _in_calls(calls: tuple[Call, ...], names: Sequence[str]) -> tuple[Call, ...]:
    def changed(call: Call) -> Call:
        if not (argument := effects.shell_argument(call.tool)) or argument not in call.args:
            return call
        command = _expanded([str(call.args[argument])], list(names))[0]
        return replace(call, args={**call.args, argument: command})

    return tuple(map(changed, calls))


def _expanded(pieces: Sequence[str | None], names: list[str]) -> list[str | None]:
    """Replace each mask with the next of `names`, quoted so that the shell expands it."""
    plain = ["x" if p is None else _MASK.sub(lambda mask: "x" * len(mask[0]), p) for p in pieces]
    parts = [part for token in parse("".join(plain)).tokens for part in token.pieces]
    offset = 0

    def variable(mask: re.Match[str]) -> str:
        around = [part for part in parts if part.start <= offset + mask.start() < part.end]
        quote = min(around, key=lambda part: part.end - part.start).quote if around else None
        if quote not in _EXPANSIONS:
            raise InvalidError("The shell would not expand a variable where that secret stands.")
        return _EXPANSIONS[quote].format(names.pop(0)) if names else mask[0]

    expanded = []
    for piece, text in zip(pieces, plain, strict=True):
        expanded.append(None if piece is None else _MASK.sub(variable, piece))
        offset += len(text)
    return expanded
