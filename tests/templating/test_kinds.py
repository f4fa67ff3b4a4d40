from dataclasses import dataclass, replace
from datetime import date
from typing import get_args

import pytest
from kata.model.duty import Duty
from routines import kata_file, shell

from kata.model.errors import InvalidError
from kata.model.spec import (
    Concatenation,
    Constant,
    Day,
    Expression,
    ListOf,
    Paging,
    Reference,
    Shape,
    Spec,
    Step,
)
from kata.templating.codec import spec_from_json, spec_to_json
from kata.templating.kinds import KINDS, Binding, Scope, bind, describe
from kata.templating.rendering import render
from kata.templating.rewrite import walk

MARCH_1 = date(2024, 3, 1)


def spec_of(expression):
    return Spec("k", "", (), (Step("t", {"a": expression}),))


def test_every_kind_of_expression_has_its_class():
    assert set(KINDS) == set(get_args(Expression))


@dataclass(frozen=True)
class Stranger:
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
    spec = Spec("k", "", (), steps, "/srv/notes", Duty("j", "s", ("ERROR",), "Fine.", True))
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
