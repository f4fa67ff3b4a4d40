"""Every job with what it costs, and what Kata saves, could save, or why it cannot."""

from collections.abc import Sequence
from itertools import dropwhile, islice, takewhile
from statistics import fmean

from ...events.prompts import is_silent
from ...importers import cron_jobs
from ...importers.cron_jobs import Job
from ...miner.findings import ASSUMED_TOKENS
from ...miner.jobs import symptoms
from ...miner.jobs.evidence import Why
from ...miner.jobs.rehearsal import Rehearsed
from ...miner.jobs.retracing import Record
from ...model.history import Json, Turn
from ...model.text import one_line
from ...redaction.redact import redact
from ...store import job_ticks
from ...store.database import counter
from ...store.katas import Kata, State, Version
from ..lifecycle import validation
from ..lifecycle.lookup import version_of
from ..profile import Profile
from . import planning, review, sentences

DAY_S = 86_400
STRIP, REHEARSED = 96, 40  # ticks
RATE_DAYS = 7  # before a job's last tick
SICK_DAYS = 2


def listed(profile: Profile) -> list[dict[str, Json]]:
    """The dearest first."""
    entries = (_entry(profile, job) for job in _jobs(profile))
    return sorted(entries, key=lambda entry: (-entry["tokens_a_day"], entry["name"]))


def warnings(profile: Profile) -> list[str]:
    found = ((_title(job), _warning(profile, job)) for job in _jobs(profile))
    return [f"The job “{title}”: {warning}" for title, warning in found if warning]


def _jobs(profile: Profile) -> list[Job]:
    """Those that Hermes has, and those that only history knows. Each has words if it ever had."""
    jobs = cron_jobs.read(profile.home)
    with profile.store.read() as db:
        for job in set(job_ticks.jobs(db)) - set(jobs):
            jobs[job] = Job(job, next(job_ticks.newest(db, job)).message)
    return [job._replace(words=redact(job.words), name=redact(job.name)) for job in jobs.values()]


def _title(job: Job) -> str:
    return one_line(job.name or " ".join(job.words.split()) or job.id, 60)


def _entry(profile: Profile, job: Job) -> dict[str, Json]:
    with profile.store.read() as db:
        recent = list(islice(job_ticks.newest(db, job.id), STRIP))[::-1]
        kata = next(iter(planning.katas_of(db, job.id)), None)
        versions = (
            [version_of(db, kata, n) for n in (kata.shown, kata.pending) if n] if kata else []
        )
        runs = job_ticks.runs_by_session(db, kata.id, recent[0].at - 60) if kata and recent else {}
    version = next((version for version in versions if _holds(job, version, recent)), None)
    played = review.played(profile, kata, version) if kata and version else []
    state, why = _standing(profile, job, kata, version)
    answerable = {one.turn.id for one in played if one.reply and not one.is_missed}
    effects = validation.tool_effects(profile.settings())
    ticks = [(turn, _outcome(Record(turn, effects))) for turn in recent]
    quiet = [turn.id in answerable or _is_quiet(turn, how) for turn, how in ticks[-REHEARSED:]]
    return {
        "id": job.id,
        "name": _title(job),
        "words": job.words,
        "schedule": job.schedule,
        **_rates(profile, job, recent, played if state == "proposed" else ()),
        "quiet_share": round(fmean(quiet or [0]), 2),
        "kata": kata and {"id": kata.id, "name": kata.name, "status": kata.status},
        "state": state,
        "why": why,
        "warning": _warning(profile, job),
        "strip": [
            {
                "at": turn.at,
                "outcome": outcome,
                "conversation": turn.conversation,
                "run": runs.get(turn.conversation),
            }
            for turn, outcome in ticks
        ],
    }


def _rates(
    profile: Profile, job: Job, recent: Sequence[Turn], played: Sequence[Rehearsed]
) -> dict[str, Json]:
    """As the job runs now: once a kata takes it, the ticks before that are left out."""
    last = recent[-1].at if recent else 0
    with profile.store.read() as db:
        tally = job_ticks.tally(db, job.id, last - RATE_DAYS * DAY_S)
    days = (last - tally.first) / DAY_S * tally.ticks / max(1, tally.ticks - 1)
    # Less than a day says little about a job that is also run by hand, or only at some hours.
    a_day = 24 * 60 / job.minutes if job.minutes and days < 1 else tally.ticks / max(1, days)
    if recent and _saved(recent[-1]):
        recent = list(dropwhile(lambda turn: not _saved(turn), recent))
    requests = a_day * fmean([turn.requests - _saved(turn) for turn in recent] or [0])
    saves = [one.saves for one in played] or list(map(_saved, recent))
    each = tally.tokens / tally.measured_requests if tally.measured_requests else ASSUMED_TOKENS
    return {
        "ticks": tally.ticks,
        "days": round(days, 1),
        "requests_a_day": _rounded(requests),
        "tokens_a_day": int(round(requests * each, -3)),
        "tokens_measured": bool(tally.measured_requests),
        "saves_a_day": _rounded(a_day * fmean(saves or [0])),
    }


def _rounded(rate: float) -> float:
    return round(rate) if rate >= 10 else round(rate, 1)


def _holds(job: Job, version: Version, recent: Sequence[Turn]) -> bool:
    """Whether the job is still what the version was learned from, as far as can be seen."""
    duty, last = version.spec.duty, recent[-1] if recent else None
    if not (duty and last and last.tick):
        return True
    return duty.setting == last.tick.setting and job.words.split() == last.message.split()


def _standing(
    profile: Profile, job: Job, kata: Kata | None, version: Version | None
) -> tuple[str, str]:
    if kata is None or version is None:
        rules = validation.rules(profile.settings())
        own = planning.own_ticks(profile, job.id)
        with profile.store.read() as db:
            is_mined = len(own) < rules.min_support or int(own[-1].turn.id) <= counter(db, "mined")
        why = symptoms.no_plan(own, rules) if is_mined else "Its newest ticks wait to be mined."
        if kata and kata.status is not State.REJECTED:
            why = f"{kata.name} was learned before {sentences.BECAUSE[Why.CHANGED]}. {why}"
        return "model", why
    if kata.status is State.ACTIVE and job.id not in cron_jobs.read(profile.home):
        return "model", f"Hermes has no such job now. `disable` and `delete` remove {kata.name}."
    if kata.status is State.ACTIVE and version.number == kata.version:
        answers, doubts = review.answering(profile, kata, version)
        return "taken", " ".join(answers[:1] + doubts)
    if kata.status is not State.REJECTED and version.number == kata.pending:
        return "proposed", f"{kata.name} could take it."
    return "model", f"Its kata {kata.name} is {kata.status}."


def _saved(turn: Turn) -> int:
    return turn.tick.issued + turn.tick.answered if turn.tick else 0


def _is_quiet(turn: Turn, outcome: str) -> bool:
    reply = turn.tick and turn.tick.reply
    return outcome == "answered" or (outcome != "failed" and bool(reply and is_silent(reply)))


def _outcome(record: Record) -> str:
    if record.tick.answered:
        return "answered"
    if symptoms.has_failed(record):
        return "failed"
    return "handed_over" if record.tick.issued else "model"


def _warning(profile: Profile, job: Job) -> str | None:
    """What every tick has shown for days. The model may have kept silent about it."""
    effects = validation.tool_effects(profile.settings())
    for shows, what in ((symptoms.has_failed, "failed"), (symptoms.is_blank, "printed nothing")):
        with profile.store.read() as db:
            records = (Record(turn, effects) for turn in job_ticks.newest(db, job.id))
            times: list[float] = []
            for record in takewhile(shows, records):
                times.append(record.turn.at)
                if len(times) > 2 and times[0] - times[-1] >= SICK_DAYS * DAY_S - 3600:
                    return f"It has {what} in every tick for {SICK_DAYS} days or more."
    return None
