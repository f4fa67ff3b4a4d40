"""A routine written out as a SKILL.md. It has no counts, so it changes only with the routine."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from .. import effects
from ..model.history import Call
from ..model.spec import Spec
from ..redaction.capture import digest
from .drafts import ELSE, common_error, is_fit, listing, shown
from .routines import SkillStep

DESCRIPTION_CHARS = 60  # Hermes lists no more of it, and 0.22 refuses a longer one
MAX_TRIGGERS = 3
_COMMAND_WORDS, _COMMAND_CHARS = 16, 2000  # that a skill shows of a command
_PLACE = re.compile(r"(?:^|_)(?:path|file|filename|dir|directory|workdir)$")
_QUOTED = re.compile(r'"[^"]*"|\'[^\']*\'')
_FRONT_END = "\n## Quick Reference\n"


@dataclass(frozen=True, slots=True)
class Part:
    """One line of the procedure: a stage done by hand, or the stages that a kata does."""

    stages: tuple[SkillStep, ...]
    written: tuple[str, ...]  # the arguments of its first stage that the model composes
    kata: Spec | None

    @property
    def is_optional(self) -> bool:
        return self.stages[0].is_optional


def name(triggers: Sequence[str]) -> str:
    plain = [word for word in triggers if word.isascii()]
    return "-".join(["kata", *(plain or [digest(triggers)[:6]])])


def description(triggers: Sequence[str]) -> str:
    return f"Use when a request says {listing(triggers)}."


def fitting(triggers: Sequence[str]) -> list[str]:
    """Return as many of the first trigger words as the description has room for."""
    chosen = list(triggers[:MAX_TRIGGERS])
    while chosen and len(description(chosen)) > DESCRIPTION_CHARS:
        chosen.pop()
    return chosen


def front(name: str, description: str) -> str:
    title = name.removeprefix("kata-").replace("-", " ").capitalize()
    return f"---\nname: {name}\ndescription: {description}\n---\n\n# {title}\n"


def with_front(text: str, name: str, description: str) -> str:
    """Return the text under the skill's own name and trigger, which never change."""
    return front(name, description) + _FRONT_END + text.partition(_FRONT_END)[2]


def body(parts: Sequence[Part]) -> str:
    usual = [stage for part in parts if not part.is_optional for stage in part.stages]
    sections = {
        "Quick Reference": ["| Call | Kind |", "|---|---|", *map(_row, parts)],
        "When to Use": [
            f"For a request that needs the whole routine, from `{_short(usual[0])}` to "
            f"`{_short(usual[-1])}`. Not for a question that one of its calls answers."
        ],
        "Procedure": [f"{n}. {line}" for n, line in enumerate(procedure(parts), 1)],
        "Pitfalls / Gotchas": list(_pitfalls(parts)),
        "Verification": [_verification(usual[-1], is_last=not parts[-1].is_optional)],
        "See Also": ["- `session_search` finds the conversations in which this was done before."],
    }
    return "".join(f"\n## {title}\n\n" + "\n".join(rows) + "\n" for title, rows in sections.items())


def procedure(parts: Sequence[Part]) -> list[str]:
    return [_instruction(part) for part in parts]


def _row(part: Part) -> str:
    kinds = {
        "kata": part.kata,
        "only if needed": part.is_optional,
        "you write its text": part.written,
    }
    call = _call(part).replace("|", "\\|")
    return f"| `{call}` | {', '.join(kind for kind, so in kinds.items() if so) or 'always'} |"


def _instruction(part: Part) -> str:
    stage = part.stages[0]
    verb = "run" if _command_argument(stage) and not part.kata else "call"
    line = f"{verb} `{_call(part)}`"
    if part.kata:
        line += f", which does {listing([f'`{_short(one)}`' for one in part.stages])}"
    elif 2 * sum(sum(call.ok for call in calls) > 1 for calls in stage.taken) >= len(stage.taken):
        line += ", once for each item that matters"
    if part.written:
        prose = ["its text" if verb == "run" else f"`{shown(one)}`" for one in part.written]
        line += f". Write {listing(prose)} yourself, from the results so far"
    if part.is_optional:
        return f"If the request or the results so far need it, {line}. Otherwise skip this."
    return f"{line[0].upper()}{line[1:]}."


def _pitfalls(parts: Sequence[Part]) -> Iterator[str]:
    for stage in (stage for part in parts for stage in part.stages):
        failed = [next(c for c in calls if not c.ok) for calls in stage.taken if _failed(calls)]
        if len(failed) > 1:
            said = f' with "{error}"' if (error := common_error(failed)) else ""
            yield f"- `{_short(stage)}` has failed{said} before. Read its error before going on."
    if any(part.kata for part in parts):
        yield "- If a kata stops, go on by hand from the step that it names, and repeat none."
    yield "- Values differ each time. Take them from this request and its results."


def _failed(calls: Sequence[Call]) -> bool:
    return not all(call.ok for call in calls)


def _verification(stage: SkillStep, *, is_last: bool) -> str:
    sign = "exits with code 0" if _command_argument(stage) else "returns no error"
    return f"It worked if `{_short(stage)}` {sign}{'' if is_last else ', and no later step fails'}."


def _short(stage: SkillStep) -> str:
    return shown(" && ".join(stage.head[1:4]) or stage.head[0])


def _command_argument(stage: SkillStep) -> str | None:
    return effects.shell_argument(stage.head[0]) if len(stage.head) > 1 else None


def _call(part: Part) -> str:
    if part.kata:
        return f"kata_{part.kata.name}({', '.join(one.name for one in part.kata.inputs)})"
    return call_text(part.stages[0])


def call_text(stage: SkillStep) -> str:
    calls = [call for calls in stage.taken for call in calls if call.ok] or list(stage.taken[0])
    if argument := _command_argument(stage):
        return _command([str(call.args[argument]) for call in calls]) or _short(stage)
    names = sorted(set.intersection(*(set(call.args) for call in calls)))
    return f"{shown(stage.head[0])}({', '.join(_argument(name, calls) for name in names)})"


def _argument(name: str, calls: Sequence[Call]) -> str:
    """Return an argument's name, with its value only if that is a file that never varies."""
    values = {str(call.args[name]) for call in calls}
    if len(values) == 1 and _PLACE.search(name) and is_fit(value := values.pop()):
        return f'{shown(name)}="{value}"'
    return shown(name)


def _command(commands: Sequence[str]) -> str:
    """Return the words that the first line of every example had."""
    lines = [command[:_COMMAND_CHARS].partition("\n")[0] for command in commands]
    quoted = set.intersection(*(set(_QUOTED.findall(line)) for line in lines))
    split = [_QUOTED.sub(lambda q: q[0] if q[0] in quoted else ELSE, x).split() for x in lines]
    shared = set(split[0]).intersection(*split)
    if not shared:
        return ""
    kept = [word if word in shared and is_fit(word) else ELSE for word in split[0]]
    if len(kept) > _COMMAND_WORDS or "\n" in commands[0]:
        kept[_COMMAND_WORDS:] = [ELSE]
    return " ".join(word for word, run in groupby(kept) for _ in ([0] if word == ELSE else run))
