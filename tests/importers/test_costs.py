"""What Hermes recorded of a session's requests, tokens and price."""

import pytest
from ticks import HOUR, SILENT, START, exported, sh, write

from kata.events.prompts import ISSUED
from kata.importers import conversations

COUNTS = {"api_call_count": 2, "input_tokens": 300, "cache_read_tokens": 600, "output_tokens": 100}
NONE_COUNTED = {"api_call_count": 0, "input_tokens": 0}


def imported(tmp_path, *records):
    path = write(tmp_path / "history.jsonl", [{**r, "parent_session_id": None} for r in records])
    return [turn for (turn,) in conversations.from_file(path, 0, pytest.fail)]


def issued_by_kata(at, reply):
    record = exported(at, sh("df"), reply)
    record["messages"][1]["tool_calls"][0]["id"] = f"{ISSUED}1"
    record["messages"][2]["tool_call_id"] = f"{ISSUED}1"
    return record


def test_a_tick_that_was_handed_over_is_not_imported_as_answered(tmp_path):
    answered = issued_by_kata(START, SILENT) | NONE_COUNTED
    handed_over = issued_by_kata(START + HOUR, "The disk is full.") | COUNTS
    ticks = [turn.tick for turn in imported(tmp_path, answered, handed_over)]
    assert [(tick.issued, tick.answered) for tick in ticks] == [(1, True), (1, False)]


def test_a_bare_reply_is_a_katas_only_where_earlier_requests_were_counted(tmp_path):
    counts = [NONE_COUNTED, COUNTS, NONE_COUNTED]
    records = [exported(START + n * HOUR, "Stand up.") | own for n, own in enumerate(counts)]
    newest_first = imported(tmp_path, *reversed(records))
    assert [turn.tick.answered for turn in newest_first] == [True, False, False]


@pytest.mark.parametrize(
    ("recorded", "dollars"),
    [
        ({"estimated_cost_usd": 0.02, "cost_status": "estimated"}, 0.02),
        ({"estimated_cost_usd": 0.02, "actual_cost_usd": 0.03}, 0.03),
        ({"estimated_cost_usd": 0.0, "cost_status": "included"}, 0.0),
        ({"estimated_cost_usd": 0.0, "cost_status": "unknown"}, None),
        ({"estimated_cost_usd": "free"}, None),
        ({}, None),
    ],
)
def test_a_tick_has_the_price_that_hermes_knew(tmp_path, recorded, dollars):
    (turn,) = imported(tmp_path, exported(START, sh("df")) | COUNTS | recorded)
    assert (turn.tick.dollars, turn.tick.tokens, turn.tick.cache_read_tokens) == (
        dollars,
        1000,
        600,
    )


def test_a_chats_tokens_are_shared_among_its_requests(tmp_path):
    (turn,) = imported(tmp_path, exported(START, sh("df")) | COUNTS | {"id": "chat"})
    assert [call.tokens for call in turn.calls] == [500]
