"""The effect of a tool call, and which of its arguments are code."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from types import MappingProxyType

from ..model.spec import Effect, worst
from ..shell.cache import remembered
from ..shell.calls import calls
from ..shell.code import scripts
from . import tool_rules as rules
from .command_effects import command_effect
from .files import normal, with_folders


def classify(
    tool: str, args: Mapping[str, object], overrides: Mapping[str, Effect] = MappingProxyType({})
) -> Effect:
    """Overrides win: the tool's exact name first, then the first glob that matches."""
    for glob in (tool, *overrides):
        if glob in overrides and (glob == tool or fnmatchcase(tool, glob)):
            return overrides[glob]
    raised = [e for name, e in rules.RAISING_ARGUMENTS.get(tool, {}).items() if args.get(name)]
    return worst([_own_effect(tool, args), *raised])


def _own_effect(tool: str, args: Mapping[str, object]) -> Effect:
    if name := shell_argument(tool):
        command = args.get(name)
        return command_effect(command) if isinstance(command, str) else Effect.UNKNOWN
    action = args.get("action")
    if isinstance(action, str) and action in rules.READ_ACTIONS.get(tool, ()):
        return Effect.READ
    return rules.EFFECTS.get(tool, Effect.UNKNOWN)


def shell_argument(tool: str) -> str | None:
    """The name of the argument that a shell runs."""
    return rules.SHELL_ARGUMENTS.get(tool)


def code_arguments(tool: str) -> tuple[str, ...]:
    """The names of the arguments that something other than a shell runs."""
    return rules.CODE_ARGUMENTS.get(tool, ())


@remembered
def scripts_run(command: str) -> tuple[str, ...]:
    """The files that a command executes, as normalised paths with `cd` followed."""
    placed = with_folders(calls(command).calls, ".")
    # What follows `::` names a test inside the file.
    found = (
        normal(word.value.partition("::")[0], folder)
        for call, folder in placed
        for word in scripts(call)
    )
    return tuple(dict.fromkeys(found))
