"""When the miner looks, and how widely. The agent's process asks too, so this loads little."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import Enum, auto

from ...events.moves import Move, moves_of
from ...miner.by_hand import manual_runs
from ...miner.history import Symbol, symbols_of
from ...model.history import Turn
from ...model.spec import NEWS, Effect
from ...store import katas, symbols, turn_notes, turns
from ...store.database import Db, counter
from ...store.katas import State
from ..lifecycle.versions import version_of
from ..profile import Profile

SMALL_CALLS = 500  # so few are mined whole in about a second
_GROWTH = 0.25  # of history, after which all of it is mined again
_PAIR_REACH = 2  # moves after a step, among which its next step is expected


class Extent(Enum):
    """How much there is to mine."""

    NOTHING = auto()
    NEW_TURNS = auto()  # only the routines that the new turns add much to
    ALL = auto()


def extent(db: Db) -> Extent:
    new_turns, _ = symbols.after(db, counter(db, "searched"))
    if not new_turns:
        return Extent.NOTHING
    _, new_calls = symbols.after(db, counter(db, "surveyed"))
    size = counter(db, "surveyed_calls")
    return Extent.ALL if size <= SMALL_CALLS or new_calls >= _GROWTH * size else Extent.NEW_TURNS


def keys(line: Sequence[Symbol]) -> set[str]:
    """Return keys for each pair of moves that could be two steps: by kind, and by the very call."""
    found = set()
    for at, first in enumerate(line):
        for second in line[at + 1 : at + 1 + _PAIR_REACH] if first.may_be_step else ():
            if second.is_late:
                break
            if not second.is_retry:
                found.add(f"{first.kind:x} {second.kind:x} {second.may_be_step:d}")
                found.add(f"{first.identity:x} {second.kind:x}")
                found.add(f"{first.kind:x} {second.identity:x}")
            if not second.is_detour:
                break
    return found


def has_news(profile: Profile, wait_s: float) -> bool:
    """Return whether the turns that wait could change anything, and so are worth a process now."""
    settings = profile.settings()
    with profile.store.read(wait_s) as db:
        new = turns.untaken_after(db, counter(db, "indexed"), turn_notes.REVIEW_TURNS)
        if turn_notes.is_review_due(db) and turns.has_calls_after(db, counter(db, "reviewed")):
            return True
        if any(map(_could_change_a_plan, new)):
            return True
        effects = {glob: Effect(one) for glob, one in settings.tool_effects.items()}
        read = [(turn, moves_of(turn.calls, effects)) for turn in new if not turn.tick]
        if not read:
            return False
        return _has_a_ripe_pair(db, read, settings.min_support) or _concerns_a_kata(db, read)


def _has_a_ripe_pair(db: Db, read: Iterable[tuple[Turn, Sequence[Move]]], need: int) -> bool:
    """Return whether a pair of moves recurs enough, and these turns add much to its count."""
    fresh = defaultdict(set)
    for turn, moves in read:
        for key in keys(symbols_of(moves)):
            fresh[key].add(turn.conversation)
    for key, own in fresh.items():
        most = max(need, round(len(own) / NEWS))
        if need <= len(own | symbols.conversations_with(db, key, most + 1)) <= most:
            return True
    return False


def _could_change_a_plan(turn: Turn) -> bool:
    """Return whether it is a tick that the model made alone, or in which a kata failed at once."""
    return bool(turn.tick and not (turn.tick.issued and any(c.ok for c in turn.calls[:1])))


def _concerns_a_kata(db: Db, read: Iterable[tuple[Turn, Sequence[Move]]]) -> bool:
    """Return whether a kata failed, or the agent did by hand what one does."""
    active = [kata for kata, _ in katas.summaries(db) if kata.status is State.ACTIVE]
    specs = [version_of(db, kata, kata.shown).spec for kata in active]
    return any(
        any(call.tool.startswith("kata_") and not call.ok for call in turn.calls)
        or any(manual_runs(spec, turn, moves) for spec in specs if not spec.job_rule and moves[1:])
        for turn, moves in read
    )
