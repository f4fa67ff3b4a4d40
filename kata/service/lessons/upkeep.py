"""Offers a revised version of a kata that fails, and tells the owner of one that does not pay."""

from collections.abc import Sequence
from dataclasses import replace

from ...learning.repairs import rebuilt, repaired
from ...model.history import Call, Json
from ...model.spec import Spec
from ...store import audit, katas, offers, runs, turn_notes, turns
from ...store.database import counter, set_counter
from ...store.katas import Kata, State
from ...templating.matching import match
from ...validator import is_literal
from ..lifecycle import proposals, staleness, validation
from ..lifecycle.proposals import ACTOR, drafted
from ..lifecycle.versions import find, version_of
from ..profile import Profile

FAILURES_READ = 12
# A fair trial: long enough for a weekly routine to come up twice, with the agent in use.
TRIAL_DAYS = 14
TRIAL_REQUESTS = 100
_DAY_S = 86_400
_WORDED_BY_PEOPLE = ("edited", "imported")
_UNREVISED = "revise_through"  # the counter with the id of the last kata that may need a revision
_SUGGESTED = "retirement_suggested"
_WHY = "the agent finished its failed runs by hand, the same way each time"


def repair(profile: Profile, kata_id: int) -> None:
    """Offer as a next version what the agent does when this kata fails."""
    rules = validation.rules(profile.settings())
    with profile.store.read() as db:
        kata = find(db, kata_id)
        known = {version.number: version for version in katas.versions(db, kata.id)}
        old, limit = known[kata.shown], max(FAILURES_READ, rules.min_support)
        failed = turn_notes.failed_uses(db, kata.id, old.approved or 0, limit)
        sample = sorted(turns.load(db, failed), key=lambda turn: -int(turn.id))
    if kata.status not in (State.ACTIVE, State.SUSPENDED):
        return
    if not (finding := repaired(old.spec, sample, rules)):
        return
    for version in known.values():  # a retry by hand, or a revision that was offered before
        if all(_gives(version.spec, example.calls) for example in finding.examples):
            return
    if finding.spec and old.origin in _WORDED_BY_PEOPLE:
        finding = replace(finding, spec=replace(finding.spec, description=old.spec.description))
    state = "" if kata.status is State.ACTIVE else f" is {kata.status}, and"
    news = f"The kata {{name}}{state} has a revised version: {_WHY}"
    proposals.offer(profile, kata, proposals.Offer(drafted(profile, "mined", finding), news, _WHY))


def revise_inexact(profile: Profile) -> None:
    """After an upgrade, offer a new version of each kata that fails its new check."""
    staleness.recheck(profile)
    with profile.store.read() as db:
        if not (through := counter(db, _UNREVISED)):
            return
        marked = staleness.tool_katas(db, through)
    for kata in marked:
        _revise(profile, kata)
    with profile.store.write() as db:
        set_counter(db, _UNREVISED, 0)


def _revise(profile: Profile, kata: Kata) -> None:
    with profile.store.read() as db:
        old = version_of(db, kata, kata.shown)
        examples = katas.examples(db, kata.id, old.number)
    if not staleness.inexactness(old):
        return
    news = "The kata {name} did not do exactly what its examples did, and has a revised version"
    for origin, finding in rebuilt(old.spec, examples, validation.rules(profile.settings())):
        new = drafted(profile, origin, finding)
        if not new.faults:
            why = "it did not do exactly what its examples did"
            proposals.offer(profile, kata, proposals.Offer(new, news, why))
            return


def _gives(spec: Spec, calls: Sequence[Call]) -> bool:
    """Return whether the spec gives these calls word for word, since an option may be the fault."""
    inputs = match(spec, calls)
    return inputs is not None and is_literal(spec, inputs, calls)


def retirements(profile: Profile) -> list[dict[str, Json]]:
    """Return the active katas whose schemas cost more than their runs saved in a fair trial."""
    with profile.store.read() as db:
        approved_by = profile.clock() - TRIAL_DAYS * _DAY_S
        return runs.losing(db, approved_by, TRIAL_REQUESTS)


def suggest_retirements(profile: Profile) -> None:
    """Tell the owner once of each kata that does not pay. The audit log remembers that."""
    for kata in retirements(profile):
        with profile.store.write() as db:
            if not audit.entries(db, {"kata": kata["id"], "event": _SUGGESTED}, 1, 0):
                cost = f"has cost {-kata['net_tokens']:,} tokens more than it saved"
                detail = {"reason": f"it {cost}"}
                audit.append(db, profile.clock(), ACTOR, _SUGGESTED, kata["id"], detail)
                news = f"The kata {kata['name']} {cost} (/kata disable {kata['id']})."
                offers.notify(db, find(db, kata["id"]).subject, news)
