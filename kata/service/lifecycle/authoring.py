"""Proposals that the owner makes: from one turn, or by editing a kata."""

from collections.abc import Sequence
from dataclasses import replace

from ... import miner
from ...importers.sessions import live_lineage
from ...model.errors import ConflictError, InvalidError, NotFoundError
from ...model.history import Turn
from ...model.text import one_line
from ...store import katas, turns
from ...store.database import Db
from ...store.katas import Kata, State
from ...templating.codec import spec_from_json, spec_to_json
from ...templating.edits import Edit, Subject
from ...templating.matching import match
from ..profile import Profile
from ..proposing import proposals, sampling
from . import transitions, validation, versions
from .lookup import find, version_of


def learn(profile: Profile, actor: str, which: str | None) -> Kata:
    """`which` is a turn's number, or a conversation for its last turn; by default the newest."""
    with profile.store.read() as db:
        *context, turn = _turns(profile, db, which)
    finding = miner.learn(turn, validation.rules(profile.settings()), context)
    new = proposals.drafted(profile, "learned", finding)
    if new.faults:
        raise InvalidError(f"Turn {turn.id} makes no sound kata: it fails {new.faults}.")
    with profile.store.write() as db:
        for kata in katas.signed(db, finding.signature):
            known = version_of(db, kata, kata.shown).spec
            if kata.status is not State.REJECTED and known.steps == new.version.spec.steps:
                raise ConflictError(f"Kata {kata.id}, {kata.name}, is that routine. `review` it.")
        return versions.propose(db, actor, new)


def _turns(profile: Profile, db: Db, which: str | None) -> list[Turn]:
    if which and which.isascii() and which.isdigit() and len(which) < 18:
        number: int | None = int(which)
    else:
        number = turns.last_with_calls(db, which)
        if which and not number:
            number = turns.last_with_calls(db, live_lineage(profile.home / "state.db", which))
    found = list(turns.load(db, turns.with_context(db, number or 0, sampling.CONTEXT_TURNS)))
    if not found:
        where = f' as "{one_line(which, 80)}"' if which else " yet"
        raise NotFoundError(
            f"No turn with several tool calls is recorded{where}. "
            "Let the agent do the routine once, or find a past turn with `search WORDS`."
        )
    return sorted(found, key=lambda turn: turn.id == str(number))


def edit(profile: Profile, actor: str, reference: str, edits: Sequence[Edit]) -> Kata:
    """The edits make one new version, which waits for approval like any other."""
    with profile.store.read() as db:
        kata = find(db, reference)
        if kata.status is State.REJECTED:
            raise transitions.refusal(kata, "edited")
        old = version_of(db, kata, _base(db, kata))
        subject = Subject(old.spec, katas.examples(db, kata.id, old.number))
    for change in edits:
        subject = change(subject)
    spec = spec_from_json(spec_to_json(subject.spec))  # as strict as for a file
    if spec == old.spec:
        raise InvalidError(f"That leaves {kata.name} as it is. `help edit` lists what can change.")
    examples = [replace(e, inputs=match(spec, e.calls) or e.inputs) for e in subject.examples]
    evidence = old.evidence
    if len(spec.steps) != len(old.spec.steps):  # what was measured is of another routine now
        evidence = replace(evidence, baseline=None, follow_through=())
    pins = {tool: pin for tool, pin in old.pins.items() if tool in spec.tools}
    new = versions.draft(profile, "edited", spec, evidence, examples, pins)
    if new.faults:
        raise InvalidError(f"The edited kata fails {new.faults}. Nothing was changed.")
    with profile.store.write() as db:
        now = find(db, kata.id)
        if now.pending != kata.pending or now.status is State.REJECTED:
            raise ConflictError(f"{kata.name} changed just now. Review it again.")
        transitions.require_free(db, now, spec.name)
        now = versions.revise(db, actor, now, new, "the owner edited it", spec.name)
        return now if now.version else katas.update(db, now, name=spec.name)


def _base(db: Db, kata: Kata) -> int:
    """The version that the owner has before them, never one that was mined since."""
    if kata.pending and version_of(db, kata, kata.pending).origin != "mined":
        return kata.pending
    return kata.reviewed or kata.shown
