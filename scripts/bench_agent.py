"""Measures what Kata costs a real Hermes: `python -m scripts.bench_agent TRACES...`

Run it with the tests' environment. Hermes gets a scratch home and an instant scripted model.
The traces fill the history that is mined meanwhile.
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from threading import Event, Thread
from typing import Any

from kata.service.lifecycle import transitions
from kata.service.proposing.background import Background

from . import histories

ROOT = Path(__file__).parents[1]
KATAS, CALLS, ROUNDS = 50, 20, 7
SETTINGS = {
    "policy_rules": [{"finding": "fast_rate", "action": "allow"}],
    "spot_check_every": 0,
}


def inside(hermes: Any, what: str) -> Any:
    command = [sys.executable, "-m", "scripts.bench_inside", what]
    return json.loads(subprocess.check_output(command, cwd=ROOT, env=hermes.env).splitlines()[-1])


def turn_ms(hermes: Any) -> list[float]:
    """Return the times from each tool call to the next, as the model sees it."""
    times: list[float] = []

    def read() -> tuple[str, dict[str, str]]:
        times.append(time.perf_counter() * 1000)
        (path := hermes.folder / f"{len(times)}.txt").write_text("a line of text\n" * 100)
        return "read_file", {"path": str(path)}

    hermes.converse("Read them all", [read] * (CALLS + 2))
    return [later - earlier for earlier, later in pairwise(times[1:])]  # the first one warms up


@contextmanager
def mining(hermes: Any) -> Iterator[None]:
    """Keep a full mining going, started as Kata starts it."""
    background, done = Background(hermes.profile()), Event()

    def keep_going() -> None:
        while not done.is_set():
            background.start(full=True)
            background.wait()

    (thread := Thread(target=keep_going)).start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def take_job(hermes: Any) -> None:
    """Approve a kata for the usual job: one command, and silence."""
    hermes.configure(plugins={"entries": {"kata": {"settings": SETTINGS}}})
    (hermes.folder / "poll.sh").write_text("echo waiting: 0")
    hermes.run("cron", "create", "every 10m", "Poll.", "--name", "poll", "--workdir", hermes.folder)
    for _ in range(3):
        hermes.scripted(
            [("terminal", {"command": "sh poll.sh"}), "[SILENT]"], "cron", "run", "poll"
        )
    hermes.settle()
    with closing((profile := hermes.profile()).store):
        transitions.approve(profile, "bench", "poll")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("traces", nargs="+", type=Path, help="chat-format JSONL")
    shapes = histories.shapes(parser.parse_args().traces)
    sys.path.insert(0, str(ROOT / "tests"))
    rig, routines = import_module("rig"), import_module("routines")
    with TemporaryDirectory(prefix="kata-bench-") as scratch:
        plain, loaded = rig.Hermes(Path(scratch, "a")), rig.Hermes(Path(scratch, "b"))
        busy = rig.Hermes(Path(scratch, "c")).link_kata()
        step = routines.step("read_file", path={"input": "path"})
        katas = [routines.kata_file(f"k{n}", step, inputs=["path"]) for n in range(KATAS)]
        loaded.give(*katas)
        loaded.configure(plugins={"entries": {"kata": {"settings": SETTINGS}}})
        with closing((profile := busy.profile()).store):
            histories.fill(profile, histories.copies(shapes, "old", time.time()), 10_000)
        take_job(ticking := rig.Hermes(Path(scratch, "d")).link_kata())
        report(plain, loaded, busy, ticking)


def report(plain: Any, loaded: Any, busy: Any, ticking: Any) -> None:
    without, beside = [], []
    for _ in range(ROUNDS):
        without.append(sum(turn_ms(plain)))
        with mining(busy):
            beside.append(sum(turn_ms(busy)))
    ratios = sorted(b / a for a, b in zip(without, beside, strict=True))
    gap = median(without) / CALLS
    loads = [inside(loaded, "load") for _ in range(ROUNDS)]
    load, host = (median(one[key] for one in loads) for key in ("kata", "host"))
    step, hook = inside(loaded, "step"), inside(loaded, "hook")
    alone, tick = inside(loaded, "alone"), inside(ticking, "tick")
    with mining(busy):
        p99 = inside(loaded, "hook")["p99"]
    print(
        f"post_tool_call, 30 KB: {hook['median'] * 1000:.1f} us against "
        f"{hook['insert'] * 1000:.0f} "
        f"us for a WAL insert: {hook['median'] / hook['insert']:.2f} (target: at most 0.25)\n"
        f"  p99 while mining: {p99:.3f} ms (target: under 1)\n"
        f"Loading, {KATAS} katas: {load:.1f} ms against {host:.0f} ms for import run_agent: "
        f"{load / host:.1%} (target: under 3%)\n"
        f"A run of one read step: {step:.2f} ms against {gap:.0f} ms from call to call: "
        f"{step / gap:.2%} (target: under 1%)\n"
        f"A request that Kata leaves alone: {alone * 1000:.0f} us: "
        f"1/{gap / alone:,.0f} of call to call (target: under 1/1,000)\n"
        f"A tick that Kata answers: {tick['kata']:.1f} ms of {tick['tick']:.0f} ms: "
        f"{tick['kata'] / tick['tick']:.2%} (target: under 2%)\n"
        f"  then {tick['later']:.1f} ms on its thread; first in a process: {tick['first']:.0f} ms\n"
        f"A turn of {CALLS} calls while mining: {median(beside):.0f} ms against "
        f"{median(without):.0f} ms: median ratio {median(ratios):.3f}, "
        f"from {ratios[0]:.2f} to {ratios[-1]:.2f} (target: at most 1.05)"
    )


if __name__ == "__main__":
    main()
