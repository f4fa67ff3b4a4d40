import pytest

from kata.store import audit
from kata.store.database import Store


@pytest.fixture
def db(tmp_path):
    with Store(tmp_path / "data.db").write() as db:
        for at in range(1, 7):
            audit.append(db, at, "agent", "allow", None, {"session": f"s{at}"}, "guard")
        audit.append(db, 1, "shell", "approved", None, {})
        yield db


@pytest.mark.parametrize(
    ("tampering", "fault"),
    [
        ("UPDATE audit SET event = 'deny' WHERE id = 3", "Entry 3 was edited"),
        ("UPDATE audit SET detail = '{' WHERE id = 3", "Entry 3 was edited"),
        ("DELETE FROM audit WHERE id = 3", "Entry 4 was edited, or entries before it were removed"),
        ("DELETE FROM audit WHERE id = 1", "Entry 2 was edited, or entries before it were removed"),
        ("DELETE FROM audit WHERE id IN (5, 6)", "The end of the guard log was cut off"),
        ("DELETE FROM audit WHERE id = 7", "The end of the lifecycle log was cut off"),
    ],
)
def test_tampering_is_found_and_retention_does_not_hide_it(db, tampering, fault):
    db.execute(tampering)
    assert audit.entries(db, {}, 10, 0)
    audit.prune(db, 100, 100)
    assert [found[: len(fault)] for found in audit.verify(db)[1]] == [fault]


@pytest.mark.parametrize(("before", "left"), [(4, 5), (100, 2)])
def test_chain_survives_retention_and_keeps_who_approved(db, before, left):
    audit.prune(db, before, 100)
    audit.append(db, 101, "agent", "allow", None, {}, "guard")
    assert audit.verify(db) == (left, [])
    assert len(audit.entries(db, {"event": "approved"}, 10, 0)) == 1


def test_entry_is_redacted(db):
    audit.append(db, 9, "agent", "deny", None, {"call": "ghp_" + "Aa1b" * 9})
    assert audit.entries(db, {}, 1, 0)[0]["detail"]["call"].startswith("[REDACTED:")
