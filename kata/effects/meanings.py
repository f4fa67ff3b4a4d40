"""Finds values that stay one word, and still make a command do something else, or do more."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from typing import Protocol

from ..model.spec import Effect
from ..shell.invocations import Invocation, calls
from ..shell.syntax import Token
from . import file_rules
from .classifying import call_effect
from .expansions import Expansions
from .files import joined, mirrors, spellings, with_folders

# A program, subcommand, option or method with one of these words removes, stops or shuts out.
_REMOVING = re.compile(
    r"(?i)\b(?:rm[ib]?|del|delete|remove|unlink|shred|rimraf|trash|truncate|prune|purge|drop|clean"
    r"|destroy|uninstall|p?kill(?:all)?|checkout|restore|reset|sync|stop|restart|disable|down"
    r"|chmod|chown|chgrp)\b"
)
# A value that names nothing, everything, or what lies above or beside the place meant for it.
_VAGUE = re.compile(
    r"""[\s./\\~?*^$]*+
    | (?:.*[/\\])?\.\.(?:[/\\].*)?
    | .*[/\\]\.[/\\]*+
    | .*/\*++
    | .*\[\w++-\w++\].*""",
    re.S | re.X,
)
# What a program reads into an operand, from which of its operands on.
_SIGNS = (
    ("git push, git fetch, git pull", 1, r"\+.*", "forces the update"),
    ("git push, git fetch, git pull", 1, r":.*", "deletes or matches branches"),
    ("git push, git fetch, git pull", 1, r"[^:]++:.*", "names a second branch to change"),
    ("git push, git fetch, git pull", 1, r".*\*.*", "matches many branches"),
    ("git checkout, git restore, git rm, git clean", 0, r":.*|.*[*?\[].*", "is a pattern to git"),
    ("curl", 0, r"(?i)file:.*", "reads a local file"),
)


class Files(Protocol):
    """Answers questions about the disk, which this package never reads itself."""

    def exists(self, path: str) -> bool: ...

    def is_folder(self, path: str) -> bool: ...

    def has_branch(self, folder: str, name: str) -> bool: ...


class Filled:
    """A command beside its template, in which `hole` stands for each value."""

    def __init__(self, command: str, template: str, hole: str) -> None:
        self.calls, self._hole = calls(command).calls, hole
        # A call for a further page has its cursor after the template's words.
        known = calls(template).script.tokens
        pairs = zip(calls(command).script.tokens[: len(known) or None], known, strict=True)
        self.templates = {
            new: old.value
            for new, old in pairs
            if hole in old.value and hole not in new.value and not new.commands
        }

    def values(self, word: Token) -> Sequence[str]:
        return _values(word.value, self.templates[word], self._hole)

    def template_of(self, word: Token) -> str:
        return self.templates.get(word, word.value)

    def is_whole(self, word: Token) -> bool:
        return self.templates.get(word) == self._hole

    def is_part_of_path(self, word: Token, is_operand: bool) -> bool:
        """Say whether a value is part of a path. A word with blanks is one only as an operand."""
        template = self.templates[word]
        return _is_part_of_path(template.replace(" ", "_") if is_operand else template, self._hole)


def _values(text: str, template: str, hole: str) -> Sequence[str]:
    found = re.fullmatch("(.*?)".join(map(re.escape, template.split(hole))), text, re.S)
    return found.groups() if found else ()


def _is_part_of_path(template: str, hole: str) -> bool:
    fixed = template.replace(hole, "\0")
    return len(fixed.split()) == 1 and re.search("[/*]\0|\0[/*]", fixed) is not None


def widened_path(text: str, template: str, hole: str) -> Iterator[str]:
    """Yield a reason if a value widens a path or an address, as `..` does in `build/{name}`."""
    values = _values(text, template, hole) if _is_part_of_path(template, hole) else ()
    if any(map(_VAGUE.fullmatch, values)):
        yield f'widens the call to "{text}"'


def changed_meanings(filled: Filled, files: Files) -> Iterator[str]:
    """Yield how values change the command. Each reason completes "A value ..."."""
    expansions = Expansions(filled.calls)
    acting = [c for c in filled.calls if call_effect(c, expansions) is not Effect.READ]
    if acting:
        yield from _widened(filled, acting)
    for call, folder in with_folders(filled.calls, "."):
        yield from _signs(filled, call)
        if call in acting and call.key in ("git checkout", "git restore"):
            yield from _discards(filled, call, folder, files, expansions)


def _widened(filled: Filled, acting: list[Invocation]) -> Iterator[str]:
    """Yield a reason for each value that is empty or vague where it must name one thing."""
    removing = [call for call in acting if _removes(call)]
    places = {word for call in filled.calls for word in _places(call)}
    removed = {word for call in removing for word in call.words} - places
    # Through a variable, a pipe or the folder, any word can decide what is removed.
    is_fed = any(word.expansions for word in removed)
    operands = {word for call in acting for word in _bare_operands(call)}
    for word in filled.templates:
        is_near = is_fed or bool(removing and word in places)
        in_path = filled.is_part_of_path(word, word in operands)
        must_name = is_near or in_path or word in removed or word in places or word in operands
        # Only where to work may be left as wide as `.`, and only if the whole of it is the value.
        is_scope = word in places and filled.is_whole(word)
        is_narrow = word in removed or (is_near and not is_scope) or (in_path and word in operands)
        for value in filled.values(word):
            if not value.strip() and must_name:
                yield f'is empty, which leaves "{word.value}"'
            elif is_narrow and _VAGUE.fullmatch(value):
                yield f'widens the command to "{word.value}"'


def _removes(call: Invocation) -> bool:
    arguments = call.arguments
    said = [call.key, *arguments.values("-X", "--request", "--method")]
    said += [option.name for option in arguments.options if len(option.name) > len("--rm")]
    is_new_branch = call.key == "git checkout" and arguments.has(("-b",))
    return mirrors(call) or (any(map(_REMOVING.search, said)) and not is_new_branch)


def _places(call: Invocation) -> list[Token]:
    """Return the words that say in which folder it, or what follows it, works."""
    if call.program in ("cd", "pushd"):
        return call.arguments.operands
    if call.program == "find":
        return list(takewhile(lambda word: not word.value.startswith("-"), call.words[1:]))
    given = call.arguments.given(file_rules.FOLDER_OPTIONS.get(call.program, ()))
    return [option.token for option in given]


def _bare_operands(call: Invocation) -> Iterator[Token]:
    """Return its operands, but for those that may be the value of an unfamiliar option."""
    pairs = pairwise(call.words)
    after = {b for a, b in pairs if re.fullmatch(r"--?\w[^=]*", a.value) and "/" not in b.value}
    return (word for word in call.arguments.operands if word not in after)


def _signs(filled: Filled, call: Invocation) -> Iterator[str]:
    operands = call.arguments.operands
    for keys, start, sign, meaning in _SIGNS:
        for word in operands[start:] if call.key in keys.split(", ") else ():
            was_there = re.match(sign, filled.template_of(word), re.S)
            if re.match(sign, word.value, re.S) and not was_there:
                yield f'{meaning} ("{word.value}")'
    for word in operands[:-1] if mirrors(call) else ():
        if word.value.endswith("/") and not filled.template_of(word).endswith("/"):
            yield f'mirrors what is in "{word.value}" over the whole destination'


def _discards(
    filled: Filled, call: Invocation, folder: str, files: Files, expansions: Expansions
) -> Iterator[str]:
    """Find a path where git was meant to get a branch, or a folder in place of a file."""
    arguments = call.arguments
    keeps_edits = arguments.has(("-b", "-B", "--orphan", "--staged", "-S"))
    if keeps_edits and not arguments.has(("-W", "--worktree")):
        return
    has_dashes = any(word.value == "--" for word in call.words)
    for index, word in enumerate(arguments.operands):
        is_branch = call.key == "git checkout" and index == 0 and word not in arguments.protected
        varies = word in filled.templates or word.expansions
        is_open = varies and not filled.template_of(word).endswith("/")
        for text in spellings(word, expansions) if is_open else ():
            path = joined(text, folder)
            if not is_branch and files.is_folder(path):
                yield f'is a folder, so all the edits in "{text}" would be discarded'
            may_be_path = is_branch and not has_dashes and files.exists(path)
            if may_be_path and not files.has_branch(folder, text):
                yield f'is a path and no branch, so the edits in "{text}" would be discarded'
