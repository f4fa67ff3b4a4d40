import copy
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kata.model.errors import InvalidError
from kata.model.spec import Effect, Rules
from kata.templating.codec import spec_from_json, spec_to_json
from kata.templating.describe import describe_step, links
from kata.validator import validate

ROOMS = {"step": 1, "path": ["output", {"as": "json"}]}
EVERY_CONSTRUCT = {
    "name": "book_rooms",
    "description": "Books rooms.",
    "inputs": [
        {"name": "who", "description": "", "schema": {"type": "string"}, "required": True},
        {"name": "floor", "description": "", "schema": {"type": "integer"}, "required": False},
        {"name": "book", "description": "", "schema": {"type": "boolean"}, "required": False},
    ],
    "steps": [
        {
            "tool": "terminal",
            "args": {"command": {"shell": ["cat ", {"text": [{"input": "who"}, ".json"]}]}},
            "effect": "read",
            "ends": [{"empty": ROOMS["path"]}, {"says": "no rooms", "exit_code": 1}],
        },
        {
            "tool": "look",
            "args": {
                "url": {"url": ["https://x.example/", {"item": ["id"]}]},
                "all": {"constant": True},
            },
            "effect": "unknown",
            "each": ROOMS,
            "cap": 25,
            "until": {"where": ["floor"], "equals": "floor"},
            "hosts": ["x.example"],
        },
        {
            "tool": "book",
            "args": {
                "ids": {"step": 2, "path": [{"each": True}, "id"]},
                "by": {
                    "object": {
                        "desk": {
                            "list": [
                                {"step": 2, "path": [{"where": ["owner"], "equals": "who"}, "desk"]}
                            ]
                        }
                    }
                },
            },
            "effect": "unknown",
            "expects": [{"of": ROOMS, "type": "array", "count": 2}],
            "folders": ["/srv"],
            "when": "book",
        },
    ],
}


def with_value(path, value):
    data = node = copy.deepcopy(EVERY_CONSTRUCT)
    for key in path[:-1]:
        node = node[key]
    node[path[-1]] = value
    return data


def every_path(node, path=()):
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        yield (*path, key)
        if isinstance(child, dict | list):
            yield from every_path(child, (*path, key))


def test_every_construct_survives_a_round_trip():
    assert json.loads(json.dumps(spec_to_json(spec_from_json(EVERY_CONSTRUCT)))) == EVERY_CONSTRUCT


def test_every_construct_is_told_in_plain_words():
    spec = spec_from_json(EVERY_CONSTRUCT)
    assert [
        line
        for i in range(3)
        for text in [describe_step(spec, i)]
        for line in (text.call, *text.notes)
    ] == [
        'terminal(command="cat {who}.json")',
        "Ends with nothing to do if <step 1.output.json()> is empty.",
        'Ends with nothing to do if step 1 exits with code 1 saying "no rooms".',
        'look(url="https://x.example/<item.id>", all=true)',
        "Repeats for each item of <step 1.output.json()>; more than 25 stop the run.",
        "Stops repeating at the first result whose floor is {floor}.",
        "book(ids=<step 2.*.id>, by={desk: [<step 2[owner = {who}].desk>]})",
        "Left out if {book} is false.",
        "Runs only if <step 1.output.json()> has exactly 2 items.",
        "Passes <step 2.*.id> as one list, with a value from every item.",
        "Takes the item whose owner is {who}; none or several stop the run.",
    ]
    assert [(link.step, link.argument, link.input, link.source_step) for link in links(spec)] == [
        (0, "command", "who", None),
        (1, "", None, 0),
        (1, "", "floor", None),
        (1, "url", None, 0),
        (2, "ids", None, 1),
        (2, "by", None, 1),
        (2, "by", "who", None),
    ]


@pytest.mark.parametrize("written", ["1", " 1", 1.0])
@pytest.mark.parametrize(
    "path", [("steps", 1, "cap"), ("steps", 1, "each", "step"), ("inputs", 0, "schema", "maxItems")]
)
def test_a_whole_number_may_be_written_otherwise(path, written):
    as_typed, clean = (spec_from_json(with_value(path, value)) for value in (written, 1))
    assert json.dumps(spec_to_json(as_typed)) == json.dumps(spec_to_json(clean))


def test_a_missing_effect_reads_as_unknown():
    data = {"name": "a", "description": "", "steps": [{"tool": "read_file", "args": {}}]}
    assert spec_from_json(data).effect is Effect.UNKNOWN


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (("name",), "Bad name", "name must be up to 59 small letters"),
        (("steps",), [], "steps must have from 1 to 100 steps"),
        (("inputs", 1, "name"), "who", "inputs has two inputs of one name"),
        (("inputs", 0, "schema", "pattern"), "x", "inputs[0].schema.pattern is not a known field"),
        (("steps", 1, "run"), "x", "steps[1].run is not a known field"),
        (("steps", 1, "cap"), 0, "steps[1].cap must be from 1 to 1000"),
        (("steps", 1, "args", "all"), 3, "steps[1].args.all must be of type object"),
        (
            ("steps", 1, "args", "all"),
            {"step": 2},
            "steps[1].args.all.step must be the number of an earlier",
        ),
        (("steps", 1, "args", "all"), {"input": "x"}, "steps[1].args.all.input names 'x'"),
        (("steps", 1, "args", "all"), {"text": [{"input": "floor"}]}, "names an optional input"),
        (("steps", 1, "args", "all"), {"item": [{"as": "eval"}]}, "item[0].as must be one of"),
        (("steps", 2, "args", "ids"), {"item": []}, "steps[2].args.ids.item is outside a loop"),
        (("steps", 2, "args", "ids"), {"constant": float("nan")}, "such as NaN"),
        (("steps", 2, "when"), "who", "steps[2].when names 'who', which is not of type boolean"),
        (("description",), "x" * 2_000_000, "is longer than 1,000,000 characters"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_wrong_field_is_named(path, value, message):
    with pytest.raises(InvalidError, match=re.escape(message)):
        spec_from_json(with_value(path, value))


def test_deep_nesting_is_refused():
    nested = {"constant": 1}
    for _ in range(10_000):
        nested = {"list": [nested]}
    with pytest.raises(InvalidError, match="nests more than 64 deep"):
        spec_from_json(
            {"name": "a", "description": "", "steps": [{"tool": "t", "args": {"a": nested}}]}
        )


WORDS = st.sampled_from(
    ["step", "path", "input", "item", "who", "as", "text", "shell", "list", "\0\ud800"]
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 3) | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=5,
)


@given(st.sampled_from(list(every_path(EVERY_CONSTRUCT))), JSON)
def test_any_damage_is_refused_or_gives_a_spec_that_can_be_saved_and_checked(path, value):
    try:
        spec = spec_from_json(with_value(path, value))
    except InvalidError:
        return
    assert spec_from_json(spec_to_json(spec)) == spec
    assert len(validate(spec, [], None, Rules(), mined=False)) == 12
