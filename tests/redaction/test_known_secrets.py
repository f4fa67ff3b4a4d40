import json

import pytest
from routines import chat_record, kata_file, shell

PASSWORD = "Harbor" + "Otter42"
SHOWN = ("terminal", {"command": f"echo DB_PASSWORD={PASSWORD}"})
BARE = ("terminal", {"command": f"echo reports {PASSWORD}"})


def is_masked(host):
    stored = host.stored_bytes()
    return PASSWORD.encode() not in stored and b"reports [REDACTED:secret]" in stored


@pytest.mark.parametrize("later", ["first", "second"])
def test_password_that_one_turn_showed_is_masked_where_a_later_one_uses_it_bare(host, later):
    host.converse("Find the login", [SHOWN], session="first")
    host.converse("Connect", [BARE], session=later)
    assert is_masked(host)


def test_it_is_masked_in_a_run_that_is_given_it(host):
    host.give(kata_file("say", shell("echo reports ", {"input": "text"}), inputs=["text"]))
    host.converse("Find the login", [SHOWN])
    assert host.use("say", text=PASSWORD)["status"] == "ok"
    assert is_masked(host)


def test_it_is_masked_in_a_session_that_another_process_began(host):
    earlier = chat_record("one", "Find the login", [(*SHOWN, "")])["messages"]
    ids = {"session_id": "one", "turn_id": "2"}
    host.fire("pre_llm_call", user_message="Connect", conversation_history=earlier, **ids)
    host.call(*BARE, **ids)
    host.fire("on_session_end", **ids)
    assert is_masked(host)


@pytest.mark.parametrize("calls", [[[SHOWN, BARE]], [[BARE, SHOWN]], [[SHOWN], [BARE]]])
def test_it_is_masked_throughout_an_import(host, calls):
    records = [
        {"messages": [m for c in own for m in chat_record("", "Go", [(*c, "")])["messages"]]}
        for own in calls
    ]
    (path := host.folder / "history.json").write_text(json.dumps(records))
    host.kata("import", path)
    assert is_masked(host)


def test_password_that_is_an_ordinary_word_stays_a_word_in_later_turns(host):
    host.converse("Find the login", [("terminal", {"command": "echo DB_PASSWORD=postgres"})])
    host.converse("Is it up?", [("terminal", {"command": "echo restart postgres"})])
    assert [text in host.stored_bytes() for text in (b"=postgres", b"restart postgres")] == [
        False,
        True,
    ]


@pytest.mark.parametrize(
    ("first", "word"),
    [
        ("unset GITHUB_TOKEN 2>/dev/null", "2>/dev/null"),
        ("Password: uninitialized", "uninitialized"),
        ("passwd user1x", "user1x"),
        ("secret: my-app-certificate", "my-app-certificate"),
        ("token: gpt4o-mini", "gpt4o-mini"),
    ],
)
def test_weak_guess_at_a_secret_spoils_no_later_turn(host, first, word):
    host.converse("Set it up", [("terminal", {"command": f"echo '{first}'"})])
    host.converse("Go on", [("terminal", {"command": f"echo later {word}"})])
    assert f"echo later {word}".encode() in host.stored_bytes()


def test_stated_password_of_letters_and_a_digit_is_masked_in_a_later_turn(host):
    host.converse("My password is hunter2x", [])
    host.converse("Connect", [("terminal", {"command": "echo reports hunter2x"})])
    assert b"hunter2x" not in host.stored_bytes()
