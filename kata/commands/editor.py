"""Handing a text to the owner's own editor."""

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from ..model.errors import InvalidError, KataError

_T = TypeVar("_T")


def through_editor(text: str, take: Callable[[Path], _T], retry: str) -> _T:
    """`take` is given the saved file. If it refuses, the file stays, for `retry` to read."""
    handle, name = tempfile.mkstemp(".json", "kata-")
    os.close(handle)
    path, before = Path(name), text.encode()
    path.write_bytes(before)
    try:
        _open(path)
        taken = take(path)
    except KataError as error:
        if path.exists() and path.read_bytes() != before:
            kept = f"Your text is kept. Correct it, then: {retry} {shlex.quote(name)}"
            raise InvalidError(f"{error}\n{kept}") from None
        path.unlink(missing_ok=True)
        raise
    path.unlink()
    return taken


def _open(path: Path) -> None:
    editor = os.environ.get("EDITOR") or os.environ.get("VISUAL") or "vi"
    try:  # the terminal is on stderr even where the answer is piped
        status = subprocess.call([*shlex.split(editor), str(path)], stdout=sys.__stderr__)
    except (OSError, ValueError) as error:
        raise InvalidError(f"Cannot start the editor {editor} ({error}). Set $EDITOR.") from None
    if status:
        raise InvalidError(f"{editor} ended with status {status}, so nothing was changed.")
