"""Kata's calls leave the history in every API, and the model's own stay as they are."""

import json

import pytest

from kata.host.handover import folded

ARGS = {"command": "cat queue"}


def chat(call_id, result):
    call = {"id": call_id, "function": {"name": "terminal", "arguments": json.dumps(ARGS)}}
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call_id, "content": result},
    ]


def anthropic(call_id, result):
    call = {"type": "tool_use", "id": call_id, "name": "terminal", "input": ARGS}
    answer = {"type": "tool_result", "tool_use_id": call_id, "content": result}
    return [{"role": "assistant", "content": [call]}, {"role": "user", "content": [answer]}]


def responses(call_id, result):
    call = {"call_id": call_id, "name": "terminal", "arguments": json.dumps(ARGS)}
    return [
        {"type": "function_call", **call},
        {"type": "function_call_output", "call_id": call_id, "output": result},
    ]


def bedrock(call_id, result):
    call = {"toolUse": {"toolUseId": call_id, "name": "terminal", "input": ARGS}}
    answer = {"toolResult": {"toolUseId": call_id, "content": [{"text": result}]}}
    return [{"role": "assistant", "content": [call]}, {"role": "user", "content": [answer]}]


@pytest.mark.parametrize(
    ("key", "block", "exchange"),
    [
        ("messages", {"type": "text"}, chat),
        ("messages", {"type": "text"}, anthropic),
        ("input", {"type": "input_text"}, responses),
        ("messages", {}, bedrock),
    ],
)
def test_katas_calls_join_the_users_message(key, block, exchange):
    asked = {"role": "user", "content": [{**block, "text": "Poll."}]}
    katas, models = exchange("call_kata_1", "two lamps"), exchange("abcDEF123", "more")
    (first,) = folded({key: [asked, *katas]}, "Owed.")[key]
    words, added = first["content"]
    assert (words, added) == (asked["content"][0], {**block, "text": added["text"]})
    assert added["text"].startswith("Owed.")
    assert 'Call: terminal {"command": "cat queue"}\nResult:\ntwo lamps\n</' in added["text"]
    assert folded({key: [asked, *katas, *models]}, "Owed.")[key] == [first, *models]
    assert folded({key: [asked, *models]}) == {key: [asked, *models]}
