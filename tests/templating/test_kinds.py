from dataclasses import dataclass, replace
from datetime import date

import pytest
from routines import kata_file, shell

from kata.guard.origins import Origin, origins
from kata.model.errors import InvalidError
from kata.model.rule import JobRule
from kata.model.run import StopError
from kata.model.spec import (
    Concatenation,
    Constant,
    Day,
    Expression,
    Input,
    ListOf,
    Paging,
    Reference,
    Rules,
    Shape,
    Spec,
    Step,
)
from kata.templating.codec import spec_from_json, spec_to_json
from kata.templating.describe import describe_step
from kata.templating.kinds import KINDS, Binding, Kind, Scope, bind, describe
from kata.templating.rendering import render
from kata.templating.rewrite import walk
from kata.validator import validate

MARCH_1 = date(2024, 3, 1)


def spec_of(expression):
    return Spec("k", "", (), (Step("t", {"a": expression}),))


def test_every_kind_of_expression_has_its_class():
    own = (kind for kind in Expression.__subclasses__() if kind.__module__.startswith("kata."))
    assert {kind.__name__ for kind in KINDS} == {kind.__name__ for kind in own}


@dataclass(frozen=True)
class Stranger(Expression):
    pass


@pytest.mark.parametrize(
    "use",
    [
        describe,
        lambda e: list(walk(e)),
        lambda e: spec_to_json(spec_of(e)),
        lambda e: render(0, Scope(spec_of(e), {})),
        lambda e: bind(e, ["x"], Binding(Scope(spec_of(e), {}), {})),
    ],
)
def test_unknown_kind_fails_closed(use):
    with pytest.raises(InvalidError, match="Stranger is no kind of expression"):
        use(ListOf((Stranger(),)))


@pytest.mark.parametrize(
    ("syntax", "before", "day", "text"),
    [
        ("text", "notes/", Day(1, "%Y-%m-%d"), "notes/2024-02-29"),
        ("shell", "ls logs/", Day(0, "%Y/%m"), "ls logs/2024/03"),
        ("shell", "echo ", Day(0, "%B %-d, %Y"), "echo 'March 1, 2024'"),
        ("url", "https://example.com/", Day(0, "%Y/%m/%d"), "https://example.com/2024/03/01"),
    ],
)
def test_date_goes_with_the_day_of_the_run(syntax, before, day, text):
    spec = spec_of(expression := Concatenation((Constant(before), day), syntax))
    assert render(0, Scope(spec, {}, MARCH_1))[0].args == {"a": text}
    assert bind(expression, text, Binding(Scope(spec, {}, MARCH_1), {}))


def test_date_is_worded_for_people():
    assert describe(Day(1, "%Y-%m-%d")) == "<yesterday as YYYY-MM-DD>"


def test_place_job_and_measures_survive_the_file():
    first = Step("t", {"a": Day(2, "%Y%m%d")}, paging=Paging("query", "c"), timeout_s=210)
    shape = Shape(Reference(0, ("output",)), "object", ("rates",), True)
    steps = first, replace(first, paging=None, first_page=True, shapes=(shape,))
    spec = Spec(
        "k", "", (), steps, "/srv/notes", JobRule("j", "s", wake_on=("ERROR",), reply="Fine.")
    )
    assert spec_from_json(spec_to_json(spec)) == spec


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"folder": "notes"}, "folder must be a full path"),
        ({"job": {"job": "j"}}, "job.setting is missing"),
        ({"steps": [shell("ls ", {"days_back": 0, "spelling": "%s"})]}, "spelling must be one of"),
    ],
)
def test_bad_place_job_or_date_is_refused_by_name(fields, error):
    document = kata_file("k", shell("ls")) | fields
    del document["kata_format"]
    with pytest.raises(InvalidError, match=error):
        spec_from_json(document)


@dataclass(frozen=True)
class Weekday(Expression):
    is_fixed = True


class WeekdayKind(Kind[Weekday]):
    keys = ("weekday",)

    def render(self, e, values):
        return f"{values.scope.day:%A}"

    def bind(self, e, value, binding):
        return value == f"{binding.scope.day:%A}"

    def words(self, e):
        return "<the weekday>"

    def to_json(self, e):
        return {"weekday": True}

    def read(self, field, key):
        return Weekday()


def test_a_new_kind_needs_only_its_classes_and_its_row(monkeypatch):
    monkeypatch.setitem(KINDS, Weekday, WeekdayKind())
    spec = spec_of(Concatenation((Constant("notes/"), Weekday())))
    assert spec_from_json(spec_to_json(spec)) == spec
    assert render(0, Scope(spec, {}, MARCH_1))[0].args == {"a": "notes/Friday"}
    assert describe_step(spec, 0).call == 't(a="notes/<the weekday>")'
    assert origins(spec, 0, "a") == {Origin.CONSTANT}
    checks = validate(replace(spec, description="Do."), [], None, Rules(), mined=False)
    assert [check for check in checks if check.status == "fail"] == []


def test_a_value_stays_one_value_in_a_text_that_is_json():
    def rendered(before, after, value):
        spec = spec_of(Concatenation((Constant(before), Input("v"), Constant(after))))
        return render(0, Scope(spec, {"v": value}))[0].args["a"]

    assert rendered('{"text": "', '"}', 'say "hi"') == r'{"text": "say \"hi\""}'
    assert rendered('He said: "', '"', 'say "hi"') == 'He said: "say "hi""'
    with pytest.raises(StopError, match="it would change the JSON around it"):
        rendered('{"size": ', "}", '1, "admin": true')
