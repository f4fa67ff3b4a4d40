"""Notes how many tokens each toolset adds to a job's requests, so that `jobs` can name the idle."""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from ..events.prompts import job_of
from ..service.lifecycle import offering
from ..service.profile import Profile
from .context import loaded
from .worker import Worker


class ToolsetSizes:
    def __init__(self, profile: Profile, worker: Worker) -> None:
        self._profile, self._worker = profile, worker
        self._counts: dict[str, int] = {}  # of the tools in each job's latest request

    def note(self, request: Mapping[str, Any], session_id: str = "", **_: Any) -> None:
        """Have the worker weigh a job's tools, the first time and whenever their number changes."""
        job, tools = job_of(session_id), request.get("tools") or ()
        if job and self._counts.get(job) != len(tools):
            self._counts[job] = len(tools)
            self._worker.jobs.append(partial(self._weigh, job, tools))

    def _weigh(self, job: str, tools: Sequence[Mapping[str, Any]]) -> None:
        from ..service.jobs import advice

        registry = loaded("tools.registry", "registry")
        if not registry or not self._profile.settings().record:
            return
        characters: dict[str, dict[str, int]] = {}
        for tool in tools:
            name = tool.get("function", tool).get("name", "")
            if toolset := registry.get_toolset_for_tool(name):
                characters.setdefault(toolset, {})[name] = len(json.dumps(tool))
        with self._profile.store.deadline(offering.WAIT_S):  # the tick's record is next in line
            advice.keep_toolsets(self._profile, job, characters)
