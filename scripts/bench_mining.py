"""Measures mining in processor time: `python -m scripts.bench_mining TRACES... [--beside DIR]`

It mines the traces in full, and then after one more conversation, imported and live. With
`--beside`, it does the same with the Kata in another checkout. Last, it mines a history of copies
and one ten times its size. Each measurement has a process of its own.
"""

import argparse
import inspect
import json
import os
import resource
import subprocess
import sys
import time
from contextlib import closing
from importlib import import_module
from itertools import islice
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from kata.service import proposing
from kata.service.profile import Profile
from kata.service.recording import importing
from kata.store import turns
from scripts import histories

ROOT = Path(__file__).parents[1]
MORE = 3  # conversations that are added in each way, one at a time
_GAP_S = 6 * 3600


def profile_in(folder: Path) -> Profile:
    return Profile(folder / "plugin-data" / "kata" / "data.db")


def fill(folder: Path, traces: list[Path], calls: int) -> None:
    """Import the traces as they are, or with `calls`, that many calls of their copies."""
    shapes = histories.shapes(traces)
    with closing((profile := profile_in(folder)).store):
        if calls:
            histories.fill(profile, histories.copies(shapes, "old", time.time()), calls)
        else:
            importing.keep(profile, histories.dated(shapes, time.time()), importing.Imported())


def add(folder: Path, traces: list[Path], number: int, is_live: bool) -> None:
    copies = histories.copies(histories.shapes(traces), "new", time.time())
    with closing((profile := profile_in(folder)).store), profile.store.write() as db:
        for turn in next(islice(copies, number, None)):
            turns.add(db, turn, _GAP_S, imported=not is_live)


def mine(folder: Path, is_full: bool) -> tuple[float, float]:
    """Do what `mine` or `list` does. Return the seconds, and this process's peak memory in MB."""
    is_release = (Path(proposing.__path__[0]) / "rounds.py").exists()  # commit 575b06d
    catch_up = import_module(
        f"{proposing.__name__}.{'rounds' if is_release else 'maintenance'}"
    ).catch_up
    options = {"eager": True} if "eager" in inspect.signature(catch_up).parameters else {}
    started = time.process_time()
    with closing((profile := profile_in(folder)).store):
        catch_up(profile, full=is_full, **options)
    return time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


class Subject:
    """A profile, and the checkout whose Kata works on it."""

    def __init__(self, checkout: Path, folder: Path, traces: list[Path]) -> None:
        self._checkout, self._folder, self._traces = checkout, folder, traces

    def do(self, *task: object) -> tuple[float, float]:
        command = [sys.executable, __file__, *map(str, self._traces), "--task"]
        command.append(json.dumps([str(self._folder), *task]))
        # The checkout's `kata` comes first, with this checkout's `scripts`.
        paths = os.pathsep.join(map(str, (self._folder / "code", ROOT)))
        if not (link := self._folder / "code" / "kata").exists():
            link.parent.mkdir(parents=True)
            link.symlink_to(self._checkout / "kata")
        output = subprocess.check_output(command, env={**os.environ, "PYTHONPATH": paths})
        seconds, megabytes = json.loads(output.splitlines()[-1]) or (0, 0)
        return seconds, megabytes

    def one_more(self, numbers: range, *, is_live: bool) -> list[float]:
        seconds = []
        for number in numbers:
            self.do("add", number, is_live)
            seconds.append(self.do("mine", False)[0])
        return seconds


def on_traces(subject: Subject, label: str, more: int) -> None:
    subject.do("fill", 0)
    seconds, megabytes = subject.do("mine", True)
    print(f"{label}, full mining: {seconds:.1f} s, {megabytes:.0f} MB", flush=True)
    for way, numbers in (("imported", range(more)), ("live", range(more, 2 * more))):
        each = subject.one_more(numbers, is_live=way == "live")
        spread = f"mean {fmean(each):.2f} s, most {max(each):.2f} s"
        print(f"{label}, one more conversation, {way}: {spread}", flush=True)


def at_scale(scratch: Path, traces: list[Path], calls: int) -> None:
    took = []
    for size in (calls, 10 * calls):
        subject = Subject(ROOT, scratch / str(size), traces)
        subject.do("fill", size)
        seconds, megabytes = subject.do("mine", True)
        took.append(seconds)
        print(f"{size:,} calls, full mining: {seconds:.1f} s, {megabytes:.0f} MB", flush=True)
        (more,) = subject.one_more(range(1), is_live=True)
        print(f"{size:,} calls, one more conversation: {more:.2f} s", flush=True)
    print(f"Ratio {took[1] / took[0]:.1f} (target: at most 12, in under 300 MB)")


def do_task(traces: list[Path], folder: str, name: str, *values: int) -> object:
    if name == "mine":
        return mine(Path(folder), bool(values[0]))
    if name == "fill":
        fill(Path(folder), traces, values[0])
    else:
        add(Path(folder), traces, values[0], bool(values[1]))
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("traces", nargs="+", type=Path, help="chat-format JSONL")
    parser.add_argument("--beside", type=Path, help="another checkout to compare with")
    parser.add_argument("--more", type=int, default=MORE, help="conversations to add; 0 skips it")
    parser.add_argument("--calls", type=int, default=10_000, help="of the copies; 0 skips them")
    parser.add_argument("--task", type=json.loads, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.task:
        print(json.dumps(do_task(args.traces, *args.task)))
        return
    with TemporaryDirectory(prefix="kata-bench-") as scratch:
        for label, checkout in (("This", ROOT), ("Other", args.beside)):
            if checkout and args.more:
                subject = Subject(checkout.resolve(), Path(scratch, label), args.traces)
                on_traces(subject, f"{label} checkout", args.more)
        if args.calls:
            at_scale(Path(scratch), args.traces, args.calls)


if __name__ == "__main__":
    main()
