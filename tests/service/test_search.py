import json

import pytest
from lessons import history_file, ran
from routines import find_todo

CALLS = [ran("ls"), ran("date")]


def given(host, **messages):
    requests = {name: (message, CALLS) for name, message in messages.items()}
    host.kata("import", history_file(host.home.parent, requests))


def found(host, *words):
    return [(turn["conversation"], turn["match"]) for turn in host.kata("search", *words)["turns"]]


def test_closer_matches_come_first_and_single_terms_only_as_a_last_resort(host):
    far = "Rotate it " + "again and " * 30 + "with the key"
    given(host, a="Rotate keys", b="Which key to rotate?", c=far, d="Rotate the picture")
    ladder = [("a", "phrase"), ("b", "proximity"), ("c", "terms")]
    assert found(host, "rotate", "keys", "--limit", 5) == ladder
    assert found(host, "picture frame") == [("d", "some_terms")]
    assert found(host, "nothing") == []


def test_there_are_three_results_and_at_most_five(host):
    given(host, **dict.fromkeys("abcdefg", "Rotate"))
    limits = ([], ["--limit", 1], ["--limit", 99])
    assert [len(found(host, "rotate", *limit)) for limit in limits] == [3, 1, 5]


def test_conversation_appears_once_with_a_turn_that_learn_takes(host):
    host.converse("I want the invoice notes", [], session="chat")
    host.converse("Those on tax", find_todo("tax"), session="chat")
    host.converse("Thanks for the invoice notes", [], session="chat")
    (turn,) = host.kata("search", "invoice")["turns"]
    assert (turn["turn"], turn["message"]) == (2, "I want the invoice notes")
    assert "Turn 2 in chat, " in host.shell("search", "my notes.md")[1]
    assert host.kata("learn", turn["turn"])["tools"] == turn["tools"]


def test_current_lineage_is_left_out_in_chat_and_in_the_agents_shell(host, monkeypatch):
    for session in ("earlier", "now"):
        host.converse("Find the tax TODO", find_todo("tax"), session=session)
    assert [name for name, _ in found(host, "tax")] == ["now", "earlier"]
    in_chat = json.loads(host.chat("search tax --json"))["turns"]
    assert [turn["conversation"] for turn in in_chat] == ["earlier"]
    monkeypatch.setenv("HERMES_SESSION_ID", "earlier")
    assert found(host, "tax") == [("now", "phrase")]


def test_kata_is_found_by_its_name_or_its_requests_until_it_is_rejected(host):
    (kata,) = host.teach()
    for words in (kata["name"], "find the cache TODO"):
        assert [one["id"] for one in host.kata("search", words)["katas"]] == [kata["id"]]
    host.kata("reject", kata["id"])
    assert host.kata("search", kata["name"])["katas"] == []


@pytest.mark.parametrize(
    "words",
    ['"rotate', "rotate*", "NEAR(rotate", "words:rotate", "rotate NOT keys", "'; rotate\0\ud800--"],
    ids=range(6),
)
def test_words_stay_text(host, words):
    given(host, a="Rotate keys")
    assert [name for name, _ in found(host, words)] == ["a"]


def test_search_without_a_word_says_what_to_do(host):
    assert host.error("search", "*?").startswith("There is no word to search for.")


def test_script_without_spaces_is_found(host):
    given(host, a="请部署预览分支", b="今天天气")
    assert found(host, "预览") == [("a", "phrase")]


def test_forgotten_conversation_leaves_the_index_and_the_file(host):
    given(host, a="Rotate the zanzibar key", b="Rotate it")
    assert found(host, "zanzibar") == [("a", "phrase")]
    host.kata("forget", "a")
    assert b"anzibar" not in host.stored_bytes()
    assert found(host, "rotate") == [("b", "phrase")]
