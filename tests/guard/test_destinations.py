import pytest
from routines import kata_file, shell

from kata.guard.chain import Guard, Surroundings
from kata.guard.policy import load_policy
from kata.templating.codec import spec_from_json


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
    step = {**shell(f"mkdir -p {before}", {"input": "name"}), "folders": [recorded]}
    document = kata_file("make", step, inputs=["name"])
    del document["kata_format"]
    guard = Guard(spec_from_json(document), load_policy("balanced", ()), Surroundings())
    assert [ruling.verdict for _, ruling in guard.preflight({"name": value})] == [verdict]
