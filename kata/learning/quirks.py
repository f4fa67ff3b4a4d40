"""Drafts a fact where a call fails and the same small correction works, again and again.

It compares wordings as text, because the correction may be mere manner, such as `python3`.
"""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from .. import effects, shell
from ..model.history import Call, Json, Turn
from ..model.spec import Effect, Rules
from ..redaction.capture import digest
from .drafts import OMITTED, LessonDraft, common_error, may_show, one_per_conversation
from .recall import words

_LOOK_AHEAD = 3  # calls between a failure and its correction
_MAX_WORDS = 3  # that a correction takes out of a command, or puts in
_MAX_AFFIX = 12
_COMMAND_CHARS = 500
_MOST_EXCEPTIONS = 0.25  # conversations in which the failing form worked, for each corrected
_MAX_CHECKED = 100  # the commonest corrections
_TURNS_KEPT = 12
_NAME_WORDS = 6
# What a setting looks like, as against a name, a date or an id.
_SETTING = re.compile(r"[a-z_./~-][a-z_./~\d-]{0,39}|\d{1,5}")
_OPERATORS = ("&&", "||", "|", ";")
_SENTENCES = {
    "command": "the command `{old}` fails{error}; `{new}` works in its place",
    "replaced": "`{argument}={old}` fails{error}; `{argument}={new}` works",
    "added": "a call without `{argument}` fails{error}; it works with `{argument}={new}`",
    "removed": "a call with `{argument}` fails{error}; it works without",
    "prefixed": "`{argument}` starts with `{new}`; without that the call fails{error}",
    "suffixed": "`{argument}` ends with `{new}`; without that the call fails{error}",
}


@dataclass(frozen=True, slots=True)
class _Correction:
    """A change to one argument that made a failed call work."""

    tool: str
    argument: str
    kind: str  # a key of `_SENTENCES`
    old: str = ""
    new: str = ""

    def is_needed_by(self, call: Call) -> bool:
        """Say whether the call has the form that failed."""
        value = call.args.get(self.argument)
        text = f" {' '.join(str(value)[:_COMMAND_CHARS].split())} "
        is_longer = len(self.new) > len(self.old)  # then it may hold the old words too
        return {
            "command": _holds(text, self.old) and not (is_longer and _holds(text, self.new)),
            "replaced": _setting(value) == self.old,
            "added": value is None,
            "removed": value is not None,
            "prefixed": isinstance(value, str) and not value.startswith(self.new),
            "suffixed": isinstance(value, str) and not value.endswith(self.new),
        }[self.kind]


def _holds(command: str, wanted: str) -> bool:
    return all(f" {part.strip()} " in command for part in wanted.split(OMITTED) if part)


def facts(turns: Sequence[Turn], rules: Rules) -> list[LessonDraft]:
    """Draft the facts that these turns, newest first, support. The best supported is first."""
    seen: dict[_Correction, list[tuple[Turn, Call]]] = defaultdict(list)
    for turn in turns:
        for after, call in enumerate(turn.calls, 1):
            following = turn.calls[after : after + _LOOK_AHEAD]
            if not call.ok and (correction := _correction(call, following, rules)):
                seen[correction].append((turn, call))
    found = []
    for correction, cases in sorted(seen.items(), key=lambda pair: -len(pair[1]))[:_MAX_CHECKED]:
        shown_by = one_per_conversation([turn for turn, _ in cases])
        if len(shown_by) >= rules.min_support and _is_stable(correction, len(shown_by), turns):
            found.append(_fact(correction, shown_by, [failed for _, failed in cases]))
    return sorted(found, key=lambda fact: -fact.support)


def _correction(failed: Call, following: Sequence[Call], rules: Rules) -> _Correction | None:
    """Return the correction by which one of the next calls did what this one failed to."""
    for later in (call for call in following if call.ok):
        is_retry = later.tool == failed.tool and later.request != failed.request
        if is_retry and (correction := _difference(failed, later)):
            is_plain = may_show(correction.tool) and may_show(correction.argument)
            return correction if is_plain and not effects.dangers(later.tool, later.args) else None
        if effects.classify(later.tool, later.args, rules.tool_effects) is not Effect.READ:
            break  # this may be what mended it
    return None


def _difference(failed: Call, worked: Call) -> _Correction | None:
    """Return the correction between two calls, if they differ a little in one argument."""
    names = {*failed.args, *worked.args}
    changed = [name for name in names if failed.args.get(name) != worked.args.get(name)]
    if len(changed) != 1:
        return None
    tool, argument = failed.tool, changed[0]
    old, new = failed.args.get(argument), worked.args.get(argument)
    if new is None:
        return _Correction(tool, argument, "removed")
    if isinstance(old, str) and isinstance(new, str):
        if argument == effects.shell_argument(tool):
            edit = _edit(old, new)
            return edit and _Correction(tool, argument, "command", *edit)
        affixes = {"prefixed": new.removesuffix(old), "suffixed": new.removeprefix(old)}
        for kind, affix in affixes.items():
            if affix != new and len(affix) <= _MAX_AFFIX and may_show(affix) and " " not in affix:
                return _Correction(tool, argument, kind, new=affix)
    if old is None and (setting := _setting(new)):
        return _Correction(tool, argument, "added", new=setting)
    if (before := _setting(old)) and (after := _setting(new)):
        return _Correction(tool, argument, "replaced", before, after)
    return None


def _setting(value: Json) -> str | None:
    """Return the value as JSON if it looks like a setting, and None if it does not."""
    text = str(value).lower() if isinstance(value, bool) else str(value)
    is_setting = isinstance(value, str | int) and _SETTING.fullmatch(text) and may_show(text)
    return json.dumps(value) if is_setting else None


def _edit(failed: str, worked: str) -> tuple[str, str] | None:
    """Return the one stretch of words that differs, with its program if it is an option."""
    if max(len(failed), len(worked)) > _COMMAND_CHARS or "\n" in failed + worked:
        return None
    old, new = failed.split(), worked.split()
    start = _common_start(old, new)
    end = _common_start(old[start:][::-1], new[start:][::-1])
    taken, put = old[start : len(old) - end], new[start : len(new) - end]
    if not (start or end) or not (taken or put) or max(len(taken), len(put)) > _MAX_WORDS:
        return None
    if lead := _program(old[:start]):
        taken, put = lead + taken, lead + put
    elif not (taken and put):  # words came or went before the program, as `uv run` does
        if not end:
            return None
        taken, put = [*taken, old[-end]], [*put, old[-end]]
    return (" ".join(taken), " ".join(put)) if all(map(may_show, taken + put)) else None


def _program(before: Sequence[str]) -> list[str]:
    """Return those of the words before an edit that name the edited command."""
    own = [*takewhile(lambda word: word not in _OPERATORS, reversed(before))][::-1]
    named = " ".join(shell.heads(" ".join(own))).split()
    kept = max(1, _common_start(own, named))
    return [*own[:kept], OMITTED] if len(own) > kept else own


def _common_start(one: list[str], other: list[str]) -> int:
    """Return how many words the two begin with in common."""
    pairs = zip(one, other, strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _is_stable(correction: _Correction, support: int, turns: Sequence[Turn]) -> bool:
    """Say whether the form that failed has seldom worked."""
    worked = {
        turn.conversation
        for turn in turns
        for call in turn.calls
        if call.ok and call.tool == correction.tool and correction.is_needed_by(call)
    }
    return len(worked) <= _MOST_EXCEPTIONS * support


def _fact(correction: _Correction, turns: Sequence[Turn], failures: Sequence[Call]) -> LessonDraft:
    tool, argument, old, new = correction.tool, correction.argument, correction.old, correction.new
    error = f' ("{said}")' if (said := common_error(failures)) else ""
    sentence = _SENTENCES[correction.kind].format(argument=argument, old=old, new=new, error=error)
    text = f"In the {tool} tool, {sentence}."
    name = "-".join(
        words(f"{tool} {old if correction.kind == 'command' else argument}")[:_NAME_WORDS]
    )
    key = digest([tool, argument, correction.kind, old, new])
    kept = tuple(int(turn.id) for turn in turns[:_TURNS_KEPT])
    return LessonDraft("fact", name, text, text, key, (key,), len(turns), kept)
