"""Some builds of Python have a SQLite without FTS5. Hermes runs there, and so does Kata."""

import _sqlite3
import ctypes
import sqlite3
from contextlib import closing, contextmanager

import pytest
from freeze import thaw


@contextmanager
def without_fts5():
    """Have SQLite drop its virtual table modules, all but JSON's, from each new connection."""
    library = ctypes.CDLL(_sqlite3.__file__ if hasattr(_sqlite3, "__file__") else None)
    if not hasattr(library, "sqlite3_drop_modules"):
        pytest.skip("this Python hides SQLite's own functions")
    kept = (ctypes.c_char_p * 3)(b"json_each", b"json_tree", None)

    @ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)
    def on_connect(db, *_):
        return library.sqlite3_drop_modules(ctypes.c_void_p(db), kept)

    library.sqlite3_auto_extension(on_connect)
    try:
        with closing(sqlite3.connect(":memory:")) as db, pytest.raises(Exception, match="no such"):
            db.execute("CREATE VIRTUAL TABLE probe USING fts5 (words)")
        yield
    finally:
        library.sqlite3_cancel_auto_extension(on_connect)


def found(host, word):
    return [turn["message"] for turn in host.kata("search", word)["turns"]]


def test_new_database_works_without_it_and_then_with_it(host):
    store = host.runtime.profile.store
    store.close()
    with without_fts5():
        assert len(host.teach()) == 1
        assert found(host, "cache") == ["Find the cache TODO"]
        store.close()
    assert found(host, "retry") == ["Find the retry TODO"]


@pytest.mark.parametrize("number", [1, 2])
@pytest.mark.parametrize("is_restored", [False, True])
def test_database_with_a_full_text_index_moves_there_and_back(host, number, is_restored):
    host.settings["retention_days"] = 36_500
    store = host.runtime.profile.store
    path = thaw(number, host.folder / "old.db" if is_restored else store.path, host.folder)
    with without_fts5():
        if is_restored:
            host.kata("restore", path)
        assert "Find the cache TODO" in found(host, "cache")
        assert host.kata("forget", host.kata("search", "cache")["turns"][0]["conversation"])
        store.close()
    assert "Find the auth TODO" in found(host, "auth")
    with store.read() as db:
        assert db.execute("PRAGMA integrity_check").fetchone()[0] == "ok"
        tables = db.execute("SELECT name FROM sqlite_master WHERE name LIKE 'turn_words%'")
        assert [row[0] for row in tables] == ["turn_words"]
