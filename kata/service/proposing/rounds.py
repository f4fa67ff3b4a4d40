"""The work that is due after turns: retention, the index, mining, and watching active katas."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

from ... import miner
from ...miner.findings import Finding
from ...model.errors import ConflictError
from ...model.history import Turn
from ...model.spec import Spec
from ...redaction.capture import digest
from ...store import audit, katas, runs, sighted, turns
from ...store.database import Db, counter, set_counter
from ...store.katas import State, Version
from ...store.locks import locked
from ...templating.step_effects import with_effects
from ..lessons import reviewing
from ..lifecycle import validation, versions
from ..lifecycle.lookup import find, version_of
from ..profile import Profile
from ..recording import keeping
from . import proposals, sampling

WAIT_S = 600
_CHUNK = 200  # turns or rows a transaction, so that a recording agent is never kept waiting
_MISFITS_KEPT = 20
_MUCH_EFFORT = 2  # for the commonest routines of a full run or an import, which are many
_DECIDED = (State.ACTIVE, State.DISABLED, State.REJECTED)


@dataclass(frozen=True, slots=True)
class _Watched:
    kata: int
    version: Version
    schema_tokens: int


@contextmanager
def only_miner(profile: Profile, wait_s: float = WAIT_S) -> Iterator[None]:
    with ExitStack() as stack:
        with profile.store.alone():  # names the cause if the folder cannot be written
            pass
        try:
            stack.enter_context(locked(profile.store.path.with_name("mine.lock"), wait_s))
        except TimeoutError:
            raise ConflictError("Another process is mining. Try again in a minute.") from None
        yield


def catch_up(profile: Profile, *, full: bool = False, wait_s: float = WAIT_S) -> None:
    """Mine for the routines that new turns may belong to; with `full`, for every routine."""
    with only_miner(profile, wait_s):
        rules_key = int(digest(repr(validation.rules(profile.settings())))[:12], 16)
        with profile.store.read() as db:
            if counter(db, "rules") != rules_key:
                full = True
        if full:
            _reclassify(profile)
        while True:
            keeping.take_spooled(profile)
            _expire(profile)
            through = _index(profile)
            _mine(profile, full)
            reviewing.review(profile, through, full=full)
            with profile.store.write() as db:
                set_counter(db, "mined", through)
                set_counter(db, "rules", rules_key)
            if not keeping.is_due(profile):
                return
            full = False


def _expire(profile: Profile) -> None:
    before = profile.retained_since()
    for prune in (turns.prune, runs.prune, audit.prune, sighted.prune):
        pruned = _CHUNK
        while pruned == _CHUNK:
            with profile.store.write() as db:
                pruned = prune(db, before, _CHUNK)


def _index(profile: Profile) -> int:
    """Index each new turn once, and hold it against the active katas. Returns the last one."""
    with profile.store.read() as db:
        through = counter(db, "indexed")
        watched = [
            _Watched(kata.id, version_of(db, kata, kata.shown), summary["schema_tokens"])
            for kata, summary in katas.summaries(db)
            if kata.status is State.ACTIVE
        ]
    while True:
        with profile.store.read() as db:
            notes = [
                _Note.of(turn, live, watched) for turn, live in turns.after(db, through, _CHUNK)
            ]
        if not notes:
            return through
        through = notes[-1].turn
        with profile.store.write() as db:
            for note in notes:
                note.save(db)
            set_counter(db, "indexed", through)


@dataclass(frozen=True, slots=True)
class _Note:
    """What one turn adds: its keys, and for each active kata its cost and any run by hand."""

    turn: int
    conversation: str
    keys: frozenset[str]
    schema_tokens: dict[int, int]
    fits: dict[int, list[bool]]
    learned: reviewing.Note

    @classmethod
    def of(cls, turn: Turn, live: bool, watched: Sequence[_Watched]) -> "_Note":
        since = [w for w in watched if live and turn.at >= (w.version.approved or 0)]
        tools = {call.tool for call in turn.calls}
        seen = {
            w.kata: miner.sightings(w.version.spec, turn)
            for w in since
            if w.version.spec.tools[0] in tools
        }
        fits = {kata: [one.inputs is not None for one in some] for kata, some in seen.items()}
        costs = {w.kata: w.schema_tokens * turn.requests for w in since}
        learned = reviewing.Note.of(turn, live, seen)
        return cls(int(turn.id), turn.conversation, miner.keys(turn), costs, fits, learned)

    def save(self, db: Db) -> None:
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


def _mine(profile: Profile, full: bool) -> None:
    with profile.store.read() as db:
        since = 0 if full else counter(db, "mined")
        keys, new_chars = turns.keys_since(db, since), turns.chars_since(db, since)
    is_much = full or new_chars > sampling.SMALLEST_BATCH_CHARS
    rules = validation.rules(profile.settings())
    claimed: set[int] = set()
    if full:
        with profile.store.write() as db:
            sighted.clear(db)
    for at, batch in enumerate(sampling.batches(profile.store, keys, new_chars, rules.min_support)):
        effort = _MUCH_EFFORT if is_much and at == 0 else 1
        with profile.store.read() as db:
            sample, covered = list(turns.load(db, batch.turns)), _covered(db, claimed)
        try:
            findings = miner.mine(sample, replace(rules, effort=effort), covered)
        except Exception:  # history is anyone's data, and one odd turn must not stop all mining
            logging.getLogger("kata").exception("Kata could not mine part of its history")
            continue
        settled = [
            proposals.settle(profile, finding, claimed)
            for finding in findings
            if _is_in_focus(finding, batch.keys)
        ]
        with profile.store.write() as db:
            sighted.record(db, profile.clock(), settled)


def _covered(db: Db, claimed: set[int]) -> list[Spec]:
    """What needs no proposing again: decided, made by the owner, or found by an earlier batch."""
    shown = ((kata, version_of(db, kata, kata.shown)) for kata, _ in katas.summaries(db))
    return [
        version.spec
        for kata, version in shown
        if kata.status in _DECIDED
        or (kata.status is State.CANDIDATE and (version.origin != "mined" or kata.id in claimed))
    ]


def _is_in_focus(finding: Finding, keys: set[str]) -> bool:
    shown = [Turn("", e.conversation, e.message, e.calls) for e in finding.examples]
    return not shown or any(miner.keys(turn) & keys for turn in shown)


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
                versions.revise(db, proposals.ACTOR, kata, new, why, version.spec.name)
