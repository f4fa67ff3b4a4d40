"""Reads and writes skills and memory through Hermes's own code, so that its checks all apply."""

import json
from collections.abc import Callable
from contextvars import copy_context
from pathlib import Path
from typing import Any

from ..model.errors import ConflictError
from . import context

_SKILLS, _MEMORY = "tools.skill_manager_tool", "tools.memory_tool"
_APPROVAL = "tools.write_approval"
_SEPARATOR = "\n§\n"  # between the entries of MEMORY.md; it counts toward the budget


class HermesLibrary:
    """Both kinds of write return False where Hermes holds them back for its own approval."""

    def __init__(self) -> None:
        self._profile = copy_context()  # the active profile is a context variable

    def skill(self, name: str) -> str | None:
        # `skill_view` would fill in the text's variables, and count as a use of the skill.
        if not (found := self._call(_SKILLS, "_find_skill", name)):
            return None
        try:
            return Path(found["path"], "SKILL.md").read_text(encoding="utf-8")
        except (OSError, ValueError) as error:
            raise ConflictError(f"Cannot read the skill {name}: {error}. Mend its file.") from None

    def write_skill(self, name: str, text: str) -> bool:
        action = "create" if self.skill(name) is None else "edit"
        return _is_saved(self._call(_SKILLS, "skill_manage", action, name, content=text))

    def facts(self) -> list[str]:
        return list(self._memory().memory_entries)

    def room(self) -> int:
        """Return how many characters one more entry of memory may have."""
        memory = self._memory()
        return int(memory.memory_char_limit) - len(_SEPARATOR.join([*memory.memory_entries, ""]))

    def write_fact(self, text: str) -> bool:
        entry = {"action": "add", "target": "memory", "content": text}
        return _is_saved(self._call(_MEMORY, "memory_tool", store=self._memory(), **entry))

    def pending(self) -> set[str]:
        """Return the skills' names and the facts' texts that wait for Hermes's own approval."""
        fields = {"skills": "name", "memory": "content"}
        return {
            str(record.get("payload", {}).get(field))
            for queue, field in fields.items()
            for record in self._call(_APPROVAL, "list_pending", queue)
        }

    def _memory(self) -> Any:
        """Return the memory, unless it is off. Hermes 0.19 would write to it and never read it."""
        section = self._profile.copy().run(context.config).get("memory") or {}
        memory = self._call(_MEMORY, "load_on_disk_store")
        if not getattr(memory, "memory_enabled", section.get("memory_enabled", True)):
            raise ConflictError("Hermes's memory is off. Set memory.memory_enabled in config.yaml.")
        return memory

    def _call(self, module: str, name: str, *args: Any, **keywords: Any) -> Any:
        def call() -> Any:
            function: Callable[..., Any] | None = context.optional(module, name)
            if function is None:
                raise ConflictError(f"This Hermes has no {module}.{name}. Update Hermes and Kata.")
            return function(*args, **keywords)

        try:
            return self._profile.copy().run(call)
        except OSError as error:
            raise ConflictError(f"Hermes cannot use its files: {error}. Check them.") from None


def _is_saved(answer: str) -> bool:
    result = json.loads(answer)
    if not result.get("success"):
        raise ConflictError(f"Hermes refused it: {result.get('error')!s:.400}")
    return not result.get("staged")
