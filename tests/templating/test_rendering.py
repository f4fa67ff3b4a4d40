import subprocess

import pytest
from histories import call
from hypothesis import given
from hypothesis import strategies as st

from kata.executor import Executor
from kata.model.run import Flow, Reply, Status, StopError
from kata.model.spec import (
    Concatenation,
    Constant,
    Input,
    Item,
    ListOf,
    ObjectOf,
    Parameter,
    Reference,
    Select,
    Spec,
    Step,
)
from kata.templating.kinds import Scope
from kata.templating.matching import match
from kata.templating.rendering import preview, render
from kata.templating.rewrite import rewritten


def text(*parts, syntax="text"):
    return Concatenation(tuple(Constant(p) if isinstance(p, str) else p for p in parts), syntax)


def command(*parts):
    return Step("terminal", {"command": text(*parts, syntax="shell")})


def spec_of(*steps, **inputs):
    return Spec("k", "", tuple(Parameter(n, {"type": t}, "") for n, t in inputs.items()), steps)


FILE = Reference(0, ("matches", 0, "path"))
COUNT = spec_of(Step("find", {}), command("grep -c ", Input("word"), " ", FILE), word="string")


def second_step(spec, inputs, result):
    scope = Scope(spec, inputs)
    scope.add(0, result)
    return render(1, scope)


@pytest.mark.parametrize("value", ["eggs & bacon", "it's", 'He said "hi"', "$(date)", "Zoë"])
@pytest.mark.parametrize("quote", ["", "'", '"'])
def test_a_value_reaches_a_command_as_one_unchanged_argument(value, quote):
    spec = spec_of(command(f"printf '[%s]' {quote}", Input("v"), quote), v="string")
    (action,) = render(0, Scope(spec, {"v": value}))
    done = subprocess.run(["sh", "-c", action.args["command"]], capture_output=True, check=True)
    assert done.stdout.decode() == f"[{value}]"


def test_an_action_says_where_each_value_came_from():
    (action,) = second_step(COUNT, {"word": "x"}, '{"matches": [{"path": "a b"}]}')
    assert action.args == {"command": "grep -c x 'a b'"}
    assert action.flows == (Flow("command", "x", input="word"), Flow("command", "a b", step=0))


@pytest.mark.parametrize(
    ("result", "reason"),
    [
        ('{"matches": []}', "<step 1.matches.0.path>: the list has 0 items"),
        ("plain text", "there is no field 'matches'"),
        ('{"matches": [{"path": {}}]}', "is of type object, not text"),
        ('{"matches": [{"path": "--help"}]}', "it would be read as an option"),
    ],
)
def test_a_result_that_does_not_serve_is_unexpected(result, reason):
    with pytest.raises(StopError) as stop:
        second_step(COUNT, {"word": "x"}, result)
    assert (stop.value.status, stop.value.reason[-len(reason) :]) == (Status.UNEXPECTED, reason)


def test_an_input_that_is_unsafe_in_a_later_step_stops_the_first():
    issued = []
    run = Executor(issued.append).run(COUNT, {"word": "--help"})
    assert (run.status, issued) == (Status.BAD_INPUT, [])


def test_a_preview_has_placeholders_for_what_is_not_yet_known():
    assert [(one.action.args, one.exact) for one in preview(COUNT, {"word": "x"})] == [
        ({}, True),
        ({"command": "grep -c x '<step 1.matches.0.path>'"}, False),
    ]
    assert "{word}" in preview(COUNT, None)[1].action.args["command"]


def test_a_place_that_takes_only_a_number_can_be_previewed():
    spec = spec_of(Step("size", {}), command("head -", Reference(0, ("n",)), " a.txt"))
    assert [one.exact for one in preview(spec, {})] == [True, False]


def test_a_value_cannot_climb_out_of_a_url_s_path():
    spec = spec_of(
        Step("get", {"url": text("https://a.example/", Input("v"), syntax="url")}), v="string"
    )
    with pytest.raises(StopError, match="would change the URL's path"):
        preview(spec, {"v": ".."})


def test_a_selection_that_fits_several_items_stops_the_run():
    spec = spec_of(
        Step("list", {}), Step("use", {"id": Reference(0, (Select(("n",), "v"), "id"))}), v="string"
    )
    with pytest.raises(StopError, match="2 different items have the n 'a'"):
        second_step(spec, {"v": "a"}, '[{"n": "a", "id": 1}, {"n": "A", "id": 2}]')
    renamed = rewritten(spec, lambda e: Input("w") if e == Input("v") else e)
    assert renamed.steps[1].args["id"].path[0] == Select(("n",), "w")


MIXED = spec_of(
    Step("search", {"pattern": text("TODO(", Input("a"), ")"), "limit": Input("n")}),
    command('git commit -m "', text("Fix ", Input("b")), '"'),
    Step("get", {"url": text("https://a.example/?q=", Input("c"), "&x=1", syntax="url")}),
    Step("post", {"body": ObjectOf((("to", ListOf((Item(),))),))}, each=Input("many"), cap=5),
    a="string",
    n="integer",
    b="string",
    c="string",
    many="array",
)
TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=8).filter(
    lambda value: value not in (".", "..")
)


@given(
    st.fixed_dictionaries(
        {
            "a": TEXT,
            "n": st.integers(),
            "b": TEXT,
            "c": TEXT,
            "many": st.lists(TEXT, max_size=5, unique=True),
        }
    )
)
def test_render_then_match_gives_back_the_inputs(inputs):
    calls = []

    def record(action):
        calls.append(call(action.tool, "ok", **action.args))
        return Reply("ok")

    assert Executor(record).run(MIXED, inputs).succeeded
    assert match(MIXED, calls) == inputs
    assert match(MIXED, [*calls, call("more")]) is None
