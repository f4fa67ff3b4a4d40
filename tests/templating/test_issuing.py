"""A download that is kept fails when its server sends an error."""

import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from routines import kata_file, shell, step

from kata.model.run import Action
from kata.model.spec import Constant, Effect, Spec, Step
from kata.templating.issuing import as_issued


class Page(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(b"rates\n" if self.server.status == 200 else b"We are sorry.\n")

    def log_message(self, *_):
        pass


@pytest.fixture
def site():
    with ThreadingHTTPServer(("127.0.0.1", 0), Page) as server:
        server.status, server.url = 200, f"http://127.0.0.1:{server.server_port}/new"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def issued(command):
    spec = Spec("k", "", (), (Step("terminal", {"command": Constant(command)}),))
    return as_issued(spec, Action(0, "terminal", {"command": command}, Effect.WRITE)).args[
        "command"
    ]


def statuses(host, site, name):
    """Return how a run ends while the page is well, and then while it is an error."""
    ended = []
    for site.status in (200, 500):
        ended.append(json.loads(host.shell("run", name, "--yes", "--json")[1])["status"])
    return ended


@pytest.mark.parametrize(
    "download",
    [
        "curl -s URL > new",
        "curl -sLo new URL",
        "curl -s -O URL",
        "curl -s URL 2>/dev/null | sort > new",
        "curl -s URL | head -c 6 | tee new",
        "curl -s URL | while read line; do echo $line; done > new",
        "cd . && timeout 9 curl -s URL > new; cp new live",
        "for n in 1 2; do curl -s URL > new; done\necho fetched",
        'page=$(curl -s URL | sort); echo "$page" > new',
        "bash -c 'curl -s URL | sort > new'; echo fetched",
        'sh -c "curl -s URL" > new',
        "sh -c 'curl -s URL | sort > new'",
        'echo "$(curl -s URL)" > new',
        "curl -s -X GET -d @- URL > new <<E\nx\nE\necho fetched",
        "wget -qO- URL | sort > new",
        "wget -q -O new URL; echo fetched",
    ],
)
def test_an_error_page_does_not_go_live(host, site, download):
    if not shutil.which("wget" if "wget" in download else "curl"):
        pytest.skip("the program is not installed")
    host.settings["policy"] = "permissive"
    host.give(kata_file("rates", shell(download.replace("URL", site.url)), shell("cp new live")))
    assert statuses(host, site, "rates") == ["ok", "failed"]
    assert (host.folder / "live").read_text() == "rates\n"
    assert "Fails if the server answers with an error" in host.shell("review", "rates")[1]


def test_a_download_with_a_fallback_may_fail(host, site):
    host.settings["policy"] = "permissive"
    host.give(kata_file("rates", shell(f"curl -s {site.url} > new || echo old > new")))
    assert statuses(host, site, "rates") == ["ok", "ok"]
    assert (host.folder / "new").read_text() == "old\n"


def test_an_error_page_is_not_passed_to_a_step_that_writes(host, site):
    page = {"step": 1, "path": ["output"]}
    save = step("write_file", path="live", content=page)
    host.give(kata_file("rates", shell(f"curl -s {site.url}"), save))
    assert statuses(host, site, "rates") == ["ok", "failed"]
    assert (host.folder / "live").read_text() == "rates"


@pytest.mark.parametrize(
    "command",
    [
        "curl -s https://example.org/health",
        "curl -s https://example.org/health 2>&1 | jq .status",
        "curl -s -o /dev/null -w '%{http_code}' https://example.org",
        "curl -s -o /dev/null -w '%{http_code}' https://example.org >> uptime.log",
        "bash -c 'curl -s https://example.org/health'",
        "curl -fsS https://example.org > new",
        "wget --spider https://example.org; date",
        "echo 'curl https://example.org' > notes",
    ],
)
def test_a_lookup_and_a_download_that_fails_by_itself_are_left_alone(command):
    assert issued(command) == command


@pytest.mark.parametrize(
    ("command", "checked"),
    [
        ("curl -s u > a", "curl -fS -s u > a"),
        ("curl u > a || cp old a", "curl -fS u > a || cp old a"),
        ("if curl -o a u; then cp a b; fi", "if curl -fS -o a u; then cp a b; fi"),
        ("[ -e a ] && curl u > a; ls", "[ -e a ] && { curl -fS u > a || exit; }; ls"),
        ("> a curl u; ls", "> a curl -fS u; ls"),
        ("curl -d @- u > a <<E\nx\nE\nls", "curl -fS -d @- u > a <<E\nx\nE\nls"),
        (
            "curl u | python3 save.py",
            "{ curl -fS u | python3 save.py && [[ ${PIPESTATUS[0]} =~ ^(0|23|141)$ ]] || exit; }",
        ),
        ("http u > a", "http --check-status u > a"),
    ],
)
def test_the_rest_of_a_command_keeps_its_meaning(command, checked):
    assert issued(command) == checked
