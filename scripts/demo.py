"""Kata takes a scheduled job and learns a routine, with no Hermes, model, key or install.

The plugin is the real one. A stand-in host fires its hooks, on files in a temporary folder, with a
script for a model and a clock that runs fast.
"""

import json
import logging
import random
import sys
import textwrap
import time
from datetime import date, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from scripts.standin import Call, StandIn
from scripts.standin_jobs import Job, Tick

EVERY_S, TICKS_A_DAY, EVENT = 600, 144, 87
JOB_ID = "5ca1ab1e0001"  # spot checks are drawn from it, so the demo tells the same story each time
CHECK: Call = ("terminal", {"command": "cat health.txt"})
FILES = {
    "auth": "src/login.py",
    "cache": "src/store.py",
    "retry": "src/client.py",
    "billing": "src/tax rules.py",
}


def by_hand(topic: str) -> list[Call]:
    return [
        ("search_files", {"pattern": f"TODO({topic})", "path": "src"}),
        ("read_file", {"path": FILES[topic]}),
        ("terminal", {"command": f"wc -l {FILES[topic]}"}),
    ]


def show(heading: str, text: str = "") -> None:
    print(f"\n== {heading}")
    if text:
        print(textwrap.indent(text, "   "))


class Clock:
    """It starts at a midnight three days ago, so that two days of ticks end in the past."""

    def __init__(self) -> None:
        self._real = time.time
        midnight = datetime.combine(date.today() - timedelta(days=3), datetime.min.time())
        self.behind = self._real() - midnight.timestamp()

    def __call__(self) -> float:
        return self._real() - self.behind


def tell_of_job(host: StandIn, clock: Clock) -> None:
    job = Job(host, "Send me a line on the server's health.", "health", "every 10m", JOB_ID)
    dice = random.Random(0)

    def tick(disk: int | None = None) -> Tick:
        """Run a tick. The scripted model makes the check unless Kata has, and then replies."""
        disk, users = disk or dice.randint(41, 47), dice.randint(110, 132)
        (host.folder / "health.txt").write_text(f"disk {disk}%\nusers {users}\n")
        reply = f"All good: disk {disk}%, {users} users." if disk < 90 else "The disk is full!"
        done = job.tick(reply) if is_approved else job.tick(CHECK, reply)
        clock.behind -= EVERY_S
        return done

    is_approved = False
    show(f"A job runs every 10 minutes: {job.entry['prompt']}")
    first_day = [tick() for _ in range(TICKS_A_DAY)]
    for one in first_day[:3]:
        print(f"   the model runs `cat health.txt`, and says: {one.reply}")
    print("   and so on, for a day")
    host.shell("mine")
    show("The owner hears of it, once", host.told())
    for command in ("review health", "approve health"):
        show(f"hermes kata {command}", host.shell(*command.split())[1].rstrip())
    host.runtime.sync()
    is_approved = True
    day = [tick(96 if number == EVENT else None) for number in range(TICKS_A_DAY)]
    marks = "".join("!" if one is day[EVENT] else ".?"[one.requests] for one in day)
    legend = ". Kata answered   ? the day's first tick, or a spot check   ! the disk was full"
    show("The next day's ticks", "\n".join([*textwrap.wrap(marks, 72), legend]))
    free = next(one for one in day if not one.requests)
    show("A tick that Kata answered", f"{printed(free)}\nKata replies: {free.reply}")
    runs = json.loads(host.shell("runs", "--limit", str(TICKS_A_DAY), "--json")[1])["runs"]
    woken = [printed(day[EVENT]), runs[::-1][EVENT]["reason"], f"It says: {day[EVENT].reply}"]
    show("The tick in which something happened", "\n".join(woken))
    before, after = (sum(one.requests for one in ticks) for ticks in (first_day, day))
    show(f"Requests a day: {before} before, {after} after.")


def printed(tick: Tick) -> str:
    lines = json.loads(tick.results[0])["output"].splitlines()
    return f"Kata issues `{tick.calls[0][1]['command']}`, which prints: {', '.join(lines)}"


def converse(host: StandIn, number: int, topic: str, calls: list[Call]) -> int:
    turn = host.converse(f"Where is the {topic} TODO, and how long is that file?", calls)
    host.settle()
    show(f"Conversation {number}: where is the {topic} TODO?")
    for tool, args in calls:
        print(f"   the model calls {tool} {json.dumps(args)}")
    if len(calls) == 1:
        for step in json.loads(turn.results[0])["steps"]:
            print(f"     Kata issues {step['tool']} {json.dumps(step['args'])}: {step['status']}")
        print(f"     and the last step prints: {step['result']['output']}")
    print(f"   {len(turn.requests)} model requests")
    return len(turn.requests)


def tell_of_routine(host: StandIn) -> None:
    *taught, new = FILES
    for number, topic in enumerate(taught, 1):
        before = converse(host, number, topic, by_hand(topic))
    show("The owner hears of it, once", host.told())
    for command in ("", "review 1", "approve 1 as find_todo"):
        show(f"/kata {command}".strip(), host.chat(command))
    (name,) = json.loads(host.chat("list --json"))["katas"][0]["inputs"]
    after = converse(host, len(FILES), new, [("kata_find_todo", {name: new})])
    show("/kata status", host.chat("status"))
    show(f"Requests saved: {before - after} of {before}, each time that the routine comes up.")


def main() -> None:
    logging.disable(logging.WARNING)  # Kata also logs each notice, and the story shows those
    with TemporaryDirectory(prefix="kata-demo-") as scratch:
        folder = Path(scratch, "project")
        (folder / "src").mkdir(parents=True)
        for size, (topic, path) in enumerate(FILES.items(), 2):
            (folder / path).write_text(f"# TODO({topic}): tidy this up\n" + "pass\n" * size)
        with patch("time.time", clock := Clock()), StandIn(Path(scratch, "job"), folder) as host:
            tell_of_job(host, clock)
        with StandIn(Path(scratch, "chat"), folder) as host:
            tell_of_routine(host)


if __name__ == "__main__":
    main()
