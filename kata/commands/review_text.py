"""Writes `review` as text: short lines and no tables, so that it reads on a phone."""

import json
import shlex
from collections import Counter

from ..model.history import Json
from ..model.text import code, count, one_line
from ..service.status.review import input_text
from .list_text import PATCHES
from .verb import Door, paragraphs

_EFFECTS = {
    "read": "It only reads.",
    "write": "It changes local files.",
    "external": "It runs a program or reaches a service, and Kata cannot undo what that does.",
    "unknown": "Kata cannot tell what it changes. If you know, say so in the tool_effects setting.",
}
_STOPS = {
    "escalate": "Step {step} asks you on every run, trusted or not, so cron refuses it: {reason}",
    "deny": "Step {step} is denied, so the kata cannot run: {reason}",
    "job": "The guard stops step {step}, so every tick goes to the model: {reason}",
}
_UNSEEN = (
    "The model does not see a tick that Kata answers, so it cannot notice what the rule misses."
)
_CHECK_STATUSES = ("pass", "fail", "skipped")
_WORDS_CHARS, _EXAMPLE_CHARS = 600, 120
_ORIGINS = {"input": "an input", "local": "a local result", "web": "a web or MCP result"}
_LABEL_WIDTH = 23  # of a rule's labels, so that its lines stand in a column


def review_text(door: Door, kata: Json) -> str:
    """Return what the kata will do, what it will save and what could go wrong, then the details."""
    rule = kata["duty"]
    is_new = kata["changes"] and kata["version"] != kata["version_in_use"]
    return paragraphs(
        _heading(kata),
        _changes(kata["changes"]) if is_new else "",
        _section("What it does", _does(kata)),
        _section("When it answers", _rule(door, kata) if rule else []),
        _section("What it saves", _job_savings(rule) if rule else _savings(kata)),
        _section("What could go wrong", _risks(door, kata)),
        _section("Inputs", _inputs(kata["input_schema"])),
        _section("Where its values come from", [_flow(flow) for flow in kata["flows"]]),
        _section("Examples", _examples(kata)),
        _checks(kata),
        _next(door, kata),
    )


def _heading(kata: Json) -> list[str]:
    name, state = kata["proposed_name"], kata["status"]
    title = f"{name}, for a job" if kata["duty"] else f"kata_{name}({', '.join(kata['inputs'])})"
    if state == "candidate":
        state = "a candidate"
    if kata["version_in_use"] not in (None, kata["version"]):
        state += f", at version {kata['version_in_use']}"
    if kata["reason"]:
        state += f": {one_line(kata['reason'])}"
    return [
        f"#{kata['id']} {title}",
        f"Version {kata['version']}, {kata['origin']}. The kata is {state}.",
        one_line(kata["description"]),
    ]


def _does(kata: Json) -> list[str]:
    lines = [line for step in kata["steps"] for line in _step(step)]
    if rule := kata["duty"]:
        asked = [f"The job says: {code(rule['words'], _WORDS_CHARS)}"] if rule["words"] else []
        return [*asked, *(lines or ["It has no steps."]), *rule["left_out"]]
    return [*lines, "It returns every step's status and result."]


def _rule(door: Door, kata: Json) -> list[str]:
    rule, lines = kata["duty"], []
    for part in rule["rule"]:
        for number, line in enumerate(part["lines"]):
            label = "" if number else part["label"]
            lines.append(f"{label:<{_LABEL_WIDTH}} {code(line) if door.in_chat else line}")
    lines += map(one_line, rule["answers"])
    if rule["suggestion"]:
        lines.append(suggestion_text(door, kata["id"], rule["suggestion"]))
    return lines


def suggestion_text(door: Door, kata: int, limit: str) -> str:
    """Return the advice to give a moving value a limit, with a command that can be pasted."""
    quoted = shlex.quote(limit) if set(limit) & set('"$`\\!') else f'"{limit}"'
    edit = door.hint("edit", kata, "--wake-if", quoted)
    return f"One value keeps moving, and wakes the model. Give it a limit, for example {edit}"


def _job_savings(rule: Json) -> list[str]:
    return [rule["rehearsed"], *filter(None, [rule["saving"], rule["figures"]["idle"]])]


def _savings(kata: Json) -> list[str]:
    lines = []
    if by_hand := kata["baseline"]:
        cost = f"{count(by_hand['requests'], 'request')} and {by_hand['tokens']:,.0f} tokens"
        how = "measured" if by_hand["measured"] else "estimated"
        lines.append(f"By hand it takes {cost} ({how}), in {by_hand['seconds']:.1f} s.")
    lines.append(
        f"As a kata it takes 1 request, and its tool adds about {kata['schema_tokens']} tokens "
        "to every request."
    )
    if (savings := kata["savings"])["runs"] or savings["schema_tokens"]:
        lines.append(f"So far: {savings_text(savings)}")
    if savings["missed"]:
        lines.append(f"The agent still did it by hand {count(savings['missed'], 'time')}.")
    return lines


def _risks(door: Door, kata: Json) -> list[str]:
    rule, lines = kata["duty"] or {}, []
    if alarms := rule.get("hidden_alarms"):
        lines += ["Warning: this rule would have hidden news.", *(f"  {one}" for one in alarms)]
    if kata["drawback"]:
        lines.append(f"Kata does not recommend it. {kata['drawback']}")
    warnings = filter(None, [rule.get("warning"), *kata["warnings"]])
    lines += [f"Warning: {warning}" for warning in warnings]
    if kata["steps"]:
        whose = "the job's folder" if rule else "the caller's folder"
        folder = code(kata["folder"]) if kata["folder"] else whose
        lines += [_EFFECTS[kata["effect"]], f"It acts in {folder}."]
    for key, label in (("hosts", "Its examples contacted"), ("folders", "Its examples wrote in")):
        if places := dict.fromkeys(place for step in kata["steps"] for place in step[key]):
            named = ("that folder" if place == "." else code(place) for place in places)
            lines.append(f"{label} {', '.join(named)}.")
    return [*lines, *_asking(door, kata)]


def _section(title: str, lines: list[str]) -> list[str]:
    return [title, *(f"  {line}" for line in lines)] if lines else []


def _changes(changes: Json) -> list[str]:
    lines = [
        f"{line[0]} {code(line[1:].strip())}" for line in changes["diff"][2:] if line[0] in "+-"
    ]
    return _section(f"Changed since version {changes['from']}", lines)


def _inputs(schema: Json) -> list[str]:
    return [
        one_line(f"{input_text(name, kind, name in schema['required'])}: {kind['description']}")
        for name, kind in schema["properties"].items()
    ]


def _step(step: Json) -> list[str]:
    notes = list(step["notes"])
    if step["follow_through"] is not None and step["follow_through"] < 1:
        notes.append(f"The agent went on to this step {step['follow_through']:.0%} of the time.")
    call = f"{step['step']}. {code(step['call'])} ({step['effect']})"
    return [call, *(f"   {one_line(note)}" for note in notes)]


def _flow(flow: Json) -> str:
    target = f"step {flow['step']}'s {one_line(flow['argument']) or 'loop'}"
    guarded = ", checked on each run" if flow["sink"] else ""
    return f"{code(flow['text'])} → {target} ({_ORIGINS[flow['origin']]}{guarded})"


def _asking(door: Door, kata: Json) -> list[str]:
    stops = [{**step["stops"], "step": step["step"]} for step in kata["steps"] if step["stops"]]
    if job_rule := kata["duty"]:
        stopped = (one_line(_STOPS["job"].format(**stop)) for stop in stops)
        return [_UNSEEN, job_rule["consent"], *stopped]
    if stops:
        return [one_line(_STOPS[stop["verdict"]].format(**stop)) for stop in stops]
    is_in_use = kata["version"] == kata["version_in_use"]
    if kata["needs_approval"]:
        trust = f"trust {kata['id']}" if is_in_use else f"approve {kata['id']} --trust"
        return [f"Hermes asks you before each run, and cron refuses it, until {door.hint(trust)}."]
    trusted = "is trusted, and " if is_in_use and kata["trusted"] else ""
    return [f"It {trusted}runs without asking. The guard and Hermes still check each step."]


def _examples(kata: Json) -> list[str]:
    return [
        f"{code(json.dumps(example['inputs'], ensure_ascii=False), _EXAMPLE_CHARS)} in "
        + one_line(example["conversation"], _EXAMPLE_CHARS)
        for example in kata["examples"]
        if example["inputs"]
    ]


def savings_text(savings: Json) -> str:
    """Return what runs have saved, and what it has cost to offer katas as tools."""
    runs, requests = count(savings["runs"], "run"), count(savings["requests"], "request")
    text = f"{runs} saved {requests} and about {count(savings['tokens'], 'token')}."
    if spent := savings["schema_tokens"]:
        text += f" Tool definitions have cost about {count(spent, 'token')}."
    return text


def _checks(kata: Json) -> list[str]:
    """Return one line on the checks and the evidence, and one more for each check that fails."""
    tally = Counter(check["status"] for check in kata["checks"])
    line = "Checks: " + ", ".join(f"{tally[s]} {s}" for s in _CHECK_STATUSES if tally[s]) + "."
    if kata["support"] > 1:
        seen = count(kata["support"], "tick" if kata["duty"] else "conversation")
        line += f" Seen in {seen}; fit {kata['fit']:.0%}; confidence {kata['confidence']:.2f}."
    failed = (check for check in kata["checks"] if check["status"] == "fail")
    return [line, *(f"  FAIL {check['name']}: {one_line(check['detail'])}" for check in failed)]


def _next(door: Door, kata: Json) -> list[str]:
    if kata["can_reopen"] and kata["version"] != kata["version_in_use"]:
        return [f"{door.hint('reopen', kata['id'])} takes the rejection back."]
    if kata["pending"] != kata["version"]:
        return []
    reject = door.hint("reject", kata["id"])
    if any(check["status"] == "fail" for check in kata["checks"]):
        return ["It cannot be approved while a check fails.", reject]
    if door.is_read_only:  # nothing remembers which version was shown here
        return [f"In a shell: `hermes kata approve {kata['id']} --version {kata['version']}`"]
    return [f"{door.hint('approve', kata['id'])} (add `as NAME` to rename it)", reject]


def lesson_text(door: Door, lesson: Json) -> str:
    """Return a skill draft or a fact in full, or as a diff if it is a patch."""
    seen = count(lesson["support"], "conversation")
    state = lesson["status"] + PATCHES[lesson["patch"]]
    body = lesson["text"].strip() if lesson["diff"] is None else "\n".join(lesson["diff"])
    verbs = ("approve", "reject") if lesson["status"] == "candidate" else ()
    return paragraphs(
        [
            f"#{lesson['id']} {lesson['kind']} {one_line(lesson['name'])}",
            f"Version {lesson['version']}, seen in {seen}; {state}",
        ],
        [f"Warning: {one_line(warning)}" for warning in lesson["warnings"]],
        _fenced(body) if door.in_chat and body else body,
        [door.hint(verb, lesson["id"]) for verb in verbs],
    )


def _fenced(body: str) -> str:
    """Fence the text, so that a chat window applies no Markdown. It may hold fences itself."""
    fence = "```"
    while fence in body:
        fence *= 2
    return f"{fence}\n{body}\n{fence}"
