"""Decides, for each word of a command, what a value that stands in it may be."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from posixpath import basename
from typing import NamedTuple

from . import programs
from .invocations import Invocation, calls, filter_program, is_code_variable, program_name, scripts
from .syntax import BARE, Command, Piece, PieceKind, Role, Stage, Token, remembered


class Restriction(NamedTuple):
    """Why no value may be part of a word, unless the value matches `allowed`."""

    reason: str
    allowed: str | None = None

    def accepts(self, value: str) -> bool:
        return self.allowed is not None and re.fullmatch(self.allowed, value, re.S) is not None


class Places(NamedTuple):
    """What holds for the words of a command, each known by where it starts in the source."""

    restricted: dict[int, list[Restriction]]
    data_from: dict[int, int]  # The offset from which a word is data even if it has a dash.

    def objection(self, token: Token, value: str) -> str | None:
        restrictions = self.restricted.get(token.start, ())
        return next((one.reason for one in restrictions if not one.accepts(value)), None)


class _Input(NamedTuple):
    """All that feeds a stage's standard input."""

    stage: Stage


# Where text comes from. A string is a variable's name, or one of the two below.
_Origin = Token | Piece | Command | Stage | _Input | str
_READ, _SUPPLIED = "<", "{}"

_NUMBER = r"[0-9]++(?:\.[0-9]++)*+"
_ONE_WORD = r"[\w@%+=:,./][\w@%+=:,./-]*+"
_PROGRAM = Restriction("it would be the program to run")
_SUBCOMMAND = Restriction("it would choose the subcommand")
_ARITHMETIC = Restriction("the shell would evaluate it as arithmetic")
_SPLIT = Restriction("it would be split into words, or read as an option", _ONE_WORD)
_UNDASHED = Restriction("it would be read as an option", r"(?!-).*")
_FUNCTION = Restriction("a shell function would decide what becomes of it")
_FORMAT = Restriction("printf would read it as a format", r"[^%\\]*+")
_EVALUATING = r"\$\{(?:!|#?\w++(?:\[[^@*]|:[^-=+?]))"  # Indirection, an index or a slice.
_GIT_IDENTITY = (["user.name"], ["user.email"])
_COMPARISONS = programs.names("-eq -ne -lt -le -gt -ge")
_FIND_TESTS = programs.names(
    "-name -iname -path -ipath -regex -iregex -mtime -mmin -atime -ctime -size -newermt -perm"
)


@remembered
def places(command: str) -> Places:
    """Return the restrictions on a value for each word of the command."""
    found = calls(command).own
    restrictions = [one for call in found for one in _restrictions(call)]
    restrictions += _written_scripts(found)
    functions = {call.command.function for call in found} - {""}
    restrictions += [(word, _FUNCTION) for c in found if c.program in functions for word in c.words]
    data_from = {token.start: offset for call in found for token, offset in _data(call)}
    return Places(_spread(restrictions, found), data_from)


def _spread(
    restrictions: list[tuple[_Origin, Restriction]], found: list[Invocation]
) -> dict[int, list[Restriction]]:
    """Carry each restriction back to what produces its word: pipes, commands and variables."""
    variables: dict[str, list[_Origin]] = defaultdict(list)
    for call in found:
        for name, token in (*call.command.bindings, *call.settings):
            variables[name].append(token)
        if call.program in ("read", "mapfile", "readarray", "xargs"):
            name = _SUPPLIED if call.program == "xargs" else _READ
            variables[name].append(_Input(call.command.stage))
    restricted: dict[int, list[Restriction]] = defaultdict(list)
    seen: set[tuple[_Origin, str | None]] = set()
    restrictions.reverse()
    while restrictions:
        origin, restriction = restrictions.pop()
        if (origin, restriction.allowed) not in seen:
            seen.add((origin, restriction.allowed))
            if isinstance(origin, Token):
                restricted[origin.start].append(restriction)
            # Only code is followed into commands: what they print is not what they were given.
            if restriction not in (_SPLIT, _UNDASHED) or not isinstance(origin, Command):
                restrictions += [(earlier, restriction) for earlier in _behind(origin, variables)]
    return dict(restricted)


def _behind(origin: _Origin, variables: dict[str, list[_Origin]]) -> Iterable[_Origin]:
    """Return what the text of an origin comes from, one step back."""
    match origin:
        case Token():
            return origin.expansions
        case Piece(kind=PieceKind.SUPPLIED):
            return [_SUPPLIED]
        case Piece():
            read = [_READ] if origin.names else []  # `read` may have set any variable
            return [*origin.commands, *origin.names, *read]
        case Command():
            return [*origin.tokens, _Input(origin.stage)]
        case Stage():
            return [*origin.commands, *filter(None, [origin.previous])]
        case _Input(stage):
            targets = [redirect.target for redirect in stage.redirects if "<" in redirect.operator]
            outer = [_Input(stage.outer)] if stage.outer else []
            return [*targets, *outer, *filter(None, [stage.previous])]
    return variables.get(origin, [])


def _restrictions(call: Invocation) -> Iterator[tuple[_Origin, Restriction]]:
    arguments, name = call.arguments, call.program
    code = Restriction(f"it would be code for {name}")
    yield from ((word, _PROGRAM) for word in call.words[:1])
    yield from ((word, _SUBCOMMAND) for word in arguments.subcommands)
    yield from ((origin, code) for origin in _code(call))
    if call.script:
        yield call.script, Restriction(f"it would choose the script that {name} runs")
    yield from ((origin, code._replace(allowed=_NUMBER)) for origin in _queries(call))
    for variable, token in (*call.command.bindings, *call.settings):
        if is_code_variable(variable):
            yield token, Restriction(f"it would set {variable}, which decides what code runs")
    yield from _special_operands(call, code)
    if not call.parent:
        yield from _expansions(call.command)


def _special_operands(call: Invocation, code: Restriction) -> Iterator[tuple[_Origin, Restriction]]:
    operands, stage = call.arguments.operands, call.command.stage
    if call.program in ("[[", "[", "test"):
        yield from _evaluated(call)
    elif call.program == "printf":
        yield from ((word, _FORMAT) for word in operands[:1])
    elif call.program in ("make", "just"):
        # A variable is pasted into recipes, where only a plain word is still data.
        for word in operands:
            name = re.match(r"(\w+)=", word.value)
            plain = name and not is_code_variable(name[1].removeprefix("ENV"))
            yield word, code._replace(allowed=_ONE_WORD if plain else None)
    elif call.program == "perl":
        yield from ((word, code._replace(allowed=r"[^|<>]*+")) for word in operands)
    elif call.key == "git config" and call.arguments.texts[:1] not in _GIT_IDENTITY:
        yield from ((word, code) for word in operands)
    elif call.program == "xargs":
        yield _Input(stage), _SPLIT
        for command in stage.previous.commands if stage.previous else ():
            if command.words and command.words[0].value in ("echo", "printf"):
                yield from ((word, _SPLIT) for word in command.words)


def _expansions(command: Command) -> Iterator[tuple[_Origin, Restriction]]:
    for _, token in command.bindings:
        if subscript := re.match(r"\w+\[([^\]]*)", token.value):
            yield from ((name, _ARITHMETIC) for name in re.findall(r"\w+", subscript[1]))
    for token in command.tokens:
        for piece in token.expansions:
            if piece.kind is PieceKind.ARITHMETIC or re.match(_EVALUATING, piece.text):
                yield piece, _ARITHMETIC
            elif piece.kind is PieceKind.VARIABLE and token.role is Role.WORD:
                if piece.quote == BARE:
                    yield piece, _SPLIT
                elif piece is token.pieces[0]:
                    yield piece, _UNDASHED


def _code(call: Invocation) -> Iterator[_Origin]:
    """Yield all that the call would run as code."""
    arguments = call.arguments
    yield from call.shell_code
    # Text for another shell may do anything with the input and the variables that it is given.
    if call.runs_input or call.shell_code or call.program == "crontab":
        yield _Input(call.command.stage)
    for word in call.shell_code:
        yield from re.findall(r"\$\{?(\w+)", word.value)
    if not programs.CODE_PROGRAMS.isdisjoint(arguments.keys):
        yield from call.words[1:]
    if call.key in programs.RUNNERS:
        yield from arguments.operands[:1]
    if call.program in programs.DECLARERS:
        plain = () if arguments.options else {token for _, token in call.settings}
        yield from (word for word in arguments.operands if word not in plain)
    if call.program in programs.SHELLS and call.shell_code:
        yield from arguments.operands
    yield from _code_options(call)


def _code_options(call: Invocation) -> Iterator[Token]:
    arguments = call.arguments
    names = set(programs.INTERPRETERS.get(call.program, ()))
    names |= programs.COMMON_CODE_OPTIONS - programs.DATABASES.get(call.program, set())
    for key in arguments.keys:
        names |= programs.CODE_OPTIONS.get(key, set())
    yield from (option.token for option in arguments.given(names))
    for index, word in enumerate(call.words[1:-1] if not call.wraps else (), 1):
        # An interpreter's name with its option also counts behind a wrapper that is not known.
        inline = programs.INTERPRETERS.get(program_name(call.words[index - 1]), ())
        clustered = word.value[:1] == "-" and "-" + word.value[-1] in inline
        if clustered or (word.value in names and word.value not in arguments.valued):
            yield call.words[index + 1]


def _queries(call: Invocation) -> Iterator[_Origin]:
    """Yield the sed, awk, jq and SQL programs, in which a number is still only a number."""
    arguments = call.arguments
    if options := programs.FILTERS.get(call.program):
        given = arguments.given(options)
        yield from (option.token for option in given)
        yield from () if given else filter_program(call)
        if any(option.value in ("-", "/dev/stdin") for option in given):
            yield _Input(call.command.stage)
    elif options := programs.DATABASES.get(call.program):
        yield from (option.token for option in arguments.given(options))
        yield from arguments.operands[1:] if call.program in ("sqlite3", "duckdb") else ()
        yield _Input(call.command.stage)


def _evaluated(call: Invocation) -> Iterator[tuple[Token, Restriction]]:
    """Yield the operands of a test that the shell evaluates as arithmetic."""
    for index, word in enumerate(call.words[:-1]):
        if word.value == "-v":
            yield call.words[index + 1], _ARITHMETIC
        elif call.program == "[[" and word.value in _COMPARISONS:
            yield from ((call.words[index + side], _ARITHMETIC) for side in (-1, 1))


def _written_scripts(found: list[Invocation]) -> Iterable[tuple[_Origin, Restriction]]:
    """Yield the words that go into a file which the same command then runs."""
    run = {basename(word.value) for call in found for word in scripts(call)}
    for call in found if run else ():
        files = [r.target for stage in call.command.stage.outwards() for r in stage.redirects]
        if call.program in ("tee", "cp", "mv", "curl", "wget"):
            files += call.words[1:]
        if not scripts(call) and any(basename(file.value) in run for file in files):
            restriction = Restriction("it would go into a script that this command runs")
            yield from ((call.command, restriction), (_Input(call.command.stage), restriction))


def _data(call: Invocation) -> Iterator[tuple[Token, int]]:
    """Yield the words that are data even if they have a dash, each from which offset on."""
    arguments = call.arguments
    yield from ((o.token, o.offset) for o in arguments.options if o.value is not None)
    if not call.wraps and call.program not in programs.FORWARDERS | {"echo", "find"}:
        yield from ((token, 0) for token in arguments.protected)
    if call.program in ("printf", "echo") and arguments.operands:
        yield from ((token, 0) for token in arguments.operands[1:])
    for index, word in enumerate(call.words[:-1]):
        if call.program == "find" and word.value in _FIND_TESTS:
            yield call.words[index + 1], 0
        elif call.program == "jq" and word.value == "--arg":
            yield from ((token, 0) for token in call.words[index + 2 : index + 3])
    yield from ((redirect.target, 0) for redirect in call.command.redirects)
