"""Reports how Kata is doing, and what is wrong if anything is."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from ...guard.policy import load_policy
from ...model.errors import KataError
from ...model.history import Json
from ...model.text import count, one_line
from ...store import katas, mending, offers, runs, turns
from ...store.migrations import format_of
from ...store.spool import Spool
from ..jobs import job_list
from ..lessons import upkeep
from ..profile import Profile
from ..proposing.background import LOG

_DOCTOR_WAIT_S = 3.0
_CHECKED_AT_ONCE_BYTES = 50_000_000


@dataclass(frozen=True, slots=True)
class Diagnosis:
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
        "warnings": [*settings.warnings, *filter(None, [_policy_fault(profile)])],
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
    known["warnings"] += job_list.warnings(jobs, profile.clock())
    known["jobs"] = [{key: job[key] for key in job if key != "strip"} for job in jobs]
    return {**known, "katas": states, "job_totals": job_list.totals(jobs)}


def saved_by_day(profile: Profile, days: int) -> list[dict[str, Json]]:
    today = date.fromtimestamp(profile.clock())
    span = [(today - timedelta(back)).isoformat() for back in reversed(range(days))]
    with profile.store.read() as db:
        saved = runs.savings_by_day(db, span[0])
    return [{"day": day, "requests": saved.get(day, 0)} for day in span]


def diagnose(profile: Profile, *, at_once: bool = False) -> Iterator[Diagnosis]:
    """Yield each check. `at_once` is for chat, which cannot wait for a large database."""
    path = profile.store.path
    if at_once and path.exists() and path.stat().st_size > _CHECKED_AT_ONCE_BYTES:
        yield Diagnosis("database", "too large to check from chat; `hermes kata doctor` does it")
    else:
        yield from _database(profile)
    yield from _backlog(profile)
    settings, where = profile.settings(), "plugins.entries.kata.settings in config.yaml"
    faults = [*settings.warnings, *filter(None, [_policy_fault(profile)])]
    for fault in faults:
        yield Diagnosis("settings", fault, f"Correct it under {where}.")
    if not faults:
        yield Diagnosis(
            "settings", f"all valid; recording is {'on' if settings.record else 'paused'}"
        )


def _policy_fault(profile: Profile) -> str | None:
    settings = profile.settings()
    try:
        load_policy(settings.policy, settings.policy_rules)
    except KataError as error:
        return str(error)
    return None


def _database(profile: Profile) -> Iterator[Diagnosis]:
    try:
        with profile.store.read(_DOCTOR_WAIT_S) as db:
            verdict = db.execute("PRAGMA quick_check(1)").fetchone()[0]
            journal, layout = db.execute("PRAGMA journal_mode").fetchone()[0], format_of(db)
            is_mendable = mending.is_worth_doing(db)
        if verdict == "ok":
            with profile.store.write(_DOCTOR_WAIT_S) as db:
                db.execute(f"PRAGMA user_version = {layout}")  # a write that changes nothing
    except KataError as error:
        cause, _, fix = str(error).rpartition(". ")
        yield Diagnosis("database", cause or fix, fix)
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
