"""Reads one word or here-document body: quotes, escapes and expansions. It never backs up."""

import re
import sys
from abc import ABC, abstractmethod

from .syntax import (
    ANSI,
    BARE,
    DOCUMENT,
    DOUBLE,
    MAX_DEPTH,
    MAX_TOKENS,
    RAW_DOCUMENT,
    SINGLE,
    Command,
    LimitError,
    ParseError,
    Piece,
    PieceKind,
    Role,
    Token,
)

_RUNS = {
    BARE: re.compile(r"""[^ \t\n|&;()<>'"\\$`]+"""),
    DOUBLE: re.compile(r'[^"\\$`]+'),
    DOCUMENT: re.compile(r"[^\\$`\n]+\n?|\n"),
    RAW_DOCUMENT: re.compile(r"[^\n]+\n?|\n"),
}
DEPTH_CHANGES = {"(": 1, ")": -1}
_ESCAPABLE = {DOUBLE: '"\\$`', DOCUMENT: "\\$`"}
_VARIABLE = re.compile(r"\$([A-Za-z_][A-Za-z0-9_]*|[0-9@*#?$!-])")
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_INSIDE = re.compile(r"""[^'"\\$`(){}]+""")
_BACKTICKS = re.compile(r"`((?:[^`\\]++|\\.)*+)`", re.S)
_ANSI = re.compile(
    r"[^'\\]+|\\(?:[0-7]{1,3}|x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|U[0-9a-fA-F]{1,8}|.)", re.S
)
_ANSI_LETTERS = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))
_PATTERN_SIGN = re.compile(r"[*?\[{~]")
_TILDE = re.compile(r"((?:[A-Za-z_]\w*=)?)(~[^/]*)")


class Lexer(ABC):
    """Reads words at `pos`. A word may hold commands, which the parser reads for it."""

    def __init__(self, source: str, depth: int) -> None:
        self.source = source
        self.pos = 0
        self.end = len(source)
        self.depth = depth
        self.tokens: list[Token] = []
        self.commands: list[Command] = []

    @abstractmethod
    def substitution(self, closer: str) -> None:
        """Read commands up to the closer, or to the end if it is empty."""

    @abstractmethod
    def detached(self, source: str) -> None:
        """Read commands from text that is not a plain slice of the source."""

    def at(self, text: str | tuple[str, ...]) -> bool:
        return self.source.startswith(text, self.pos, self.end)

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise LimitError(f"it is nested more than {MAX_DEPTH} levels deep")

    def keep(self, token: Token) -> Token:
        if len(self.tokens) >= MAX_TOKENS:
            raise LimitError(f"it has more than {MAX_TOKENS:,} words")
        self.tokens.append(token)
        return token

    def syntax(self, text: str) -> None:
        self.keep(Token(text, self.pos, self.pos + len(text), (), Role.SYNTAX))
        self.pos += len(text)

    def word(self) -> Token:
        start = self.pos
        pieces: list[Piece] = []
        while self.pos < self.end:
            if run := _RUNS[BARE].match(self.source, self.pos, self.end):
                pieces.append(Piece(PieceKind.TEXT, run[0], self.pos, run.end()))
                self.pos = run.end()
            elif self.source[self.pos] in "'\"\\$`":
                self._special(pieces, BARE)
            elif self.at(("<(", ">(")):
                pieces.append(self._commands(PieceKind.PROCESS, BARE))
            else:
                break
        if not pieces:
            raise ParseError(f"a word is missing at character {start + 1}")
        if _PATTERN_SIGN.search(self.source, start, self.pos):
            pieces = _with_patterns(pieces)
        return self.keep(joined(pieces, start, self.pos))

    def document(self, end: int, quote: str, strip_tabs: bool) -> Token:
        start, outer_end, self.end = self.pos, self.end, end
        pieces: list[Piece] = []
        while self.pos < end:
            if strip_tabs and (not pieces or pieces[-1].text.endswith("\n")):
                while self.at("\t"):
                    self.pos += 1
            self._step(pieces, quote)
        self.end = outer_end
        return self.keep(joined(pieces, start, end, Role.DOCUMENT))

    def arithmetic(self, opener: str, quote: str) -> Piece:
        piece = self._enclosed(PieceKind.ARITHMETIC, opener, ")", quote)
        if not self.at(")"):
            raise ParseError("an arithmetic expression is not closed")
        self.pos += 1
        return piece._replace(text=piece.text + ")", end=self.pos)

    def _step(self, pieces: list[Piece], quote: str) -> None:
        if run := _RUNS[quote].match(self.source, self.pos, self.end):
            self._text(pieces, run[0], len(run[0]), quote)
        elif self.pos < self.end:
            self._special(pieces, quote)

    def _text(self, pieces: list[Piece], text: str, width: int, quote: str) -> None:
        pieces.append(Piece(PieceKind.TEXT, text, self.pos, self.pos + width, quote))
        self.pos += width

    def _special(self, pieces: list[Piece], quote: str) -> None:
        char = self.source[self.pos]
        if char == "\\":
            self._escape(pieces, quote)
        elif char == "'":
            self._single(pieces)
        elif char == '"':
            self._double(pieces)
        elif char == "`":
            pieces.append(self._backticks(quote))
        else:
            self._dollar(pieces, quote)

    def _escape(self, pieces: list[Piece], quote: str) -> None:
        char = self.source[self.pos + 1] if self.pos + 1 < self.end else ""
        if char == "\n":
            if self.source[self.pos - 1] == "$":
                raise ParseError("a line is continued in the middle of an expansion")
            self._text(pieces, "", 2, quote)
        elif char and (quote == BARE or char in _ESCAPABLE[quote]):
            self._text(pieces, char, 2, quote)
        else:
            self._text(pieces, "\\", 1, quote)

    def _single(self, pieces: list[Piece]) -> None:
        close = self.source.find("'", self.pos + 1, self.end)
        if close < 0:
            raise ParseError("a single quote is not closed")
        text = self.source[self.pos + 1 : close]
        pieces.append(Piece(PieceKind.TEXT, text, self.pos + 1, close, SINGLE))
        self.pos = close + 1

    def _double(self, pieces: list[Piece]) -> None:
        self.pos += 1
        if self.at('"'):
            self._text(pieces, "", 0, DOUBLE)
        while not self.at('"'):
            if self.pos >= self.end:
                raise ParseError("a double quote is not closed")
            self._step(pieces, DOUBLE)
        self.pos += 1

    def _ansi(self, pieces: list[Piece]) -> None:
        self.pos += 2
        if self.at("'"):
            self._text(pieces, "", 0, ANSI)
        while run := _ANSI.match(self.source, self.pos, self.end):
            text = _unescaped(run[0]) if run[0][0] == "\\" else run[0]
            self._text(pieces, text, len(run[0]), ANSI)
        if not self.at("'"):
            raise ParseError("a single quote is not closed")
        self.pos += 1

    def _dollar(self, pieces: list[Piece], quote: str) -> None:
        if name := _VARIABLE.match(self.source, self.pos, self.end):
            pieces.append(Piece(PieceKind.VARIABLE, name[0], *name.span(), quote, names=(name[1],)))
            self.pos = name.end()
        elif self.at("$(("):
            pieces.append(self.arithmetic("$((", quote))
        elif self.at("$("):
            pieces.append(self._commands(PieceKind.COMMAND, quote))
        elif self.at(("$[", "${ ", "${\t", "${\n", "${|")) or (quote == BARE and self.at('$"')):
            raise ParseError("it uses an expansion that shells read differently")
        elif self.at("${"):
            pieces.append(self._enclosed(PieceKind.VARIABLE, "${", "}", quote))
        elif quote == BARE and self.at("$'"):
            self._ansi(pieces)
        else:
            self._text(pieces, "$", 1, quote)

    def _commands(self, kind: PieceKind, quote: str) -> Piece:
        start, first = self.pos, len(self.commands)
        self.syntax(self.source[start : start + 2])
        self.substitution(")")
        return self._expansion(kind, start, first, quote)

    def _backticks(self, quote: str) -> Piece:
        start, first = self.pos, len(self.commands)
        found = _BACKTICKS.match(self.source, start, self.end)
        if not found:
            raise ParseError("a backtick is not closed")
        if "\\" in found[1]:
            escaped = r'\\([\\$`"])' if quote == DOUBLE else r"\\([\\$`])"
            self.detached(re.sub(escaped, r"\1", found[1]))
            self.syntax(found[0])
        else:
            self.syntax("`")
            outer_end, self.end = self.end, found.end() - 1
            self.substitution("")
            self.end = outer_end
            self.syntax("`")
        return self._expansion(PieceKind.COMMAND, start, first, quote)

    def _enclosed(self, kind: PieceKind, opener: str, closer: str, quote: str) -> Piece:
        """Read ${...} or arithmetic as one opaque piece, but collect the commands in it."""
        start, first, kept, nested = self.pos, len(self.commands), len(self.tokens), 0
        self.pos += len(opener)
        self.descend()
        while nested or not self.at(closer):
            if self.pos >= self.end:
                raise ParseError(f"{opener} is not closed")
            char = self.source[self.pos]
            if char == "'" and (quote != BARE or kind is PieceKind.ARITHMETIC):
                raise ParseError("it has a quote inside an expansion that shells read differently")
            if char in "'\"\\$`":
                self._special([], quote)
            elif run := _INSIDE.match(self.source, self.pos, self.end):
                self.pos = run.end()
            else:
                if closer == ")":
                    nested += DEPTH_CHANGES.get(char, 0)
                self.pos += 1
        self.pos += 1
        self.depth -= 1
        del self.tokens[kept:]
        piece = self._expansion(kind, start, first, quote)
        if kind is PieceKind.VARIABLE and re.search(r"@P\}|[<>]\(", piece.text):
            raise ParseError("it has an expansion that can run commands unseen")
        return piece._replace(names=tuple(_NAME.findall(piece.text)))

    def _expansion(self, kind: PieceKind, start: int, first: int, quote: str) -> Piece:
        text = self.source[start : self.pos]
        return Piece(kind, text, start, self.pos, quote, tuple(self.commands[first:]))


def joined(pieces: list[Piece], start: int, end: int, role: Role = Role.WORD) -> Token:
    """Return the token that the pieces make."""
    literal = all(piece.kind is PieceKind.TEXT for piece in pieces)
    return Token("".join(p.text for p in pieces), start, end, tuple(pieces), role, literal)


def is_unquoted(piece: Piece) -> bool:
    """Say whether it is text that is neither quoted nor escaped."""
    plain = piece.kind is PieceKind.TEXT and piece.quote == BARE
    return plain and len(piece.text) == piece.end - piece.start


def _unescaped(escape: str) -> str:
    letter, digits = escape[1], escape[2:]
    if letter in "01234567":
        code = int(escape[1:], 8) & 0xFF
    elif digits:
        code = int(digits, 16)
    elif letter == "c":
        raise ParseError("it has a control escape in $'...'")
    else:
        return _ANSI_LETTERS.get(letter, escape)
    if not 0 < code <= sys.maxunicode:
        raise ParseError("it has an escape that is not a character")
    return chr(code)


def _with_patterns(pieces: list[Piece]) -> list[Piece]:
    """Cut a leading tilde and live glob or brace characters into pieces of their own."""
    bare = "".join(piece.text if is_unquoted(piece) else "_" for piece in pieces)
    signs = "*?"
    if 0 <= bare.find("[") < bare.rfind("]"):
        signs += r"\[\]"
    braced = bare[bare.find("{") : bare.rfind("}") + 1] if "{" in bare else ""
    if "," in braced or ".." in braced:
        signs += "{},"
    cut: list[Piece] = []
    for piece in pieces:
        if not is_unquoted(piece):
            cut.append(piece)
            continue
        tilde = None if cut else _TILDE.match(piece.text)
        runs = [(PieceKind.TEXT, tilde[1]), (PieceKind.TILDE, tilde[2])] if tilde else []
        rest = re.split(f"([{signs}]+)", piece.text[tilde.end() if tilde else 0 :])
        runs += [
            (PieceKind.GLOB if index % 2 else PieceKind.TEXT, text)
            for index, text in enumerate(rest)
        ]
        start = piece.start
        for kind, text in runs:
            if text:
                cut.append(Piece(kind, text, start, start + len(text)))
                start += len(text)
    return cut
