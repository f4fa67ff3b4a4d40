"""The work that is due after turns: retention, the index, mining, and watching active katas."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from ...miner.mining import mine
from ...miner.sighting import sightings
from ...model.history import Turn
from ...model.thresholds import Rules
from ...redaction.capture import digest
from ...store import katas, runs, sighted, turns
from ...store.database import Db, counter, set_counter
from ...store.katas import State, Version
from ...templating.moves import moves_of
from ...templating.step_effects import with_effects
from ..jobs import planning
from ..lessons import reviewing
from ..lifecycle import validation, versions
from ..lifecycle.lookup import find, version_of
from ..lifecycle.mined import ACTOR
from ..profile import Profile
from ..recording import keeping
from ..recording.exclusion import WAIT_S, Say, only_miner
from . import pacing, proposals
from .explaining import explained

_CHUNK = 200  # turns a transaction, so that a recording agent is never kept waiting
_MISFITS_KEPT = 20
_MINER = 2  # raise it when the same history would give other findings


@dataclass(frozen=True, slots=True)
class _Watched:
    kata: int
    version: Version
    schema_tokens: int


def catch_up(
    profile: Profile,
    *,
    full: bool = False,
    eager: bool = False,
    thorough: bool = False,
    wait_s: float = WAIT_S,
    waiting: Say | None = None,
) -> None:
    """Note each new turn, and mine if that could find more.

    `eager` is for an owner who is looking, `thorough` mines for any new call, and `full` always.
    """
    with only_miner(profile, wait_s, waiting):
        rules = validation.rules(profile.settings())
        rules_key = int(digest([_MINER, repr(rules)])[:12], 16)
        with profile.store.read() as db:
            full = full or counter(db, "rules") != rules_key
            mined = 0 if full else counter(db, "mined")
        if full:
            _reclassify(profile)
        while True:
            keeping.tidy(profile)
            through, has_drifted = _index(profile, rules)
            with profile.store.read() as db:
                is_due = pacing.is_worth_mining(db, rules.min_support, eager, thorough)
            if full or has_drifted or is_due:
                _mine(profile, rules, through, waiting)
            planning.catch_up(profile, mined)
            reviewing.review(profile, through, full=full)
            with profile.store.write() as db:
                set_counter(db, "mined", through)
                set_counter(db, "rules", rules_key)
            if not keeping.is_due(profile):
                return
            full, mined = False, through


def find_katas(scratch: Profile) -> None:
    """Only the proposals, for routines and for jobs."""
    _mine(scratch, validation.rules(scratch.settings()), 0)
    planning.catch_up(scratch, 0)


def _index(profile: Profile, rules: Rules) -> tuple[int, bool]:
    """Note each new turn once. Returns the last, and whether runs by hand have left a kata."""
    with profile.store.read() as db:
        through, has_drifted = counter(db, "indexed"), False
        # After a large import the miner runs in any case, and keys the turns that it reads.
        is_keyed = turns.calls_after(db, through) < (pacing.GROWTH - 1) * pacing.WINDOW_CALLS
        watched = [
            _Watched(kata.id, version_of(db, kata, kata.shown), summary["schema_tokens"])
            for kata, summary in katas.summaries(db)
            if kata.status is State.ACTIVE
        ]
        watched = [one for one in watched if not one.version.spec.duty]
    while True:
        with profile.store.read() as db:
            new = turns.after(db, through, _CHUNK)
            notes = [_Note.of(turn, live, watched, rules, is_keyed) for turn, live in new]
        if not notes:
            return through, has_drifted
        through = notes[-1].turn
        with profile.store.write() as db:
            for note in notes:
                has_drifted |= note.save(db) >= rules.min_support
            set_counter(db, "indexed", through)


@dataclass(frozen=True, slots=True)
class _Note:
    """What one turn adds: its keys, and for each active kata its cost and any run by hand."""

    turn: int
    conversation: str
    keys: set[str]
    schema_tokens: dict[int, int]
    fits: dict[int, list[bool]]
    learned: reviewing.Note

    @classmethod
    def of(
        cls, turn: Turn, live: bool, watched: Sequence[_Watched], rules: Rules, is_keyed: bool
    ) -> "_Note":
        since = [w for w in watched if live and turn.at >= (w.version.approved or 0)]
        is_read = (since or is_keyed) and not (turn.tick and turn.tick.issued)
        moves = moves_of(turn.calls, rules.tool_effects) if is_read else []
        seen = {w.kata: sightings(w.version.spec, turn, moves) for w in since if moves}
        fits = {kata: [one.inputs is not None for one in some] for kata, some in seen.items()}
        costs = {w.kata: w.schema_tokens * turn.requests for w in since}
        learned = reviewing.Note.of(turn, live, seen)
        keys = set() if turn.tick else pacing.keys(moves)
        return cls(int(turn.id), turn.conversation, keys, costs, fits, learned)

    def save(self, db: Db) -> int:
        """Returns the most conversations that no longer fit a kata which this turn does not."""
        most = 0
        turns.index(db, self.turn, self.keys)
        self.learned.save(db)
        for kata_id, tokens in self.schema_tokens.items():
            runs.add_savings(db, kata_id, schema_tokens=tokens)
        for kata_id, fits in self.fits.items():
            kata = find(db, kata_id)
            if any(fits):
                katas.update(db, kata, missed=kata.missed + sum(fits), misfits=())
            elif fits and self.conversation not in kata.misfits:
                katas.update(db, kata, misfits=(*kata.misfits, self.conversation)[-_MISFITS_KEPT:])
                most = max(most, len(kata.misfits) + 1)
        return most


def _mine(profile: Profile, rules: Rules, through: int, say: Say | None = None) -> None:
    with profile.store.read() as db:
        window, known = pacing.window(db), proposals.known_katas(db)
        history = list(turns.load(db, window.turns))
    if say and window.calls > pacing.SMALL_CALLS:
        say(f"Mining the newest {window.calls:,} calls…")
    held, keys = [], {}
    try:
        keys = {turn.id: pacing.keys(moves_of(turn.calls, rules.tool_effects)) for turn in history}
        settled = [one.shown.spec for one in known if one.is_settled]
        findings = mine(history, rules, settled, window.tick_requests)
    except Exception:  # history is anyone's data, and one odd turn must not stop all upkeep
        logging.getLogger("kata").exception("Kata could not mine its history")
    else:
        held = proposals.settle(profile, findings, known, keys.keys())
    with profile.store.write() as db:
        turns.clear_keys(db)
        for turn, own in keys.items():
            turns.index(db, int(turn), own)
        sighted.record(db, profile.clock(), [explained(found, rules) for found in held])
        set_counter(db, "surveyed", through)
        set_counter(db, "surveyed_calls", window.calls)


def _reclassify(profile: Profile) -> None:
    """A change to `tool_effects` changes what the owner would approve, so it is a revision."""
    effects = validation.tool_effects(profile.settings())
    with profile.store.read() as db:
        alive = [kata for kata, _ in katas.summaries(db) if kata.status is not State.REJECTED]
        latest = [(kata, katas.versions(db, kata.id)[-1]) for kata in alive]
    for kata, version in latest:
        if with_effects(version.spec, effects) == version.spec:
            continue
        with profile.store.read() as db:
            version = version_of(db, kata, kata.pending or kata.shown)
            examples = katas.examples(db, kata.id, version.number)
        new = versions.draft(
            profile, version.origin, version.spec, version.evidence, examples, version.pins
        )
        with profile.store.write() as db:
            if find(db, kata.id) == kata:
                why = "the effects of its tools changed"
                versions.revise(db, ACTOR, kata, new, why, version.spec.name)
