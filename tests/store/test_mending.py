import json

import pytest
from routines import chat_record

from kata.store import turns
from kata.store.database import set_counter

COMMAND = "board list --ready 2>/dev/null"
KEY = "q7Zk2mV9x4hD8wn3Rb6tc5F0"


def imported(host, *commands, output="[]"):
    calls = [("terminal", {"command": one}, {"output": output, "exit_code": 0}) for one in commands]
    (path := host.folder / "chat.json").write_text(json.dumps(chat_record("one", "Cards?", calls)))
    return host.kata("import", path)


def damage(host, text):
    """Mask a text throughout, as an older Kata did, and make the upgrade's masking due."""
    with host.runtime.profile.store.write() as db:
        db.execute("UPDATE turns SET calls = replace(calls, ?, '[REDACTED:secret]')", (text,))
        db.execute("UPDATE turns SET calls = json_set(calls, '$[0].tokens', 900), fingerprint = ''")
        set_counter(db, "unmasked", 1)
    host.kata("list")


def stored(host):
    with host.runtime.profile.store.read() as db:
        return [turns.from_row(row) for row in db.execute("SELECT * FROM turns")]


def test_import_lifts_a_wrong_mask_and_keeps_what_was_measured(host):
    imported(host, COMMAND, "date", output="ran 2>/dev/null")
    [whole] = stored(host)
    damage(host, "2>/dev/null")
    tally = imported(host, COMMAND, "date", output="ran 2>/dev/null")
    assert (tally["mended_turns"], tally["calls"], tally["known_calls"]) == (1, 0, 2)
    [turn] = stored(host)
    assert [(c.args, c.result) for c in turn.calls] == [(c.args, c.result) for c in whole.calls]
    assert turn.calls[0].tokens == 900
    assert int(turn.id) > int(whole.id)
    assert imported(host, COMMAND, "date", output="ran 2>/dev/null")["mended_turns"] == 0


def test_mask_over_a_random_value_stays_and_the_turn_is_not_stored_twice(host):
    imported(host, f"./connect {KEY}")
    damage(host, KEY)
    assert imported(host, f"./connect {KEY}")["known_calls"] == 1
    assert [turn.calls[0].args["command"] for turn in stored(host)] == [
        "./connect [REDACTED:secret]"
    ]


def test_turn_that_only_shares_its_call_ids_mends_nothing(host):
    imported(host, COMMAND)
    damage(host, "2>/dev/null")
    tally = imported(host, "board list --done 2>/dev/null")
    assert (tally["mended_turns"], tally["calls"]) == (0, 1)


def test_longer_import_takes_the_place_of_the_damaged_turn(host):
    imported(host, COMMAND)
    damage(host, "2>/dev/null")
    imported(host, COMMAND, "date")
    assert [[c.args["command"] for c in turn.calls] for turn in stored(host)] == [[COMMAND, "date"]]


def advice(host):
    checks = json.loads(host.shell("doctor", "--json")[1])["checks"]
    return [check["fix"] for check in checks if check["part"] == "masking"]


@pytest.mark.parametrize(("text", "is_advised"), [("2>/dev/null", True), ("absent", False)])
def test_doctor_advises_an_import_while_one_could_mend_something(host, text, is_advised):
    imported(host, COMMAND)
    damage(host, text)
    assert bool(advice(host)) == is_advised
    imported(host, COMMAND)
    assert advice(host) == []
