"""A model never does a routine the same way twice. The miner finds the routine, and only that."""

from dataclasses import replace
from itertools import permutations

import pytest
from histories import call, sh, turn
from lessons import history_file, ran
from mined import proposals, steps

from kata.miner.findings import Reason
from kata.miner.mining import mine
from kata.model.spec import Rules

NAMES = ("alder", "birch", "cedar", "damson")
ADD, COMMIT, PUSH = "git add -A", "git commit -m sync", "git push"


def days(message, *ways):
    """A turn for each way, in which a text stands for a command that worked."""
    made = ([sh(one, "ok") if isinstance(one, str) else one for one in way] for way in ways)
    return [turn(*calls, message=message) for calls in made]


def nearest(history):
    found = mine(history, Rules())
    assert [finding.spec.name for finding in found if not finding.held_back] == []
    return found[0].held_back


WHOLE = {
    "chained or apart": (
        days(
            "Sync my notes",
            [f"cd /notes && {ADD} && {COMMIT} && {PUSH}"],
            [sh(one, workdir="/notes") for one in (ADD, COMMIT, PUSH)],
            [one.replace("git", "git -C /notes") + " 2>&1" for one in (ADD, COMMIT, PUSH)],
        ),
        "sync_notes",
        [ADD, COMMIT, PUSH],
    ),
    "glances and failed tries": (
        days(
            "Pack the table",
            ["sort a -o b", "ls -la", "gzip b"],
            ["sort a -o b", sh("gzp b", "not found", 127), "gzip b"],
            ["pwd", "sort a -o b", call("todo", "ok"), "gzip b"],
        ),
        "pack_table",
        ["sort a -o b", "gzip b"],
    ),
    "lookups in any order": (
        days(
            "How is the server?",
            ["df -h", "free -m", "uptime"],
            ["uptime", "df -h", "free -h"],
            ["df -h && free -m", "uptime"],
        ),
        "check_server",
        ["df -h", "free -m", "uptime"],
    ),
    "lookups of one kind in any order": (
        days(
            "Move the cards",
            *([f"board list {one}" for one in way] for way in permutations(("new", "due", "done"))),
        ),
        "board_list",
        ["board list done", "board list due", "board list new"],
    ),
    "tests in other words": (
        days(
            "Deploy it",
            *([test, "make deploy"] for test in ("pytest", "pytest -x", "pytest | tail")),
        ),
        "deploy",
        ["pytest", "make deploy"],
    ),
    "a retry on the way": (
        days("Place the order", *[["git pull", "./order.py", "./order.py 2>&1", "cp o out"]] * 3),
        "place_order",
        ["git pull", "./order.py", "cp o out"],
    ),
    "an action with other options": (
        days("Sync my notes", *([ADD, COMMIT, p] for p in (PUSH, "git push -f", PUSH, PUSH))),
        "sync_notes",
        [ADD, COMMIT, PUSH],
    ),
    "a request with no verb": (
        days("Morning report", *[["./weather.py", "./diary.py"]] * 3),
        "run_morning_report",
        ["./weather.py", "./diary.py"],
    ),
    "no request": (
        days("", *[["python3 fetch.py", "python3 publish.py"]] * 3),
        "fetch_and_publish",
        ["python3 fetch.py", "python3 publish.py"],
    ),
}


@pytest.mark.parametrize("kind", WHOLE)
def test_the_whole_routine_is_the_one_proposal(kind):
    history, name, expected = WHOLE[kind]
    assert [(spec.name, steps(spec)) for spec in proposals(history)] == [(name, expected)]


def test_one_folder_is_the_kata_s_own_and_one_that_varies_is_one_input():
    assert proposals(WHOLE["chained or apart"][0])[0].folder == "/notes"
    history = [turn(sh(f"cd /p/{n} && git pull"), sh(f"make -C /p/{n} install")) for n in NAMES]
    (spec,) = proposals(history)
    assert (spec.folder, [given.name for given in spec.inputs]) == (None, ["folder"])


def test_one_value_is_one_input_with_its_place_and_an_example():
    history = [
        turn(sh(f"mkdir -p out/{n}"), sh(f"cp {n}.csv out/{n}/"), message=f"Archive project {n}")
        for n in NAMES
    ]
    (spec,) = proposals(history)
    assert [(given.name, given.description) for given in spec.inputs] == [
        ("name", 'The name in `mkdir -p out/{name}`, such as "damson".')
    ]


def test_how_a_call_was_given_is_no_input():
    ways = (
        [call("read_file", "text", path="log", offset=n, limit=n), sh("./rotate", timeout=n)]
        for n in (10, 60, 300)
    )
    assert proposals(days("Rotate the log", *ways))[0].inputs == ()


def test_a_date_goes_with_the_day_of_the_run():
    def backup(day):
        calls = (sh(f"{one} db-2027-01-{15 + day}.sql") for one in ("pg_dump -f", "gzip"))
        return turn(*(replace(one, at=1.8e9 + day * 86_400, utc_offset=0) for one in calls))

    (spec,) = proposals(map(backup, range(3)))
    assert steps(spec)[1] == "gzip db-<today as YYYY-MM-DD>.sql"


@pytest.mark.parametrize(
    "again",
    [
        ["cd /opt && python order.py 2>&1"],
        ['python3 /opt/order.py; echo "exit $?"'],
        ["ls /opt", "cat /opt/order.py", "python3 /opt/order.py"],
    ],
)
def test_a_retry_is_no_routine(again):
    history = days("Place the order", *[["python3 /opt/order.py", *again]] * 5)
    assert nearest(history).reason is Reason.RETRY


@pytest.mark.parametrize(
    "tries",
    [
        ["curl -s -d x https://shop.example/order", "curl -v -d x https://shop.example/order"],
        ["make order", "make order 2>&1 | tail -20"],
    ],
)
def test_a_command_run_again_to_see_more_is_a_retry(tries):
    assert nearest(days("Place the order", *[tries] * 5)).reason is Reason.RETRY


@pytest.mark.parametrize(
    "checks",
    [
        ("make test", "make -j 4 test", "make -s test"),
        ("terraform plan", "terraform plan -no-color", "terraform plan -input=false"),
        ("ruff check", "ruff check .", "ruff check -q ."),
    ],
)
def test_a_check_with_other_options_stays_in_its_routine(checks):
    history = days("Deploy it", *([check, "./build", "./deploy"] for check in checks))
    assert list(map(steps, proposals(history))) == [[checks[0], "./build", "./deploy"]]


@pytest.mark.parametrize(
    "habit",
    [
        lambda n: [call("read_file", "a", path=f"{n}.md"), call("read_file", "b", path=f"{n}.txt")],
        lambda n: [call("write_file", {}, path=n, content=n[::-1]), call("read_file", "", path=n)],
        lambda n: [call("patch", {}, path=n, old_string=n[1:], new_string=n[2:]), sh("pytest")],
    ],
)
def test_a_habit_is_no_routine(habit):
    history = [turn(*habit(n), message=f"See to {n}, {n}.md and {n}.txt") for n in NAMES]
    assert nearest(history).reason is Reason.HABIT


@pytest.mark.parametrize(
    "firsts", [(ADD, "git add .", "git add --all"), ("make lint", "mypy .", "npm run check")]
)
def test_a_part_is_not_proposed_without_what_always_came_first(firsts):
    history = days("Ship the work", *([first, COMMIT, PUSH] for first in firsts))
    assert nearest(history).reason is Reason.PART


def test_a_part_does_not_take_the_name_of_the_whole():
    lasts = (PUSH, "git push -f", "git push origin main")
    (spec,) = proposals(days("Sync my notes", *([ADD, COMMIT, last] for last in lasts)))
    assert spec.name == "git_add_and_commit"


def test_a_part_of_a_kata_is_not_proposed_when_its_last_step_changes():
    old, new = (
        days("Check the repo", *[["git status", "git diff", last]] * 3)
        for last in ("wc -l a", "wc -l a b")
    )
    found = proposals([*old, *new], proposals(old))
    assert list(map(steps, found)) == [["git status", "git diff", "wc -l a b"]]


def imported(host, message, *ways):
    requests = {f"day {n}": (message, list(map(ran, way))) for n, way in enumerate(ways)}
    host.kata("import", history_file(host.home.parent, requests))


def test_review_says_where_the_wording_varied(host):
    imported(host, "Deploy it", *([look, "make deploy"] for look in ("ls -l", "ls -a", "ls -l")))
    (kata,) = host.kata("list")["katas"]
    assert [step["notes"] for step in host.kata("review", kata["id"])["steps"]] == [
        ["The agent worded this in several ways: `ls -l`, `ls -a`. This is the commonest."],
        [],
    ]


def test_why_answers_a_request_that_came_again_and_again(host):
    ways = (["ls d", "rm d/a"], ["du d", "mv d/b x"], ["find d", "gzip d/c"], ["ls d", "trash d"])
    imported(host, "Clean up my downloads", *ways)
    assert host.shell("why")[1].splitlines()[:3] == [
        'Asked again and again: "Clean up my downloads"',
        "ls → trash",
        "  In 4 conversations. Not proposed: The agent took other steps each time. Tell it which "
        "steps to take.",
    ]
