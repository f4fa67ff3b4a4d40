"""A value does not change what a command means: an empty name, or a path for a branch."""

from collections.abc import Iterator
from shlex import quote

from ..effects import shell_argument
from ..effects.meanings import Filled, changed_meanings
from ..model.history import Args
from .case import Case, Concern, Finding
from .disk import Disk
from .origins import UNKNOWN


def check(case: Case) -> Iterator[Finding]:
    name = shell_argument(case.action.tool)
    if not (name and case.action.flows and case.is_sink):
        return
    filled = Filled(_command(case.known_args, name), _command(case.template, name), UNKNOWN)
    for reason in changed_meanings(filled, Disk(case.surroundings.folder())):
        yield Finding(Concern.CHANGED_MEANING, f"a value {reason}")


def _command(args: Args, name: str) -> str:
    """With its `workdir` as a `cd`, so that one reading covers both."""
    return f"cd {quote(str(args.get('workdir', '.')))}\n{args[name]}"
