"""Finds katas, and past turns to learn from, by their words."""

from collections.abc import Iterator
from sqlite3 import Row

from ...importers.sessions import live_lineage
from ...learning.text_search import MESSAGE_CHARS, Closeness, Query, plain
from ...model.errors import InvalidError
from ...model.history import Json
from ...store import katas, turn_notes, turns
from ...store.database import Db
from ...store.katas import State
from ..profile import Profile
from . import listings

DEFAULT_RESULTS, MAX_RESULTS = 3, 5
_EXAMPLES = 3  # of a kata, whose requests are searched
_SHOWN_CHARS = 200


def search(profile: Profile, text: str, limit: int, session: str | None) -> dict[str, Json]:
    """Return up to `limit` katas and as many conversations, but none of the family of `session`."""
    query, limit = Query(text), min(limit, MAX_RESULTS)
    if not query.terms:
        raise InvalidError("There is no word to search for. Try `search deploy preview`.")
    lineage = live_lineage(profile.home / "state.db", session) if session else ""
    with profile.store.read() as db:
        found = sorted(_katas(db, query), key=lambda pair: pair[0])
        rows = turn_notes.with_words(db, [query.phrase], lineage)
        rows += turn_notes.with_words(db, query.terms, lineage)
        whole = [(match, kata) for match, kata in found if match[0] < Closeness.SOME_TERMS]
        if rows or whole:
            found = whole
        else:  # nothing has all the words, so settle for some
            rows = [row for one in query.terms for row in turn_notes.with_words(db, [one], lineage)]
        return {
            "katas": [{**kata, "match": match[0].name.lower()} for match, kata in found[:limit]],
            "turns": [_turn(db, row, closeness) for closeness, row in _best(query, rows)[:limit]],
        }


def _katas(db: Db, query: Query) -> Iterator[tuple[tuple[Closeness, int], Json]]:
    """Yield the katas that match, by their own words or by the requests that led to them."""
    for kata, summary in katas.summaries(db):
        if kata.status is not State.REJECTED:
            asked = [e.message for e in katas.examples(db, kata.id, kata.shown, _EXAMPLES)]
            own = [kata.name, summary["description"], *summary["tools"], *summary["inputs"]]
            texts = (" ".join(own), *(message[:MESSAGE_CHARS] for message in asked))
            if matches := [match for text in texts if (match := query.match(plain(text)))]:
                yield min(matches), listings.entry(kata, summary)


def _best(query: Query, rows: list[Row]) -> list[tuple[Closeness, Row]]:
    """Return the closest turn of each conversation; among equals, the newest."""
    unique = {row["id"]: row for row in rows}.values()
    matched = [(match, row) for row in unique if (match := query.match(row["words"]))]
    best: dict[str, tuple[Closeness, Row]] = {}
    for match, row in sorted(matched, key=lambda m: (m[0], -m[1]["at"], -m[1]["id"])):
        best.setdefault(row["conversation"], (match[0], row))
    return list(best.values())


def _turn(db: Db, row: Row, closeness: Closeness) -> dict[str, Json]:
    loaded = {int(turn.id): turn for turn in turns.load(db, (row["id"], row["learn"]))}
    said, done = loaded[row["id"]], loaded[row["learn"]]
    return {
        "turn": row["learn"],
        "conversation": done.conversation,
        "at": done.at,
        "match": closeness.name.lower(),
        "message": " ".join(said.message.split())[:_SHOWN_CHARS],
        "tools": [call.tool for call in done.calls],
    }
