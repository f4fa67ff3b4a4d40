"""Sorts a program's arguments into subcommands, options and operands."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from . import programs
from .syntax import Token

_NONE: frozenset[str] = frozenset()
_LONGEST_CLUSTER = 40


class Option(NamedTuple):
    """`token` holds the value, from `offset` on. With no value, it is the option's own word."""

    name: str
    value: str | None
    token: Token
    offset: int = 0


class Arguments:
    """A program's arguments, read as that program would read them."""

    __slots__ = ("key", "operands", "options", "protected", "subcommands", "uncertain", "valued")

    def __init__(self, program: str, words: Sequence[Token]) -> None:
        self.key = program  # The program and its subcommands, as in "git stash list".
        self.subcommands: list[Token] = []
        self.options: list[Option] = []
        self.operands: list[Token] = []
        self.protected: Collection[Token] = ()  # The words after `--`.
        self.uncertain = False  # An option was not understood, and may hide what follows it.
        self.valued = programs.VALUED.get(program, _NONE)
        self._read(program, _with_dash(words) if program == "tar" else words)

    def has(self, names: Collection[str]) -> bool:
        return bool(self.options) and any(option.name in names for option in self.options)

    def given(self, names: Collection[str]) -> list[Option]:
        """Return the options with these names that have a value."""
        return [o for o in self.options if o.name in names and o.value is not None]

    def values(self, *names: str) -> list[str]:
        return [option.value or "" for option in self.given(names)]

    @property
    def texts(self) -> list[str]:
        return [operand.value for operand in self.operands]

    @property
    def keys(self) -> list[str]:
        """Return the key and its parents, longest first."""
        if not self.subcommands:
            return [self.key]
        parts = self.key.split(" ")
        return [" ".join(parts[:count]) for count in range(len(parts), 0, -1)]

    def _read(self, program: str, words: Sequence[Token]) -> None:
        index = 0
        while index < len(words):
            word = words[index]
            index += 1
            if word.value == "--":
                self.protected = frozenset(words[index:])
                break
            if word.value.startswith("-") and word.value != "-":
                following = words[index] if index < len(words) else None
                index += self._option(word, following, program in programs.ONE_DASH)
                if self.options[-1].name in ("-c", "-m") and program == "python":
                    break
            elif not self.operands and self._wants_subcommand(program):
                self._subcommand(program, word)
            else:
                self.operands.append(word)
                if self._ends_options(program):
                    break
        self.operands += words[index:]

    def _wants_subcommand(self, program: str) -> bool:
        if depth := programs.CLOUD_DEPTH.get(program):
            verb = self.key.rpartition(" ")[2] in programs.CLOUD_VERBS
            return len(self.subcommands) < depth and not verb
        return self.key in programs.SUBCOMMANDS

    def _subcommand(self, program: str, word: Token) -> None:
        self.uncertain |= any(
            option.value is None and option.name not in programs.SWITCHES for option in self.options
        )
        name = word.value.lower() if program == "redis-cli" else word.value
        self.key += " " + (name.replace(" ", "_") or "_")
        self.subcommands.append(word)
        # Git's own options end at its subcommand, where the same letters mean other things.
        inherited = _NONE if program == "git" and len(self.subcommands) == 1 else self.valued
        self.valued = inherited | programs.VALUED.get(self.key, _NONE)

    def _ends_options(self, program: str) -> bool:
        if wrapper := programs.WRAPPERS.get(self.key):
            return len(self.operands) > wrapper.skip
        return program in programs.INTERPRETERS or program in programs.OPTIONS_FIRST

    def _option(self, word: Token, following: Token | None, one_dash: bool) -> int:
        """Record the options in a word, and return how many further words they took."""
        text = word.value
        if one_dash or text.startswith("--"):
            name, equals, value = text.partition("=")
            if equals:
                self.options.append(Option(name, value, word, len(name) + 1))
                return 0
        else:
            for index in range(1, len(text)):
                name = "-" + text[index]
                if index + 1 == len(text) or index > _LONGEST_CLUSTER:
                    break
                if name in self.valued or (self.key, name) in programs.ATTACHED:
                    self.options.append(Option(name, text[index + 1 :], word, index + 1))
                    return 0
                self.options.append(Option(name, None, word))
            self.uncertain |= index > _LONGEST_CLUSTER and " " not in text
        if following and name in self.valued:
            self.options.append(Option(name, following.value, following))
            return 1
        self.options.append(Option(name, None, word))
        return 0


def _with_dash(words: Sequence[Token]) -> Sequence[Token]:
    """Read the first word of `tar czf` as options."""
    if not words or not words[0].value.isalpha():
        return words
    letters = words[0].value
    if "f" in letters:  # it takes the next word, so it must come last
        letters = letters.replace("f", "") + "f"
    return [Token("-" + letters, words[0].start, words[0].end), *words[1:]]
