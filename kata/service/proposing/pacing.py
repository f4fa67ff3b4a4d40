"""When the miner looks, and at what. The agent's process asks too, so this loads little."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import islice
from typing import NamedTuple

from ...miner.findings import RARE
from ...miner.sighting import sightings
from ...model.history import Turn
from ...model.spec import Effect
from ...redaction.capture import digest
from ...store import katas, turn_notes, turns
from ...store.database import Db, counter
from ...store.katas import State
from ...templating.moves import Move, moves_of, within_reach
from ..lifecycle.lookup import version_of
from ..profile import Profile

# A routine that pays for its schema comes up every few hundred requests, so many times in this.
WINDOW_CALLS, WINDOW_CHARS = 4000, 10_000_000
GROWTH = 1.25  # of a pair's count, or of history, after which another look may find more
SMALL_CALLS = 500  # so few are mined in about a second


class Window(NamedTuple):
    turns: list[int]
    calls: int
    tick_requests: int  # that the model answered meanwhile, each with every tool's schema


def window(db: Db) -> Window:
    """The newest history. A turn too big for what is left is passed over."""
    chosen: list[int] = []
    calls = chars = ticks = 0
    for row in turns.newest_first(db):
        if row["job"]:
            ticks += 0 if row["answered"] else row["request_count"]
        elif max(calls, len(chosen)) >= WINDOW_CALLS or chars > 0.9 * WINDOW_CHARS:
            break
        elif chars + row["size"] <= WINDOW_CHARS:
            chosen.append(row["id"])
            calls, chars = calls + row["call_count"], chars + row["size"]
    return Window(chosen, calls, ticks)


def keys(moves: Sequence[Move]) -> set[str]:
    """Each pair of moves that could be two steps of a routine: by kind, and by all it does."""
    pairs = (
        (first, second)
        for first in moves
        if first.may_be_step
        for second in islice(within_reach(moves[first.at : first.at + 4], first.at), 2)
        if second.at > first.at and not second.is_retry
    )
    return {
        digest(repr(pair))[:12]
        for a, b in pairs
        for pair in ((a.kind, b.kind, b.call.ok), (a.gist, b.kind), (a.kind, b.gist))
    }


def is_worth_mining(db: Db, min_support: int, eager: bool, thorough: bool) -> bool:
    last = counter(db, "surveyed")
    if counter(db, "indexed") <= last:
        return False
    is_small = counter(db, "surveyed_calls") <= SMALL_CALLS
    is_asked = thorough or (eager and turns.has_imports_after(db, last))
    return is_small or is_asked or _is_ripe(db, min_support, {}, eager)


def _is_ripe(db: Db, min_support: int, unstored: Mapping[str, Set[str]], eager: bool) -> bool:
    """Whether a count has crossed a threshold since the miner last looked."""
    last, size = counter(db, "surveyed"), counter(db, "surveyed_calls")
    share = turns.calls_after(db, last) / max(1, size)
    pause = 0 if eager else (GROWTH - 1) * size / WINDOW_CALLS  # a dearer look comes more seldom
    if size > SMALL_CALLS and not pause <= share < GROWTH - 1:
        return share >= GROWTH - 1
    for key in {*turns.keys_since(db, last), *unstored}:
        seen = turns.with_key(db, key)
        then = {conversation for turn, conversation in seen if turn <= last}
        now = {conversation for _, conversation in seen}.union(unstored.get(key, ()))
        if len(now) >= max(min_support, size / RARE, GROWTH * len(then)):
            return True
    return False


def has_news(profile: Profile, wait_s: float) -> bool:
    """Whether the turns that wait could change anything, and so are worth a process now."""
    with profile.store.read(wait_s) as db:
        new = turns.untaken_after(db, counter(db, "indexed"), turn_notes.REVIEW_TURNS)
        if turn_notes.is_review_due(db) and turns.has_calls_after(db, counter(db, "reviewed")):
            return True
        effects = {glob: Effect(one) for glob, one in profile.settings().tool_effects.items()}
        read = [(turn, moves_of(turn.calls, effects)) for turn in new if not turn.tick]
        unstored = defaultdict(set)
        for turn, moves in read:
            for key in keys(moves):
                unstored[key].add(turn.conversation)
        return (
            any(map(_could_change_a_plan, new))
            or (bool(unstored) and _is_ripe(db, profile.settings().min_support, unstored, False))
            or (bool(read) and _concerns_a_kata(db, read))
        )


def _could_change_a_plan(turn: Turn) -> bool:
    """Whether it is a tick that the model made alone, or in which a kata failed at once."""
    return bool(turn.tick and not (turn.tick.issued and any(c.ok for c in turn.calls[:1])))


def _concerns_a_kata(db: Db, read: Iterable[tuple[Turn, Sequence[Move]]]) -> bool:
    """Whether a kata failed, or the agent did by hand what one does."""
    active = [kata for kata, _ in katas.summaries(db) if kata.status is State.ACTIVE]
    specs = [version_of(db, kata, kata.shown).spec for kata in active]
    return any(
        any(call.tool.startswith("kata_") and not call.ok for call in turn.calls)
        or any(sightings(spec, turn, moves) for spec in specs if not spec.duty and moves[1:])
        for turn, moves in read
    )
