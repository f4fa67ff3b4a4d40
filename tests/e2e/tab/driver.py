"""Steering the tab, and putting things in the database behind it."""

import json

from playwright import sync_api as playwright
from routines import TOPICS, chat_record, find_todo, kata_file, shell, step

from kata.model.run import Reply
from kata.service.lifecycle import authoring
from kata.service.recording import importing
from kata.service.running import preparing, runner
from kata.store import lessons

expect = playwright.expect
WAIT_S = 25
GREET = kata_file("greet", shell("echo ", {"input": "word"}), inputs=["word"])
SHOW = kata_file("show", step("read_file", path={"input": "path"}), inputs=["path"])
POLL = ("terminal", {"command": "sh poll.sh"})


class Tab:
    def __init__(self, page, url):
        self.page, self.url, self.view = page, url, page.locator(".k-tab")
        self.errors = []

    def open(self, address=""):
        """Only the first test loads the dashboard's own page, which takes seconds."""
        if not self.page.url.startswith(self.url):
            self.page.goto(f"{self.url}/kata#{address}")
        else:
            self.leave()
            self.page.evaluate("address => { location.hash = address }", address)

    def leave(self):
        """For a view that makes sense whatever the database holds next."""
        self.page.evaluate("location.hash = 'lessons'")
        expect(self.panel("Skills and facts")).to_be_visible()
        if self.button("Dismiss").count():
            self.press("Dismiss")

    def refocus(self):
        self.page.evaluate("dispatchEvent(new Event('focus'))")

    def press(self, *names):
        for name in names:
            self.button(name).click()

    def fill(self, label, text):
        self.view.get_by_label(label, exact=True).fill(text)

    def follow(self, name):
        self.view.get_by_role("link", name=name).click()

    def choose(self, name, option):
        self.view.get_by_role("group", name=name).get_by_role("combobox").click()
        self.view.get_by_role("option", name=option, exact=True).click()

    def is_marked(self, *marks):
        expect(self.view.locator(".k-head .k-mark")).to_have_text(list(marks))

    def says(self, text, role="status"):
        expect(self.view.locator(f".k-notice[role={role}] > p")).to_have_text(text)

    def was_refused(self, status, cause):
        expect(self.view.get_by_role("alert")).to_contain_text(cause)
        assert str(status) in self.errors.pop()

    def fits_the_window(self):
        return self.view.evaluate("e => e.getBoundingClientRect().x + e.scrollWidth <= innerWidth")

    def button(self, name):
        return self.view.get_by_role("button", name=name, exact=True)

    def panel(self, name):
        return self.view.get_by_role("region", name=name, exact=True)

    def shows(self, text):
        expect(self.view).to_contain_text(text)

    def note_console(self, message):
        # On loopback Hermes's own page asks who is logged in, and gets a 401.
        if message.type == "error" and not message.location["url"].endswith("/api/auth/me"):
            self.errors.append(message.text)

    def note_request(self, request):
        if not request.url.startswith((self.url, "data:")):
            self.errors.append(f"loaded {request.url}")


def todo_record(topic, root="src", message="Find the TODO", content="1|# TODO"):
    found = {"total_count": 1, "matches": [{"path": f"{root}/{TOPICS[topic]}", "line": 1}]}
    results = [found, {"content": content}, {"output": "2", "exit_code": 0}]
    calls = [(*call, result) for call, result in zip(find_todo(topic, root), results, strict=True)]
    return chat_record(f"todo-{topic}", f"{message} on {topic}", calls)


def load(profile, document):
    (path := profile.home / "loaded.json").write_text(json.dumps(document))
    assert importing.import_from(profile, "test", [path]).problems == []


def run(profile, name, result, **inputs):
    caller = preparing.Caller("agent", "s", lambda _: Reply(result), lambda _: None)
    found = preparing.runnable(profile, name)
    runner.execute(profile, preparing.prepare(profile, caller, found, inputs), "nobody was asked")


def edit(profile, kata, **changes):
    authoring.edit(profile, "test", kata, authoring.Changes(**changes))


def tick(job, script, *answers):
    """Fire a tick in which poll.sh holds `script`. Return its model requests and its reply."""
    (job.host.folder / "poll.sh").write_text(script)
    job.host.settle()  # so that it has seen what the tab decided
    made = job.tick(*answers)
    return made.requests, made.reply


def draft(profile, kind, text, **more):
    with profile.store.write() as db:
        fields = {"name": "pip", "summary": text[:99], "text": text, "support": 3, "version": 1}
        lessons.update(db, lessons.create(db, kind), status="candidate", **fields | more)
