"""Defines the commands that run a kata with no model, and show how runs went."""

import json
from argparse import Namespace
from contextlib import suppress
from dataclasses import replace

from ..events.results import Result, readable
from ..host.audience import inert
from ..host.callers import shell_caller
from ..model.errors import InvalidError, KataError, StoreError
from ..model.history import Args, Json
from ..model.run import Run, Status, StepRun, Verdict
from ..model.text import call_text, code, one_line, shortened
from ..redaction.redact import redact
from ..service.lifecycle import health
from ..service.recording import keeping
from ..service.running import journal, preparing, resuming, runner
from ..service.status import listings
from ..templating.rewrite import is_left_out
from .verb import KATA, Door, Outcome, Verb, argument, limit, paragraphs, positive, switch, when

_VALUE_CHARS = 2000  # of an argument, on screen
_NAME_CHARS, _REASON_CHARS = 80, 300
_YES = switch("--yes", "allow external effects without asking")
_OUTPUT = switch("--output", "print only the last step's output")


def _caller(door: Door, reference: str | int) -> preparing.Caller:
    """Return the owner as a caller. Hermes asks nothing here, so Kata asks at the terminal."""
    for tool in listings.tools_of(door.profile, reference):
        if door.profile.catalog:
            door.profile.catalog.find(tool, connect=True)
    owner = shell_caller(door.ctx, door.actor)
    if not door.ask:
        return owner
    return replace(
        owner,
        ask=lambda action, ruling: door.confirm(
            f"Step {action.step + 1}: {_call(action.tool, action.args)}\nTake care: {ruling.reason}"
        ),
    )


def _call(tool: str, args: Json) -> str:
    if args is None:
        return tool
    return code(call_text(tool, shortened(redact(dict(args)), _VALUE_CHARS)))


def _inputs(args: Namespace) -> Args:
    try:
        inputs = json.loads(args.inputs.lstrip("\ufeff")) if args.inputs else {}
    except (ValueError, RecursionError) as error:
        raise InvalidError(f"--inputs is not JSON ({error}). Or write name=value.") from None
    if not isinstance(inputs, dict):
        raise InvalidError('--inputs must be a JSON object, such as {"name": "value"}.')
    for pair in args.pairs:
        name, equals, value = pair.partition("=")
        shown = code(name, _NAME_CHARS)
        if not equals:
            raise InvalidError(
                f"{shown} is not name=value. Quote a value with spaces; `review` names the inputs."
            )
        if name in inputs:
            raise InvalidError(f"{shown} is given twice. Write a list as name='[1, 2]'.")
        inputs[name] = value
    return inputs


def _run(door: Door, args: Namespace) -> Outcome:
    owner = _caller(door, args.kata)
    inputs = _inputs(args)
    find = preparing.current if args.dry_run else preparing.runnable
    found = find(door.profile, args.kata)
    folder = preparing.job_folder(door.profile, found)
    prepared = preparing.prepare(door.profile, owner, found, inputs, folder)
    return _dry_run(prepared) if args.dry_run else _execute(door, prepared, args)


def _resume(door: Door, args: Namespace) -> Outcome:
    if args.retry and args.skip:
        raise InvalidError("Give --retry or --skip, not both.")
    owner = _caller(door, journal.one_run(door.profile, args.run)["kata"])
    choice: resuming.Choice | None = "retry" if args.retry else "skip" if args.skip else None
    return _execute(door, resuming.prepare(door.profile, owner, args.run, choice), args)


def _execute(door: Door, prepared: preparing.PreparedRun, args: Namespace) -> Outcome:
    run_id, run = runner.execute(door.profile, prepared, _refusal(door, prepared, args.yes))
    with suppress(StoreError):  # a cron job may be all that ever runs, and its runs must expire
        if keeping.is_due(door.profile):
            door.background.start()
    steps = [_step_data(line) for line in run.steps]
    data = {"run": run_id, "name": prepared.kata.name, "status": run.status, "reason": run.reason}
    shown = run.steps if any(line.status is not Status.SKIPPED for line in run.steps) else ()
    text = paragraphs(*map(_step_text, shown), _ending(door, prepared, run_id, run))
    if args.output:
        if not run.succeeded:
            door.progress(inert(text))
        elif run.status is Status.OK and run.reason:  # there is more, or work is owed
            door.progress(inert(_ending(door, prepared, run_id, run)))
        text = inert(_last_output(prepared, run))  # a job may deliver it
    return Outcome({**data, "steps": steps}, text, failed=not run.succeeded)


def _last_output(prepared: preparing.PreparedRun, run: Run) -> str:
    """Return the output of the last step that was not left out. A loop gives every call's."""
    if run.status is not Status.OK:
        return ""
    steps = prepared.version.spec.steps
    taken = (i for i in range(len(steps)) if not is_left_out(steps, i, prepared.inputs))
    last = max(taken, default=0)
    return "\n".join(text for line in run.steps if line.step == last for text in _output(line))


def _output(line: StepRun) -> list[str]:
    result = readable(line.reply.text)
    if isinstance(result, dict):
        result = next((result[key] for key in ("output", "content") if key in result), result)
    text = result if isinstance(result, str | None) else json.dumps(result, ensure_ascii=False)
    return text.splitlines() if text and text.strip() else []


def _refusal(door: Door, prepared: preparing.PreparedRun, yes: bool) -> str | None:
    """Return why the run lacks the owner's approval, or None if it has it or needs none."""
    escalated = bool(prepared.ruled(Verdict.ESCALATE))
    if not prepared.needs_approval or (yes and not escalated):
        return None
    if door.ask:
        return None if door.confirm(prepared.question) else "you said no"
    if escalated:
        return "only a person at a terminal can allow that"
    return f"its effect is {prepared.version.spec.effect}: `trust` it, or add --yes"


def _step_data(line: StepRun) -> Json:
    result = Result(line.reply.text).raw if line.reply.text else None
    head = {"step": line.step + 1, "tool": line.tool, "status": line.status, "reason": line.reason}
    return {
        **head,
        "issued": line.attempts > 0,
        "args": line.args,
        "result": result,
        "flags": line.reply.flags,
    }


def _step_text(line: StepRun) -> list[str]:
    step = _step_data(line)
    lines = [*(f"Flagged: {flag}" for flag in step["flags"]), *_output(line)]
    head = _step_line(step)
    if line.status is Status.OK:
        if line.args is not None and not step["issued"]:  # by the run that this one resumes
            head += " (done before)"
        elif line.reason:
            head += f" ({line.reason})"
    return [head, *(f"    {text}" for text in lines)]


def _step_line(step: Json) -> str:
    return (
        f"{step['step']}. {step['status'].replace('_', ' ')}: {_call(step['tool'], step['args'])}"
    )


def _reason(text: str, limit: int | None = None) -> str:
    """Return the reason on one line, though it may quote several of a tool's output."""
    return one_line(" ".join(text.split()), limit)


def _ending(door: Door, prepared: preparing.PreparedRun, run_id: int, run: Run) -> str:
    reason = f": {_reason(run.reason)}" if run.reason else "."
    ending = f"Run {run_id} of {prepared.kata.name}: {run.status.replace('_', ' ')}{reason}"
    has_begun = any(line.attempts for line in run.steps)
    if _is_suspended(door, run_id):
        ending += "\n" + _suspension(door, prepared.kata.name)
    if idle := health.idle_words(run):
        ends = code(f'"ends": {json.dumps([{"says": idle}])}')
        edit = door.hint("edit", prepared.kata.name)
        ending += f"\nIf that is a normal end, give that step {ends} with {edit}."
    elif has_begun and not run.succeeded and run.status not in (Status.OWED, Status.BAD_INPUT):
        ending += f"\n{door.hint('resume', run_id)} goes on from there."
    return ending


def _is_suspended(door: Door, run_id: int) -> bool:
    with suppress(KataError):  # the run's own outcome matters more than this remark
        return bool(listings.run_entry(door.profile, run_id)["kata_status"] == "suspended")
    return False


def _suspension(door: Door, name: str) -> str:
    return f"{name} is suspended, so it does not run. {door.hint('review', name)} says why."


def _dry_run(prepared: preparing.PreparedRun) -> Outcome:
    if problem := prepared.bad_input or prepared.folder.problem:
        hint = "`review` shows its inputs and its folder."
        raise InvalidError(f"{prepared.kata.name} cannot run: {problem.rstrip('.')}.", hint=hint)
    steps = [
        {
            "step": shown.action.step + 1,
            "tool": shown.action.tool,
            "args": shown.action.args,
            "exact": shown.exact,
            "effect": shown.action.effect,
            "decision": ruling.verdict,
            "reason": ruling.reason,
        }
        for shown, ruling in prepared.judged
    ]
    lines = [
        f"{s['step']}. {_call(str(s['tool']), s['args'])}\n"
        f"   {s['effect']}; {s['decision']}: {s['reason']}"
        + ("" if s["exact"] else "\n   Judged again once the results before it are known.")
        for s in steps
    ]
    asks = " A real run needs your approval." if prepared.needs_approval else ""
    data = {"name": prepared.kata.name, "folder": prepared.folder.start, "steps": steps}
    text = paragraphs([f"In {code(prepared.folder.start)}:", *lines], f"Nothing was issued.{asks}")
    return Outcome(
        {**data, "needs_approval": prepared.needs_approval}, text, failed=prepared.is_refused
    )


def _runs(door: Door, args: Namespace) -> Outcome:
    found = listings.recent_runs(door.profile, args.kata, args.limit)
    suspended = dict.fromkeys(run["name"] for run in found if run["kata_status"] == "suspended")
    text = paragraphs(*map(_trace, found), [_suspension(door, name) for name in suspended])
    return Outcome({"runs": found}, text or "No runs yet.")


def _trace(run: Json) -> list[str]:
    head = f"Run {run['id']} of {run['name']} v{run['version']}: {run['status'].replace('_', ' ')}"
    lines = [head, f"  {when(run['started'])}, from the {run['actor']}"]
    for step in run["steps"]:
        took = f" ({step['duration_ms']:,.0f} ms)" if step["attempts"] else ""
        notes = [step["reason"], *(f"flagged: {flag}" for flag in step["flags"])]
        lines += [
            f"  {_step_line(step)}{took}",
            *(f"     {_reason(n, _REASON_CHARS)}" for n in notes if n),
        ]
    if run["reason"] and not any(step["reason"] for step in run["steps"]):
        lines.append(f"  {_reason(run['reason'], _REASON_CHARS)}")
    return lines


VERBS = (
    Verb(
        "run",
        "run a kata with no model",
        _run,
        (
            KATA,
            argument("pairs", nargs="*", metavar="name=value", help="an input"),
            argument("--inputs", metavar="JSON", help="the inputs, as an object"),
            switch("--dry-run", "show the steps and the verdicts"),
            _YES,
            _OUTPUT,
        ),
        shell_only=True,
    ),
    Verb(
        "resume",
        "go on with a run from the step where it stopped",
        _resume,
        (
            argument("run", type=positive, metavar="RUN", help="the run's number"),
            switch("--retry", "issue a step of unknown outcome again"),
            switch("--skip", "take the step that stopped as done"),
            _YES,
            _OUTPUT,
        ),
        shell_only=True,
    ),
    Verb(
        "runs",
        "show the traces of recent runs",
        _runs,
        (argument("kata", nargs="?", metavar="KATA", help="default: all"), limit(5)),
    ),
)
