"""Katas, runs and the audit log as plain JSON, for the commands and the dashboard."""

from collections.abc import Mapping

from ...model.errors import NotFoundError
from ...model.history import Json
from ...store import audit, katas, runs, sighted
from ...store.database import Db
from ...store.katas import Kata, State
from ..lifecycle.lookup import find
from ..lifecycle.pins import is_missing
from ..profile import Profile
from ..running.journal import as_it_stands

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
        "trusted": kata.is_trusted,
        "job": summary.get("job"),
    }


def entry_of(profile: Profile, kata: Kata) -> dict[str, Json]:
    with profile.store.read() as db:
        return entry(kata, katas.summary(db, kata.id, kata.shown))


def tools_of(profile: Profile, reference: str | int) -> list[str]:
    with profile.store.read() as db:
        kata = find(db, reference)
        return list(katas.summary(db, kata.id, kata.shown)["tools"])


def listed(profile: Profile) -> list[dict[str, Json]]:
    """By state, and proposals best first. A proposal's reason is why it cannot be approved."""
    with profile.store.read() as db:
        rows = ranked(db)
    return [{**entry(kata, summary), **obstacle(profile, kata, summary)} for kata, summary in rows]


def ranked(db: Db) -> list[tuple[Kata, Json]]:
    rows = katas.summaries(db)
    return sorted(rows, key=lambda row: (_ORDER.index(row[0].status), -row[0].saves, row[0].id))


def obstacle(profile: Profile, kata: Kata, summary: Json) -> dict[str, str]:
    if kata.status is not State.CANDIDATE or not (catalog := profile.catalog):
        return {}
    if summary["secrets"]:
        return {"reason": f"a step held a secret; `edit {kata.id} --secret NAME` mends that"}
    missing = [tool for tool in dict.fromkeys(summary["tools"]) if is_missing(catalog, tool)]
    return {"reason": f"this Hermes lacks {', '.join(missing)}"} if missing else {}


def recent_runs(
    profile: Profile, reference: str | None, limit: int, offset: int = 0
) -> list[dict[str, Json]]:
    with profile.store.read() as db:
        found = runs.newest(db, _id(db, reference), limit, offset)
    return [as_it_stands(run, profile.clock()) for run in found]


def audit_entries(
    profile: Profile, filters: Mapping[str, str | None], limit: int, offset: int = 0
) -> list[dict[str, Json]]:
    with profile.store.read() as db:
        try:
            kata = _id(db, filters.get("kata"))
        except NotFoundError:  # it may have been deleted or renamed
            if (kata := audit.kata_once_named(db, str(filters["kata"]))) is None:
                raise
        return audit.entries(db, {**filters, "kata": kata}, limit, offset)


def audit_check(profile: Profile) -> dict[str, Json]:
    with profile.store.read() as db:
        entries, faults = audit.verify(db)
    return {"entries": entries, "intact": not faults, "faults": faults}


def not_proposed(profile: Profile, limit: int, offset: int = 0) -> list[dict[str, Json]]:
    with profile.store.read() as db:
        return sighted.listed(db, limit, offset)


def _id(db: Db, reference: str | None) -> int | None:
    return None if reference is None else find(db, reference).id
