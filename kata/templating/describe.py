"""Puts a spec into plain words, for the person who reviews it."""

from dataclasses import dataclass

from ..events.results import FORMS
from ..model.spec import (
    Each,
    EmptyEnd,
    Expectation,
    Expression,
    FailureEnd,
    Input,
    Reference,
    Select,
    Shape,
    Spec,
    Step,
    View,
)
from ..model.text import count
from .issuing import checked_download
from .kinds import describe as describe
from .rewrite import expressions, is_left_out, walk

_TYPES = {"string": "text", "number": "a number", "array": "a list", "object": "an object"}
_VIEWS = {
    "after": 'Takes the word after "{}"; none, or several that differ, stop the run.',
    "first": "Takes no more than the first {} items of the list.",
}


@dataclass(frozen=True, slots=True)
class StepText:
    call: str
    notes: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class DataFlow:
    """Says where a value in a step comes from. `argument` is empty for the step's loop."""

    step: int
    argument: str
    input: str | None
    source_step: int | None
    text: str


def describe_step(spec: Spec, index: int) -> StepText:
    """Return a step's call, with a note for each thing that the call does not show."""
    step = spec.steps[index]
    arguments = ", ".join(f"{name}={describe(value)}" for name, value in step.args.items())
    notes = [
        *_switches(spec, index),
        *(f"Runs only if {describe_expectation(expected)}." for expected in step.expects),
        *map(_shape, step.shapes),
        *_loop(step),
        *_limits(step),
        *_download(spec, index),
        *_optional_arguments(spec, step),
        *(note for part in expressions(step) for note in _views(part)),
        *(note for value in step.args.values() for note in _picks(value, step)),
        *(f"Ends with nothing to do if {describe_end(index, end)}." for end in step.ends),
    ]
    return StepText(f"{step.tool}({arguments})", tuple(dict.fromkeys(notes)))


def describe_expectation(expected: Expectation) -> str:
    if expected.count is None:
        return f"{describe(expected.of)} is {_TYPES.get(expected.type, expected.type)}"
    return f"{describe(expected.of)} has exactly {count(expected.count, 'item')}"


def describe_end(index: int, end: EmptyEnd | FailureEnd) -> str:
    if isinstance(end, EmptyEnd):
        return f"{describe(Reference(index, end.path))} is empty"
    how = "fails" if end.exit_code is None else f"exits with code {end.exit_code}"
    return f'step {index + 1} {how} saying "{end.says}"'


def links(spec: Spec) -> tuple[DataFlow, ...]:
    """Return each input or earlier result that goes into a step."""
    found = []
    for index, step in enumerate(spec.steps):
        loop = [("", step.each)] if step.each else []
        loop += [("", Input(step.until.input))] if step.until else []
        for argument, expression in (*loop, *step.args.items()):
            for part in walk(expression):
                source = step.each if part.is_item and step.each else part
                if source.input_name:
                    found.append(DataFlow(index, argument, source.input_name, None, describe(part)))
                elif source.reference:
                    found.append(
                        DataFlow(index, argument, None, source.reference.step, describe(part))
                    )
    return tuple(dict.fromkeys(found))


def _switches(spec: Spec, index: int) -> list[str]:
    names = dict.fromkeys(step.when for step in spec.steps if step.when)
    off = (name for name in names if is_left_out(spec.steps, index, {name: False}))
    return [f"Left out if {{{name}}} is false." for name in off]


def _optional_arguments(spec: Spec, step: Step) -> list[str]:
    optional = [Input(p.name) for p in spec.inputs if p.may_be_absent]
    return [
        f"Leaves out {name} unless {describe(value)} is given."
        for name, value in step.args.items()
        if value in optional
    ]


def _shape(shape: Shape) -> str:
    keys = f" with {', '.join(shape.keys)}" if shape.keys else ""
    form = [f"{FORMS[shape.form]}{keys}"] if shape.form else []
    if shape.filled:
        form.append("not empty")
    return f"Runs only if {describe(shape.of)} is {' and '.join(form)}."


def _limits(step: Step) -> list[str]:
    notes = {
        "Asks for each further page of its list.": step.paging,
        "Later steps take the first page of its list, as in the examples.": step.first_page,
        f"Gets {step.timeout_s} s, if step_timeout_s is less.": step.timeout_s,
    }
    return [note for note, holds in notes.items() if holds]


def _download(spec: Spec, index: int) -> list[str]:
    if command := checked_download(spec, index):
        return [f"Fails if the server answers with an error. For that it is issued as: {command}"]
    return []


def _loop(step: Step) -> list[str]:
    if step.each is None:
        return []
    notes = [f"Repeats for each item of {describe(step.each)}; more than {step.cap} stop the run."]
    if step.until:
        field = ".".join(step.until.field)
        which = f"whose {field} is" if field else "in which any value is"
        notes.append(f"Stops repeating at the first result {which} {{{step.until.input}}}.")
    return notes


def _views(expression: Expression) -> list[str]:
    views = (part for part in expression.picks if isinstance(part, View) and part.name in _VIEWS)
    return [_VIEWS[view.name].format(view.argument) for view in views]


def _picks(expression: Expression, step: Step) -> list[str]:
    notes = []
    for part in walk(expression):
        if not part.reference:
            continue
        selects = [one for one in part.picks if isinstance(one, Select)]
        for select in selects:
            which = f"whose {'.'.join(select.field)} is" if select.field else "that is"
            wanted = f"{{{select.input}}}"
            if step.each == Input(select.input):
                wanted = f"the one from {wanted}"
            notes.append(f"Takes the item {which} {wanted}; none or several stop the run.")
        if Each() in part.picks and not selects:
            notes.append(f"Passes {describe(part)} as one list, with a value from every item.")
    return notes
