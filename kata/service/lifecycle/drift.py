"""Noticing that a tool under an active kata has changed. It runs in the agent's process."""

from collections.abc import Mapping

from ...redaction.capture import digest, schema_digest
from ...store import offers
from ..profile import Catalog, Profile
from .offering import WAIT_S

Pins = Mapping[str, Mapping[str, str]]


def changed_tools(catalog: Catalog | None, pins: Pins) -> list[str]:
    """A tool that this process has not loaded has not changed."""
    schemas = {tool: catalog and catalog.peek(tool) for tool in pins}
    return [t for t, now in schemas.items() if now and schema_digest(now) != pins[t]["schema"]]


def redescribed(catalog: Catalog | None, pins: Pins) -> list[str]:
    """Hermes rewords its own tools; only an MCP server's words are a stranger's."""
    schemas = {tool: catalog and catalog.peek(tool) for tool in pins if tool.startswith("mcp_")}
    return [t for t, now in schemas.items() if now and digest(now) != pins[t]["description"]]


def check_schemas(profile: Profile) -> None:
    with profile.store.read(WAIT_S) as db:
        pinned = offers.pins(db)
    for kata_id, pins in pinned.items():
        if changed_tools(profile.catalog, pins) or redescribed(profile.catalog, pins):
            from . import health  # here, because it brings the validator with it

            health.check_schema(profile, kata_id, pins)
