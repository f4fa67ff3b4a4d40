"""Compares today's tools with a version's pins: the digests of the schemas that it was made for."""

from collections.abc import Mapping, Sequence

from ...model.history import Example, Json
from ...model.spec import Spec
from ...redaction.capture import digest, schema_digest
from ..profile import Catalog

Pins = Mapping[str, Mapping[str, str]]


def pin(schema: Json) -> dict[str, str]:
    return {"schema": schema_digest(schema), "description": digest(schema)}


def pins_today(catalog: Catalog | None, spec: Spec, pins: Pins) -> Pins:
    schemas = {tool: catalog and catalog.peek(tool) for tool in spec.tools}
    return {**pins, **{tool: pin(schema) for tool, schema in schemas.items() if schema}}


def changed_tools(catalog: Catalog | None, pins: Pins) -> list[str]:
    """Return the tools that have another schema or are gone. One not loaded yet is neither."""
    if catalog is None:
        return []
    schemas = {tool: catalog.peek(tool) for tool in pins}
    return [
        tool
        for tool, now in schemas.items()
        if (schema_digest(now) != pins[tool]["schema"] if now else catalog.is_gone(tool))
    ]


def redescribed(catalog: Catalog | None, pins: Pins) -> list[str]:
    """Return the MCP tools whose description changed. Hermes may reword its own tools freely."""
    schemas = {tool: catalog and catalog.peek(tool) for tool in pins if tool.startswith("mcp_")}
    return [
        tool for tool, now in schemas.items() if now and digest(now) != pins[tool]["description"]
    ]


def is_missing(catalog: Catalog, tool: str, *, connect: bool = False) -> bool:
    """Return whether a tool is known to be missing. For an MCP tool that takes `connect`."""
    return catalog.find(tool, connect=connect) is None and (connect or not tool.startswith("mcp_"))


def tool_problem(
    catalog: Catalog, spec: Spec, tool: str, examples: Sequence[Example] = (), connect: bool = False
) -> str | None:
    """Return why this Hermes could not make the kata's calls to a tool, or None."""
    if is_missing(catalog, tool, connect=connect):
        return f"this Hermes has no tool named {tool}"
    return misfit(catalog.peek(tool) or {}, spec, tool, examples)


def misfit(schema: Json, spec: Spec, tool: str, examples: Sequence[Example]) -> str | None:
    """Return why this schema would refuse the kata's calls or its examples', or None."""
    parameters = schema.get("parameters") or {}
    known = parameters.get("properties") or {}
    steps = [step.args for step in spec.steps if step.tool == tool]
    for args in steps:
        if missing := [name for name in parameters.get("required") or () if name not in args]:
            return f"{tool} now needs the argument {missing[0]}"
        extra = [name for name in args if name not in known]
        if extra and known and not parameters.get("additionalProperties"):
            return f"{tool} takes no argument named {extra[0]}"
    given = [pair for args in steps for pair in args.items()]
    names = {name for name, _ in given}
    values = [(name, one.literal) for name, one in given if one.is_constant]
    recorded = [call for example in examples for call in example.calls if call.tool == tool]
    values += [pair for call in recorded for pair in call.args.items()]
    for name, value in values:
        if name in names and not _takes(known.get(name), value):
            return f"{tool} no longer takes such a value for {name}"
    return None


def _takes(schema: Json, value: Json) -> bool:
    """Return whether Hermes would take the value. It reads "5" as a number; a union takes any."""
    from ...templating.inputs import TYPES, conformed  # here, as every turn reads this module

    if value is None or not isinstance(schema, dict) or str(schema.get("type")) not in TYPES:
        return True
    try:
        conformed(value, {key: schema[key] for key in ("type", "enum") if key in schema}, "")
    except ValueError:
        return False
    return True
