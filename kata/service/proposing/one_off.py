"""Proposals that the owner asks for: from one turn, or of a routine that was held back."""

from ...importers.sessions import live_lineage
from ...miner import one_turn
from ...miner.findings import Finding
from ...model.errors import ConflictError, InvalidError, NotFoundError
from ...model.history import Turn
from ...model.text import one_line
from ...store import held_back, katas, turns
from ...store.database import Db
from ...store.katas import Kata, State
from ...templating.inputs import QUOTED_CHARS
from ..lifecycle import validation, versions
from ..lifecycle.proposals import drafted
from ..lifecycle.versions import version_of
from ..profile import Profile
from .proposals import stored_history

CONTEXT_TURNS = 30  # before the turn: what was said there can be an input
_TURN_DIGITS = 17  # more would not fit an SQLite integer


def learn(profile: Profile, actor: str, which: str | None) -> Kata:
    """Propose a turn's routine. `which` is its number or its conversation; by default the newest.

    It may also be the signature of a routine that `why` lists.
    """
    with profile.store.read() as db:
        is_routine = which is not None and held_back.places(db, which) is not None
    if which and is_routine:
        return propose_routine(profile, actor, which)
    with profile.store.read() as db:
        *context, turn = _turns(profile, db, which)
    finding = one_turn.learn(turn, validation.rules(profile.settings()), context)
    return _propose(profile, actor, finding, f"Turn {turn.id}")


def propose_routine(profile: Profile, actor: str, signature: str) -> Kata:
    """Propose a routine that the miner held back, from the places where it occurred."""
    with profile.store.read() as db:
        places = held_back.places(db, signature)
    if places is None:
        raise NotFoundError("That routine is no longer listed.", hint="`why` shows the list.")
    rules = validation.rules(profile.settings())
    finding = one_turn.at_places(stored_history(profile, rules), places, rules)
    if finding is None:
        raise InvalidError(
            "That routine makes no kata: the model wrote a value after reading a result, "
            "or the routine's history has expired. Let the agent do it again with the values given."
        )
    kata = _propose(profile, actor, finding, "That routine")
    with profile.store.write() as db:
        held_back.remove(db, signature)
    return kata


def _propose(profile: Profile, actor: str, finding: Finding, subject: str) -> Kata:
    new = drafted(profile, "learned", finding)
    if new.faults:
        raise InvalidError(f"{subject} makes no sound kata: it fails {new.faults}.")
    with profile.store.write() as db:
        for kata in (kata for kata, _ in katas.summaries(db)):
            known = version_of(db, kata, kata.shown).spec
            if kata.status is not State.REJECTED and known.steps == new.version.spec.steps:
                raise ConflictError(
                    f"Kata {kata.id}, {kata.name}, is that routine.", hint="`review` it."
                )
        return versions.propose(db, actor, new)


def _turns(profile: Profile, db: Db, which: str | None) -> list[Turn]:
    """Return the turn that the owner means, after those that came before it."""
    if which and which.isascii() and which.isdigit() and len(which) <= _TURN_DIGITS:
        number: int | None = int(which)
    else:
        number = turns.last_with_calls(db, which)
        if which and not number:
            number = turns.last_with_calls(db, live_lineage(profile.home / "state.db", which))
    found = list(turns.load(db, turns.with_context(db, number or 0, CONTEXT_TURNS)))
    if not found:
        where = f' as "{one_line(which, QUOTED_CHARS)}"' if which else " yet"
        raise NotFoundError(
            f"No turn with several tool calls is recorded{where}. "
            "Let the agent do the routine once, or find a past turn with `search WORDS`."
        )
    return sorted(found, key=lambda turn: turn.id == str(number))
