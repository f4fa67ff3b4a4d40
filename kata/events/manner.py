"""Manner: the few ways to vary a call that cannot change what it does.

Each row names its tool or program. Whatever is not listed here is a value, so two calls that
differ in it are different calls.
"""

import re
from collections.abc import Collection, Iterator

from ..model.history import Args
from ..shell.invocations import Invocation, calls
from ..shell.parser import parse
from ..shell.programs import name_sets
from ..shell.syntax import Token, remembered

# Arguments that say how long a tool may take, or how much of its answer is shown at once.
ARGUMENTS = name_sets(
    {
        "terminal": "timeout pty notify_on_complete",
        "read_file, search_files": "limit offset",
        "web_search": "limit",
    }
)
# To give one of these is the same as to leave the argument out.
DEFAULTS: dict[str, Args] = {"terminal": {"background": False}}
# Options that say how long a program may take, or how much it prints on the way.
OPTIONS = name_sets(
    {
        "curl": "-s -S --silent --show-error --no-progress-meter -m --max-time --connect-timeout",
        "wget": "-q --quiet",
        "git commit, git fetch, git pull, git push": "-q --quiet",
        "make": "-s --silent",
        "ruff check": "-q --quiet",
        "terraform plan": "-no-color -input",
        "pytest": "-q -v -x --quiet --verbose --exitfirst --tb --color --no-header",
    }
)
# Operands that name what the program takes anyway, when they are its only one.
IMPLIED_OPERANDS = name_sets({"pytest": ". ./ test test/ tests tests/", "ruff check": ". ./"})

_VENV = r"(?:[\w./~$-]*/)?\.?venv/bin/"
_PYTHON = rf"(?:{_VENV}|/usr/bin/)?python3?"
_THEN = r" *(?:&&|;|\n)\s*"
_DISPLAY_SETTING = r"(?:PYTHONUNBUFFERED|PYTHONIOENCODING|NO_COLOR|PAGER|GIT_PAGER|TERM)=[\w-]*"
_SCRIPT_OR_TESTS = (
    rf"(?:{_DISPLAY_SETTING} +)*(?:{_PYTHON} +(?:-u +)?\S+\.py|(?:{_PYTHON} +-m +)?pytest)\b"
)
# Ways to begin a command, each with its plainest form. They apply in this order.
_OPENINGS = tuple(
    (re.compile(pattern), plainest)
    for pattern, plainest in (
        (rf"set(?: -[eux]+| -[eux]*o pipefail)+{_THEN}", ""),
        (rf"(?:source|\.) +(?:~|\$HOME)/\.(?:bashrc|bash_profile|profile|zshrc){_THEN}", ""),
        (rf"export {_DISPLAY_SETTING}{_THEN}", ""),
        (rf"(?:source|\.) +{_VENV}activate{_THEN}(?={_SCRIPT_OR_TESTS})", ""),
        (rf"(?:{_DISPLAY_SETTING} +)+(?=[\w./~])", ""),
        (rf"{_PYTHON} +-m +(?=(?:pytest|mypy|ruff)(?: |\Z))", ""),
        (rf"{_PYTHON} +(?:-u +)?(?=\S+\.py\b)|python3 +", "python "),
        (r"make +-j *\d+ +", "make "),
    )
)
# Ways to end a command that only show its output or its exit code. `| tail -1` picks a value.
_SHOWING = re.compile(
    r"(?:(?<![|\\])\| *(?:(?:head|tail)(?: +-n? *(?!1\b)\d+)?|cat|jq +\.|python3? -m json\.tool)"
    r"|[;\n] *echo [\w \"':=]*\$\?[\"']?) *\Z"
)
_SHOWING_CHARS = 100  # from the end of a command; no way of showing is longer
_SHORT_OPTIONS = re.compile(r"-[A-Za-z]{2,}")


def is_manner(tool: str, argument: str) -> bool:
    return argument in ARGUMENTS.get(tool, ())


def without_manner(tool: str, args: Args) -> Args:
    """Return the arguments that say what the call does."""
    defaults = DEFAULTS.get(tool, {})
    return {
        name: value
        for name, value in args.items()
        if not is_manner(tool, name) and not (name in defaults and value is defaults[name])
    }


@remembered
def plainest(command: str) -> str:
    """Return the command as it reads without manner. It is for comparing, not running."""
    text = without_showing(command)
    for pattern, plain in _OPENINGS:
        if opening := pattern.match(text):
            text = plain + text[opening.end() :]
    edits = [edit for call in calls(text).own for edit in _option_edits(call)]
    for word, replacement in sorted(edits, key=lambda edit: -edit[0].start):
        text = text[: word.start] + replacement + text[word.end :]
    return text if text.strip() else command


def without_showing(command: str) -> str:
    """Return the command without a closing `| tail -5` or `; echo $?`, which hide its failure."""
    while ending := _SHOWING.search(command, max(1, len(command) - _SHOWING_CHARS)):
        shorter = command[: ending.start()].rstrip()
        if parse(shorter).error:  # the ending stood inside quotes
            break
        command = shorter
    return command


def _option_edits(call: Invocation) -> Iterator[tuple[Token, str]]:
    """Yield each word of the call that holds manner, with the text that is left of it."""
    options, arguments = OPTIONS.get(call.key), call.arguments
    if not options:
        return
    if len(arguments.operands) == 1 and arguments.texts[0] in IMPLIED_OPERANDS.get(call.key, ()):
        yield arguments.operands[0], ""
    values = {option.token for option in arguments.options if option.value and not option.offset}
    for word, following in zip(call.words[1:], [*call.words[2:], None], strict=False):
        if word in values or word in arguments.operands or not word.literal:
            continue
        if word.value.partition("=")[0] in options:
            yield word, ""
            if following in values:
                yield following, ""
        elif _SHORT_OPTIONS.fullmatch(word.value):
            yield word, _without_letters(word.value, options, arguments.valued)


def _without_letters(cluster: str, manner: Collection[str], valued: Collection[str]) -> str:
    """Return `-fL` for curl's `-fsSL`. What follows a letter that takes a value is that value."""
    letters = cluster[1:]
    end = next((at for at, letter in enumerate(letters) if f"-{letter}" in valued), len(letters))
    kept = "".join(letter for letter in letters[:end] if f"-{letter}" not in manner) + letters[end:]
    if not kept:
        return ""
    return f"-{kept}" if valued else cluster  # which letters take a value is known only for some
