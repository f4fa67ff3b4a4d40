"""Names and descriptions that a person would choose, and that tell a model when to call a kata."""

import re
from collections.abc import Sequence
from posixpath import basename

from ..effects import shell_argument
from ..model.history import Args, Json
from ..model.spec import (
    Concatenation,
    Constant,
    Expression,
    Input,
    Parameter,
    Reference,
    Select,
    Spec,
    Step,
)
from ..redact import is_masked
from ..templating.describe import plain
from ..templating.inference.columns import SOUGHT
from ..templating.inputs import type_of
from ..templating.rewrite import expressions, rewritten, walk
from .identity import Head, step_heads

_NAME_CHARS = 44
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
    title = _title(spec, heads)
    description = _description(*title, list(map(_call, spec.steps, heads)))
    inputs = tuple(sorted(parameters, key=lambda parameter: not parameter.required))
    return Spec(_name(*title), description, inputs, spec.steps)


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
        which = f" item with this {'.'.join(selects[0].field)}" if selects else ""
        schema, text = (
            {**schema, "maxItems": step.cap},
            f"One {title} call for each{which}; may be empty.",
        )
    elif old.name.endswith(SOUGHT):
        return Parameter(name, schema, f"Stop at the first {title} with this {name}.", False)
    elif selects:
        text = f"Picks the item with this {'.'.join(selects[0].field)}, for {title}."
    elif uses and isinstance(step.args[uses[0]], Input | Reference):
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


def _title(spec: Spec, heads: Sequence[Head]) -> tuple[list[str], str]:
    """What each step adds to the words before it, and what the first looks things up by."""
    phrases: list[str] = []
    for step, head in zip(spec.steps, heads, strict=True):
        said = {word.removesuffix("s") for phrase in phrases for word in phrase.split()}
        if phrase := _phrase(step, head, said, is_last=step is spec.steps[-1]):
            phrases.append(phrase)
    if phrases[:1] == ["get"] and len(phrases) > 1:
        phrases[:2] = [f"get {phrases[1]}"]
    first = _head_words(heads[0])
    qualifier = " ".join(first[len(_before_qualifier(first)) :])
    if len(spec.steps) == 1 and " ".join([*phrases, qualifier]).split() == first:
        qualifier += " for each"
    if len(" ".join([*phrases, qualifier])) > _NAME_CHARS and len(phrases) > 2:
        last = _phrase(spec.steps[-1], heads[-1], set(), is_last=True).removeprefix("get ")
        return list(dict.fromkeys([phrases[0], last or phrases[-1]])), ""
    return phrases or ["run"], qualifier


def _before_qualifier(words: list[str]) -> list[str]:
    return words[: next((i for i, w in enumerate(words) if i and w in _QUALIFIERS), len(words))]


def _phrase(step: Step, head: Head, said: set[str], *, is_last: bool) -> str:
    own = list(dict.fromkeys(_before_qualifier(_head_words(head))))
    new = [word for word in own if word.removesuffix("s") not in said and word not in _FILLER]
    if not new and len(head) == 1:  # `get_details` is named for what it goes through
        listed = [
            word for word in _words(_list_name(step)) if word.removesuffix("s") not in _FILLER
        ]
        new = listed or [word for word in own[1:] if is_last and word in ("details", "info")]
    if step.each and new and len(head) == 1 and new[-1:] != own[:1]:
        new[-1] = _plural(new[-1])
    return " ".join(["get", *new] if not said and own[:1] == ["get"] else new)


def _list_name(step: Step) -> str:
    path = step.each.path if isinstance(step.each, Reference) else ()
    return next((p for p in reversed(path) if isinstance(p, str) and p != "output"), "")


def _name(phrases: list[str], qualifier: str) -> str:
    words = ((" and " if len(phrases) == 2 else " ").join(phrases) + f" {qualifier}").split()
    while len("_".join(words)) > _NAME_CHARS + len("_and") and len(words) > 1:
        words.pop()
    words = words[:-1] if words[-1] in ("and", *_QUALIFIERS) and len(words) > 1 else words
    name = "_".join(words)[: _NAME_CHARS + len("_and")]
    return name if name[0].isalpha() else f"run_{name}"


def _description(phrases: list[str], qualifier: str, calls: Sequence[str]) -> str:
    """The gist comes first, because a host may show only the first 60 characters."""
    gist = " and ".join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))
    gist = f"{gist} {qualifier}".strip().capitalize()
    return f"{gist} in one call. Use instead of {', then '.join(calls)}. Returns every result."


def _call(step: Step, head: Head) -> str:
    """A step with its fixed text, which tells a model whether this is the routine that it wants."""
    fixed = {k: plain(v) for k, v in step.args.items() if _is_fixed_text(v)}
    fixed = {k: text for k, text in fixed.items() if len(text) <= 80 and not is_masked(text)}
    if len(head) > 1:
        text = f"`{fixed.get(shell_argument(step.tool) or '', ', '.join(head[1:]))}`"
    else:
        text = step.tool + (f"({', '.join(map('='.join, fixed.items()))})" if fixed else "")
    if isinstance(step.each, Input):
        return f"{text} for each of {step.each.name}"
    return f"{text} for each of its {_list_name(step) or 'items'}" if step.each else text


def _is_fixed_text(value: Expression) -> bool:
    is_text = isinstance(value, Constant) and isinstance(value.value, str)
    return is_text or isinstance(value, Concatenation)
