"""Proposes a kata for each job whose ticks follow a plan, and a new version when a job changes."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from ...importers import cron_jobs
from ...importers.cron_jobs import CronJob
from ...miner.findings import Finding
from ...miner.jobs import proposal
from ...model.rule import JobRule
from ...model.spec import Spec
from ...store import job_ticks, katas
from ...store.katas import Kata, State
from ..lifecycle import job_edits, proposals, validation, versions
from ..lifecycle.proposals import evidence
from ..lifecycle.versions import find, version_of
from ..profile import Profile
from . import ledger, schedule, studying


def catch_up(profile: Profile, after_turn: int) -> None:
    """Plan and study each job in which the model has handled a tick since this turn."""
    with profile.store.read() as db:
        jobs = job_ticks.jobs_handled(db, after_turn)
    scheduled = cron_jobs.read(profile.home)
    for job in jobs:
        try:
            ledger.tally(profile, job)
            _settle(profile, scheduled.get(job) or CronJob(job))
        except (ValueError, LookupError, TypeError, ArithmeticError, RecursionError):
            # History is anyone's data, and one odd job must not stop the others.
            logging.getLogger("kata").exception("Kata could not study the job %s", job)


def _settle(profile: Profile, scheduled: CronJob) -> None:
    """Study the job's kata, and then propose a version, withdraw one, or note why there is none."""
    job = scheduled.id
    with profile.store.read() as db:
        setting = job_ticks.current_setting(db, job)
        known = [find(db, kata) for kata in job_ticks.katas_of(db, job)]
    alive = (kata for kata in known if kata.status is not State.REJECTED)
    kata = max(alive, key=lambda one: (one.status is State.ACTIVE, one.id), default=None)
    if kata:
        studying.study_kata(profile, kata.id)
    found = _better(profile, kata, JobRule(job, setting), scheduled.name)
    reason = found if isinstance(found, str) else None
    if isinstance(found, Finding) and not _is_declined(profile, found, known):
        ticks = (schedule.ticks_a_day(scheduled) or 0) * profile.settings().retention_days
        reason = _offer(profile, kata, replace(found, saves=found.saves * (ticks or found.support)))
    elif reason and kata and _is_mined_proposal(profile, kata):
        proposals.withdraw(profile, kata)
    with profile.store.write() as db:
        job_ticks.set_why_no_plan(db, job, reason)


def _better(profile: Profile, kata: Kata | None, job: JobRule, name: str) -> Finding | str | None:
    """Return a version to propose, or why the job has none, or None if the one in use will do."""
    records = job_edits.newest_ticks(profile, job)
    rules = validation.rules(profile.settings())
    with profile.store.read() as db:
        in_use = version_of(db, kata, kata.version) if kata and kata.version else None
        rule = in_use.spec.job_rule if in_use else None
        is_current = rule and rule.setting == job.setting
        if kata and in_use and is_current:
            before = studying.stored_study(profile, db, kata, in_use)
    if not (kata and in_use and is_current):
        return proposal.first_version(records, name, rules)
    if kata.status is State.DISABLED:
        return None
    return proposal.next_version(in_use.spec, before, records, rules)


def _offer(profile: Profile, kata: Kata | None, found: Finding) -> str | None:
    """Propose the finding, and return the reason if it cannot be."""
    assert found.spec
    draft = versions.draft(profile, "mined", found.spec, evidence(found), found.examples, {})
    news = "The kata {name} could take a scheduled job's ticks"
    if kata and kata.version:
        news = "The job of {name} has changed, and a new version fits it"
    offer = proposals.Offer(draft, news, "the job's ticks have changed", found.saves)
    if offered := proposals.offer(profile, kata, offer):
        studying.study_kata(profile, offered.id)
    return f"Its plan fails a check ({draft.faults})." if draft.faults else None


def _is_declined(profile: Profile, found: Finding, known: Sequence[Kata]) -> bool:
    """Return whether an earlier no of the owner's holds for this plan too.

    A rejected kata stays rejected while the job is worded as it was, or has the same steps. A
    rejected version stays rejected while both are so.
    """
    assert found.spec
    with profile.store.read() as db:
        every = [(kata, version) for kata in known for version in katas.versions(db, kata.id)]
    for kata, version in every:
        old, new = version.spec, found.spec
        is_same_job = bool(
            old.job_rule and new.job_rule and old.job_rule.setting == new.job_rule.setting
        )
        is_same_plan = _calls(old) == _calls(new)
        if kata.status is State.REJECTED and (is_same_job or is_same_plan):
            return True
        is_rejected = not version.approved and version.number > (kata.pending or kata.shown)
        if is_rejected and is_same_job and is_same_plan:
            return True
    return False


def _calls(spec: Spec) -> list[object]:
    return [(step.tool, {**step.args, "timeout": None}) for step in spec.steps]


def _is_mined_proposal(profile: Profile, kata: Kata) -> bool:
    with profile.store.read() as db:
        return not kata.version and version_of(db, kata, kata.shown).origin == "mined"
