"""Kata takes a scheduled job and learns a routine, with no Hermes, model, key or install.

The plugin is the real one. A stand-in host fires its hooks, on files in a temporary folder, with a
script for a model and a clock that runs fast.
"""

import json
import sys
import textwrap
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from scripts.standin import Call, StandIn
from scripts.standin_jobs import Job, Tick

EVERY_S, TICKS_A_DAY, EVENT = 600, 144, 87
POLL: Call = ("terminal", {"command": "cat orders.txt"})
SILENT = "[SILENT]"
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
    """It starts two days ago, so that a day of ticks still ends in the past."""

    def __init__(self) -> None:
        self.behind, self._real = 2 * 86_400, time.time

    def __call__(self) -> float:
        return self._real() - self.behind


def tell_of_job(host: StandIn, clock: Clock) -> None:
    job = Job(host, "Tell me if an order is waiting.", "orders", "every 10m")

    def tick(waiting: int, *model: Call | str) -> Tick:
        clock.behind -= EVERY_S
        (host.folder / "orders.txt").write_text(f"waiting: {waiting}\n")
        return job.tick(*model)

    show(f"A job runs every 10 minutes: {job.entry['prompt']}")
    for number in range(1, 5):
        each = tick(0, POLL, SILENT).requests
        host.settle()
        print(f"   tick {number}: the model runs `cat orders.txt`, says {SILENT}: {each} requests")
    show("The owner hears of it, once", host.told())
    for command in ("review orders", "approve orders"):
        show(f"/kata {command}", host.chat(command))
    day = [
        tick(1, "One order is waiting.") if number == EVENT else tick(0, SILENT)
        for number in range(1, TICKS_A_DAY + 1)
    ]
    marks = "".join("!" if one.reply != SILENT else ".?"[one.requests] for one in day)
    legend = ". Kata answered   ? a spot check by the model   ! the model was woken"
    show("The next day's ticks", "\n".join([*textwrap.wrap(marks, 72), legend]))
    woken = day[EVENT - 1]
    show(f"Tick {EVENT}, the one in which something happened")
    for (_, args), result in zip(woken.calls, woken.results, strict=True):
        print(f"   Kata issues `{args['command']}`, which prints {json.loads(result)['output']}")
    print(f"   the model is woken with that result, and says: {woken.reply}")
    before, after = each * TICKS_A_DAY, sum(one.requests for one in day)
    show(f"Requests a day: {before} before, {after} after.")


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
    for command in ("", "review 2", "approve 2 as find_todo"):
        show(f"/kata {command}".strip(), host.chat(command))
    katas = json.loads(host.chat("list --json"))["katas"]
    (name,) = next(kata["inputs"] for kata in katas if not kata["job"])
    after = converse(host, len(FILES), new, [("kata_find_todo", {name: new})])
    show("/kata status", host.chat("status"))
    show(f"Requests saved: {before - after} of {before}, each time that the routine comes up.")


def main() -> None:
    with TemporaryDirectory(prefix="kata-demo-") as scratch:
        folder = Path(scratch, "project")
        (folder / "src").mkdir(parents=True)
        for size, (topic, path) in enumerate(FILES.items(), 2):
            (folder / path).write_text(f"# TODO({topic}): tidy this up\n" + "pass\n" * size)
        with patch("time.time", clock := Clock()), StandIn(Path(scratch, "home"), folder) as host:
            tell_of_job(host, clock)
            tell_of_routine(host)


if __name__ == "__main__":
    main()
