"""Takes locks between processes and threads, which the system releases when their holder dies.

Whoever waits for a lock keeps touching its file, so that the holder can tell that it is wanted.
"""

import atexit
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_RETRY_S = 0.002
_WANTED_S = 0.5  # after its file was last touched
_WORK_S, _PAUSE_S = 0.01, 0.09  # a busy machine gives a process that gives way about a tenth
_BUSY = 1.5  # the work took this many times its processor time, so others want the processor
_held: set[int] = set()  # the descriptors of this process's locks

if sys.platform == "win32":
    import msvcrt

    def _take(descriptor: int) -> None:
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except PermissionError as error:
            raise BlockingIOError from error
else:
    import fcntl

    def _take(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


@contextmanager
def locked(path: Path, wait_s: float) -> Iterator[None]:
    """Hold the lock, or raise TimeoutError."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        deadline = time.monotonic() + wait_s
        while not _taken(descriptor):
            if time.monotonic() >= deadline:
                raise TimeoutError(f"{path.name} is locked")
            with suppress(OSError):
                os.utime(path)
            time.sleep(_RETRY_S)
        _held.add(descriptor)
        yield
    finally:
        _held.discard(descriptor)
        os.close(descriptor)


def _taken(descriptor: int) -> bool:
    try:
        _take(descriptor)
    except BlockingIOError:
        return False
    return True


def give_way() -> None:
    """Make this process pause while the machine is busy, unless one of its locks is wanted.

    A low priority from the system cannot be taken back, and would starve the holder of a lock.
    """
    if sys.platform == "win32":
        return
    resumed = time.monotonic()

    def pause(*_: object) -> None:
        nonlocal resumed
        if (now := time.monotonic()) - resumed > _BUSY * _WORK_S:
            while time.monotonic() < now + _PAUSE_S and not _is_lock_wanted():
                time.sleep(_WORK_S)
        resumed = time.monotonic()

    signal.signal(signal.SIGPROF, pause)
    signal.setitimer(signal.ITIMER_PROF, _WORK_S, _WORK_S)
    atexit.register(signal.setitimer, signal.ITIMER_PROF, 0)  # the handler goes before the process


def _is_lock_wanted() -> bool:
    return any(time.time() - os.fstat(held).st_mtime < _WANTED_S for held in _held)
