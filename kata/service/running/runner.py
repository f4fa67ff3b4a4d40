"""Running an active kata: what can be decided before step 1, and then the run itself."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from datetime import date

from ...executor import Answer, Execution, answer_of
from ...guard.behaviour import MAX_RUNS_A_MINUTE
from ...guard.chain import Ask, Guard, Ruling, Surroundings
from ...guard.deadline import Threads, timed
from ...guard.policy import load_policy
from ...importers import cron_jobs
from ...miner.safeguards import measured
from ...model.history import Args, Json
from ...model.run import (
    Action,
    Decision,
    Dispatcher,
    Reply,
    Run,
    Status,
    StepRun,
    StopError,
    Verdict,
)
from ...model.spec import Effect, Spec
from ...model.text import call_text, code, shortened
from ...redaction.capture import digest
from ...redaction.known_secrets import Secrets
from ...redaction.redact import redact
from ...settings import Settings
from ...store import audit, katas, runs
from ...store.katas import Kata, State, Version
from ...store.locks import locked
from ...templating.inputs import checked_inputs
from ...templating.rendering import Preview
from ..lifecycle import health, staleness, transitions, validation
from ..lifecycle.lookup import find, version_of
from ..lifecycle.pins import changed_tools, redescribed
from ..profile import Profile
from . import journal
from .place import Place, Session

JOB = "job"  # the actor of a scheduled job's tick
TURN_WAIT_S = 5.0  # for another run of the same kata
_TERMINAL_S, _LONGEST_TERMINAL_S = 180, 600  # Hermes's own limits for a command
_NOBODY = "nobody can allow that in a scheduled job"
_SHOWN_CHARS = 2000


@dataclass(frozen=True, slots=True)
class Caller:
    """Who starts a run, and the host as they reach it."""

    actor: str  # "agent", or the owner at a door
    session: str
    dispatch: Dispatcher
    tool_allowed: Callable[[str], str | None]
    other_guards: Callable[[str, Args], Decision | None]
    threads: Threads = field(default_factory=Threads)
    ask: Ask | None = None
    at: Session = field(default_factory=Session)


@dataclass(frozen=True, slots=True)
class Plan:
    kata: Kata
    version: Version
    inputs: Args
    settings: Settings
    secrets: Secrets
    guard: Guard
    spec: Spec  # the version's, with what its examples add
    place: Place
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
        """All that a yes to the question covers."""
        return digest([self.kata.id, self.version.number, self.inputs, self.question])


def plan(
    profile: Profile,
    caller: Caller,
    reference: str | int,
    inputs: Args,
    *,
    trial: bool = False,
    folder: str | None = None,
    day: date | None = None,
) -> Plan:
    """A trial is not audited, and may be of a kata that is not active. It must never be run."""
    kata, version, recent = _current(profile, reference)
    if kata.status is State.SUSPENDED and not trial:
        health.require_active(profile, kata)
        kata, version, recent = _current(profile, reference)
    if not trial and changed_tools(profile.catalog, version.pins):
        staleness.check_schema(profile, kata.id, version.pins)
        kata, version, recent = _current(profile, reference)
    if not trial and kata.status is not State.ACTIVE:
        raise transitions.refusal(kata, "run")
    settings, secrets = profile.settings(), Secrets(profile.secrets)
    day = day or profile.moment().date()
    if version.spec.duty and caller.actor != JOB and not folder:  # a tick is there already
        job = cron_jobs.read(profile.home).get(version.spec.duty.job)
        folder = job.folder if job else None
    place = Place(caller.at, version.spec.folder or folder)
    surroundings = Surroundings(
        validation.tool_effects(settings),
        caller.tool_allowed,
        caller.other_guards,
        lambda tool: tool in redescribed(profile.catalog, version.pins),
        recent,
        lambda action, ruling: (
            None
            if trial
            else note(
                profile, caller, kata, secrets, ruling.verdict, _detail(action, ruling, secrets)
            )
        ),
        place.now,
        str(profile.home),
    )
    guard = Guard(
        version.spec, load_policy(settings.policy, settings.policy_rules), surroundings, day
    )
    is_trusted = version.number == kata.trusted or caller.actor == JOB  # approval was the consent
    spec = _spec(profile, kata, version)
    planned = Plan(kata, version, inputs, settings, secrets, guard, spec, place, day, is_trusted)
    secrets.note(inputs)
    try:
        inputs = checked_inputs(spec, inputs)
        judged = guard.preflight(inputs)
    except StopError as stop:
        return replace(planned, bad_input=stop.reason)
    secrets.note([shown.action.args for shown, _ in judged])
    return replace(planned, inputs=inputs, judged=judged)


def _spec(profile: Profile, kata: Kata, version: Version) -> Spec:
    """The first format had no place for the shapes and times that the examples show."""
    if version.origin == "imported" or any(s.shapes or s.timeout_s for s in version.spec.steps):
        return version.spec
    with profile.store.read(journal.WAIT_S) as db:
        examples = katas.examples(db, kata.id, version.number)
    return measured(version.spec, examples)


def _current(profile: Profile, reference: str | int) -> tuple[Kata, Version, int]:
    with profile.store.read(journal.WAIT_S) as db:
        kata, now = find(db, reference), profile.clock()
        recent = runs.count_since(db, kata.id, now - 60, now, MAX_RUNS_A_MINUTE)
        return kata, version_of(db, kata, kata.shown), recent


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


def note(
    profile: Profile, caller: Caller, kata: Kata, secrets: Secrets, event: str, detail: Json
) -> None:
    detail = {**secrets.scrubbed(detail), "session": caller.session}
    with profile.store.write(journal.WAIT_S) as db:
        audit.append(db, profile.clock(), caller.actor, event, kata.id, detail, "guard")


def execute(profile: Profile, caller: Caller, planned: Plan, no: str | None) -> tuple[int, Run]:
    """`no` is why the owner's yes is lacking, or None if the plan has it or needs none."""
    issuing = Issuing(profile, caller, planned, no)
    dispatch = timed(caller.dispatch, planned.settings.step_timeout_s, caller.threads)
    with issuing.held:
        while issuing.admit() and issuing.pending:
            issuing.give(answer_of(dispatch, issuing.pending))
        issuing.close()
    return issuing.id, issuing.run


class Issuing:
    """A run under way, for whoever carries its calls out: `admit`, issue `pending`, `give`.

    It holds the kata's lock and folder until `close`. Nobody is there to ask in a job's tick.
    """

    def __init__(
        self, profile: Profile, caller: Caller, planned: Plan, no: str | None = None
    ) -> None:
        self._profile, self._caller, self._plan = profile, caller, planned
        self._is_tick = caller.actor == JOB
        self._journal = journal.Journal(
            profile, planned.kata, planned.version, planned.secrets, planned.place.start
        )
        self._execution: Execution | None = None
        self._ruling: Ruling | None = None
        with ExitStack() as held:
            self._unstarted = self._begin(held, _NOBODY if self._is_tick else no)
            self.held = held.pop_all()
        self.id = self._journal.id

    def _begin(self, held: ExitStack, no: str | None) -> Run | None:
        planned, trace = self._plan, self._journal
        refused = _refused(planned, no) or self._take(held)
        resumes, done = (None, ()) if refused else (planned.resumes, planned.done)
        trace.open(self._caller.session, self._caller.actor, planned.inputs, resumes, done)
        if planned.needs_approval:
            event, said = "call_refused" if no else "call_approved", no or planned.question
            note(
                self._profile, self._caller, planned.kata, planned.secrets, event, {"reason": said}
            )
        if not refused:
            trace.enter()
            if self._is_tick and (owed := trace.owed):
                refused = _unstarted(planned, Status.OWED, owed, ())
        if refused:
            for line in refused.steps:
                trace.after(line)
            return refused
        planned.guard.grant(planned.judged)
        self._execution = Execution(
            planned.spec,
            planned.inputs,
            planned.day,
            planned.done,
            read_retries=0 if self._is_tick else planned.settings.read_retries,
            on_step=trace.after,
        )
        return None

    def _take(self, held: ExitStack) -> Run | None:
        """The lock and the folder. Returns the run if it must stand back."""
        planned = self._plan
        lock = self._profile.store.path.with_name(f"run-{planned.kata.id}.lock")
        try:
            if planned.spec.effect is not Effect.READ:
                held.enter_context(locked(lock, 0 if self._is_tick else TURN_WAIT_S))
            held.enter_context(planned.place.entered())
        except TimeoutError:
            busy = "another run of this kata is under way; try again when it has ended"
            return _unstarted(planned, Status.DENIED, busy, ())
        except (OSError, StopError) as error:
            return _unstarted(planned, Status.DENIED, str(error), ())
        return None

    @property
    def pending(self) -> Action | None:
        action = self._execution and self._execution.pending
        return _in_time(action) if action else None

    @property
    def run(self) -> Run:
        run = self._execution.run if self._execution else self._unstarted
        assert run
        return self._journal.with_debts(run)

    @property
    def lines(self) -> list[StepRun]:
        return [line for line in self.run.steps if line.status is not Status.SKIPPED]

    def admit(self) -> bool:
        """Whether the pending call may be issued. If not, the run has ended."""
        if not (action := self._execution and self._execution.pending):
            return False
        try:
            self._journal.require_active()
            self._ruling = self._plan.guard.admit(action, self._caller.ask)
            # A tick skips the sync: after a power cut, a job starts afresh without Kata too.
            self._journal.before(action, durable=not self._is_tick)
        except StopError as stop:
            self.give(stop)
            return False
        return True

    def give(self, answer: Answer) -> None:
        assert self._execution
        assert self._execution.pending
        ruling, self._ruling = self._ruling, None
        if isinstance(answer, Reply):
            answer = self._plan.guard.inspect(self._execution.pending, answer)
        elif ruling:
            answer.decisions = (*ruling.decisions, *answer.decisions)
        self._execution.give(answer)

    def close(self, remark: str = "", saved_requests: int | None = None) -> None:
        """By default, a run saves what its calls would have taken by hand, if it succeeds."""
        with self.held:
            run = replace(self.run, reason="; ".join(filter(None, (self.run.reason, remark))))
            if saved_requests is None and run.succeeded:
                by_hand = sum(line.attempts > 0 for line in run.steps)
                if baseline := self._plan.version.evidence.baseline:
                    by_hand = min(by_hand, round(baseline.requests))
                saved_requests = max(0, by_hand - (self._caller.actor == "agent"))
            self._journal.close(run, saved_requests, is_tick=self._is_tick)


def _in_time(action: Action) -> Action:
    """Over its longest timeout, the terminal refuses a command or does not wait for it."""
    if action.tool != "terminal" or action.args.get("background"):
        return action
    asked = action.args.get("timeout")
    given = asked if isinstance(asked, int | float) else _TERMINAL_S
    wanted = min(_LONGEST_TERMINAL_S, max(given, action.timeout_s))
    return action if wanted == given else replace(action, args={**action.args, "timeout": wanted})


def _refused(planned: Plan, no: str | None) -> Run | None:
    """The run, if it ends before step 1."""
    if planned.bad_input:
        return _unstarted(planned, Status.BAD_INPUT, planned.bad_input, ())
    if problem := planned.place.problem:
        return _unstarted(planned, Status.DENIED, problem, ())
    if denied := planned.ruled(Verdict.DENY):
        return _unstarted(planned, Status.DENIED, denied[0][1].reason, denied[:1])
    if no and planned.needs_approval:
        escalated = planned.ruled(Verdict.ESCALATE)[:1]
        reason = f"{escalated[0][1].reason}; {no}" if escalated else no
        return _unstarted(planned, Status.DENIED, reason, escalated)
    return None


def _unstarted(
    planned: Plan, status: Status, reason: str, blamed: Sequence[tuple[Preview, Ruling]]
) -> Run:
    lines = [StepRun(i, tool, Status.SKIPPED) for i, tool in enumerate(planned.version.spec.tools)]
    for shown, ruling in blamed:
        lines[shown.action.step] = StepRun.stopped(shown.action, status, reason, ruling.decisions)
    return Run(status, tuple(lines), reason)
