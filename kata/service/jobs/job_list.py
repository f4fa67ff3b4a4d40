"""Lists every job with what it costs, what Kata saves or could save, and what needs its owner.

It reads tallies and stored figures, and replays no tick.
"""

from collections.abc import Sequence
from dataclasses import asdict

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
_TITLE_CHARS = 60
_MOST_SAY = {State.ACTIVE: 0, State.REJECTED: 2}  # of a job's katas; any other state is 1


def listed(profile: Profile) -> list[Entry]:
    """Return Hermes's jobs and those that only history knows, the costliest first."""
    jobs, settings, now = cron_jobs.read(profile.home), profile.settings(), profile.clock()
    with profile.store.read() as db:
        kata_of = _katas_by_job(db)
        entries = [
            _entry(JobFacts(db, job, jobs.get(job), settings, now), kata_of.get(job))
            for job in {*jobs, *job_costs.recorded_jobs(db)}
        ]
    return sorted(entries, key=lambda entry: (-entry["tokens_a_day"], entry["name"], entry["id"]))


def one(profile: Profile, job_id: str) -> Entry:
    """Return a job's entry, with the cause of each of its latest failures."""
    with profile.store.read() as db:
        job = facts_of(profile, db, job_id)
        if job.activity is Activity.REMOVED and not job.ledger.recent:
            raise NotFoundError("There is no such job. Jobs lists them all.")
        entry = _entry(job, _katas_by_job(db).get(job_id))
        shown = zip(job.ledger.recent, reversed(entry["strip"]), strict=True)
        failed = [(tick, line) for tick, line in shown if tick.has_failed]
        for tick, line in failed[:_FAILURES_EXPLAINED]:
            line["failure"] = job.failure(tick)
    return entry


def totals(entries: Sequence[Entry]) -> dict[str, Json]:
    """Return the sums of these entries' costs. `unpriced` jobs are missing from the dollars."""
    costing = [entry for entry in entries if entry["cost"]["before"]["tokens"]]
    sums = {
        key: asdict(ledger.total(Cost(**entry["cost"][key]) for entry in costing))
        for key in ("before", "now", "saved", "could_save")
    }
    return {
        **sums,
        "unpriced": sum(entry["cost"]["before"]["dollars"] is None for entry in costing),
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
        job = facts_of(profile, db, version.spec.job_rule.job)
        tick = job.ledger.alone(version).rounded()
        account, is_forecast = job.account(kata, version)
        figures = {
            "before": asdict(account.before),
            "after": asdict(account.after),
            "saving": asdict(account.saving),
            "tick": asdict(tick),
            "is_forecast": is_forecast,
            "tokens_measured": job.ledger.is_measured,
            "warning": job.warning(),
            "idle": job.why_idle(version),
        }
        return {**figures, "sentence": _review_sentence(figures, bool(job.ledger.recent))}


def why_idle(profile: Profile, kata: Kata) -> str | None:
    """Return why a job's kata would take no tick even if active, or None if it would."""
    with profile.store.read() as db:
        version = katas.version(db, kata.id, kata.shown)
        if not (version and version.spec.job_rule):
            return None
        return facts_of(profile, db, version.spec.job_rule.job).why_idle(version)


def _katas_by_job(db: Db) -> dict[str, Kata]:
    """Return each job's kata: the active one, or else the newest that was not rejected."""
    found: dict[str, Kata] = {}
    rows = sorted(
        katas.summaries(db), key=lambda row: (_MOST_SAY.get(row[0].status, 1), -row[0].id)
    )
    for kata, summary in rows:
        if summary.get("job"):
            found.setdefault(summary["job"], kata)
    return found


def _entry(job: JobFacts, kata: Kata | None) -> Entry:
    state, version = _state(job, kata)
    recent, words = job.ledger.recent, redact(job.job.words)
    replayed = outlook.of_version(job.db, kata.id, version.number) if kata and version else None
    benefit = _benefit(job, version, replayed) if version and state != "model" else None
    costs, is_forecast = _costs(job, kata, state, version)
    quiet = [tick.is_answered or (tick.is_silent and not tick.has_failed) for tick in recent]
    disagreed = replayed.disagreed if replayed else []
    why = _why(job, kata, state, version, benefit, replayed)
    needs_advice = job.activity is Activity.SCHEDULED and benefit != "free_when_calm"
    return {
        "id": job.job.id,
        "name": one_line(
            redact(job.job.name) or " ".join(words.split()) or job.job.id, _TITLE_CHARS
        ),
        "words": words,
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
        "tick_cost": asdict(job.ledger.alone(version).rounded()),
        "is_forecast": is_forecast,
        "quiet_share": round(sum(quiet) / max(1, len(quiet)), 2),
        "kata": kata and {"id": kata.id, "name": kata.name, "status": kata.status},
        "waiting_version": kata.pending if kata and kata.status is not State.REJECTED else None,
        "state": state,
        "benefit": benefit,
        "why": " ".join([why, *(text for _, text in disagreed[-1:])]),
        "suggestion": replayed.suggestion if replayed and state != "model" else None,
        "advice": advice.for_job(job.db, job.job.id, recent) if needs_advice else None,
        "disagreed": [{"at": at, "text": text} for at, text in disagreed],
        "warning": job.warning(),
        "strip": _strip(job, kata),
    }


def _state(job: JobFacts, kata: Kata | None) -> tuple[str, Version | None]:
    """Return who has the job, and the version of its kata that fits the job as it now is."""
    if kata is None:
        return "model", None
    versions = (katas.version(job.db, kata.id, n) for n in (kata.shown, kata.pending) if n)
    version = next((version for version in versions if version and job.holds(version)), None)
    if version is None or kata.status is State.REJECTED:
        return "model", version
    if version.number == kata.pending:
        return "proposed", version
    is_taken = kata.status is State.ACTIVE and job.activity is not Activity.REMOVED
    return "taken" if is_taken else "model", version


def _costs(
    job: JobFacts, kata: Kata | None, state: str, version: Version | None
) -> tuple[dict[str, Cost], bool]:
    """Return a day's costs, and whether the saving is a forecast."""
    alone = job.ledger.alone(version)
    today = offered = Account.of(alone, alone, job.ticks_a_day)
    is_forecast = False
    if kata and version and state == "taken":
        today, is_forecast = job.account(kata, version)
    elif kata and version and state == "proposed":
        offered, is_forecast = job.account(kata, version)
    costs = {"before": today.before, "now": today.after, "saved": today.saving}
    return {**costs, "could_save": offered.saving}, is_forecast


def _benefit(job: JobFacts, version: Version, replayed: outlook.Outlook | None) -> str:
    """Return whether the version answers calm ticks, as it has shown live or in a replay."""
    since = [tick for tick in job.ledger.recent if version.approved and tick.at >= version.approved]
    if any(tick.is_answered for tick in since) or (replayed and replayed.answered):
        return "free_when_calm"
    return "only_shorter"


def _why(
    job: JobFacts,
    kata: Kata | None,
    state: str,
    version: Version | None,
    benefit: str | None,
    replayed: outlook.Outlook | None,
) -> str:
    if how := NOT_RUNNING.get(job.activity):
        idle = f", and {kata.name} takes no tick" if kata and kata.status is State.ACTIVE else ""
        return f"It {how}, so it costs nothing{idle}."
    if job.activity is Activity.ONCE:
        return "It runs only once, so it has no daily cost."
    if kata is None or (version is None and kata.status is State.REJECTED):
        return _why_no_plan(job)
    if version is None:
        return f"Its kata {kata.name} was learned before {REWORDED}. {_why_no_plan(job)}"
    if state == "model":
        reason = f": {one_line(kata.reason)}" if kata.reason else ""
        return f"Its kata {kata.name} is {kata.status}{reason}."
    if benefit == "free_when_calm":
        makes = "makes" if state == "taken" else "could make"
        return f"Its kata {kata.name} {makes} it free when calm."
    shorter = "only makes" if state == "taken" else "could only make"
    obstacle = (replayed and replayed.obstacle) or "The model gets every tick."
    return f"Its kata {kata.name} {shorter} it shorter. {obstacle}"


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
