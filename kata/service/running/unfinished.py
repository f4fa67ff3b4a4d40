"""Keeps track of what a run leaves undone.

A run that made only some of its changes leaves the other steps owed, and later runs say so. A tick
that ends with no answer leaves its results owed to the job's model, and the next tick carries them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from ...model.history import Args, Json
from ...model.run import Run, Status
from ...model.spec import Effect, Spec, Step
from ...store import offers, runs
from ...store.database import Db
from ...templating.rewrite import days_back, input_names, references
from ..lifecycle import health
from ..lifecycle.versions import version_of
from ..profile import Profile
from . import preparing
from .journal import as_it_stands
from .preparing import PreparedRun

MOST_TRIES = 3  # after that the results themselves may be what keeps the job from running
_MOST_REMARKS = 4
_WAIT_S = 0.2  # a reply is waiting, and at worst the model is told twice


@dataclass(frozen=True, slots=True)
class OwedSteps:
    """The changes that an earlier run did not get to make."""

    run: int
    steps: tuple[Step, ...]  # as that run's version has them
    remark: str  # tells the owner how to finish


def owed_steps(profile: Profile, prepared: PreparedRun, inputs: Args) -> list[OwedSteps]:
    """Return what other runs, of any version, left unfinished in this folder for these inputs."""
    kata, version = prepared.kata, prepared.version
    with profile.store.read(preparing.WAIT_S) as db:
        stopped = runs.unfinished(db, kata.id, prepared.folder.start)
        others = [one for one in stopped if one.run != prepared.resumes]
        specs = [version_of(db, kata, one.version).spec for one in others]
    found = []
    for earlier, spec in zip(others, specs, strict=True):
        rest = spec.steps[earlier.step + 1 :]
        used = {name for step in rest for name in input_names(step)}
        names = used & {parameter.name for parameter in version.spec.inputs}
        if any(earlier.inputs.get(name) != inputs.get(name) for name in names):
            continue
        advice = f"`hermes kata resume {earlier.run}` issues them"
        if not begin_alike(spec, version.spec, earlier.step + 1):
            advice = f"they are version {earlier.version}'s, so do them by hand or roll back"
        remark = (
            f"run {earlier.run} stopped after step {earlier.step + 1}, and the steps after that "
            f"are still owed: {advice}"
        )
        found.append(OwedSteps(earlier.run, tuple(_changes(rest)), remark))
    return found


def begin_alike(one: Spec, other: Spec, count: int) -> bool:
    """Return whether two versions make the same calls in their first `count` steps."""
    return list(map(_call, one.steps[:count])) == list(map(_call, other.steps[:count]))


def with_owed_steps(run: Run, spec: Spec, owed: Sequence[OwedSteps]) -> Run:
    """Return the run with a remark on each earlier run whose work it has not done.

    A run that stops short of the owed steps is `owed` itself. One that gets through has done
    their work only if it made the same calls, with the same values.
    """
    if not owed or not (run.succeeded or health.idle_words(run)):
        return run
    issued = [_call(spec.steps[line.step]) for line in run.steps if line.args is not None]
    status, remarks = run.status, [run.reason]
    for earlier in (one for one in owed if one.steps):
        is_repeated = all(_call(step) in issued for step in earlier.steps)
        has_moving_values = any(references(step) or days_back(step) for step in earlier.steps)
        if is_repeated and not has_moving_values:
            continue
        remarks.append(earlier.remark)
        if any(_call(step) not in issued for step in _changes(spec.steps)[-1:]):
            status = Status.OWED
    return Run(status, run.steps, "; ".join(filter(None, remarks[:_MOST_REMARKS])))


def note_end(
    db: Db, run_id: int, run: Run, prepared: PreparedRun, owed: Sequence[OwedSteps]
) -> None:
    """Store which earlier runs this one has finished, and what it leaves owed itself."""
    finished = [one.run for one in owed] if run.succeeded else []
    if prepared.resumes:
        finished.append(prepared.resumes)
    runs.mark_finished(db, run_id, *finished)
    step = _left_after(run, prepared.version.spec)
    if step is not None and prepared.caller.policy.answers_for_failure:
        runs.mark_unfinished(db, run_id, step)


def _left_after(run: Run, spec: Spec) -> int | None:
    """Return the last step that may have changed something, if the run left other changes."""
    changes = [line for line in run.steps if spec.steps[line.step].effect is not Effect.READ]
    if run.succeeded or run.status is Status.OWED or health.idle_words(run):
        return None
    if not changes or changes[-1].status is Status.OK:
        return None
    made = (line.step for line in changes if line.status is Status.OK or line.is_in_doubt)
    return max(made, default=None)


def _changes(steps: Sequence[Step]) -> list[Step]:
    return [step for step in steps if step.effect is not Effect.READ]


def _call(step: Step) -> object:
    return step.tool, step.args, step.each


def owed_results(profile: Profile, job: str, kata: int) -> list[Json]:
    """Return the ended runs whose results no model has answered, as `runs` shows them."""
    with profile.store.read() as db:
        stored = [runs.get(db, run) for run in runs.owed_to_job(db, job, kata)]
    shown = (as_it_stands(run, profile.clock()) for run in stored if run)
    return [run for run in shown if run["status"] != Status.RUNNING]


def note_answered(profile: Profile, run_ids: Sequence[int]) -> None:
    """Note that a model has had these runs' results, and has finished its tick."""
    with profile.store.write(_WAIT_S) as db:
        runs.release_results(db, *run_ids)
        runs.mark_finished(db, *run_ids)


def note_unanswered(profile: Profile, job: str, run_ids: Sequence[int]) -> None:
    """Count a tick that failed though its provider was up. In the end, tell the owner instead."""
    with profile.store.write(_WAIT_S) as db:
        for run_id in run_ids:
            run = runs.get(db, run_id)
            if run and runs.count_try(db, run_id, job) >= MOST_TRIES:
                runs.release_results(db, run_id)
                runs.mark_finished(db, run_id)
                text = (
                    f"The model gave no answer in {MOST_TRIES} ticks that held the results of run "
                    f"{run_id}. Read them yourself: `hermes kata runs {run['name']}`."
                )
                offers.notify(db, f"run {run_id}", text)
