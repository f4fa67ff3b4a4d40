"""Jobs with ticks of a known cost, for the tests of the ledger."""

import json
from datetime import UTC, datetime

from routines import kata_file, shell
from ticks import SILENT, exported, sh, write

from kata.events.prompts import ISSUED
from kata.importers import cron_jobs
from kata.service.lifecycle import sharing, transitions
from kata.service.recording import importing

WORDS = "Look after it."
EVERY_HOUR = {"kind": "interval", "minutes": 60}
CALM = sh("df /", "fine")


def schedule(home, job, when=EVERY_HOUR, **fields):
    """Put a job into Hermes's file, or take it out if `when` is None."""
    path = home / "cron" / "jobs.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    jobs = json.loads(path.read_text())["jobs"] if path.exists() else []
    jobs = [entry for entry in jobs if entry["id"] != job]
    if when:
        when = {"kind": "cron", "expr": when} if isinstance(when, str) else when
        jobs.append({"id": job, "name": job, "prompt": WORDS, "schedule": when, **fields})
    path.write_text(json.dumps({"jobs": jobs}))


def billed(job, at, *script, issued=0, answered=False, price=0.01):
    """Return a tick in which each of the model's requests takes 1,000 tokens and `price` dollars.

    A kata makes the first `issued` requests, and the reply if it is `answered`.
    """
    record = exported(datetime.fromtimestamp(at, UTC), *(script or (CALM, SILENT)), job=job)
    text = json.dumps(record)
    for request in range(issued):
        text = text.replace(f'"c{10 * request}"', f'"{ISSUED}{request}"')
    replies = [message for message in record["messages"] if message["role"] == "assistant"]
    requests = 0 if answered else len(replies) - issued
    return json.loads(text) | {
        "model": "sage-2",
        "api_call_count": requests,
        "input_tokens": 200 * requests,
        "cache_read_tokens": 700 * requests,
        "output_tokens": 100 * requests,
        "estimated_cost_usd": (price or 0.0) * requests,
        "cost_status": "unknown" if price is None else "estimated",
    }


def record(profile, ticks):
    if ticks:
        path = write(profile.home / "ticks.jsonl", ticks)
        assert importing.import_from(profile, "test", [path]).problems == []


def give_kata(profile, job, *, approved=True):
    """Import a kata for the job, and return its name."""
    _, tick = cron_jobs.opened(cron_jobs.CronJob(job, WORDS), WORDS, 0)
    document = kata_file(f"watch_{job}", shell("df /"))
    document |= {"kata_format": 2, "job": {"job": job, "setting": tick.setting}}
    (path := profile.home / "kata.json").write_text(json.dumps(document))
    sharing.import_file(profile, "test", path)
    if approved:
        transitions.approve(profile, "test", document["name"])
    return document["name"]
