"""Gathers all that an owner needs to judge one version of a kata."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from difflib import unified_diff
from itertools import chain

from ...effects import dangers, targets
from ...effects.files import CODE, normal
from ...events.sameness import wordings
from ...guard.chain import Ruling, foresee
from ...guard.origins import Origin, is_sink, origin
from ...guard.policy import load_policy
from ...jobs.reading import source
from ...model.errors import InvalidError, StoreError
from ...model.history import Example, Json
from ...model.rule import JobRule
from ...model.run import Decision, StopError, Verdict
from ...model.spec import Effect, Expression, Spec
from ...model.text import code, one_line
from ...store import katas, offers, runs
from ...store.katas import Kata, State, Version
from ...templating.describe import describe_step, links
from ...templating.inputs import input_schema, output_schema
from ...templating.kinds import runs as runs_of
from ...templating.rendering import preview_step
from ...templating.rewrite import picks
from ..jobs import review as job_review
from ..jobs import studying
from ..lifecycle import transitions, validation
from ..lifecycle.pins import is_missing, redescribed, tool_problem
from ..lifecycle.versions import find, version_of
from ..profile import Profile
from ..running.preparing import CallerFolder, RunFolder
from . import listings

_EXAMPLES = 3  # that are shown
_RESULT_CHARS = 600
_FOLLOW_THROUGH = 0.8  # below this, the agent was probably deciding whether to take the step
_HOST_LIMIT_S = 420  # for a whole tool call, from Hermes 0.22
_SERVER_WORDS_CHARS = 2000
_WAYS = 5  # wordings of one step that are shown
_DIGEST_CHARS = 6  # enough to show that two wordings of a job differ
_THIN_EVIDENCE = {  # by support
    0: "No recorded example fits it, so nothing shows that it works. Read every step.",
    1: "It rests on one example, so nothing shows that it fits other cases.",
}


def review(
    profile: Profile, reference: str, number: int | None = None, door: str | None = None
) -> dict[str, Json]:
    """Return the waiting version in full, or else the one in use.

    With a `door`, a later `approve` there takes this version and no newer one.
    """
    with profile.store.read() as db:
        kata = find(db, reference)
        version = version_of(db, kata, number or kata.current)
    version = studying.study(profile, kata, version)
    with profile.store.read() as db:
        summary = katas.summary(db, kata.id, version.number)
        examples = katas.examples(db, kata.id, version.number)
        every, savings = katas.versions(db, kata.id), runs.savings(db, kata.id)
    if door and kata.pending and not version.approved:
        _note_as_reviewed(profile, kata, version, door)
    spec, evidence = version.spec, version.evidence
    stops = _stops(profile, spec)
    is_unasked = spec.job_rule or version.number == kata.trusted
    may_be = [e for e, (states, _) in transitions.TRANSITIONS.items() if kata.status in states]
    is_declined = bool(transitions.declined_version(kata, every))
    return {
        **listings.entry(kata, summary),
        "version": version.number,
        "version_in_use": kata.version,
        "current_version": kata.current,
        "proposed_name": spec.name,
        "origin": version.origin,
        "folder": spec.folder,
        "duty": job_review.review(profile, kata, version),
        "fit": evidence.fit,
        "baseline": evidence.baseline and asdict(evidence.baseline),
        "schema_tokens": summary["schema_tokens"],
        "needs_approval": bool(stops) or (spec.effect.needs_approval and not is_unasked),
        "steps": [
            _step(version, index, stops.get(index), examples) for index in range(len(spec.steps))
        ],
        "flows": list(_flows(spec)),
        "input_schema": input_schema(spec),
        "output_schema": output_schema(spec),
        "warnings": [*warnings(version), *_warnings_here(profile, kata, spec, every, examples)],
        "checks": _checks(profile, version),
        "examples": [_example(example) for example in examples[:_EXAMPLES]],
        "savings": {**savings, "missed": kata.missed},
        "versions": [_version(kata, one) for one in every],
        "changes": _changes(kata, version, every),
        "may_be": may_be,
        "can_reopen": kata.status is State.REJECTED or is_declined,
    }


def _note_as_reviewed(profile: Profile, kata: Kata, version: Version, door: str) -> None:
    if version.number != kata.reviewed.get(door):
        with suppress(StoreError), profile.store.write() as db:  # then nothing can be approved
            now = find(db, kata.id)
            katas.update(db, now, reviewed={**now.reviewed, door: version.number})
            offers.dismiss(db, kata.subject)


def _stops(profile: Profile, spec: Spec) -> dict[int, Ruling]:
    """Return the guard's ruling on each step that it would stop, by the step's index."""
    settings = profile.settings()
    try:
        policy = load_policy(settings.policy, settings.policy_rules)
    except InvalidError as error:  # no kata runs until the policy is mended
        return {0: Ruling.of([Decision("policy", Verdict.DENY, str(error))])}
    return foresee(spec, policy, validation.tool_effects(settings))


def _step(
    version: Version, index: int, stop: Ruling | None, examples: Sequence[Example]
) -> dict[str, Json]:
    step, text = version.spec.steps[index], describe_step(version.spec, index)
    shares = version.evidence.follow_through
    ways = wordings([call for e in examples for own in e.steps[index : index + 1] for call in own])
    notes = list(text.notes)
    if ways:
        varied = f"The agent worded this in several ways: {', '.join(map(code, ways[:_WAYS]))}."
        notes.append(f"{varied} This is the commonest." if version.origin == "mined" else varied)
    return {
        "step": index + 1,
        "tool": step.tool,
        "call": text.call,
        "arguments": [{"name": k, "pieces": _argument(v)} for k, v in step.args.items()],
        "each": step.each and list(runs_of(step.each)),
        "notes": notes,
        "effect": step.effect,
        "stops": stop and {"verdict": stop.verdict, "reason": stop.reason},
        "loop_cap": step.cap if step.each else None,
        "hosts": step.hosts,
        "folders": step.folders,
        "follow_through": shares[index] if 0 < index < len(shares) else None,
        "is_decision": _is_decision(version, index),
    }


def _is_decision(version: Version, index: int) -> bool:
    """Return whether a step with side effects often did not follow the steps before it."""
    shares = version.evidence.follow_through
    is_rare = 0 < index < len(shares) and shares[index] < _FOLLOW_THROUGH
    step = version.spec.steps[index]
    return is_rare and step.effect is not Effect.READ and not (step.when or picks(step))


def _argument(expression: Expression) -> list[dict[str, Json]]:
    """Return an argument in runs of one kind. Fixed text stands bare unless its ends would hide."""
    text = expression.literal
    if isinstance(text, str) and text and text == text.strip():
        return [{"kind": "fixed", "text": text}]
    return list(runs_of(expression))


def _flows(spec: Spec) -> Iterator[dict[str, Json]]:
    for link in links(spec):
        step = link.source_step
        yield {
            "step": link.step + 1,
            "argument": link.argument,
            "input": link.input,
            "from_step": None if step is None else step + 1,
            "text": link.text,
            "origin": Origin.INPUT if step is None else origin(spec, step),
            "sink": is_sink(spec.steps[link.step]),
        }


def warnings(version: Version) -> Iterator[str]:
    """Yield what speaks against a version, in any profile."""
    if thin := _THIN_EVIDENCE.get(version.evidence.support):
        yield thin
    for index in range(len(version.spec.steps)):
        with suppress(StopError):  # then a check fails
            action = preview_step(version.spec, index)
            for danger in dangers(action.tool, action.args):
                yield f"Step {index + 1} is destructive: it {danger.reason}."
            written = targets(action.tool, action.args).written
            for path in dict.fromkeys(normal(path) for how, path in written if how.is_certain):
                if CODE.covers(normal(path, version.spec.folder or "$PWD")):
                    yield f"Step {index + 1} changes {code(path)}, which other programs obey."
    shares = zip(version.spec.steps, version.evidence.follow_through, strict=False)
    for index, (step, share) in enumerate(shares):
        if _is_decision(version, index):
            yield (
                f"Step {index + 1} ({step.tool}) may have side effects, and followed the steps "
                f"before it only {share:.0%} of the time. The agent was probably deciding there."
            )


def _warnings_here(
    profile: Profile, kata: Kata, spec: Spec, every: Sequence[Version], examples: Sequence[Example]
) -> Iterator[str]:
    """Yield the warnings that this profile's tools and settings add."""
    if problem := RunFolder(CallerFolder(), spec.folder).problem:
        yield f"On this machine, {one_line(problem)}."
    pins = next((one.pins for one in every if one.number == kata.version), {})
    for tool in redescribed(profile.catalog, pins):
        words = str(profile.catalog and profile.catalog.peek(tool).get("description"))
        shown = code(words, _SERVER_WORDS_CHARS)
        yield f"The server changed how it describes {tool}. It now says: {shown}"
    took_s = max((sum(c.duration_ms for c in e.calls) / 1000 for e in examples), default=0)
    if took_s > _HOST_LIMIT_S:
        yield (
            f"It has taken {took_s:,.0f} s, so Hermes may cut it off: a command gets 600 s at "
            f"most, and from Hermes 0.22 a whole tool call gets {_HOST_LIMIT_S} s."
        )


def _checks(profile: Profile, version: Version) -> validation.Checks:
    """Return the stored checks, with that of the tools made anew, since they may have changed."""
    if not (catalog := profile.catalog):
        return version.checks
    tools = dict.fromkeys(version.spec.tools)
    missing = [tool for tool in tools if is_missing(catalog, tool)]
    found = [tool_problem(catalog, version.spec, tool) for tool in tools if tool not in missing]
    if missing:
        found.append(f"this Hermes has no tool named {' or '.join(missing)}")
    if problems := "; ".join(filter(None, found)):
        now = {"status": "fail", "detail": problems}
    elif all(map(catalog.peek, tools)):
        now = {"status": "pass", "detail": "every tool is here, and takes these arguments"}
    else:
        now = {"status": "skipped", "detail": "MCP servers are asked at approval"}
    return [{**c, **now} if c["name"] == "tools_available" else c for c in version.checks]


def _example(example: Example) -> dict[str, Json]:
    calls = [
        {"step": index + 1, "tool": call.tool, "args": call.args, "result": _clipped(call.result)}
        for index, step in enumerate(example.steps)
        for call in step
    ]
    return {
        "conversation": example.conversation,
        "message": _clipped(example.message),
        "inputs": example.inputs,
        "calls": calls,
    }


def _clipped(text: str) -> str:
    return text if len(text) <= _RESULT_CHARS else text[:_RESULT_CHARS] + "…"


def _version(kata: Kata, version: Version) -> dict[str, Json]:
    return {
        "number": version.number,
        "name": version.spec.name,
        "created": version.created,
        "origin": version.origin,
        "approved": version.approved,
        "approved_by": version.approved_by,
        "in_use": version.number == kata.version,
        "outline": _outline(version.spec),
    }


def input_text(name: str, schema: Json, required: bool) -> str:
    """Return an input as in `path (string, default "src")`."""
    note = "" if required else ", optional"
    if "default" in schema:
        note = f", default {json.dumps(schema['default'], ensure_ascii=False)}"
    return f"{name} ({schema.get('type', 'any')}{note})"


def _outline(spec: Spec) -> list[str]:
    """Return the spec as lines of text, to compare with another's."""
    lines = [f"name: {spec.name}", f"description: {spec.description}"]
    lines.append(f"folder: {spec.folder or 'where it is called from'}")
    if spec.job_rule:
        lines += _rule_outline(spec.job_rule)
    for p in spec.inputs:
        lines.append(f"input {input_text(p.name, p.schema, p.required)}: {p.description}")
    for index, step in enumerate(spec.steps):
        text = describe_step(spec, index)
        lines += [f"{index + 1}. {text.call} [{step.effect}]", *(f"   {n}" for n in text.notes)]
        lines += [f"   Its examples contacted {host}" for host in step.hosts]
        lines += [f"   Its examples wrote in {folder}" for folder in step.folders]
    return [one_line(line) for line in lines]


def _rule_outline(rule: JobRule) -> Iterator[str]:
    yield f"job: {rule.job} (wording {rule.setting[:_DIGEST_CHARS]})"
    for index, usual in enumerate(rule.usual or ()):
        yield from (f"{source(index)} usually prints: {line}" for line in chain(*usual))
    yield from (f"wakes on: {text}" for text in rule.wake_on)
    yield from (f"wakes if: {limit}" for limit in rule.wake_if)
    if reply := rule.reply or rule.answer:
        yield f"reply: {reply}"
    if rule.always_ask:
        yield "always asks the model"


def _changes(kata: Kata, version: Version, every: Sequence[Version]) -> dict[str, Json] | None:
    """Return a unified diff from the approved version in use, or else from the one before."""
    in_use = [one for one in every if one.number == kata.version != version.number]
    if not (bases := in_use or [one for one in every if one.number < version.number]):
        return None
    lines = unified_diff(_outline(bases[-1].spec), _outline(version.spec), lineterm="")
    return {"from": bases[-1].number, "diff": list(lines)}
