"""What Kata would have saved: mine one part of history in a scratch store, and replay the rest."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from ...importers import conversations
from ...miner.backtest import Backtest, replay
from ...model.errors import ConflictError, InvalidError
from ...model.history import Turn
from ...model.spec import Spec
from ...store import turns
from ..lifecycle import validation
from ..lifecycle.lookup import find, version_of
from ..profile import Profile
from ..recording import importing
from ..status import listings
from . import rounds

_FOREVER_DAYS = 36_500
_TRAIN_SHARE = 2 / 3


def of_files(
    profile: Profile, train: Path, test: Path, top: int, report: conversations.Report
) -> Backtest:
    now = profile.clock()
    held_out = list(chain.from_iterable(conversations.from_file(test, now, report)))
    if not any(turn.calls for turn in held_out):
        raise InvalidError(f"{test} holds no tool calls to replay. Name a file of history.")
    specs = _best(profile, conversations.from_file(train, now, report), top)
    return replay(specs, held_out, validation.tool_effects(profile.settings()))


def of_history(profile: Profile, top: int) -> Backtest:
    """The older two thirds of the owner's conversations train, and the newest third tests."""
    with profile.store.read() as db:
        names = turns.conversations(db)
    if len(names) <= profile.settings().min_support:
        raise ConflictError(
            f"Only {len(names)} conversations are recorded, too few to split. "
            "`import` reads Hermes's own history."
        )
    split = min(len(names) - 1, round(len(names) * _TRAIN_SHARE))
    specs = _best(profile, _stored(profile, names[:split]), top)
    held_out = chain.from_iterable(_stored(profile, names[split:]))
    return replay(specs, held_out, validation.tool_effects(profile.settings()))


def _stored(profile: Profile, names: Iterable[str]) -> Iterator[list[Turn]]:
    for name in names:
        with profile.store.read() as db:
            conversation = list(turns.of_conversation(db, name))
        yield conversation


def _best(profile: Profile, train: Iterable[Sequence[Turn]], top: int) -> list[Spec]:
    settings = replace(profile.settings(), retention_days=_FOREVER_DAYS)
    with TemporaryDirectory(prefix="kata-backtest-") as folder:
        scratch = Profile(Path(folder, "plugin-data", "kata", "data.db"), lambda: settings)
        with closing(scratch.store):
            importing.keep(scratch, train, importing.Imported())
            rounds.catch_up(scratch, full=True)
            proposals = listings.listed(scratch)[:top]
            with scratch.store.read() as db:
                best = [find(db, proposal["id"]) for proposal in proposals]
                return [version_of(db, kata, kata.shown).spec for kata in best]
