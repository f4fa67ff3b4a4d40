"""A floor for savings, on a seeded history of routines among one-off work."""

import random

import pytest
from histories import call, pull_requests, sh, todo, turn
from mined import proposals

from kata.miner.backtest import replay

GLANCES = ("pwd", "ls", "date", "whoami", "git log -1", "df -h")


def release(dice, n):
    tests = dice.choice(("pytest -q", "pytest -q", "pytest -q", "python -m pytest"))
    commands = (tests, f"git tag v1.{n}", f"git push origin v1.{n}")
    return turn(*(sh(command, "ok") for command in commands), message=f"Release v1.{n}")


def review(dice, n):
    return pull_requests(*range(10 * n, 10 * n + dice.randint(2, 5)))


def one_off(dice, n):
    def look():
        path = f"file{dice.randrange(500)}"
        return dice.choice((call("read_file", "text", path=path), sh(f"grep -n x{n} {path}", "x")))

    return turn(*(look() for _ in range(dice.randint(1, 5))), message="Help me with this")


def history(dice, numbers):
    for n in numbers:
        make = dice.choice((release, review, lambda _, n: todo(f"user{n}"), one_off, one_off))
        made = make(dice, n)
        calls = list(made.calls)
        if dice.random() < 0.2:
            calls.insert(dice.randrange(len(calls)), sh(dice.choice(GLANCES), "x"))
        yield turn(*calls, message=made.message)


@pytest.mark.parametrize("seed", range(3))
def test_three_katas_save_three_in_ten_of_the_requests_that_call_tools(seed):
    dice = random.Random(seed)
    specs = proposals(history(dice, range(10, 90)))
    report = replay(specs, history(dice, range(100, 200)))
    assert sorted(spec.name for spec in specs) == ["find_todo", "gh_pr_list_and_diff", "release"]
    assert report["percent_of_tool_requests"] >= 30
    assert report["net_tokens"] > 0
