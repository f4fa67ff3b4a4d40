"""Shows skill drafts and facts, and carries out the owner's decision on each.

Only `approve` writes to Hermes's skills or memory.
"""

from contextlib import suppress
from difflib import unified_diff

from ...guard.scan import scan
from ...learning import skill_text
from ...model.errors import ConflictError, NotFoundError, StoreError
from ...model.history import Json
from ...model.text import count, one_line
from ...store import audit, lessons, offers
from ...store.database import Db
from ...store.lessons import Lesson
from ..profile import Library, Profile

_ORDER = ("candidate", "approved", "rejected")
_SHOWN_CHARS = 80
_PENDING = {"skill": "/skills pending", "fact": "/memory pending"}


def listed(profile: Profile) -> list[dict[str, Json]]:
    with profile.store.read() as db:
        shown = [lesson for lesson in lessons.every(db) if lesson.status in _ORDER]
    shown.sort(key=lambda lesson: (_ORDER.index(lesson.status), -lesson.support))
    return [_entry(profile, lesson) for lesson in shown]


def is_lesson(profile: Profile, reference: str) -> bool:
    with profile.store.read() as db:
        return _named(db, reference) is not None


def review(profile: Profile, id: str, door: str | None = None) -> dict[str, Json]:
    """Return a lesson in full. From then on, `door` can decide on no version but the one shown."""
    with profile.store.read() as db:
        lesson = _find(db, id)
    if door and lesson.status == "candidate" and _last_shown(lesson, door) != lesson.version:
        with suppress(StoreError), profile.store.write() as db:  # then nothing can be approved
            now = _find(db, id)
            lessons.update(db, now, reviewed={**(now.reviewed or {}), door: lesson.version})
            offers.dismiss(db, lesson.subject)
    shown = _entry(profile, lesson)
    shown |= {"text": lesson.text, "diff": None, "warnings": []}
    if lesson.written and lesson.written != lesson.text:
        shown["diff"] = _diff(lesson.written, lesson.text)
    if lesson.has_rejected_patch:
        shown["text"] = lesson.written
    try:
        if lesson.status == "candidate":
            held = _held(profile, lesson)
            shown["text"], shown["warnings"] = _text_to_write(profile, lesson, held)
            shown["diff"] = _diff(held, shown["text"]) if lesson.written and held else None
        elif shown["waits_in_hermes"]:
            shown["warnings"] = [
                f"Hermes does not hold it yet: it waits in {_PENDING[lesson.kind]} for Hermes's "
                "own approval (write_approval)."
            ]
        elif lesson.status == "approved" and _held(profile, lesson) is None:
            shown["warnings"] = ["Hermes does not hold it: it was changed or removed there."]
    except ConflictError as obstacle:
        shown["warnings"] = [str(obstacle)]
    return shown


def approve(profile: Profile, actor: str, id: str, seen: int | None = None) -> dict[str, Json]:
    """Write a lesson to Hermes's skills or memory, and read it back."""
    with profile.store.write() as db:  # a database that cannot record it must stop it here
        lesson = _waiting(db, actor, id, seen, "approved")
    held = _held(profile, lesson)
    text, _ = _text_to_write(profile, lesson, held)
    is_saved = held == text or _write(profile, lesson, text)
    if is_saved and _held(profile, lesson) != text:
        raise ConflictError(f"Hermes took {lesson.id} but does not hold it. Approve it again.")
    with profile.store.write(durable=True) as db:
        now = next(one for one in lessons.every(db) if one.number == lesson.number)
        approved = _decide(db, profile.clock(), actor, lesson, "approved", staged=not is_saved)
        # A review may have drafted a newer version meanwhile; the next one offers it as a patch.
        kept = {key: getattr(lesson, key) for key in ("name", "summary", "text", "content_digest")}
        approved = lessons.update(db, approved, written=lesson.text, version=now.version, **kept)
    return _entry(profile, approved)


def reject(profile: Profile, actor: str, id: str, seen: int | None = None) -> dict[str, Json]:
    """Reject a lesson. If it is a skill that was approved before, reject only its patch."""
    with profile.store.write(durable=True) as db:
        lesson = _waiting(db, actor, id, seen, "rejected")
        lesson = _decide(db, profile.clock(), actor, lesson, "rejected")
        if lesson.written:
            lesson = lessons.update(db, lesson, status="approved")
        return _entry(profile, lesson)


def reopen(profile: Profile, actor: str, id: str, seen: int | None = None) -> dict[str, Json]:
    """Let a rejected lesson, or its rejected patch, wait for the owner again."""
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
        decided = [digest for digest in lesson.decided if digest != lesson.content_digest]
        return _entry(profile, lessons.update(db, lesson, status="candidate", decided=decided))


def _decide(db: Db, at: float, actor: str, lesson: Lesson, status: str, **more: Json) -> Lesson:
    note(db, at, actor, status, lesson, **more)
    offers.dismiss(db, lesson.subject)
    if status == "approved":
        decided = [lesson.content_digest, *lesson.decided[1:]]
    else:
        decided = [*lesson.decided, lesson.content_digest]
    others = {door: shown for door, shown in (lesson.reviewed or {}).items() if door != actor}
    return lessons.update(db, lesson, status=status, reviewed=others, decided=decided)


def note(db: Db, at: float, actor: str, event: str, lesson: Lesson, **more: Json) -> None:
    """Add an entry to the audit log. That is kept for good, so it gets no word of the lesson."""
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
        f'No skill or fact "{one_line(reference, _SHOWN_CHARS)}".', hint="`list` shows them all."
    )


def _last_shown(lesson: Lesson, door: str) -> int | None:
    return (lesson.reviewed or {}).get(door)


def _waiting(db: Db, actor: str, reference: str, seen: int | None, done: str) -> Lesson:
    """Return the lesson if it waits for a decision, in the version that the actor saw."""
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


def _held(profile: Profile, lesson: Lesson) -> str | None:
    """Return what Hermes holds of the lesson now."""
    if lesson.kind == "skill":
        return _library(profile).skill(lesson.name)
    return lesson.text if lesson.text in _library(profile).facts() else None


def _write(profile: Profile, lesson: Lesson, text: str) -> bool:
    """Hand the text to Hermes, and return False if Hermes's own approval holds it back."""
    if lesson.kind == "skill":
        return _library(profile).write_skill(lesson.name, text)
    return _library(profile).write_fact(text)


def _text_to_write(profile: Profile, lesson: Lesson, held: str | None) -> tuple[str, list[str]]:
    """Return what approval would write, with warnings. Raise ConflictError if it cannot write."""
    if (found := scan(lesson.text)).flagged or found.holds_secret:
        raise ConflictError(f"The scan flags {lesson.id}: {found.summary}. Reject it.")
    if lesson.kind == "skill":
        return _skill_to_write(lesson, held)
    if held is None and (short := len(lesson.text) - _library(profile).room()) > 0:
        raise ConflictError(
            f"Hermes's memory is {count(short, 'character')} short of room for {lesson.id}. "
            "Ask the agent to tidy its memory, or raise memory.memory_char_limit."
        )
    return lesson.text, []


def _skill_to_write(lesson: Lesson, held: str | None) -> tuple[str, list[str]]:
    if held is None and lesson.written:
        return lesson.text, ["Hermes no longer holds this skill, so approving writes it afresh."]
    if held is None or held in (lesson.text, lesson.written):
        return lesson.text, []
    if lesson.written is None:
        raise ConflictError(
            f"Hermes has another skill named {lesson.name}. Rename that one, or reject {lesson.id}."
        )
    text, left_out = skill_text.merged(lesson.written, lesson.text, held)
    warning = "The skill was edited, and those edits stay."
    if left_out:
        warning += f" Left out, because you edited the same lines: {count(left_out, 'change')}."
    return text, [warning]


def _diff(old: str, new: str) -> list[str]:
    return list(unified_diff(old.splitlines(), new.splitlines(), "now", "proposed", lineterm=""))
