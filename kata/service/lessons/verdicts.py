"""Skill drafts and facts as proposals. Only `approve` writes to Hermes's skills or memory."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from ...guard.scan import scan
from ...learning import drafts
from ...model.errors import ConflictError, NotFoundError, StoreError
from ...model.history import Json
from ...model.text import count, one_line
from ...store import audit, lessons, offers
from ...store.database import Db
from ...store.lessons import Lesson
from ..profile import Library, Profile

_ORDER = ("candidate", "approved", "rejected")
_PENDING = {"skill": "/skills pending", "fact": "/memory pending"}


@dataclass(frozen=True, slots=True)
class _Plan:
    """What Hermes holds of a lesson now, and what it would hold."""

    held: str | None
    text: str
    write: Callable[[], bool]
    read: Callable[[], str | None]
    warnings: tuple[str, ...] = ()


def listed(profile: Profile) -> list[dict[str, Json]]:
    with profile.store.read() as db:
        shown = [lesson for lesson in lessons.every(db) if lesson.status in _ORDER]
    shown.sort(key=lambda lesson: (_ORDER.index(lesson.status), -lesson.support))
    return [_entry(profile, lesson) for lesson in shown]


def is_lesson(profile: Profile, reference: str) -> bool:
    with profile.store.read() as db:
        return _named(db, reference) is not None


def review(profile: Profile, id: str, door: str | None = None) -> dict[str, Json]:
    """At `door`, `approve` and `reject` then refuse any version but the one shown."""
    with profile.store.read() as db:
        lesson = _find(db, id)
    if door and lesson.status == "candidate" and _last_shown(lesson, door) != lesson.version:
        with suppress(StoreError), profile.store.write() as db:  # then nothing can be approved
            now = _find(db, id)
            lessons.update(db, now, reviewed={**(now.reviewed or {}), door: lesson.version})
            offers.dismiss(db, lesson.subject)
    shown: dict[str, Json] = {**_entry(profile, lesson), "diff": None, "warnings": []}
    if lesson.has_rejected_patch and lesson.written:
        shown["diff"] = drafts.diff(lesson.written, lesson.text)
        lesson = replace(lesson, text=lesson.written)
    shown["text"] = lesson.text
    try:
        if lesson.status == "candidate":
            plan = _plan(profile, lesson)
            shown |= {"text": plan.text, "warnings": list(plan.warnings)}
            if lesson.written and plan.held is not None:
                shown["diff"] = drafts.diff(plan.held, plan.text)
        elif shown["waits_in_hermes"]:
            shown["warnings"] = [
                f"Hermes does not hold it yet: it waits in {_PENDING[lesson.kind]} for Hermes's "
                "own approval (write_approval)."
            ]
        elif lesson.status == "approved" and _held(_library(profile), lesson) is None:
            shown["warnings"] = ["Hermes does not hold it: it was changed or removed there."]
    except ConflictError as obstacle:
        shown["warnings"] = [str(obstacle)]
        if lesson.written and lesson.status == "candidate":
            shown["diff"] = drafts.diff(lesson.written, lesson.text)
    return shown


def approve(profile: Profile, actor: str, id: str, seen: int | None = None) -> dict[str, Json]:
    with profile.store.write() as db:  # a database that cannot record it must stop it here
        lesson = _waiting(db, actor, id, seen, "approved")
    plan = _plan(profile, lesson)
    is_saved = plan.held == plan.text or plan.write()
    if is_saved and plan.read() != plan.text:
        raise ConflictError(f"Hermes took {lesson.id} but does not hold it. Approve it again.")
    with profile.store.write(durable=True) as db:
        now = next(one for one in lessons.every(db) if one.number == lesson.number)
        approved = _decide(db, profile.clock(), actor, lesson, "approved", staged=not is_saved)
        # A review may have drafted a newer version meanwhile; the next one offers it as a patch.
        kept = {key: getattr(lesson, key) for key in ("name", "summary", "text", "gist")}
        approved = lessons.update(db, approved, written=lesson.text, version=now.version, **kept)
    return _entry(profile, approved)


def reject(profile: Profile, actor: str, id: str, seen: int | None = None) -> dict[str, Json]:
    """Of a skill that was approved before, it declines only the patch."""
    with profile.store.write(durable=True) as db:
        lesson = _waiting(db, actor, id, seen, "rejected")
        lesson = _decide(db, profile.clock(), actor, lesson, "rejected")
        if lesson.written:
            lesson = lessons.update(db, lesson, status="approved")
        return _entry(profile, lesson)


def reopen(profile: Profile, actor: str, id: str, seen: int | None = None) -> dict[str, Json]:
    """A rejected lesson, or its rejected patch, waits for the owner again."""
    with profile.store.write(durable=True) as db:
        lesson = _find(db, id)
        if lesson.status != "rejected" and not lesson.has_rejected_patch:
            raise ConflictError(
                f"Nothing of {lesson.id} is rejected.", hint="`review` shows its state."
            )
        _require_seen(lesson, seen)
        if not lesson.text:
            raise ConflictError(
                f"{lesson.id} was erased with its history, so it cannot be reopened."
            )
        note(db, profile.clock(), actor, "reopened", lesson)
        decided = [gist for gist in lesson.decided if gist != lesson.gist]
        return _entry(profile, lessons.update(db, lesson, status="candidate", decided=decided))


def _decide(db: Db, at: float, actor: str, lesson: Lesson, status: str, **more: Json) -> Lesson:
    note(db, at, actor, status, lesson, **more)
    offers.dismiss(db, lesson.subject)
    is_approved = status == "approved"
    decided = [lesson.gist, *lesson.decided[1:]] if is_approved else [*lesson.decided, lesson.gist]
    others = {door: shown for door, shown in (lesson.reviewed or {}).items() if door != actor}
    return lessons.update(db, lesson, status=status, reviewed=others, decided=decided)


def note(db: Db, at: float, actor: str, event: str, lesson: Lesson, **more: Json) -> None:
    """The log is kept for good, so it gets the lesson's id and none of its words."""
    detail = {"reason": f"{lesson.kind} {lesson.id}", "version": lesson.version, **more}
    audit.append(db, at, actor, f"lesson_{event}", None, detail)


def _entry(profile: Profile, lesson: Lesson) -> dict[str, Json]:
    keys = ("id", "kind", "name", "status", "version", "support", "summary")
    waits = "waiting" if lesson.status == "candidate" and lesson.written else None
    patch = "rejected" if lesson.has_rejected_patch else waits
    return {
        **{key: getattr(lesson, key) for key in keys},
        "patch": patch,
        "waits_in_hermes": _waits_in_hermes(profile, lesson),
    }


def _waits_in_hermes(profile: Profile, lesson: Lesson) -> bool:
    """Tell whether Hermes's own approval (write_approval) still holds an approved lesson back."""
    if lesson.status == "approved" and profile.library:
        with suppress(ConflictError):  # this Hermes holds nothing back
            known_as = lesson.name if lesson.kind == "skill" else lesson.text
            return known_as in profile.library.pending()
    return False


def _named(db: Db, reference: str) -> Lesson | None:
    wanted = reference.strip().lower().removeprefix("#")
    return next((x for x in lessons.every(db) if x.id == wanted and x.status in _ORDER), None)


def _find(db: Db, reference: str) -> Lesson:
    if lesson := _named(db, reference):
        return lesson
    raise NotFoundError(
        f'No skill or fact "{one_line(reference, 80)}".', hint="`list` shows them all."
    )


def _last_shown(lesson: Lesson, door: str) -> int | None:
    return (lesson.reviewed or {}).get(door)


def _waiting(db: Db, actor: str, reference: str, seen: int | None, done: str) -> Lesson:
    lesson = _find(db, reference)
    if lesson.status != "candidate":
        raise ConflictError(
            f"{lesson.id} is {lesson.status}, so it cannot be {done}. "
            "Hermes's own /skills and /memory change what it holds."
        )
    _require_seen(lesson, seen or _last_shown(lesson, actor))
    return lesson


def _require_seen(lesson: Lesson, seen: int | None) -> None:
    if seen not in (None, lesson.version):
        raise ConflictError(
            f"{lesson.id} has changed: version {lesson.version} is the one to judge, "
            f"not version {seen}. Review it again."
        )


def _library(profile: Profile) -> Library:
    if profile.library is None:
        raise ConflictError("Skills and memory are Hermes's. Use `hermes kata` or /kata for this.")
    return profile.library


def _held(library: Library, lesson: Lesson) -> str | None:
    if lesson.kind == "skill":
        return library.skill(lesson.name)
    return lesson.text if lesson.text in library.facts() else None


def _plan(profile: Profile, lesson: Lesson) -> _Plan:
    """Raises ConflictError with whatever keeps the lesson from being written."""
    if (found := scan(lesson.text)).flagged or found.holds_secret:
        raise ConflictError(f"The scan flags {lesson.id}: {found.summary}. Reject it.")
    library = _library(profile)
    read = partial(_held, library, lesson)
    held = read()
    if lesson.kind == "skill":
        text, warnings = _skill_text(lesson, held)
        return _Plan(held, text, partial(library.write_skill, lesson.name, text), read, warnings)
    if held is None and (short := len(lesson.text) - library.room()) > 0:
        raise ConflictError(
            f"Hermes's memory is {count(short, 'character')} short of room for {lesson.id}. "
            "Ask the agent to tidy its memory, or raise memory.memory_char_limit."
        )
    return _Plan(held, lesson.text, partial(library.write_fact, lesson.text), read)


def _skill_text(lesson: Lesson, held: str | None) -> tuple[str, tuple[str, ...]]:
    if held is None:
        gone = "Hermes no longer holds this skill, so approving writes it afresh."
        return lesson.text, (gone,) if lesson.written else ()
    if held in (lesson.text, lesson.written):
        return lesson.text, ()
    if lesson.written is None:
        raise ConflictError(
            f"Hermes has another skill named {lesson.name}. Rename that one, or reject {lesson.id}."
        )
    text, left_out = drafts.merged(lesson.written, lesson.text, held)
    lost = f" Left out, because you edited the same lines: {count(left_out, 'change')}."
    return text, (f"The skill was edited, and those edits stay.{lost if left_out else ''}",)
