"""Parses POSIX and bash commands in one pass."""

import re
from typing import NamedTuple

from .lexer import Lexer, is_unquoted, joined
from .syntax import (
    DOCUMENT,
    MAX_COMMANDS,
    MAX_LENGTH,
    MAX_REDIRECTS,
    RAW_DOCUMENT,
    Command,
    LimitError,
    ParseError,
    Redirect,
    Role,
    Script,
    Stage,
    remembered,
)

_BLANKS = re.compile(r"(?:[ \t]++|\\\n)*+(?:#[^\n]*+)?")
_KEYWORD = re.compile(
    r"(?:if|then|elif|else|fi|for|select|in|do|done|while|until|case|esac|function|coproc"
    r"|[{}!]|\[\[|\]\])(?![^ \t\n|&;()<>])|\(\(?|\)|;;&?|;&"
)
_TIMED_GROUP = re.compile(r"time(?=[ \t]+(?:[({]|for |while ))")
_OPERATOR = re.compile(r"&&|\|[|&]?|;(?![;&])|&")
_REDIRECT = re.compile(r"(?:[0-9]{0,4}(<<<|<<-?|<[&>]|>[>&|]|[<>](?!\())|(&>>?))")
_ASSIGNMENT = re.compile(r"([A-Za-z_][A-Za-z0-9_]*+)(?:\[[^\] \t\n]{0,200}\])?\+?=")
_FUNCTION = re.compile(r"\([ \t]*\)")
_CASE_ENDS = (";;", ";&", ";;&")


class _Document(NamedTuple):
    redirect: Redirect
    delimiter: str
    quote: str


@remembered
def parse(command: str) -> Script:
    """Parse a command. It never raises: what cannot be read comes back with `error` set."""
    parser = _Parser(command, 0)
    try:
        if len(command) > MAX_LENGTH:
            raise LimitError(f"it is longer than {MAX_LENGTH:,} characters")
        if "\0" in command:
            raise ParseError("it holds a NUL character")
        parser.script()
    except ParseError as error:
        return Script(tuple(parser.commands), (), error.with_traceback(None))
    return Script(tuple(parser.commands), tuple(parser.tokens), None)


class _Parser(Lexer):
    def __init__(self, source: str, depth: int) -> None:
        super().__init__(source, depth)
        self.stage: Stage | None = None
        self.subshells: tuple[int, ...] = ()
        self.function = ""
        self.pending: list[_Document] = []

    def script(self) -> None:
        self._list(("",))
        self._documents()

    def substitution(self, closer: str) -> None:
        pending, self.pending = self.pending, []
        self._subshell(closer)
        if self.pending:
            raise ParseError("a here-document begins in a substitution and ends outside it")
        self.pending = pending

    def detached(self, source: str) -> None:
        inner = _Parser(source, self.depth)
        inner.commands, inner.stage = self.commands, self.stage
        inner.subshells = (*self.subshells, self.pos)
        inner.script()

    def _subshell(self, closer: str) -> None:
        outer, self.subshells = self.subshells, (*self.subshells, self.pos)
        self._list((closer,))
        self.subshells = outer

    def _skip(self, newlines: bool = False) -> None:
        while True:
            if blanks := _BLANKS.match(self.source, self.pos, self.end):
                self.pos = blanks.end()
            if not (newlines and self.at("\n")):
                return
            self.syntax("\n")
            self._documents()

    def _peek(self, pattern: re.Pattern[str]) -> str:
        found = pattern.match(self.source, self.pos, self.end)
        return found[0] if found else ""

    def _expect(self, keyword: str) -> None:
        self._skip(newlines=True)
        if self._peek(_KEYWORD) != keyword:
            raise ParseError(f"{keyword} is missing at character {self.pos + 1}")
        self.syntax(keyword)

    def _list(self, closers: tuple[str, ...]) -> str:
        """Read commands up to and including one of the closers, and say which it was."""
        self.descend()
        while True:
            self._skip(newlines=True)
            keyword = self._peek(_KEYWORD)
            if keyword in closers and (keyword or self.pos >= self.end):
                break
            if self.pos >= self.end:
                raise ParseError(f"{closers[-1]} is missing at the end")
            self._chain()
        if keyword:
            self.syntax(keyword)
        self.depth -= 1
        return keyword

    def _chain(self) -> None:
        """Read pipelines joined by && and ||, and the separator after them."""
        previous = None
        while True:
            stage = self._stage(previous)
            operator = self._peek(_OPERATOR)
            piped = operator in ("|", "|&")
            stage.piped, stage.background = piped or previous is not None, operator == "&"
            if operator:
                self.syntax(operator)
            if operator in ("", ";", "&"):
                return
            previous = stage if piped else None
            self._skip(newlines=True)

    def _stage(self, previous: Stage | None) -> Stage:
        stage = self.stage = Stage(previous, self.stage)
        first = len(self.commands)
        while (keyword := self._peek(_KEYWORD) or self._peek(_TIMED_GROUP)) in ("!", "time"):
            self.syntax(keyword)
            self._skip()
        command = Command(stage, self.subshells, self.function, redirects=stage.redirects)
        if keyword:
            self._compound(keyword, command)
            self._skip()
            while self._redirect(command):
                self._skip()
        else:
            self._simple(command)
        if command.words or command.bindings or command.redirects:
            if len(self.commands) >= MAX_COMMANDS:
                raise LimitError(f"it has more than {MAX_COMMANDS:,} commands")
            self.commands.append(command)
        stage.commands, self.stage = tuple(self.commands[first:]), stage.outer
        return stage

    def _simple(self, command: Command) -> None:
        start = self.pos
        while self.pos < self.end:
            if self._redirect(command):
                pass
            elif len(command.words) == 1 and (parentheses := self._peek(_FUNCTION)):
                self.syntax(parentheses)
                self._function(command.words.pop().value)
                return
            elif self.source[self.pos] in "\n|&;()":
                break
            elif not command.words and (name := _ASSIGNMENT.match(self.source, self.pos)):
                self._assignment(name[1], command)
            else:
                command.words.append(self.word())
            self._skip()
        if self.pos == start:
            raise ParseError(f"a command is missing at character {start + 1}")

    def _assignment(self, name: str, command: Command) -> None:
        word = self.word()
        word.role = Role.ASSIGNMENT
        command.bindings.append((name, word))
        if word.value.endswith("=") and self.at("("):
            self.syntax("(")
            self._skip(newlines=True)
            while not self.at(")"):
                command.bindings.append((name, self.word()))
                self._skip(newlines=True)
            self.syntax(")")

    def _compound(self, keyword: str, command: Command) -> None:
        if keyword == "((":
            self._arithmetic(command)
            return
        self.syntax(keyword)
        if keyword == "(":
            self._subshell(")")
        elif keyword == "{":
            self._list(("}",))
        elif keyword in ("while", "until"):
            self._list(("do",))
            self._list(("done",))
        elif reader := _COMPOUNDS.get(keyword):
            self._skip()
            reader(self, command)
        else:
            raise ParseError(f"{keyword} is out of place at character {self.pos}")

    def _arithmetic(self, command: Command) -> None:
        piece = self.arithmetic("((", "")
        command.bindings.append(("", self.keep(joined([piece], piece.start, piece.end))))

    def _if(self, command: Command) -> None:
        closer = "elif"
        while closer == "elif":
            self._list(("then",))
            closer = self._list(("elif", "else", "fi"))
        if closer == "else":
            self._list(("fi",))

    def _for(self, command: Command) -> None:
        if self.at("(("):
            self._arithmetic(command)
        else:
            name = self.word()
            name.role = Role.SYNTAX
            self._skip(newlines=True)
            if self._peek(_KEYWORD) == "in":
                self.syntax("in")
                self._skip()
                while not self.at((";", "\n")):
                    command.bindings.append((name.value, self.word()))
                    self._skip()
        self._skip()
        if self.at(";"):
            self.syntax(";")
        self._expect("do")
        self._list(("done",))

    def _case(self, command: Command) -> None:
        command.bindings.append(("", self.word()))
        self._expect("in")
        while True:
            self._skip(newlines=True)
            if self._peek(_KEYWORD) == "esac":
                self.syntax("esac")
                return
            while not self.at(")"):
                if self.at(("(", "|")):
                    self.syntax(self.source[self.pos])
                else:
                    command.bindings.append(("", self.word()))
                self._skip()
            self.syntax(")")
            if self._list((*_CASE_ENDS, "esac")) == "esac":
                return

    def _test(self, command: Command) -> None:
        command.words.append(self.tokens[-1])
        while self._peek(_KEYWORD) != "]]":
            if self.at(tuple("()&|<>")) and not self.at(("<(", ">(")):
                self.syntax(self.source[self.pos])
            else:
                command.words.append(self.word())
            if self.at("#"):
                raise ParseError("it has a # in a test that may or may not begin a comment")
            self._skip(newlines=True)
        self.syntax("]]")

    def _named_function(self, command: Command) -> None:
        name = self.word()
        self._skip()
        if parentheses := self._peek(_FUNCTION):
            self.syntax(parentheses)
        self._function(name.value)

    def _function(self, name: str) -> None:
        self.descend()
        outer, self.function = self.function, name
        self._skip(newlines=True)
        self._stage(None)
        self.function = outer
        self.depth -= 1

    def _redirect(self, command: Command) -> bool:
        found = _REDIRECT.match(self.source, self.pos, self.end)
        if not found:
            return False
        if len(command.redirects) >= MAX_REDIRECTS:
            raise LimitError(f"one of its commands has more than {MAX_REDIRECTS} redirections")
        self.syntax(found[0])
        self._skip()
        redirect = Redirect(found[1] or found[2], self.word())
        command.redirects.append(redirect)
        if redirect.operator in ("<<", "<<-"):
            word = redirect.target
            if not word.literal or any(not piece.text for piece in word.pieces):
                raise ParseError("a here-document's delimiter is not plain text")
            word.role = Role.DELIMITER
            quote = DOCUMENT if all(map(is_unquoted, word.pieces)) else RAW_DOCUMENT
            self.pending.append(_Document(redirect, word.value, quote))
        return True

    def _documents(self) -> None:
        pending, self.pending = self.pending, []
        for document in pending:
            end, after = self._document_end(document)
            strip_tabs = document.redirect.operator == "<<-"
            document.redirect.target = self.document(end, document.quote, strip_tabs)
            self.syntax(self.source[end:after])
            self.pos = min(after + 1, self.end)

    def _document_end(self, document: _Document) -> tuple[int, int]:
        """Return the span of the delimiter's line. The end of the text will also do."""
        start, carried = self.pos, ""
        while start < self.end:
            stop = self.source.find("\n", start, self.end)
            stop = self.end if stop < 0 else stop
            line = self.source[start:stop]
            line = line.lstrip("\t") if document.redirect.operator == "<<-" else line
            if line == document.delimiter and not carried:
                return start, stop
            whole = carried.replace("\0", "") + line
            closes = self.subshells and whole.startswith(document.delimiter) and ")" in whole
            if closes or whole == document.delimiter:
                raise ParseError("shells disagree on where a here-document ends")
            backslashes = len(line) - len(line.rstrip("\\"))
            continued = document.quote == DOCUMENT and backslashes % 2 == 1
            carried = "\0" + whole[:-1][: len(document.delimiter) + 1] if continued else ""
            start = stop + 1
        return self.end, self.end


_COMPOUNDS = {
    "if": _Parser._if,
    "for": _Parser._for,
    "select": _Parser._for,
    "case": _Parser._case,
    "[[": _Parser._test,
    "function": _Parser._named_function,
}
