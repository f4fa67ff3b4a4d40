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
from .identity import Head, step_heads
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
    """Return the spec with names in place of those that inference gave."""
    heads = step_heads(spec)
    names: dict[str, str] = {}
    columns: dict[str, list[Json]] = {}
    parameters = []
    first: dict[str, tuple[Input, Step, Head]] = {}
    for step, head in zip(spec.steps, heads, strict=True):
        for old in input_names(step):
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
                first[names[old]] = Input(old), step, head
    parameters += (_parameter(names, *place, columns[name]) for name, place in first.items())
    spec = rewritten(spec, lambda e: Input(names[e.input_name]) if e.input_name else e)
    name, description = titled(spec, heads, intent)
    inputs = tuple(sorted(parameters, key=lambda parameter: not parameter.required))
    return replace(spec, name=name, description=description, inputs=inputs)


def _input_name(old: str, values: Sequence[Json], head: Head) -> str:
    hint = old.partition("@")[0]
    is_list, hint = hint.endswith("*"), hint.removesuffix("*")
    if hint == "workdir":
        hint = "folder"
    elif hint.startswith("$"):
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
    """Return the name, or a longer one if an input with other values has it."""
    noun = ([word for word in head_words(head) if word not in FILLER] or ["other"])[-1]
    qualified = [f"{noun}_{name}"] if noun[0].isalpha() and noun not in name else []
    choices = (name, *qualified, *(f"{nth}_{name}" for nth in (*ORDINALS, len(taken))))
    return next(choice[-64:] for choice in choices if taken.get(choice, values) == values)


def _switch(name: str, head: Head) -> Parameter:
    text = f"Whether to {_doing(head)} too (default true)."
    return Parameter(name, {"type": "boolean"}, text, required=False)


def _doing(head: Head) -> str:
    return f"run `{', '.join(head[1:])}`" if head[1:] else " ".join(words(head[0]))


def _parameter(
    names: Mapping[str, str], old: Input, step: Step, head: Head, values: list[Json]
) -> Parameter:
    name, given = names[old.name], [value for value in values if value is not None]
    schema = _schema(given) | ({"maxItems": step.cap} if step.each == old else {})
    shown = (_first_items(v) if isinstance(v, list) else v for v in given if v)
    example = min(
        (json.dumps(v, ensure_ascii=False) for v in shown),
        key=lambda text: len(text) > _EXAMPLE_CHARS,
        default="",
    )
    example = example if len(example) <= 2 * _EXAMPLE_CHARS else example[:_EXAMPLE_CHARS] + "…"
    text = _meaning(names, old, step, head)
    text += f", such as {example}." if example and is_quotable(example) else "."
    return Parameter(name, schema, text, len(given) == len(values) and SOUGHT not in old.name)


def _first_items(items: list[Json]) -> list[Json]:
    """Return enough of a list to show its form: two values, or one record."""
    return items[:1] if isinstance(items[0], dict) else items[:2]


def _meaning(names: Mapping[str, str], old: Input, step: Step, head: Head) -> str:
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
