"""Backing up all that Kata has stored, and going back to a backup."""

from pathlib import Path

from ...model.errors import InvalidError
from ...model.history import Json
from ...store import audit, backups, katas, turns
from ..profile import Profile
from . import keeping
from .exclusion import only_miner


def back_up(profile: Profile, path: Path, *, force: bool) -> dict[str, Json]:
    if path.is_dir() or not path.parent.is_dir():
        what = f"{path} is a folder" if path.is_dir() else f"There is no folder {path.parent}"
        raise InvalidError(f"{what}. Name a file to write, such as kata-backup.db.")
    if path.resolve().parent == profile.store.path.resolve().parent:
        raise InvalidError(f"{path} is in Kata's own folder. Name a file somewhere else.")
    if path.exists() and not (force and path.is_file()):
        raise InvalidError(f"{path} exists. Name another file, or add --force to replace a file.")
    with only_miner(profile):
        keeping.mask_old(profile)
        backups.save(profile.store, path.resolve())
    return _contents(profile, path)


def restore(profile: Profile, actor: str, path: Path) -> dict[str, Json]:
    replaced = backups.restore(profile.store, path)
    with profile.store.write(durable=True) as db:
        audit.append(db, profile.clock(), actor, "restored", None, {"reason": f"from {path}"})
    return {**_contents(profile, path), "replaced": replaced and str(replaced)}


def _contents(profile: Profile, path: Path) -> dict[str, Json]:
    with profile.store.read() as db:
        return {
            "file": str(path),
            "katas": len(katas.names(db)),
            "turns": turns.totals(db)["turns"],
        }
