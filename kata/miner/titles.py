"""A name that a person would choose, and a description that tells a model when to call the kata."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from posixpath import basename, splitext

from ..effects import shell_argument
from ..events.lookups import ACTING, LOOKING, is_lookup, words
from ..events.reading import events_of
from ..model.history import Call
from ..model.spec import Effect, Expression, Spec, Step
from ..redaction.redact import is_masked
from ..templating.codec import NAME_CHARS
from ..templating.kinds import plain
from ..templating.rewrite import expressions, walk
from .findings import Head

_SHORT_NAME_CHARS = 48  # which leaves room for a word that sets a name apart
_CHAIN_CHARS = 36  # of the steps' words in a name; a longer chain keeps only its ends
_NAMED_STEPS = 3  # in a name
_SUBJECT_WORDS, _SUBJECT_CHARS = 3, 40
_WORD_CHARS = range(3, 16)  # of a fixed word that a name may take
_READ_CHARS, _QUOTED_CHARS = 200, 80  # of a fixed text: searched for words, and shown whole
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
    place = f", in {spec.folder}" if spec.folder else ""
    changes = _CHANGES.get(spec.effect, "Can change things." if any(map(acts, spec.steps)) else "")
    work = f"{steps}{place}. {changes}".strip()
    if _is_apt(intent, spec.steps, heads):
        purpose = " ".join(intent)
        return _name(purpose), f"Use when asked to {purpose}. Runs {work} Returns every result."
    pairs = list(zip(spec.steps, heads, strict=True))
    if len(pairs) > _NAMED_STEPS:  # its options would make too long a name
        required = [step for step in spec.steps if not step.when]
        pairs = pairs[: max(_NAMED_STEPS - 1, len(required))]
    *first, last = _phrases(pairs)
    purpose = f"{', '.join(first)} and {last}" if first else last
    name = _name(" ".join([*first, last]) if len(first) > 1 else purpose)
    return name, f"{purpose.capitalize()} in one call. Use when you would run {work}"


def acts(step: Step) -> bool:
    """Return whether the step seems to change something, and not only to look."""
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
    return replace(
        spec, name=next((name[:NAME_CHARS] for name in names if name not in taken), spec.name)
    )


def subject(step: Step, head: Head, first: Head) -> str:
    """Return what a lookup adds to a routine's first step, in a few words."""
    said = {"run", *LOOKING - {"test"}, *(word.removesuffix("s") for word in head_words(first))}
    new = _phrase(step, head, said).split()
    return "_".join(new[:_SUBJECT_WORDS] or head_words(head)[-1:])[:_SUBJECT_CHARS]


def head_words(head: Head) -> list[str]:
    """Return the words of a tool's name, or of the programs that a command runs."""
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


def _is_apt(intent: Sequence[str], steps: Sequence[Step], heads: Sequence[Head]) -> bool:
    """Say whether the request's words neither promise a missing action nor hide the last one."""
    if intent and intent[0] in ACTING:
        return any(map(acts, steps))
    hides = acts(steps[-1]) and ACTING.intersection(head_words(heads[-1])) - {"write"}
    return len(intent) > 1 and not (hides and intent[0] in LOOKING)


def _phrases(pairs: Sequence[tuple[Step, Head]]) -> list[str]:
    """Return what the routine is for: its actions, or where it has none, what it looks up."""
    first_step, first_head = pairs[0]
    actions = [(step, head) for step, head in pairs if acts(step)]
    if (pattern := first_step.args.get("pattern")) and (topic := _fixed_words(walk(pattern))):
        return [" ".join(["find", *topic[: _SUBJECT_WORDS - 1]]), *_chain(actions[-1:])]
    if len(actions) > 1:
        return _chain(actions)
    if actions:
        return _chain(pairs[:2] if acts(first_step) else [pairs[0], *actions])
    phrases, first = _chain(pairs), head_words(first_head)
    qualifier = first[len(_before_qualifier(first)) :]  # as `by email` is in `find_user_by_email`
    if len(" ".join([*phrases, *qualifier])) <= _SHORT_NAME_CHARS:
        phrases[-1] = " ".join([phrases[-1], *qualifier])
    return phrases


def _chain(pairs: Sequence[tuple[Step, Head]]) -> list[str]:
    """Return what each step adds to the words before it. A long chain keeps only its ends."""
    phrases: list[str] = []
    for step, head in pairs:
        said = {word.removesuffix("s") for phrase in phrases for word in phrase.split()}
        if phrase := _phrase(step, head, said):
            phrases.append(phrase)
        elif step is pairs[-1][0] and len(head) == 1:
            last = _before_qualifier(head_words(head))[-1:]  # even a filler, such as `details`
            phrases += [word for word in last if word.removesuffix("s") not in said]
    is_long = len(phrases) > _NAMED_STEPS or len(" ".join(phrases)) > _CHAIN_CHARS
    if is_long and pairs[1:-1]:
        return _chain([pairs[0], pairs[-1]])
    return phrases if phrases or not pairs else ["run"]


def _before_qualifier(own: list[str]) -> list[str]:
    return own[: next((i for i, w in enumerate(own) if i and w in _QUALIFIERS), len(own))]


def _phrase(step: Step, head: Head, said: set[str]) -> str:
    """Return the step's words that were not `said` yet. A fixed file is called by its name."""
    own = list(dict.fromkeys(_before_qualifier(head_words(head))))
    path = step.args.get("path")
    if own[1:] == ["file"] and path and path.is_constant:
        stem = splitext(basename(str(path.literal)))[0]
        own[1:] = _telling_words(stem)[: _SUBJECT_WORDS - 1] or own[1:]
    new = [word for word in own if word.removesuffix("s") not in said and word not in FILLER]
    if len(head) == 1 and len(own) > 1 and new == own[:1]:
        new += own[-1:]  # `make payment`, and not `make`
    if step.each and new and new[-1:] != own[:1] and (len(head) == 1 or not said):
        new[-1] = plural(new[-1])
    return " ".join(["get", *new] if not said and own[:1] == ["get"] else new)


def _fixed_words(parts: Iterable[Expression]) -> list[str]:
    """Return the words of the constants among these, such as `todo` in `TODO({owner})`."""
    return [word for e in parts if e.is_constant for word in _telling_words(str(e.literal))]


def _telling_words(text: str) -> list[str]:
    """Return the words that a name may take from a text, without escapes such as `\\b`."""
    found = [] if is_masked(text) else words(re.sub(r"\\.", " ", text[:_READ_CHARS]))
    return [word for word in found if word.isalpha() and len(word) in _WORD_CHARS]


def _own_words(spec: Spec) -> list[str]:
    """Return the words that could set a spec apart: of its folder, constants, tools and inputs."""
    fixed = _fixed_words(part for step in spec.steps for part in expressions(step))
    names = " ".join([*spec.tools, *(parameter.name for parameter in spec.inputs)])
    return [*_telling_words(basename(spec.folder or "")), *fixed, *_telling_words(names)]


def _name(purpose: str) -> str:
    """Return the purpose as an identifier, cut at a whole word."""
    kept = purpose.split()
    while len(kept) > 1 and (
        len("_".join(kept)) > _SHORT_NAME_CHARS or kept[-1] in ("and", "to", *_QUALIFIERS)
    ):
        kept.pop()
    name = "_".join(kept)
    return (name if name[0].isalpha() else f"run_{name}")[:_SHORT_NAME_CHARS]


def _call(step: Step, head: Head) -> str:
    """Return a step in words, with its fixed text, from which a model can tell the routine."""
    texts = {n: sketch(e) for n, e in step.args.items() if e.joined or isinstance(e.literal, str)}
    fixed = {
        name: text
        for name, text in texts.items()
        if len(text) <= _QUOTED_CHARS and "\n" not in text and not is_masked(text)
    }
    if len(head) > 1:
        call = f"`{fixed.get(shell_argument(step.tool) or '', ', '.join(head[1:]))}`"
    else:
        call = f"{step.tool}({', '.join(map('='.join, fixed.items()))})" if fixed else step.tool
    if step.when:
        call = f"optionally {call}"
    if step.each is None:
        return call
    fields = [part for part in step.each.picks if isinstance(part, str) and part not in _CONTAINERS]
    listed = step.each.input_name or f"the {fields[-1] if fields else 'items'} listed"
    return f"{call} for each of {listed}"


def sketch(value: Expression) -> str:
    """Return the text with its inputs by name, and with a mark for each part of a result."""
    if value.joined:
        return "".join(map(sketch, value.joined.parts))
    return plain(value) if value.is_fixed or value.input_name else "…"
