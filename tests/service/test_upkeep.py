import pytest
from routines import TOPICS, kata_file, shell, step

from kata.service.lessons import upkeep

DAY = 86_400
FILES = [f"src/{name}" for name in list(TOPICS.values())[:3]]


@pytest.fixture
def broken(host):
    """A kata whose second step has an option that `wc` lacks."""
    file = {"input": "file"}
    steps = step("read_file", path=file), shell("wc --rows ", file)
    host.give(kata_file("size", *steps, inputs=["file"]))


def rescue(host, file, *commands):
    by_hand = [("terminal", {"command": command.format(file)}) for command in commands]
    host.converse(f"How long is {file}?", [("kata_size", {"file": file}), *by_hand])
    return next(kata for kata in host.kata("list")["katas"] if kata["name"] == "size")


def test_finishing_by_hand_alike_becomes_a_version_that_waits_and_then_works(host, broken):
    states = [rescue(host, file, "wc -l {}") for file in FILES]
    assert [(kata["status"], kata["pending"]) for kata in states] == [
        ("active", None),
        ("active", None),
        ("suspended", 2),
    ]
    host.settle()
    assert "size is suspended, and has a revised version" in host.told()
    assert host.approve("size")["description"] == "Do the size routine."
    report = host.use("size", file="src/my notes.md")
    assert report["steps"][1]["result"]["output"] == "5 src/my notes.md"


def test_input_that_was_the_same_in_every_failure_stays_an_input(host, broken):
    for _ in range(3):
        host.converse(
            "Size?",
            [("kata_size", {"file": FILES[0]}), ("terminal", {"command": f"wc -l {FILES[0]}"})],
        )
    host.kata("list")
    host.approve("size")
    assert host.use("size", file=FILES[1])["steps"][1]["result"]["output"] == "3 src/store.py"


def test_finishing_in_different_ways_revises_nothing(host, broken):
    ways = ("wc -l {}", "grep -c . {}", "wc -l {}")
    states = [rescue(host, file, way) for file, way in zip(FILES, ways, strict=True)]
    assert states[-1]["pending"] is None


def test_only_looking_into_a_failed_write_revises_nothing(host):
    file = {"input": "file"}
    steps = step("read_file", path=file), shell("cp ", file, " missing/copy")
    host.give(kata_file("size", *steps, inputs=["file"]))
    states = [rescue(host, file, "ls -l {}") for file in FILES]
    assert (states[-1]["status"], states[-1]["pending"]) == ("suspended", None)


def test_rejected_revision_is_not_offered_again(host, broken):
    for file in FILES:
        rescue(host, file, "wc -l {}")
    host.kata("reject", "size")
    host.kata("mine")
    assert host.kata("list")["katas"][0]["pending"] is None


def pass_time(host, days, requests):
    for _ in range(requests // 10):
        host.converse("Look", [("read_file", {"path": FILES[0]})] * 9)
    profile = host.runtime.profile
    profile.clock = lambda now=profile.clock: now() + days * DAY
    host.kata("mine")
    host.settle()
    return upkeep.retirements(profile)


@pytest.mark.parametrize(("days", "requests"), [(13, 100), (14, 90)])
def test_kata_is_not_judged_before_a_fair_trial(host, broken, days, requests):
    assert pass_time(host, days, requests) == []


def test_kata_that_costs_more_than_it_saves_is_suggested_for_retirement_once(host, broken):
    cost = 100 * host.kata("review", "size")["schema_tokens"]
    assert pass_time(host, 14, 100) == [{"id": 1, "name": "size", "net_tokens": -cost}]
    said = f"size has cost {cost:,} tokens more than it saved"
    assert said in host.told()
    assert f"{said}. `hermes kata disable 1` retires it." in host.shell("status")[1]
    pass_time(host, 1, 0)
    assert host.told() == ""
    host.kata("disable", "size")
    assert host.kata("status")["retirements"] == []


@pytest.mark.parametrize("is_mined", [True, False])
def test_kata_that_saves_requests_is_kept(host, is_mined):
    if is_mined:
        (kata,) = host.teach()
        host.approve(kata["id"], "as", "kept")
    else:
        host.give(kata_file("kept", shell("pwd"), shell("ls")))
    inputs = dict.fromkeys(host.kata("list")["katas"][0]["inputs"], "auth")
    assert [host.use("kept", **inputs)["status"] for _ in range(3)] == ["ok"] * 3
    assert pass_time(host, 14, 100) == []
