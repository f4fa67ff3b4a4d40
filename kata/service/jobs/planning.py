"""Proposes a kata for each job whose ticks follow a plan, and a new version when a job changes."""

import logging
from collections.abc import Sequence

from ...importers import cron_jobs
from ...miner.findings import Finding
from ...miner.jobs import proposal
from ...model.rule import JobRule
from ...model.spec import Spec
from ...store import job_rules, job_ticks, katas
from ...store.katas import Kata, State, Version
from ..lifecycle import job_edits, proposals, validation, versions
from ..lifecycle.lookup import find, version_of
from ..lifecycle.mined import evidence
from ..profile import Profile
from . import ledger, studying


def catch_up(profile: Profile, after_turn: int) -> None:
    """Plan and study each job in which the model has handled a tick since this turn."""
    with profile.store.read() as db:
        jobs = job_ticks.jobs_handled(db, after_turn)
    named = cron_jobs.read(profile.home)
    for job in jobs:
        try:
            ledger.tally(profile, job)
            _settle(profile, job, named[job].name if job in named else "")
        except (ValueError, LookupError, TypeError, ArithmeticError, RecursionError):
            # History is anyone's data, and one odd job must not stop the others.
            logging.getLogger("kata").exception("Kata could not study the job %s", job)


def _settle(profile: Profile, job: str, name: str) -> None:
    with profile.store.read() as db:
        setting = job_ticks.current_setting(db, job)
        known = [find(db, kata) for kata in job_ticks.katas_of(db, job)]
    rejected = [kata for kata in known if kata.status is State.REJECTED]
    alive = (kata for kata in known if kata not in rejected)
    kata = max(alive, key=lambda one: (one.status is State.ACTIVE, one.id), default=None)
    if kata:
        studying.study_kata(profile, kata.id)
    with profile.store.read() as db:
        in_use = version_of(db, kata, kata.version).spec if kata and kata.version else None
        declined = [v for one in known for v in katas.versions(db, one.id) if _is_declined(one, v)]
    records = job_edits.newest_ticks(profile, JobRule(job, setting))
    rules = validation.rules(profile.settings())
    found: Finding | str | None
    if in_use and in_use.duty and in_use.duty.setting == setting:
        is_active = kata is not None and kata.status is not State.DISABLED
        found = proposal.next_version(in_use, records, rules) if is_active else None
        news = "The job of {name} has changed its ways, and a new version would save more"
    else:
        found = proposal.first_version(records, name, rules)
        news = "The kata {name} could take a scheduled job's ticks"
    reason = found if isinstance(found, str) else None
    if (
        isinstance(found, Finding)
        and found.spec
        and not _is_settled(found.spec, declined, rejected)
    ):
        draft = versions.draft(profile, "mined", found.spec, evidence(found), found.examples, {})
        offer = proposals.Offer(draft, news, "the job's ticks have changed", found.saves)
        if offered := proposals.offer(profile, kata, offer):
            studying.study_kata(profile, offered.id)
        elif draft.faults:
            reason = f"Its plan fails a check ({draft.faults})."
    elif reason and kata and _is_mined_proposal(profile, kata):
        proposals.withdraw(profile, kata)
    with profile.store.write() as db:
        job_rules.set_why_no_plan(db, job, reason)


def _is_declined(kata: Kata, version: Version) -> bool:
    """Return whether the owner said no to this version, or to its whole kata."""
    is_dropped = not version.approved and version.number > (kata.pending or kata.version or 0)
    return kata.status is State.REJECTED or is_dropped


def _is_settled(new: Spec, declined: Sequence[Version], rejected: Sequence[Kata]) -> bool:
    """Return whether an earlier no holds for this plan too.

    A rejected kata stays rejected while the job is worded as it was, or its steps are the same.
    """
    for old in (version.spec for version in declined):
        is_same_job = old.duty and new.duty and old.duty.setting == new.duty.setting
        is_same_plan = _calls(old) == _calls(new)
        if (is_same_job or is_same_plan) if rejected else (is_same_job and is_same_plan):
            return True
    return False


def _calls(spec: Spec) -> list[object]:
    return [(step.tool, {**step.args, "timeout": None}) for step in spec.steps]


def _is_mined_proposal(profile: Profile, kata: Kata) -> bool:
    with profile.store.read() as db:
        return not kata.version and version_of(db, kata, kata.shown).origin == "mined"
