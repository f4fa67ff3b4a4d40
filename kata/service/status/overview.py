"""Gathers what the dashboard's first page and its lists show."""

from collections.abc import Sequence

from ...effects import shell_argument
from ...model.errors import InvalidError, StoreError
from ...model.history import Json
from ...model.run import Status
from ...model.spec import Step
from ...model.text import one_line
from ...store import held_back, katas, runs
from ...store.katas import Kata, State
from ...templating.describe import plain
from ..lessons import verdicts
from ..lifecycle.versions import find
from ..profile import Profile
from ..recording import keeping
from ..running.journal import as_it_stands
from . import condition, listings, review

DAYS = 30
SHOWN = 6  # of each kind; the lists hold the rest
_LABEL_CHARS = 26
_WEEK_S = 7 * 86_400
_FAILURES_READ = 100
_OUTLINED = ("step", "tool", "status", "duration_ms")


def overview(profile: Profile) -> dict[str, Json]:
    known = condition.status(profile)
    if known["problem"]:
        raise StoreError(known["problem"])
    del known["jobs"]  # they have a route of their own
    with profile.store.read() as db:
        rows = listings.ranked(db)
    proposals = [row for row in rows if row[0].status is State.CANDIDATE]
    troubled = [row for row in rows if _needs_attention(row[0])]
    drafts = [lesson for lesson in verdicts.listed(profile) if lesson["status"] == "candidate"]
    retirements = known["retirements"]
    return {
        **known,
        "min_support": profile.settings().min_support,
        "unmined": keeping.is_due(profile),
        "saved_by_day": condition.saved_by_day(profile, DAYS),
        "proposals": {"total": len(proposals), "items": _cards(profile, proposals[:SHOWN])},
        "revisions": len([kata for kata, _ in troubled if kata.pending]),
        "attention": {"total": len(troubled), "items": _cards(profile, troubled[:SHOWN])},
        "failures": _failures(profile),
        "lessons": {"total": len(drafts), "items": drafts[:SHOWN]},
        "retirements": {"total": len(retirements), "items": retirements[:SHOWN]},
    }


def cards(
    profile: Profile, state: str | None, words: str, limit: int, offset: int
) -> list[dict[str, Json]]:
    """Return, in the order of `list`, the katas that mention all of `words`."""
    if state not in (None, "attention", *State):
        raise InvalidError(
            f'"{one_line(state or "", 80)}" is no status. Use attention, {", ".join(State)}.'
        )
    with profile.store.read() as db:
        rows = listings.ranked(db)
    found = [row for row in rows if _is_in(row[0], state) and _mentions(words, *_texts(*row))]
    return _cards(profile, found[offset : offset + limit])


def not_proposed(profile: Profile, words: str) -> list[dict[str, Json]]:
    routines = listings.not_proposed(profile, held_back.KEPT)
    return [
        r for r in routines if _mentions(words, r["reason"], r["asked"], *r["steps"], *r["tools"])
    ]


def run_outlines(
    profile: Profile, reference: str | None, limit: int, offset: int, *, unsuccessful: bool
) -> list[dict[str, Json]]:
    """Return runs without their arguments and results, which can be megabytes."""
    with profile.store.read() as db:
        kata = None if reference is None else find(db, reference).id
        found = runs.newest(db, kata, limit, offset, unsuccessful=unsuccessful)
    return [
        {**run, "steps": [{key: step[key] for key in _OUTLINED} for step in run["steps"]]}
        for run in (as_it_stands(run, profile.clock()) for run in found)
    ]


def _failures(profile: Profile) -> list[dict[str, Json]]:
    """Return each kata's last failure, so that a job which fails all day hides no other's."""
    since, last = profile.clock() - _WEEK_S, dict[int, dict[str, Json]]()
    for run in run_outlines(profile, None, _FAILURES_READ, 0, unsuccessful=True):
        if run["started"] > since and run["status"] != Status.RUNNING:
            last.setdefault(run["kata"], run)
    return list(last.values())[:SHOWN]


def _needs_attention(kata: Kata) -> bool:
    is_revised = kata.status in (State.ACTIVE, State.DISABLED) and kata.pending is not None
    return is_revised or kata.status in (State.STALE, State.SUSPENDED)


def _is_in(kata: Kata, state: str | None) -> bool:
    return _needs_attention(kata) if state == "attention" else state in (None, kata.status)


def _texts(kata: Kata, summary: Json) -> list[str]:
    return [kata.name, summary["description"], *summary["tools"]]


def _mentions(words: str, *texts: str) -> bool:
    text = " ".join(texts).casefold()
    return all(word in text for word in words.casefold().split())


def _cards(profile: Profile, rows: Sequence[tuple[Kata, Json]]) -> list[dict[str, Json]]:
    with profile.store.read() as db:
        # A proposal that was withdrawn since `rows` were read has no version left.
        kept = [(*row, katas.version(db, row[0].id, row[0].shown)) for row in rows]
        savings = {kata.id: runs.savings(db, kata.id) for kata, _ in rows}
    return [
        {
            **listings.entry(kata, summary),
            **listings.obstacle(profile, kata, summary),
            "idle": listings.idle(profile, kata, summary),
            "steps": [_step(step) for step in version.spec.steps],
            "requests_by_hand": version.evidence.baseline and version.evidence.baseline.requests,
            "warnings": list(review.warnings(version)),
            "savings": savings[kata.id],
        }
        for kata, summary, version in kept
        if version
    ]


def _step(step: Step) -> dict[str, Json]:
    """Return a step's label. A shell step's is the start of its command, which says more."""
    command = step.args.get(shell_argument(step.tool) or "")
    label = one_line(plain(command), _LABEL_CHARS) if command else step.tool
    return {"tool": step.tool, "label": label, "effect": step.effect, "loops": bool(step.each)}
