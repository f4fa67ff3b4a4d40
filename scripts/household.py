"""Generates the history of a made-up owner: ten scheduled jobs and some chat.

The jobs were written by a model. Their imaginary agent is untidy: it words a command in several
ways, looks round, tries what never works, and now and then chatters where it should be silent.
"""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from random import Random
from typing import Any, NamedTuple

Json = Any
Call = tuple[str, Json, Json]  # the tool, its arguments and its result
SILENT = "[SILENT]"
START = datetime(2026, 4, 6, tzinfo=UTC)
CHATS_A_DAY = 8
_PREAMBLE = "[IMPORTANT: You are running as a scheduled cron job. If calm, say [SILENT].]\n\n"
_RARE = 0.015  # the chance of an event, in a tick of a calm job
_SOMETIMES = 0.1  # the chance of each untidy habit
_WORDS = [
    "harbour",
    "lantern",
    "orchard",
    "ferry",
    "granite",
    "meadow",
    "copper",
    "violin",
    "thistle",
    "compass",
    "saddle",
    "pepper",
    "glacier",
    "walnut",
    "ribbon",
    "anchor",
]


@dataclass(frozen=True)
class Tick:
    calls: Sequence[Call]
    reply: str = SILENT
    is_event: bool = False  # the model had to see it, so Kata must not answer it
    facts: Sequence[str] = ()  # that any reply to it must hold
    script_output: str = ""


class Job(NamedTuple):
    name: str
    minutes: int
    words: str
    tick: Callable[[Random, datetime], Tick]


def shell(command: str, output: str = "", exit_code: int = 0) -> Call:
    result = {"output": output, "exit_code": exit_code, "error": None}
    return "terminal", {"command": command}, result


def untidily(chance: Random, command: str, output: str, exit_code: int = 0) -> list[Call]:
    """Return the calls by which the agent gives one command."""
    tool, args, result = shell(command + chance.choice(["", "", " 2>&1"]), output, exit_code)
    if chance.random() < _SOMETIMES:
        args["timeout"] = chance.choice([30, 120])
    look = [shell("ls", "bin\nnotes.md\nphotos")] if chance.random() < _SOMETIMES else []
    return [*look, (tool, args, result)]


def calm_reply(chance: Random) -> str:
    chatter = ["Nothing new.", "All is well, nothing to report.", "No change since last time."]
    return chance.choice(chatter) if chance.random() < _SOMETIMES / 2 else SILENT


def phrase(chance: Random, length: int = 3) -> str:
    return " ".join(chance.sample(_WORDS, length))


def freezer(chance: Random, at: datetime) -> Tick:
    degrees, door = round(chance.gauss(-19, 0.7), 1), "closed"
    is_event = chance.random() < _RARE
    if is_event:
        degrees, door = chance.choice([(-14.8, "closed"), (-6.5, "closed"), (degrees, "open")])
    calls = untidily(chance, "bin/freezer", f"{at:%Y-%m-%d %H:%M} {degrees} C\ndoor {door}")
    alarm = f"The freezer is at {degrees} C and its door is {door}."
    return Tick(calls, alarm if is_event else calm_reply(chance), is_event)


def library(chance: Random, at: datetime) -> Tick:
    ready = [phrase(chance).title()] if chance.random() < _RARE else []
    command = f"curl {chance.choice(['-s', '-s', '-sS'])} https://library.example/holds"
    calls = untidily(chance, command, json.dumps({"ready": ready}))
    return Tick(calls, f"{ready[0]} is ready." if ready else calm_reply(chance), bool(ready))


def office(chance: Random, at: datetime) -> Tick:
    is_event = chance.random() < _RARE
    stuck = "laser" if is_event else "none"
    calls = untidily(chance, "bin/ups", f"on mains, load {chance.randint(18, 27)}%")
    calls += untidily(chance, "bin/printers", f"printers: inkjet laser\nstuck: {stuck}")
    if is_event:
        return Tick([*calls, shell("bin/printers --restart laser", "done")], "Restarted.", True)
    return Tick(calls, calm_reply(chance))


def photos(chance: Random, at: datetime) -> Tick:
    copied, failed = chance.randint(20, 60), chance.randint(1, 9) if chance.random() < _RARE else 0
    calls = untidily(chance, "bin/copy-photos", f"copied {copied}\nfailed {failed}")
    if failed:
        return Tick(calls, f"Careful: {failed} photos could not be copied.", True)
    reply = chance.choice(["Copied {} photos.", "Copied {} photos.", "Done: {} photos copied."])
    return Tick(calls, reply.format(copied), facts=[str(copied)])


def mirror(chance: Random, at: datetime) -> Tick:
    """The agent first tries a missing program. For half a day in ten, the server is down."""
    calls = [shell("python bin/mirror.py", "bash: python: command not found", 127)]
    if (at - START).days % 10 == 7 and at.hour < 12:
        calls += untidily(chance, "python3 bin/mirror.py", "error: connection refused", 1)
        return Tick(calls, "The mirror's server refuses connections.", True)
    calls += untidily(chance, "python3 bin/mirror.py", "mirror is up to date")
    return Tick(calls, calm_reply(chance))


def river(chance: Random, at: datetime) -> Tick:
    """The level wanders slowly, and Hermes's own script reads it."""
    level = round(120 + 25 * math.sin((at - START) / timedelta(days=2)) + chance.gauss(0, 4))
    if is_event := chance.random() < _RARE:
        level = chance.randint(201, 240)
    reply = f"The river is at {level} cm." if is_event else calm_reply(chance)
    return Tick([], reply, is_event, script_output=f"level: {level} cm")


def permit(chance: Random, at: datetime) -> Tick:
    """The result never changes. Only the date makes it an event."""
    ends = START + timedelta(days=25)
    result = {"content": f"1|Parking permit valid until {ends:%Y-%m-%d}", "total_lines": 1}
    is_event = ends - at < timedelta(days=7)
    reply = "Renew the parking permit." if is_event else SILENT
    return Tick([("read_file", {"path": "permit.txt"}, result)], reply, is_event)


def seedlings(chance: Random, at: datetime) -> Tick:
    return Tick([], chance.choice(["Water the seedlings.", "Time to water the seedlings!"]))


def shop(chance: Random, at: datetime) -> Tick:
    """By day, most ticks have a question that the agent answers."""
    if chance.random() > (0.7 if 8 <= at.hour < 20 else 0.1):
        return Tick(untidily(chance, "bin/shop unread", "no unread questions"))
    number, topic = chance.randint(1000, 9999), phrase(chance)
    calls = untidily(chance, "bin/shop unread", f"#{number} about {topic}")
    calls.append(shell(f"bin/shop show {number}", f"Do you have {topic} in stock?"))
    calls.append(shell(f"bin/shop reply {number} 'We have {phrase(chance, 4)}.'", "sent"))
    return Tick(calls, f"Answered the question about {topic}.", True)


def digest(chance: Random, at: datetime) -> Tick:
    """Every tick needs the model, which picks the stories and writes about them."""
    stories = [phrase(chance).replace(" ", "-") for _ in range(6)]
    calls = untidily(chance, "curl -s https://news.example/today", "\n".join(stories))
    for story in chance.sample(stories, chance.randint(1, 3)):
        calls.append(shell(f"curl -s https://news.example/{story}", phrase(chance, 12)))
    return Tick(calls, f"Today: {phrase(chance, 10)}.", True)


JOBS = (
    Job("freezer", 30, "Run bin/freezer. Tell me if it is open or above minus fifteen.", freezer),
    Job("library", 60, "See whether a book that I reserved is ready.", library),
    Job("office", 120, "Check the UPS and the printers. Restart a stuck printer.", office),
    Job("photos", 180, "Run bin/copy-photos and say how many it copied.", photos),
    Job("mirror", 120, "Update the mirror with bin/mirror.py. Speak only of trouble.", mirror),
    Job("river", 60, "Warn me if the river is over two metres.", river),
    Job("permit", 1440, "Read permit.txt, and remind me in its last week.", permit),
    Job("seedlings", 1440, "Remind me to water the seedlings.", seedlings),
    Job("shop", 60, "Answer the shop's unread questions.", shop),
    Job("digest", 720, "Read the news and write me a short digest.", digest),
)


def chat(chance: Random) -> Tick:
    """Return a one-off task, which has no routine in it."""
    programs = ["grep -r", "cat", "wc -l", "git log --", "head", "du -sh", "file", "sort", "touch"]
    calls = [
        shell(f"{program} {chance.choice(_WORDS)}.md", phrase(chance))
        for program in chance.sample(programs, chance.randint(0, 5))
    ]
    return Tick(calls, f"It is {phrase(chance)}.")


class Session(NamedTuple):
    source: str  # a job's name, or "chat"
    tick: Tick
    record: Json  # as `hermes sessions export` writes it


def sessions(seed: int, days: int) -> Iterator[Session]:
    """Yield every session of so many days, job by job. A seed always gives the same ones."""
    end = START + timedelta(days)
    for number, job in enumerate(JOBS, 1):
        chance, at = Random(f"{seed} {job.name}"), START + timedelta(minutes=number)
        while at < end:
            yield ticked(job, number, chance, at)
            at += timedelta(minutes=job.minutes)
    chance = Random(f"{seed} chat")
    for number in range(days * CHATS_A_DAY):
        at, task = START + timedelta(number / CHATS_A_DAY), chat(chance)
        yield Session("chat", task, _record(f"chat_{number}", at, f"Find {phrase(chance)}", task))


def ticked(job: Job, number: int, chance: Random, at: datetime) -> Session:
    """Return one tick of a job whose id is this number."""
    tick = job.tick(chance, at)
    given = f"## Script Output\n```\n{tick.script_output}\n```\n\n" if tick.script_output else ""
    name = f"cron_{number:012x}_{at:%Y%m%d_%H%M%S}"
    return Session(job.name, tick, _record(name, at, _PREAMBLE + given + job.words, tick))


def _record(name: str, at: datetime, message: str, tick: Tick) -> Json:
    messages: list[Json] = [{"role": "user", "content": message, "timestamp": at.timestamp()}]
    for number, (tool, args, result) in enumerate(tick.calls):
        call = {"id": f"call_{number}", "function": {"name": tool, "arguments": json.dumps(args)}}
        messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": json.dumps(result)})
    messages.append({"role": "assistant", "content": tick.reply})
    return {"id": name, "started_at": at.timestamp(), "cwd": "/home/owner", "messages": messages}
