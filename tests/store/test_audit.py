import pytest

from kata.store import audit, katas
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


def test_names_outlive_renaming_and_deleting(db):
    kata = katas.create(db, "old")
    audit.append(db, 2, "kata", "proposed", kata.id, {})
    katas.update(db, kata, name="new")
    audit.append(db, 3, "shell", "approved", kata.id, {})
    katas.delete(db, kata.id)
    audit.append(db, 4, "kata", "withdrawn", kata.id, {})
    entries = audit.entries(db, {"kata": kata.id}, 9, 0)
    assert [entry["name"] for entry in entries] == ["new"] * 3
    assert [entry["detail"]["name"] for entry in entries] == ["new", "new", "old"]
    assert [audit.kata_once_named(db, one) for one in ("Old", "new", "#1", "x")] == [1, 1, 1, None]


def test_withdrawal_from_format_1_names_its_kata(db):
    db.execute("UPDATE audit SET kata = 9, event = 'withdrawn' WHERE id = 7")
    db.execute("""UPDATE audit SET detail = '{"reason": "gone"}' WHERE id = 7""")
    assert audit.entries(db, {}, 1, 0)[0]["name"] == "gone"
