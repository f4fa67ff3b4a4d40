"""Opens the database, and gives transactions on it to any thread of any process."""

import errno
import json
import math
import os
import shutil
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import mkstemp
from typing import Any, TypeAlias

from ..model.errors import StoreError
from .locks import locked
from .migrations import MIGRATIONS, format_of, migrate

Db: TypeAlias = sqlite3.Connection
WAIT_S = 15.0
_SHORTEST_WAIT_S = 0.001
_ROOM_BYTES = 100_000  # with less than this free, a disk counts as full
_WAL_BYTES = 8_000_000  # the most that the WAL keeps after a checkpoint
_PRIMARY_CODE = 0xFF  # the bits of a SQLite error code that name its kind

_FULL = "the disk is full. Free some space"
_READ_ONLY = "it or its folder cannot be written. Check their permissions"
_DAMAGED = "the file is damaged. Run `hermes kata restore FILE`, or move it away to start afresh"
_LOCKED = "another process keeps it locked. Try again, or end that process"
_SQLITE_CAUSES = {
    sqlite3.SQLITE_FULL: _FULL,
    sqlite3.SQLITE_IOERR: "the disk refused a read or write. Check it for space and faults",
    sqlite3.SQLITE_READONLY: _READ_ONLY,
    sqlite3.SQLITE_CANTOPEN: _READ_ONLY,
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
    sqlite3.SQLITE_BUSY: _LOCKED,
    sqlite3.SQLITE_LOCKED: _LOCKED,
}
_SYSTEM_CAUSES = dict.fromkeys((errno.ENOSPC, errno.EDQUOT), _FULL)
_SYSTEM_CAUSES |= dict.fromkeys((errno.EACCES, errno.EPERM, errno.EROFS), _READ_ONLY)


class Store:
    """Kata's database. `connect` is the host's way to open the file, where it has one."""

    def __init__(self, path: Path, connect: Callable[[], Db] | None = None) -> None:
        self.path = path
        self.wait_s = WAIT_S  # for a lock, where the caller names no other time
        self._connect = connect
        self.lock = path.with_name("write.lock")
        self._idle: list[tuple[Db, int]] = []  # each with the inode of the file that it opened
        self._thread = threading.local()

    @contextmanager
    def deadline(self, seconds: float) -> Iterator[None]:
        """Let this thread wait for locks no longer than `seconds` from now, in all."""
        outer = getattr(self._thread, "deadline", math.inf)
        self._thread.deadline = min(outer, time.monotonic() + seconds)
        try:
            yield
        finally:
            self._thread.deadline = outer

    def _allowed(self, wait_s: float | None) -> float:
        left_s = getattr(self._thread, "deadline", math.inf) - time.monotonic()
        return max(_SHORTEST_WAIT_S, min(wait_s or self.wait_s, left_s))

    @contextmanager
    def read(self, wait_s: float | None = None) -> Iterator[Db]:
        """Yield one consistent view of the file."""
        with self._borrowed(self._allowed(wait_s)) as db, _transaction(db, "BEGIN"):
            format_of(db)
            yield db

    @contextmanager
    def write(self, wait_s: float | None = None, *, durable: bool = False) -> Iterator[Db]:
        """Yield a transaction. Any commit outlives its process; a durable one, a power cut too."""
        with self.alone(wait_s) as db:
            db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            with _transaction(db, "BEGIN IMMEDIATE"):
                format_of(db)
                yield db

    @contextmanager
    def alone(self, wait_s: float | None = None) -> Iterator[Db]:
        """Yield a connection that no other writer of Kata's overlaps.

        SQLite before 3.51.3 can lose a write that races a checkpoint. Checkpoints run inside a
        commit, after SQLite's own write lock is released, so this lock is held across both.
        """
        wait_s, started = self._allowed(wait_s), time.monotonic()
        with self._borrowed(wait_s) as db, locked(self.lock, wait_s):
            if (waited_s := time.monotonic() - started) > _SHORTEST_WAIT_S:
                _set_wait(db, wait_s - waited_s)
            yield db

    def scrub(self) -> None:
        """Leave no trace of deleted rows, in the file or in its WAL."""
        with self.alone() as db:
            db.execute("VACUUM")
            if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise TimeoutError

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop()[0].close()

    @contextmanager
    def _borrowed(self, wait_s: float) -> Iterator[Db]:
        try:
            db, inode = self._reused() or (self._open(wait_s), self.path.stat().st_ino)
            try:
                _set_wait(db, wait_s)
                yield db
            finally:
                self._idle.append((db, inode))
        except (sqlite3.Error, OSError) as error:
            self.close()  # so that a repaired or replaced file is opened afresh
            raise unusable(self.path, error) from error

    def _reused(self) -> tuple[Db, int] | None:
        """Return an idle connection, unless its file has been moved away or replaced."""
        try:
            db, inode = self._idle.pop()
        except IndexError:
            return None
        with suppress(FileNotFoundError):
            if self.path.stat().st_ino == inode:
                return db, inode
        db.close()
        return None

    def _open(self, wait_s: float) -> Db:
        if not self.path.exists():
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with locked(self.lock, wait_s):
                self.path.touch(mode=0o600)
        db = (
            self._connect()
            if self._connect
            else sqlite3.connect(self.path, check_same_thread=False)
        )
        try:
            db.isolation_level = None
            db.row_factory = sqlite3.Row
            _set_wait(db, wait_s)
            db.execute("PRAGMA foreign_keys = ON")
            db.execute(f"PRAGMA journal_size_limit = {_WAL_BYTES}")
            if format_of(db) < len(MIGRATIONS):
                with locked(self.lock, wait_s):
                    self._migrate(db)
        except BaseException:
            db.close()
            raise
        return db

    def _migrate(self, db: Db) -> None:
        applied = format_of(db)  # another process may have come first
        if 0 < applied < len(MIGRATIONS):
            copy(db, self.safety_copy(f"format-{applied}"))
        elif not applied and not self._connect:
            with suppress(sqlite3.OperationalError):  # a filesystem without WAL
                db.execute("PRAGMA journal_mode = WAL")
        with _transaction(db, "BEGIN IMMEDIATE"):
            migrate(db)
            if 0 < applied < len(MIGRATIONS):
                from .upgrades import upgrade  # here, as it brings the miner with it

                upgrade(db, applied)

    def safety_copy(self, label: str) -> Path:
        """Return where the file is kept as it was before a migration or a restore."""
        return self.path.with_name(f"backup-{label}.db")

    def safety_copies(self) -> list[Path]:
        """Return the safety copies, with what SQLite or a cut-off copy left beside them."""
        return sorted(self.path.parent.glob(f"{self.safety_copy('*').name}*"))


def copy(db: Db, path: Path) -> None:
    """Copy a database and its WAL into one private file, which appears whole or not at all."""
    descriptor, part = mkstemp(".part", f"{path.name}.", path.parent)
    os.close(descriptor)
    try:
        with closing(sqlite3.connect(part)) as target:
            db.backup(target)
            target.execute("PRAGMA journal_mode = DELETE")
        os.replace(part, path)
    finally:
        Path(part).unlink(missing_ok=True)


def unusable(path: Path, error: sqlite3.Error | OSError) -> StoreError:
    # A full disk also shows as a failure to open or to map a file.
    cause = _FULL if _is_full(path.parent) else _cause(error)
    return StoreError(f"Kata cannot use {path}: {cause}.")


def _set_wait(db: Db, seconds: float) -> None:
    db.execute(f"PRAGMA busy_timeout = {int(seconds * 1000)}")


@contextmanager
def _transaction(db: Db, begin: str) -> Iterator[None]:
    db.execute(begin)
    try:
        yield
        db.commit()
    except BaseException:
        db.rollback()
        raise


def _is_full(folder: Path) -> bool:
    try:
        return shutil.disk_usage(folder).free < _ROOM_BYTES
    except OSError:
        return False


def _cause(error: sqlite3.Error | OSError) -> str:
    if isinstance(error, TimeoutError):
        return _LOCKED
    if isinstance(error, OSError):
        return _SYSTEM_CAUSES.get(error.errno or 0, str(error))
    return _SQLITE_CAUSES.get(getattr(error, "sqlite_errorcode", 0) & _PRIMARY_CODE, str(error))


def pack(value: Any) -> str:
    """Return JSON in ASCII, which SQLite stores whole whatever NULs or surrogates it holds."""
    return json.dumps(value, separators=(",", ":"))


def storable(text: str) -> str:
    return text.replace("\0", "\ufffd").encode(errors="replace").decode()


def counter(db: Db, name: str) -> int:
    row = db.execute("SELECT value FROM counters WHERE name = ?", (name,)).fetchone()
    return int(row[0]) if row else 0


def set_counter(db: Db, name: str, value: int) -> None:
    db.execute("INSERT OR REPLACE INTO counters VALUES (?, ?)", (name, value))
