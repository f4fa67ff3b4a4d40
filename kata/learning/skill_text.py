"""Writes a routine out as a SKILL.md, and patches one that its owner has edited.

The text holds no counts, so it changes only when the routine does.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import count

from .. import effects
from ..model.history import Call
from ..model.spec import Spec
from ..redaction.capture import digest
from .drafts import OMITTED, common_error, may_show, showable
from .routines import SkillStep

DESCRIPTION_CHARS = 60  # Hermes lists no more of it, and 0.22 refuses a longer one
MAX_TRIGGERS = 3
_COMMAND_WORDS, _COMMAND_CHARS = 16, 2000  # that a skill shows of a command
_FILE_ARGUMENT = re.compile(r"(?:^|_)(?:path|file|filename|dir|directory|workdir)$")
_QUOTED = re.compile(r'"[^"]*"|\'[^\']*\'')
_NAME_DIGITS = 6  # of a digest, for a skill whose trigger has no word in ASCII
_PROGRAMS_NAMED = 3
_FIRST_HEADING = "\n## Quick Reference\n"
_PROCEDURE = "\n## Procedure\n"
_NUMBER = re.compile(r"^\d{1,3}\. ", re.MULTILINE)

_Change = tuple[int, int, list[str]]  # these lines of the base become those


@dataclass(frozen=True, slots=True)
class Instruction:
    """One line of the procedure: a step done by hand, or the steps that a kata does."""

    steps: tuple[SkillStep, ...]
    written: tuple[str, ...]  # the arguments of its first step that the model composes
    kata: Spec | None

    @property
    def is_optional(self) -> bool:
        return self.steps[0].is_optional


def name(triggers: Sequence[str]) -> str:
    plain = [word for word in triggers if word.isascii()]
    return "-".join(["kata", *(plain or [digest(triggers)[:_NAME_DIGITS]])])


def description(triggers: Sequence[str]) -> str:
    return f"Use when a request says {_listing(triggers)}."


def fitting(triggers: Sequence[str]) -> list[str]:
    """Return as many of the first trigger words as the description has room for."""
    chosen = list(triggers[:MAX_TRIGGERS])
    while chosen and len(description(chosen)) > DESCRIPTION_CHARS:
        chosen.pop()
    return chosen


def with_front(text: str, name: str, description: str) -> str:
    """Return a skill's sections under this name and description, in place of any that it had."""
    title = name.removeprefix("kata-").replace("-", " ").capitalize()
    front = f"---\nname: {name}\ndescription: {description}\n---\n\n# {title}\n"
    return front + _FIRST_HEADING + text.partition(_FIRST_HEADING)[2]


def body(instructions: Sequence[Instruction]) -> str:
    """Return the sections of a SKILL.md, in the order that Hermes's own skills have."""
    usual = [step for one in instructions if not one.is_optional for step in one.steps]
    sections = {
        "Quick Reference": ["| Call | Kind |", "|---|---|", *map(_row, instructions)],
        "When to Use": [
            f"For a request that needs the whole routine, from `{_name_of(usual[0])}` to "
            f"`{_name_of(usual[-1])}`. Not for a question that one of its calls answers."
        ],
        "Procedure": [f"{n}. {line}" for n, line in enumerate(procedure(instructions), 1)],
        "Pitfalls / Gotchas": list(_pitfalls(instructions)),
        "Verification": [_verification(usual[-1], instructions[-1])],
        "See Also": ["- `session_search` finds the conversations in which this was done before."],
    }
    return "".join(f"\n## {title}\n\n" + "\n".join(rows) + "\n" for title, rows in sections.items())


def procedure(instructions: Sequence[Instruction]) -> list[str]:
    return [_sentence(instruction) for instruction in instructions]


def _row(instruction: Instruction) -> str:
    kinds = {
        "kata": instruction.kata,
        "only if needed": instruction.is_optional,
        "you write its text": instruction.written,
    }
    call = _call(instruction).replace("|", "\\|")
    return f"| `{call}` | {', '.join(kind for kind, so in kinds.items() if so) or 'always'} |"


def _sentence(instruction: Instruction) -> str:
    step = instruction.steps[0]
    verb = "run" if _command_argument(step) and not instruction.kata else "call"
    line = f"{verb} `{_call(instruction)}`"
    if instruction.kata:
        line += f", which does {_listing([f'`{_name_of(one)}`' for one in instruction.steps])}"
    elif step.is_repeated:
        line += ", once for each item that matters"
    if instruction.written:
        prose = [
            "its text" if verb == "run" else f"`{showable(one)}`" for one in instruction.written
        ]
        line += f". Write {_listing(prose)} yourself, from the results so far"
    if instruction.is_optional:
        return f"If the request or the results so far need it, {line}. Otherwise skip this."
    return f"{line[0].upper()}{line[1:]}."


def _pitfalls(instructions: Sequence[Instruction]) -> Iterator[str]:
    for step in (step for instruction in instructions for step in instruction.steps):
        failures = ([call for call in calls if not call.ok] for calls in step.taken)
        failed = [calls[0] for calls in failures if calls]  # the first of each example
        if len(failed) > 1:
            said = f' with "{error}"' if (error := common_error(failed)) else ""
            yield f"- `{_name_of(step)}` has failed{said} before. Read its error before going on."
    if any(instruction.kata for instruction in instructions):
        yield "- If a kata stops, go on by hand from the step that it names, and repeat none."
    yield "- Values differ each time. Take them from this request and its results."


def _verification(last_usual: SkillStep, last: Instruction) -> str:
    sign = "exits with code 0" if _command_argument(last_usual) else "returns no error"
    if last.is_optional:
        sign += ", and no later step fails"
    return f"It worked if `{_name_of(last_usual)}` {sign}."


def _name_of(step: SkillStep) -> str:
    tool, *programs = step.head
    return showable(" && ".join(programs[:_PROGRAMS_NAMED]) or tool)


def _command_argument(step: SkillStep) -> str | None:
    return effects.shell_argument(step.head[0]) if len(step.head) > 1 else None


def _call(instruction: Instruction) -> str:
    if kata := instruction.kata:
        return f"kata_{kata.name}({', '.join(one.name for one in kata.inputs)})"
    return call_text(instruction.steps[0])


def call_text(step: SkillStep) -> str:
    """Return a step's call as a skill shows it, without the values that vary."""
    calls = [call for calls in step.taken for call in calls if call.ok] or list(step.taken[0])
    if argument := _command_argument(step):
        return _command([str(call.args[argument]) for call in calls]) or _name_of(step)
    names = sorted(set.intersection(*(set(call.args) for call in calls)))
    return f"{showable(step.head[0])}({', '.join(_argument(name, calls) for name in names)})"


def _argument(name: str, calls: Sequence[Call]) -> str:
    """Return an argument's name, with its value only if that is a file that never varies."""
    values = {str(call.args[name]) for call in calls}
    if len(values) == 1 and _FILE_ARGUMENT.search(name) and may_show(value := values.pop()):
        return f'{showable(name)}="{value}"'
    return showable(name)


def _command(commands: Sequence[str]) -> str:
    """Return the words that the first line of every example had."""
    lines = [command[:_COMMAND_CHARS].partition("\n")[0] for command in commands]
    quoted = set.intersection(*(set(_QUOTED.findall(line)) for line in lines))
    split = [
        _QUOTED.sub(lambda text: text[0] if text[0] in quoted else OMITTED, line).split()
        for line in lines
    ]
    shared = set(split[0]).intersection(*split)
    if not shared:
        return ""
    kept = [word if word in shared and may_show(word) else OMITTED for word in split[0]]
    if len(kept) > _COMMAND_WORDS or "\n" in commands[0]:
        kept[_COMMAND_WORDS:] = [OMITTED]
    return re.sub(rf"(?<!\S){OMITTED}(?: {OMITTED})+(?!\S)", OMITTED, " ".join(kept))


def _listing(items: Sequence[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def merged(base: str, ours: str, theirs: str) -> tuple[str, int]:
    """Return `theirs` with our changes to `base`, and the number left out for colliding."""
    lines = base.splitlines(keepends=True)
    kept = _changes(lines, theirs)
    new = [change for change in _changes(lines, ours) if change not in kept]
    free = [change for change in new if not any(_collide(change, other) for other in kept)]
    for start, stop, replacement in sorted([*kept, *free], reverse=True):
        lines[start:stop] = replacement
    return _renumbered("".join(lines)), len(new) - len(free)


def _changes(base: list[str], text: str) -> list[_Change]:
    """Return how the text differs from the base. A step's new number is no change."""
    lines = text.splitlines(keepends=True)
    old, new = ([_NUMBER.sub("1. ", line) for line in side] for side in (base, lines))
    edits = SequenceMatcher(None, old, new).get_opcodes()
    return [(a, b, lines[c:d]) for kind, a, b, c, d in edits if kind != "equal"]


def _collide(one: _Change, other: _Change) -> bool:
    return one[:2] == other[:2] or (one[0] < other[1] and other[0] < one[1])


def _renumbered(text: str) -> str:
    """Return the text with the steps of its procedure numbered from 1."""
    before, heading, rest = text.partition(_PROCEDURE)
    steps, following, after = rest.partition("\n#")
    numbers = count(1)
    return before + heading + _NUMBER.sub(lambda _: f"{next(numbers)}. ", steps) + following + after
