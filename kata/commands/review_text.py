"""`review` as text: short lines and no tables, so that it reads on a phone."""

import json
from collections import Counter

from ..model.history import Json
from ..model.text import code, count, one_line
from ..service.status.review import input_text
from .verb import Door, paragraphs

_EFFECTS = {
    "read": "It only reads.",
    "write": "It changes local files.",
    "external": "It acts outside this machine's files.",
    "unknown": "Kata cannot tell what it changes. If you know, say so in the tool_effects setting.",
}
_STOPS = {
    "escalate": "Step {step} asks you on every run, trusted or not, so cron refuses it: {reason}",
    "deny": "Step {step} is denied, so the kata cannot run: {reason}",
    "job": "The guard stops step {step}, so every tick goes to the model: {reason}",
}
_ORIGINS = {"input": "an input", "local": "a local result", "web": "a web or MCP result"}


def review_text(door: Door, kata: Json) -> str:
    reason = f": {one_line(kata['reason'])}" if kata["reason"] else ""
    in_use = kata["version_in_use"]
    state = "a candidate" if kata["status"] == "candidate" else kata["status"]
    state += f", at version {in_use}" * (in_use not in (None, kata["version"]))
    name, duty = kata["proposed_name"], kata["duty"]
    title = f"{name}, for a job" if duty else f"kata_{name}({', '.join(kata['inputs'])})"
    return paragraphs(
        [
            f"#{kata['id']} {title}",
            f"Version {kata['version']}, {kata['origin']}. The kata is {state}{reason}.",
            one_line(kata["description"]),
        ],
        [f"Warning: {warning}" for warning in kata["warnings"]],
        _changes(kata["changes"]) if kata["changes"] and kata["version"] != in_use else "",
        _section("The job's words", [code(duty["words"], 600)] if duty and duty["words"] else []),
        _section("Inputs", _inputs(kata["input_schema"])),
        _section("Steps", [line for step in kata["steps"] for line in _step(step)]),
        _section("Data flow", [_flow(flow) for flow in kata["flows"]]),
        _section(f"Effect: {kata['effect']}", _permissions(door, kata)),
        _section("Answers", [*map(one_line, duty["answers"])] if duty else []),
        _section("Evidence", [duty["rehearsed"]] if duty else _evidence(kata)),
        _checks(kata["checks"]),
        _next(door, kata),
    )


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
    facts = [step["effect"]]
    if step["follow_through"] is not None:
        facts.append(f"followed {step['follow_through']:.0%} of the time")
    notes = [", ".join(facts), *step["notes"]]
    return [f"{step['step']}. {code(step['call'])}", *(f"   {one_line(note)}" for note in notes)]


def _flow(flow: Json) -> str:
    target = f"step {flow['step']}'s {one_line(flow['argument']) or 'loop'}"
    guarded = ", checked on each run" if flow["sink"] else ""
    return f"{code(flow['text'])} → {target} ({_ORIGINS[flow['origin']]}{guarded})"


def _asking(door: Door, kata: Json) -> list[str]:
    stops = [{**step["stops"], "step": step["step"]} for step in kata["steps"] if step["stops"]]
    if duty := kata["duty"]:
        return [duty["consent"], *(one_line(_STOPS["job"].format(**stop)) for stop in stops)]
    if stops:
        return [one_line(_STOPS[stop["verdict"]].format(**stop)) for stop in stops]
    is_in_use = kata["version"] == kata["version_in_use"]
    if kata["needs_approval"]:
        trust = door.command(
            f"trust {kata['id']}" if is_in_use else f"approve {kata['id']} --trust"
        )
        return [f"Hermes asks you before each run, and cron refuses it, until `{trust}`."]
    trusted = "is trusted, and " * (is_in_use and kata["trusted"])
    return [f"It {trusted}runs without asking. The guard and Hermes still check each step."]


def _permissions(door: Door, kata: Json) -> list[str]:
    lines = [_EFFECTS[kata["effect"]], *_asking(door, kata)]
    whose = "the job's" if kata["duty"] else "the caller's"
    lines.append(f"Folder: {code(kata['folder']) if kata['folder'] else whose}")
    lines.append(f"Tools: {', '.join(dict.fromkeys(kata['tools']))}")
    for key, label in (("hosts", "Its examples contacted"), ("folders", "Its examples wrote in")):
        if places := dict.fromkeys(place for step in kata["steps"] for place in step[key]):
            lines.append(f"{label} {', '.join(map(code, places))}")
    return lines if kata["duty"] else [*lines, "Returns every step's status and result."]


def _evidence(kata: Json) -> list[str]:
    lines = []
    if kata["support"] > 1:
        seen = count(kata["support"], "conversation")
        lines.append(f"Seen in {seen}; fit {kata['fit']:.0%}; confidence {kata['confidence']:.2f}")
    if by_hand := kata["baseline"]:
        cost = f"{count(by_hand['requests'], 'request')}, {by_hand['tokens']:,.0f} tokens"
        how = "measured" if by_hand["measured"] else "estimated"
        lines.append(f"By hand: {cost}, {by_hand['seconds']:.1f} s ({how})")
    lines.append(f"As a kata: 1 request, and about {kata['schema_tokens']} tokens in every request")
    for example in kata["examples"]:
        if example["inputs"]:
            inputs = code(json.dumps(example["inputs"], ensure_ascii=False), 120)
            lines.append(f"Example: {inputs} in {one_line(example['conversation'], 60)}")
    if (savings := kata["savings"])["runs"] or savings["missed"]:
        lines.append(
            f"So far: {savings_text(savings)}; done by hand {count(savings['missed'], 'time')}"
        )
    return lines


def savings_text(savings: Json) -> str:
    saved = f"{count(savings['runs'], 'run')} saved {count(savings['requests'], 'request')}"
    return f"{saved} and {savings['net_tokens']:,} tokens net of schemas (estimated)"


def _checks(checks: list[Json]) -> list[str]:
    tally = Counter(check["status"] for check in checks)
    title = "Checks: " + ", ".join(
        f"{tally[s]} {s}" for s in ("pass", "fail", "skipped") if tally[s]
    )
    passed = ", ".join(check["name"] for check in checks if check["status"] == "pass")
    others = [
        f"{check['status'].upper()} {check['name']}: {one_line(check['detail'])}"
        for check in checks
        if check["status"] != "pass"
    ]
    return _section(title, [*others, f"Pass: {passed}"])


def _next(door: Door, kata: Json) -> list[str]:
    if kata["can_reopen"] and kata["version"] != kata["version_in_use"]:
        return [f"`{door.command('reopen ' + str(kata['id']))}` takes the rejection back."]
    if kata["pending"] != kata["version"]:
        return []
    reject = f"`{door.command('reject ' + str(kata['id']))}`"
    if any(check["status"] == "fail" for check in kata["checks"]):
        return ["It cannot be approved while a check fails.", reject]
    if door.is_read_only:  # nothing remembers which version was shown here
        return [f"In a shell: `hermes kata approve {kata['id']} --version {kata['version']}`"]
    return [f"`{door.command('approve ' + str(kata['id']))}` (add `as NAME` to rename it)", reject]
