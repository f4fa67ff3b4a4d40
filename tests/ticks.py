"""Recorded ticks of a job, as `hermes sessions export` writes them and as Kata reads them."""

import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from kata.importers import chat
from kata.importers.cron_jobs import CronJob
from kata.jobs import study
from kata.jobs.judge import Recent
from kata.miner.jobs import observing
from kata.miner.jobs.proposal import first_version
from kata.miner.jobs.tick_replay import RecordedTick, TickReplay
from kata.model.spec import Rules
from scripts.standin_jobs import PREAMBLE

SILENT = "[SILENT]"
START = datetime(2026, 3, 3, 0, 10, tzinfo=UTC)  # a Tuesday
MINUTE, HOUR, DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(1)


def sh(command, output="", exit_code=0, **args):
    return "terminal", {"command": command, **args}, {"output": output, "exit_code": exit_code}


def read(path, text):
    return "read_file", {"path": path}, {"content": f"1|{text}", "total_lines": 1}


def exported(at, *script, words="Look after it.", given="", job="0a1b2c3d4e5f"):
    """`script` is calls, or lists of calls made at once, and may end with the reply."""
    *requests, reply = script if script and isinstance(script[-1], str) else (*script, SILENT)
    before, when = f"## Script Output\n```\n{given}\n```\n\n" * bool(given), at.timestamp()
    messages = [{"role": "user", "content": PREAMBLE + before + words, "timestamp": when}]
    for number, request in enumerate(requests):
        calls = dict(enumerate(request if isinstance(request, list) else [request], 10 * number))
        asked = [
            {"id": f"c{n}", "function": {"name": tool, "arguments": args}}
            for n, (tool, args, _) in calls.items()
        ]
        messages.append({"role": "assistant", "tool_calls": asked})
        for n, (*_, result) in calls.items():
            text = result if isinstance(result, str) else json.dumps(result)
            messages.append({"role": "tool", "tool_call_id": f"c{n}", "content": text})
    messages.append({"role": "assistant", "content": reply})
    return {"id": f"cron_{job}_{at:%Y%m%d_%H%M%S}", "started_at": when, "messages": messages}


def tick(at, *script, **about):
    record = exported(at, *script, **about)
    session = chat.SessionFacts(
        "/home/o", int(at.utcoffset().total_seconds()), CronJob("0a1b2c3d4e5f")
    )
    (turn,) = chat.turns_of(record["id"], record["messages"], at.timestamp(), session)
    return RecordedTick(turn, {})


def history(script, count=12, every=HOUR, **about):
    """`script(n, at)` gives each tick's."""
    times = [START + n * every for n in range(count)]
    return [tick(at, *script(n, at), **about) for n, at in enumerate(times)]


def spec_of(records):
    """The kata that these ticks give, or None."""
    found = first_version(records, "", Rules())
    return None if isinstance(found, str) else found.spec


class Study(study.Study):
    """A version's rule over recorded ticks, which can be asked about a later one."""

    def __init__(self, spec, records, **owners):
        self.spec = spec = replace(spec, job_rule=replace(spec.job_rule, **owners))
        self.last = records[-1].turn.moment
        job = observing.job_of(spec, records[-1].turn.message, [r.turn.at for r in records])
        super().__init__(spec.job_rule, job, [], Recent())
        self.add([self.observe(record) for record in records])

    def observe(self, record):
        return observing.sample(self.spec, TickReplay(self.spec, record)).observation

    def answer_to(self, *calls, later=MINUTE, **about):
        """Kata's reply to a tick with these results, or the sentence on what woke the model."""
        record = tick(self.last + later, *calls, **about)
        return str(self.judge.answer(self.observe(record).reading))


def write(path, records):
    path.write_text("\n".join(map(json.dumps, records)))
    return path
