"""What Kata adds to a terminal step as it is issued, so that its exit code can be believed."""

from dataclasses import replace

from ..model.run import Action
from ..model.spec import Spec

_TERMINAL_S, _LONGEST_TERMINAL_S = 180, 600  # Hermes's own limits for a command


def as_issued(spec: Spec, action: Action) -> Action:
    """Return the call that the host is given for an action."""
    if action.tool != "terminal" or action.args.get("background"):
        return action
    args = dict(action.args)
    # Over its longest timeout, the terminal refuses a command or does not wait for it.
    asked = args.get("timeout")
    given = asked if isinstance(asked, int | float) else _TERMINAL_S
    if (wanted := min(_LONGEST_TERMINAL_S, max(given, action.timeout_s))) != given:
        args["timeout"] = wanted
    return replace(action, args=args)
