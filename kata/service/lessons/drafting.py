"""Decides what becomes of each draft: a new proposal, a newer version, a patch, or nothing."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ...learning.drafts import LessonDraft
from ...learning.routines import are_alike
from ...learning.skill_text import with_front
from ...model.text import count
from ...store import lessons, offers
from ...store.database import Db
from ...store.lessons import Lesson
from ..lifecycle.proposals import ACTOR, Standing, advance
from ..profile import Profile
from .verdicts import note

MAX_WAITING = 3  # new proposals of each kind; the next comes when the owner has decided one
_NEWS = {
    "skill": "A routine that needs judgement, seen in {seen}, could become the skill {name}",
    "fact": "A tool needed the same correction in {seen}, which could go into memory",
    "patch": "The routine behind the skill {name} has changed, and a patch is ready",
}


def settle(profile: Profile, db: Db, drafts: Sequence[LessonDraft], read: Collection[int]) -> None:
    """Bring the lessons in line with a review's drafts, which come best first.

    `read` has the turns that the review saw.
    """
    now, unmatched = profile.clock(), lessons.every(db)
    pairs = []
    for draft in drafts:
        alike = [lesson for lesson in unmatched if _is_same(lesson, draft)]
        exact = [lesson for lesson in alike if lesson.content_digest == draft.content_digest]
        known = next(iter(exact or alike), None)
        unmatched = [lesson for lesson in unmatched if lesson is not known]
        pairs.append((draft, known))
    for lesson in unmatched:
        was_read = all(turn in read for turn in lesson.turns)
        if lesson.status == "candidate" and (was_read or not lessons.turns_left(db, lesson)):
            _withdraw(db, now, lesson)
    for draft, known in pairs:
        if known and known.status == "candidate" and _was_judged(known, draft):
            _withdraw(db, now, known)
        elif (known and known.status != "withdrawn") or _has_room(db, draft):
            advance(db, _LessonProposal(known or lessons.create(db, draft.kind), draft, now))
    lessons.prune(db, profile.retained_since())


def _is_same(lesson: Lesson, draft: LessonDraft) -> bool:
    """Say whether the draft is of this lesson: by its steps or, for a skill, by its trigger."""
    if lesson.kind != draft.kind:
        return False
    has_its_trigger = draft.kind == "skill" and lesson.name == draft.name
    return has_its_trigger or are_alike(lesson.step_digests, draft.step_digests)


def _was_judged(lesson: Lesson, draft: LessonDraft) -> bool:
    """Return whether the routine has gone back to a text that the owner decided on earlier."""
    return draft.content_digest != lesson.content_digest and draft.content_digest in lesson.decided


def _has_room(db: Db, draft: LessonDraft) -> bool:
    """Say whether a new lesson may wait. A variant of a known one, even if rejected, may not."""
    known = [x for x in lessons.every(db) if x.kind == draft.kind and x.status != "withdrawn"]
    waiting = sum(lesson.status == "candidate" and not lesson.written for lesson in known)
    return waiting < MAX_WAITING and not any(_is_same(lesson, draft) for lesson in known)


@dataclass(slots=True)
class _LessonProposal:
    """Lets `advance` treat a draft and its stored lesson as it treats any `Proposal`."""

    lesson: Lesson
    draft: LessonDraft
    now: float

    @property
    def subject(self) -> str:
        return self.lesson.subject

    def standing(self, db: Db) -> Standing:
        if self.lesson.status == "withdrawn":
            return Standing.NEW
        if self.lesson.status == "rejected":
            return Standing.CLOSED
        if self.draft.content_digest in (self.lesson.content_digest, *self.lesson.decided):
            return Standing.SAME
        return Standing.CHANGED if self.lesson.status == "candidate" else Standing.DECIDED

    def store(self, db: Db) -> None:
        self.refresh(db)
        lesson, draft, text = self.lesson, self.draft, self.draft.text
        is_new = lesson.status == "withdrawn"
        if is_new:
            lesson = lessons.update(db, lesson, name=draft.name, summary=draft.summary)
        if draft.kind == "skill":
            text = with_front(text, lesson.name, lesson.summary)
        lesson = lessons.update(db, lesson, text=text, content_digest=draft.content_digest)
        self.lesson = lessons.update(db, lesson, status="candidate", version=lesson.version + 1)
        note(db, self.now, ACTOR, "proposed" if is_new else "revised", self.lesson)

    def refresh(self, db: Db) -> None:
        turns, steps = list(self.draft.turns), list(self.draft.step_digests)
        self.lesson = lessons.update(
            db,
            self.lesson,
            at=self.now,
            support=self.draft.support,
            turns=turns,
            step_digests=steps,
        )

    def notice(self) -> str | None:
        lesson = self.lesson
        if lesson.status != "candidate":
            return None
        news = _NEWS["patch" if lesson.written else lesson.kind]
        seen = count(lesson.support, "conversation")
        return f"{news.format(name=lesson.name, seen=seen)} (/kata review {lesson.id})."


def _withdraw(db: Db, now: float, lesson: Lesson) -> None:
    """Take a proposal back. Its digests stay, so that it is not announced again if it returns."""
    note(db, now, ACTOR, "withdrawn", lesson)
    offers.dismiss(db, lesson.subject)
    if lesson.written:
        lessons.update(
            db, lesson, status="approved", text=lesson.written, content_digest="", reviewed=None
        )
    else:
        lessons.update(db, lesson, status="withdrawn", name="", summary="", text="")


def forget(db: Db, now: float) -> None:
    """Take back the words that were drafted from erased turns, unless they were approved."""
    for lesson in lessons.every(db):
        if lessons.turns_left(db, lesson) < len(lesson.turns):
            if lesson.status == "candidate":
                _withdraw(db, now, lesson)
            elif lesson.status == "rejected":
                lessons.update(db, lesson, name=lesson.kind, summary="Forgotten.", text="")
