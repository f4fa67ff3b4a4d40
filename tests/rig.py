"""A real Hermes in a scratch home, talking to a scripted model on loopback and to nothing else."""

import json
import os
import shutil
import subprocess
import sys
import threading
import uuid
from contextlib import closing
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from kata.service.lifecycle import sharing, transitions
from kata.service.profile import Profile
from kata.service.proposing import maintenance

ROOT = Path(__file__).parents[1]
HERMES = shutil.which("hermes", path=Path(sys.executable).parent)
PLUGIN_FILES = ("plugin.yaml", "__init__.py", "kata", "dashboard")


class Model(ThreadingHTTPServer):
    """Answers each request that offers tools with the next of `script`, then with "Done."

    An entry is text, a (tool, arguments) pair, or a function that returns one when its turn comes.
    It is also Hermes's proxy, and so refuses every request for an outside host.
    """

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Endpoint)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.requests, self.asides = [], [], []
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def reply(self, request):
        if not request.get("tools"):
            self.asides.append(request)  # titles and the like
            return {"content": "A title"}
        self.requests.append(request)
        entry = self.script.pop(0) if self.script else "Done."
        entry = entry() if callable(entry) else entry
        if isinstance(entry, str):
            return {"content": entry}
        function = {"name": entry[0], "arguments": json.dumps(entry[1])}
        call = {"index": 0, "id": uuid.uuid4().hex, "type": "function", "function": function}
        return {"content": None, "tool_calls": [call]}


class _Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        if self.path != "/v1/chat/completions":
            return self.send_error(404)
        request = json.loads(body)
        message = {"role": "assistant", **self.server.reply(request)}
        streams = request.get("stream")
        choice = {"index": 0, "delta" if streams else "message": message}
        choice["finish_reason"] = "tool_calls" if "tool_calls" in message else "stop"
        usage = {"prompt_tokens": 2000, "completion_tokens": 40, "total_tokens": 2040}
        answer = json.dumps({"id": "1", "model": "scripted", "choices": [choice], "usage": usage})
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if streams else "application/json")
        self.end_headers()
        self.wfile.write((f"data: {answer}\n\ndata: [DONE]\n\n" if streams else answer).encode())
        return None

    def log_message(self, *_):
        pass


@dataclass
class Conversation:
    requests: list
    output: str

    @property
    def tools(self):
        return [tool["function"]["name"] for tool in self.requests[0]["tools"]]

    @property
    def results(self):
        """Each tool result's JSON, without the hints that Hermes appends."""
        said = [m["content"] for m in self.requests[-1]["messages"] if m["role"] == "tool"]
        return [json.JSONDecoder().raw_decode(text)[0] for text in said]

    @property
    def prompt(self):
        return json.dumps(self.requests[0]["messages"], ensure_ascii=False)


class Hermes:
    """`home` is the profile, and `folder` is where conversations start."""

    def __init__(self, scratch):
        self.home, self.folder = scratch / "home", scratch / "project"
        (self.home / "plugins").mkdir(parents=True)
        self.folder.mkdir()
        self.model = Model()
        endpoint = {"provider": "custom", "base_url": f"{self.model.url}/v1", "api_key": "none"}
        self.configure(
            model={**endpoint, "default": "scripted", "context_length": 200_000},
            security={"tirith_enabled": False, "allow_lazy_installs": False},
            approvals={"mode": "manual", "timeout": 1},
        )
        self.env = {
            name: os.environ[name] for name in ("PATH", "TMPDIR", "TZ") if name in os.environ
        }
        self.env["PATH"] = f"{Path(HERMES).parent}{os.pathsep}{self.env['PATH']}"
        self.env |= {"HOME": str(self.home), "HERMES_HOME": str(self.home), "LANG": "C.UTF-8"}
        self.env |= dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), self.model.url)
        self.env["NO_PROXY"] = "127.0.0.1,localhost"
        if other_build := os.environ.get("KATA_TEST_HERMES_PATH"):
            self.env["PYTHONPATH"] = other_build

    def close(self):
        self.model.shutdown()
        self.model.server_close()

    def configure(self, **sections):
        """Each section is merged into the one of its name in config.yaml."""
        import yaml  # comes with Hermes

        path = self.home / "config.yaml"
        config = yaml.safe_load(path.read_text()) if path.exists() else {}
        for name, section in sections.items():
            config[name] = {**config.get(name, {}), **section}
        path.write_text(json.dumps(config))
        return config

    def enable(self, name):
        enabled = self.configure().get("plugins", {}).get("enabled", [])
        self.configure(plugins={"enabled": [*enabled, name]})

    def link_kata(self):
        """The quick way to install the working tree."""
        (plugin := self.home / "plugins" / "kata").mkdir()
        for name in PLUGIN_FILES:
            (plugin / name).symlink_to(ROOT / name)
        self.enable("kata")
        return self

    def add_plugin(self, name, source):
        (plugin := self.home / "plugins" / name).mkdir()
        (plugin / "plugin.yaml").write_text(f"name: {name}\nversion: 1.0.0\n")
        (plugin / "__init__.py").write_text(source)
        self.enable(name)

    def run(self, *words, stdin=""):
        return subprocess.run(
            [HERMES, *map(str, words)],
            cwd=self.folder,
            env=self.env,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=180,
        )

    def kata(self, *words, status=0):
        """The JSON answer of `hermes kata WORDS`."""
        done = self.run("kata", *words, "--json")
        assert done.returncode == status, done.stdout + done.stderr
        return json.loads(done.stdout)

    def converse(self, message, script, command=("-z",)):
        """One process and one turn. `-z` skips approvals, and `chat -Q -q` does not."""
        return self.scripted(script, *command, message)

    def scripted(self, script, *words):
        self.model.script, self.model.requests = list(script), []
        done = self.run(*words)
        assert (done.returncode, self.model.script) == (0, []), done.stdout + done.stderr
        return Conversation(self.model.requests, done.stdout)

    def profile(self):
        """Kata's service on this home, without the seconds that starting Hermes takes."""
        return Profile(self.home / "plugin-data" / "kata" / "data.db")

    def give(self, *documents):
        """Make kata files active."""
        profile, path = self.profile(), self.home / "given.json"
        with closing(profile.store):
            for document in documents:
                path.write_text(json.dumps(document))
                (kata,) = sharing.import_file(profile, "test", path)
                transitions.approve(profile, "test", str(kata))

    def settle(self):
        """Wait for the mining that follows a turn."""
        profile = self.profile()
        with closing(profile.store):
            maintenance.catch_up(profile)
