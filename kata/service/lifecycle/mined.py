"""What the miner found, as a version that can be offered."""

from collections.abc import Sequence

from ...miner.findings import Finding
from ...model.history import Example
from ...store import turns
from ...store.database import Db
from ...store.katas import Evidence
from ..profile import Profile
from . import versions
from .pins import Pins, pin

ACTOR = "kata"  # in the audit log, for what Kata does unasked


def drafted(profile: Profile, origin: str, finding: Finding) -> versions.Draft:
    assert finding.spec
    with profile.store.read() as db:
        pins = _recorded_pins(db, finding.examples)
    return versions.draft(profile, origin, finding.spec, evidence(finding), finding.examples, pins)


def evidence(found: Finding) -> Evidence:
    return Evidence(
        found.support, found.fit, found.confidence, found.baseline, found.follow_through
    )


def _recorded_pins(db: Db, examples: Sequence[Example]) -> Pins:
    digests = {c.tool: c.schema for e in reversed(examples) for c in e.calls if c.schema}
    schemas = {tool: turns.schema(db, digest) for tool, digest in digests.items()}
    return {tool: pin(schema) for tool, schema in schemas.items() if schema}
