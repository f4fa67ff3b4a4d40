"""Finds every program that a command runs, and where its code comes from.

It sees through wrappers, `sh -c`, ssh, xargs and find.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import translate
from functools import cache
from posixpath import basename
from typing import NamedTuple

from . import programs
from .arguments import Arguments
from .lexer import joined
from .parser import parse
from .syntax import (
    BARE,
    DOUBLE,
    MAX_COMMANDS,
    MAX_DEPTH,
    MAX_LENGTH,
    Command,
    LimitError,
    ParseError,
    Piece,
    PieceKind,
    Script,
    Token,
    remembered,
)

_SETTING = re.compile(r"([A-Za-z_][A-Za-z0-9_]*)\+?=")
_WORD_COST = 40  # A word takes about as long to sort as this many characters take to read.
_MOST_CALLS = 4 * MAX_COMMANDS
_MOST_CHARS = 4 * MAX_LENGTH  # Nested text is read again at each level.
_LONGEST_VARIABLE = 200
_NO_PROGRAM = Arguments("", ())


@dataclass(slots=True, eq=False)
class Invocation:
    """One program with its arguments. A wrapper and what it wraps are a call each."""

    program: str  # Its usual name; empty if there is none, or if an expansion gives it.
    words: Sequence[Token]
    arguments: Arguments
    command: Command
    parent: Invocation | None
    settings: list[tuple[str, Token]] = field(default_factory=list)  # As in `env NAME=value`.
    shell_code: list[Token] = field(default_factory=list)  # Words that it hands to a shell.
    wraps: bool = False

    @property
    def key(self) -> str:
        return self.arguments.key

    @property
    def ancestors(self) -> Iterator[Invocation]:
        call = self.parent
        while call:
            yield call
            call = call.parent

    @property
    def elsewhere(self) -> bool:
        """Say whether it runs on another machine or in a container."""
        wrappers = (programs.WRAPPERS.get(call.key) for call in self.ancestors)
        return any(wrapper and wrapper.elsewhere for wrapper in wrappers)

    @property
    def by_path(self) -> bool:
        """Say whether it is a file outside the system's folders, whatever that file is called."""
        folder, slash, _ = self.words[0].value.rpartition("/") if self.words else ("", "", "")
        return bool(slash) and folder not in programs.SYSTEM_FOLDERS

    @property
    def script(self) -> Token | None:
        """Return the file that an interpreter is told to run."""
        inline = programs.INTERPRETERS.get(self.program)
        operands = self.arguments.operands
        if inline is None or self.arguments.has(inline) or not operands or self.runs_input:
            return None
        return operands[0]

    @property
    def runs_input(self) -> bool:
        """Say whether it takes its standard input for code."""
        arguments = self.arguments
        inline = programs.INTERPRETERS.get(self.program)
        if inline is None:
            login = self.program in ("ssh", "su", "sudo", "chroot", "at", "batch", "parallel")
            asks = self.program == "sudo" and not arguments.has(("-s", "-i"))
            return login and not (asks or self.wraps or self.shell_code)
        if arguments.has(inline):
            return False
        told = self.program in programs.SHELLS and arguments.has(("-s",))
        return told or arguments.texts[:1] in ([], ["-"], ["/dev/stdin"], ["/dev/fd/0"])


class Invocations(NamedTuple):
    """A command's calls. Tokens compare by identity, so take them from `script`."""

    calls: tuple[Invocation, ...]
    error: ParseError | None
    script: Script

    @property
    def own(self) -> list[Invocation]:
        """Return the calls whose words are in the command itself, not in text for another shell."""
        commands = set(self.script.commands)
        return [call for call in self.calls if call.command in commands]


@remembered
def calls(command: str) -> Invocations:
    """Return the calls of a command. What cannot be read comes back with `error` set."""
    walk, script = _Walk(), parse(command)
    try:
        walk.script(script, None, 0)
    except LimitError as error:
        walk.error = error.with_traceback(None)
    return Invocations(tuple(walk.found), walk.error, script)


def program_name(word: Token) -> str:
    """Return the usual name of the program, as `python` for `/usr/bin/python3.11`."""
    name = word.value.rpartition("/")[2]
    if not word.literal and (len(word.pieces[-1].text) < len(name) or "/" not in word.value):
        return ""
    name = name.removesuffix(".exe")
    stem = name.rstrip("0123456789.")
    name = stem if stem in programs.VERSIONED else name
    return programs.ALIASES.get(name, name.replace(" ", "_"))


class _Walk:
    """Collects calls depth first, within a budget for text that is read again."""

    def __init__(self) -> None:
        self.found: list[Invocation] = []
        self.error: ParseError | None = None
        self.budget = _MOST_CHARS

    def script(self, script: Script, parent: Invocation | None, depth: int) -> None:
        self.error = self.error or script.error
        for command in script.commands:
            self.call(command.words, command, parent, depth)

    def call(
        self, words: Sequence[Token], command: Command, parent: Invocation | None, depth: int
    ) -> None:
        if depth > MAX_DEPTH or len(self.found) > _MOST_CALLS:
            raise LimitError("it runs too many programs, or one through too many others")
        program = program_name(words[0]) if words else ""
        own, runs = _split_runs(program, words[1:])
        arguments = Arguments(program, own) if words else _NO_PROGRAM
        call = Invocation(program, words, arguments, command, parent)
        self.found.append(call)
        self.spend(len(words) * _WORD_COST if parent else 0)
        if program in programs.DECLARERS:
            _take_settings(call, arguments.operands)
        wrapped = _wrapped(call)
        call.wraps = bool(wrapped)
        for inner in [*runs, wrapped] if wrapped else runs:
            self.call(inner, command, call, depth + 1)
        for source in _shell_texts(call):
            self.spend(len(source))
            self.script(parse(source), call, depth + 1)

    def spend(self, cost: int) -> None:
        self.budget -= cost
        if self.budget < 0:
            raise LimitError("it hands too much text on from program to program")


def _take_settings(call: Invocation, words: Sequence[Token]) -> Sequence[Token]:
    """Note the leading `NAME=value` words on the call, and return the others."""
    for index, word in enumerate(words):
        if setting := _SETTING.match(word.value):
            call.settings.append((setting[1], word))
        elif call.program not in programs.DECLARERS:
            return words[index:]
    return ()


def _wrapped(call: Invocation) -> Sequence[Token]:
    """Return the words of the command that a wrapper runs as they are."""
    arguments = call.arguments
    if call.program == "python" and (module := arguments.given(("-m",))):
        name, token = module[0].value or "", module[0].token
        head = Token(name, token.start, token.end, token.pieces, literal=token.literal)
        return [head if module[0].offset else token, *arguments.operands]
    wrapper = programs.WRAPPERS.get(call.key)
    if not wrapper or wrapper.joins or (call.program == "command" and arguments.has(("-v", "-V"))):
        return ()
    words = _take_settings(call, arguments.operands[wrapper.skip :])
    if call.program != "xargs" or not words:
        return words
    if marks := arguments.values("-I", "--replace"):
        return _supplied(words, marks[-1])
    if arguments.has(("-i", "--replace")):
        return _supplied(words, "{}")
    return [*words, _supplied_word(BARE)]


def _split_runs(
    program: str, words: Sequence[Token]
) -> tuple[Sequence[Token], list[Sequence[Token]]]:
    """Part the arguments of find or fd from the commands that it runs."""
    starters = programs.RUN_OPTIONS.get(program)
    if not starters:
        return words, []
    own: list[Token] = []
    runs: list[list[Token]] = []
    current = own
    for word in words:
        if current is own and word.value in starters:
            runs.append(current := [])
        elif current is not own and (
            word.value == ";" or (word.value == "+" and current and current[-1].value == "{}")
        ):
            current = own
        else:
            current.append(word)
    for run in runs:
        if program == "fd" and run and not any("{" in word.value for word in run):
            run.append(_supplied_word(DOUBLE))
    return own, [_supplied(run, "{}") for run in runs if run]


def _supplied_word(quote: str) -> Token:
    return joined([Piece(PieceKind.SUPPLIED, "{}", -1, -1, quote)], -1, -1)


def _supplied(words: Sequence[Token], mark: str) -> list[Token]:
    """Return the words, with each place where xargs or find puts a name marked as an expansion."""
    marked = []
    for word in words:
        if mark and mark in word.value:
            piece = Piece(PieceKind.SUPPLIED, "{}", -1, -1, DOUBLE)
            pieces = (piece, *word.pieces) if word.value.startswith(mark) else (*word.pieces, piece)
            value = word.value.replace(mark, "{}")
            word = Token(value, word.start, word.end, pieces, literal=False)
        marked.append(word)
    return marked


def _shell_texts(call: Invocation) -> list[str]:
    """Return the texts that a call hands to a shell, and note the words that they come from."""
    arguments, texts = call.arguments, []
    wrapper = programs.WRAPPERS.get(call.key)
    if wrapper and wrapper.joins:
        call.shell_code += arguments.operands[wrapper.skip :]
    elif call.program == "trap" or (call.program in programs.SHELLS and arguments.has(("-c",))):
        call.shell_code += arguments.operands[:1]
    if call.shell_code:
        texts.append(" ".join(word.value for word in call.shell_code))
    for option in arguments.given(programs.SHELL_OPTIONS.get(call.key, ())):
        call.shell_code.append(option.token)
        texts.append(option.value or "")
    is_shell = call.program in programs.SHELLS or call.program not in programs.INTERPRETERS
    if is_shell and call.runs_input:
        grouped = [r for r in call.command.inputs if r not in call.command.redirects]
        texts += input_texts(call) + [r.target.value for r in grouped if r.is_text]
    return texts


def input_texts(call: Invocation) -> list[str]:
    """Return the text that a here-document, echo or cat writes to a call's input."""
    texts = [redirect.target.value for redirect in call.command.redirects if redirect.is_text]
    previous = call.command.stage.previous
    for command in previous.commands if previous else ():
        texts += [redirect.target.value for redirect in command.redirects if redirect.is_text]
        if command.words and command.words[0].value in ("echo", "printf"):
            said = (word.value for word in command.words[1:] if word.value not in ("-e", "-n"))
            texts.append(" ".join(said).replace("\\n", "\n"))
    return texts


def scripts(call: Invocation) -> list[Token]:
    """Return the words that name a file which the call executes."""
    found = [call.words[0]] if call.by_path else []
    if call.script:
        found.append(call.script)
    elif call.runs_input:
        found += [redirect.target for redirect in call.command.inputs if redirect.operator == "<"]
        previous = call.command.stage.previous
        for command in previous.commands if previous else ():
            if command.words and command.words[0].value == "cat":
                found += [word for word in command.words[1:] if not word.value.startswith("-")]
    if call.program in ("awk", "sed", "psql", "make", "php", "mongosh"):
        given = call.arguments.given(("-f", "--file"))
        found += [
            Token(option.value or "", option.token.start, option.token.end) for option in given
        ]
    if call.program == "pytest" or call.key in ("go run", "deno run", "bun run", "java"):
        found += [word for word in call.arguments.operands if "." in basename(word.value)[1:]]
    return found


def filter_program(call: Invocation) -> list[Token]:
    """Return the operand that holds the program of sed, awk, jq or yq."""
    operands = call.arguments.operands
    if call.program in ("jq", "yq"):
        pairs = ("--arg", "--argjson", "--slurpfile", "--rawfile")
        starts = [index for index, word in enumerate(call.words) if word.value in pairs]
        taken = {word for index in starts for word in call.words[index + 1 : index + 3]}
        verbs = ("e", "eval", "ea", "eval-all")
        operands = [word for word in operands if word not in taken and word.value not in verbs]
    # BSD sed takes an empty suffix as a word of its own.
    return [word for word in operands if word.value][:1]


def is_code_variable(name: str) -> bool:
    """Say whether a variable, such as PATH, decides what code runs."""
    # Lower case is for a script's own variables, but for a few that programs also read.
    is_read = name.isupper() or name.endswith("_proxy") or name.startswith("npm_")
    return is_read and _code_variables().match(name[:_LONGEST_VARIABLE].upper()) is not None


@cache
def _code_variables() -> re.Pattern[str]:
    return re.compile("|".join(map(translate, programs.CODE_VARIABLES)))
