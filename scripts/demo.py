"""Kata from the first conversation to the replay, with no Hermes, model, key or install.

The plugin is the real one. A stand-in host fires its hooks, on files in a temporary folder.
"""

import json
import sys
import textwrap
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from scripts.standin import Call, StandIn

FILES = {
    "auth": "src/login.py",
    "cache": "src/store.py",
    "retry": "src/client.py",
    "billing": "src/tax rules.py",
}


def by_hand(topic: str) -> list[Call]:
    return [
        ("search_files", {"pattern": f"TODO({topic})", "path": "src"}),
        ("read_file", {"path": FILES[topic]}),
        ("terminal", {"command": f"wc -l {FILES[topic]}"}),
    ]


def show(heading: str, text: str = "") -> None:
    print(f"\n== {heading}")
    if text:
        print(textwrap.indent(text, "   "))


def converse(host: StandIn, number: int, topic: str, calls: list[Call]) -> int:
    turn = host.converse(f"Where is the {topic} TODO, and how long is that file?", calls)
    host.settle()
    show(f"Conversation {number}: where is the {topic} TODO?")
    for tool, args in calls:
        print(f"   the model calls {tool} {json.dumps(args)}")
    if len(calls) == 1:
        for step in json.loads(turn.results[0])["steps"]:
            print(f"     Kata issues {step['tool']} {json.dumps(step['args'])}: {step['status']}")
        print(f"     and the last step prints: {step['result']['output']}")
    print(f"   {len(turn.requests)} model requests")
    return len(turn.requests)


def tell(host: StandIn) -> None:
    *taught, new = FILES
    for number, topic in enumerate(taught, 1):
        before = converse(host, number, topic, by_hand(topic))
    show("On a later turn the owner hears of it, once", "\n".join(host.converse("Hi", []).context))
    for command in ("", "review 1", "approve 1 as find_todo"):
        show(f"/kata {command}".strip(), host.chat(command))
    (name,) = json.loads(host.chat("list --json"))["katas"][0]["inputs"]
    after = converse(host, len(FILES), new, [("kata_find_todo", {name: new})])
    show("/kata status", host.chat("status"))
    show(f"Requests saved: {before - after} of {before}, each time that the routine comes up.")


def main() -> None:
    with TemporaryDirectory(prefix="kata-demo-") as scratch:
        folder = Path(scratch, "project")
        (folder / "src").mkdir(parents=True)
        for size, (topic, path) in enumerate(FILES.items(), 2):
            (folder / path).write_text(f"# TODO({topic}): tidy this up\n" + "pass\n" * size)
        with StandIn(Path(scratch, "home"), folder) as host:
            tell(host)


if __name__ == "__main__":
    main()
