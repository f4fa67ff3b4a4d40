"""The work that is due after turns: retention, notes on each turn, mining and the review."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from ...events.moves import moves_of
from ...miner.by_hand import manual_runs
from ...miner.history import line_of
from ...model.errors import StoreError
from ...model.history import Turn
from ...model.spec import Rules
from ...redaction.capture import digest
from ...store import katas, runs, symbols, turns
from ...store.database import Db, counter, set_counter
from ...store.katas import State, Version
from ...templating.step_effects import with_effects
from ..jobs import planning
from ..lessons import reviewing, upkeep
from ..lifecycle import validation, versions
from ..lifecycle.proposals import ACTOR
from ..lifecycle.versions import find, version_of
from ..profile import Profile
from ..recording import keeping
from ..recording.keeping import MINER_WAIT_S, Say, only_miner
from . import pacing, proposals
from .pacing import Extent

_CHUNK = 200  # turns a transaction, so that a recording agent is never kept waiting
_MISFITS_KEPT = 20
_MINER = 3  # raise it when the same history would give other symbols or findings
_KEY_CHARS = 12  # of a digest, which then fit a counter


@dataclass(frozen=True, slots=True)
class _Watched:
    """An active kata that is a tool."""

    kata: int
    version: Version
    schema_tokens: int


def catch_up(
    profile: Profile,
    *,
    full: bool = False,
    wait_s: float = MINER_WAIT_S,
    waiting: Say | None = None,
) -> None:
    """Do what the new turns make due. With `full`, learn everything again from all history."""
    with only_miner(profile, wait_s, waiting):
        upkeep.revise_inexact(profile)
        rules = validation.rules(profile.settings())
        rules_key = int(digest([_MINER, repr(rules)])[:_KEY_CHARS], 16)
        with profile.store.read() as db:
            has_new_rules = counter(db, "rules") != rules_key
            full = full or has_new_rules
            mined = 0 if full else counter(db, "mined")
        if has_new_rules:
            _forget_symbols(profile)
        if full:
            _reclassify(profile)
        while True:
            keeping.tidy(profile)
            through, has_drifted = _note_turns(profile, rules)
            _mine(profile, rules, through, waiting, is_forced=full or has_drifted)
            planning.catch_up(profile, mined)
            reviewing.review(profile, through, full=full)
            with profile.store.write() as db:
                set_counter(db, "mined", through)
                set_counter(db, "rules", rules_key)
            if not keeping.is_due(profile):
                return
            full, mined = False, through


def find_routines(scratch: Profile) -> None:
    """Propose the routines in a scratch profile, and do nothing else that is due."""
    _mine(scratch, validation.rules(scratch.settings()), 0, None, is_forced=True)


def _mine(
    profile: Profile, rules: Rules, through: int, say: Say | None, *, is_forced: bool
) -> None:
    """Mine all history, or only for the new turns, or not at all."""
    _read_symbols(profile, rules)
    with profile.store.read() as db:
        extent = Extent.ALL if is_forced else pacing.extent(db)
        searched = counter(db, "searched")
        calls = symbols.after(db, 0)[1] if extent is Extent.ALL else 0
    if say and calls > pacing.SMALL_CALLS:
        say(f"Mining {calls:,} calls…")
    try:
        if extent is Extent.ALL:
            proposals.mine_all(profile, rules)
        elif extent is Extent.NEW_TURNS:
            proposals.mine_new(profile, rules, searched)
    except StoreError:
        raise
    except Exception:  # history is anyone's data, and one odd turn must not stop all upkeep
        logging.getLogger("kata").exception("Kata could not mine its history")
    with profile.store.write() as db:
        set_counter(db, "searched", through)
        if extent is Extent.ALL:
            set_counter(db, "surveyed", through)
            set_counter(db, "surveyed_calls", calls)


def _read_symbols(profile: Profile, rules: Rules) -> None:
    """Read each turn once into the symbols that the search needs."""
    with profile.store.read() as db:
        unread = symbols.unread(db)
    for first in range(0, len(unread), _CHUNK):
        with profile.store.read() as db:
            some = turns.load(db, unread[first : first + _CHUNK])
            lines = [line_of(turn, moves_of(turn.calls, rules.tool_effects)) for turn in some]
        keyed = [(line, pacing.keys(line.symbols)) for line in lines]
        with profile.store.write() as db:
            for line, keys in keyed:
                symbols.add(db, line, keys)


def _forget_symbols(profile: Profile) -> None:
    removed = _CHUNK
    while removed == _CHUNK:
        with profile.store.write() as db:
            removed = symbols.clear(db, _CHUNK)


def _note_turns(profile: Profile, rules: Rules) -> tuple[int, bool]:
    """Note each new turn once. Return the last, and whether runs by hand have left a kata."""
    with profile.store.read() as db:
        through, has_drifted = counter(db, "indexed"), False
        watched = [
            _Watched(kata.id, version_of(db, kata, kata.shown), summary["schema_tokens"])
            for kata, summary in katas.summaries(db)
            if kata.status is State.ACTIVE and not summary["job"]
        ]
    while True:
        with profile.store.read() as db:
            new = turns.after(db, through, _CHUNK)
            notes = [_Note.of(turn, live, watched, rules) for turn, live in new]
        if not notes:
            return through, has_drifted
        through = notes[-1].turn
        with profile.store.write() as db:
            for note in notes:
                if note.save(db) >= rules.min_support:
                    has_drifted = True
            set_counter(db, "indexed", through)


@dataclass(frozen=True, slots=True)
class _Note:
    """What one turn adds: for each active kata, its cost and any run by hand."""

    turn: int
    conversation: str
    schema_tokens: dict[int, int]
    fits: dict[int, list[bool]]
    learned: reviewing.Note

    @classmethod
    def of(cls, turn: Turn, live: bool, watched: Sequence[_Watched], rules: Rules) -> "_Note":
        since = [w for w in watched if live and turn.at >= (w.version.approved or 0)]
        is_read = since and not (turn.tick and turn.tick.issued)
        moves = moves_of(turn.calls, rules.tool_effects) if is_read else []
        seen = {w.kata: manual_runs(w.version.spec, turn, moves) for w in since if moves}
        fits = {kata: [one.inputs is not None for one in some] for kata, some in seen.items()}
        costs = {w.kata: w.schema_tokens * turn.requests for w in since}
        learned = reviewing.Note.of(turn, live, seen)
        return cls(int(turn.id), turn.conversation, costs, fits, learned)

    def save(self, db: Db) -> int:
        """Store the note. Return the most conversations that have left a kata which it leaves."""
        most = 0
        self.learned.save(db)
        for kata_id, tokens in self.schema_tokens.items():
            runs.add_savings(db, kata_id, schema_tokens=tokens)
        for kata_id, fits in self.fits.items():
            kata = find(db, kata_id)
            if any(fits):
                katas.update(db, kata, missed=kata.missed + fits.count(True), misfits=())
            elif fits and self.conversation not in kata.misfits:
                katas.update(db, kata, misfits=(*kata.misfits, self.conversation)[-_MISFITS_KEPT:])
                most = max(most, len(kata.misfits) + 1)
        return most


def _reclassify(profile: Profile) -> None:
    """Offer a revision of each kata whose effects a change to `tool_effects` has changed."""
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
