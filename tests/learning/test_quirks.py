from dataclasses import replace

import pytest
from lessons import FACT, python_quirk, ran, turns

from kata.learning.quirks import facts
from kata.model.spec import Rules

TOPICS = ("auth", "cache", "retry")


def learned(make, *more):
    return [fact.text for fact in facts(turns(*map(make, TOPICS), *more), Rules())]


def corrected(tool, wrong, right, error="no"):
    def make(topic):
        def filled(args):
            return {k: v.format(topic) if isinstance(v, str) else v for k, v in args.items()}

        failed = (tool, filled(wrong), {"error": error.format(topic)})
        return "Go", [failed, (tool, filled(right), {"done": True})]

    return make


def command(wrong, right):
    return corrected("terminal", {"command": wrong}, {"command": right}, "{} broke")


def test_same_correction_in_three_conversations_is_a_fact():
    assert learned(python_quirk) == [FACT]


def test_same_correction_in_one_conversation_is_none():
    chat = [replace(turn, conversation="one") for turn in turns(*map(python_quirk, TOPICS))]
    assert facts(chat, Rules()) == []


@pytest.mark.parametrize(
    ("wrong", "right", "says"),
    [
        ({"id": "{}"}, {"id": "#{}"}, '`id` starts with `#`; without that the call fails ("no")'),
        ({"f": "{}"}, {"f": "{}.md"}, '`f` ends with `.md`; without that the call fails ("no")'),
        ({"as": "xml"}, {"as": "json"}, '`as="xml"` fails ("no"); `as="json"` works'),
        ({}, {"wait": 600}, 'a call without `wait` fails ("no"); it works with `wait=600`'),
        ({"page": "{}"}, {}, 'a call with `page` fails ("no"); it works without'),
    ],
)
def test_correction_of_an_argument_is_stated_without_the_values_that_vary(wrong, right, says):
    assert learned(corrected("shop", wrong, right)) == [f"In the shop tool, {says}."]


@pytest.mark.parametrize(
    ("wrong", "right", "says"),
    [
        ("chrome {}", "chrome --headless {}", "`chrome` fails; `chrome --headless`"),
        ("pytest {}", "uv run pytest {}", "`pytest` fails; `uv run pytest`"),
        ("ls --color {}", "ls {}", "`ls --color` fails; `ls`"),
        ("git log {}", "git log {} --", "`git log …` fails; `git log … --`"),
        ("cd {} && pip list", "cd {} && pip3 list", "`pip` fails; `pip3`"),
    ],
)
def test_correction_of_a_command_names_its_program(wrong, right, says):
    assert learned(command(wrong, right)) == [
        f"In the terminal tool, the command {says} works in its place."
    ]


@pytest.mark.parametrize(
    "make",
    [
        corrected("shop", {"to": "jon@example.com"}, {"to": "john@example.com"}),
        corrected("shop", {"name": "Jon"}, {"name": "John"}),
        corrected("shop", {"line": "l1001"}, {"line": "l1002"}),
        corrected("shop", {"q": "{} old"}, {"q": "new {}"}),
        command("mail jon@example.com", "mail john@example.com"),
        command("cat {}", "cat {}"),
        command("rm -r /", "rm -rf /"),
    ],
    ids=range(7),
)
def test_personal_values_retries_and_destructive_corrections_are_no_facts(make):
    assert learned(make) == []


def test_form_that_works_elsewhere_is_no_quirk():
    assert learned(python_quirk, ("Go", [ran("python other.py")])) == []


def test_correction_after_a_change_to_the_machine_is_no_quirk():
    def make(topic, between):
        message, (failed, worked) = python_quirk(topic)
        return message, [failed, ran(between), worked]

    assert learned(lambda topic: make(topic, "ls")) == [FACT]
    assert learned(lambda topic: make(topic, "apt install python3")) == []
