"""Asks other plugins' guards about a call, and the owner through Hermes's approval prompt."""

import uuid
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass
from typing import Any, TypeVar

from .catalog import current_name
from .context import OWN_TURN, config, loaded, module, poll

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Opinions:
    """What the other plugins' `pre_tool_call` hooks said about a call."""

    block: str | None = None
    questions: tuple[str, ...] = ()
    asks_first: bool = False  # Hermes puts only the first question, and that is not Kata's
    edits: bool = False


def poll_guards(tool: str, args: Mapping[str, Any], call: Mapping[str, Any]) -> Opinions:
    """Return every guard's answer. Hermes 0.19 stops at the first, which could hide a block."""
    ids = {name: call.get(name) or "" for name in ("task_id", "session_id", "turn_id")}
    answers = poll(
        "pre_tool_call",
        tool_name=current_name(tool),
        args=dict(args),
        tool_call_id=f"kata-{uuid.uuid4().hex}",
        api_request_id="",
        middleware_trace=[],
        **ids,
    )
    said = [answer for answer in answers if isinstance(answer, dict)]
    blocks = [_message(answer) for answer in said if answer.get("action") == "block"]
    asking = [answer for answer in said if answer.get("action") == "approve" or answer == OWN_TURN]
    return Opinions(
        block=blocks[0] if blocks else None,
        questions=tuple(_message(answer) for answer in asking if answer != OWN_TURN),
        asks_first=bool(asking) and asking[0] != OWN_TURN,
        edits=any(_edits(answer, args) for answer in said),
    )


def in_time(job: Callable[[], T]) -> T:
    """Return the job's result, or raise TimeoutError. A late `pre_tool_call` blocks every tool."""
    limit = loaded("hermes_cli.plugins", "_resolve_hook_callback_timeout")
    if not limit or not limit():
        return job()
    pool = ThreadPoolExecutor(1, "kata-guards")
    try:
        return pool.submit(copy_context().run, job).result(limit() / 2)
    finally:
        pool.shutdown(wait=False)


def load_shell_hooks() -> None:
    """Load the guards under `hooks:` in config.yaml. Hermes does so only where an agent starts."""
    if config().get("hooks"):
        module("agent.shell_hooks").register_from_config(dict(config()))


def _message(answer: Mapping[str, Any]) -> str:
    return str(answer.get("message") or "it gave no reason")


def _edits(answer: Mapping[str, Any], args: Mapping[str, Any]) -> bool:
    changes = answer.get("args") if answer.get("action") == "modify" else None
    return isinstance(changes, dict) and {**args, **changes} != args


def directive(tool: str, question: str, others: Opinions) -> dict[str, str]:
    """Return the answer to `pre_tool_call` that asks the owner, and hides no other guard's."""
    if others.block:
        return {"action": "block", "message": others.block}
    text = "\n".join([question, *(f"Another plugin asks: {one}" for one in others.questions)])
    return {"action": "approve", "message": _on_one_line(text), "rule_key": _fresh_rule_key(tool)}


def ask_now(tool: str, question: str) -> str | None:
    """Put a question through Hermes's own prompt. Return the refusal, or None for yes."""
    ask = module("tools.approval").request_tool_approval
    answer = ask(tool, _on_one_line(question), rule_key=_fresh_rule_key(tool))
    return None if answer.get("approved") else str(answer.get("message") or "The owner said no.")


def _fresh_rule_key(tool: str) -> str:
    """Return a key that never recurs, so that answering "always" cannot approve a later call."""
    return f"{tool}:{uuid.uuid4().hex}"


def _on_one_line(text: str) -> str:
    """Join a text's lines. Hermes puts a question in a box, which a break would tear."""
    return " ".join(line.strip() for line in text.splitlines())
