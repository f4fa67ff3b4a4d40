"""Prepares the rest of a run, from the step where it stopped."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from ...model.errors import ConflictError
from ...model.history import Json
from ...model.run import IN_DOUBT, Action, Reply, Status, StepRun, StopError
from ...model.spec import Effect, Spec
from ...redaction.capture import CUT
from ...redaction.redact import is_masked
from ...store import runs
from ...templating.rendering import Preview
from ..lifecycle.versions import find, version_of
from ..profile import Profile
from . import journal, preparing, unfinished
from .preparing import Caller, PreparedRun

Choice = Literal["retry", "skip"]
_ENDED_WELL = (Status.OK, Status.NOTHING_TO_DO)


def prepare(profile: Profile, caller: Caller, run_id: int, choice: Choice | None) -> PreparedRun:
    """Prepare the rest of a run. `choice` says what to do about the step that stopped it."""
    run = _resumable(profile, run_id)
    with profile.store.read() as db:
        day = profile.moment(runs.began(db, run_id)).date()
        began_with = version_of(db, find(db, run["kata"]), run["version"])
    found = preparing.runnable(profile, run["kata"])
    done = _done(run, began_with.spec, choice)
    reached = max((line.step + 1 for line in done), default=0)
    if not unfinished.begin_alike(began_with.spec, found.version.spec, reached):
        raise ConflictError(
            f"Run {run_id} was of version {run['version']}, and version {found.version.number} "
            "begins with other steps. Roll back, or `run` it afresh."
        )
    names = {parameter.name for parameter in found.version.spec.inputs}
    inputs = {name: value for name, value in run["inputs"].items() if name in names}
    prepared = preparing.prepare(profile, _careful(caller), found, inputs, run["folder"], day)
    for line in done:
        prepared.guard.recall(line)
    spec = prepared.version.spec
    ahead = tuple(one for one in prepared.judged if not _is_behind(one.preview, done, spec))
    return replace(prepared, judged=ahead, done=done, resumes=run_id)


def _done(run: Json, spec: Spec, choice: Choice | None) -> tuple[StepRun, ...]:
    """Return the lines that are not to be issued again."""
    done = []
    for line in run["steps"]:
        has_effects = spec.steps[line["step"] - 1].effect is not Effect.READ
        if line["status"] == Status.OK:
            done.append(_line(line))
        elif line["attempts"] and choice == "skip" and line["status"] != Status.SKIPPED:
            done.append(replace(_line(line), reply=Reply(""), reason="the owner says it is done"))
        elif line["attempts"] and choice is None and has_effects and line["status"] in IN_DOUBT:
            raise ConflictError(
                f"Nobody knows whether step {line['step']} ({line['tool']}) took effect. Check, "
                "then resume with --retry to issue it again, or --skip if it is done."
            )
    return tuple(done)


def _is_behind(shown: Preview, done: Sequence[StepRun], spec: Spec) -> bool:
    """Return whether a previewed call is done. A loop over a result is, once a later step is."""
    step, item = shown.action.step, shown.action.item
    if spec.steps[step].each and not shown.exact:
        return any(line.step > step for line in done)
    return any((line.step, line.item) == (step, item) for line in done)


def _resumable(profile: Profile, run_id: int) -> Json:
    run = journal.one_run(profile, run_id)
    if run["status"] in _ENDED_WELL:
        raise ConflictError(f"Run {run_id} finished, so there is nothing to resume.")
    if run["status"] == Status.OWED:
        raise ConflictError(f"Run {run_id} has nothing to resume itself: {run['reason']}.")
    if run["status"] == Status.RUNNING:
        raise ConflictError(f"Run {run_id} is still going. Wait for it to end.")
    if run["resumed_by"]:
        raise ConflictError(f"Run {run['resumed_by']} went on from run {run_id}. Resume that one.")
    if not any(line["attempts"] or line["status"] == Status.OK for line in run["steps"]):
        raise ConflictError(
            f"Run {run_id} issued nothing. Resume the run that stopped before it, or `run` afresh."
        )
    if _is_partial(run["inputs"]):
        raise ConflictError(f"Kata did not keep all the inputs of run {run_id}. `run` it afresh.")
    return run


def _line(line: Json) -> StepRun:
    reply = Reply(line["result"], flags=tuple(line["flags"]), untrusted=line["untrusted"])
    return StepRun(line["step"] - 1, line["tool"], Status.OK, line["item"], line["args"], reply)


def _careful(caller: Caller) -> Caller:
    """Return a caller that refuses values which were masked or cut when the run was stored."""

    def dispatch(action: Action) -> Reply:
        if _is_partial([flow.value for flow in action.flows]):
            reason = "this step needs a value that Kata did not keep; issue it by hand"
            raise StopError(Status.DENIED, reason)
        assert caller.dispatch
        return caller.dispatch(action)

    return replace(caller, dispatch=dispatch)


def _is_partial(value: Json) -> bool:
    return is_masked(value) or CUT in str(value)
