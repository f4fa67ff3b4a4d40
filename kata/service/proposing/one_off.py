"""A proposal from one turn, which the owner points at."""

from ...importers.sessions import live_lineage
from ...miner import one_turn
from ...model.errors import ConflictError, InvalidError, NotFoundError
from ...model.history import Turn
from ...model.text import one_line
from ...store import katas, turns
from ...store.database import Db
from ...store.katas import Kata, State
from ..lifecycle import validation, versions
from ..lifecycle.lookup import version_of
from ..lifecycle.mined import drafted
from ..profile import Profile

CONTEXT_TURNS = 30  # before the turn: what was said there can be an input


def learn(profile: Profile, actor: str, which: str | None) -> Kata:
    """`which` is a turn's number, or a conversation for its last turn; by default the newest."""
    with profile.store.read() as db:
        *context, turn = _turns(profile, db, which)
    finding = one_turn.learn(turn, validation.rules(profile.settings()), context)
    new = drafted(profile, "learned", finding)
    if new.faults:
        raise InvalidError(f"Turn {turn.id} makes no sound kata: it fails {new.faults}.")
    with profile.store.write() as db:
        for kata in (kata for kata, _ in katas.summaries(db)):
            known = version_of(db, kata, kata.shown).spec
            if kata.status is not State.REJECTED and known.steps == new.version.spec.steps:
                raise ConflictError(f"Kata {kata.id}, {kata.name}, is that routine. `review` it.")
        return versions.propose(db, actor, new)


def _turns(profile: Profile, db: Db, which: str | None) -> list[Turn]:
    if which and which.isascii() and which.isdigit() and len(which) < 18:
        number: int | None = int(which)
    else:
        number = turns.last_with_calls(db, which)
        if which and not number:
            number = turns.last_with_calls(db, live_lineage(profile.home / "state.db", which))
    found = list(turns.load(db, turns.with_context(db, number or 0, CONTEXT_TURNS)))
    if not found:
        where = f' as "{one_line(which, 80)}"' if which else " yet"
        raise NotFoundError(
            f"No turn with several tool calls is recorded{where}. "
            "Let the agent do the routine once, or find a past turn with `search WORDS`."
        )
    return sorted(found, key=lambda turn: turn.id == str(number))
