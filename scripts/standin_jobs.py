"""Scheduled jobs for the stand-in host. Their ticks go through the middleware, as Hermes's do."""

import json
import time
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

from .standin import TOKENS, Call, StandIn

PREAMBLE = "[IMPORTANT: You are running as a scheduled cron job. If calm, say [SILENT].]\n\n"
Answer = Call | str | Exception  # an exception is the provider's failure


@dataclass
class Tick:
    session: str
    turn: str = field(default_factory=lambda: uuid.uuid4().hex)
    requests: int = 0  # that reached the model
    calls: list[Call] = field(default_factory=list)  # whoever asked for them
    results: list[str] = field(default_factory=list)
    reply: str | None = None
    sent: list[Any] = field(default_factory=list)  # the requests, as the model got them
    responses: int = 0  # the model's and Kata's


class Job:
    def __init__(
        self, host: StandIn, words: str, name: str = "", schedule: str = "", job_id: str = ""
    ) -> None:
        self.host, self.id, self._ticks = host, job_id or uuid.uuid4().hex[:12], 0
        self.entry: dict[str, Any] = {"id": self.id, "name": name, "schedule_display": schedule}
        self.system = "You are a helpful agent."
        self.edit(prompt=words, schedule=_parsed(schedule))

    def edit(self, **changes: Any) -> None:
        self.entry |= changes
        (path := self.host.home / "cron" / "jobs.json").parent.mkdir(parents=True, exist_ok=True)
        jobs = json.loads(path.read_text())["jobs"] if path.exists() else []
        path.write_text(
            json.dumps({"jobs": [*(j for j in jobs if j["id"] != self.id), self.entry]})
        )

    def tick(self, *script: Answer, before: str = PREAMBLE) -> Tick:
        """Run a tick. `script` is what the model answers, as far as it is asked."""
        *_, tick = self.ticking(script, before)
        self.host.runtime.worker.flush(60)
        return tick

    def ticking(self, script: Sequence[Answer], before: str = PREAMBLE) -> Iterator[Tick]:
        """Run a tick that pauses after each call."""
        self._ticks += 1
        stamp = time.strftime("%Y%m%d_%H%M%S", time.localtime(time.time() + self._ticks))
        tick, answers = Tick(f"cron_{self.id}_{stamp}"), iter(script)
        ids = {"session_id": tick.session, "task_id": tick.session, "turn_id": tick.turn}

        def model(request: Any) -> Any:
            tick.requests += 1
            tick.sent.append(request)
            if isinstance(answer := next(answers), Exception):
                status = getattr(answer, "status_code", None)
                self.host.fire("api_request_error", status_code=status, **ids)
                raise answer
            return _response(answer)

        fire, message = self.host.fire, before + self.entry["prompt"]
        messages = [
            {"role": "system", "content": self.system},
            {"role": "user", "content": message},
        ]
        fire("pre_llm_call", user_message=message, platform="cron", **ids)
        while tick.reply is None:
            tick.responses += 1
            request = {"messages": list(messages), "tools": self.host.definitions()}
            call = {"platform": "cron", "api_call_count": tick.responses, **ids}
            (response,) = fire("llm_execution", request=request, next_call=model, **call)
            said, name = response.choices[0].message, uuid.uuid4().hex
            about = {"assistant_message": said, "response_model": response.model, **ids}
            fire("post_api_request", api_request_id=name, usage=response.usage, **about)
            tick.reply = said.content
            messages.append(_message(said))
            for made in said.tool_calls or ():
                tick.calls.append((made.function.name, json.loads(made.function.arguments)))
                named = {"tool_call_id": made.id, "api_request_id": name, **ids}
                tick.results.append(result := self.host.call(*tick.calls[-1], **named))
                messages.append({"role": "tool", "tool_call_id": made.id, "content": result})
                yield tick
        fire("on_session_end", completed=True, platform="cron", **ids)
        yield tick


def _message(said: Any) -> dict[str, Any]:
    """Return a response as it stands in the next request."""
    calls = [{"id": call.id, "function": vars(call.function)} for call in said.tool_calls or ()]
    return {"role": "assistant", "content": said.content, "tool_calls": calls}


def _parsed(schedule: str) -> dict[str, Any]:
    """Return "every 15m" or a cron expression in the form that Hermes stores."""
    if schedule.startswith("every "):
        return {"kind": "interval", "minutes": int(schedule.removeprefix("every ").rstrip("m"))}
    return {"kind": "cron", "expr": schedule}


def _response(answer: Call | str) -> Any:
    if isinstance(answer, str):
        message = SimpleNamespace(content=answer, tool_calls=None)
    else:
        function = SimpleNamespace(name=answer[0], arguments=json.dumps(answer[1]))
        call = SimpleNamespace(id=uuid.uuid4().hex, function=function)
        message = SimpleNamespace(content=None, tool_calls=[call])
    choices = [SimpleNamespace(message=message)]
    return SimpleNamespace(model="scripted", usage={"total_tokens": TOKENS}, choices=choices)
