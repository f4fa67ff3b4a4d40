from dataclasses import replace
from datetime import date

import pytest

from kata.events.days import Dated, common, dated, written
from kata.events.lookups import is_lookup
from kata.events.reading import events_of, folder_after
from kata.model.history import Call
from kata.model.spec import Effect


def sh(command, **args):
    return Call("id", "terminal", {"command": command, **args}, "", True, "r", folder="/home/ann")


def keys(*calls):
    return [event.key for call in calls for event in events_of(call, {})]


@pytest.mark.parametrize(
    ("plain", "other"),
    [
        ([sh("make all")], [sh("make  'all' 2>&1", timeout=30)]),
        ([sh("make all")], [sh("timeout 30s make all")]),
        ([sh("todo list --json")], [sh('todo list --json 2>/dev/null || echo "[]"')]),
        ([sh("todo list | wc -l")], [sh("todo list 2>&1 | wc -l || true")]),
        ([sh("/srv/x.sh now")], [sh("bash /srv/x.sh now")]),
        ([sh("/srv/x.sh")], [sh("cd /srv && ./x.sh")]),
        ([sh("~/x.sh")], [sh("sh $HOME/x.sh")]),
        ([sh("python3 /srv/w.py -1")], [sh("python3 w.py -1", workdir="/srv")]),
        ([sh("cd /srv && git pull")], [sh("git pull", workdir="/srv/")]),
        ([sh("cd notes; git pull")], [sh("git -C /home/ann/notes pull")]),
        ([sh('a "$(b; c)" && d\ne')], [sh('a "$(b; c)"'), sh("d"), sh("e")]),
        ([sh("tail -5 /var/log/x")], [sh("cd /srv && tail -5 /var/log/x")]),
    ],
)
def test_the_manner_of_a_call_is_no_part_of_its_events(plain, other):
    assert keys(*plain) == keys(*other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("cd /a && git pull", "cd /b && git pull"),
        ("cd /a && ./x.sh", "cd /b && ./x.sh"),
        ("cd /a && /opt/deploy.sh", "cd /b && /opt/deploy.sh"),
        ("cd /a && wget https://example.org/x", "cd /b && wget https://example.org/x"),
        ("git push", "git push --force"),
        ("make", "make || rm -r build"),
        ("make", "make || echo failed > log"),
        ("make", "make > log"),
        ("echo '$A'", 'echo "$A"'),
    ],
)
def test_calls_that_do_different_things_differ(one, other):
    assert keys(sh(one)) != keys(sh(other))


@pytest.mark.parametrize(
    ("command", "symbols"),
    [
        ("cd x && git add -A && git commit -m 'a && b'", ["git add", "git commit"]),
        ("cd x", []),
        ("git pull && export A=1 && make && ls", ["git pull", "export | make | ls"]),
        ("V=$(cat v); git tag $V", ["git tag"]),
        ("make; echo $?", ["make"]),
        ("sudo tickets list open | sort", ["tickets list | sort"]),
        ("node bin/claim.js worker", ["claim.js"]),
        ("cd x && for f in *; do wc $f; done", ["wc"]),
        ("cat > a <<E\nb && c\nE", ["cat"]),
        ("echo 'unclosed", ["echo"]),
        ("", [""]),
    ],
)
def test_symbols(command, symbols):
    assert [event.symbol for event in events_of(sh(command), {})] == symbols


def test_each_link_has_its_own_effect():
    events = events_of(sh("git status && tickets list && tickets close 4 && git push"), {})
    assert [event.is_lookup for event in events] == [True, True, False, False]
    assert events[-1].effect is Effect.EXTERNAL


def test_a_file_is_one_file_however_it_is_named():
    read = replace(sh(""), tool="read_file", args={"path": "a.md", "limit": 9})
    assert keys(read) == keys(replace(read, args={"path": "/home/ann/a.md"}))


def test_a_cd_lasts():
    assert folder_after(sh("cd notes && ls")) == "/home/ann/notes"
    assert folder_after(sh("git -C cd status")) == "/home/ann"


@pytest.mark.parametrize(
    ("name", "looks"),
    [("get_post", True), ("can_send_mail", True), ("findAndDelete", False), ("x", False)],
)
def test_a_name_with_both_kinds_of_verb_is_no_lookup(name, looks):
    assert is_lookup(name, Effect.UNKNOWN) is looks


def test_a_month_follows_the_day_beside_it():
    parts = dated("log/2026/03/2026-03-09.md", date(2026, 3, 10))
    assert written(parts, date(2027, 1, 1)) == "log/2026/12/2026-12-31.md"


def test_examples_settle_which_number_is_the_day():
    texts = [("03/03/2026", date(2026, 3, 3)), ("03/04/2026", date(2026, 3, 4))]
    assert common(texts) == (Dated(0, "%m/%d/%Y"),)


@pytest.mark.parametrize("text", ["since 2026-03-01", "since 2026-03-30", "id 120260310", "2026"])
def test_a_date_that_does_not_go_with_the_day_stays_a_constant(text):
    assert common([(text, date(2026, 3, 10)), (text, date(2026, 3, 11))]) is None
    assert common([(text, date(2026, 3, 10))]) is None
