"""A real `hermes cron` job, learned from its own ticks."""

import json
import re
import shutil
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from rig import HERMES, Hermes
from ticks import SILENT

from kata.service.jobs import job_list
from kata.service.lifecycle import transitions

POLL = ("terminal", {"command": "sh poll.sh"})
# What each provider's documents demand of a call in the history that it is sent.
RULES = {
    "Mistral": lambda message, call: re.fullmatch("[A-Za-z0-9]{9}", call["id"]),
    "a strict host of Gemma": lambda message, call: set(call) <= {"id", "type", "function"},
    "Gemini": lambda message, call: "extra_content" in call,
    "Kimi": lambda message, call: "reasoning_content" in message,
}


def refusals(request):
    """Return the providers that would answer this request with a 400."""
    calls = [(m, call) for m in request["messages"] for call in m.get("tool_calls") or ()]
    return [name for name, rule in RULES.items() if not all(rule(*call) for call in calls)]


class Failing(BaseHTTPRequestHandler):
    """A provider of any kind, which keeps what it is sent and answers with an error."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if "Poll the orders" in body:
            self.server.sent.append((self.path, json.loads(body)))
        self.send_error(self.server.status)

    def log_message(self, *_):
        pass


@contextmanager
def failing_provider(hermes, mode, status):
    """Give the job a failing provider for a while, and yield what that is sent."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Failing) as provider:
        provider.sent, provider.status = [], status
        threading.Thread(target=provider.serve_forever, args=(0.05,), daemon=True).start()
        url, env = f"http://127.0.0.1:{provider.server_port}", hermes.env
        keys = {"AWS_ACCESS_KEY_ID": "none", "AWS_SECRET_ACCESS_KEY": "none"}
        hermes.env = {**env, **keys, "AWS_ENDPOINT_URL": url, "AWS_REGION": "eu-west-1"}
        config = (hermes.home / "config.yaml").read_text()
        hermes.configure(
            providers={"other": {"base_url": f"{url}/v1", "api_key": "none", "api_mode": mode}},
            model={"provider": "bedrock" if mode == "bedrock_converse" else "other"},
            agent={"api_max_retries": 1, "auto_recovery_cycles": 0},
        )
        try:
            yield provider.sent
        finally:
            hermes.env = env
            (hermes.home / "config.yaml").write_text(config)
            provider.shutdown()


def tick(hermes, waiting, *script):
    """Return the requests that reached the model, the job's reply, and how often it polled."""
    (hermes.folder / "queue").write_text(f"waiting: {waiting}\n")
    (hermes.folder / "polls").write_text("")
    requests = hermes.scripted(script, "cron", "run", "orders").requests
    *_, record = sorted((hermes.home / "cron" / "output").glob("*/*.md"))
    reply = record.read_text().rpartition("## Response")[2].strip()
    return requests, reply, len((hermes.folder / "polls").read_text().split())


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    if not HERMES:
        pytest.skip("hermes-agent is not installed; scripts/test installs it")
    with closing(Hermes(tmp_path_factory.mktemp("job")).link_kata()) as hermes:
        hermes.configure(plugins={"entries": {"kata": {"settings": {"spot_check_every": 0}}}})
        hermes.env["AWS_EC2_METADATA_DISABLED"] = "true"
        (hermes.folder / "poll.sh").write_text("echo x >> polls; cat queue\n")
        job = ("every 10m", "Poll the orders.", "--name", "orders", "--workdir", hermes.folder)
        assert hermes.run("cron", "create", *job).returncode == 0
        for _ in range(3):
            assert len(tick(hermes, 0, POLL, SILENT)[0]) == 2
        hermes.settle()
        with closing((profile := hermes.profile()).store):
            transitions.approve(profile, "test", "orders")
        (jobs := hermes.home / "cron" / "jobs.json").write_text(unpinned(jobs.read_text()))
        shutil.copytree(hermes.home / "plugin-data", hermes.home / "as-approved")
        yield hermes


@pytest.fixture
def taken(learned):
    """The job, with Kata's data as it was just after the approval."""
    learned.settle()
    shutil.rmtree(learned.home / "plugin-data")
    shutil.copytree(learned.home / "as-approved", learned.home / "plugin-data")
    return learned


def outcomes(hermes):
    with closing((profile := hermes.profile()).store):
        (job,) = job_list.listed(profile)
    return [one["outcome"] for one in job["strip"][3:]]


def test_a_tick_makes_no_request_until_something_happens(taken, monkeypatch):
    assert tick(taken, 0) == ([], SILENT, 1)
    reply = taken.model.reply
    monkeypatch.setattr(taken.model, "reply", lambda r: reply(r) if not refusals(r) else {})
    (request,), *rest = tick(taken, 1, "One waits.")
    assert rest == ["One waits.", 1]
    assert [message["role"] for message in request["messages"]] == ["system", "user"]
    assert "waiting: 1" in request["messages"][-1]["content"]
    assert "kata_" not in json.dumps(request["tools"])
    assert outcomes(taken) == ["answered", "handed_over"]


def test_every_strict_provider_would_refuse_a_call_of_katas():
    call = {"id": "call_kata_0123", "type": "function", "function": {}}
    signed = {**call, "extra_content": {}}
    assert refusals({"messages": [{"tool_calls": [call, signed]}]}) == list(RULES)


def test_news_outlives_an_outage_and_the_failed_tick_is_listed(taken):
    with failing_provider(taken, "chat_completions", 503):
        assert tick(taken, 3)[2] == 1
    assert outcomes(taken) == ["failed"]
    (request,), *rest = tick(taken, 0, "Three waited.")
    assert ("waiting: 3" in request["messages"][-1]["content"], rest) == (
        True,
        ["Three waited.", 0],
    )


@pytest.mark.parametrize(
    ("mode", "path", "history"),
    [
        ("anthropic_messages", "/messages", "messages"),
        ("codex_responses", "/responses", "input"),
        ("bedrock_converse", "/converse", "messages"),
    ],
)
def test_it_answers_and_hands_over_in_each_api_mode(taken, mode, path, history):
    """Bedrock's library is not among the requirements: with it, Hermes looks for cloud keys."""
    if mode == "bedrock_converse":
        pytest.importorskip("boto3")
    with failing_provider(taken, mode, 400) as sent:
        assert (tick(taken, 0), sent) == (([], SILENT, 1), [])
        assert tick(taken, 2)[2] == 1
    where, request = sent[0]
    (message,) = request[history]
    assert (path in where, message["role"], "waiting: 2" in str(message)) == (True, "user", True)


def unpinned(jobs):
    """Hermes will not run a job whose provider has changed since it was made."""
    (job,) = json.loads(jobs)["jobs"]
    return json.dumps({"jobs": [{k: v for k, v in job.items() if "snapshot" not in k}]})
