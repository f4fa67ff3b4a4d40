"""Gathers what the dashboard's first page and its lists show."""

from collections.abc import Sequence
from datetime import date, timedelta

from ...effects import shell_argument
from ...model.errors import InvalidError, StoreError
from ...model.history import Json
from ...model.run import Status
from ...model.spec import Step
from ...model.text import one_line
from ...store import katas, lessons, offers, runs
from ...store.katas import Kata, State
from ...templating.kinds import plain
from ..jobs.job_facts import WEEK_S
from ..lessons import verdicts
from ..profile import Profile
from ..recording import keeping
from . import condition, listings, review

_DAYS = 30  # on the chart
_SHOWN = 6  # of each kind; the lists hold the rest
_LABEL_CHARS = 26
_FAILURES_READ = 100
_OUTLINED = ("step", "tool", "status", "duration_ms")


def overview(profile: Profile) -> dict[str, Json]:
    """Return Kata's state, and the first few of each thing that waits for the owner."""
    known = condition.status(profile)
    if known["problem"]:
        raise StoreError(known["problem"])
    del known["jobs"]  # they have a route of their own
    rows = listings.ranked(profile)
    proposals = [row for row in rows if row[0].status is State.CANDIDATE]
    troubled = [row for row in rows if _needs_attention(row[0])]
    drafts = [lesson for lesson in verdicts.listed(profile) if lesson["status"] == "candidate"]
    retirements = known["retirements"]
    in_panels = {kata.subject for kata, _ in (*proposals, *troubled)}
    with profile.store.read() as db:
        in_panels |= {lesson.subject for lesson in lessons.every(db)}
        news = [text for subject, text in offers.notices(db).items() if subject not in in_panels]
    return {
        **known,
        "news": news,
        "min_support": profile.settings().min_support,
        "unmined": keeping.is_due(profile),
        "saved_by_day": _saved_by_day(profile),
        "proposals": {"total": len(proposals), "items": _cards(profile, proposals[:_SHOWN])},
        "revisions": len([kata for kata, _ in troubled if kata.pending]),
        "attention": {"total": len(troubled), "items": _cards(profile, troubled[:_SHOWN])},
        "failures": _failures(profile),
        "lessons": {"total": len(drafts), "items": drafts[:_SHOWN]},
        "retirements": {"total": len(retirements), "items": retirements[:_SHOWN]},
    }


def cards(
    profile: Profile, state: str | None, words: str, limit: int, offset: int
) -> list[dict[str, Json]]:
    """Return, in the order of `list`, the katas that mention all of `words`."""
    if state not in (None, "attention", *State):
        raise InvalidError(
            f'"{one_line(state or "", 80)}" is no status. Use attention, {", ".join(State)}.'
        )
    rows = listings.ranked(profile)
    found = [row for row in rows if _is_in(row[0], state) and _mentions(words, _texts(*row))]
    return _cards(profile, found[offset : offset + limit])


def not_proposed(profile: Profile, words: str) -> list[dict[str, Json]]:
    """Return the routines that were not proposed and that mention all of `words`."""

    def texts(routine: Json) -> list[str]:
        asked = [routine["asked"], *routine["requests"]]
        return [*asked, *routine["steps"], *routine["tools"], routine["reason"]]

    return [one for one in listings.not_proposed(profile) if _mentions(words, texts(one))]


def run_outlines(
    profile: Profile, reference: str | None, limit: int, offset: int, *, unsuccessful: bool
) -> list[dict[str, Json]]:
    """Return runs without their arguments and results, which can be megabytes."""
    return [
        {**run, "steps": [{key: step[key] for key in _OUTLINED} for step in run["steps"]]}
        for run in listings.recent_runs(profile, reference, limit, offset, unsuccessful)
    ]


def _saved_by_day(profile: Profile) -> list[dict[str, Json]]:
    today = date.fromtimestamp(profile.clock())
    span = [(today - timedelta(back)).isoformat() for back in reversed(range(_DAYS))]
    with profile.store.read() as db:
        saved = runs.savings_by_day(db, span[0])
    return [{"day": day, "requests": saved.get(day, 0)} for day in span]


def _failures(profile: Profile) -> list[dict[str, Json]]:
    """Return each kata's last failure, so that a job which fails all day hides no other's."""
    since, last = profile.clock() - WEEK_S, dict[int, dict[str, Json]]()
    for run in run_outlines(profile, None, _FAILURES_READ, 0, unsuccessful=True):
        if run["started"] > since and run["status"] != Status.RUNNING:
            last.setdefault(run["kata"], run)
    return list(last.values())[:_SHOWN]


def _needs_attention(kata: Kata) -> bool:
    is_revised = kata.status in (State.ACTIVE, State.DISABLED) and kata.pending is not None
    return is_revised or kata.status in (State.STALE, State.SUSPENDED)


def _is_in(kata: Kata, state: str | None) -> bool:
    return _needs_attention(kata) if state == "attention" else state in (None, kata.status)


def _texts(kata: Kata, summary: Json) -> list[str]:
    return [kata.name, summary["description"], *summary["tools"]]


def _mentions(words: str, texts: list[str]) -> bool:
    text = " ".join(texts).casefold()
    return all(word in text for word in words.casefold().split())


def _cards(profile: Profile, rows: Sequence[listings.Summarised]) -> list[dict[str, Json]]:
    """Return these katas as `list` shows them, with their steps, warnings and savings."""
    entries = listings.entries(profile, rows)
    with profile.store.read() as db:
        return [
            {
                **entry,
                "steps": [_step(step) for step in version.spec.steps],
                "requests_by_hand": (by_hand := version.evidence.baseline) and by_hand.requests,
                "warnings": list(review.warnings(version)),
                "savings": runs.savings(db, entry["id"]),
            }
            for entry in entries
            # A proposal that was withdrawn since `rows` were read has no version left.
            if (version := katas.version(db, entry["id"], entry["version"]))
        ]


def _step(step: Step) -> dict[str, Json]:
    """Return a step's label. A shell step's is the start of its command, which says more."""
    command = step.args.get(shell_argument(step.tool) or "")
    label = one_line(plain(command), _LABEL_CHARS) if command else step.tool
    return {"tool": step.tool, "label": label, "effect": step.effect, "loops": bool(step.each)}
