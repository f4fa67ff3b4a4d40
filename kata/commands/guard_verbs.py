"""Defines the commands that explain the guard's policy, scan a text and read the audit log."""

import json
import sys
from argparse import Namespace
from collections.abc import Callable
from dataclasses import asdict
from functools import partial

from ..guard.chain import explain
from ..guard.policy import PRESETS, load_policy
from ..guard.scan import scan
from ..importers.json_records import streamed
from ..model.errors import InvalidError
from ..model.history import Args, Json
from ..model.text import code, count, one_line
from ..service.lifecycle import validation
from ..service.status import listings
from .verb import Door, Outcome, Verb, argument, limit, paragraphs, switch, when

_CALL_CHARS, _REASON_CHARS = 200, 400


def _judge(door: Door) -> Callable[[str, Args], Json]:
    """Return a function that gives the guard's verdict on a call, under the owner's settings."""
    settings = door.profile.settings()
    policy = load_policy(settings.policy, settings.policy_rules)
    effects = validation.tool_effects(settings)

    def judge(tool: str, args: Args) -> Json:
        effect, ruling, findings = explain(tool, args, policy, effects)
        verdict = {"effect": effect, "decision": ruling.verdict, "reason": ruling.reason}
        return {**verdict, "findings": [asdict(finding) for finding in findings]}

    return judge


def _verdict(data: Json) -> Outcome:
    lines = [f"Effect: {data['effect']}", f"Decision: {data['decision']} ({data['reason']})"]
    lines += [f"Found: {finding['detail']}" for finding in data["findings"]]
    if data["effect"].needs_approval and data["decision"] != "deny":
        lines.append("A kata with this effect also needs your approval for each run.")
    return Outcome(data, "\n".join(lines))


def _policy(door: Door, args: Namespace) -> Outcome:
    words = args.words[1:] if args.words[:1] in (["list"], ["explain"]) else args.words
    if words:
        return _verdict(_judge(door)(words[0], _arguments(words[1:])))
    settings = door.profile.settings()
    policy = load_policy(settings.policy, settings.policy_rules)
    rules = [{"name": r.name, "priority": r.priority, "rule": r.describe()} for r in policy.rules]
    presets = {name: [rule.describe() for rule in preset] for name, preset in PRESETS.items()}
    lines = [f"  {r.priority}: {one_line(r.describe())} ({r.name})" for r in policy.rules]
    text = paragraphs(
        f"Preset: {policy.preset}. The `policy` setting chooses from {', '.join(presets)}.",
        ["Rules; the first that matches wins:", *lines],
        f"{door.hint('policy explain TOOL name=value')} judges one call.",
    )
    return Outcome({"preset": policy.preset, "rules": rules, "presets": presets}, text)


def _arguments(words: list[str]) -> Args:
    try:
        if len(words) == 1 and words[0].lstrip().startswith("{"):
            return dict(json.loads(words[0]))
        return dict(word.split("=", 1) for word in words)
    except (ValueError, RecursionError):
        raise InvalidError(
            "Give the call's arguments as name=value, or as one JSON object."
        ) from None


def _scan(door: Door, args: Namespace) -> Outcome:
    text = " ".join(args.text)
    if text == "-" and not door.in_chat:
        data = sys.stdin.buffer.read()
        text = data.decode(json.detect_encoding(data), errors="replace")
    found = scan(text)
    findings = [asdict(finding) for finding in found.findings]
    lines = [f"{'Flagged' if found.flagged else 'Not flagged'} (score {found.score:.2f})."]
    lines += [f"  {finding.kind}: {finding.detail}" for finding in found.findings]
    answer = {"flagged": found.flagged, "score": found.score, "findings": findings}
    return Outcome(answer, "\n".join(lines))


def _scan_command(door: Door, args: Namespace) -> Outcome:
    judge = partial(_judge(door), "terminal")
    if args.command != "-" or door.in_chat:
        return _verdict(judge({"command": args.command}))
    lines, failed = [], False
    for record in streamed(sys.stdin.buffer):
        command = record.value.get("command") if isinstance(record.value, dict) else None
        if not isinstance(command, str):
            problem = f"line {record.line}: {record.problem or 'it has no text under command'}"
            lines.append(json.dumps({"error": problem}) if args.json else problem)
            failed = True
            continue
        verdict = judge({"command": command})
        text = f"{verdict['decision']}, {verdict['effect']}: {code(command, _CALL_CHARS)}"
        lines.append(json.dumps(verdict) if args.json else text)
    return Outcome(None, "\n".join(lines), failed)


def _audit(door: Door, args: Namespace) -> Outcome:
    if args.verify:
        data = listings.audit_check(door.profile)
        intact = f"The audit log is intact: {count(data['entries'], 'record')}."
        return Outcome(data, "\n".join(data["faults"]) or intact, failed=not data["intact"])
    filters = {"kata": args.kata, "event": args.event, "actor": args.actor}
    entries = listings.audit_entries(door.profile, filters, args.limit)
    return Outcome({"entries": entries}, "\n".join(map(_entry, entries)) or "Nothing is logged.")


def _entry(entry: Json) -> str:
    detail = entry["detail"]
    what = [entry["event"].replace("_", " "), entry["name"]]
    if entry["lesson"]:
        what.append(entry["lesson"]["name"])
    what += [f"{key} {detail[key]}" for key in ("version", "step") if key in detail]
    lines = [f"{when(entry['at'])} {entry['actor']}: {one_line(' '.join(filter(None, what)))}"]
    if "call" in detail:
        lines.append(code(detail["call"], _CALL_CHARS))
    reasons = [f"{d['layer']}: {d['reason']}" for d in detail.get("decisions", ())]
    lines += [
        one_line(reason, _REASON_CHARS) for reason in reasons or [detail.get("reason")] if reason
    ]
    return "\n  ".join(lines)


VERBS = (
    Verb(
        "policy",
        "list the presets and rules, or explain one call",
        _policy,
        (argument("words", nargs="*", metavar="explain TOOL name=value", help="a call to judge"),),
    ),
    Verb(
        "scan",
        "scan a text as the guard scans a result",
        _scan,
        (argument("text", nargs="+", metavar="TEXT", help="- reads standard input"),),
    ),
    Verb(
        "scan-command",
        "give a shell command's effect and the guard's verdict, without running it",
        _scan_command,
        (argument("command", metavar="CMD", help='- reads lines of {"command": ...}'),),
    ),
    Verb(
        "audit",
        "show the audit log, or verify it",
        _audit,
        (
            argument("kata", nargs="?", metavar="KATA", help="default: all"),
            argument("--event", help="such as approved, deny or escalate"),
            argument("--actor", help="shell, chat, dashboard, agent, job or kata"),
            limit(20),
            switch("--verify", "look for edited or missing entries"),
        ),
    ),
)
