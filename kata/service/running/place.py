"""The folder that a run acts in."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ...model.run import Status, StopError


@dataclass(frozen=True, slots=True)
class CallerFolder:
    """The caller's folder, as the host keeps it."""

    folder: Callable[[], str | None] = os.getcwd  # None for a remote terminal that is yet to start
    move: Callable[[str | None], None] = lambda folder: None
    is_local: bool = True


class RunFolder:
    """The kata's folder if it has one, and otherwise the caller's."""

    def __init__(self, session: CallerFolder, folder: str | None) -> None:
        self._session = session
        self.own = os.path.expanduser(folder) if folder and session.is_local else folder
        self.start = self.own or session.folder() or ""
        self._is_entered = False

    def now(self) -> str:
        """Return the folder as it is now, since a step may have changed it."""
        return (self._session.folder() if self._is_entered else None) or self.start or "."

    @property
    def problem(self) -> str | None:
        """Return why the folder will not do. Hermes would use the nearest one that exists."""
        if self.own and self._session.is_local and not os.path.isdir(self.own):
            return f"its folder {self.own} does not exist; `edit --folder` gives it another"
        return None

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Move the session to the kata's folder for the run, and back afterwards."""
        self._is_entered = True
        if not self.own:
            yield
            return
        before = self._session.folder()
        self._session.move(self.own)
        if self._session.folder() != self.own:
            raise StopError(Status.DENIED, f"this Hermes does not let Kata go to {self.own}")
        try:
            yield
        finally:
            self._session.move(before)
