"""Gives each step a time limit, and stops one that is under way."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from ..model.run import Action, Dispatcher, Reply, Status, StopError

_POLL_S = 0.05
Job = Callable[[], None]


@dataclass(frozen=True, slots=True)
class Threads:
    """What a host needs done around a worker thread. The defaults suit a host that needs none."""

    carry: Callable[[Job], Job] = lambda job: job  # called on the waiting thread
    interrupted: Callable[[], bool] = lambda: False
    cancel: Callable[[threading.Thread], None] = lambda _: None


def timed(dispatch: Dispatcher, timeout_s: float, threads: Threads | None = None) -> Dispatcher:
    """Run `dispatch` on a worker thread, and give up at the timeout or at an interrupt."""
    host = threads or Threads()

    def within_limit(action: Action) -> Reply:
        if _is_interrupted(host, action.wait_s):
            raise StopError(Status.INTERRUPTED, "interrupted before this step")
        outcome: list[Reply | BaseException] = []

        def work() -> None:
            try:
                outcome.append(dispatch(action))
            except BaseException as error:  # raised again below, on the waiting thread
                outcome.append(error)

        # A daemon, so that a tool that never returns cannot keep Hermes from exiting.
        worker = threading.Thread(target=host.carry(work), name="kata-step", daemon=True)
        worker.start()
        if stop := _wait(worker, max(timeout_s, action.timeout_s), host):
            host.cancel(worker)
            raise stop
        if isinstance(outcome[0], BaseException):
            raise outcome[0]
        return outcome[0]

    return within_limit


def _is_interrupted(host: Threads, within_s: float) -> bool:
    """Wait so many seconds, and say whether the user interrupted meanwhile."""
    deadline = time.monotonic() + within_s
    try:
        while not (interrupted := host.interrupted()) and time.monotonic() < deadline:
            time.sleep(_POLL_S)
    except KeyboardInterrupt:
        return True
    return interrupted


def _wait(worker: threading.Thread, timeout_s: float, host: Threads) -> StopError | None:
    """Wait for the step to end. Return why not, if time runs out or the user interrupts."""
    interrupt = StopError(
        Status.INTERRUPTED, "interrupted; the step's outcome is unknown", issued=True
    )
    deadline = time.monotonic() + timeout_s
    try:
        while True:
            worker.join(min(_POLL_S, max(0.0, deadline - time.monotonic())))
            if not worker.is_alive():
                return None
            if host.interrupted():
                return interrupt
            if time.monotonic() >= deadline:
                reason = f"no answer in {timeout_s:g} s; the step's outcome is unknown"
                return StopError(Status.TIMED_OUT, reason, issued=True)
    except KeyboardInterrupt:
        return interrupt
