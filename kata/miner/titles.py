"""A name that a person would choose, and a description that tells a model when to call the kata."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from posixpath import basename, splitext

from ..effects import shell_argument
from ..events.lookups import ACTING, LOOKING, is_lookup, words
from ..events.reading import events_of
from ..model.history import Call
from ..model.spec import (
    Constant,
    Effect,
    Expression,
    Spec,
    Step,
)
from ..redaction.redact import is_masked
from ..templating.describe import plain
from ..templating.rewrite import expressions, list_input, walk
from .identity import Head

NAME_CHARS = 48  # of a provider's 64, leaving room for `kata_` and a word that sets it apart
FILLER = frozenset(
    {"get", "details", "detail", "info", "all", "for", "of", "the", "id", "mcp", "m"}
)
_QUALIFIERS = ("by", "in")
_GLUE = frozenset({"cd", "echo", "printf", "sleep", "true", "export", "source", "set"})
_PLAIN_WORDS = {"rm": "remove", "cp": "copy", "mv": "move", "wc": "count", "curl": "fetch"}
_CHANGES = {
    Effect.READ: "Changes nothing.",
    Effect.WRITE: "Changes local files.",
    Effect.EXTERNAL: "Can change more than local files.",
}
ORDINALS = ("second", "third", "fourth", "fifth", "sixth", "seventh", "eighth")
_CONTAINERS = frozenset({"output", "content", "data", "result", "results"})


def titled(spec: Spec, heads: Sequence[Head], intent: Sequence[str]) -> tuple[str, str]:
    """Return a name and a description. The purpose leads, as a host may show only its start."""
    steps = ", then ".join(map(_call, spec.steps, heads))
    changes = _CHANGES.get(spec.effect, "Can change things." if any(map(acts, spec.steps)) else "")
    steps = f"{steps}{f', in {spec.folder}' if spec.folder else ''}. {changes}".strip()
    if _is_apt(intent, spec.steps, heads):
        purpose = " ".join(intent)
        return _name(purpose), f"Use when asked to {purpose}. Runs {steps} Returns every result."
    always = sum(not step.when for step in spec.steps)
    named = len(heads) if len(heads) <= 3 else max(2, always)  # a long menu is named for its start
    *first, last = _phrases(spec.steps[:named], heads[:named])
    purpose = f"{', '.join(first)} and {last}" if first else last
    name = _name(purpose if len(first) < 2 else " ".join([*first, last]))
    return name, f"{purpose.capitalize()} in one call. Use when you would run {steps}"


def acts(step: Step) -> bool:
    name = shell_argument(step.tool) or ""
    if name not in step.args or step.effect is not Effect.UNKNOWN:
        return not is_lookup(step.tool, step.effect)
    call = Call("", step.tool, {name: sketch(step.args[name])}, "", ok=True, request="")
    return not all(event.is_lookup for event in events_of(call, {}))


def distinct(spec: Spec, taken: Mapping[str, Spec]) -> Spec:
    """Return the spec, with one more word of its own in its name if that name is taken."""
    if spec.name not in taken:
        return spec
    theirs = {*_own_words(taken[spec.name]), *FILLER, *spec.name.split("_")}
    own = [word for word in _own_words(spec) if word not in theirs]
    names = (f"{spec.name}_{word}" for word in (*own, *(f"{nth}_way" for nth in ORDINALS)))
    return replace(spec, name=next((name[:59] for name in names if name not in taken), spec.name))


def subject(step: Step, head: Head, first: Head) -> str:
    """Return what a lookup adds to a routine's first step, in a few words."""
    said = {"run", *LOOKING - {"test"}, *(word.removesuffix("s") for word in head_words(first))}
    new = _phrase(step, head, said, is_last=True).split()
    return "_".join(new[:3] or head_words(head)[-1:])[:40]


def head_words(head: Head) -> list[str]:
    if len(head) == 1:
        return words(head[0])
    runs = [run for run in head[1:] if run not in _GLUE] or head[1:]
    found = (
        word for run in runs for part in run.split() for word in words(splitext(basename(part))[0])
    )
    return list(dict.fromkeys(_PLAIN_WORDS.get(word, word) for word in found))


def plural(word: str) -> str:
    if word.endswith("y") and word[-2:-1] not in "aeiou":
        return word[:-1] + "ies"
    return word + "es" if word.endswith(("ch", "sh", "x", "ss")) else word.removesuffix("s") + "s"


def singular(word: str) -> str:
    return re.sub(r"(?<=tch|nch|.sh|.ss|..x)es$|(?<=[^su])s$", "", re.sub("ies$", "y", word))


def _is_apt(intent: Sequence[str], steps: Sequence[Step], heads: Sequence[Head]) -> bool:
    """Say whether the request's words neither promise a missing action nor hide the last one."""
    if intent and intent[0] in ACTING:
        return any(map(acts, steps))
    hides = acts(steps[-1]) and ACTING.intersection(head_words(heads[-1])) - {"write"}
    return len(intent) > 1 and not (hides and intent[0] in LOOKING)


def _phrases(steps: Sequence[Step], heads: Sequence[Head]) -> list[str]:
    """Return what the routine is for: its actions, or where it has none, what it looks up."""
    pairs = list(zip(steps, heads, strict=True))
    actions = [pair for pair in pairs if acts(pair[0])]
    if topic := _fixed_words(steps[0].args.get("pattern")):
        return [f"find {topic}", *_chain(actions[-1:])]
    if len(actions) == 1 and len(steps) > 1 and actions[0] is pairs[0]:
        return [*_chain(actions), "check"] if len(heads[0]) == 1 else _chain(pairs[:2])
    if len(actions) > 1 or (actions and len(steps) > 2):
        return _chain(actions if len(actions) > 1 else [pairs[0], *actions])
    phrases, first = _chain(pairs), head_words(heads[0])
    qualifier = first[len(_before_qualifier(first)) :]
    if len(steps) == 1 and qualifier:
        qualifier[-1] = plural(qualifier[-1])
    if len(" and ".join([*phrases, *qualifier])) <= NAME_CHARS + 8 and not actions:
        phrases[-1] = " ".join([phrases[-1], *qualifier])
    return phrases


def _chain(pairs: Sequence[tuple[Step, Head]]) -> list[str]:
    """Return what each step adds to the words before it. A long chain keeps only its ends."""
    phrases: list[str] = []
    for at, (step, head) in enumerate(pairs, 1):
        said = {word.removesuffix("s") for phrase in phrases for word in phrase.split()}
        if phrase := _phrase(step, head, said, is_last=at == len(pairs)):
            phrases.append(phrase)
    if phrases[:1] == ["get"] and len(phrases) > 1:
        phrases[:2] = [f"get {phrases[1]}"]
    if len(pairs) > 2 and (len(phrases) > 3 or len(" ".join(phrases)) > NAME_CHARS - 12):
        return _chain([pairs[0], pairs[-1]])
    return phrases if phrases or not pairs else ["run"]


def _before_qualifier(own: list[str]) -> list[str]:
    return own[: next((i for i, w in enumerate(own) if i and w in _QUALIFIERS), len(own))]


def _phrase(step: Step, head: Head, said: set[str], *, is_last: bool) -> str:
    own = list(dict.fromkeys(_before_qualifier(head_words(head))))
    path = step.args.get("path")
    if own[1:] == ["file"] and path and path.is_constant:
        own[1:] = (
            _fixed_words(Constant(splitext(basename(str(path.literal)))[0])).split() or own[1:]
        )
    new = [word for word in own if word.removesuffix("s") not in said and word not in FILLER]
    if not new and len(head) == 1:  # `get_details` is named for what it goes through
        listed = [word for word in words(_list_name(step)) if word.removesuffix("s") not in FILLER]
        new = listed or [word for word in own[1:] if is_last and word in ("details", "info")]
    if is_last and len(head) == 1 and new == own[:1] and len(own) > 1 and acts(step):
        new.append(own[-1])  # `make payment`, not `make`
    if step.each and new and new[-1:] != own[:1] and (len(head) == 1 or not said):
        new[-1] = plural(new[-1])
    return " ".join(["get", *new] if not said and own[:1] == ["get"] else new)


def _fixed_words(value: Expression | None) -> str:
    """Return up to two words of an argument's fixed text, such as `todo` in `TODO({owner})`."""
    parts = [str(e.literal) for e in (walk(value) if value else ()) if e.is_constant]
    text = "" if is_masked(parts) else re.sub(r"\\.", " ", " ".join(parts)[:200])
    return " ".join([word for word in words(text) if word.isalpha() and 2 < len(word) < 16][:2])


def _own_words(spec: Spec) -> list[str]:
    fixed = (e for step in spec.steps for e in expressions(step) if e.is_constant)
    texts = [
        basename(spec.folder or ""),
        *(str(e.literal)[:200] for e in fixed),
        *spec.tools,
        *(p.name for p in spec.inputs),
    ]
    found = (word for text in texts if not is_masked(text) for word in words(text))
    return [word for word in found if word.isalpha() and 2 < len(word) < 16]


def _list_name(step: Step) -> str:
    path = step.each.picks if step.each else ()
    return next((p for p in reversed(path) if isinstance(p, str) and p not in _CONTAINERS), "")


def _name(purpose: str) -> str:
    kept = purpose.split()
    while len(kept) > 1 and (
        len("_".join(kept)) > NAME_CHARS or kept[-1] in ("and", "to", *_QUALIFIERS)
    ):
        kept.pop()
    name = "_".join(kept)
    return (name if name[0].isalpha() else f"run_{name}")[:NAME_CHARS]


def _fixed_call(step: Step, head: Head) -> str:
    """Return a step with its fixed text, from which a model can tell the routine."""
    fixed = {k: sketch(v) for k, v in step.args.items() if _is_fixed_text(v)}
    fixed = {
        k: text
        for k, text in fixed.items()
        if len(text) <= 80 and "\n" not in text and not is_masked(text)
    }
    if len(head) > 1:
        return f"`{fixed.get(shell_argument(step.tool) or '', ', '.join(head[1:]))}`"
    return step.tool + (f"({', '.join(map('='.join, fixed.items()))})" if fixed else "")


def _call(step: Step, head: Head) -> str:
    text = _fixed_call(step, head)
    if step.when:
        text = f"optionally {text}"
    if name := list_input(step):
        return f"{text} for each of {name}"
    if step.each is None:
        return text
    names = [name for name in step.args if name != shell_argument(step.tool)]
    kind = _list_name(step) or (names[0] if len(names) == 1 else "one")
    kind = " ".join(word for word in words(kind) if word.removesuffix("s") != "id") or "one"
    return f"{text} for each {singular(kind)} listed"


def sketch(value: Expression) -> str:
    """Return the text with its inputs by name, and with a mark for each part of a result."""
    if value.joined:
        return "".join(map(sketch, value.joined.parts))
    return plain(value) if value.is_fixed or value.input_name else "…"


def _is_fixed_text(value: Expression) -> bool:
    return isinstance(value.literal, str) or value.joined is not None
