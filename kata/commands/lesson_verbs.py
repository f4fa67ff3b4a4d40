"""Shows skill drafts and facts for `list`, `review`, `approve`, `reject` and `reopen`."""

from ..model.errors import InvalidError
from ..model.history import Json
from ..model.text import count, one_line
from ..service.lessons import verdicts
from .verb import Door, Outcome, paragraphs

_HEADINGS = {"candidate": "Proposed skills and facts", "approved": "Approved skills and facts"}
_PATCHES = {None: "", "waiting": ", a patch", "rejected": ", but its last patch was rejected"}
_WRITTEN = {
    "skill": "The skill {name} is among Hermes's skills",
    "fact": "The fact is in Hermes's memory",
}


def listing(door: Door, listed: list[Json]) -> str:
    blocks: list[str | list[str]] = []
    for status, heading in _HEADINGS.items():
        if chosen := [lesson for lesson in listed if lesson["status"] == status]:
            blocks += [f"{heading} ({len(chosen)})", *map(_entry, chosen)]
    if rejected := [lesson["id"] for lesson in listed if lesson["status"] == "rejected"]:
        blocks.append(f"Rejected skills and facts: {', '.join(rejected)}")
    if listed and listed[0]["status"] == "candidate":
        blocks.append(f"Next: `{door.command('review ' + listed[0]['id'])}`")
    return paragraphs(*blocks)


def _entry(lesson: Json) -> list[str]:
    lines = [
        f"#{lesson['id']} {lesson['kind']} {one_line(lesson['name'])}",
        f"  {one_line(lesson['summary'])}",
        f"  {count(lesson['support'], 'conversation')}{_PATCHES[lesson['patch']]}",
    ]
    if lesson["waits_in_hermes"]:
        lines.append("  It is not in use yet: it waits for Hermes's own approval.")
    return lines


def shown(door: Door, reference: str, number: int | None) -> Outcome:
    data = verdicts.review(door.profile, reference, None if door.is_read_only else door.actor)
    if number not in (None, data["version"]):
        raise InvalidError(f"Only version {data['version']} of {data['id']} is kept. Review that.")
    seen = count(data["support"], "conversation")
    body = data["text"].strip() if data["diff"] is None else "\n".join(data["diff"])
    verbs = ("approve", "reject") if data["status"] == "candidate" else ()
    state = data["status"] + _PATCHES[data["patch"]]
    text = paragraphs(
        [_entry(data)[0], f"Version {data['version']}, seen in {seen}; {state}"],
        [f"Warning: {one_line(warning)}" for warning in data["warnings"]],
        _fenced(body) if door.in_chat and body else body,
        [f"`{door.command(verb + ' ' + data['id'])}`" for verb in verbs],
    )
    return Outcome(data, text)


def _fenced(body: str) -> str:
    """Fence the text, so that a chat window applies no Markdown. It may hold fences itself."""
    fence = "```"
    while fence in body:
        fence *= 2
    return f"{fence}\n{body}\n{fence}"


def approve(door: Door, reference: str, name: str | None, seen: int | None) -> Outcome:
    if name is not None:
        raise InvalidError(f"Only a kata can be renamed. Use `{door.command('approve ID')}`.")
    data = verdicts.approve(door.profile, door.actor, reference, seen)
    done = f"{_WRITTEN[data['kind']].format(**data)}, from the agent's next conversation on."
    told = verdicts.review(door.profile, data["id"])["warnings"] or [done]
    return Outcome(data, " ".join([f"Approved {data['id']}.", *told]))


def reject(door: Door, reference: str, seen: int | None) -> Outcome:
    data = verdicts.reject(door.profile, door.actor, reference, seen)
    done = f"Rejected {data['id']}. It will not be proposed again."
    if data["patch"]:
        done = f"Rejected the patch. {data['name']} stays as it is."
    return Outcome(data, f"{done} `{door.command('reopen ' + data['id'])}` takes that back.")


def reopen(door: Door, reference: str, seen: int | None) -> Outcome:
    return shown(door, verdicts.reopen(door.profile, door.actor, reference, seen)["id"], None)
