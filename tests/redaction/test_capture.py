import json

import pytest

from kata.events.reading import captured
from kata.model.history import Tick, Turn
from kata.redaction.capture import CUT, TEXT_CHARS, kept_result, kept_text, schema_digest
from kata.redaction.known_secrets import Secrets

TOKEN = "ghp_" + "a1B2" * 9


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


def test_huge_result_is_cut_with_a_mark():
    call = captured("1", "t", {}, "x" * 50_000_000, "r")
    assert call.result == "x" * TEXT_CHARS + CUT


@pytest.mark.parametrize("after", [0, 100_000])
def test_secret_that_straddles_the_cut_leaves_no_piece(after):
    text = "x " * 490 + TOKEN + " " + "y" * after
    assert "a1B2" not in kept_text(text, 1000)


@pytest.mark.parametrize(
    "args",
    [{"a": nested(10_000)}, {"a": float("nan")}, {"a": "x" * 300_000}, {"a": object()}, "ls", [1]],
    ids=["deep", "nan", "long", "object", "text", "list"],
)
def test_call_whose_arguments_cannot_be_kept_whole_is_never_mined(args):
    call = captured("1", "t", args, "fine", "r")
    assert call.ok is False
    assert len(json.dumps(call.args, allow_nan=False)) < TEXT_CHARS + 100


def test_schema_digest_ignores_prose_but_not_an_argument_named_description():
    def schema(prose, **properties):
        return {
            "description": prose,
            "parameters": {"description": prose, "properties": properties},
        }

    assert schema_digest(schema("old")) == schema_digest(schema("new"))
    assert schema_digest(schema("old")) != schema_digest(
        schema("old", description={"type": "string"})
    )


def test_fingerprint_follows_the_masked_value_and_nothing_else():
    first, same, other = (
        kept_result(f"disk {disk}%\npassword: {word}")
        for disk, word in ((41, "gültig"), (42, "gültig"), (41, "abgelaufen"))
    )
    assert first.text == other.text == "disk 41%\npassword: [REDACTED:password]"
    assert first.masked == same.masked != other.masked
    assert len(first.masked) == 4


@pytest.mark.parametrize("state", ["valid", "expired", "Locked"])
def test_state_of_a_password_is_not_masked(state):
    assert kept_result(f"password: {state}") == (f"password: {state}", None)


def test_live_result_equals_the_recorded_one_and_only_a_tick_keeps_the_fingerprint():
    result = "password: HarborOtter42\nsigned in with HarborOtter42"
    secrets, call = Secrets(), captured("1", "t", {}, result, "r")
    secrets.note_call(call, {}, result)
    [of_tick] = secrets.scrubbed_turn(Turn("", "c", "", (call,), tick=Tick("job"))).calls
    [of_chat] = secrets.scrubbed_turn(Turn("", "c", "", (call,))).calls
    assert "Harbor" not in of_tick.result
    assert Secrets().kept(result) == (of_tick.result, of_tick.masked)
    assert (of_chat.result, of_chat.masked) == (of_tick.result, None)
