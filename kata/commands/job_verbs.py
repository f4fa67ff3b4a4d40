"""Shows what each scheduled job costs, and what Kata does about it."""

import shlex
from argparse import Namespace
from collections import Counter

from ..model.history import Json
from ..model.text import code, count, one_line
from ..service.jobs import job_list
from ..service.jobs.ledger import cost_text, dollars_text
from .kata_verbs import do_what_is_due
from .verb import Door, Outcome, Verb, paragraphs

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
    jobs = job_list.listed(door.profile)
    totals = job_list.totals(jobs)
    text = paragraphs(*(_job_text(door, job) for job in jobs), _totals_text(jobs, totals))
    return Outcome({"jobs": jobs, "totals": totals}, text or _NO_JOB)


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
        lines.append(f"Last {count(len(job['strip']), 'tick')}: {', '.join(parts)}.")
    lines += [job["why"], *_next_steps(door, job)]
    known = ", ".join(one_line(part, 60) for part in (job["id"], job["schedule"]) if part)
    return [f"{job['name']} ({known})", *(f"  {line}" for line in lines)]


def _cost_lines(cost: Json, is_measured: bool, is_forecast: bool) -> list[str]:
    def text(key: str) -> str:
        return cost_text(cost[key], is_measured=is_measured)

    lines = [f"It takes {text('now')} a day."]
    if cost["before"] != cost["now"]:
        takes, saves = ("should take", "should save") if is_forecast else ("takes", "saves")
        lines = [
            f"Without Kata it takes {text('before')} a day.",
            f"With Kata it {takes} {text('now')}.",
            f"Kata {saves} {text('saved')} a day.",
        ]
    if cost["could_save"]["requests"]:
        lines.append(f"Kata could save {text('could_save')} a day.")
    return lines


def _next_steps(door: Door, job: Json) -> list[str]:
    lines, kata = [], job["kata"] and job["kata"]["id"]
    if job["waiting_version"]:
        review = door.command(f"review {kata}")
        lines.append(f"Version {job['waiting_version']} waits for you: `{review}`")
    if limit := job["suggestion"]:
        quoted = shlex.quote(limit) if set(limit) & set('"$`\\!') else f'"{limit}"'
        edit = code(door.command(f"edit {kata} --wake-if {quoted}"))
        lines.append(f"With a limit of your own it could answer more ticks, for example {edit}")
    return [*lines, job["advice"]] if job["advice"] else lines


def _totals_text(jobs: list[Json], totals: Json) -> list[str]:
    costing = [job for job in jobs if job["cost"]["before"]["tokens"]]
    if not costing:
        return []
    lines = []
    if len(costing) > 1:  # or they would only repeat that job's
        lines = _cost_lines(totals, totals["tokens_measured"], totals["is_forecast"])
    if (dollars := totals["now"]["dollars"]) is not None:
        month = dollars_text(round(dollars * _MONTH_DAYS, 2))
        lines.append(
            f"At today's rate, {_MONTH_DAYS} days cost about {month}. Dollars are estimates."
        )
    if totals["unpriced"]:
        lines.append(
            f"Hermes recorded no price for {count(totals['unpriced'], 'job')}. "
            "The `token_prices` setting gives one."
        )
    return ["All jobs together", *(f"  {line}" for line in lines)]


def summary_text(jobs: int, totals: Json) -> str:
    """Return all jobs' figures in one line."""
    parts = [
        f"{jobs}, taking {cost_text(totals['now'], is_measured=totals['tokens_measured'])} a day"
    ]
    verbs = {
        "saved": "should save" if totals["is_forecast"] else "saves",
        "could_save": "could save",
    }
    for key, saves in verbs.items():
        if requests := totals[key]["requests"]:
            parts.append(f"Kata {saves} {count(requests, 'request')} a day")
    if totals["unpriced"] and totals["now"]["dollars"] is not None:
        parts.append(
            f"the dollars leave out {count(totals['unpriced'], 'job')} with no known price"
        )
    return "; ".join(parts)


VERBS = (Verb("jobs", "show what each scheduled job costs, and what Kata saves", _jobs),)
