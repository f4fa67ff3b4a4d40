"""Proposing a kata for each job whose ticks follow a plan, and a new version when a job changes."""

import logging
from dataclasses import replace

from ...importers import cron_jobs
from ...miner.findings import Finding
from ...miner.jobs.plans import TICKS_STUDIED
from ...miner.jobs.proposal import proposed
from ...miner.jobs.retracing import Record
from ...model.duty import Duty
from ...model.spec import Spec
from ...store import audit, job_ticks, katas, offers
from ...store.database import Db
from ...store.katas import Kata, State, Version
from ..lifecycle import validation, versions
from ..lifecycle.lookup import find, version_of
from ..lifecycle.mined import ACTOR, evidence
from ..profile import Profile
from . import studying


def catch_up(profile: Profile, after_turn: int) -> None:
    """For each job with a tick that is newer than this turn."""
    with profile.store.read() as db:
        jobs = job_ticks.jobs(db, after_turn)
    named = cron_jobs.read(profile.home)
    for job in jobs:
        try:
            _settle(profile, named.get(job, cron_jobs.Job(job)), after_turn)
        except (ValueError, LookupError, TypeError, ArithmeticError, RecursionError):
            # History is anyone's data, and one odd job must not stop the others.
            logging.getLogger("kata").exception("Kata could not study the job %s", job)


def own_ticks(profile: Profile, job: str) -> list[Record]:
    """The newest that the model made alone, of the job as it was in its last tick."""
    with profile.store.read() as db:
        last = next(job_ticks.newest(db, job), None)
        duty = Duty(job, last.tick.setting if last and last.tick else "")
        turns = job_ticks.handled(db, duty, TICKS_STUDIED, alone=True)
    effects = validation.tool_effects(profile.settings())
    return [Record(turn, effects) for turn in turns]


def katas_of(db: Db, job: str) -> list[Kata]:
    """The one that has most say comes first: active, then waiting, and rejected ones last."""
    found = [find(db, kata) for kata in job_ticks.katas_of(db, job)]
    rank = {State.ACTIVE: 0, State.REJECTED: 2}
    return sorted(found, key=lambda kata: (rank.get(kata.status, 1), -kata.id))


def _settle(profile: Profile, job: cron_jobs.Job, after_turn: int) -> None:
    records, rules = own_ticks(profile, job.id), validation.rules(profile.settings())
    with profile.store.read() as db:
        known = [(kata, katas.versions(db, kata.id)) for kata in katas_of(db, job.id)]
    kata = next((kata for kata, _ in known if kata.status is not State.REJECTED), None)
    every = [(owner, version) for owner, some in known for version in some]
    waiting = next((v for k, v in every if k is kata and v.number == k.pending), None)
    is_open = waiting is None or waiting.origin == "mined"
    is_new = any(int(record.turn.id) > after_turn for record in records)
    if len(records) >= rules.min_support and is_open and is_new:
        finding = proposed(records, job.name, rules)
        if finding and finding.spec and finding.confidence >= rules.min_confidence:
            # A job that was changed back needs a new version, though an old one was approved.
            in_use = (v.spec.duty for k, v in every if k is kata and v.number == k.version)
            is_changed = any(duty and duty.setting != records[-1].tick.setting for duty in in_use)
            void = [waiting, *(v for k, v in every if is_changed and k is kata and v.approved)]
            if not any(_settles(k, v, finding.spec) for k, v in every if v not in void):
                kata = _offer(profile, kata, waiting, finding)
        elif kata and kata.status is State.CANDIDATE:
            _withdraw(profile, kata)
            return
    if kata:
        with profile.store.read() as db:
            shown = version_of(db, kata, kata.shown)
        studying.evidence_of(profile, kata, shown)


def _settles(kata: Kata, version: Version, new: Spec) -> bool:
    """Whether the owner's decision on a version holds for this plan too.

    It does while the job is the same, unless the model has had to begin it another way.
    """
    old = version.spec
    is_same_job = old.duty and new.duty and old.duty.setting == new.duty.setting
    first = [(s.steps[0].tool, {**s.steps[0].args, "timeout": None}) for s in (old, new)]
    if kata.status is State.REJECTED:
        return bool(is_same_job) or first[0] == first[1]
    return bool(is_same_job) and (first[0] == first[1] or kata.status is State.DISABLED)


def _offer(
    profile: Profile, kata: Kata | None, waiting: Version | None, found: Finding
) -> Kata | None:
    assert found.spec
    new = versions.draft(profile, "mined", found.spec, evidence(found), found.examples, {})
    with profile.store.write() as db:
        if new.faults or (kata and katas.get(db, kata.id) != kata):
            return kata
        if kata and waiting and waiting.spec == replace(new.version.spec, name=waiting.spec.name):
            versions.save(db, kata, replace(waiting, evidence=new.version.evidence))
            katas.save_examples(db, kata.id, waiting.number, new.examples)
        elif kata:
            kata = versions.revise(db, ACTOR, kata, new, "the job's ticks have changed")
        else:
            kata = versions.propose(db, ACTOR, new)
        if waiting is None and kata.status is not State.DISABLED:
            versions.announce(db, kata, f"The kata {kata.name} could take a scheduled job's ticks")
        return katas.update(db, kata, saves=found.saves)


def _withdraw(profile: Profile, kata: Kata) -> None:
    """Newer ticks show that the model decides where the proposal would not."""
    with profile.store.write() as db:
        if katas.get(db, kata.id) == kata:
            offers.dismiss(db, kata.subject)
            audit.append(db, profile.clock(), ACTOR, "withdrawn", kata.id, {"reason": kata.name})
            katas.delete(db, kata.id)
