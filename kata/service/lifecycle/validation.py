"""Validating a version against this profile's settings and this host's tools."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

from ...miner.findings import Rules
from ...model.history import Example, Json
from ...model.spec import Effect, Spec
from ...redaction.capture import digest, schema_digest
from ...settings import Settings
from ...store.katas import Version
from ...validator import validate
from ..profile import Catalog, Profile
from .drift import Pins, changed_tools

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
    """The twelve checks, but for those that need examples which `forget` has taken.

    Only `connect` starts MCP servers to see their tools.
    """
    catalog = profile.catalog

    def problem(tool: str) -> str | None:
        return tool_problem(catalog, version, tool, connect=connect) if catalog else None

    results = validate(
        version.spec,
        tuple(examples),
        problem if catalog else None,
        rules(profile.settings()),
        mined=version.origin == "mined" and len(examples) >= min(version.evidence.support, 3),
    )
    return [asdict(check) for check in results]


def failures(checks: Checks, *ignored: str) -> str:
    failed = (c for c in checks if c["status"] == "fail" and c["name"] not in ignored)
    return "; ".join(f"{check['name']}: {check['detail']}" for check in failed)


def is_missing(catalog: Catalog, tool: str, *, connect: bool = False) -> bool:
    """An MCP tool is not known to be missing until its servers were asked."""
    return catalog.find(tool, connect=connect) is None and (connect or not tool.startswith("mcp_"))


def tool_problem(catalog: Catalog, version: Version, tool: str, *, connect: bool) -> str | None:
    if is_missing(catalog, tool, connect=connect):
        return f"this Hermes has no tool named {tool}"
    if (schema := catalog.peek(tool)) is None:
        return None
    if tool not in version.pins:
        return _misfit(version.spec, tool, schema.get("parameters") or {})
    if tool in changed_tools(catalog, version.pins):
        return f"the schema of {tool} changed after the routine was recorded"
    return None


def _misfit(spec: Spec, tool: str, parameters: Json) -> str | None:
    """For calls that came without a schema: whether today's would accept them."""
    known = parameters.get("properties") or {}
    for step in (step for step in spec.steps if step.tool == tool):
        if missing := [name for name in parameters.get("required") or () if name not in step.args]:
            return f"{tool} now needs the argument {missing[0]}"
        extra = [name for name in step.args if name not in known]
        if extra and known and not parameters.get("additionalProperties"):
            return f"{tool} takes no argument named {extra[0]}"
    return None


def pin(schema: Json) -> dict[str, str]:
    return {"schema": schema_digest(schema), "description": digest(schema)}


def pins_today(catalog: Catalog | None, version: Version) -> Pins:
    schemas = {tool: catalog and catalog.peek(tool) for tool in version.spec.tools}
    return {**version.pins, **{tool: pin(schema) for tool, schema in schemas.items() if schema}}
