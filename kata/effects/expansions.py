"""Works out what a variable or a substitution may hold, before the command runs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from ..shell import programs
from ..shell.invocations import Invocation
from ..shell.syntax import BARE, Command, Piece, PieceKind, Token
from . import command_rules as rules

_MOST_VALUES = 16


class Expansions:
    """The variables that a command sets, and the calls that each simple command makes."""

    def __init__(self, calls: Sequence[Invocation]) -> None:
        self.bound: dict[str, list[Token]] = defaultdict(list)
        self.calls: dict[Command, list[Invocation]] = defaultdict(list)
        self._was_read: set[str] = set()
        self._plain_names: dict[str, bool] = {}
        self._feeds_names: dict[Command, bool] = {}
        for call in calls:
            self.calls[call.command].append(call)
            # A prefix such as `X=1 cmd $X` does not reach its own command's words.
            own = [] if call.command.words else call.command.bindings
            for name, token in (*own, *call.settings):
                self.bound[name].append(token)
            if call.program in ("read", "mapfile", "readarray", "getopts", "printf"):
                self._was_read.update(word.value for word in call.words)

    def of(self, commands: Iterable[Command]) -> list[Invocation]:
        """Return the calls that these simple commands make."""
        return [call for command in commands for call in self.calls.get(command, ())]

    def values(self, name: str) -> list[str]:
        """Return the texts that the command assigns to a variable."""
        tokens = self.bound.get(name, [])[:_MOST_VALUES]
        return [_assigned(token) for token in tokens]

    def producers(self, name: str, call: Invocation) -> list[Invocation]:
        """Return the calls whose output a variable holds, nearest first."""
        if name in self._was_read:
            return self.of(call.command.upstream)
        return self.of(c for token in self.bound.get(name, [])[-1:] for c in token.commands[::-1])

    def may_add_options(self, call: Invocation) -> bool:
        """Say whether an expansion among the call's words could turn out to be an option."""
        arguments = call.arguments
        values = {option.token for option in arguments.options if option.value is not None}
        wrapper = programs.WRAPPERS.get(call.key)
        operands = arguments.operands[: wrapper.skip] if wrapper else arguments.operands
        for word in dict.fromkeys([*operands, *(option.token for option in arguments.options)]):
            if word.literal or word in arguments.protected:
                continue
            unsure = [piece for piece in word.expansions if not self._gives_no_option(piece, call)]
            if call.program in programs.DECLARERS and word.pieces[0].text.endswith("="):
                continue
            leads = word.pieces[0] in unsure or word.value.startswith(("-", "{-", "{,"))
            if (leads and word not in values) or any(piece.quote == BARE for piece in unsure):
                return True
            if word.value.startswith("{") and ",-" in word.value:
                return True
        return False

    def may_be_many(self, word: Token) -> bool:
        splits = (PieceKind.GLOB, PieceKind.VARIABLE, PieceKind.COMMAND, PieceKind.SUPPLIED)
        return any(piece.kind in splits and piece.quote == BARE for piece in word.pieces)

    def carries_data(self, word: Token) -> bool:
        """Say whether the word holds anything that is not spelled out in the command."""
        return any(
            piece.kind is not PieceKind.VARIABLE or not self._is_plain(piece)
            for piece in word.expansions
        )

    def _gives_no_option(self, piece: Piece, call: Invocation) -> bool:
        if piece.kind is PieceKind.VARIABLE:
            name = piece.text.strip("${}")
            return name in rules.PLAIN_VARIABLES - self.bound.keys() or self._is_plain(piece)
        if piece.kind is PieceKind.COMMAND:
            return self._lists_names(piece.commands)
        is_from_xargs = any(outer.program == "xargs" for outer in call.ancestors)
        if piece.kind is not PieceKind.SUPPLIED or not is_from_xargs:
            return True
        if call.command not in self._feeds_names:
            self._feeds_names[call.command] = self._lists_names(call.command.upstream)
        return self._feeds_names[call.command]

    def _is_plain(self, piece: Piece) -> bool:
        """Say whether the command sets this variable, and only to single words with no dash."""
        name = piece.text.strip("${}")
        if name not in self._plain_names:
            tokens = [] if name in self._was_read else self.bound.get(name, [])
            self._plain_names[name] = bool(tokens) and not any(
                token.expansions or _assigned(token).startswith("-") or " -" in token.value
                for token in tokens
            )
        return self._plain_names[name]

    def _lists_names(self, commands: Sequence[Command]) -> bool:
        """Say whether these commands print only names, such as those of files."""
        found = self.of(commands)
        sources = [
            call
            for call in found
            if call.key not in rules.PASSES_NAMES_ON or call.arguments.has(("-l", "--files"))
        ]
        return bool(sources) and all(call.key in rules.PRINTS_NAMES for call in found)


def _assigned(token: Token) -> str:
    return token.value.partition("=")[2] if "=" in token.value else token.value
