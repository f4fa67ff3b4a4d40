"""Defines the commands that show what jobs cost, what Kata saves, and whether it is healthy."""

from argparse import Namespace
from collections import Counter
from dataclasses import asdict

from ..host import context, diagnosis
from ..model.history import Json
from ..model.text import count, one_line
from ..service.jobs import job_list
from ..service.jobs.ledger import cost_text, dollars_text
from ..service.status import condition
from .review_text import savings_text, suggestion_text
from .verb import Door, Outcome, Verb, do_what_is_due, paragraphs

_LABEL_CHARS, _NOTICE_CHARS = 60, 600
_MONTH_DAYS = 30
_OUTCOMES = {
    "answered": "answered by Kata",
    "handed_over": "handed over",
    "model": "by the model alone",
    "failed": "failed",
}
_NO_JOB = "There is no scheduled job. `hermes cron create` makes one, and `import` reads old ticks."


def _jobs(door: Door, args: Namespace) -> Outcome:
    do_what_is_due(door)
    data = job_list.page(door.profile)
    text = paragraphs(
        f"Warning: {data['problem']}" if data["problem"] else "",
        *(_job_text(door, job) for job in data["jobs"]),
        _totals_text(data["jobs"], data["totals"]),
    )
    return Outcome(data, text or _NO_JOB)


def _job_text(door: Door, job: Json) -> list[str]:
    lines = [f"Warning: {job['warning']}"] if job["warning"] else []
    if job["cost"]["before"]["tokens"]:
        lines += _cost_lines(job["cost"], job["tokens_measured"], job["is_forecast"])
    elif job["tick_cost"]["requests"]:
        tick = cost_text(job["tick_cost"], is_measured=job["tokens_measured"])
        lines.append(f"By the model alone, a tick took {tick}.")
    if job["strip"]:
        outcomes = Counter(tick["outcome"] for tick in job["strip"])
        parts = [f"{outcomes[name]} {words}" for name, words in _OUTCOMES.items() if outcomes[name]]
        lines.append(f"Recent ticks: {', '.join(parts)}.")
    lines += [job["why"], *_next_steps(door, job)]
    known = ", ".join(one_line(part, _LABEL_CHARS) for part in (job["id"], job["schedule"]) if part)
    return [f"{job['name']} ({known})", *(f"  {line}" for line in lines)]


def _cost_lines(cost: Json, is_measured: bool, is_forecast: bool) -> list[str]:
    """Return a day's costs, of one job or of all."""
    labels = {"now": "Cost a day"}
    if cost["before"] != cost["now"]:
        labels = {
            "before": "Cost a day, without Kata",
            "now": "Expected with Kata" if is_forecast else "With Kata",
            "saved": "Kata should save" if is_forecast else "Kata saves",
        }
    if cost["could_save"]["requests"]:
        labels["could_save"] = "Kata could save"
    return [
        f"{label}: {cost_text(cost[key], is_measured=is_measured)}" for key, label in labels.items()
    ]


def _next_steps(door: Door, job: Json) -> list[str]:
    lines, kata = [], job["kata"] and job["kata"]["id"]
    if job["waiting_version"]:
        lines.append(f"Version {job['waiting_version']} waits for you: {door.hint('review', kata)}")
    if job["suggestion"]:
        lines.append(suggestion_text(door, kata, job["suggestion"]))
    if job["advice"]:
        lines.append(job["advice"])
    return lines


def _totals_text(jobs: list[Json], totals: Json) -> list[str]:
    costing = [job for job in jobs if job["cost"]["before"]["tokens"]]
    if not costing:
        return []
    lines = []
    if len(costing) > 1:  # or they would only repeat that job's
        lines = _cost_lines(totals, totals["tokens_measured"], totals["is_forecast"])
    if (dollars := totals["now"]["dollars"]) is not None:
        month = dollars_text(round(dollars * _MONTH_DAYS, 2))
        lines.append(f"At this rate, {_MONTH_DAYS} days cost about {month}. Dollars are estimates.")
    return ["All jobs together", *(f"  {line}" for line in (*lines, *_unpriced(totals)))]


def _unpriced(totals: Json) -> list[str]:
    if not totals["unpriced"]:
        return []
    left_out = "" if totals["now"]["dollars"] is None else ", which the dollars leave out"
    return [
        f"Hermes recorded no price for {count(totals['unpriced'], 'job')}{left_out}. "
        "The `token_prices` setting gives one."
    ]


def _status(door: Door, args: Namespace) -> Outcome:
    data = condition.status(door.profile)
    if context.is_isolated():
        data["warnings"].append(f"{context.ISOLATED}.")
    lines = [f"Recording is {'on' if data['recording'] else 'paused'}."]
    lines += [data["problem"]] if data["problem"] else _stored_lines(door, data)
    for key, fate in (("waiting_turns", "waiting to be stored"), ("dropped_turns", "dropped")):
        if data[key]:
            lines.append(f"{count(data[key], 'turn')} {fate}: {door.hint('doctor')} says more.")
    lines += [f"Warning: {one_line(warning)}" for warning in data["warnings"]]
    return Outcome(data, "\n".join(lines), failed=bool(data["problem"]))


def _stored_lines(door: Door, data: Json) -> list[str]:
    """Return the part of `status` that needs the database."""
    history = ", ".join(count(n, name.removesuffix("s")) for name, n in data["history"].items())
    states = [
        count(n, state) if state == "candidate" else f"{n} {state}"
        for state, n in data["katas"].items()
        if n
    ]
    savings, totals = data["savings"], data["job_totals"]
    lines = [
        f"History: {history}",
        f"Katas: {', '.join(states) or 'none yet'}",
        f"Savings: {savings_text(savings) if any(savings.values()) else 'none yet'}",
    ]
    if data["jobs"]:
        lines.append(f"Scheduled jobs: {len(data['jobs'])}. {door.hint('jobs')} shows each.")
    if totals["before"]["tokens"]:
        costs = _cost_lines(totals, totals["tokens_measured"], totals["is_forecast"])
        lines += [f"  {line}" for line in (*costs, *_unpriced(totals))]
    lines += [f"News: {one_line(notice, _NOTICE_CHARS)}" for notice in data["notices"]]
    return lines + [
        f"{kata['name']} has cost {-kata['net_tokens']:,} tokens more than it saved. "
        f"{door.hint('disable', kata['id'])} retires it."
        for kata in data["retirements"]
    ]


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
    Verb("jobs", "show what each scheduled job costs, and what Kata saves", _jobs),
    Verb("status", "show what is recorded and saved", _status),
    Verb("doctor", "check the host, hooks, database, settings and dashboard", _doctor),
)
