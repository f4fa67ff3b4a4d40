"""Writes `list` as text: katas by state, and then skills and facts."""

from ..model.history import Json
from ..model.text import count, one_line
from .verb import Door, paragraphs

_KATA_HEADINGS = {
    "candidate": "Proposals",
    "active": "Active",
    "stale": "Stale",
    "suspended": "Suspended",
    "disabled": "Disabled",
}
_LESSON_HEADINGS = {
    "candidate": "Proposed skills and facts",
    "approved": "Approved skills and facts",
}
_EFFECTS = {
    "read": "only reads",
    "write": "changes local files",
    "external": "has external effects",
    "unknown": "has unknown effects",
}
PATCHES = {None: "", "waiting": ", a patch", "rejected": ", but its last patch was rejected"}
_NOT_RECOMMENDED_SHOWN = 2  # `--all` shows the rest
_DESCRIPTION_CHARS = 400

Blocks = list[str | list[str]]


def list_text(door: Door, katas: list[Json], lessons: list[Json], shows_all: bool = False) -> str:
    """Return the list, or else how to get a first kata."""
    support = door.profile.settings().min_support
    return paragraphs(*_katas(door, katas, shows_all), *_lessons(door, lessons)) or (
        f"No katas yet. Kata proposes one after {support} ticks of a scheduled job, or once a "
        f"routine has come up in {support} conversations.\n"
        f"{door.hint('import')} reads the history that Hermes already has."
    )


def _katas(door: Door, katas: list[Json], shows_all: bool) -> Blocks:
    blocks: Blocks = []
    not_recommended = [kata for kata in katas if not kata["recommended"]]
    hidden = [] if shows_all else not_recommended[_NOT_RECOMMENDED_SHOWN:]
    for status, heading in _KATA_HEADINGS.items():
        if chosen := [kata for kata in katas if kata["status"] == status]:
            blocks.append(f"{heading} ({len(chosen)})")
            blocks += [_kata(kata) for kata in chosen if kata not in hidden]
        if status == "candidate" and hidden:
            more = f"{len(hidden)} more that Kata does not recommend"
            blocks.append(f"And {more}: {door.hint('list --all')}")
    if rejected := [f"{k['id']} {k['name']}" for k in katas if k["status"] == "rejected"]:
        blocks.append(f"Rejected: {', '.join(rejected)}")
    if waiting := next((kata for kata in katas if kata["pending"]), None):
        blocks.append(f"Next: {door.hint('review', waiting['id'])}")
    return blocks


def _kata(kata: Json) -> list[str]:
    heading, lines = f"#{kata['id']} {kata['name']}", [_facts(kata)]
    if kata["job"]:
        heading += f", for the job “{kata['job_name']}”"
    else:
        heading += f"({', '.join(kata['inputs'])})"
        lines.insert(0, one_line(kata["description"], _DESCRIPTION_CHARS))
    if kata["reason"]:
        lead = "Cannot be approved" if kata["status"] == "candidate" else "Why"
        lines.append(f"{lead}: {one_line(kata['reason'])}. {kata.get('hint', '')}".rstrip())
    if kata["drawback"]:
        lines.append(f"Not recommended. {kata['drawback']}")
    if kata["job_warning"]:
        lines.append(f"Warning about the job: {kata['job_warning']}")
    if kata["idle"]:
        lines.append(kata["idle"])
    if kata["pending"] and kata["status"] != "candidate":
        lines.append(f"Version {kata['pending']} waits for review.")
    return [heading, *(f"  {line}" for line in lines)]


def _facts(kata: Json) -> str:
    facts = [count(len(kata["tools"]), "step")]
    if kata["tools"]:
        facts.append(_EFFECTS[kata["effect"]])
    if kata["support"] > 1:
        seen = count(kata["support"], "tick" if kata["job"] else "conversation")
        facts += [f"seen in {seen}", f"confidence {kata['confidence']:.2f}"]
    if kata["trusted"]:
        facts.append("trusted")
    return ", ".join(facts)


def _lessons(door: Door, lessons: list[Json]) -> Blocks:
    blocks: Blocks = []
    for status, heading in _LESSON_HEADINGS.items():
        if chosen := [lesson for lesson in lessons if lesson["status"] == status]:
            blocks += [f"{heading} ({len(chosen)})", *map(_lesson, chosen)]
    if rejected := [lesson["id"] for lesson in lessons if lesson["status"] == "rejected"]:
        blocks.append(f"Rejected skills and facts: {', '.join(rejected)}")
    if lessons and lessons[0]["status"] == "candidate":
        blocks.append(f"Next: {door.hint('review', lessons[0]['id'])}")
    return blocks


def _lesson(lesson: Json) -> list[str]:
    lines = [
        f"#{lesson['id']} {lesson['kind']} {one_line(lesson['name'])}",
        f"  {one_line(lesson['summary'])}",
        f"  {count(lesson['support'], 'conversation')}{PATCHES[lesson['patch']]}",
    ]
    if lesson["waits_in_hermes"]:
        lines.append("  It is not in use yet: it waits for Hermes's own approval.")
    return lines
