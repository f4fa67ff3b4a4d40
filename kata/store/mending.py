"""Lifts wrong masks from stored turns, when an import brings the same turns again.

A stored turn keeps all that was measured live. Only the text under its masks is taken.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..model.history import Call, Json, Turn
from ..redaction.looks import MASK, Look, meets
from . import turns
from .database import Db, counter, set_counter, storable

_MASKS = re.compile(rf"{re.escape(MASK)}\w+\]", re.IGNORECASE)
_TURNS_BESIDE = 200  # of subagents and other sessions, that may lie among a session's own
_NEWEST_SUSPECT = "newest_turn_to_mend"


class Mended(NamedTuple):
    changed: int  # stored turns
    # The imported turns that are stored whole. A mask changes a turn's fingerprint, so `turns.add`
    # would store them twice.
    known: set[str]


def note_suspect(db: Db, turn: int) -> None:
    """Note that an older Kata masked an argument in this turn, perhaps wrongly."""
    set_counter(db, _NEWEST_SUSPECT, turn)


def is_worth_doing(db: Db) -> bool:
    """Say whether such a turn is still stored, and Hermes's history was not imported since."""
    query = "SELECT 1 FROM turns WHERE id = ?"
    return db.execute(query, (counter(db, _NEWEST_SUSPECT),)).fetchone() is not None


def mark_done(db: Db) -> None:
    set_counter(db, _NEWEST_SUSPECT, 0)


def mend(db: Db, conversation: Sequence[Turn], gap_s: float) -> Mended:
    """Pair an imported conversation's turns with stored ones that hold a mask, and mend those."""
    stored = _masked_turns(db, conversation) if conversation else {}
    changed, known = 0, set()
    for fresh in conversation:
        alike = stored.get(_first_call(fresh), [])
        if not (old := next((one for one in alike if _is_same(one, fresh)), None)):
            continue
        alike.remove(old)
        if len(old.calls) >= len(fresh.calls) and (old.tick or not fresh.tick):
            known.add(fresh.id)
        if (mended := _mended(old, fresh)) != old:
            # Under a new id the turn is learned again, and as an import it is not charged again.
            db.execute("DELETE FROM turns WHERE id = ?", (int(old.id),))
            turns.add(db, replace(mended, conversation=fresh.conversation), gap_s, imported=True)
            changed += 1
    return Mended(changed, known)


def _masked_turns(db: Db, conversation: Sequence[Turn]) -> dict[str, list[Turn]]:
    """Return the masked turns of the lineage that lie nearest in time, by their first call."""
    lineage, first, last = conversation[0].conversation, conversation[0].at, conversation[-1].at
    rows = db.execute(
        "SELECT * FROM turns WHERE id IN"
        " (SELECT id FROM turns WHERE lineage = ? ORDER BY max(? - at, at - ?, 0) LIMIT ?)"
        " AND instr(message || calls || coalesce(tick, ''), ?) ORDER BY at, id",
        (storable(lineage), first, last, len(conversation) + _TURNS_BESIDE, MASK),
    )
    by_first_call = defaultdict(list)
    for turn in map(turns.from_row, rows):
        by_first_call[_first_call(turn)].append(turn)
    return by_first_call


def _first_call(turn: Turn) -> str:
    return next((call.id for call in turn.calls if call.ok), "")


def _is_same(old: Turn, fresh: Turn) -> bool:
    """Compare the message and the arguments too, since some providers reuse call ids."""
    if not old.tick and _under_masks(old.message.strip(), fresh.message.strip()) is None:
        return False
    return all(_counterpart(call, fresh) for call in old.calls if call.ok)


def _counterpart(old: Call, fresh: Turn) -> Call | None:
    return next((call for call in fresh.calls if call.id == old.id and _fits(old, call)), None)


def _fits(old: Call, fresh: Call) -> bool:
    # Hermes coerces "3" to 3 before its hooks see it, and stores what the model wrote.
    return old.tool == fresh.tool and all(
        _under_masks(str(value).lower(), str(fresh.args.get(name)).lower()) is not None
        for name, value in old.args.items()
    )


def _mended(old: Turn, fresh: Turn) -> Turn:
    calls = []
    for call in old.calls:
        new = _counterpart(call, fresh) or call
        args, result = _lifted(call.args, new.args), _lifted(call.result, new.result)
        masked = call.masked if result == call.result else new.masked
        calls.append(replace(call, args=args, result=result, masked=masked))
    tick = old.tick
    if tick and fresh.tick:
        given, reply = _lifted([tick.given, tick.reply], [fresh.tick.given, fresh.tick.reply])
        masked = tick.masked if given == tick.given else fresh.tick.masked
        tick = replace(tick, given=given, reply=reply, masked=masked)
    return replace(old, message=_lifted(old.message, fresh.message), calls=tuple(calls), tick=tick)


def _lifted(old: Json, fresh: Json) -> Json:
    """Return the stored value with the fresh text in place of each wrong mask."""
    if isinstance(old, Mapping) and isinstance(fresh, Mapping):
        return {key: _lifted(value, fresh.get(key)) for key, value in old.items()}
    if isinstance(old, list) and isinstance(fresh, list) and len(old) == len(fresh):
        return list(map(_lifted, old, fresh))
    if not (isinstance(old, str) and isinstance(fresh, str)):
        return old
    hidden = _under_masks(old, fresh)
    # This import may lack the conversation that showed a random value to be a credential.
    if hidden is None or any(meets(word, Look.RANDOM) for text in hidden for word in text.split()):
        return old
    return _MASKS.sub(lambda mask: _uncovered(mask[0], hidden.pop(0)), old)


def _uncovered(mask: str, hidden: str) -> str:
    # Masks of two kinds over the same value are no change.
    return mask if _MASKS.fullmatch(hidden) else hidden


def _under_masks(old: str, fresh: str) -> list[str] | None:
    """Return what the fresh text has where the old has masks, or None if the rest differs."""
    first, *others = _MASKS.split(old)
    if not others:
        return [] if old == fresh else None
    # Hermes's history may wrap a result, or add a warning to it.
    hidden, at = [], fresh.find(first)
    if at < 0:
        return None
    at += len(first)
    for number, piece in enumerate(others, 1):
        is_open_end = not piece and number == len(others)
        found = len(fresh) if is_open_end else fresh.find(piece, at + 1)
        if found < 0:
            return None
        hidden.append(fresh[at:found])
        at = found + len(piece)
    return hidden
