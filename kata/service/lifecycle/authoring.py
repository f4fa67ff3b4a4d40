"""Edits a kata. However much changes, the result is one new version that waits for approval."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ...events.prompts import SILENT
from ...miner.findings import step_heads
from ...miner.titles import titled
from ...model.errors import ConflictError, InvalidError
from ...model.history import Json
from ...model.rule import Limit
from ...model.spec import Spec
from ...model.text import code
from ...store import job_ticks, katas
from ...store.database import Db
from ...store.katas import Evidence, Kata, State, Version
from ...templating import edits
from ...templating.codec import spec_from_json, spec_to_json
from ...templating.edits import Subject
from ...templating.matching import match
from ..profile import Profile
from . import job_edits, sharing, transitions, versions
from .versions import find, version_of

_INTENT = re.compile(r"Use when asked to ([\w ]+)\. Runs ")


@dataclass(frozen=True, slots=True)
class Changes:
    """Holds what the owner asks for, at any door. The changes are made in this order."""

    document: Json = None  # a whole kata file, parsed or as text
    name: str | None = None
    description: str | None = None
    rename_input: Mapping[str, str] = field(default_factory=dict)
    make_input: Mapping[str, str] = field(default_factory=dict)
    default: Mapping[str, Json] = field(default_factory=dict)
    no_default: Sequence[str] = ()  # inputs that a caller must give again
    describe_input: Mapping[str, str] = field(default_factory=dict)
    secret: Sequence[str] = ()
    drop: Sequence[int] = ()  # counted from 1
    folder: str | None = None  # empty for the caller's
    as_learned: bool = False  # this and the rest are for a job's kata
    always_ask: bool = False
    wake_on: Sequence[str] = ()
    wake_if: Sequence[str] = ()
    reply: str | None = None
    silent: bool = False


def editable(
    profile: Profile, actor: str, reference: str, seen: int | None = None
) -> tuple[int, Json]:
    """Return the number of the version that an edit starts from, and its kata file."""
    with profile.store.read() as db:
        version = _base(db, actor, find(db, reference), seen)
    return version.number, sharing.document_of(version.spec)


def edit(
    profile: Profile, actor: str, reference: str, changes: Changes, seen: int | None = None
) -> Kata:
    """Save the changes as a waiting version. `seen` is the version that the owner has on screen."""
    with profile.store.read() as db:
        kata = find(db, reference)
        old = _base(db, actor, kata, seen)
        subject = Subject(old.spec, katas.examples(db, kata.id, old.number))
        every = katas.versions(db, kata.id)
        is_overruled = job_ticks.is_overruled(db, job_ticks.Of(kata.id, old.number))
    subject = _changed(subject, changes)
    spec = replace(subject.spec, name=transitions.valid_name(subject.spec.name))
    spec = job_edits.after_edit(profile, old.spec, spec, changes.reply)
    spec = spec_from_json(spec_to_json(spec))  # as strict as for a file
    if changes.description is None and spec.description == old.spec.description:
        spec = replace(spec, description=_description(old.spec, spec, every))
    # To give a limit again that a spot check has set aside is a change too.
    is_renewed = is_overruled and (changes.wake_on or changes.wake_if)
    if sharing.document_of(spec) == sharing.document_of(old.spec) and not is_renewed:
        raise InvalidError(
            f"That leaves {kata.name} as it is.", hint="`help edit` lists what can change."
        )
    is_rewritten = changes.document is not None or changes.folder is not None
    new = _draft(profile, old, replace(subject, spec=spec), is_rewritten)
    if new.faults:
        raise InvalidError(f"The edited kata fails {new.faults}. Nothing was changed.")
    with profile.store.write() as db:
        now = find(db, kata.id)
        if now.pending != kata.pending or now.status is State.REJECTED:
            raise ConflictError(f"{kata.name} changed just now. Review it again.")
        transitions.require_free(db, now, spec.name)
        now = versions.revise(db, actor, now, new, "the owner edited it", spec.name)
        return now if now.version else katas.update(db, now, name=spec.name)


def _changed(subject: Subject, changes: Changes) -> Subject:
    """Return the spec and its examples with every change made."""
    if changes.document is not None:
        subject = edits.rewrite(sharing.spec_in(changes.document), subject)
    if changes.name is not None:
        subject = subject.with_spec(name=changes.name)
    if changes.description is not None:
        subject = edits.reword(changes.description, subject)
    for change, pairs in (
        (edits.rename_input, changes.rename_input),
        (edits.make_input, changes.make_input),
        (edits.set_default, changes.default),
        (edits.describe_input, changes.describe_input),
    ):
        for name, value in pairs.items():
            subject = change(name, value, subject)
    for name in changes.no_default:
        if name in changes.default:
            raise InvalidError(f"The default of {code(name)} cannot be both set and removed.")
        subject = edits.remove_default(name, subject)
    if changes.secret:
        subject = edits.put_variables([name.removeprefix("$") for name in changes.secret], subject)
    if changes.drop:
        subject = edits.drop_steps({number - 1 for number in changes.drop}, subject)
    if changes.folder and not os.path.isdir(os.path.expanduser(changes.folder)):
        raise InvalidError(f"{code(changes.folder)} is not a folder. Check the path.")
    if changes.folder is not None:
        subject = edits.move(changes.folder, subject)
    if fields := _rule_fields(changes):
        subject = edits.change_rule(fields, subject)
    return subject


def _rule_fields(changes: Changes) -> dict[str, Json]:
    """Return the fields of a job's rule to change. Each wish clears those that it contradicts."""
    if changes.silent and changes.reply is not None:
        raise InvalidError("Kata cannot both reply and keep silent.", hint="Leave --silent out.")
    wished = {
        "wake_on": tuple(changes.wake_on),
        "wake_if": tuple(map(Limit.parse, changes.wake_if)),
        "reply": SILENT if changes.silent else changes.reply,
    }
    wished = {name: value for name, value in wished.items() if value not in ((), None)}
    if changes.always_ask and wished:
        raise InvalidError(
            "A kata that always asks the model needs no reply, limits or words to wake on.",
            hint="Give --always-ask alone.",
        )
    if not all(text.strip() for text in (*changes.wake_on, changes.reply) if text is not None):
        raise InvalidError(
            "A reply and a word to wake on need some text.", hint="--as-learned takes them back."
        )
    if changes.always_ask or changes.as_learned:
        wished = {"wake_on": (), "wake_if": (), "reply": None, **wished}
    return {**wished, "always_ask": changes.always_ask} if wished else {}


def _description(old: Spec, spec: Spec, every: Sequence[Version]) -> str:
    """Return the description for the edited steps. Kata's own follows them; a person's stays."""
    if spec.job_rule or (spec.steps, spec.folder) == (old.steps, old.folder):
        return old.description
    intent = found[1].split() if (found := _INTENT.match(old.description)) else []
    before, after = (titled(one, step_heads(one), intent)[1] for one in (old, spec))
    written = [one.spec.description for one in every if one.origin in ("mined", "learned")]
    return after if old.description in (before, *written) else old.description


def _base(db: Db, actor: str, kata: Kata, seen: int | None) -> Version:
    """Return the version that the owner has before them, never one that was mined since."""
    if kata.status is State.REJECTED:
        raise transitions.refusal(kata, "edited")
    if kata.pending and version_of(db, kata, kata.pending).origin != "mined":
        number = kata.pending
    else:
        number = kata.reviewed.get(actor) or kata.shown
    if seen and seen < number:
        raise ConflictError(f"{kata.name} has a newer version, {number}. Edit that one.")
    return version_of(db, kata, seen or number)


def _draft(profile: Profile, old: Version, subject: Subject, is_rewritten: bool) -> versions.Draft:
    """Draft the edited version, with those of the old one's examples that still fit it."""
    spec, evidence = subject.spec, old.evidence
    if spec.job_rule and (needed := [p.name for p in spec.inputs if p.required]):
        raise InvalidError(
            f"A job's tick gives no inputs, so {needed[0]} needs a default.",
            hint=f"Add --default {needed[0]}=VALUE.",
        )
    found = [(example, match(spec, example.calls)) for example in subject.examples]
    if is_rewritten:
        found = [(example, inputs) for example, inputs in found if inputs is not None]
        if len(found) < len(subject.examples):
            evidence = replace(evidence, support=len({one.conversation for one, _ in found}))
        evidence = evidence if found else Evidence()
    if len(spec.steps) != len(old.spec.steps):
        evidence = replace(evidence, baseline=None, follow_through=())
    examples = [replace(example, inputs=inputs or example.inputs) for example, inputs in found]
    # A tool without a pin has its arguments checked against today's schema.
    pins = {} if is_rewritten else {t: pin for t, pin in old.pins.items() if t in spec.tools}
    return versions.draft(profile, "edited", spec, evidence, examples, pins)
