"""Lists every job with what it costs, what Kata saves or could save, and what needs its owner.

It reads tallies and stored figures, and replays no tick.
"""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property

from ...importers import cron_jobs
from ...model.errors import NotFoundError
from ...model.history import Json
from ...model.text import count, one_line
from ...redaction.redact import redact
from ...store import job_costs, katas
from ...store.database import Db
from ...store.job_costs import Tally
from ...store.katas import Kata, State, Version
from ..profile import Profile
from . import advice, ledger, outlook
from .job_facts import NOT_RUNNING, REWORDED, WEEK_S, JobFacts, facts_of
from .ledger import Account, Cost
from .schedule import Activity

Entry = dict[str, Json]
_FAILURES_EXPLAINED = 10  # on a job's page
_RUN_LEAD_S = 60  # by which a run's start may come before its tick's
_COSTS = ("before", "now", "saved", "could_save")  # a day's, in an entry and in the totals


def listed(profile: Profile) -> list[Entry]:
    """Return Hermes's jobs and those that only history knows, the costliest first."""
    with profile.store.read() as db:
        kata_of = _katas_by_job(db)
        entries = [_Listing(job, kata_of.get(job.job.id)).entry() for job in facts_of(profile, db)]
    return sorted(entries, key=lambda entry: (-entry["tokens_a_day"], entry["name"], entry["id"]))


def page(profile: Profile) -> dict[str, Json]:
    """Return all jobs with their totals. `problem` says why Hermes's own list cannot be read."""
    jobs = listed(profile)
    return {"jobs": jobs, "totals": totals(jobs), "problem": cron_jobs.problem(profile.home)}


def one(profile: Profile, job_id: str) -> Entry:
    """Return a job's entry, with the cause of each of its latest failures."""
    with profile.store.read() as db:
        (job,) = facts_of(profile, db, [job_id])
        if job.activity is Activity.REMOVED and not job.ledger.recent:
            raise NotFoundError("There is no such job. Jobs lists them all.")
        entry = _Listing(job, _katas_by_job(db).get(job_id)).entry()
        shown = zip(job.ledger.recent, reversed(entry["strip"]), strict=True)
        failed = [(tick, line) for tick, line in shown if tick.has_failed]
        for tick, line in failed[:_FAILURES_EXPLAINED]:
            line["failure"] = job.failure(tick)
    return entry


def totals(entries: Sequence[Entry]) -> dict[str, Json]:
    """Return the sums of these entries' costs. `unpriced` jobs are missing from the dollars."""
    costing = [entry for entry in entries if entry["cost"]["before"]["tokens"]]
    sums = {
        key: asdict(ledger.total(Cost(**entry["cost"][key]) for entry in costing)) for key in _COSTS
    }
    return {
        **sums,
        "unpriced": [entry["cost"]["before"]["dollars"] for entry in costing].count(None),
        "is_forecast": any(entry["is_forecast"] for entry in costing if entry["state"] == "taken"),
        "tokens_measured": all(entry["tokens_measured"] for entry in costing),
    }


def warnings(entries: Sequence[Entry], now: float) -> list[str]:
    """Return what the owner should hear, without asking, of jobs that still run."""
    found = []
    for entry in (entry for entry in entries if entry["activity"] not in NOT_RUNNING):
        recent = [check["text"] for check in entry["disagreed"] if check["at"] > now - WEEK_S]
        for text in filter(None, (entry["warning"], *recent[-1:])):
            found.append(f"The job “{entry['name']}”: {text}")
    return found


def for_review(profile: Profile, kata: Kata, version: Version) -> dict[str, Json]:
    """Return a job's daily cost before and after a version, and what speaks against it."""
    assert version.spec.job_rule
    with profile.store.read() as db:
        (job,) = facts_of(profile, db, [version.spec.job_rule.job])
        account, is_forecast = job.account(kata, version)
        figures = {
            "name": job.name,
            "before": asdict(account.before),
            "after": asdict(account.after),
            "saving": asdict(account.saving),
            "tick": asdict(job.ledger.alone(version).rounded()),
            "is_forecast": is_forecast,
            "tokens_measured": job.ledger.is_measured,
            "warning": job.warning(),
            "idle": job.why_idle(version),
        }
        return {**figures, "sentence": _review_sentence(figures, bool(job.ledger.recent))}


def _katas_by_job(db: Db) -> dict[str, Kata]:
    """Return each job's kata: the active one, or else the newest that was not rejected."""

    def claim(kata: Kata) -> tuple[bool, bool, int]:
        return kata.status is State.ACTIVE, kata.status is not State.REJECTED, kata.id

    rows = sorted(katas.summaries(db), key=lambda row: claim(row[0]))
    return {summary["job"]: kata for kata, summary in rows if summary["job"]}


class _Listing:
    """Works out one job's entry from the job's facts and its kata."""

    def __init__(self, job: JobFacts, kata: Kata | None) -> None:
        self._job, self._kata = job, kata
        self._version: Version | None = None  # the kata's version that fits the job as it now is
        self._outlook: outlook.Outlook | None = None
        if kata:
            kept = (katas.version(job.db, kata.id, n) for n in (kata.shown, kata.pending) if n)
            self._version = next((one for one in kept if one and job.fits(one)), None)
        if kata and self._version:
            self._outlook = outlook.of_version(job.db, kata.id, self._version.number)

    def entry(self) -> Entry:
        job, kata, state, recent = self._job, self._kata, self._state, self._job.ledger.recent
        costs, is_forecast = self._costs()
        quiet = [t for t in recent if t.is_answered or (t.is_silent and not t.has_failed)]
        disagreed = self._outlook.disagreed if self._outlook else []
        needs_advice = job.activity is Activity.SCHEDULED and self._benefit != "free_when_calm"
        return {
            "id": job.job.id,
            "name": job.name,
            "words": redact(job.job.words),
            "schedule": job.job.schedule,
            "activity": job.activity,
            "ticks": job.span.ticks,
            "days": round(job.days, 1),
            "ticks_a_day": round(job.ticks_a_day, 2),
            "requests_a_day": costs["now"].requests,
            "tokens_a_day": costs["now"].tokens,
            "tokens_measured": job.ledger.is_measured,
            "saves_a_day": costs["could_save" if state == "proposed" else "saved"].requests,
            "cost": {key: asdict(cost) for key, cost in costs.items()},
            "tick_cost": asdict(job.ledger.alone(self._version).rounded()),
            "is_forecast": is_forecast,
            "quiet_share": round(len(quiet) / max(1, len(recent)), 2),
            "kata": kata and {"id": kata.id, "name": kata.name, "status": kata.status},
            "waiting_version": kata.pending if kata and kata.status is not State.REJECTED else None,
            "state": state,
            "benefit": self._benefit,
            "why": " ".join([self._why(), *(text for _, text in disagreed[-1:])]),
            "suggestion": self._outlook.suggestion if self._outlook and self._benefit else None,
            "advice": advice.for_job(job.db, job.job.id, recent) if needs_advice else None,
            "disagreed": [{"at": at, "text": text} for at, text in disagreed],
            "warning": job.warning(),
            "strip": _strip(job, kata),
        }

    @property
    def _state(self) -> str:
        """Return "taken", "proposed" if a version waits to take the job, or else "model"."""
        kata, version = self._kata, self._version
        if not (kata and version) or kata.status is State.REJECTED:
            return "model"
        if version.number == kata.pending:
            return "proposed"
        is_taken = kata.status is State.ACTIVE and self._job.activity is not Activity.REMOVED
        return "taken" if is_taken else "model"

    @cached_property
    def _benefit(self) -> str | None:
        """Return whether the version answers calm ticks, as it has shown live or in a replay."""
        if not self._version or self._state == "model":
            return None
        approved = self._version.approved
        since = (tick for tick in self._job.ledger.recent if approved and tick.at >= approved)
        if any(tick.is_answered for tick in since) or (self._outlook and self._outlook.answered):
            return "free_when_calm"
        return "only_shorter"

    def _costs(self) -> tuple[dict[str, Cost], bool]:
        """Return a day's costs, and whether the saving is a forecast."""
        job, alone = self._job, self._job.ledger.alone(self._version)
        without = with_kata = Account.of(alone, alone, job.ticks_a_day)
        is_forecast = False
        if self._kata and self._version and self._state != "model":
            with_kata, is_forecast = job.account(self._kata, self._version)
        today, offered = (with_kata, without) if self._state == "taken" else (without, with_kata)
        costs = {"before": today.before, "now": today.after, "saved": today.saving}
        return {**costs, "could_save": offered.saving}, is_forecast

    def _why(self) -> str:
        """Return what Kata does about the job, or why it does nothing."""
        job, kata, is_taken = self._job, self._kata, self._state == "taken"
        if how := NOT_RUNNING.get(job.activity):
            if kata and kata.status is State.ACTIVE:
                return f"It {how}, so it costs nothing, and `{kata.name}` takes no tick."
            return f"It {how}, so it costs nothing."
        if job.activity is Activity.ONCE:
            return "It runs only once, so it has no daily cost."
        if kata is None or (self._version is None and kata.status is State.REJECTED):
            return _why_no_plan(job)
        subject = f"Its kata `{kata.name}`"
        if self._version is None:
            return f"{subject} was learned before {REWORDED}. {_why_no_plan(job)}"
        if self._state == "model":
            reason = f": {one_line(kata.reason)}" if kata.reason else ""
            return f"{subject} is {kata.status}{reason}."
        if self._benefit == "free_when_calm":
            return f"{subject} {'makes' if is_taken else 'could make'} it free when calm."
        obstacle = (self._outlook and self._outlook.obstacle) or "The model gets every tick."
        return f"{subject} {'only makes' if is_taken else 'could only make'} it shorter. {obstacle}"


def _why_no_plan(job: JobFacts) -> str:
    seen = [tick for tick in job.ledger.recent if tick.setting == job.setting]
    if len(seen) < min(job.settings.min_support, ledger.RECENT):
        ticks = count(len(seen), "tick")
        return (
            f"Kata has seen {ticks} of the job as it is now, and needs {job.settings.min_support}."
        )
    return outlook.why_no_plan(job.db, job.job.id) or "Its newest ticks wait to be mined."


def _strip(job: JobFacts, kata: Kata | None) -> list[dict[str, Json]]:
    """Return how each recent tick went, oldest first."""
    ticks, runs = job.ledger.recent[::-1], {}
    if kata and ticks:
        runs = job_costs.runs_by_session(job.db, kata.id, ticks[0].at - _RUN_LEAD_S)
    return [
        {
            "at": tick.at,
            "outcome": _outcome(tick),
            "conversation": tick.conversation,
            "run": runs.get(tick.conversation),
        }
        for tick in ticks
    ]


def _outcome(tick: Tally) -> str:
    if tick.is_answered:
        return "answered"
    if tick.has_failed:
        return "failed"
    return "model" if tick.is_alone else "handed_over"


def _review_sentence(figures: Json, has_ticks: bool) -> str:
    def text(key: str) -> str:
        return ledger.cost_text(figures[key], is_measured=figures["tokens_measured"])

    if not has_ticks:
        return "No tick of the job is recorded, so Kata cannot tell what it would save."
    if figures["idle"] or not figures["before"]["tokens"]:
        return f"It saves nothing for now. By the model alone, a tick took {text('tick')}."
    saves = "would save" if figures["is_forecast"] else "saves"
    return (
        f"By the model alone, the job takes {text('before')} a day. "
        f"This version {saves} {text('saving')} of that."
    )
