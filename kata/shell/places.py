"""Decides, for each word of a command, what a value that stands in it may be."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from posixpath import basename
from typing import NamedTuple

from . import programs
from .cache import remembered
from .calls import Call, calls
from .parser import parse
from .syntax import BARE, Command, Kind, Role, Token


class Place(NamedTuple):
    """A word that no value may be part of, unless the value matches `allowed`."""

    reason: str
    allowed: str | None = None

    def accepts(self, value: str) -> bool:
        return self.allowed is not None and re.fullmatch(self.allowed, value) is not None


class Places(NamedTuple):
    """Keyed by where a word starts in the source."""

    limited: dict[int, Place]
    data_from: dict[int, int]  # The offset from which a word is data even if it has a dash.


_DIGITS = r"[0-9]+"
_PROGRAM = Place("it would be the program to run")
_SUBCOMMAND = Place("it would choose the subcommand")
_ARITHMETIC = Place("the shell would evaluate it as arithmetic")
_SPLIT = Place("the shell would split it into words", r"[\w@%+=:,./][\w@%+=:,./-]*")
_COMPARISONS = programs.names("-eq -ne -lt -le -gt -ge")
_FIND_TESTS = programs.names(
    "-name -iname -path -ipath -regex -iregex -mtime -mmin -atime -ctime -size -newermt -perm"
)


def is_code_variable(name: str) -> bool:
    return len(name) > 200 or re.fullmatch(programs.CODE_VARIABLES, name) is not None


@remembered
def places(command: str) -> Places:
    commands = parse(command).commands
    own = set(commands)
    found = [call for call in calls(command).calls if call.command in own]
    limits = [limit for call in found for limit in _limits(call)]
    limits += _written_scripts(found)
    data_from = {token.start: offset for call in found for token, offset in _data(call)}
    return Places(_spread(limits, found), data_from)


def _spread(limits: list[tuple[Token, Place]], found: list[Call]) -> dict[int, Place]:
    """Carry each limit back to what produces the word: substitutions, variables and xargs."""
    sources: dict[str, list[Token]] = defaultdict(list)
    for call in found:
        for name, token in (*call.command.bindings, *call.settings):
            sources[name].append(token)
        if call.program in ("read", "mapfile", "readarray", "xargs"):
            sources["{}" if call.program == "xargs" else "<"] += _feeders(call.command)
        elif call.program in programs.SHELLS or call.command.function:
            sources["@"] += call.arguments.operands
    limited: dict[int, Place] = {}
    seen: set[tuple[object, str | None]] = set()
    while limits:
        token, place = limits.pop()
        if (token, place.allowed) in seen:
            continue
        seen.add((token, place.allowed))
        if token.start not in limited or _strictness(place) > _strictness(limited[token.start]):
            limited[token.start] = place
        for piece in token.expansions:
            names = ["{}"] if piece.kind is Kind.SUPPLIED else [*piece.names]
            for source in (*piece.commands, *names, *["<"] * bool(piece.names)):
                if (source, place.allowed) not in seen:
                    seen.add((source, place.allowed))
                    tokens = sources[source] if isinstance(source, str) else source.tokens
                    limits += [(earlier, place) for earlier in tokens]
    return limited


def _strictness(place: Place) -> int:
    return 2 if place.allowed is None else int(place.allowed == _DIGITS)


def _feeders(command: Command) -> list[Token]:
    piped = [token for earlier in command.upstream for token in earlier.tokens]
    return piped + [redirect.target for redirect in command.inputs]


def _limits(call: Call) -> Iterator[tuple[Token, Place]]:
    arguments, name = call.arguments, call.program
    code = Place(f"it would be code for {name}")
    yield from ((word, _PROGRAM) for word in call.words[:1])
    yield from ((word, _SUBCOMMAND) for word in arguments.subcommands)
    yield from ((word, code) for word in _code(call))
    if call.script:
        yield call.script, Place(f"it would choose the script that {name} runs")
    yield from ((word, code._replace(allowed=_DIGITS)) for word in _queries(call))
    for variable, token in (*call.command.bindings, *call.settings):
        if is_code_variable(variable):
            yield token, Place(f"it would set {variable}, which decides what code runs")
    if name in ("[[", "[", "test"):
        yield from _evaluated(call)
    for token in call.command.tokens:
        for piece in token.expansions:
            carrier = Token(piece.text, -1, -1, (piece,), literal=False)
            if piece.kind is Kind.ARITHMETIC or re.match(r"\$\{(!|#?\w+(\[|:[^-=+?]))", piece.text):
                yield carrier, _ARITHMETIC
            elif piece.kind is Kind.VARIABLE and piece.quote == BARE and token.role is Role.WORD:
                yield carrier, _SPLIT


def _code(call: Call) -> Iterator[Token]:
    arguments = call.arguments
    yield from call.shell_code
    if call.runs_input or (call.program == "crontab"):
        yield from _feeders(call.command)
    code_options = set(programs.INTERPRETERS.get(call.program, ()))
    for key in arguments.keys:
        code_options |= programs.CODE_OPTIONS.get(key, set())
        if key in programs.CODE_PROGRAMS:
            yield from call.words[1:]
    yield from (option.token for option in arguments.given(code_options))
    for word, following in zip(call.words, call.words[1:], strict=False):
        if word.value in code_options and word.value not in arguments.valued and not call.wraps:
            yield following
    if call.key in programs.RUNNERS:
        yield from arguments.operands[:1]
    if call.program in programs.DECLARERS:
        plain = () if arguments.options else {token for _, token in call.settings}
        yield from (word for word in arguments.operands if word not in plain)
    if call.program in programs.SHELLS and call.shell_code:
        yield from arguments.operands[1:]


def _queries(call: Call) -> Iterator[Token]:
    """Programs in small languages, where a whole number is still only a number."""
    arguments = call.arguments
    if options := programs.FILTERS.get(call.program):
        given = arguments.given(options)
        yield from (option.token for option in given)
        yield from () if given else filter_program(call)
        if any(option.value in ("-", "/dev/stdin") for option in given):
            yield from _feeders(call.command)
    elif options := programs.DATABASES.get(call.program):
        yield from (option.token for option in arguments.given(options))
        yield from arguments.operands[1:] if call.program in ("sqlite3", "duckdb") else ()
        yield from _feeders(call.command)
    elif call.program == "printf":
        yield from arguments.operands[:1]


def filter_program(call: Call) -> list[Token]:
    """The operand that holds the program of sed, awk, jq or yq."""
    operands = call.arguments.operands
    if call.program in ("jq", "yq"):
        pairs = ("--arg", "--argjson", "--slurpfile", "--rawfile")
        starts = [index for index, word in enumerate(call.words) if word.value in pairs]
        taken = {word for index in starts for word in call.words[index + 1 : index + 3]}
        verbs = ("e", "eval", "ea", "eval-all")
        operands = [word for word in operands if word not in taken and word.value not in verbs]
    # BSD sed takes an empty suffix as a word of its own.
    return [word for word in operands if word.value][:1]


def _evaluated(call: Call) -> Iterator[tuple[Token, Place]]:
    for index, word in enumerate(call.words[:-1]):
        if word.value == "-v":
            yield call.words[index + 1], _ARITHMETIC
        elif call.program == "[[" and word.value in _COMPARISONS:
            yield from ((call.words[index + side], _ARITHMETIC) for side in (-1, 1))


def _written_scripts(found: list[Call]) -> Iterable[tuple[Token, Place]]:
    """The words that go into a file which the same command then runs."""
    run = {basename(word.value) for call in found for word in scripts(call)}
    for call in found if run else ():
        files = [r.target for stage in call.command.stage.outwards() for r in stage.redirects]
        if call.program in ("tee", "cp", "mv", "curl", "wget"):
            files += call.words[1:]
        if not scripts(call) and any(basename(file.value) in run for file in files):
            place = Place("it would go into a script that this command runs")
            yield from ((token, place) for token in call.command.tokens + _feeders(call.command))


def scripts(call: Call) -> list[Token]:
    """The words that name a file which the call executes."""
    found = [call.words[0]] if call.by_path else []
    if call.script:
        found.append(call.script)
    elif call.runs_input:
        found += [redirect.target for redirect in call.command.inputs if redirect.operator == "<"]
        for command in call.command.upstream:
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


def _data(call: Call) -> Iterator[tuple[Token, int]]:
    arguments = call.arguments
    yield from ((o.token, o.offset) for o in arguments.options if o.value is not None)
    if not call.wraps and call.program not in ("echo", "find"):
        yield from ((token, 0) for token in arguments.protected)
    if call.program in ("printf", "echo") and arguments.operands:
        yield from ((token, 0) for token in arguments.operands[1:])
    for index, word in enumerate(call.words[:-1]):
        if call.program == "find" and word.value in _FIND_TESTS:
            yield call.words[index + 1], 0
        elif call.program == "jq" and word.value == "--arg":
            yield from ((token, 0) for token in call.words[index + 2 : index + 3])
    yield from ((redirect.target, 0) for redirect in call.command.redirects)
