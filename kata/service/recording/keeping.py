"""Stores a finished turn whatever state the database is in, and expires old history."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from ...importers import sessions
from ...model.errors import ConflictError, StoreError
from ...model.history import Json, Turn
from ...store import audit, held_back, remasking, runs, turns
from ...store.database import WAIT_S, Db, counter
from ...store.locks import locked
from ...store.spool import Spool
from ..profile import Profile
from .recorder import OpenTurn

_OVERDUE_S = 3600  # so that expiry alone starts a process at most once an hour
_CHUNK = 200  # rows a transaction, so that a recording agent is never kept waiting
LIVE_WAIT_S = 0.25  # the reply is waiting; after this the turn goes to the spool
MINER_WAIT_S = 600
_HOUR_S = 3600
Say = Callable[[str], None]


def keep(profile: Profile, recorded: OpenTurn) -> None:
    """Store a turn. Raise StoreError if it had to be spooled or dropped instead."""
    history = profile.home / "state.db"
    if recorded.answered:  # no model took part, so Hermes knows of no parent and no cost
        turn = recorded.finished(recorded.session)
    else:
        turn = recorded.finished(sessions.live_lineage(history, recorded.session, recorded.parent))
    if turn.tick and not turn.tick.answered:
        record = sessions.live_record(history, recorded.session)
        turn = replace(turn, tick=sessions.billed(turn.tick, record))
    try:
        _store(profile, turn, recorded.schemas, LIVE_WAIT_S)
    except StoreError:
        spool = Spool(profile.store.path)
        if not spool.put(turn, recorded.schemas):
            spool.count_dropped()
        raise


def _store(profile: Profile, turn: Turn, schemas: Mapping[str, Json], wait_s: float) -> None:
    gap_s = profile.settings().conversation_gap_h * _HOUR_S
    with profile.store.write(wait_s) as db:
        turns.note_time(db, profile.clock())
        turns.keep_schemas(db, schemas)
        turns.add(db, turn, gap_s, imported=False)


def take_spooled(profile: Profile) -> None:
    for path, turn, schemas in Spool(profile.store.path).turns():
        _store(profile, turn, schemas, WAIT_S)
        path.unlink(missing_ok=True)


def mask_old(profile: Profile) -> None:
    """Mask what an older Kata stored. Call it as the only miner, or one could write it back."""
    take_spooled(profile)
    with profile.store.read() as db:
        if not remasking.is_due(db):
            return
    remasking.remask(profile.store, profile.clock())


def tidy(profile: Profile) -> None:
    """Take in what waits, mask what an older Kata stored, and expire what is old."""
    mask_old(profile)
    with profile.store.write() as db:
        turns.note_time(db, profile.clock())
        before = _expired_before(profile, db)
    for prune in (turns.prune, runs.prune, audit.prune, held_back.prune):
        pruned = _CHUNK
        while pruned == _CHUNK:
            with profile.store.write() as db:
                pruned = prune(db, before, _CHUNK)
    for copy in profile.store.safety_copies():  # they hold history too
        if copy.stat().st_mtime < before:
            copy.unlink()


def _expired_before(profile: Profile, db: Db) -> float:
    return profile.retained_since(turns.believed_time(db, profile.clock()))


def is_untidy(profile: Profile, wait_s: float = WAIT_S) -> bool:
    """Return whether `tidy` has work to do."""
    with profile.store.read(wait_s) as db:
        return (
            turns.has_older(db, _expired_before(profile, db) - _OVERDUE_S)
            or remasking.is_due(db)
            or bool(Spool(profile.store.path).waiting())
        )


def is_due(profile: Profile, wait_s: float = WAIT_S) -> bool:
    """Return whether there are calls that the miner has not seen, or history to tidy."""
    with profile.store.read(wait_s) as db:
        is_behind = turns.has_calls_after(db, counter(db, "mined"))
    return is_behind or is_untidy(profile, wait_s)


@contextmanager
def only_miner(
    profile: Profile, wait_s: float = MINER_WAIT_S, waiting: Say | None = None
) -> Iterator[None]:
    """Keep other processes from mining. `waiting` is told if one has to finish first."""
    with profile.store.alone():  # names the cause if the folder cannot be written
        pass
    lock = profile.store.path.with_name("mine.lock")
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(lock, 0))
        except TimeoutError:
            if waiting:
                waiting("Another process is mining. Waiting for it to finish…")
            try:
                stack.enter_context(locked(lock, wait_s))
            except TimeoutError:
                raise ConflictError("Another process is mining. Try again in a minute.") from None
        yield
