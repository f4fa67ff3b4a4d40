"""Measures what Kata saves on a generated owner's history, and counts the events that it misses.

    python -m scripts.bench_savings [--seeds 5]

Kata learns from two weeks, and `backtest` plays the third. The exit status is 1 if Kata would have
answered a tick that the model had to see, or left a figure out of a reply.
"""

import argparse
import json
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from . import household
from .household import Json, Session
from .standin import StandIn

TRAIN_DAYS, TEST_DAYS = 14, 7
COLUMNS = ("requests", "saved", "events", "missed", "wrong replies")


def backtest(train: Sequence[Session], test: Sequence[Session]) -> Json:
    """Return the report of `hermes kata backtest`, run in the stand-in host."""
    with TemporaryDirectory() as name, StandIn(Path(name, "home"), Path(name)) as host:
        for part, sessions in (("train", train), ("test", test)):
            Path(name, part).write_text("\n".join(json.dumps(one.record) for one in sessions))
        words = ["--train", str(Path(name, "train")), "--test", str(Path(name, "test"))]
        status, out, err = host.shell("backtest", *words, "--json")
    if status:
        raise SystemExit(out + err)
    return json.loads(out)


def recount(report: Json, test: Sequence[Session]) -> dict[str, Counter[str]]:
    """Count each job's requests, savings and mistakes from the records. A miss saves nothing."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    taken = {tick["conversation"]: tick for tick in report["ticks"]}
    for source, tick, record in test:
        own, requests = counts[source], len(tick.calls) + 1
        own["requests"] += requests
        if tick.is_event:
            own["events"] += 1
        if not (claim := taken.get(record["id"])):
            continue
        if claim["reply"] is None:
            own["saved"] += len(claim["calls"])
        elif tick.is_event:
            own["missed"] += 1
        elif _is_wrong(claim["reply"], tick):
            own["wrong replies"] += 1
        else:
            own["saved"] += requests
    for hit in report["hits"]:
        counts["chat"]["saved"] += len(hit["calls"]) - 1
    return counts


def _is_wrong(reply: str, tick: household.Tick) -> bool:
    """Return whether the reply has other figures than the model's, or drops a reminder."""
    is_lost = reply == household.SILENT and not (tick.calls or tick.script_output)
    return is_lost or re.findall(r"\d+", reply) != list(tick.facts)


def measure(seed: int, train_days: int, test_days: int) -> dict[str, Counter[str]]:
    split = (household.START + timedelta(train_days)).timestamp()
    every = household.sessions(seed, train_days + test_days)
    ordered = sorted(every, key=lambda one: one.record["started_at"])
    train = [one for one in ordered if one.record["started_at"] < split]
    test = ordered[len(train) :]
    return recount(backtest(train, test), test)


def row(label: str, counts: Counter[str]) -> str:
    cells = "".join(f"{counts[column]:>15,}" for column in COLUMNS)
    return f"{label:<10}{cells}{counts['saved'] / counts['requests']:>9.1%}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5, help="how many histories (5)")
    by_source: dict[str, Counter[str]] = defaultdict(Counter)
    print(f"{'':<10}{''.join(f'{column:>15}' for column in COLUMNS)}{'share':>9}")
    for seed in range(max(1, parser.parse_args().seeds)):
        counts = measure(seed, TRAIN_DAYS, TEST_DAYS)
        print(row(f"seed {seed}", sum(counts.values(), Counter())), flush=True)
        for source, own in counts.items():
            by_source[source] += own
    total: Counter[str] = sum(by_source.values(), Counter())
    print("", *(row(*pair) for pair in by_source.items()), "", row("in all", total), sep="\n")
    return 1 if total["missed"] or total["wrong replies"] else 0


if __name__ == "__main__":
    sys.exit(main())
