import json
import os
import threading
import time
from contextlib import closing, contextmanager

import pytest
from hypothesis import HealthCheck, settings
from rig import HERMES, Hermes
from routines import find_todo, write_project

from kata.service.proposing.background import Background
from scripts.standin import StandIn

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def just_after_noon():
    """A time zone in which it is between 12:00 and 12:15 now."""
    quarters = int(time.time() % 86_400 // 900) - 48
    hours, minutes = divmod(abs(quarters) * 15, 60)
    return f"TEST{'+' if quarters >= 0 else '-'}{hours}:{minutes:02}"


# A new hour or a new day wakes a job's model, so no test may run across one.
os.environ["TZ"] = just_after_noon()
time.tzset()


class Host(StandIn):
    """The stand-in host, with shorthands for what tests do again and again."""

    def kata(self, *words, status=0):
        """The JSON answer of `hermes kata WORDS`."""
        code, out, err = self.shell(*map(str, words), "--json")
        assert code == status, out + err
        return json.loads(out)

    def error(self, *words):
        return self.kata(*words, status=1)["error"]

    def katas(self):
        return [(kata["name"], kata["status"]) for kata in self.kata("list")["katas"]]

    def teach(self, **extra):
        for topic in ("auth", "cache", "retry"):
            self.converse(f"Find the {topic} TODO", find_todo(topic, **extra))
        return self.kata("list")["katas"]

    def approve(self, *words):
        approved = self.kata("approve", *words)
        self.runtime.sync()
        return approved

    def offer(self, document):
        """Import a kata file, and return the candidate's id."""
        path = self.home.parent / "offered.json"
        path.write_text(json.dumps(document))
        return self.kata("import", path)["katas"][0]

    def give(self, document):
        self.approve(self.offer(document))

    def use(self, name, **inputs):
        """The agent calls a kata, in a conversation of its own."""
        return json.loads(self.converse("Go", [(f"kata_{name}", inputs)]).results[0])

    @contextmanager
    def worker_paused(self):
        """Keep Kata's thread away from the database."""
        paused, resumed = threading.Event(), threading.Event()

        def pause():
            paused.set()
            resumed.wait()

        self.runtime.worker.later(pause)
        self.runtime.worker.wake()
        paused.wait()
        try:
            yield
        finally:
            resumed.set()

    def stored_bytes(self):
        files = (self.home / "plugin-data").rglob("*")
        return b"".join(path.read_bytes() for path in files if path.is_file())


@pytest.fixture
def real_host(tmp_path):
    """Kata in the stand-in host, mining in a process of its own after each turn."""
    (folder := tmp_path / "project").mkdir()
    write_project(folder)
    with Host(tmp_path / "home", folder) as host:
        yield host


@pytest.fixture
def host(real_host, monkeypatch):
    """The same, but mining waits for the next command, which is quicker and repeatable."""
    monkeypatch.setattr(Background, "start", lambda self, full=False: None)
    return real_host


@pytest.fixture
def bare_hermes(tmp_path):
    if not HERMES:
        pytest.skip("hermes-agent is not installed; scripts/test installs it")
    with closing(Hermes(tmp_path)) as hermes:
        yield hermes


@pytest.fixture
def hermes(bare_hermes):
    """A real Hermes with the working tree as its Kata plugin."""
    return bare_hermes.link_kata()
