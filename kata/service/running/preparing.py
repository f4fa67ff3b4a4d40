"""Decides all that can be decided before step 1: whether a kata may run, where, and for whom.

Nothing here issues a step. The result is a `PreparedRun`, which `runner` carries out.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date
from typing import NamedTuple

from ...guard.chain import MAX_RUNS_A_MINUTE, Ask, Guard, Judged, Surroundings
from ...guard.deadline import Threads
from ...guard.policy import load_policy
from ...importers import cron_jobs
from ...model.history import Args
from ...model.run import Decision, Dispatcher, Status, StepRun, StopError, Verdict
from ...model.text import call_text, code, shortened
from ...redaction.capture import digest
from ...redaction.known_secrets import Secrets
from ...redaction.redact import redact
from ...settings import Settings
from ...store import runs
from ...store.katas import Kata, State, Version
from ...templating.inputs import checked_inputs
from ..lifecycle import health, staleness, transitions, validation
from ..lifecycle.pins import changed_tools, redescribed
from ..lifecycle.versions import find, version_of
from ..profile import Profile

WAIT_S = 5.0  # for the database; an agent is waiting, and can do the steps by hand
SHOWN_CHARS = 2000  # of an argument, in a question or in the audit log
_LONG_INPUT_CHARS, _INPUT_EXCERPT_CHARS = 1000, 200
_MINUTE_S = 60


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
class CallerFolder:
    """The caller's folder, as the host keeps it."""

    get: Callable[[], str | None] = os.getcwd  # None for a remote terminal that is yet to start
    move: Callable[[str | None], None] = lambda folder: None
    is_local: bool = True


@dataclass(frozen=True, slots=True)
class Caller:
    """Who starts a run, and the host as they reach it."""

    actor: str  # "agent", "job", or the owner at a door
    session: str
    dispatch: Dispatcher | None  # None for a caller that issues the calls itself
    tool_allowed: Callable[[str], str | None]  # returns why not
    other_guards: Callable[[str, Args], Decision | None] = lambda tool, args: None
    threads: Threads = field(default_factory=Threads)
    ask: Ask | None = None  # about an escalation in mid-run
    folder: CallerFolder = field(default_factory=CallerFolder)
    policy: RunPolicy = field(default_factory=RunPolicy)


class RunFolder:
    """The folder that a run acts in: the kata's if it has one, and otherwise the caller's."""

    def __init__(self, caller: CallerFolder, folder: str | None) -> None:
        self._caller = caller
        self._is_entered = False
        self.own = os.path.expanduser(folder) if folder and caller.is_local else folder
        self.start = self.own or caller.get() or ""

    def now(self) -> str:
        """Return the folder as it is now, since a step may have changed it."""
        return (self._caller.get() if self._is_entered else None) or self.start or "."

    @property
    def problem(self) -> str | None:
        """Return why the folder will not do. Hermes would use the nearest one that exists."""
        if self.own and self._caller.is_local and not os.path.isdir(self.own):
            return f"its folder {self.own} does not exist; `edit --folder` gives it another"
        return None

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Move the session to the kata's folder for the run, and back afterwards."""
        self._is_entered = True
        if not self.own:
            yield
            return
        before = self._caller.get()
        self._caller.move(self.own)
        try:
            if self._caller.get() != self.own:
                raise StopError(Status.DENIED, f"this Hermes does not let Kata go to {self.own}")
            yield
        finally:
            self._caller.move(before)


@dataclass(frozen=True, slots=True)
class PreparedRun:
    """All that is decided about a run before step 1."""

    caller: Caller
    kata: Kata
    version: Version
    inputs: Args
    settings: Settings
    secrets: Secrets
    guard: Guard
    folder: RunFolder
    day: date
    judged: tuple[Judged, ...] = ()
    bad_input: str | None = None
    done: tuple[StepRun, ...] = ()  # of the run that this one resumes
    resumes: int | None = None

    def ruled(self, verdict: Verdict) -> list[Judged]:
        return [one for one in self.judged if one.ruling.verdict is verdict]

    @property
    def is_refused(self) -> bool:
        return bool(self.bad_input or self.folder.problem or self.ruled(Verdict.DENY))

    @property
    def needs_approval(self) -> bool:
        is_trusted = self.caller.policy.is_trusted or self.version.number == self.kata.trusted
        is_risky = any(shown.action.effect.needs_approval for shown, _ in self.judged)
        must_ask = (is_risky and not is_trusted) or bool(self.ruled(Verdict.ESCALATE))
        return must_ask and not self.is_refused

    @property
    def question(self) -> str:
        """Return what the owner is asked: each step as it would be issued, with any warning."""
        name = f"{self.kata.name} (version {self.version.number})"
        where = f" in {code(self.folder.own)}" if self.folder.own else ""
        lines = [f"Run the kata {name}{where}? It will issue:"]
        for shown, ruling in self.judged:
            action, step = shown.action, self.version.spec.steps[shown.action.step]
            call = code(call_text(action.tool, shortened(redact(dict(action.args)), SHOWN_CHARS)))
            loop = f", up to {step.cap} times" if step.each and not shown.exact else ""
            lines.append(f"{action.step + 1}. {call} [{action.effect}{loop}]")
            if ruling.stops:
                lines.append(f"   Take care: {ruling.reason}")
        inputs = redact(dict(self.inputs))
        if inputs != shortened(inputs, _LONG_INPUT_CHARS):  # it could push another out of sight
            excerpts = shortened(inputs, _INPUT_EXCERPT_CHARS)
            lines.append(f"Its {code(call_text('inputs', excerpts))}")
        if not self.ruled(Verdict.ESCALATE):
            trust = f"/kata trust {self.kata.name}"
            lines.append(f'"Always" has no effect here. To stop being asked: {trust}')
        return "\n".join(lines)

    @property
    def key(self) -> str:
        """Return a digest of all that a yes to the question covers."""
        return digest([self.kata.id, self.version.number, self.inputs, self.question])


class CurrentKata(NamedTuple):
    """A kata as it stands just now."""

    kata: Kata
    version: Version
    runs_last_minute: int
    needs_recheck: bool  # it was approved before validation became stricter


def current(profile: Profile, reference: str | int) -> CurrentKata:
    """Return the kata with this name or id, whether or not it may run."""
    with profile.store.read(WAIT_S) as db:
        kata, now = find(db, reference), profile.clock()
        recent = runs.count_since(db, kata.id, now - _MINUTE_S, now, MAX_RUNS_A_MINUTE)
        version = version_of(db, kata, kata.shown)
        needs_recheck = not version.spec.job_rule and staleness.is_due(db)
    return CurrentKata(kata, version, recent, needs_recheck)


def runnable(profile: Profile, reference: str | int) -> CurrentKata:
    """Return the kata with this name or id, or raise a KataError that says why it may not run."""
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


def job_folder(profile: Profile, found: CurrentKata) -> str | None:
    """Return the folder of the kata's job, if it has a job, for a run outside of a tick."""
    rule = found.version.spec.job_rule
    job = cron_jobs.read(profile.home).get(rule.job) if rule else None
    return job.folder if job else None


def prepare(
    profile: Profile,
    caller: Caller,
    found: CurrentKata,
    inputs: Args,
    folder: str | None = None,
    day: date | None = None,
    earlier: PreparedRun | None = None,
) -> PreparedRun:
    """Check the inputs and judge every step, for a run in `folder` unless the kata has its own.

    Steps that were judged `earlier`, for the same call, are not judged again before step 1.
    """
    kata, version, spec = found.kata, found.version, found.version.spec
    settings, secrets = profile.settings(), Secrets(profile.secrets)
    day = day or profile.moment().date()
    run_folder = RunFolder(caller.folder, spec.folder or folder)
    surroundings = Surroundings(
        tool_effects=validation.tool_effects(settings),
        tool_allowed=caller.tool_allowed,
        other_guards=caller.other_guards,
        description_changed=lambda tool: tool in redescribed(profile.catalog, version.pins),
        runs_last_minute=found.runs_last_minute,
        folder=run_folder.now,
        profile=str(profile.home),
    )
    guard = Guard(spec, load_policy(settings.policy, settings.policy_rules), surroundings, day)
    draft = PreparedRun(caller, kata, version, inputs, settings, secrets, guard, run_folder, day)
    secrets.note(inputs)
    try:
        inputs = checked_inputs(spec, inputs)
        judged = guard.preflight(inputs, _still_valid(earlier, draft))
    except StopError as stop:
        return replace(draft, bad_input=stop.reason)
    for shown, _ in judged:
        secrets.note(shown.action.args)
    return replace(draft, inputs=inputs, judged=judged)


def _still_valid(earlier: PreparedRun | None, now: PreparedRun) -> tuple[Judged, ...]:
    """Return the earlier rulings, unless the version, the folder or a setting has changed."""
    if not earlier or earlier.version != now.version or earlier.settings != now.settings:
        return ()
    return earlier.judged if earlier.folder.start == now.folder.start else ()
