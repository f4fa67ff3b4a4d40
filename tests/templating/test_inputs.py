import re

import pytest

from kata.model.run import Status, StopError
from kata.model.spec import Parameter, Spec
from kata.templating.inputs import checked_inputs, input_schema, sample_inputs

LEG = {"type": "object", "properties": {"to": {"type": "string"}}, "required": ["to"]}
SPEC = Spec(
    "trip",
    "",
    (
        Parameter("seats", {"type": "integer"}, "How many."),
        Parameter("zip", {"type": "string"}, "", required=False),
        Parameter("fast", {"type": "boolean"}, "", required=False),
        Parameter("legs", {"type": "array", "items": LEG, "maxItems": 2}, "", required=False),
    ),
    (),
)


def test_inputs_are_taken_as_models_and_people_type_them():
    typed = {"seats": "3", "zip": 85025, "fast": "True", "legs": '[{"to": 7}]'}
    assert checked_inputs(SPEC, typed) == {
        "seats": 3,
        "zip": "85025",
        "fast": True,
        "legs": [{"to": "7"}],
    }
    assert checked_inputs(SPEC, {"seats": 3.0, "zip": None}) == {"seats": 3}


@pytest.mark.parametrize(("typed", "meant"), [("No", False), (" yes", True), (0, False)])
def test_a_switch_is_taken_as_people_type_it(typed, meant):
    assert checked_inputs(SPEC, {"seats": 1, "fast": typed})["fast"] is meant


@pytest.mark.parametrize(
    ("inputs", "reason"),
    [
        ({"seats": 1, "fast": "maybe"}, "fast must be of type boolean, not 'maybe'"),
        ({}, "the input seats is missing"),
        ([], "must be an object"),
        ({"seats": True}, "seats must be of type integer, not boolean"),
        ({"seats": "NaN"}, "seats must be of type integer, not number"),
        ({"seats": 1, "seat": 2}, "there is no input 'seat'; this kata takes seats, zip"),
        ({"seats": 1, "legs": [{}]}, "legs[0].to is missing"),
        ({"seats": 1, "legs": [{"to": "a"}] * 3}, "legs has 3 items; the most is 2"),
        ({"seats": 1, "legs": "[" * 10_000}, "legs must be of type array"),
    ],
)
def test_a_bad_input_is_named(inputs, reason):
    with pytest.raises(StopError, match=re.escape(reason)) as stop:
        checked_inputs(SPEC, inputs)
    assert stop.value.status is Status.BAD_INPUT


def test_the_schema_and_the_sample_hold_the_required_inputs():
    schema = input_schema(SPEC)
    assert schema["properties"]["seats"] == {"type": "integer", "description": "How many."}
    assert (schema["required"], sample_inputs(SPEC)) == (["seats"], {"seats": 1})
