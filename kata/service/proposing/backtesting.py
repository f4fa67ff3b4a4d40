"""What Kata would have saved: mine one part of history in a scratch store, and replay the rest."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from ...importers import conversations
from ...miner.backtest import replay
from ...model.errors import ConflictError, InvalidError
from ...model.history import Json, Turn
from ...store import turns
from ..jobs import rehearsing
from ..lifecycle import validation
from ..profile import Profile
from ..recording import importing
from . import rounds
from .proposals import known_katas

_FOREVER_DAYS = 36_500
_TRAIN_SHARE = 2 / 3


def of_files(
    profile: Profile, train: Path, test: Path, top: int, report: conversations.Report
) -> Json:
    now = profile.clock()
    held_out = list(chain.from_iterable(conversations.from_file(test, now, report)))
    if not any(turn.calls for turn in held_out):
        raise InvalidError(f"{test} holds no tool calls to replay. Name a file of history.")
    return _replayed(profile, conversations.from_file(train, now, report), held_out, top)


def of_history(profile: Profile, top: int) -> Json:
    """The older two thirds of the owner's conversations train, and the newest third tests."""
    with profile.store.read() as db:
        names = turns.conversations(db)
    if len(names) <= profile.settings().min_support:
        raise ConflictError(
            f"Only {len(names)} conversations are recorded, too few to split. "
            "`import` reads Hermes's own history."
        )
    split = min(len(names) - 1, round(len(names) * _TRAIN_SHARE))
    held_out = list(chain.from_iterable(_stored(profile, names[split:])))
    return _replayed(profile, _stored(profile, names[:split]), held_out, top)


def _stored(profile: Profile, names: Iterable[str]) -> Iterator[list[Turn]]:
    for name in names:
        with profile.store.read() as db:
            conversation = list(turns.of_conversation(db, name))
        yield conversation


def _replayed(
    profile: Profile, train: Iterable[Sequence[Turn]], test: Sequence[Turn], top: int
) -> Json:
    """`top` limits only the katas that are tools, since a job's adds no schema."""
    settings = replace(profile.settings(), retention_days=_FOREVER_DAYS)
    with TemporaryDirectory(prefix="kata-backtest-") as folder:
        scratch = Profile(Path(folder, "plugin-data", "kata", "data.db"), lambda: settings)
        with closing(scratch.store):
            importing.keep(scratch, train, importing.Imported())
            rounds.find_katas(scratch)
            with scratch.store.read() as db:
                ranked = sorted(known_katas(db), key=lambda known: -known.kata.saves)
            tools = [replace(known.shown.spec, name=known.kata.name) for known in ranked[:top]]
            jobs = rehearsing.replay(scratch, test)
    return replay(tools, test, validation.tool_effects(settings), jobs)
