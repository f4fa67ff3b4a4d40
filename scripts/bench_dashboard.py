"""Measures how long the tab's routes take on a large database, in the real `hermes dashboard`.

    python scripts/bench_dashboard.py [--katas 500] [--runs 100000]

It needs hermes-agent[web] beside this Python, and uses a temporary profile. Hermes may contact
outside hosts by itself, so give it only loopback where you can.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import date
from http.client import HTTPConnection
from pathlib import Path
from secrets import token_hex
from tempfile import TemporaryDirectory
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from kata.model.history import Call, Tick, Turn
from kata.model.run import Reply, Status, StepRun
from kata.redaction.known_secrets import Secrets
from kata.service.jobs import planning
from kata.service.lifecycle import versions
from kata.service.profile import Profile
from kata.service.proposing import maintenance
from kata.service.recording import importing
from kata.store import audit, katas, runs
from kata.store.database import Db

CONVERSATIONS = 12
TURNS = 10_000
JOBS, TICKS, TICK_S = 10, 672, 900  # a week of each
TIMES = 50
MONTH_S = 29 * 86_400
CONTENT = json.dumps({"content": "1|import os\n" * 40})
PATHS = ("overview", "jobs", "katas/1", "runs?kata=1&limit=10", "katas", "katas?q=wc", "audit")


def conversation(number: int) -> list[Turn]:
    topic = f"topic{number}"
    path = f"src/file{number}.py"
    steps = [
        ("search_files", {"pattern": f"TODO({topic})"}, json.dumps({"matches": [{"path": path}]})),
        ("read_file", {"path": path}, CONTENT),
        ("terminal", {"command": f"wc -l {path}"}, json.dumps({"output": "40", "exit_code": 0})),
    ]
    calls = tuple(Call(f"{topic}.{i}", *step, True, f"{topic}.{i}") for i, step in enumerate(steps))
    return [Turn("", topic, f"Find the {topic} TODO", calls, time.time())]


def tick(number: int) -> list[Turn]:
    job, at = f"{number % JOBS:012x}", time.time() - TICK_S * (TICKS - number // JOBS)
    name, result = f"cron_{job}_{number}", json.dumps({"output": "waiting: 0", "exit_code": 0})
    call = Call(name, "terminal", {"command": f"cat queue{number % JOBS}"}, result, True, name, at)
    return [Turn("", name, "Poll the queue.", (call,), at, Tick(job, reply="[SILENT]"))]


def fill(profile: Profile, kata_count: int, run_count: int) -> None:
    """One kata is mined, and the others are its copies. The first has half of all runs."""
    importing.keep(profile, map(conversation, range(CONVERSATIONS)), importing.Imported())
    maintenance.catch_up(profile)
    importing.keep(profile, map(conversation, range(CONVERSATIONS, TURNS)), importing.Imported())
    with profile.store.write() as db:
        (mined,), examples = katas.versions(db, 1), katas.examples(db, 1, 1)
        for number in range(2, kata_count + 1):
            copy = replace(mined, spec=replace(mined.spec, name=f"routine_{number}"))
            versions.propose(db, "kata", versions.Draft(copy, examples))
        active = [kata for kata, _ in katas.summaries(db) if kata.id % 5]
        for kata in active:
            katas.update(db, kata, status=katas.State.ACTIVE, version=1, pending=None)
        for number in range(run_count):
            kata = active[number // 2 % len(active) if number % 2 else 0]
            add_run(db, kata.id, time.time() - MONTH_S * (1 - number / run_count))
    importing.keep(profile, map(tick, range(JOBS * TICKS)), importing.Imported())
    planning.catch_up(profile, 0)


def add_run(db: Db, kata: int, at: float) -> None:
    run = runs.start(db, kata, 1, "session", "agent", at, {"pattern": "topic"}, "")
    for index, call in enumerate(conversation(0)[0].calls):
        line = StepRun(index, call.tool, Status.OK, 0, call.args, Reply(call.result), attempts=1)
        runs.add_steps(db, run, [line], Secrets())
        audit.append(db, at, "agent", "allow", kata, {"step": index + 1}, "guard")
    runs.finish(db, run, at, Status.OK, "")
    runs.add_savings(db, kata, runs=1, requests=2, tokens=8000, schema_tokens=500)
    runs.add_to_day(db, date.fromtimestamp(at).isoformat(), 2)


@contextmanager
def dashboard(home: Path, token: str) -> Iterator[int]:
    """Its port."""
    (home / "plugins").mkdir()
    (home / "plugins" / "kata").symlink_to(Path(__file__).resolve().parents[1])
    (home / "config.yaml").write_text("plugins: {enabled: [kata]}")
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "HERMES_HOME": str(home)}
    env["HERMES_DASHBOARD_SESSION_TOKEN"] = token
    hermes = str(Path(sys.executable).with_name("hermes"))
    words = [hermes, "dashboard", "--no-open", "--skip-build", "--port", "0"]
    with subprocess.Popen(words, cwd=home, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            ready = (line for line in process.stdout or () if "HERMES_DASHBOARD_READY" in line)
            if not (line := next(ready, "")):
                raise SystemExit("The dashboard did not start. Is hermes-agent[web] installed?")
            yield int(line.partition("port=")[2])
        finally:
            process.kill()


def timed(port: int, token: str, path: str) -> tuple[float, Any]:
    """Milliseconds from connecting to the last byte, and the answer."""
    started = time.perf_counter()
    with closing(HTTPConnection("127.0.0.1", port)) as server:
        server.request("GET", f"/api/plugins/kata/{path}", None, {"X-Hermes-Session-Token": token})
        response = server.getresponse()
        body = response.read()
    took = (time.perf_counter() - started) * 1000
    if response.status != 200:
        raise SystemExit(f"{path} answered {response.status}: {body.decode()}")
    return took, json.loads(body)


def measure(port: int, token: str) -> None:
    took, overview = timed(port, token, "overview")
    print(f"{sum(overview['katas'].values()):,} katas, {overview['savings']['runs']:,} runs")
    print(f"The first overview after starting: {took:.0f} ms")
    while not timed(port, token, "work")[1]["tools_loaded"]:
        time.sleep(0.2)
    print("| Route | Median | 95th percentile |\n|---|---|---|")
    for path in PATHS:
        times = [timed(port, token, path)[0] for _ in range(TIMES)]
        slow = statistics.quantiles(times, n=20)[-1]
        print(f"| `{path}` | {statistics.median(times):.0f} ms | {slow:.0f} ms |")


def main() -> None:
    parser = argparse.ArgumentParser(description="Time the dashboard's routes.")
    parser.add_argument("--katas", type=int, default=500)
    parser.add_argument("--runs", type=int, default=100_000)
    args, token = parser.parse_args(), token_hex()
    with TemporaryDirectory(prefix="kata-bench-") as scratch:
        profile = Profile(Path(scratch, "plugin-data", "kata", "data.db"))
        with closing(profile.store):
            fill(profile, args.katas, args.runs)
        with dashboard(Path(scratch), token) as port:
            measure(port, token)


if __name__ == "__main__":
    main()
