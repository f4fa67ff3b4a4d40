"""Takes the owner's home folder out of a kata file, and puts the reader's own in its place.

An export says under `home` what stands for the folder: `~`, or `~~` if the kata has a `~` of its
own, as in `ssh host 'ls ~'`. So an import changes exactly what the export did, even inside quotes.
"""

import os
import re
from collections.abc import Iterator
from copy import deepcopy

from ...model.errors import InvalidError
from ...model.history import Json
from ...shell.quoting import quoted_after

KEY = "home"
_TILDE = "~"


def without_home(document: Json) -> Json:
    """Return a kata file with a sign in place of this user's home folder, wherever it stands."""
    home = os.path.expanduser(_TILDE).rstrip("/\\")
    spellings = {home, os.path.realpath(home), home.replace("\\", "/"), home.replace(" ", "\\ ")}
    sign = _TILDE
    while any(_as_folder(sign).search(text) for text in _texts(document)):
        sign += _TILDE
    homes = _as_folder(*spellings)
    if not home or not any(homes.search(text) for text in _texts(document)):
        return document
    return {**_replaced(document, homes, sign), KEY: sign}


def with_home(document: Json) -> Json:
    """Return a kata file with this user's home folder wherever the export put its sign."""
    if KEY not in document:
        return document
    sign, home = document[KEY], os.path.expanduser(_TILDE)
    if not isinstance(sign, str) or set(sign) != {_TILDE}:
        raise InvalidError(f'{KEY} must be "~", as `export` writes it. Correct it, or remove it.')
    signs = _as_folder(sign)
    rest = {key: deepcopy(value) for key, value in document.items() if key != KEY}
    steps = rest["steps"] if isinstance(rest.get("steps"), list) else []
    for args in (step.get("args") for step in steps if isinstance(step, dict)):
        if isinstance(args, dict) and isinstance(args.get("command"), dict):
            args["command"] = _quoted_in(args["command"], signs, home)
    return _replaced(rest, signs, home)


def _quoted_in(command: Json, signs: re.Pattern[str], home: str) -> Json:
    """Put the folder into a command, quoted for each place, since its name may hold a blank."""
    source = command.get("shell", [command.get("constant")])
    parts, before = [], ""
    for part in source if isinstance(source, list) else ():
        if isinstance(part, str):
            part, *pieces = signs.split(part)
            for piece in pieces:
                part += quoted_after(before + part, home) + piece
            before += part
        parts.append(part)
    if not before:
        return command
    return {**command, "shell": parts} if "shell" in command else {**command, "constant": parts[0]}


def _as_folder(*spellings: str) -> re.Pattern[str]:
    """Match any of the spellings as a whole path or the start of one, and not inside another."""
    longest_first = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    return re.compile(rf"(?:(?<![\w.~-])|(?<=\s-\w))(?:{longest_first})(?![\w~-]|\.\w)")


def _texts(value: Json) -> Iterator[str]:
    if isinstance(value, dict):
        yield from _texts([*value, *value.values()])
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)
    elif isinstance(value, str):
        yield value


def _replaced(value: Json, pattern: re.Pattern[str], text: str) -> Json:
    if isinstance(value, dict):
        return dict(_replaced([list(pair) for pair in value.items()], pattern, text))
    if isinstance(value, list):
        return [_replaced(item, pattern, text) for item in value]
    return pattern.sub(lambda _: text, value) if isinstance(value, str) else value
