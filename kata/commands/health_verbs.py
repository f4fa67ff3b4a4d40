"""How Kata itself is doing."""

from argparse import Namespace
from dataclasses import asdict

from ..host import context, diagnosis
from ..model.text import count, one_line
from ..service.status import condition
from .job_verbs import summary_text
from .review_text import savings_text
from .verb import Door, Outcome, Verb


def _status(door: Door, args: Namespace) -> Outcome:
    data = condition.status(door.profile)
    if context.is_isolated():
        data["warnings"].append(f"{context.ISOLATED}.")
    lines = [f"Recording is {'on' if data['recording'] else 'paused'}."]
    if data["problem"]:
        lines.append(data["problem"])
    else:
        history = ", ".join(count(n, name[:-1]) for name, n in data["history"].items())
        states = ", ".join(f"{n} {state}" for state, n in data["katas"].items() if n)
        lines += [f"History: {history}", f"Katas: {states or 'none yet'}"]
        lines.append(f"Savings: {savings_text(data['savings'])}")
        if data["jobs"]:
            jobs = summary_text(len(data["jobs"]), data["job_totals"])
            lines.append(f"Jobs: {jobs}. `{door.command('jobs')}` says more.")
        lines += [f"Not yet told: {one_line(notice, 600)}" for notice in data["notices"]]
        lines += [
            f"{kata['name']} has cost {-kata['net_tokens']:,} tokens more than it saved. "
            f"`{door.command('disable ' + str(kata['id']))}` retires it."
            for kata in data["retirements"]
        ]
    for key, fate in (("waiting_turns", "waiting to be stored"), ("dropped_turns", "dropped")):
        if data[key]:
            lines.append(
                f"{count(data[key], 'turn')} {fate}: `{door.command('doctor')}` says more."
            )
    lines += [f"Warning: {one_line(warning)}" for warning in data["warnings"]]
    return Outcome(data, "\n".join(lines), failed=bool(data["problem"]))


def _doctor(door: Door, args: Namespace) -> Outcome:
    found = [*diagnosis.diagnose(), *condition.diagnose(door.profile, at_once=door.in_chat)]
    lines = [
        f"FAULT {d.part}: {d.detail}\n  Fix: {d.fix}" if d.fix else f"ok {d.part}: {d.detail}"
        for d in found
    ]
    faulty = any(d.fix for d in found)
    data = {"healthy": not faulty, "checks": [asdict(d) for d in found]}
    return Outcome(data, "\n".join(lines), failed=faulty)


VERBS = (
    Verb("status", "show what is recorded, and the net savings", _status),
    Verb("doctor", "check the host, hooks, database, settings and dashboard", _doctor),
)
