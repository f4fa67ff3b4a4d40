"""A shell command as the links of a chain: `a && b` has two."""

import re
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from ..shell import canonical
from ..shell.invocations import Invocation, calls
from ..shell.parser import parse
from ..shell.syntax import Role, Token, remembered
from .lookups import is_verb
from .manner import plainest, without_showing

_SEPARATORS = ("&&", ";", "\n")
# From one of these on, a separator may lie inside something, so the rest is one link.
_OPENERS = ("(", "{", "if", "for", "while", "until", "case", "[[", "function", "<<", "<<-")
# What follows one of these depends on it, and would not in a call of its own.
_SETTERS = ("export", "source", ".", "set", "unset", "pushd", "umask", "alias", "trap", "eval")
_TASK_RUNNERS = ("make", "just", "rake", "task", "mvn", "gradle", "gradlew", "ninja")
_TEXT_TAKERS = ("echo", "printf", "grep", "rg")  # a verb after one of these is only text
_ASSIGNMENT = re.compile(r"\w+=")
_STDERR = (("2>&", "1"), ("2>", "/dev/null"))
_FALLBACKS = (["||", "true"], ["||", ":"], ["||", "echo"])
_SYMBOL_CHARS = 80
_VERB_REACH = 2  # words after a program, as in `gh pr list`
# How much of a failure a wording hides.
HIDES_NOTHING, HIDES_MESSAGE, HIDES_EXIT_CODE = range(3)


class Link(NamedTuple):
    """One link. `symbol` and `values` say what it does, so they hold no manner."""

    text: str  # a command that does the same, and whose failure shows where it can
    symbol: str = "cd"
    values: tuple[Hashable, ...] = ()
    folder: str | None = None  # where it goes: for good if it is a `cd`, else only for itself
    script: tuple[int, str] | None = None  # the file that it runs, and its place among the values
    is_anchored: bool = False  # it names all that it touches in full, so its folder is no matter
    hides: int = HIDES_NOTHING
    is_cut: bool = False  # it ends in `| tail -5` or the like
    span: tuple[int, int] = (0, 0)  # in the command


@remembered
def links(command: str) -> tuple[Link, ...]:
    """Return the command's links. A command that cannot be parsed is one link."""
    if parse(command).error or not parse(command).commands:
        return (Link(command, " ".join(command[:_SYMBOL_CHARS].split()[:1]), (command,)),)
    return tuple(
        _link(command, tokens)._replace(span=(tokens[0].start, tokens[-1].end))
        for tokens in _split(command)
        if tokens
    )


def _outermost(command: str) -> Iterator[Token]:
    """Yield the command's tokens, without those inside another."""
    end = 0
    for token in sorted(parse(command).tokens, key=lambda token: (token.start, -token.end)):
        if token.start >= end:
            end = token.end
            yield token


def _split(command: str) -> list[list[Token]]:
    """Return the tokens of each link. From a block or a setting on, the rest is one link."""
    found: list[list[Token]] = [[]]
    is_open = "$?" in command
    for token in _outermost(command):
        operator = token.value if token.role is Role.SYNTAX else ""
        is_open = is_open or operator in _OPENERS
        goes_on = operator == "\n" and found[-1] and found[-1][-1].value in ("|", "||")
        if operator in _SEPARATORS and found[-1] and not is_open:
            said = [command[one.start : one.end] for one in found[-1]]
            is_open = said[0] in _SETTERS or all(map(_ASSIGNMENT.match, said))
        if operator in _SEPARATORS and not is_open and not goes_on:
            found.append([])
        else:
            found[-1].append(token)
    return found


def _link(command: str, tokens: Sequence[Token]) -> Link:
    """Read a link without its stderr redirects, its fallback, `timeout` and `git -C`."""
    said = [token.value for token in tokens]
    redirects = [at for at in range(len(said)) if tuple(said[at : at + 2]) in _STDERR]
    fallback = _fallback(tokens)
    dropped = {*redirects, *(at + 1 for at in redirects), *range(fallback, len(said))}
    kept = [at for at in range(len(said)) if at not in dropped] or [0]
    first, second, third = [*(said[at] for at in kept[:3]), "", ""][:3]
    if first == "cd" and not kept[2:]:
        return Link(command[tokens[0].start : tokens[kept[-1]].end], folder=second or "~")
    folder = None
    if first == "timeout" and second[:1].isdigit() and third:
        del kept[:2]
    elif first in ("git", "make") and second == "-C" and third:
        folder = third
        del kept[1:3]
    text = command[tokens[kept[0]].start : tokens[kept[0]].end]
    text += "".join(command[tokens[at - 1].end : tokens[at].end] for at in kept[1:])
    hides = HIDES_NOTHING
    if fallback < len(said):
        hides = HIDES_EXIT_CODE
    elif any(said[at] == "2>" for at in redirects):
        hides = HIDES_MESSAGE
    is_cut = without_showing(text) != text
    return _read(plainest(text))._replace(text=text, folder=folder, hides=hides, is_cut=is_cut)


def _fallback(tokens: Sequence[Token]) -> int:
    """Return where a closing `|| true` or `|| echo ...` begins, or else the number of tokens."""
    operators = [at for at, token in enumerate(tokens) if token.role is Role.SYNTAX]
    last = operators[-1] if operators else 0
    is_fallback = [token.value for token in tokens[last : last + 2]] in _FALLBACKS
    return last if is_fallback and all(t.literal for t in tokens[last:]) else len(tokens)


def _read(text: str) -> Link:
    """Return what a command without manner does: its symbol and its values."""
    read, form = calls(text), canonical(text)
    nested = {command for token in read.script.tokens for command in token.commands}
    run = [c for c in read.own if c.words and not c.wraps and c.command not in nested]
    if not run or not isinstance(form, tuple):
        return Link(text, text[:_SYMBOL_CHARS].partition("=")[0] + "=", (form,))
    symbol, values = " | ".join(map(_symbol, run)), tuple(map(_with_home, form))
    if not (file := _file_run(run[0])):
        named = [text for call in run for text in call.arguments.texts]
        is_anchored = bool(named) and all(t.startswith(("/", "~")) or "://" in t for t in named)
        return Link(text, symbol, values, is_anchored=is_anchored)
    place = sum(token.start < file.start for token in read.script.tokens)
    if run[0].program in ("bash", "sh") and place == 1:
        values, place = values[1:], 0
    return Link(text, symbol, values, script=(place, file.value), is_anchored=True)


def _with_home(word: Hashable) -> Hashable:
    """Spell the home folder as `~`. In quotes, `~` is a folder of that name."""
    match word:
        case ("WORD", ("", _, "~" | "$HOME", _), str(rest)):
            return f"~{rest}"
        case str() if word.startswith("~"):
            return f"./{word}"
    return word


def _file_run(call: Invocation) -> Token | None:
    return call.script or (call.words[0] if call.by_path else None)


def _symbol(call: Invocation) -> str:
    """Return the program, or the file that it runs, with the verb that it is given."""
    file = _file_run(call)
    name = file.value.rpartition("/")[2] if file else call.key or call.words[0].value
    if not file and call.arguments.subcommands:
        return name
    after = [word.value for word in call.words[call.words.index(file) if file else 0 :][1:]]
    if call.program in _TASK_RUNNERS:  # `make -j 4 test` is `make test`
        after = [word for word in after if not word.startswith("-") and not word.isdigit()]
    for count, word in enumerate(after[:_VERB_REACH], 1):
        if not word.isalpha():
            break
        if is_verb(word) and call.program not in _TEXT_TAKERS:
            return " ".join([name, *after[:count]])
    return name
