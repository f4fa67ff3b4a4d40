"""A kata's inputs, named and described for the model that fills them in."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ..model.history import Args, Json
from ..model.spec import Input, Parameter, Reference, Select, Spec, Step
from ..templating.inference.columns import SOUGHT
from ..templating.inputs import type_of
from ..templating.rewrite import expressions, rewritten
from ..templating.verbs import words
from .findings import label
from .identity import Head, step_heads
from .intent import intent
from .titles import FILLER, head_words, plural, subject, titled

_OPTIONS = {"-m": "message", "-b": "branch", "-o": "output", "-d": "data", "-n": "count"}
# The first pattern that all of a shell value's examples match gives its name.
_LOOKS = (
    ("url", r"https?://\S+"),
    ("number", r"\d+"),
    ("date", r"\d{4}-\d\d-\d\d"),
    ("email", r"[^\s@]+@[^\s@]+"),
    ("path", r"[^/]*/.*|.*\.[A-Za-z]\w{0,4}"),
    ("name", r"[\w.-]+"),
)
_FORMS = (("YYYY-MM-DD", r"\d{4}-\d\d-\d\d"), ("YYYY-MM-DD HH:MM", r"\d{4}-\d\d-\d\d \d\d:\d\d"))
_FIRST_VALUES = {
    "grep": "pattern",
    "rg": "pattern",
    "git checkout": "branch",
    "git switch": "branch",
}


def named(spec: Spec, examples: Sequence[Args], asked: Sequence[tuple[str, Args]]) -> Spec:
    """The spec with names in place of those that inference gave. `asked` is for `intent`."""
    heads = step_heads(spec)
    names: dict[str, str] = {}
    columns: dict[str, list[Json]] = {}
    parameters = []
    for step, head in zip(spec.steps, heads, strict=True):
        for old in (e.name for e in expressions(step) if isinstance(e, Input)):
            values = [inputs.get(old) for inputs in examples]
            if old in names:
                continue
            if old == step.when:
                names[old] = _unused(f"with_{subject(step, head, heads[0])}", [old], head, columns)
                columns[names[old]] = [old]
                parameters.append(_switch(names[old], head))
                continue
            names[old] = _unused(_input_name(old, values, head), values, head, columns)
            if names[old] not in columns:
                columns[names[old]] = values
                parameters.append(_parameter(names[old], Input(old), step, head, values))
    spec = rewritten(spec, lambda e: Input(names[e.name]) if isinstance(e, Input) else e)
    name, description = titled(spec, heads, intent(spec.steps, asked))
    inputs = tuple(sorted(parameters, key=lambda parameter: not parameter.required))
    return replace(spec, name=name, description=description, inputs=inputs)


def _input_name(old: str, values: Sequence[Json], head: Head) -> str:
    hint = old.partition("@")[0]
    is_list, hint = hint.endswith("*"), hint.removesuffix("*")
    if hint.startswith("$"):
        flat = [item for value in values for item in value] if is_list else values
        hint = _shell_name(hint[1:], [str(value) for value in flat], head)
    name = (
        "_".join(words(hint))[:40]
        or ([w for w in head_words(head) if w not in FILLER] or ["item"])[-1]
    )
    name = name if name[0].isalpha() else f"value_{name}"
    return plural(name) if is_list else name


def _shell_name(option: str, values: Sequence[str], head: Head) -> str:
    if option.startswith("--") and len(option) > 2:
        return option
    look = next(
        (n for n, form in _LOOKS if all(re.fullmatch(form, v[:200]) for v in values)), "text"
    )
    if option in _OPTIONS and (look == "number") == (option == "-n"):
        return _OPTIONS[option]
    return _FIRST_VALUES.get(head[-1], look) if look in ("name", "text") else look


def _unused(name: str, values: list[Json], head: Head, taken: dict[str, list[Json]]) -> str:
    """The name, unless an input with other values has it."""
    noun = ([word for word in head_words(head) if word not in FILLER] or ["other"])[-1]
    qualified = [f"{noun}_{name}"] if noun[0].isalpha() and noun not in name else []
    choices = (name, *qualified, *(f"{name}_{n}" for n in range(2, len(taken) + 3)))
    return next(choice[-64:] for choice in choices if taken.get(choice, values) == values)


def _switch(name: str, head: Head) -> Parameter:
    text = f"False leaves out {label(head)}."
    return Parameter(name, {"type": "boolean"}, text, required=False)


def _parameter(name: str, old: Input, step: Step, head: Head, values: list[Json]) -> Parameter:
    given = [value for value in values if value is not None]
    schema = _schema(given) | ({"maxItems": step.cap} if step.each == old else {})
    if old.name.endswith(SOUGHT):
        text = f"Stop at the first {step.tool} result that has this exact value. Omit to get all."
        return Parameter(name, schema, text, required=False)
    return Parameter(
        name, schema, _meaning(name, old, step, head, given), len(given) == len(values)
    )


def _meaning(name: str, old: Input, step: Step, head: Head, given: Sequence[Json]) -> str:
    what, title = name.replace("_", " "), label(head)
    paths = (value.path for value in expressions(step) if isinstance(value, Reference))
    if any(isinstance(part, Select) and part.input == old.name for path in paths for part in path):
        what = f"exact {what}, as listed,"
    if step.each == old:
        return f"The {what} to run {title} for; may be empty."
    form = next((f for f, form in _FORMS if all(re.fullmatch(form, str(v)) for v in given)), "")
    return f"The {what} for {title}{form and f', as {form}'}."


def _schema(values: Sequence[Json], depth: int = 0) -> dict[str, Json]:
    kinds = {type_of(value) for value in values}
    kinds = {"number"} if kinds == {"integer", "number"} else kinds
    if len(kinds) != 1 or depth > 4:
        return {}
    schema: dict[str, Json] = {"type": kinds.pop()}
    if schema["type"] == "array":
        schema["items"] = _schema([item for value in values for item in value], depth + 1)
    if schema["type"] == "object":
        keys = [key for key in values[0] if all(key in value for value in values)]
        schema["properties"] = {k: _schema([value[k] for value in values], depth + 1) for k in keys}
        schema["required"] = keys
    return schema
