import subprocess
import sys
import threading
from pathlib import Path

import pytest

from kata.guard.deadline import Threads, timed
from kata.model.run import Action, Status, StopError
from kata.model.spec import Effect

ACTION = Action(0, "tool", {}, Effect.WRITE)


def test_step_that_times_out_is_cancelled():
    release = threading.Event()
    with pytest.raises(StopError) as stop:
        timed(lambda _: release.wait(), 0.01, Threads(cancel=lambda _: release.set()))(ACTION)
    assert (stop.value.status, release.is_set()) == (Status.TIMED_OUT, True)


def test_error_on_the_worker_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        timed(lambda _: 1 / 0, 60)(ACTION)


def test_tool_that_never_returns_does_not_keep_the_process_alive():
    code = """
import threading
from kata.guard.deadline import Action, StopError, timed
try:
    timed(lambda _: threading.Event().wait(), 0.01)(Action(0, "t", {}, "read"))
except StopError as stop:
    print(stop.status)
"""
    root = Path(__file__).parents[2]
    assert (
        subprocess.check_output([sys.executable, "-c", code], cwd=root, timeout=60)
        == b"timed_out\n"
    )
