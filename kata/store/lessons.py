"""Stores skill drafts and facts, and what the owner decided about each."""

import json
from dataclasses import dataclass, fields, replace
from sqlite3 import Row
from typing import Literal

from ..model.history import Json
from .database import Db, pack

_PACKED = ("step_digests", "turns", "decided", "reviewed")
_COLUMNS = {"content_digest": "gist", "step_digests": "shape"}  # where they differ from the field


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
    content_digest: str  # of what the text teaches, whatever its name and trigger
    step_digests: list[str]  # by which a later draft is known to be the same lesson
    turns: list[int]  # that it was drafted from
    decided: list[str]  # content digests: the one last approved, then those rejected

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
    values = {field.name: row[_COLUMNS.get(field.name, field.name)] for field in fields(Lesson)}
    return Lesson(**values | {name: json.loads(values[name] or "null") for name in _PACKED})


def every(db: Db) -> list[Lesson]:
    return [_lesson(row) for row in db.execute("SELECT * FROM lessons ORDER BY number")]


def create(db: Db, kind: str) -> Lesson:
    """Return a new, empty lesson, which counts as withdrawn until it is given a text."""
    number = db.execute("INSERT INTO lessons (kind) VALUES (?)", (kind,)).lastrowid
    return _lesson(db.execute("SELECT * FROM lessons WHERE number = ?", (number,)).fetchone())


def update(db: Db, lesson: Lesson, **changes: Json) -> Lesson:
    """Store the changes, and return the lesson with them."""
    columns = ", ".join(f"{_COLUMNS.get(name, name)} = ?" for name in changes)
    values = [pack(value) if name in _PACKED else value for name, value in changes.items()]
    db.execute(f"UPDATE lessons SET {columns} WHERE number = ?", (*values, lesson.number))
    return replace(lesson, **changes)


def turns_left(db: Db, lesson: Lesson) -> int:
    """Return how many of the turns behind a lesson are still recorded."""
    query = "SELECT count(*) FROM turns WHERE id IN (SELECT value FROM json_each(?))"
    return int(db.execute(query, (pack(lesson.turns),)).fetchone()[0])


def prune(db: Db, before: float) -> None:
    db.execute("DELETE FROM lessons WHERE status = 'withdrawn' AND at < ?", (before,))
