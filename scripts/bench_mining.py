"""Mining at scale: `python -m scripts.bench_mining TRACES...`

It builds a history and one ten times its size, mines each in full in a fresh process, and then
mines both, in turn, after each of the same new turns. Last, it watches the file under retention.
"""

import argparse
import multiprocessing
import resource
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory

from kata.model.history import Turn
from kata.service.profile import Profile
from kata.service.proposing import rounds
from kata.service.recording import importing
from kata.settings import Settings

from . import histories

NEW_TURNS = 15


def profile_in(folder: Path) -> Profile:
    return Profile(folder / "plugin-data" / "kata" / "data.db")


def mine(folder: Path, full: bool) -> tuple[float, float]:
    """Seconds of processor time, and the peak memory of this process in MB."""
    profile, started = profile_in(folder), time.process_time()
    with closing(profile.store):
        rounds.catch_up(profile, full=full)
    return time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def in_fresh_process(folder: Path, full: bool) -> tuple[float, float]:
    with multiprocessing.get_context("forkserver").Pool(1) as pool:
        return pool.apply(mine, (folder, full))


def at_scale(scratch: Path, shapes: Sequence[Sequence[Turn]], calls: int) -> None:
    folders = {size: scratch / str(size) for size in (calls, 10 * calls)}
    seconds = []
    for size, folder in folders.items():
        with closing((profile := profile_in(folder)).store):
            histories.fill(profile, histories.copies(shapes, "old", time.time()), size)
        took, megabytes = in_fresh_process(folder, full=True)
        seconds.append(took)
        print(f"Full mining, {size:,} calls: {took:.1f} s, {megabytes:.0f} MB", flush=True)
    print(f"  ratio {seconds[1] / seconds[0]:.1f} (target: at most 12, in under 300 MB)")

    new = (t for c in histories.copies(shapes, "new", time.time()) for t in c if len(t.calls) > 1)
    times: dict[int, list[float]] = {size: [] for size in folders}
    for _ in range(NEW_TURNS):
        turn = next(new)
        for size, folder in folders.items():
            with closing((profile := profile_in(folder)).store):
                importing.keep(profile, [[turn]], importing.Imported())
            times[size].append(in_fresh_process(folder, full=False)[0])
    for size, each in times.items():
        spread = f"mean {fmean(each):.2f} s, median {median(each):.2f} s, most {max(each):.2f} s"
        print(f"One new turn, {size:,} calls: {spread}")
    small, large = map(sum, times.values())
    print(f"  ratio of the totals {large / small:.2f} (target: at most 2)", flush=True)


def under_retention(folder: Path, shapes: Sequence[Sequence[Turn]], daily_calls: int) -> None:
    profile, days = profile_in(folder), 5
    profile.settings = lambda: Settings(retention_days=days)
    start, sizes = time.time(), []
    for day in range(1, 4 * days + 1):
        now = start + day * 86_400
        profile.clock = now.__float__
        histories.fill(profile, histories.copies(shapes, f"day{day}", now), daily_calls)
        rounds.catch_up(profile)
        profile.store.close()
        if day % days == 0:
            sizes.append(f"day {day}: {profile.store.path.stat().st_size / 1e6:.1f} MB")
    print(f"{daily_calls:,} calls a day, kept for {days} days: {', '.join(sizes)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("traces", nargs="+", type=Path, help="chat-format JSONL")
    parser.add_argument("--calls", type=int, default=100_000, help="in the smaller history")
    args = parser.parse_args()
    multiprocessing.get_context("forkserver").Pool(1).terminate()  # start it while this is small
    shapes = histories.shapes(args.traces)
    with TemporaryDirectory(prefix="kata-bench-") as scratch:
        at_scale(Path(scratch), shapes, args.calls)
        under_retention(Path(scratch, "retention"), shapes, args.calls // 100)


if __name__ == "__main__":
    main()
