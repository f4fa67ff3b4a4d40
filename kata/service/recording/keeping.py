"""Keeping a finished turn, whatever state the database is in."""

from collections.abc import Mapping

from ...importers.sessions import live_lineage
from ...model.errors import StoreError
from ...model.history import Json, Turn
from ...store import turns
from ...store.database import WAIT_S, counter
from ...store.spool import Spool
from ..profile import Profile
from .recorder import OpenTurn

_OVERDUE_S = 3600  # so that expiry alone starts a process at most once an hour
LIVE_WAIT_S = 0.25  # the reply is waiting; after this the turn goes to the spool


def keep(profile: Profile, recorded: OpenTurn) -> None:
    """Raises StoreError if the turn had to be spooled or dropped."""
    lineage = live_lineage(profile.home / "state.db", recorded.session, recorded.parent)
    turn = recorded.finished(lineage)
    try:
        _store(profile, turn, recorded.schemas, LIVE_WAIT_S)
    except StoreError:
        spool = Spool(profile.store.path)
        if not spool.put(turn, recorded.schemas):
            spool.count_dropped()
        raise


def _store(profile: Profile, turn: Turn, schemas: Mapping[str, Json], wait_s: float) -> None:
    gap_s = profile.settings().conversation_gap_h * 3600
    with profile.store.write(wait_s) as db:
        turns.keep_schemas(db, schemas)
        turns.add(db, turn, gap_s, imported=False)


def take_spooled(profile: Profile) -> None:
    for path, turn, schemas in Spool(profile.store.path).turns():
        _store(profile, turn, schemas, WAIT_S)
        path.unlink(missing_ok=True)


def is_due(profile: Profile, wait_s: float = WAIT_S) -> bool:
    """Whether there are calls that the miner has not seen, or history to expire."""
    with profile.store.read(wait_s) as db:
        is_behind = turns.has_calls_after(db, counter(db, "mined"))
        is_behind = is_behind or turns.has_older(db, profile.retained_since() - _OVERDUE_S)
    return is_behind or bool(Spool(profile.store.path).waiting())
