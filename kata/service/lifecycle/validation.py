"""Validates a version against this profile's settings and this host's tools."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

from ...model.history import Example
from ...model.spec import Effect, Rules
from ...settings import Settings
from ...store.katas import Version
from ...validator import validate
from ..profile import Profile
from .pins import tool_problem

Checks = Sequence[Mapping[str, str]]
_ENOUGH_EXAMPLES = 3  # to check a mined version again, after `forget` has erased others


def tool_effects(settings: Settings) -> dict[str, Effect]:
    """Return the owner's `tool_effects` setting, with typed effects."""
    return {glob: Effect(effect) for glob, effect in settings.tool_effects.items()}


def rules(settings: Settings) -> Rules:
    """Return the settings that the miner and the validator go by."""
    return Rules(
        settings.min_support, settings.min_confidence, settings.max_steps, tool_effects(settings)
    )


def checked(
    profile: Profile, version: Version, examples: Sequence[Example], *, connect: bool = False
) -> Checks:
    """Run the checks and return their results. Those that lack their examples are skipped.

    Only `connect` starts MCP servers to see their tools.
    """
    catalog = profile.catalog

    def problem(tool: str) -> str | None:
        return tool_problem(catalog, version.spec, tool, examples, connect) if catalog else None

    has_its_examples = len(examples) >= min(version.evidence.support, _ENOUGH_EXAMPLES)
    results = validate(
        version.spec,
        tuple(examples),
        problem if catalog else None,
        rules(profile.settings()),
        mined=version.origin == "mined" and has_its_examples,
    )
    return [asdict(check) for check in results]


def failures(checks: Checks, *ignored: str) -> str:
    """Return the failed checks as one text, which is empty if none failed."""
    failed = (c for c in checks if c["status"] == "fail" and c["name"] not in ignored)
    return "; ".join(f"{check['name']}: {check['detail']}" for check in failed)
