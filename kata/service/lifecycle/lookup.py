"""Finds the kata, or the version, that someone named."""

import re
from difflib import get_close_matches

from ...model.errors import NotFoundError
from ...model.text import one_line
from ...store import katas
from ...store.database import Db
from ...store.katas import Kata, Version

PREFIX = "kata_"
# Names that would be taken for the id of a skill or a fact, or for another kata's tool.
RESERVED = re.compile(rf"[sf]\d+|{PREFIX}.*")
_ID_DIGITS = 17  # a longer number could overflow SQLite's integers


def find(db: Db, reference: str | int) -> Kata:
    """Return the kata with this id or name. A name may start with `kata_`."""
    text = str(reference).strip().lower().removeprefix("#").replace("-", "_")
    name = text.removeprefix(PREFIX)
    is_id = name.isascii() and name.isdigit() and len(name) <= _ID_DIGITS
    kata = katas.get(db, int(name)) if is_id else katas.named(db, name)
    if kata := kata or katas.to_be_named(db, name):
        return kata
    what = f"with id {name}" if is_id else f'named "{one_line(str(reference), 80)}"'
    if close := get_close_matches(name[:100], katas.names(db), 1):
        raise NotFoundError(f"No kata {what}. Did you mean {close[0]}?")
    raise NotFoundError(f"No kata {what}.", hint="`list` shows them all.")


def version_of(db: Db, kata: Kata, number: int) -> Version:
    if version := katas.version(db, kata.id, number):
        return version
    kept = ", ".join(str(version.number) for version in katas.versions(db, kata.id))
    raise NotFoundError(f"{kata.name} has no version {number}. It has: {kept}.")
