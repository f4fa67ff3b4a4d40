"""Finds a kata and its versions, and stores a draft as a new kata or as a next version."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from itertools import count

from ...model.errors import NotFoundError
from ...model.history import Example, Json
from ...model.spec import Spec
from ...model.text import one_line
from ...store import audit, katas, offers
from ...store.database import Db
from ...store.katas import Evidence, Kata, Version
from ...templating.edits import secrets_held
from ...templating.inputs import input_schema, schema_tokens
from ...templating.step_effects import with_effects
from ..profile import Profile
from . import validation
from .pins import Pins

PREFIX = "kata_"
# Names that would be taken for the id of a skill or a fact, or for another kata's tool.
RESERVED = re.compile(rf"[sf]\d+|{PREFIX}.*")
_ID_DIGITS = 17  # a longer number could overflow SQLite's integers
_ECHOED_CHARS = 80  # of a name that is not found
_STEM_CHARS = 54  # of a name that gets a number or a prefix, so that it stays a valid name


def find(db: Db, reference: str | int) -> Kata:
    """Return the kata with this id or name. A name may start with `kata_`."""
    text = str(reference).strip().lower().removeprefix("#").replace("-", "_")
    name = text.removeprefix(PREFIX)
    is_id = name.isascii() and name.isdigit() and len(name) <= _ID_DIGITS
    kata = katas.get(db, int(name)) if is_id else katas.named(db, name)
    if kata := kata or katas.to_be_named(db, name):
        return kata
    what = f"with id {name}" if is_id else f'named "{one_line(str(reference), _ECHOED_CHARS)}"'
    if close := get_close_matches(name[:_ECHOED_CHARS], katas.names(db), 1):
        raise NotFoundError(f"No kata {what}. Did you mean {close[0]}?")
    raise NotFoundError(f"No kata {what}.", hint="`list` shows them all.")


def version_of(db: Db, kata: Kata, number: int) -> Version:
    """Return the version with this number, or raise NotFoundError."""
    if version := katas.version(db, kata.id, number):
        return version
    kept = ", ".join(str(version.number) for version in katas.versions(db, kata.id))
    raise NotFoundError(f"{kata.name} has no version {number}. It has: {kept}.")


@dataclass(frozen=True, slots=True)
class Draft:
    """Holds a validated version that has no number yet."""

    version: Version
    examples: Sequence[Example]

    @property
    def faults(self) -> str:
        """Return why it cannot be stored. What the owner can mend only blocks its approval."""
        mendable = ["no_secrets"] if secrets_held(self.version.spec) else []
        return validation.failures(self.version.checks, "tools_available", *mendable)


def draft(
    profile: Profile,
    origin: str,
    spec: Spec,
    evidence: Evidence,
    examples: Sequence[Example],
    pins: Pins,
) -> Draft:
    """Return the spec as a validated draft, with its effects worked out for this profile."""
    spec = with_effects(spec, validation.tool_effects(profile.settings()))
    version = Version(0, profile.clock(), origin, spec, evidence, pins, ())
    return Draft(replace(version, checks=validation.checked(profile, version, examples)), examples)


def propose(db: Db, actor: str, new: Draft) -> Kata:
    """Store the draft as a new kata that waits for the owner."""
    kata = katas.create(db, _free_name(db, new.version.spec.name))
    return _add(db, actor, "proposed", kata, new, kata.name, "")


def revise(db: Db, actor: str, kata: Kata, new: Draft, why: str, name: str | None = None) -> Kata:
    """Store the draft as the waiting version. The version in use stays in use."""
    waiting = kata.pending and katas.version(db, kata.id, kata.pending)
    revised = _add(db, actor, "revised", kata, new, name or kata.name, why)
    is_mined_again = waiting and waiting.origin == new.version.origin == "mined"
    if waiting and is_mined_again and waiting.number not in kata.reviewed.values():
        katas.delete_version(db, kata.id, waiting.number)  # or each turn could leave one behind
    return revised


def _add(db: Db, actor: str, event: str, kata: Kata, new: Draft, name: str, why: str) -> Kata:
    number = katas.next_number(db, kata.id)
    version = replace(new.version, number=number, spec=replace(new.version.spec, name=name))
    save(db, kata, version)
    katas.save_examples(db, kata.id, number, new.examples)
    detail = {"version": number, "origin": version.origin, "reason": why}
    audit.append(db, version.created, actor, event, kata.id, detail)
    return katas.update(db, kata, pending=number)


def announce(db: Db, kata: Kata, news: str) -> None:
    """Leave the owner a notice about the kata."""
    offers.notify(db, kata.subject, f"{news} (/kata review {kata.id}).")


def save(db: Db, kata: Kata, version: Version) -> None:
    """Store a version, with all that is derived from it."""
    katas.save_version(db, kata.id, version, _summary(version), _tool(version.spec))


def _summary(version: Version) -> Json:
    spec = version.spec
    return {
        "description": spec.description,
        "support": version.evidence.support,
        "confidence": round(version.evidence.confidence, 2),
        "effect": spec.effect,
        "tools": spec.tools,
        "inputs": [parameter.name for parameter in spec.inputs],
        "job": spec.job_rule and spec.job_rule.job,
        "secrets": secrets_held(spec),
        "schema_tokens": schema_tokens(spec),
    }


def _tool(spec: Spec) -> Json:
    name = PREFIX + spec.name
    return {"name": name, "description": spec.description, "parameters": input_schema(spec)}


def _free_name(db: Db, wanted: str) -> str:
    taken = set(katas.names(db))
    wanted = f"do_{wanted[:_STEM_CHARS]}" if RESERVED.fullmatch(wanted) else wanted
    numbered = (f"{wanted[:_STEM_CHARS]}_{number}" for number in count(2))
    return wanted if wanted not in taken else next(n for n in numbered if n not in taken)
