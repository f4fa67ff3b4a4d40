"""Lists katas, runs, the audit log and the routines that are not proposed, as plain JSON."""

from collections.abc import Mapping, Sequence

from ...model.errors import NotFoundError
from ...model.history import Json
from ...store import audit, held_back, katas, lessons, runs
from ...store.database import Db
from ...store.katas import Kata, State
from ..jobs.job_facts import JobFacts, facts_of
from ..lessons import verdicts
from ..lifecycle.pins import is_missing
from ..lifecycle.versions import find
from ..profile import Profile
from ..running.journal import as_it_stands, one_run

_ORDER = list(State)
_SHOWN = ("description", "support", "confidence", "effect", "tools", "inputs")
Summarised = tuple[Kata, Json]  # a kata, and the summary of the version that it shows


def entry(kata: Kata, summary: Json) -> dict[str, Json]:
    """Return the fields that every answer about a kata has."""
    return {
        "id": kata.id,
        "name": kata.name,
        "status": kata.status,
        "version": kata.shown,
        **{key: summary[key] for key in _SHOWN},
        "pending": None if kata.status is State.REJECTED else kata.pending,
        "reason": kata.reason if kata.recommended else "",
        "recommended": kata.recommended,
        "drawback": None if kata.recommended else kata.reason,
        "trusted": kata.is_trusted,
        "job": summary["job"],
    }


def entries(profile: Profile, rows: Sequence[Summarised]) -> list[dict[str, Json]]:
    """Return these katas as `list` shows them: with their jobs, and with what blocks approval."""
    with profile.store.read() as db:
        ids = {summary["job"] for _, summary in rows if summary["job"]}
        jobs = {facts.job.id: facts for facts in facts_of(profile, db, ids)}
        found = [entry(*row) | _of_job(row[0], jobs.get(row[1]["job"])) for row in rows]
    return [one | _obstacle(profile, *row) for one, row in zip(found, rows, strict=True)]


def _of_job(kata: Kata, job: JobFacts | None) -> dict[str, str | None]:
    """Return the name of the kata's job, why it takes no tick, and what to know before approval."""
    version = job and katas.version(job.db, kata.id, kata.shown)
    if not (job and version):
        return {"job_name": None, "idle": None, "job_warning": None}
    warning = job.warning() if kata.status is State.CANDIDATE else None
    return {"job_name": job.name, "idle": job.why_idle(version), "job_warning": warning}


def _obstacle(profile: Profile, kata: Kata, summary: Json) -> dict[str, str]:
    """Return why a proposal cannot be approved, as its `reason`, or else nothing."""
    if kata.status is not State.CANDIDATE or not (catalog := profile.catalog):
        return {}
    if summary["secrets"]:
        return {
            "reason": "a step held a secret; edit the kata to put a variable in its place",
            "hint": f"`edit {kata.id} --secret NAME` does that.",
        }
    missing = [tool for tool in dict.fromkeys(summary["tools"]) if is_missing(catalog, tool)]
    return {"reason": f"this Hermes lacks {', '.join(missing)}"} if missing else {}


def entry_of(profile: Profile, kata: Kata) -> dict[str, Json]:
    """Return one kata as `list` shows it."""
    with profile.store.read() as db:
        summary = katas.summary(db, kata.id, kata.shown)
    return entries(profile, [(kata, summary)])[0]


def ranked(profile: Profile) -> list[Summarised]:
    """Return every kata by state, with the best proposal first."""

    def rank(row: Summarised) -> tuple[float, ...]:
        kata = row[0]
        return _ORDER.index(kata.status), not kata.recommended, -kata.saves, kata.id

    with profile.store.read() as db:
        return sorted(katas.summaries(db), key=rank)


def listed(profile: Profile) -> list[dict[str, Json]]:
    """Return every kata as `list` shows it."""
    return entries(profile, ranked(profile))


def waiting(profile: Profile) -> list[dict[str, Json]]:
    """Return the katas, skills and facts that wait for the owner, the best proposal first."""
    proposals = [kata for kata in listed(profile) if kata["pending"]]
    return proposals + [one for one in verdicts.listed(profile) if one["status"] == "candidate"]


def tools_of(profile: Profile, reference: str | int) -> list[str]:
    """Return the tools that a kata's steps call."""
    with profile.store.read() as db:
        kata = find(db, reference)
        return list(katas.summary(db, kata.id, kata.shown)["tools"])


def recent_runs(
    profile: Profile, reference: str | None, limit: int, offset: int = 0, unsuccessful: bool = False
) -> list[dict[str, Json]]:
    """Return the newest runs of one kata, or of all."""
    with profile.store.read() as db:
        found = runs.newest(db, _id(db, reference), limit, offset, unsuccessful=unsuccessful)
        return [_with_kata_state(db, as_it_stands(run, profile.clock())) for run in found]


def run_entry(profile: Profile, run_id: int) -> dict[str, Json]:
    """Return one run, with the state that its kata is in now."""
    run = one_run(profile, run_id)
    with profile.store.read() as db:
        return _with_kata_state(db, run)


def _with_kata_state(db: Db, run: dict[str, Json]) -> dict[str, Json]:
    kata = find(db, run["kata"])
    return {**run, "kata_status": kata.status, "kata_reason": kata.reason}


def audit_entries(
    profile: Profile, filters: Mapping[str, str | None], limit: int, offset: int = 0
) -> list[dict[str, Json]]:
    """Return the newest entries of the audit log, each with its kata's or lesson's name."""
    with profile.store.read() as db:
        try:
            kata = _id(db, filters.get("kata"))
        except NotFoundError:  # it may have been deleted or renamed
            if (kata := audit.kata_once_named(db, str(filters["kata"]))) is None:
                raise
        found = audit.entries(db, {**filters, "kata": kata}, limit, offset)
        # The log holds only a lesson's kind and id, so that `forget` can erase its words.
        kept = {f"{one.kind} {one.id}": one for one in lessons.every(db) if one.name}
        for one in found:
            lesson = None if one["kata"] else kept.get(str(one["detail"].get("reason")))
            one["lesson"] = lesson and {"id": lesson.id, "name": lesson.name}
            one["kata_exists"] = bool(one["kata"] and katas.get(db, one["kata"]))
    return found


def audit_filters(profile: Profile) -> dict[str, list[str]]:
    """Return the events and actors that the log holds."""
    with profile.store.read() as db:
        return {"events": audit.distinct(db, "event"), "actors": audit.distinct(db, "actor")}


def audit_check(profile: Profile) -> dict[str, Json]:
    """Return whether any entry of the log was edited or removed."""
    with profile.store.read() as db:
        total, faults = audit.verify(db)
    return {"entries": total, "intact": not faults, "faults": faults}


def not_proposed(profile: Profile) -> list[dict[str, Json]]:
    """Return the routines that were seen but not proposed, each with what it lacks."""
    with profile.store.read() as db:
        return held_back.listed(db, held_back.KEPT, 0)


def _id(db: Db, reference: str | None) -> int | None:
    return None if reference is None else find(db, reference).id
