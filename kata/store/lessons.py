"""Skill drafts and facts, and what the owner decided about each."""

import json
from dataclasses import asdict, dataclass, replace
from sqlite3 import Row
from typing import Literal

from ..model.history import Json
from .database import Db, pack

_PACKED = ("shape", "turns", "decided", "reviewed")


@dataclass(frozen=True, slots=True)
class Lesson:
    number: int
    kind: Literal["skill", "fact"]
    status: Literal["candidate", "approved", "rejected", "withdrawn"]
    at: float  # when a review last drafted it
    version: int  # of `text`
    reviewed: dict[str, int] | None  # by door, the waiting version that it last showed
    support: int
    name: str
    summary: str
    text: str
    written: str | None  # the text last approved; a candidate that has one is a patch
    gist: str  # a digest of what the text teaches, whatever its wording
    shape: list[str]  # digests by which a later draft is known to be the same lesson
    turns: list[int]  # that it was drafted from
    decided: list[str]  # gists: the one last approved, then those rejected

    @property
    def id(self) -> str:
        return f"{self.kind[0]}{self.number}"

    @property
    def subject(self) -> str:
        return f"lesson {self.id}"

    @property
    def has_rejected_patch(self) -> bool:
        return self.status == "approved" and self.text != self.written


def _lesson(row: Row) -> Lesson:
    return Lesson(**{**row, **{name: json.loads(row[name] or "null") for name in _PACKED}})


def every(db: Db) -> list[Lesson]:
    return [_lesson(row) for row in db.execute("SELECT * FROM lessons ORDER BY number")]


def create(db: Db, kind: str) -> Lesson:
    """An empty lesson, which counts as withdrawn until it is given a text."""
    number = db.execute("INSERT INTO lessons (kind) VALUES (?)", (kind,)).lastrowid
    return _lesson(db.execute("SELECT * FROM lessons WHERE number = ?", (number,)).fetchone())


def update(db: Db, lesson: Lesson, **changes: Json) -> Lesson:
    changed = replace(lesson, **changes)
    stored = {**asdict(changed), **{name: pack(getattr(changed, name)) for name in _PACKED}}
    columns = ", ".join(f"{name} = :{name}" for name in changes)
    db.execute(f"UPDATE lessons SET {columns} WHERE number = :number", stored)
    return changed


def turns_left(db: Db, lesson: Lesson) -> int:
    """How many of the turns behind a lesson are still recorded."""
    query = "SELECT count(*) FROM turns WHERE id IN (SELECT value FROM json_each(?))"
    return int(db.execute(query, (pack(lesson.turns),)).fetchone()[0])


def prune(db: Db, before: float) -> None:
    db.execute("DELETE FROM lessons WHERE status = 'withdrawn' AND at < ?", (before,))
