"""Where a call's code comes from, other than its own text: files, operands and variables."""

import re
from fnmatch import translate
from functools import cache
from posixpath import basename

from . import programs
from .calls import Call
from .syntax import Token


def scripts(call: Call) -> list[Token]:
    """The words that name a file which the call executes."""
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


def is_code_variable(name: str) -> bool:
    # Lower case is for a script's own variables, but for a few that programs also read.
    is_read = name.isupper() or name.endswith("_proxy") or name.startswith("npm_")
    return is_read and _code_variables().match(name[:200].upper()) is not None


@cache
def _code_variables() -> re.Pattern[str]:
    return re.compile("|".join(map(translate, programs.CODE_VARIABLES)))
