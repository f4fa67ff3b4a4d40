"""Copies the database out and back through SQLite, while other processes go on using it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from ..model.errors import InvalidError
from .database import Db, Store, copy, unusable
from .locks import locked
from .migrations import MIGRATIONS, migrate

_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_PRIMARY_CODE = 0xFF  # the bits of an extended error code that give its kind
_NO_BACKUP = "Name a file that `hermes kata backup` wrote."


def save(store: Store, path: Path) -> None:
    with store.read() as db:
        try:
            copy(db, path)
        except (sqlite3.Error, OSError) as error:
            raise unusable(path, error) from error


def restore(store: Store, path: Path) -> Path | None:
    """Replace the database with a backup, and return where the old one is kept, if any."""
    folder = store.path.parent
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (
            _staged(path, folder) as staged,
            locked(folder / "mine.lock", store.wait_s),  # or a miner writes back what it had read
            locked(store.lock, store.wait_s),
        ):
            store.close()
            kept = _set_aside(store) if store.path.exists() else None
            is_new = not store.path.exists()
            store.path.touch(mode=0o600)
            with closing(sqlite3.connect(store.path, timeout=store.wait_s)) as live:
                _overwrite(live, staged)
                if is_new:
                    live.execute("PRAGMA journal_mode = WAL")
    except (sqlite3.Error, OSError) as error:
        raise unusable(store.path, error) from error
    return kept


@contextmanager
def _staged(path: Path, folder: Path) -> Iterator[Db]:
    """Yield a sound copy of a backup in today's format. The file itself is only read."""
    if not path.is_file():
        raise InvalidError(f"{path} is no file. {_NO_BACKUP}")
    with (
        TemporaryDirectory(dir=folder) as scratch,
        closing(sqlite3.connect(Path(scratch, "staged.db"))) as staged,
    ):
        try:
            with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as db:
                _check(db, path)
                db.backup(staged)
            with staged:
                migrate(staged)
        except sqlite3.Error as error:
            raise InvalidError(f"Cannot restore {path}: {error}. {_NO_BACKUP}") from error
        yield staged


def _check(db: Db, path: Path) -> None:
    layout = db.execute("PRAGMA user_version").fetchone()[0]
    if not (layout and db.execute("SELECT 1 FROM sqlite_master WHERE name = 'katas'").fetchone()):
        raise InvalidError(f"{path} is no database of Kata's. {_NO_BACKUP}")
    if layout > len(MIGRATIONS):
        raise InvalidError(f"{path} is from a newer Kata (format {layout}). Update Kata first.")
    if not _is_sound(db):
        raise InvalidError(f"{path} is damaged. Restore another backup.")


def _is_sound(db: Db) -> bool:
    try:
        return bool(db.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok")
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & _PRIMARY_CODE not in _DAMAGE:
            raise
        return False


def _set_aside(store: Store) -> Path:
    """Keep the live database as a copy or, if it is damaged, by moving its files."""
    with closing(sqlite3.connect(store.path, timeout=store.wait_s)) as live:
        if _is_sound(live):
            copy(live, kept := store.safety_copy("replaced"))
            return kept
    kept = store.safety_copy("damaged")
    for ending in ("-shm", "-wal", "-journal", ""):  # or the new file would be read with an old WAL
        Path(f"{kept}{ending}").unlink(missing_ok=True)
        if (part := Path(f"{store.path}{ending}")).exists():
            part.rename(f"{kept}{ending}")
    return kept


def _overwrite(live: Db, staged: Db) -> None:
    def give_up_if_locked(status: int, *_: int) -> None:
        if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):  # Python would retry for ever
            raise TimeoutError

    staged.backup(live, progress=give_up_if_locked)
