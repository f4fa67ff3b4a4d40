import re
import shutil
import subprocess
import threading
from concurrent.futures import Future
from contextlib import closing

import pytest
from rig import HERMES, Hermes

from kata.service.proposing.background import Background
from kata.service.recording.keeping import only_miner
from kata.store.database import Store
from scripts.standin import StandIn

from .driver import WAIT_S, Tab, expect, playwright

CHROMIUM = shutil.which("chromium")


@pytest.fixture(scope="package")
def hermes(tmp_path_factory):
    """Its `url` is that of a running dashboard."""
    if not (CHROMIUM and HERMES):
        pytest.skip("needs chromium and hermes-agent")
    with closing(Hermes(tmp_path_factory.mktemp("dashboard")).link_kata()) as hermes:
        words = [HERMES, "dashboard", "--no-open", "--skip-build", "--port", "0"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
        with subprocess.Popen(words, cwd=hermes.folder, env=hermes.env, **pipes) as dashboard:
            try:
                port = Future()
                threading.Thread(target=_read_port, args=(dashboard, port), daemon=True).start()
                hermes.url = f"http://127.0.0.1:{port.result(WAIT_S)}"
                yield hermes
            finally:
                dashboard.kill()


def _read_port(dashboard, port):
    said = ""
    for line in dashboard.stdout:  # to the end, or a full pipe would stop the dashboard
        said += line
        if found := re.match(r"HERMES_DASHBOARD_READY port=(\d+)", line):
            port.set_result(found[1])
    if not port.done():
        port.set_exception(AssertionError(said))


@pytest.fixture(scope="package")
def browser_page(hermes):
    expect.set_options(timeout=WAIT_S * 1000)
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=CHROMIUM).new_page(reduced_motion="reduce")
        page.set_default_timeout(WAIT_S * 1000)
        yield page


@pytest.fixture
def profile(hermes, tmp_path):
    """Kata's service on the dashboard's database, which starts each test empty."""
    profile, empty = hermes.profile(), Store(tmp_path / "empty.db")
    with closing(profile.store), closing(empty):
        with only_miner(profile), empty.alone() as source, profile.store.alone() as target:
            source.backup(target)
        yield profile


@pytest.fixture
def host(hermes, profile, monkeypatch):
    """The stand-in host on the dashboard's database. It mines only when a command asks."""
    monkeypatch.setattr(Background, "start", lambda self, full=False: None)
    with StandIn(hermes.home, hermes.folder) as host:
        host.settings["policy_rules"] = [{"finding": "fast_rate", "action": "allow"}]
        yield host
    shutil.rmtree(hermes.home / "cron")


@pytest.fixture
def tab(browser_page, hermes, profile):
    """A test fails if the console has an error, or anything is loaded from outside."""
    tab = Tab(browser_page, hermes.url)
    listeners = {"console": tab.note_console, "request": tab.note_request}
    listeners["pageerror"] = lambda error: tab.errors.append(str(error))
    browser_page.set_viewport_size({"width": 1280, "height": 800})
    for event, listener in listeners.items():
        browser_page.on(event, listener)
    yield tab
    tab.leave()
    for event, listener in listeners.items():
        browser_page.remove_listener(event, listener)
    assert tab.errors == []
