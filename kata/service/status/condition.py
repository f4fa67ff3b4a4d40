"""Reports how Kata is doing, and what is wrong if anything is."""

from collections.abc import Iterator
from dataclasses import dataclass

from ...guard.policy import load_policy
from ...importers import cron_jobs
from ...model.errors import KataError
from ...model.history import Json
from ...model.text import count, one_line
from ...settings import Settings
from ...store import katas, mending, offers, runs, turns
from ...store.migrations import format_of
from ...store.spool import Spool
from ..jobs import job_list
from ..lessons import upkeep
from ..profile import Profile
from ..proposing.background import LOG

DOCTOR_WAIT_S = 3.0
CHECKED_AT_ONCE_BYTES = 50_000_000


@dataclass(frozen=True, slots=True)
class Diagnosis:
    """Holds the outcome of one of `doctor`'s checks."""

    part: str
    detail: str
    fix: str | None = None  # None if all is well


def status(profile: Profile) -> dict[str, Json]:
    """Return Kata's state. If the database cannot be read, `problem` says why."""
    spool, settings = Spool(profile.store.path), profile.settings()
    known: dict[str, Json] = {
        "recording": settings.record,
        "database": str(profile.store.path),
        "waiting_turns": len(spool.waiting()),
        "dropped_turns": spool.dropped(),
        "warnings": _faults_in(settings),
        "problem": None,
    }
    try:
        with profile.store.read() as db:
            states = katas.count_by_state(db)
            known |= {"history": turns.totals(db), "savings": runs.savings(db)}
            known["notices"] = list(offers.notices(db).values())
        known["retirements"] = upkeep.retirements(profile)
        jobs = job_list.listed(profile)
    except KataError as error:
        return {**known, "problem": str(error)}
    if problem := cron_jobs.problem(profile.home):
        known["warnings"].append(problem)
    known["warnings"] += job_list.warnings(jobs, profile.clock())
    known["jobs"] = [{key: job[key] for key in job if key != "strip"} for job in jobs]
    return {**known, "katas": states, "job_totals": job_list.totals(jobs)}


def diagnose(profile: Profile, *, at_once: bool = False) -> Iterator[Diagnosis]:
    """Yield each check. `at_once` is for chat, which cannot wait for a large database."""
    path = profile.store.path
    if at_once and path.exists() and path.stat().st_size > CHECKED_AT_ONCE_BYTES:
        yield Diagnosis("database", "too large to check from chat; `hermes kata doctor` does it")
    else:
        yield from _database(profile)
    yield from _backlog(profile)
    if problem := cron_jobs.problem(profile.home):
        yield _fault("jobs", problem)
    settings, where = profile.settings(), "plugins.entries.kata.settings in config.yaml"
    faults = _faults_in(settings)
    for fault in faults:
        yield Diagnosis("settings", fault, f"Correct it under {where}.")
    if not faults:
        recording = "on" if settings.record else "paused"
        yield Diagnosis("settings", f"all valid; recording is {recording}")


def _faults_in(settings: Settings) -> list[str]:
    try:
        load_policy(settings.policy, settings.policy_rules)
    except KataError as error:
        return [*settings.warnings, str(error)]
    return list(settings.warnings)


def _fault(part: str, message: str) -> Diagnosis:
    """Split a message into its cause and its last sentence, which is the next step."""
    cause, _, fix = message.rpartition(". ")
    return Diagnosis(part, cause or fix, fix)


def _database(profile: Profile) -> Iterator[Diagnosis]:
    try:
        with profile.store.read(DOCTOR_WAIT_S) as db:
            verdict = db.execute("PRAGMA quick_check(1)").fetchone()[0]
            journal, layout = db.execute("PRAGMA journal_mode").fetchone()[0], format_of(db)
            is_mendable = mending.is_worth_doing(db)
        if verdict == "ok":
            with profile.store.write(DOCTOR_WAIT_S) as db:
                db.execute(f"PRAGMA user_version = {layout}")  # a write that changes nothing
    except KataError as error:
        yield _fault("database", str(error))
        return
    if verdict != "ok":
        fix = "Run `hermes kata restore FILE`, or move it away to start afresh."
        yield Diagnosis("database", f"{profile.store.path} is damaged: {one_line(verdict)}", fix)
    else:
        mode = "WAL" if journal == "wal" else f"no WAL (journal mode {journal}), which is slower"
        yield Diagnosis("database", f"{profile.store.path} is sound: format {layout}, {mode}")
    if is_mendable:
        detail = "an earlier Kata masked arguments in this history, some perhaps by mistake"
        yield Diagnosis("masking", detail, "`import` reads Hermes's history again, and mends them.")


def _backlog(profile: Profile) -> Iterator[Diagnosis]:
    spool, log = Spool(profile.store.path), profile.store.path.with_name(LOG)
    if waiting := len(spool.waiting()):
        yield Diagnosis(
            "recording", f"{count(waiting, 'turn')} waiting to be stored", "Run `mine`."
        )
    if dropped := spool.dropped():
        fix = "`import` reads them from Hermes's history, and clears this count."
        yield Diagnosis("recording", f"{count(dropped, 'turn')} could not be stored", fix)
    if log.is_file() and (lines := log.read_text(errors="replace").strip().splitlines()):
        fix = f"Run `mine` to try again. All of the error is in {log}."
        yield Diagnosis("mining", f"it last stopped with: {one_line(lines[-1], 300)}", fix)
