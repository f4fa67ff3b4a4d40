"""Measures the processor time of `jobs` and `status` in a profile with many jobs.

    python -m scripts.bench_jobs [--jobs 200] [--ticks 100]

The jobs are copies of those in `household.py`, and every other proposal is approved. It uses only
Kata's commands, so a copy of these two files measures an earlier commit in the same way.
"""

import argparse
import json
import time
from datetime import UTC, datetime, timedelta
from itertools import cycle, islice
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from . import household
from .household import Json
from .standin import StandIn

MINUTES = 60  # between ticks


def write_history(home: Path, jobs: int, ticks: int) -> Path:
    """Write Hermes's list of jobs and a file of their ticks, and return that file."""
    chance, now, entries = Random(0), datetime.now(UTC), []
    (home / "cron").mkdir(parents=True)
    with (path := home / "ticks.jsonl").open("w") as lines:
        for number, job in enumerate(islice(cycle(household.JOBS), jobs)):
            schedule = {"kind": "interval", "minutes": MINUTES}
            entry = {"id": f"{number:012x}", "name": f"{job.name} {number}", "prompt": job.words}
            entries.append({**entry, "schedule": schedule})
            for back in range(ticks, 0, -1):
                at = now - timedelta(minutes=back * MINUTES)
                print(json.dumps(household.ticked(job, number, chance, at).record), file=lines)
    (home / "cron" / "jobs.json").write_text(json.dumps({"jobs": entries}))
    return path


def kata(host: StandIn, *words: str) -> Json:
    status, out, err = host.shell(*words, "--json")
    if status:
        raise SystemExit(out + err)
    return json.loads(out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=200)
    parser.add_argument("--ticks", type=int, default=100, help="of each job")
    args = parser.parse_args()
    with TemporaryDirectory() as name:
        home = Path(name, "home")
        history = write_history(home, args.jobs, args.ticks)
        with StandIn(home, Path(name)) as host:
            kata(host, "import", str(history))
            proposals = kata(host, "list")["katas"]
            for proposal in proposals[::2]:
                kata(host, "approve", str(proposal["id"]))
            print(f"{args.jobs} jobs of {args.ticks} ticks, with {len(proposals)} katas")
            for verb in ("jobs", "status"):
                began = time.process_time()
                kata(host, verb)
                print(f"{verb}: {time.process_time() - began:.2f} s of processor")


if __name__ == "__main__":
    main()
