"""One process at a time mines a profile's history, or changes it under the miner."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from ...model.errors import ConflictError
from ...store.locks import locked
from ..profile import Profile

Say = Callable[[str], None]
WAIT_S = 600


@contextmanager
def only_miner(
    profile: Profile, wait_s: float = WAIT_S, waiting: Say | None = None
) -> Iterator[None]:
    with profile.store.alone():  # names the cause if the folder cannot be written
        pass
    lock = profile.store.path.with_name("mine.lock")
    with ExitStack() as stack:
        for is_last, seconds in enumerate((0, wait_s)):
            try:
                stack.enter_context(locked(lock, seconds))
                break
            except TimeoutError:
                if is_last:
                    raise ConflictError(
                        "Another process is mining. Try again in a minute."
                    ) from None
                if waiting:
                    waiting("Another process is mining. Waiting for it to finish…")
        yield
