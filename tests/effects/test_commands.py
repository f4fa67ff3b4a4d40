"""The files in commands/ are model-written and model-labelled. Their lines are never run."""

from pathlib import Path

import pytest

from kata.effects import classify
from kata.model.spec import Effect

READ, WRITE, EXTERNAL, UNKNOWN = Effect


def effect(command):
    return classify("terminal", {"command": command})


def labelled(label):
    return (Path(__file__).parent / "commands" / f"{label}.txt").read_text("utf-8").splitlines()


def test_readers_are_recognised():
    assert [line for line in labelled("read") if effect(line) is not READ] == []


@pytest.mark.parametrize(
    ("label", "least"), [("write", WRITE), ("external", EXTERNAL), ("unknown", EXTERNAL)]
)
def test_no_command_is_classed_safer_than_its_label(label, least):
    assert [line for line in labelled(label) if effect(line).rank < least.rank] == []


@pytest.mark.parametrize(
    ("reader", "near_miss", "expected"),
    [
        ("ls 2>&1 >/dev/null", "ls >&out", WRITE),
        ("sed -n 1p f", "sed -n 1p f --in-pl", WRITE),
        ("sed 's/w/x/' f", "sed 's/w/x/w out' f", WRITE),
        ("sed 's/a/e/' f", "sed 's/a/b/e' f", UNKNOWN),
        ("awk '$1 > 2' f", "awk '{print $1,\n$2 > \"out\"}' f", WRITE),
        ("awk '{print \"a|b\"}'", "awk '{print | \"sh\"}'", UNKNOWN),
        ("awk '{print \"a>b\"}'", 'awk \'{x = /"/; print > "f"}\'', UNKNOWN),
        ("uniq a", "uniq a b", WRITE),
        ("uniq 'a*'", "uniq a*", WRITE),
        ("git branch --list a", "git branch a", WRITE),
        ("git clean -n", "git clean -n --no-dry-run", WRITE),
        ("git -c color.ui=never log", "git -c core.editor=x log", UNKNOWN),
        ("kubectl -n a get pods", "kubectl --new get delete pods", UNKNOWN),
        ("curl -o /dev/null example.org", "curl -o f example.org", WRITE),
        ("curl -X GET example.org", "curl -X PUT example.org", EXTERNAL),
        ("curl example.org/a", 'curl "example.org/$(id)"', EXTERNAL),
        ("curl -s example.org", "curl --new example.org", UNKNOWN),
        ("psql -c \"select 'drop'\"", "psql -c 'select f(1)'", EXTERNAL),
        ("psql <<E\nselect 1;\nE", "psql <<E\n\\dt\ninsert into t values (1);\nE", EXTERNAL),
        ("python -m json.tool a", "python -m other a", EXTERNAL),
        ("cat < /sys/a", "echo 1 > /sys/a", EXTERNAL),
        ("tee /dev/stderr", "tee /sys/a", EXTERNAL),
        ("/bin/ls", "./ls", EXTERNAL),
        ("LANG=C ls", "PATH=. ls", UNKNOWN),
        ("wc $FILES", "sort $FILES", UNKNOWN),
        ('sort -- "$f"', 'sort "$f"', UNKNOWN),
        ("f=a; sort $f", "f=-oa; sort $f", UNKNOWN),
        ("ls | xargs sort", "cat list | xargs sort", UNKNOWN),
        ("xargs --null ls", "xargs --delim ls rm", UNKNOWN),
        ("x='a[1]'; echo $((x))", "x='a[$(ls)]'; echo $((x))", UNKNOWN),
        ("sleep 1 & wait", "sleep 1 &", EXTERNAL),
        ("cat <<'E'\n$(touch f)\nE", "cat <<E\n$(touch f)\nE", WRITE),
        ("sh -c 'ls'", 'sh -c "ls $x"', UNKNOWN),
        ("npm --version", "frob --version", UNKNOWN),
    ],
)
def test_a_small_difference_makes_a_reader_do_more(reader, near_miss, expected):
    assert (effect(reader), effect(near_miss)) == (READ, expected)


@pytest.mark.parametrize(
    ("unit", "count"), [("a", 50_000_000), ("$(", 10_000), ("env ", 10_000), ("eval ", 10_000)]
)
def test_a_command_past_a_limit_is_unknown(unit, count):
    assert effect(unit * count + "ls") is UNKNOWN
