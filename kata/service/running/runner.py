"""Running an active kata: what can be decided before step 1, and then the run itself."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ...executor import Execution, answer_of
from ...guard.behaviour import MAX_RUNS_A_MINUTE
from ...guard.chain import Ask, Guard, Ruling, Surroundings
from ...guard.deadline import Threads, timed
from ...guard.policy import load_policy
from ...model.history import Args, Json
from ...model.run import Action, Decision, Dispatcher, Run, Status, StepRun, StopError, Verdict
from ...model.text import call_text, code, shortened
from ...redaction.capture import digest
from ...redaction.known_secrets import Secrets
from ...redaction.redact import redact
from ...settings import Settings
from ...store import audit, runs
from ...store.katas import Kata, State, Version
from ...templating.inputs import checked_inputs
from ...templating.rendering import Preview
from ..lifecycle import staleness, transitions, validation
from ..lifecycle.lookup import find, version_of
from ..lifecycle.pins import changed_tools, redescribed
from ..profile import Profile
from . import journal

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


@dataclass(frozen=True, slots=True)
class Plan:
    kata: Kata
    version: Version
    inputs: Args
    settings: Settings
    secrets: Secrets
    guard: Guard
    judged: tuple[tuple[Preview, Ruling], ...] = ()
    bad_input: str | None = None
    done: tuple[StepRun, ...] = ()  # of the run that this one resumes
    resumes: int | None = None

    def ruled(self, verdict: Verdict) -> list[tuple[Preview, Ruling]]:
        return [(shown, ruling) for shown, ruling in self.judged if ruling.verdict is verdict]

    @property
    def is_refused(self) -> bool:
        return bool(self.bad_input or self.ruled(Verdict.DENY))

    @property
    def needs_approval(self) -> bool:
        is_trusted = self.version.number == self.kata.trusted
        risky = not is_trusted and any(s.action.effect.needs_approval for s, _ in self.judged)
        return not self.is_refused and (risky or bool(self.ruled(Verdict.ESCALATE)))

    @property
    def question(self) -> str:
        lines = [f"Run the kata {self.kata.name} (version {self.version.number})? It will issue:"]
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
) -> Plan:
    """A trial is not audited, and may be of a kata that is not active. It must never be run."""
    kata, version, recent = _current(profile, reference)
    if not trial and changed_tools(profile.catalog, version.pins):
        staleness.check_schema(profile, kata.id, version.pins)
        kata, version, recent = _current(profile, reference)
    if not trial and kata.status is not State.ACTIVE:
        raise transitions.refusal(kata, "run")
    settings, secrets = profile.settings(), Secrets()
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
    )
    guard = Guard(version.spec, load_policy(settings.policy, settings.policy_rules), surroundings)
    secrets.note(inputs)
    try:
        inputs = checked_inputs(version.spec, inputs)
        judged = guard.preflight(inputs)
        secrets.note([shown.action.args for shown, _ in judged])
        return Plan(kata, version, inputs, settings, secrets, guard, judged)
    except StopError as stop:
        return Plan(kata, version, inputs, settings, secrets, guard, bad_input=stop.reason)


def _current(profile: Profile, reference: str | int) -> tuple[Kata, Version, int]:
    with profile.store.read(journal.WAIT_S) as db:
        kata = find(db, reference)
        recent = runs.count_since(db, kata.id, profile.clock() - 60, MAX_RUNS_A_MINUTE)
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
    trace = journal.Journal(profile, planned.kata, planned.version, planned.secrets)
    refused = _refused(planned, no)
    resumes, done = (None, ()) if refused else (planned.resumes, planned.done)
    trace.open(caller.session, caller.actor, planned.inputs, resumes, done)
    if planned.needs_approval:
        said = {"reason": no or planned.question}
        note(
            profile,
            caller,
            planned.kata,
            planned.secrets,
            "call_refused" if no else "call_approved",
            said,
        )
    if run := refused:
        for line in run.steps:
            trace.after(line)
    else:
        settings = planned.settings
        planned.guard.grant(planned.judged)
        dispatch = trace.before(timed(caller.dispatch, settings.step_timeout_s, caller.threads))
        guarded = planned.guard.around(dispatch, caller.ask)
        execution = Execution(
            planned.version.spec,
            planned.inputs,
            profile.moment().date(),
            planned.done,
            read_retries=settings.read_retries,
            on_step=trace.after,
        )
        while execution.pending:
            execution.give(answer_of(guarded, execution.pending))
        run = execution.run
    trace.close(run, issuing_requests=int(caller.actor == "agent"))
    return trace.id, run


def _refused(planned: Plan, no: str | None) -> Run | None:
    """The run, if it ends before step 1."""
    if planned.bad_input:
        return _unstarted(planned, Status.BAD_INPUT, planned.bad_input, ())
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
