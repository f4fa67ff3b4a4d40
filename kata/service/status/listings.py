"""Katas, runs and the audit log as plain JSON, for the commands and the dashboard."""

from collections.abc import Mapping

from ...model.errors import NotFoundError
from ...model.history import Json
from ...store import audit, held_back, katas, lessons, runs
from ...store.database import Db
from ...store.katas import Kata, State
from ..jobs import job_list
from ..lessons import verdicts
from ..lifecycle import transitions
from ..lifecycle.pins import is_missing
from ..lifecycle.versions import find
from ..profile import Profile
from ..running.journal import as_it_stands, one_run

NOT_RECOMMENDED = (
    "Not recommended: it is not expected to save the tokens that its schema adds to every "
    "request, or the agent often decides against one of its steps."
)
_ORDER = list(State)
_SHOWN = ("description", "support", "confidence", "effect", "tools", "inputs")


def entry(kata: Kata, summary: Json) -> dict[str, Json]:
    return {
        "id": kata.id,
        "name": kata.name,
        "status": kata.status,
        "version": kata.shown,
        **{key: summary[key] for key in _SHOWN},
        "pending": None if kata.status is State.REJECTED else kata.pending,
        "reason": kata.reason,
        "recommended": _is_recommended(kata),
        "trusted": kata.is_trusted,
        "job": summary.get("job"),
    }


def _is_recommended(kata: Kata) -> bool:
    return kata.recommended or kata.status is not State.CANDIDATE


def entry_of(profile: Profile, kata: Kata) -> dict[str, Json]:
    with profile.store.read() as db:
        summary = katas.summary(db, kata.id, kata.shown)
    return {**entry(kata, summary), "idle": idle(profile, kata, summary)}


def idle(profile: Profile, kata: Kata, summary: Json) -> str | None:
    """Return why a job's kata takes no tick, whatever its own state is."""
    return job_list.why_idle(profile, kata) if summary.get("job") else None


def current_version(profile: Profile, reference: str | int) -> int:
    with profile.store.read() as db:
        return transitions.current_version(find(db, reference))


def tools_of(profile: Profile, reference: str | int) -> list[str]:
    with profile.store.read() as db:
        kata = find(db, reference)
        return list(katas.summary(db, kata.id, kata.shown)["tools"])


def listed(profile: Profile) -> list[dict[str, Json]]:
    """By state, and proposals best first. A proposal's reason is why it cannot be approved."""
    with profile.store.read() as db:
        rows = ranked(db)
    return [{**entry(*row), **obstacle(profile, *row), "idle": idle(profile, *row)} for row in rows]


def waiting(profile: Profile) -> list[dict[str, Json]]:
    """Return the katas, skills and facts that wait for the owner, the best proposal first."""
    proposals = [kata for kata in listed(profile) if kata["pending"]]
    return proposals + [one for one in verdicts.listed(profile) if one["status"] == "candidate"]


def ranked(db: Db) -> list[tuple[Kata, Json]]:
    return sorted(katas.summaries(db), key=lambda row: _rank(row[0]))


def _rank(kata: Kata) -> tuple[float, ...]:
    return _ORDER.index(kata.status), not _is_recommended(kata), -kata.saves, kata.id


def obstacle(profile: Profile, kata: Kata, summary: Json) -> dict[str, str]:
    if kata.status is not State.CANDIDATE or not (catalog := profile.catalog):
        return {}
    if summary["secrets"]:
        return {
            "reason": "a step held a secret; edit the kata to put a variable in its place",
            "hint": f"`edit {kata.id} --secret NAME` does that.",
        }
    missing = [tool for tool in dict.fromkeys(summary["tools"]) if is_missing(catalog, tool)]
    return {"reason": f"this Hermes lacks {', '.join(missing)}"} if missing else {}


def recent_runs(
    profile: Profile, reference: str | None, limit: int, offset: int = 0
) -> list[dict[str, Json]]:
    with profile.store.read() as db:
        found = runs.newest(db, _id(db, reference), limit, offset)
        return [_with_kata_state(db, as_it_stands(run, profile.clock())) for run in found]


def run_entry(profile: Profile, run_id: int) -> dict[str, Json]:
    run = one_run(profile, run_id)
    with profile.store.read() as db:
        return _with_kata_state(db, run)


def _with_kata_state(db: Db, run: dict[str, Json]) -> dict[str, Json]:
    kata = find(db, run["kata"])
    return {**run, "kata_status": kata.status, "kata_reason": kata.reason}


def audit_entries(
    profile: Profile, filters: Mapping[str, str | None], limit: int, offset: int = 0
) -> list[dict[str, Json]]:
    with profile.store.read() as db:
        try:
            kata = _id(db, filters.get("kata"))
        except NotFoundError:  # it may have been deleted or renamed
            if (kata := audit.kata_once_named(db, str(filters["kata"]))) is None:
                raise
        entries = audit.entries(db, {**filters, "kata": kata}, limit, offset)
        # The log holds only a lesson's kind and id, so that `forget` can erase its words.
        kept = {f"{one.kind} {one.id}": one for one in lessons.every(db) if one.name}
        for entry in entries:
            lesson = None if entry["kata"] else kept.get(str(entry["detail"].get("reason")))
            entry["lesson"] = lesson and {"id": lesson.id, "name": lesson.name}
            entry["kata_exists"] = bool(entry["kata"] and katas.get(db, entry["kata"]))
    return entries


def audit_filters(profile: Profile) -> dict[str, list[str]]:
    with profile.store.read() as db:
        return {"events": audit.distinct(db, "event"), "actors": audit.distinct(db, "actor")}


def audit_check(profile: Profile) -> dict[str, Json]:
    with profile.store.read() as db:
        entries, faults = audit.verify(db)
    return {"entries": entries, "intact": not faults, "faults": faults}


def not_proposed(profile: Profile, limit: int, offset: int = 0) -> list[dict[str, Json]]:
    with profile.store.read() as db:
        return held_back.listed(db, limit, offset)


def _id(db: Db, reference: str | None) -> int | None:
    return None if reference is None else find(db, reference).id
