"""Does the learning loop's work after turns: it notes each turn, and reviews history."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ...guard.scan import scan
from ...learning import quirks, skills, text_search
from ...learning.drafts import LessonDraft
from ...learning.recall import cue_words
from ...learning.uses import use_in
from ...miner.findings import ManualRun
from ...model.history import Turn
from ...redaction.capture import digest
from ...store import katas, turn_notes, turns
from ...store.database import Db, counter, set_counter
from ...store.katas import State
from ..lifecycle import validation
from ..lifecycle.versions import version_of
from ..profile import Profile
from . import drafting, upkeep

# What one review reads, from the newest turn back.
SAMPLE_TURNS = 2000
SAMPLE_TICKS = 12  # of each job, or one that ticks all day would crowd out the rest
SAMPLE_CALLS = 5000
SAMPLE_CHARS = 16_000_000
_STAMP_DIGITS = 12  # of a digest, so that it fits a counter


@dataclass(frozen=True, slots=True)
class Note:
    """What one turn adds: its words, the katas that it used, and those that it did by hand."""

    turn: int
    words: str
    failed: Mapping[str, bool]  # by the name of each kata that it used
    cues: Mapping[int, frozenset[str]]

    @classmethod
    def of(cls, turn: Turn, live: bool, seen: Mapping[int, Sequence[ManualRun]]) -> "Note":
        uses = map(use_in, turn.calls) if live else ()
        failed = {use.kata: use.failed for use in uses if use}
        cues = {
            kata: cue_words(turn.message, manual_run.inputs.values())
            for kata, manual_runs in seen.items()
            for manual_run in manual_runs
            if manual_run.inputs is not None
        }
        return cls(int(turn.id), text_search.searchable(turn), failed, cues)

    def save(self, db: Db) -> None:
        turn_notes.index(db, self.turn, self.words)
        for kata_id, words in self.cues.items():
            turn_notes.add_cue(db, self.turn, kata_id, words)
        for name, failed in self.failed.items():
            if kata := katas.named(db, name):
                turn_notes.drop_cues(db, kata.id)  # the agent knows of it
                if failed:
                    turn_notes.add_failed_use(db, self.turn, kata.id)


def review(profile: Profile, through: int, *, full: bool) -> None:
    """Repair katas and draft lessons, if a review is due. It calls no model and no tool."""
    with profile.store.read() as db:
        last, known = counter(db, "reviewed"), [kata for kata, _ in katas.summaries(db)]
        failed = turn_notes.failed_after(db, 0 if full else last)
        # Drafts call the active katas by name, so a change to those makes a review due too.
        active = [(kata.id, kata.version) for kata in known if kata.status is State.ACTIVE]
        stamp = int(digest(active)[:_STAMP_DIGITS], base=16)
        is_due = stamp != counter(db, "reviewed_katas") or turn_notes.is_review_due(db)
        if not (full or failed or is_due):
            return
        specs = [(kata.status, version_of(db, kata, kata.shown).spec) for kata in known]
        sample = _sample(db)
    for kata_id in failed:
        upkeep.repair(profile, kata_id)
    upkeep.suggest_retirements(profile)
    rules = validation.rules(profile.settings())
    in_use = [spec for status, spec in specs if status is State.ACTIVE]
    others = [spec for status, spec in specs if status is not State.ACTIVE]
    drafts = _clean([*skills.skills(sample, rules, in_use, others), *quirks.facts(sample, rules)])
    with profile.store.write() as db:
        drafting.settle(profile, db, drafts, {int(turn.id) for turn in sample})
        set_counter(db, "reviewed", through)
        set_counter(db, "reviewed_katas", stamp)


def _sample(db: Db) -> list[Turn]:
    """Return the newest turns that fit the limits, newest first. One too big is passed over."""
    chosen = []
    calls, chars = SAMPLE_CALLS, SAMPLE_CHARS
    for row in turn_notes.newest_turns(db, SAMPLE_TURNS, SAMPLE_TICKS):
        if row["call_count"] <= calls and row["size"] <= chars:
            chosen.append(row["id"])
            calls, chars = calls - row["call_count"], chars - row["size"]
    return sorted(turns.load(db, chosen), key=lambda turn: (turn.at, int(turn.id)), reverse=True)


def _clean(drafts: Iterable[LessonDraft]) -> list[LessonDraft]:
    """Return the drafts in which the guard's scan finds nothing."""
    scanned = ((draft, scan(draft.text)) for draft in drafts)
    return [draft for draft, found in scanned if not (found.flagged or found.holds_secret)]
