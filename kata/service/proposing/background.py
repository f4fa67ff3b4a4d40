"""Mining in a process of its own, at a low priority.

A thread would share the interpreter's lock with the agent, and die with a one-shot process.
"""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from ...model.errors import ConflictError
from ...settings import PARSERS, read_settings
from ...store import locks
from ..profile import Profile

LOG = "mining.log"
# The package is imported as `kata` from where it lies, whatever name Hermes loaded it under.
_START = (
    "import sys; sys.path.append(sys.argv[1]);"
    "from kata.service.proposing.background import main; main(*sys.argv[2:])"
)
_PASSED_ON = ("SYSTEMROOT", "LD_LIBRARY_PATH", "TZ")  # and no key of the agent's
_FULL_WAIT_S = 60  # for another miner, whose work would not do in place of a full one


class Background:
    """Starts the mining process of a profile, one at a time."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._child: subprocess.Popen[bytes] | None = None
        self._is_full = False

    @property
    def is_running(self) -> bool:
        return self._child is not None and self._child.poll() is None

    def start_if_news(self, wait_s: float) -> None:
        """Start mining if the turns that wait could change anything."""
        from ..recording import keeping
        from . import pacing

        if keeping.is_untidy(self._profile, wait_s) or pacing.has_news(self._profile, wait_s):
            self.start()

    def start(self, *, full: bool = False) -> None:
        """Do what is due, unless this process has that under way already."""
        if self.is_running and (self._is_full or not full):
            return
        current, database = self._profile.settings(), self._profile.store.path
        if not database.exists():
            return
        self._is_full = full
        settings = {key: getattr(current, key) for key in PARSERS if not key.startswith("policy")}
        arguments = [
            Path(__file__).parents[3],
            database,
            json.dumps(settings),
            "full" if full else "",
        ]
        with database.with_name(LOG).open("ab") as log:
            log.truncate(0)
            self._child = subprocess.Popen(
                [sys.executable, "-I", "-S", "-c", _START, *map(str, arguments)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=database.parent,
                env={name: os.environ[name] for name in _PASSED_ON if name in os.environ},
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )

    def wait(self) -> None:
        if self._child:
            self._child.wait()


def main(database: str, written: str, full: str) -> None:
    """Do what is due. This is the mining process."""
    locks.give_way()
    from . import maintenance  # here, so that the agent's process never pays for the import

    settings = read_settings(json.loads(written))
    if Path(database).exists():
        with suppress(ConflictError):  # the miner that holds the lock takes the new turns too
            maintenance.catch_up(
                Profile(Path(database), lambda: settings),
                full=bool(full),
                wait_s=_FULL_WAIT_S if full else 0,
            )
