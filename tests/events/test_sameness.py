import pytest

from kata.events.reading import events_of
from kata.events.sameness import is_exact, is_same
from kata.model.history import Call


def event(command, **args):
    tool, args = (command, args) if "_" in command.split()[0] and args else ("terminal", args)
    args = {"command": command, **args} if tool == "terminal" else args
    (only,) = events_of(Call("id", tool, args, "", True, "r", folder="/home/ann"), {})
    return only


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("./deploy.sh", "./deploy.sh | tail -5"),
        ("./deploy.sh", "bash ./deploy.sh 2>&1 | head -n 20"),
        ("./deploy.sh", 'set -euo pipefail; ./deploy.sh; echo "exit: $?"'),
        ("python3 sync.py", "source .venv/bin/activate && PYTHONUNBUFFERED=1 python -u sync.py"),
        ("python3 ~/sync.py", "venv/bin/python /home/ann/sync.py"),
        ("pytest", "python -m pytest -xq --tb=short tests/"),
        ("curl -fL -d a https://example.org", "curl -fsSL -m 5 -d a https://example.org"),
        ("git commit -m -q", "git commit -q -m -q"),
        ("rm ~/a", 'rm "$HOME/a"'),
    ],
)
def test_manner_is_set_aside(one, other):
    assert is_exact(event(one), event(other))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("pytest tests/auth", "pytest tests/billing"),
        ("pytest", "pytest --lf"),
        ("pytest", "tox"),
        ("git diff", "git diff --check"),
        ("./sync.sh", "export MODE=dry; ./sync.sh"),
        ("./sync.sh", "source prod.env && ./sync.sh"),
        ("pip install pytest", "source .venv/bin/activate && pip install pytest"),
        ("python3.11 sync.py", "python3.12 sync.py"),
        ("git commit -m -q", "git commit -m"),
        ("git commit -mquick", "git commit -muick"),
        ("ls -t | head -1", "ls -t | tail -1"),
        ("tickets show --id=4", "tickets show --id=5"),
        ("scanner scan", "scanner scan --quarantine"),
        ("sed -n p a", "sed -i p a"),
        ("rm ~/a", "rm '~/a'"),
        ("rm ~/a", "rm /home/bob/a"),
    ],
)
def test_any_other_difference_keeps_calls_apart(one, other):
    assert not is_same(event(one), event(other))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (event("ls -l src"), event("ls -a src")),
        (event("git log -n 5"), event("git log --oneline -n 9")),
        (event("tickets list"), event("tickets list --json")),
        (event("cat ./a.md"), event("read_file", path="/home/ann/a.md", limit=9)),
    ],
)
def test_a_lookup_may_name_the_same_thing_in_another_way(one, other):
    assert (is_same(one, other), is_exact(one, other)) == (True, False)


def test_an_argument_is_manner_only_for_the_tools_in_the_table():
    assert is_same(event("make", timeout=5, background=False), event("make", pty=True))
    assert not is_same(event("make"), event("make", background=True))
    assert not is_same(event("set_timer", timeout=5), event("set_timer", timeout=9))
