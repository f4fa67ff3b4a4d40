"""Names and descriptions that a person would choose, and that tell a model when to call a kata."""

import re
from collections.abc import Sequence
from dataclasses import replace
from posixpath import basename

from ..model.history import Args, Json
from ..model.spec import Concatenation, Constant, Input, Parameter, Reference, Select, Spec, Step
from ..redact import is_masked
from ..templating.describe import describe
from ..templating.inference.steps import SOUGHT
from ..templating.inputs import type_of
from ..templating.rewrite import expressions, rewritten, walk
from .identity import Head, step_heads

_NAME_CHARS = 48
_FILLER = frozenset(
    {"get", "details", "detail", "info", "all", "for", "of", "the", "id", "mcp", "m"}
)
_QUALIFIERS = ("by", "in")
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
_FIRST_VALUES = {
    "grep": "pattern",
    "rg": "pattern",
    "git checkout": "branch",
    "git switch": "branch",
}


def named(steps: Sequence[Step], examples: Sequence[Args]) -> Spec:
    """A spec for steps whose inputs still bear the names that inference gave them."""
    spec = Spec("", "", (), tuple(steps))
    heads = step_heads(spec)
    names: dict[str, str] = {}
    columns: dict[str, list[Json]] = {}
    parameters = []
    for step, head in zip(steps, heads, strict=True):
        for old in (e.name for e in expressions(step) if isinstance(e, Input)):
            values = [inputs.get(old) for inputs in examples]
            if old in names:
                continue
            names[old] = _unused(_input_name(old, values, head), values, head, columns)
            if names[old] not in columns:
                columns[names[old]] = values
                parameters.append(_parameter(names[old], Input(old), step, head, values))
    spec = rewritten(spec, lambda e: Input(names[e.name]) if isinstance(e, Input) else e)
    spec = replace(spec, inputs=tuple(parameters), name=_name(spec, heads))
    return replace(spec, description=_description(spec, heads))


def _words(text: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())


def _head_words(head: Head) -> list[str]:
    if len(head) == 1:
        return _words(head[0])
    return [word for run in head[1:] for part in run.split() for word in _words(basename(part))]


def _plural(word: str) -> str:
    if word.endswith("y") and word[-2:-1] not in "aeiou":
        return word[:-1] + "ies"
    return word + "es" if word.endswith(("ch", "sh", "x", "ss")) else word.removesuffix("s") + "s"


def _input_name(old: str, values: Sequence[Json], head: Head) -> str:
    hint = old.partition("@")[0]
    is_list, hint = hint.endswith("*"), hint.removesuffix("*")
    if hint.startswith("$"):
        flat = [item for value in values for item in value] if is_list else values
        hint = _shell_name(hint[1:], [str(value) for value in flat], head)
    name = (
        "_".join(_words(hint))[:40]
        or ([w for w in _head_words(head) if w not in _FILLER] or ["item"])[-1]
    )
    name = name if name[0].isalpha() else f"value_{name}"
    return _plural(name) if is_list else name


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
    noun = ([word for word in _head_words(head) if word not in _FILLER] or ["other"])[-1]
    qualified = [f"{noun}_{name}"] if noun[0].isalpha() and noun not in name else []
    choices = (name, *qualified, *(f"{name}_{n}" for n in range(2, len(taken) + 3)))
    return next(choice[-64:] for choice in choices if taken.get(choice, values) == values)


def _parameter(name: str, old: Input, step: Step, head: Head, values: list[Json]) -> Parameter:
    given = [value for value in values if value is not None]
    schema, title = _schema(given), ", ".join(head[1:]) or step.tool
    uses = [arg for arg, value in step.args.items() if old in walk(value)]
    selects = [
        part
        for value in expressions(step)
        if isinstance(value, Reference)
        for part in value.path
        if isinstance(part, Select) and part.input == old.name and part.field
    ]
    if step.each == old:
        schema, text = {**schema, "maxItems": step.cap}, f"One {title} call for each."
    elif old.name.endswith(SOUGHT):
        return Parameter(name, schema, f"Stop at the first {title} with this {name}.", False)
    elif selects:
        text = f"Picks the item with this {'.'.join(selects[0].field)}, for {title}."
    elif len(head) == 1 and uses and isinstance(step.args[uses[0]], Input | Reference):
        text = f"The {uses[0]} for {title}."
    else:
        text = f"Fills {{{name}}} in {title}."
    return Parameter(name, schema, text, len(given) == len(values))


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


def _name(spec: Spec, heads: Sequence[Head]) -> str:
    """The first step's verb, what each step adds, then what the first step looks things up by."""
    words: list[str] = []
    qualifier: list[str] = []
    for step, head in zip(spec.steps, heads, strict=True):
        own = _head_words(head)
        cut = next((i for i, w in enumerate(own) if i and w in _QUALIFIERS), len(own))
        qualifier = qualifier if words else own[cut:]
        stems = {word.removesuffix("s") for word in words}
        new = [w for w in own[:cut] if w.removesuffix("s") not in stems and w not in _FILLER]
        if step.each and new and len(head) == 1:
            new[-1] = _plural(new[-1])
        words += ["get", *new] if not words and own[:1] == ["get"] else new
    if len(spec.steps) == 1 and len(heads[0]) > 1:
        words.append("each")
    while len("_".join(words + qualifier)) > _NAME_CHARS and len(words) > 1:
        qualifier, words = ([], words) if qualifier else ([], words[:-1])
    name = "_".join(dict.fromkeys(words + qualifier))[:_NAME_CHARS]
    return name if name[:1].isalpha() else f"run_{name}".rstrip("_")


def _description(spec: Spec, heads: Sequence[Head]) -> str:
    """The gist comes first, because a host may show only the first 60 characters."""
    gist = spec.name.replace("_", " ").capitalize()
    calls = ", then ".join(_call(step, head) for step, head in zip(spec.steps, heads, strict=True))
    return f"{gist} in one call. Use instead of {calls}. Returns every result."


def _call(step: Step, head: Head) -> str:
    if len(head) > 1:
        shown = [describe(value) for value in step.args.values() if not isinstance(value, Input)][
            :1
        ]
    else:
        shown = [f"{k}={describe(v)}" for k, v in step.args.items() if _is_fixed_text(v)]
    safe = [text for text in shown if len(text) <= 80 and not is_masked(text)]
    if len(head) > 1:
        text = safe[0] if safe else ", ".join(head[1:])
    else:
        text = step.tool + (f"({', '.join(safe)})" if safe else "")
    if step.until:
        return f"{text} until its {'.'.join(step.until.field)} matches"
    if isinstance(step.each, Reference):
        field = next((part for part in reversed(step.each.path) if isinstance(part, str)), "")
        return f"{text} for each of its {field if field not in ('', 'output') else 'items'}"
    return f"{text} for each of several" if step.each else text


def _is_fixed_text(value: object) -> bool:
    return isinstance(value, Concatenation) or (
        isinstance(value, Constant) and isinstance(value.value, str)
    )
