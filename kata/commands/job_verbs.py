"""Scheduled jobs: what each costs, and what Kata does about it."""

from argparse import Namespace

from ..model.history import Json
from ..model.text import count, one_line
from ..service.jobs import roster
from .kata_verbs import do_what_is_due
from .verb import Door, Outcome, Verb, paragraphs

_SAVES = {"taken": "Kata saves", "proposed": "Kata could save"}


def _jobs(door: Door, args: Namespace) -> Outcome:
    do_what_is_due(door)
    jobs = roster.listed(door.profile)
    none = (
        "There is no scheduled job. `hermes cron create` makes one, and `import` reads old ticks."
    )
    return Outcome({"jobs": jobs}, paragraphs(*(_text(door, job) for job in jobs)) or none)


def _text(door: Door, job: Json) -> list[str]:
    known = ", ".join(one_line(part, 60) for part in (job["id"], job["schedule"]) if part)
    lines = [f"{job['name']} ({known})"]
    if job["ticks"]:
        tokens = f"{'' if job['tokens_measured'] else 'about '}{job['tokens_a_day']:,} tokens"
        lines.append(
            f"  {count(job['requests_a_day'], 'request')} and {tokens} a day. "
            f"Nothing happened in {job['quiet_share']:.0%} of its ticks."
        )
    if saves := _SAVES.get(job["state"]):
        lines.append(f"  {saves} {count(job['saves_a_day'], 'request')} a day.")
    lines.append(f"  {job['why']}")
    if job["state"] == "proposed":
        review = door.command(f"review {job['kata']['id']}")
        lines[-1] += f" `{review}` shows how."
    return lines + [f"  Warning: {job['warning']}"] * bool(job["warning"])


VERBS = (Verb("jobs", "show what each scheduled job costs, and what Kata saves", _jobs),)
