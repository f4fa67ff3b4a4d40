"""History that teaches a skill or a fact, and a library to write them to."""

import json

from routines import chat_record

from kata.model.history import Call, Turn

NOTES = {
    "auth": "Logins now time out after an hour.",
    "cache": "The cache no longer serves stale pages.",
    "retry": "Failed uploads are tried three times.",
    "tax": "Tax is rounded once for each invoice.",
    "mail": "Bounced mail is reported to the sender.",
    "menu": "The menu closes when Escape is pressed.",
}
FACT = (
    'In the terminal tool, the command `python` fails ("command not found"); '
    "`python3` works in its place."
)


def ran(command, output="", exit_code=0):
    return "terminal", {"command": command}, {"output": output, "exit_code": exit_code}


def changelog(topic, *more):
    """A request and its calls. No kata can do them all: the entry is the model's own."""
    entry = f"## Next\n- {NOTES[topic]}"
    calls = [
        ran(f"git log --oneline {topic}", f"1a2b3c {' '.join(sorted(NOTES[topic].split()))}"),
        ("read_file", {"path": "CHANGELOG.md"}, {"content": "1|# Changes"}),
        ("write_file", {"path": "CHANGELOG.md", "content": entry}, {"bytes_written": 9}),
    ]
    return f"Update the changelog for {topic}", [*calls, *more]


def python_quirk(topic):
    calls = [ran(f"python {topic}.py", "sh: python: command not found", 127)]
    return f"Try {topic}", [*calls, ran(f"python3 {topic}.py", "fine")]


def turns(*requests):
    """Each request in a conversation of its own, newest first as a review reads them."""
    made = [
        Turn(str(n), f"c{n}", message, tuple(_call(n, *pair) for pair in enumerate(calls)), n)
        for n, (message, calls) in enumerate(requests, 1)
    ]
    return made[::-1]


def _call(turn, at, triple):
    tool, args, result = triple
    ok = not (result.get("error") or result.get("exit_code"))
    return Call(f"{turn}.{at}", tool, args, json.dumps(result), ok, f"{turn}.{at}")


def history_file(folder, requests):
    """`requests` is by conversation."""
    path = folder / "history.jsonl"
    path.write_text("\n".join(json.dumps(chat_record(n, *r)) for n, r in requests.items()))
    return path


def teach(host, make, topics=("auth", "cache", "retry")):
    """Import a conversation for each topic, review, and return the lessons."""
    requests = {f"{make.__name__}-{topic}": make(topic) for topic in topics}
    host.kata("import", history_file(host.home.parent, requests))
    host.kata("mine")
    return host.kata("list")["lessons"]


class Shelf:
    """A library in memory. `holds_back` is Hermes's write approval, and `loses` a silent fault."""

    def __init__(self):
        self.skills, self.memory, self.limit = {}, [], 2200
        self.holds_back = self.loses = False
        self.held_back = set()

    def pending(self):
        return self.held_back

    def skill(self, name):
        return self.skills.get(name)

    def write_skill(self, name, text):
        if not (self.holds_back or self.loses):
            self.skills[name] = text
        if self.holds_back:
            self.held_back.add(name)
        return not self.holds_back

    def facts(self):
        return self.memory

    def room(self):
        return self.limit - sum(map(len, self.memory))

    def write_fact(self, text):
        if not (self.holds_back or self.loses):
            self.memory.append(text)
        if self.holds_back:
            self.held_back.add(text)
        return not self.holds_back
