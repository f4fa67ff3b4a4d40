"""All that is decided before step 1 of a run: whether the kata may run, where, and how."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import NamedTuple

from ...guard.chain import MAX_RUNS_A_MINUTE, Ask, Guard, Ruling, Surroundings
from ...guard.deadline import Threads
from ...guard.policy import load_policy
from ...model.history import Args, Json
from ...model.run import (
    Action,
    Decision,
    Dispatcher,
    StepRun,
    StopError,
    Verdict,
)
from ...model.text import call_text, code, shortened
from ...redaction.capture import digest
from ...redaction.known_secrets import Secrets
from ...redaction.redact import redact
from ...settings import Settings
from ...store import audit, runs
from ...store.katas import Kata, State, Version
from ...templating.inputs import checked_inputs
from ...templating.rendering import Preview
from ..lifecycle import health, staleness, transitions, validation
from ..lifecycle.pins import changed_tools, redescribed
from ..lifecycle.versions import find, version_of
from ..profile import Profile
from . import journal
from .place import CallerFolder, RunFolder

_MINUTE_S = 60
_SHOWN_CHARS = 2000


@dataclass(frozen=True, slots=True)
class RunPolicy:
    """How one caller's runs differ from another's. The defaults suit the owner at a shell."""

    is_trusted: bool = False  # side effects need no yes for each run
    waits_its_turn: bool = True  # behind another run of the kata
    retries_reads: bool = True
    reads_together: bool = False  # independent reads are given out at once
    syncs: bool = True  # a change is on disk before it is made, even through a power cut
    answers_for_failure: bool = True  # a failure counts towards suspension, and leaves steps owed
    results_owed_to: str | None = None  # a job, until its model or its rule has answered
    own_requests: int = 0  # what starting a run costs


@dataclass(frozen=True, slots=True)
class Caller:
    """Who starts a run, and the host as they reach it."""

    actor: str  # "agent", "job", or the owner at a door
    session: str
    dispatch: Dispatcher
    tool_allowed: Callable[[str], str | None]
    other_guards: Callable[[str, Args], Decision | None]
    threads: Threads = field(default_factory=Threads)
    ask: Ask | None = None
    at: CallerFolder = field(default_factory=CallerFolder)
    policy: RunPolicy = field(default_factory=RunPolicy)


class Current(NamedTuple):
    """A kata as it stands just now."""

    kata: Kata
    version: Version
    runs_last_minute: int
    needs_recheck: bool  # it was approved before validation became stricter


@dataclass(frozen=True, slots=True)
class PreparedRun:
    """All that is decided about a run before step 1."""

    kata: Kata
    version: Version
    inputs: Args
    settings: Settings
    secrets: Secrets
    guard: Guard
    verdicts: list[tuple[str, Json]]  # the guard's, until the journal takes them
    place: RunFolder
    day: date
    is_trusted: bool
    judged: tuple[tuple[Preview, Ruling], ...] = ()
    bad_input: str | None = None
    done: tuple[StepRun, ...] = ()  # of the run that this one resumes
    resumes: int | None = None

    def ruled(self, verdict: Verdict) -> list[tuple[Preview, Ruling]]:
        return [(shown, ruling) for shown, ruling in self.judged if ruling.verdict is verdict]

    @property
    def is_refused(self) -> bool:
        return bool(self.bad_input or self.place.problem or self.ruled(Verdict.DENY))

    @property
    def needs_approval(self) -> bool:
        risky = not self.is_trusted and any(s.action.effect.needs_approval for s, _ in self.judged)
        return not self.is_refused and (risky or bool(self.ruled(Verdict.ESCALATE)))

    @property
    def question(self) -> str:
        name = f"{self.kata.name} (version {self.version.number})"
        where = f" in {code(self.place.own)}" if self.place.own else ""
        lines = [f"Run the kata {name}{where}? It will issue:"]
        for shown, ruling in self.judged:
            action = shown.action
            call = code(call_text(action.tool, shortened(redact(dict(action.args)), _SHOWN_CHARS)))
            step = self.version.spec.steps[action.step]
            loop = f", up to {step.cap} times" if step.each and not shown.exact else ""
            lines.append(f"{action.step + 1}. {call} [{action.effect}{loop}]")
            if ruling.stops:
                lines.append(f"   Take care: {ruling.reason}")
        if (inputs := redact(dict(self.inputs))) != shortened(inputs, _SHOWN_CHARS // 2):
            lines.append(f"Its {code(call_text('inputs', shortened(inputs, _SHOWN_CHARS // 10)))}")
        if not self.ruled(Verdict.ESCALATE):
            trust = f"/kata trust {self.kata.name}"
            lines.append(f'"Always" has no effect here. To stop being asked: {trust}')
        return "\n".join(lines)

    @property
    def key(self) -> str:
        """Return a digest of all that a yes to the question covers."""
        return digest([self.kata.id, self.version.number, self.inputs, self.question])


def current(profile: Profile, reference: str | int) -> Current:
    with profile.store.read(journal.WAIT_S) as db:
        kata, now = find(db, reference), profile.clock()
        recent = runs.count_since(db, kata.id, now - _MINUTE_S, now, MAX_RUNS_A_MINUTE)
        version = version_of(db, kata, kata.shown)
        return Current(kata, version, recent, not version.spec.job_rule and staleness.is_due(db))


def runnable(profile: Profile, reference: str | int) -> Current:
    """Return the kata as it stands, or raise a KataError that says why it may not run."""
    found = current(profile, reference)
    if found.needs_recheck:
        staleness.recheck(profile)
        found = current(profile, reference)
    if found.kata.status is State.SUSPENDED:
        health.require_active(profile, found.kata)
        found = current(profile, reference)
    if changed_tools(profile.catalog, found.version.pins):
        staleness.check_schema(profile, found.kata.id, found.version.pins)
        found = current(profile, reference)
    if found.kata.status is not State.ACTIVE:
        raise transitions.refusal(found.kata, "run")
    return found


def plan_of(
    profile: Profile,
    caller: Caller,
    found: Current,
    inputs: Args,
    folder: str | None = None,
    day: date | None = None,
    earlier: PreparedRun | None = None,
) -> PreparedRun:
    """Plan a run in `folder`, unless the kata has its own. Nothing is issued or written.

    What an `earlier` plan for the same call has judged is not judged again before step 1.
    """
    kata, version, spec = found.kata, found.version, found.version.spec
    settings, secrets = profile.settings(), Secrets(profile.secrets)
    day = day or profile.moment().date()
    place = RunFolder(caller.at, spec.folder or folder)
    verdicts: list[tuple[str, Json]] = []
    surroundings = Surroundings(
        validation.tool_effects(settings),
        caller.tool_allowed,
        caller.other_guards,
        lambda tool: tool in redescribed(profile.catalog, version.pins),
        found.runs_last_minute,
        lambda action, ruling: verdicts.append((ruling.verdict, _detail(action, ruling, secrets))),
        place.now,
        str(profile.home),
    )
    guard = Guard(spec, load_policy(settings.policy, settings.policy_rules), surroundings, day)
    is_trusted = caller.policy.is_trusted or version.number == kata.trusted
    draft = PreparedRun(
        kata, version, inputs, settings, secrets, guard, verdicts, place, day, is_trusted
    )
    if inputs:
        secrets.note(inputs)
    known: Sequence[tuple[Preview, Ruling]] = ()
    if earlier and (earlier.version, earlier.place.start) == (version, place.start):
        known = earlier.judged if earlier.settings == settings else ()
    try:
        inputs = checked_inputs(spec, inputs)
        judged = guard.preflight(inputs, known)
    except StopError as stop:
        return replace(draft, bad_input=stop.reason)
    for shown, _ in judged:
        secrets.note(shown.action.args)
    return replace(draft, inputs=inputs, judged=judged)


def _detail(action: Action, ruling: Ruling, secrets: Secrets) -> Json:
    secrets.note(action.args)
    call = call_text(action.tool, secrets.scrubbed(redact(dict(action.args))))
    return {
        "step": action.step + 1,
        "call": call[:_SHOWN_CHARS],
        "reason": ruling.reason,
        "decisions": [
            {"layer": d.layer, "verdict": d.verdict, "reason": d.reason} for d in ruling.decisions
        ],
    }


def note_refusal(profile: Profile, caller: Caller, planned: PreparedRun, reason: str) -> None:
    """Audit a call that the owner refused before it reached Kata."""
    detail = {"reason": planned.secrets.scrubbed(reason), "session": caller.session}
    with profile.store.write(journal.WAIT_S) as db:
        now, kata = profile.clock(), planned.kata.id
        audit.append(db, now, caller.actor, "call_refused", kata, detail, "guard")
