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


def tool_effects(settings: Settings) -> dict[str, Effect]:
    return {glob: Effect(effect) for glob, effect in settings.tool_effects.items()}


def rules(settings: Settings) -> Rules:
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

    results = validate(
        version.spec,
        tuple(examples),
        problem if catalog else None,
        rules(profile.settings()),
        mined=version.origin == "mined" and len(examples) >= min(version.evidence.support, 3),
    )
    return [asdict(check) for check in results]


def failures(checks: Checks, *ignored: str) -> str:
    """Return the failed checks as one text, which is empty if none failed."""
    failed = (c for c in checks if c["status"] == "fail" and c["name"] not in ignored)
    return "; ".join(f"{check['name']}: {check['detail']}" for check in failed)
