import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kata.importers.chat import seconds, turns_of
from kata.model.errors import InvalidError


def asks(*calls):
    entries = [{"id": i, "function": {"name": n, "arguments": json.dumps(a)}} for i, n, a in calls]
    return {"role": "assistant", "tool_calls": entries}


def answers(call, content):
    return {"role": "tool", "tool_call_id": call, "content": content}


def test_turn_holds_its_calls_in_the_models_order_with_their_results():
    messages = [
        {"role": "user", "content": [{"type": "text", "text": "Go"}]},
        asks(("a", "one", {"x": 1}), ("b", "two", {})),
        answers("b", "Error: no"),
        answers("a", "fine"),
        asks(("a", "unanswered", {})),
        {"role": "user", "content": "Thanks"},
    ]
    first, second = turns_of("c", messages)
    assert [(c.tool, c.result, c.ok) for c in first.calls] == [
        ("one", "fine", True),
        ("two", "Error: no", False),
        ("unanswered", "", False),
    ]
    assert (first.message, first.requests, second.calls) == ("Go", 3, ())


@pytest.mark.parametrize("batched", [False, True])
def test_call_through_the_bridge_is_read_as_the_real_tool(batched):
    inner = {"name": "mcp_x", "arguments": {"q": 1}}
    bridge = asks(("a", "tool_call", {"calls": [inner]} if batched else inner))
    (call,) = turns_of("c", [bridge, answers("a", "ok")])[0].calls
    assert (call.tool, call.args) == ("mcp_x", {"q": 1})


@pytest.mark.parametrize("stamp", [1.7e9, "1700000000", 1.7e12, "2023-11-14T22:13:20Z"])
def test_time_is_read_however_it_is_written(stamp):
    assert seconds(stamp) == 1.7e9


WORDS = "role user assistant tool tool_calls function name arguments id content timestamp calls"
KEYS = st.sampled_from([*WORDS.split(), "tool_call", "tool_call_id", "type", "text"])
JUNK = st.recursive(
    st.none() | st.floats() | st.integers() | KEYS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=12,
)
MESSAGES = st.fixed_dictionaries(
    {"role": st.sampled_from(["user", "assistant", "tool"])},
    optional={"content": JUNK, "timestamp": JUNK, "tool_calls": JUNK | st.just([{"name": "t"}])},
)


@given(st.lists(MESSAGES | JUNK, max_size=5))
def test_any_messages_give_turns_or_name_the_field(messages):
    try:
        assert all(isinstance(turn.message, str) for turn in turns_of("c", messages))
    except InvalidError as error:
        assert str(error).startswith("messages[")
