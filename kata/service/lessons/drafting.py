"""What becomes of each draft: a new proposal, a newer version of one, a patch, or nothing."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from ...learning.drafts import Draft
from ...learning.routines import are_alike
from ...learning.skill_text import with_front
from ...model.text import count
from ...store import lessons, offers
from ...store.database import Db
from ...store.lessons import Lesson
from ..lifecycle.mined import ACTOR
from ..profile import Profile
from .verdicts import note

MAX_WAITING = 3  # new proposals of each kind; the next comes when the owner has decided one
_NEWS = {
    "skill": "A routine that needs judgement, seen in {seen}, could become the skill {name}",
    "fact": "A tool needed the same correction in {seen}, which could go into memory",
    "patch": "The routine behind the skill {name} has changed, and a patch is ready",
}


def settle(profile: Profile, db: Db, drafts: Sequence[Draft], read: Collection[int]) -> None:
    """`drafts` is best first, and `read` has the turns that the review saw."""
    now, unmatched = profile.clock(), lessons.every(db)
    pairs = []
    for draft in drafts:
        alike = [lesson for lesson in unmatched if _is_same(lesson, draft)]
        known = min(alike, key=lambda lesson: lesson.gist != draft.gist, default=None)
        unmatched = [lesson for lesson in unmatched if lesson is not known]
        pairs.append((draft, known))
    for lesson in unmatched:
        was_read = all(turn in read for turn in lesson.turns)
        if lesson.status == "candidate" and (was_read or not lessons.turns_left(db, lesson)):
            _withdraw(db, now, lesson)
    for draft, known in pairs:
        if known and known.status != "withdrawn":
            _follow(db, now, known, draft)
        elif _has_room(db, draft):
            _propose(db, now, known, draft)
    lessons.prune(db, profile.retained_since())


def _is_same(lesson: Lesson, draft: Draft) -> bool:
    """A skill is known by its steps, or by its trigger. A fact is known by its correction."""
    has_its_trigger = draft.kind == "skill" and lesson.name == draft.name
    return lesson.kind == draft.kind and (has_its_trigger or are_alike(lesson.shape, draft.shape))


def _has_room(db: Db, draft: Draft) -> bool:
    """A variant of a lesson that is here already, a rejected one too, is no new lesson."""
    known = [x for x in lessons.every(db) if x.kind == draft.kind and x.status != "withdrawn"]
    waiting = sum(lesson.status == "candidate" and not lesson.written for lesson in known)
    return waiting < MAX_WAITING and not any(_is_same(lesson, draft) for lesson in known)


def _propose(db: Db, now: float, withdrawn: Lesson | None, draft: Draft) -> None:
    lesson = withdrawn or lessons.create(db, draft.kind)
    lesson = lessons.update(db, lesson, name=draft.name, summary=draft.summary)
    lesson = _offer(db, now, _seen_again(db, now, lesson, draft), draft, "proposed")
    if not withdrawn:
        _announce(db, lesson, draft.kind)


def _follow(db: Db, now: float, lesson: Lesson, draft: Draft) -> None:
    if lesson.status == "rejected":
        return
    lesson = _seen_again(db, now, lesson, draft)
    if draft.gist == lesson.gist:
        return
    if draft.gist not in lesson.decided:
        revised = _offer(db, now, lesson, draft, "revised")
        if lesson.status == "approved":
            _announce(db, revised, "patch")
    elif lesson.status == "candidate":  # the routine is back to what the owner has judged
        _withdraw(db, now, lesson)


def _seen_again(db: Db, now: float, lesson: Lesson, draft: Draft) -> Lesson:
    evidence = {"support": draft.support, "turns": list(draft.turns), "shape": list(draft.shape)}
    return lessons.update(db, lesson, at=now, **evidence)


def _offer(db: Db, now: float, lesson: Lesson, draft: Draft, event: str) -> Lesson:
    if draft.kind == "skill":
        draft = replace(draft, text=with_front(draft.text, lesson.name, lesson.summary))
    version = lesson.version + 1
    lesson = lessons.update(
        db, lesson, status="candidate", version=version, text=draft.text, gist=draft.gist
    )
    note(db, now, ACTOR, event, lesson)
    return lesson


def _announce(db: Db, lesson: Lesson, what: str) -> None:
    news = _NEWS[what].format(name=lesson.name, seen=count(lesson.support, "conversation"))
    offers.notify(db, lesson.subject, f"{news} (/kata review {lesson.id}).")


def _withdraw(db: Db, now: float, lesson: Lesson) -> None:
    """Only digests stay of a proposal, so that it is not announced again if it comes back."""
    note(db, now, ACTOR, "withdrawn", lesson)
    offers.dismiss(db, lesson.subject)
    if lesson.written:
        lessons.update(db, lesson, status="approved", text=lesson.written, gist="", reviewed=None)
    else:
        lessons.update(db, lesson, status="withdrawn", name="", summary="", text="")


def forget(db: Db, now: float) -> None:
    """After turns were erased: take back the words drafted from them, unless they were approved."""
    for lesson in lessons.every(db):
        if lessons.turns_left(db, lesson) < len(lesson.turns):
            if lesson.status == "candidate":
                _withdraw(db, now, lesson)
            elif lesson.status == "rejected":
                lessons.update(db, lesson, name=lesson.kind, summary="Forgotten.", text="")
