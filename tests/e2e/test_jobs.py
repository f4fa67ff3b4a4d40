"""A real `hermes cron` job, learned from its own ticks."""

import json
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from rig import HERMES, Hermes
from ticks import SILENT

from kata.service.jobs import roster
from kata.service.lifecycle import transitions

POLL = ("terminal", {"command": "sh poll.sh"})


class Refusing(BaseHTTPRequestHandler):
    """A provider of any kind, which keeps what it is sent."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.sent += [(self.path, body)] * ("Poll the orders" in body)
        self.send_error(400)

    def log_message(self, *_):
        pass


def tick(hermes, waiting, *script):
    """The requests that reached the model, the job's reply, and how often it polled."""
    (hermes.folder / "queue").write_text(f"waiting: {waiting}\n")
    (hermes.folder / "polls").write_text("")
    requests = hermes.scripted(script, "cron", "run", "orders").requests
    *_, record = sorted((hermes.home / "cron" / "output").glob("*/*.md"))
    reply = record.read_text().rpartition("## Response")[2].strip()
    return requests, reply, len((hermes.folder / "polls").read_text().split())


@pytest.fixture(scope="module")
def taken(tmp_path_factory):
    if not HERMES:
        pytest.skip("hermes-agent is not installed; scripts/test installs it")
    with closing(Hermes(tmp_path_factory.mktemp("job")).link_kata()) as hermes:
        hermes.env["AWS_EC2_METADATA_DISABLED"] = "true"
        (hermes.folder / "poll.sh").write_text("echo x >> polls; cat queue\n")
        job = ("every 10m", "Poll the orders.", "--name", "orders", "--workdir", hermes.folder)
        assert hermes.run("cron", "create", *job).returncode == 0
        for _ in range(3):
            assert len(tick(hermes, 0, POLL, SILENT)[0]) == 2
        hermes.settle()
        with closing((profile := hermes.profile()).store):
            transitions.approve(profile, "test", "orders")
        yield hermes


def test_a_tick_makes_no_request_until_something_happens(taken):
    assert tick(taken, 0) == ([], SILENT, 1)
    (request,), *rest = tick(taken, 1, "One waits.")
    assert rest == ["One waits.", 1]
    assert [message["role"] for message in request["messages"][-2:]] == ["assistant", "tool"]
    assert "waiting: 1" in request["messages"][-1]["content"]
    assert "kata_" not in json.dumps(request["tools"])
    with closing((profile := taken.profile()).store):
        (job,) = roster.listed(profile)
    assert [one["outcome"] for one in job["strip"][2:5]] == ["model", "answered", "handed_over"]


@pytest.mark.parametrize(
    ("mode", "path", "result"),
    [
        ("anthropic_messages", "/messages", "tool_result"),
        ("codex_responses", "/responses", "function_call_output"),
        ("bedrock_converse", "/converse", "toolResult"),
    ],
)
def test_it_answers_and_hands_over_in_each_api_mode(taken, monkeypatch, mode, path, result):
    """Bedrock's library is not among the requirements: with it, Hermes looks for cloud keys."""
    if mode == "bedrock_converse":
        pytest.importorskip("boto3")
    provider = ThreadingHTTPServer(("127.0.0.1", 0), Refusing)
    provider.sent, url = [], f"http://127.0.0.1:{provider.server_port}"
    threading.Thread(target=provider.serve_forever, args=(0.05,), daemon=True).start()
    keys = {"ACCESS_KEY_ID": "none", "SECRET_ACCESS_KEY": "none"}
    for name, value in {"ENDPOINT_URL": url, "REGION": "eu-west-1", **keys}.items():
        monkeypatch.setitem(taken.env, f"AWS_{name}", value)
    config = (taken.home / "config.yaml").read_text()
    taken.configure(
        providers={"other": {"base_url": f"{url}/v1", "api_key": "none", "api_mode": mode}},
        model={"provider": "bedrock" if mode == "bedrock_converse" else "other"},
    )
    (jobs := taken.home / "cron" / "jobs.json").write_text(unpinned(jobs.read_text()))
    try:
        assert (tick(taken, 0), provider.sent) == (([], SILENT, 1), [])
        assert tick(taken, 2)[2] == 1
    finally:
        (taken.home / "config.yaml").write_text(config)
        provider.shutdown()
        provider.server_close()
    where, body = provider.sent[0]
    assert (path in where, result in body, "waiting: 2" in body) == (True, True, True)


def unpinned(jobs):
    """Hermes will not run a job whose provider has changed since it was made."""
    (job,) = json.loads(jobs)["jobs"]
    return json.dumps({"jobs": [{k: v for k, v in job.items() if "snapshot" not in k}]})
