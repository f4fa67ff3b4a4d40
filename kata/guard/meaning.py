"""A value does not change what a command means: an empty name, or a path for a branch."""

from collections.abc import Iterator
from shlex import quote

from ..effects import shell_argument
from ..effects.meanings import Filled, changed_meanings, widened_path
from ..effects.tool_rules import FILE_TOOLS
from ..model.history import Args
from ..model.spec import Effect
from .case import Case, Concern, Finding
from .disk import Disk
from .origins import UNKNOWN


def check(case: Case) -> Iterator[Finding]:
    for reason in _reasons(case) if case.action.flows and case.is_sink else ():
        yield Finding(Concern.CHANGED_MEANING, f"a value {reason}")


def _reasons(case: Case) -> Iterator[str]:
    tool, args = case.action.tool, case.known_args
    if name := shell_argument(tool):
        filled = Filled(_command(args, name), _command(case.template, name), UNKNOWN)
        yield from changed_meanings(filled, Disk(case.surroundings.folder()))
    elif case.effect is not Effect.READ and tool not in FILE_TOOLS:  # those take no folder
        for name, template in case.template.items():
            if isinstance(template, str) and isinstance(text := args.get(name), str):
                yield from widened_path(text, template, UNKNOWN)


def _command(args: Args, name: str) -> str:
    """With its `workdir` as a `cd`, so that one reading covers both."""
    return f"cd {quote(str(args.get('workdir', '.')))}\n{args[name]}"
