"""A kata's inputs, named and described for the model that fills them in."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..events.lookups import words
from ..model.history import Args, Json
from ..model.spec import Input, Parameter, Select, Spec, Step
from ..templating.inference.steps import SOUGHT
from ..templating.inputs import type_of
from ..templating.rewrite import expressions, input_names, rewritten, rewritten_step, walk
from .asking import is_quotable
from .findings import Head, step_heads
from .titles import FILLER, ORDINALS, acts, head_words, plural, sketch, subject, titled

_OPTIONS = {"-m": "message", "-b": "branch", "-o": "output", "-d": "data", "-n": "count"}
# The first pattern that all of a shell value's examples match gives its name.
_LOOKS = (
    ("url", r"https?://\S+"),
    ("number", r"\d+"),
    ("version", r"v?\d+(?:\.\d+)+\S*"),
    ("date", r"\d{4}-\d\d-\d\d"),
    ("email", r"[^\s@]+@[^\s@]+"),
    ("path", r"[^/]*/.*|.*\.[A-Za-z]\w{0,4}"),
    ("name", r"[\w.-]+"),
)
_EXAMPLE_CHARS = 60  # every request pays for them
_HINT_CHARS, _NAME_CHARS = 40, 64  # of an input's name: at first, and when made unique
_READ_CHARS = 200  # of a value, that show what it looks like
_SCHEMA_DEPTH = 4
_USES = {
    "read_file": "to read",
    "write_file": "to write",
    "search_files": "to search the files with",
    "web_search": "to search the web for",
}
_FIRST_VALUES = {
    "grep": "pattern",
    "rg": "pattern",
    "git checkout": "branch",
    "git switch": "branch",
}


def named(spec: Spec, examples: Sequence[Args], intent: Sequence[str]) -> Spec:
    """Return the spec with names in place of those that inference gave.

    Inputs that get the same name and had the same values in every example become one.
    """
    heads = step_heads(spec)
    names: dict[str, str] = {}  # the new name for each old one
    values_of: dict[str, list[Json]] = {}  # by new name
    first_use: dict[str, tuple[Input, Step, Head]] = {}  # by new name
    switches = []
    for step, head in zip(spec.steps, heads, strict=True):
        for old in (name for name in input_names(step) if name not in names):
            if old == step.when:
                values: list[Json] = [old]  # so that no two switches become one
                wanted = f"with_{subject(step, head, heads[0])}"
                names[old] = _unused(wanted, values, head, values_of)
                switches.append(_switch(names[old], head))
            else:
                values = [inputs.get(old) for inputs in examples]
                names[old] = _unused(_input_name(old, values, head), values, head, values_of)
                first_use.setdefault(names[old], (Input(old), step, head))
            values_of[names[old]] = values
    others = [_parameter(names, *use, values_of[name]) for name, use in first_use.items()]
    inputs = tuple(sorted([*switches, *others], key=lambda parameter: not parameter.required))
    spec = rewritten(spec, lambda e: Input(names[e.input_name]) if e.input_name else e)
    name, description = titled(spec, heads, intent)
    return replace(spec, name=name, description=description, inputs=inputs)


def _input_name(old: str, values: Sequence[Json], head: Head) -> str:
    """Return a name from inference's hint, or else from what the step is about."""
    hint = old.partition("@")[0]
    is_list, hint = hint.endswith("*"), hint.removesuffix("*")
    if hint == "workdir":
        hint = "folder"
    elif hint.startswith("$"):
        flat = [item for value in values for item in value] if is_list else values
        hint = _shell_name(hint[1:], [str(value) for value in flat], head)
    name = "_".join(words(hint))[:_HINT_CHARS] or _noun(head) or "item"
    name = name if name[0].isalpha() else f"value_{name}"
    return plural(name) if is_list else name


def _noun(head: Head) -> str:
    """Return the last telling word of a step, such as `order` in `get_order_details`."""
    return next((word for word in reversed(head_words(head)) if word not in FILLER), "")


def _shell_name(option: str, values: Sequence[str], head: Head) -> str:
    """Name a value in a command: after the option before it, or else after how it looks."""
    if option.startswith("--") and option != "--":
        return option
    starts = [value[:_READ_CHARS] for value in values]
    looks = (name for name, form in _LOOKS if all(re.fullmatch(form, text) for text in starts))
    look = next(looks, "text")
    if option in _OPTIONS and (look == "number") == (option == "-n"):  # only `-n` takes a number
        return _OPTIONS[option]
    return _FIRST_VALUES.get(head[-1], look) if look in ("name", "text") else look


def _unused(name: str, values: list[Json], head: Head, taken: dict[str, list[Json]]) -> str:
    """Return the name, or a longer one if an input with other values has it."""
    noun = _noun(head) or "other"
    qualified = [f"{noun}_{name}"] if noun[0].isalpha() and noun not in name else []
    choices = (name, *qualified, *(f"{nth}_{name}" for nth in (*ORDINALS, len(taken))))
    return next(choice[-_NAME_CHARS:] for choice in choices if taken.get(choice, values) == values)


def _switch(name: str, head: Head) -> Parameter:
    text = f"Whether to {_doing(head)} too (default true)."
    return Parameter(name, {"type": "boolean"}, text, required=False)


def _doing(head: Head) -> str:
    return f"run `{', '.join(head[1:])}`" if head[1:] else " ".join(words(head[0]))


def _parameter(
    names: Mapping[str, str], old: Input, step: Step, head: Head, values: list[Json]
) -> Parameter:
    given = [value for value in values if value is not None]
    schema = _schema(given)
    if step.each == old:
        schema["maxItems"] = step.cap
    text = _meaning(names, old, step, head)
    if (example := _example(given)) and is_quotable(example):
        text += f", such as {example}"
    is_required = len(given) == len(values) and SOUGHT not in old.name
    return Parameter(names[old.name], schema, f"{text}.", is_required)


def _example(values: Sequence[Json]) -> str:
    """Return the first short value as JSON, or else the first, cut if it is very long."""
    shown = (_first_items(v) if isinstance(v, list) else v for v in values if v)
    texts = [json.dumps(value, ensure_ascii=False) for value in shown]
    text = min(texts, key=lambda text: len(text) > _EXAMPLE_CHARS, default="")
    return text if len(text) <= 2 * _EXAMPLE_CHARS else f"{text[:_EXAMPLE_CHARS]}…"


def _first_items(items: list[Json]) -> list[Json]:
    """Return enough of a list to show its form: two values, or one record."""
    return items[:1] if isinstance(items[0], dict) else items[:2]


def _meaning(names: Mapping[str, str], old: Input, step: Step, head: Head) -> str:
    """Return what an input is for, in the words of the step that first uses it."""
    what, doing = names[old.name].replace("_", " "), _doing(head)
    use = _USES.get(step.tool, f"with which to {doing}" if head[1:] or acts(step) else "to look up")
    if old.name.endswith(SOUGHT):
        return f"Optional: stop going through the list once {step.tool} shows this exact value"
    if step.args.get("workdir") == old:
        return f"The folder in which to {doing}"
    paths = (value.picks for value in expressions(step) if value.reference)
    if any(isinstance(part, Select) and part.input == old.name for path in paths for part in path):
        what = f"exact {what}, as listed,"
    if step.each == old:
        return f"The {what} {use}, one by one"
    step = rewritten_step(
        step, lambda e: Input(names.get(e.input_name, "…")) if e.input_name else e
    )
    texts = (v for v in step.args.values() if v.joined)
    frame = next((sketch(text) for text in texts if Input(names[old.name]) in walk(text)), "")
    is_shown = len(frame) <= _EXAMPLE_CHARS and "\n" not in frame and is_quotable(frame)
    if frame and not is_shown:
        return f"The part of the {what} that changes; the text around it is fixed"
    return f"The {what} in `{frame}`" if frame else f"The {what} {use}"


def _schema(values: Sequence[Json], depth: int = 0) -> dict[str, Json]:
    """Return the JSON Schema that the values share. It is empty where their types differ."""
    kinds = {type_of(value) for value in values}
    kinds = {"number"} if kinds == {"integer", "number"} else kinds
    if len(kinds) != 1 or depth > _SCHEMA_DEPTH:
        return {}
    schema: dict[str, Json] = {"type": kinds.pop()}
    if schema["type"] == "array":
        schema["items"] = _schema([item for value in values for item in value], depth + 1)
    if schema["type"] == "object":
        keys = [key for key in values[0] if all(key in value for value in values)]
        schema["properties"] = {k: _schema([value[k] for value in values], depth + 1) for k in keys}
        schema["required"] = keys
    return schema
