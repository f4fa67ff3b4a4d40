"""Checks, for `doctor`, that this Hermes has what Kata needs and has loaded all of Kata."""

from collections.abc import Iterator
from pathlib import Path

from ..service.status.condition import Diagnosis
from .context import HOOKS, ISOLATED, is_isolated, optional

_NEEDED = (
    ("tools.registry", "registry"),
    ("tools.thread_context", "propagate_context_to_thread"),
    ("tools.interrupt", "set_interrupt"),
    ("tools.approval", "request_tool_approval"),
    ("hermes_cli.plugins", "invoke_hook"),
)
_UPDATE = "Use Hermes 0.19 or newer, and the newest Kata."


def diagnose() -> Iterator[Diagnosis]:
    hermes = f"Hermes {optional('hermes_cli', '__version__') or 'of unknown version'}"
    if is_isolated():
        cause, _, fix = ISOLATED.partition(". ")
        yield Diagnosis("host", cause, f"{fix}.")
        return
    if lacking := [f"{module}.{name}" for module, name in _NEEDED if not optional(module, name)]:
        yield Diagnosis("host", f"{hermes} lacks {', '.join(lacking)}", _UPDATE)
    else:
        yield Diagnosis("host", f"{hermes} has all that Kata needs")
    if silent := [hook for hook in HOOKS if not _is_called(hook)]:
        yield Diagnosis("hooks", f"Hermes will not call {', '.join(silent)}", _UPDATE)
    else:
        yield Diagnosis("hooks", "all are registered")
    yield _dashboard()


def _is_called(hook: str) -> bool:
    """Return whether Hermes knows the hook and has a callback for it, as far as it will say."""
    known = optional("hermes_cli.plugins", "VALID_HOOKS")
    has_hook = optional("hermes_cli.plugins", "has_hook")
    return (not known or hook in known) and (not has_hook or has_hook(hook))


def _dashboard() -> Diagnosis:
    root = Path(__file__).parents[2]
    if not (root / "plugin.yaml").is_file():
        return Diagnosis(
            "dashboard",
            "no tab, as Kata is installed as a wheel; `hermes plugins install` gives it one",
        )
    if not (root / "dashboard" / "manifest.json").is_file():
        return Diagnosis("dashboard", "the tab's files are missing", "Install Kata again.")
    if not optional("fastapi", "APIRouter"):
        fix = "Install Hermes with its web extra."
        return Diagnosis("dashboard", f"no tab until Hermes can serve it. {fix}")
    return Diagnosis("dashboard", "`hermes dashboard` has the Kata tab")
