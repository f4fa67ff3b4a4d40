import pytest
from routines import kata_file, shell, step

from kata.guard.chain import Guard, Surroundings
from kata.guard.policy import load_policy
from kata.templating.codec import spec_from_json
from scripts.standin_tools import tool


@pytest.mark.parametrize(
    ("before", "recorded", "value", "verdict"),
    [
        ("reports/", "reports/alpha", "beta", "allow"),
        ("reports/", "reports/alpha", "../elsewhere", "escalate"),
        ("reports/", "reports/2025/alpha", "beta", "escalate"),
        ("", "reports/alpha", "reports/beta", "escalate"),
        ("~/", "~/alpha", "beta", "escalate"),
    ],
)
def test_value_may_name_a_new_folder_only_beside_the_recorded_ones(
    before, recorded, value, verdict
):
    make = {**shell(f"mkdir -p {before}", {"input": "name"}), "folders": [recorded]}
    document = kata_file("make", make, inputs=["name"])
    del document["kata_format"]
    guard = Guard(spec_from_json(document), load_policy("balanced", ()), Surroundings())
    assert [ruling.verdict for _, ruling in guard.preflight({"name": value})] == [verdict]


@pytest.mark.parametrize(
    ("effect", "argument", "value", "asks"),
    [
        ("read", "email", "buyer@new.example", False),
        ("read", "url", "https://buyer@new.example", True),
        ("write", "email", "buyer@new.example", True),
    ],
)
def test_address_that_a_read_looks_up_is_no_new_host(host, effect, argument, value, asks):
    host.tools["look"] = tool("look", lambda **_: "found", argument)
    host.settings["tool_effects"] = {"look": effect}
    host.give(kata_file("who", step("look", **{argument: {"input": "who"}}), inputs=["who"]))
    assert host.kata("run", "who", f"who={value}", "--dry-run")["needs_approval"] is asks
