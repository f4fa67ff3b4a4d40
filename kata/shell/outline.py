"""Describes a command for the miner: its words, what it runs, and its form without the quoting."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

from . import programs
from .invocations import Invocation, calls
from .lexer import joined
from .parser import parse
from .places import Places, places
from .quoting import refusal
from .syntax import ANSI, BARE, DOUBLE, SINGLE, Piece, PieceKind, Role, Token, remembered

_QUOTES = (SINGLE, DOUBLE, ANSI)
_LONGEST_HEAD = 80
_NESTED = (PieceKind.COMMAND, PieceKind.PROCESS)
# After these, a line break separates nothing.
_OPEN_ENDED = {(text,) for text in programs.names("; & && || | |& ( { $( do then else")}


@dataclass(frozen=True, slots=True)
class Word:
    """A token of a command. Expansions stay in `value` as they were written."""

    value: str
    start: int
    end: int
    literal: bool
    fillable: bool
    _pieces: tuple[Piece, ...] = field(repr=False, compare=False)
    _whole: Token = field(repr=False, compare=False)
    _shift: int = field(repr=False, compare=False)
    _places: Places = field(repr=False, compare=False)

    def span_from(self, start: int) -> tuple[int, int] | None:
        """Return the source to replace with a hole for `value[start:]`, keeping quotes balanced.

        Return None if that text holds an expansion, or if `fill` would refuse it there.
        """
        text = self.value[start:]
        if not self.fillable or refusal(self._whole, self._places, self._shift + start, text):
            return None
        left, covered = self._pieces_from(start)
        if any(piece.kind is not PieceKind.TEXT for piece in covered):
            return None
        first, last = covered[0], covered[-1]
        right = last.end
        if first.quote == last.quote:
            return left, right
        if first.quote in _QUOTES:
            if left != first.start or self._continues(first, -1):
                return None
            left -= len(first.quote)
        if last.quote in _QUOTES:
            if self._continues(last, 1):
                return None
            right += 1
        return left, right

    def _pieces_from(self, offset: int) -> tuple[int, list[Piece]]:
        """Return where an offset of `value` lies in the source, and the pieces from there on."""
        for index, piece in enumerate(self._pieces):
            if offset < len(piece.text):
                return piece.start + offset, [one for one in self._pieces[index:] if one.text]
            offset -= len(piece.text)
        return self._pieces[-1].end, [self._pieces[-1]]

    def _continues(self, piece: Piece, side: int) -> bool:
        """Say whether the piece's quotes go on to its neighbour on that side."""
        pieces = self._whole.pieces
        index = pieces.index(piece) + side
        if not 0 <= index < len(pieces):
            return False
        return pieces[index].start == piece.end or pieces[index].end == piece.start


@remembered
def words(command: str) -> tuple[Word, ...]:
    """Return every token in source order, or none if the command cannot be read.

    A substitution gives its own tokens, and the word around it one fragment on each side.
    """
    if parse(command).error:
        return ()
    known = places(command)
    found = [word for token in parse(command).tokens for word in _fragments(token, known)]
    return tuple(sorted(found, key=lambda word: (word.start, word.end)))


def _fragments(token: Token, known: Places) -> Iterator[Word]:
    run: list[Piece] = []
    start, shift, offset = token.start, 0, 0
    for piece in token.pieces:
        offset += len(piece.text)
        if piece.kind not in _NESTED:
            run.append(piece)
            continue
        if run:
            yield _word(joined(run, start, piece.start), token, shift, known)
        run, start, shift = [], piece.end, offset
    if start == token.start:
        yield _word(token, token, 0, known)
    elif run:
        yield _word(joined(run, start, token.end), token, shift, known)


def _word(part: Token, whole: Token, shift: int, known: Places) -> Word:
    has_text = any(piece.kind is PieceKind.TEXT for piece in part.pieces)
    if known.objection(whole, "a"):
        has_text = has_text and any(char.isdigit() for char in part.value)
    if whole.value.startswith("-") and whole.role is Role.WORD:
        valued = whole.start in known.data_from or "=" in whole.value or " " in whole.value
        has_text = has_text and (valued or whole.value[-1].isdigit())
    fillable = has_text and not refusal(whole, known, len(whole.value), "1")
    fields = (part.value, part.start, part.end, part.literal, fillable)
    return Word(*fields, part.pieces, whole, shift, known)


@remembered
def heads(command: str) -> tuple[str, ...]:
    """Return what a command runs, in order, without wrappers or a leading `cd`."""
    read = calls(command)
    if read.script.error:
        return tuple(word[:_LONGEST_HEAD] for word in command.split(maxsplit=1)[:1])
    inner = {c for token in read.script.tokens for c in token.commands}
    shown = [call for call in read.own if call.command not in inner]
    found = [head for call in shown if (head := _head(call))]
    leading = next((index for index, head in enumerate(found) if head != "cd"), len(found) - 1)
    return tuple(found[leading:])


def _head(call: Invocation) -> str | None:
    if not call.words or call.elsewhere:
        return None
    if any(outer.program in programs.RUN_OPTIONS for outer in call.ancestors):
        return None
    wrapper = programs.WRAPPERS.get(call.key)
    if call.wraps and not (wrapper and wrapper.elsewhere):
        return None
    head = " ".join(word.value for word in (call.words[0], *call.arguments.subcommands))
    if call.parent and call.parent.program == "python":
        return f"{call.parent.words[0].value} -m {head}"
    return head


@remembered
def canonical(command: str) -> Hashable:
    """Return a value that is equal for commands that differ only in quoting or spacing."""
    script = parse(command)
    if script.error:
        return command
    form: list[Hashable] = []
    for token in sorted(script.tokens, key=lambda token: (token.start, -token.end)):
        if token.role is not Role.SYNTAX:
            form.append(_form(token))
        elif token.value not in ("\n", ";"):
            form.append((token.value.strip(),))
        elif form and form[-1] not in _OPEN_ENDED:
            form.append((";",))
    return tuple(form[:-1] if form[-1:] == [(";",)] else form)


def _form(token: Token) -> Hashable:
    if token.literal and token.role is not Role.ASSIGNMENT:
        return token.value
    runs: list[Hashable] = [token.role.name]
    text = ""
    for piece in token.pieces:
        if piece.kind is PieceKind.TEXT:
            text += piece.text
            continue
        source = str(len(piece.commands)) if piece.kind in _NESTED else piece.text
        if piece.names and source == "${" + piece.names[0] + "}":
            source = "$" + piece.names[0]
        # Quotes around an expansion decide whether it is split, so they are not only style.
        runs.append((text, piece.kind.name, source, piece.quote == BARE))
        text = ""
    return (*runs, text)
