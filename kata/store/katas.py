"""Stores katas, their versions, and the examples that each version is validated against."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from functools import lru_cache
from sqlite3 import Row

from ..model.history import Baseline, Call, Example, Json
from ..model.spec import Spec
from ..templating.codec import spec_from_json, spec_to_json
from .database import Db, pack, storable
from .turns import call_to_json

_LARGEST_NUMBER = 2**63 - 1  # that SQLite can bind


class State(StrEnum):
    """Says where a kata stands with its owner. Only an active one runs."""

    CANDIDATE = "candidate"
    ACTIVE = "active"
    STALE = "stale"
    SUSPENDED = "suspended"
    DISABLED = "disabled"
    REJECTED = "rejected"


@dataclass(frozen=True, slots=True)
class Kata:
    """Holds a kata's state. What it does is in its versions."""

    id: int
    name: str
    status: State
    reason: str  # why Kata put it in this state, or does not recommend a candidate
    version: int | None  # the approved version in use
    pending: int | None  # the version that waits for the owner
    reviewed: Mapping[str, int]  # by door: the waiting version last shown; 0 if since decided
    trusted: int | None  # the version that runs without the per-call question
    saves: float  # the requests that it is expected to save; proposals are ranked by it
    failures: int  # in a row
    misfits: tuple[str, ...]  # conversations that did it another way, since it last fitted
    missed: int  # times that the agent did it by hand, though it had the kata

    @property
    def recommended(self) -> bool:
        return not (self.status is State.CANDIDATE and self.reason)

    @property
    def shown(self) -> int:
        """Return the number of the version that lists show: the one in use, if any."""
        return self.version or self.pending or 1

    @property
    def current(self) -> int:
        """Return the number of the version that a review opens on: the one that waits, if any."""
        return self.pending or self.shown

    @property
    def is_trusted(self) -> bool:
        return self.trusted is not None and self.trusted == self.version

    @property
    def subject(self) -> str:
        """Return the key of the kata's notices."""
        return f"kata {self.id}"


@dataclass(frozen=True, slots=True)
class Evidence:
    """Holds what history showed of a version when it was made."""

    support: int = 0
    fit: float = 0.0
    confidence: float = 0.0
    baseline: Baseline | None = None
    follow_through: tuple[float, ...] = ()


@dataclass(frozen=True, slots=True)
class Version:
    """Holds one version of a kata. Its steps never change once it is stored."""

    number: int
    created: float
    origin: str  # mined, learned, edited or imported
    spec: Spec
    evidence: Evidence
    pins: Mapping[str, Mapping[str, str]]  # by tool: digests of its schema and description
    checks: Sequence[Mapping[str, str]]
    approved: float | None = None
    approved_by: str | None = None


def _kata(row: Row) -> Kata:
    fields = {name: row[name] for name in Kata.__slots__}
    fields["misfits"] = tuple(json.loads(row["misfits"]))
    fields["reviewed"] = json.loads(row["reviewed"] or "{}")
    return Kata(**{**fields, "status": State(row["status"])})


def get(db: Db, kata: int) -> Kata | None:
    row = db.execute("SELECT * FROM katas WHERE id = ?", (kata,)).fetchone()
    return row and _kata(row)


def named(db: Db, name: str) -> Kata | None:
    row = db.execute("SELECT * FROM katas WHERE name = ?", (storable(name),)).fetchone()
    return row and _kata(row)


def to_be_named(db: Db, name: str) -> Kata | None:
    """Return the kata whose waiting version has this name."""
    row = db.execute(
        "SELECT katas.* FROM katas JOIN versions ON kata = id AND number = pending"
        " WHERE json_extract(spec, '$.name') = ?",
        (storable(name),),
    ).fetchone()
    return row and _kata(row)


def names(db: Db) -> list[str]:
    return [row[0] for row in db.execute("SELECT name FROM katas")]


def summaries(db: Db) -> list[tuple[Kata, Json]]:
    """Return every kata with the summary of the version that it shows. It reads no spec."""
    rows = db.execute(
        "SELECT katas.*, summary FROM katas JOIN versions"
        " ON kata = id AND number = coalesce(version, pending) ORDER BY id"
    )
    return [(_kata(row), json.loads(row["summary"])) for row in rows]


def count_by_state(db: Db) -> dict[State, int]:
    counts = dict(db.execute("SELECT status, count(*) FROM katas GROUP BY 1").fetchall())
    return {state: counts.get(state, 0) for state in State}


def summary(db: Db, kata: int, number: int) -> Json:
    query = "SELECT summary FROM versions WHERE kata = ? AND number = ?"
    return json.loads(db.execute(query, (kata, number)).fetchone()[0])


def create(db: Db, name: str) -> Kata:
    query = "INSERT INTO katas (name, status) VALUES (?, 'candidate')"
    kata = get(db, db.execute(query, (name,)).lastrowid or 0)
    assert kata
    return kata


def update(db: Db, kata: Kata, **changes: Json) -> Kata:
    """Store the changed fields, and return the changed kata."""
    changed = replace(kata, **changes)
    stored = {**asdict(changed), "misfits": pack(changed.misfits)}
    stored |= {"reason": storable(changed.reason), "reviewed": pack(changed.reviewed)}
    columns = ", ".join(f"{name} = :{name}" for name in changes)
    db.execute(f"UPDATE katas SET {columns} WHERE id = :id", stored)
    return changed


def delete(db: Db, kata: int) -> None:
    """Remove the kata and its runs. What it saved and cost stays in the totals."""
    db.execute("DELETE FROM runs WHERE kata = ?", (kata,))
    db.execute("DELETE FROM katas WHERE id = ?", (kata,))


@lru_cache(maxsize=256)
def _spec(text: str) -> Spec:
    """Decode a spec once. Every run reads its version afresh, and decoding is the dear part."""
    return spec_from_json(json.loads(text))


def _version(row: Row) -> Version:
    evidence = json.loads(row["evidence"])
    evidence["baseline"] = evidence["baseline"] and Baseline(**evidence["baseline"])
    evidence["follow_through"] = tuple(evidence["follow_through"])
    return Version(
        row["number"],
        row["created"],
        row["origin"],
        _spec(row["spec"]),
        Evidence(**evidence),
        json.loads(row["pins"]),
        json.loads(row["checks"]),
        row["approved"],
        row["approved_by"],
    )


def version(db: Db, kata: int, number: int) -> Version | None:
    query = "SELECT * FROM versions WHERE kata = ? AND number = ?"
    row = db.execute(query, (kata, min(number, _LARGEST_NUMBER))).fetchone()
    return row and _version(row)


def versions(db: Db, kata: int) -> list[Version]:
    rows = db.execute("SELECT * FROM versions WHERE kata = ? ORDER BY number", (kata,))
    return [_version(row) for row in rows]


def next_number(db: Db, kata: int) -> int:
    query = "SELECT coalesce(max(number), 0) + 1 FROM versions WHERE kata = ?"
    return int(db.execute(query, (kata,)).fetchone()[0])


def save_version(db: Db, kata: int, version: Version, summary: Json, tool: Json) -> None:
    """Store a version, with its summary for lists and its definition as a tool."""
    documents = {
        "summary": summary,
        "tool": tool,
        "pins": version.pins,
        "evidence": asdict(version.evidence),
        "spec": spec_to_json(version.spec),
        "checks": version.checks,
    }
    changes = ", ".join(f"{c} = excluded.{c}" for c in ("approved", "approved_by", *documents))
    head = (version.number, version.created, version.origin, version.approved, version.approved_by)
    db.execute(
        "INSERT INTO versions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        f" ON CONFLICT (kata, number) DO UPDATE SET {changes}",
        (kata, *head, *map(pack, documents.values())),
    )


def delete_version(db: Db, kata: int, number: int) -> None:
    db.execute("DELETE FROM versions WHERE kata = ? AND number = ?", (kata, number))


def save_examples(db: Db, kata: int, number: int, kept: Iterable[Example]) -> None:
    db.execute("DELETE FROM examples WHERE kata = ? AND number = ?", (kata, number))
    for example in kept:
        steps = [[call_to_json(call) for call in step] for step in example.steps]
        document = [example.turn, example.message, example.inputs, steps]
        row = (kata, number, example.conversation, pack(document))
        db.execute("INSERT INTO examples VALUES (?, ?, ?, ?)", row)


def examples(db: Db, kata: int, number: int, limit: int = -1) -> tuple[Example, ...]:
    rows = db.execute(
        "SELECT * FROM examples WHERE kata = ? AND number = ? ORDER BY rowid LIMIT ?",
        (kata, number, limit),
    )
    return tuple(_example(row["conversation"], *json.loads(row["example"])) for row in rows)


def _example(conversation: str, turn: str, message: str, inputs: Json, steps: Json) -> Example:
    calls = tuple(tuple(Call(**call) for call in step) for step in steps)
    return Example(conversation, turn, message, inputs, calls)
