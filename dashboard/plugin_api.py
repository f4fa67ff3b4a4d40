"""Serves the routes under /api/plugins/kata/. Each is a plain function, off the event loop."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

from fastapi import APIRouter, Depends, Path, Query
from pydantic import BaseModel, ConfigDict, Field

if TYPE_CHECKING:
    from dashboard.answers import Answer, Route
    from dashboard.work import Tools, Work
    from kata.host.active_profile import open_profile
    from kata.service.jobs import job_list
    from kata.service.lessons import verdicts
    from kata.service.lifecycle import authoring, sharing, transitions
    from kata.service.profile import Profile
    from kata.service.proposing import one_off
    from kata.service.status import listings, overview, review
else:  # Hermes loads this file outside any package, and the plugin's folder under this name.
    from hermes_plugins.kata.dashboard.answers import Answer, Route
    from hermes_plugins.kata.dashboard.work import Tools, Work
    from hermes_plugins.kata.kata.host.active_profile import open_profile
    from hermes_plugins.kata.kata.service.jobs import job_list
    from hermes_plugins.kata.kata.service.lessons import verdicts
    from hermes_plugins.kata.kata.service.lifecycle import authoring, sharing, transitions
    from hermes_plugins.kata.kata.service.profile import Profile
    from hermes_plugins.kata.kata.service.proposing import one_off
    from hermes_plugins.kata.kata.service.status import listings, overview, review

ACTOR = "dashboard"
_LARGEST = 2**53  # a browser cannot count past this

router = APIRouter(route_class=Route)
tools, work = Tools(), Work()


def _profile() -> Iterator[Profile]:
    profile = open_profile()
    try:
        yield profile
    finally:
        profile.store.close()
        tools.load()  # only now, or the import would hold up the first page


Deciding = Annotated[Profile, Depends(_profile)]


def _without_waiting(profile: Deciding) -> Profile:
    """Let a page show the stored checks until Hermes's tools are loaded. A decision waits."""
    if not tools.loaded.is_set():
        profile.catalog = None
    return profile


Reading = Annotated[Profile, Depends(_without_waiting)]


@dataclass(frozen=True, slots=True)
class Page:
    limit: Annotated[int, Query(ge=1, le=200)] = 25
    offset: Annotated[int, Query(ge=0, le=_LARGEST)] = 0

    @property
    def asked(self) -> tuple[int, int]:
        """Return a limit and an offset. The one row too many shows whether a page follows."""
        return self.limit + 1, self.offset

    def of(self, rows: Sequence[Any]) -> Answer:
        following = self.offset + self.limit if len(rows) > self.limit else None
        return Answer({"items": rows[: self.limit], "next": following})


Paged = Annotated[Page, Depends()]


AskedVersion = Annotated[int | None, Query(ge=1)]
Version = Annotated[int, Field(ge=1, le=_LARGEST, strict=True)]


class Seen(BaseModel):
    """Holds the version that the owner has on screen."""

    model_config = ConfigDict(extra="forbid", strict=True)
    version: Version


class MaybeSeen(BaseModel):
    """Holds the same, for a decision that a program may also make without naming a version."""

    model_config = ConfigDict(extra="forbid", strict=True)
    version: Version | None = None


class Deletion(MaybeSeen):
    status: str | None = None


class Approval(Seen):
    name: str | None = None


class Edit(Seen):
    model_config = ConfigDict(extra="forbid", strict=False)  # a strict one takes no JSON object
    changes: authoring.Changes


@router.get("/overview")
def get_overview(profile: Reading) -> Answer:
    return Answer({**overview.overview(profile), "tools_loaded": profile.catalog is not None})


@router.get("/jobs")
def list_jobs(profile: Reading) -> Answer:
    page = job_list.page(profile)
    return Answer({"items": page.pop("jobs"), **page})


@router.get("/jobs/{job}")
def get_job(profile: Reading, job: str) -> Answer:
    return Answer(job_list.one(profile, job))


@router.get("/katas")
def list_katas(profile: Reading, page: Paged, status: str | None = None, q: str = "") -> Answer:
    return page.of(overview.cards(profile, status, q, *page.asked))


@router.get("/waiting")
def list_waiting(profile: Reading) -> Answer:
    return Answer({"items": listings.waiting(profile)})


@router.get("/katas/{kata}")
def get_kata(profile: Reading, kata: str, version: AskedVersion = None) -> Answer:
    return Answer(review.review(profile, kata, version, ACTOR))


@router.post("/katas/{kata}/approve")
def approve(profile: Deciding, kata: str, body: Approval) -> Answer:
    approved = transitions.approve(profile, ACTOR, kata, body.name, seen=body.version)
    return Answer(listings.entry_of(profile, approved))


def _add_decision(decide: Callable[..., Any], *, needs_version: bool = False) -> None:
    """Add the route of one of `transitions`, which answers with the kata as it then is."""

    def maybe_seen(profile: Deciding, kata: str, body: MaybeSeen | None = None) -> Answer:
        decided = decide(profile, ACTOR, kata, body.version if body else None)
        return Answer(listings.entry_of(profile, decided))

    def seen(profile: Deciding, kata: str, body: Seen) -> Answer:
        return Answer(listings.entry_of(profile, decide(profile, ACTOR, kata, body.version)))

    router.post(f"/katas/{{kata}}/{decide.__name__}")(seen if needs_version else maybe_seen)


_add_decision(transitions.reject, needs_version=True)
_add_decision(transitions.discard, needs_version=True)
_add_decision(transitions.trust, needs_version=True)
_add_decision(transitions.untrust)
_add_decision(transitions.disable)
_add_decision(transitions.enable)
_add_decision(transitions.rollback)
_add_decision(transitions.reopen)


@router.post("/katas/{kata}/delete")
def delete(profile: Deciding, kata: str, body: Deletion | None = None) -> Answer:
    seen = body or Deletion()
    deleted = transitions.delete(profile, ACTOR, kata, seen.version, seen.status)
    return Answer({"id": deleted.id, "name": deleted.name, "deleted": True})


@router.get("/katas/{kata}/file")
def get_file(profile: Reading, kata: str, version: AskedVersion = None) -> Answer:
    """Answer with the file as text, since a browser would round its long numbers."""
    number, document = authoring.editable(profile, ACTOR, kata, version)
    return Answer({"version": number, "document": sharing.file_text(document)})


@router.post("/katas/{kata}/edit")
def edit(profile: Deciding, kata: str, body: Edit) -> Answer:
    edited = authoring.edit(profile, ACTOR, kata, body.changes, body.version)
    return Answer(listings.entry_of(profile, edited))


@router.get("/runs")
def list_runs(
    profile: Reading, page: Paged, kata: str | None = None, unsuccessful: bool = False
) -> Answer:
    return page.of(overview.run_outlines(profile, kata, *page.asked, unsuccessful=unsuccessful))


@router.get("/runs/{run}")
def get_run(profile: Reading, run: Annotated[int, Path(ge=1)]) -> Answer:
    return Answer(listings.run_entry(profile, run))


@router.get("/lessons")
def list_lessons(profile: Reading, page: Paged) -> Answer:
    return page.of(verdicts.listed(profile)[page.offset :])


@router.get("/lessons/{lesson}")
def get_lesson(profile: Reading, lesson: str) -> Answer:
    return Answer(verdicts.review(profile, lesson, ACTOR))


@router.post("/lessons/{lesson}/approve")
def approve_lesson(profile: Deciding, lesson: str, body: Seen) -> Answer:
    return Answer(verdicts.approve(profile, ACTOR, lesson, body.version))


@router.post("/lessons/{lesson}/reject")
def reject_lesson(profile: Deciding, lesson: str, body: Seen) -> Answer:
    return Answer(verdicts.reject(profile, ACTOR, lesson, body.version))


@router.post("/lessons/{lesson}/reopen")
def reopen_lesson(profile: Deciding, lesson: str, body: MaybeSeen | None = None) -> Answer:
    return Answer(verdicts.reopen(profile, ACTOR, lesson, body.version if body else None))


@router.get("/not-proposed")
def list_not_proposed(profile: Reading, page: Paged, q: str = "") -> Answer:
    return page.of(overview.not_proposed(profile, q)[page.offset :])


@router.post("/not-proposed/{signature}/propose")
def propose(profile: Deciding, signature: str) -> Answer:
    return Answer(listings.entry_of(profile, one_off.propose_routine(profile, ACTOR, signature)))


@router.get("/audit")
def list_audit(
    profile: Reading,
    page: Paged,
    kata: str | None = None,
    event: str | None = None,
    actor: str | None = None,
    chain: Literal["lifecycle", "guard"] | None = None,
) -> Answer:
    filters = {"kata": kata, "event": event, "actor": actor, "chain": chain}
    return page.of(listings.audit_entries(profile, filters, *page.asked))


@router.get("/audit/filters")
def get_audit_filters(profile: Reading) -> Answer:
    return Answer(listings.audit_filters(profile))


@router.get("/audit/verify")
def verify_audit(profile: Reading) -> Answer:
    return Answer(listings.audit_check(profile))


@router.post("/mine")
def mine() -> Answer:
    return Answer(work.start(ACTOR, with_history=False), 202)


@router.post("/import")
def import_history() -> Answer:
    return Answer(work.start(ACTOR, with_history=True), 202)


@router.get("/work")
def get_work() -> Answer:
    return Answer({**work.state, "tools_loaded": tools.loaded.is_set()})
