"""A process that gives way to others does not do so while it holds a lock that they want."""

import os
import signal
import sys
import time
from itertools import count

import pytest

from kata.store import locks

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it has no timer signals")


@pytest.fixture
def pauses(monkeypatch):
    """Return a function that tells how often the process sleeps when the machine is busy."""
    handlers, slept = [], []
    monkeypatch.setattr(signal, "signal", lambda _, handler: handlers.append(handler))
    monkeypatch.setattr(signal, "setitimer", lambda *_: None)

    def measure():
        with monkeypatch.context() as busy:
            busy.setattr(time, "monotonic", count(step=0.02).__next__)
            busy.setattr(time, "sleep", slept.append)
            slept.clear()
            locks.give_way()
            handlers.pop()()
        return len(slept)

    return measure


def test_holder_stops_pausing_once_another_waits_for_its_lock(tmp_path, pauses):
    with locks.locked(path := tmp_path / "write.lock", 0):
        os.utime(path, (0, 0))
        assert pauses() > 0
        with pytest.raises(TimeoutError), locks.locked(path, 0.05):
            pass
        assert pauses() == 0
    assert pauses() > 0
