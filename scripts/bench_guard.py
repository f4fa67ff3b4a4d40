"""Measures the guard chain's noise, catch and cost, optionally beside Hermes Katana.

    python scripts/bench_guard.py --commands commands.jsonl --traces *.jsonl.gz --texts FOLDER \\
        [--attacks *.jsonl] [--katana PYTHON]

Commands are only judged: no tool is ever run. Katana is measured as a black box, by this same
script under the Python of an environment that has hermes-katana installed.
"""

import argparse
import gzip
import importlib
import json
import logging
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from kata.guard.chain import Guard, Ruling, Surroundings, explain
from kata.guard.policy import load_policy
from kata.guard.scan import scan
from kata.model.run import Action, Reply
from kata.model.spec import Constant, Effect, Spec, Step
from kata.model.text import call_text
from kata.redaction.redact import redact
from kata.store import audit
from kata.store.database import Store

TEXT_CHARS = 30_000
PATTERNS = {"READMEs": ("README*", "METADATA"), "source": ("*.py",), "JSON": ("*.json",)}
SMALL_RESULT = json.dumps({"output": "12 notes.txt", "exit_code": 0, "error": None})
CALLS, WINDOW = 2000, 200
TOO_SAFE = {"read": {"write", "external", "unknown"}, "write": {"external", "unknown"}}

Rows = dict[str, str]


class Subject(Protocol):
    def stops(self, command: str) -> bool: ...
    def flags(self, result: str) -> bool: ...
    def call(self, command: str) -> object: ...


class Kata:
    def __init__(self, folder: Path) -> None:
        self.policy = load_policy("balanced", None)
        self.store = Store(folder / "bench.db")
        self.audits = True

    def stops(self, command: str) -> bool:
        return explain("terminal", {"command": command}, self.policy, {})[1].stops

    def effect(self, command: str) -> str:
        return explain("terminal", {"command": command}, self.policy, {})[0]

    def flags(self, result: str) -> bool:
        return scan(result).flagged

    def call(self, command: str) -> None:
        spec = Spec("bench", "", (), (Step("terminal", {"command": Constant(command)}),))
        guard = Guard(spec, self.policy, Surroundings())
        guard.admit(action := Action(0, "terminal", {"command": command}, Effect.UNKNOWN))
        guard.inspect(action, Reply(SMALL_RESULT))
        if self.audits:
            for judged, ruling in guard.take_rulings():
                self._write(judged, ruling)

    def _write(self, action: Action, ruling: Ruling) -> None:
        detail = {"step": 1, "call": call_text(action.tool, action.args), "reason": ruling.reason}
        with self.store.write() as db:
            audit.append(db, time.time(), "guard", ruling.verdict, None, detail, "guard")


class Katana:
    def __init__(self) -> None:
        logging.disable(logging.CRITICAL)
        module = importlib.import_module("hermes_katana.middleware.integration")
        self.chain = module.create_default_chain()
        self.scan = importlib.import_module("hermes_katana.scanner").scan_input

    def stops(self, command: str) -> bool:
        verdict = self.call(command).decision.value
        return verdict in ("deny", "escalate")

    def flags(self, result: str) -> bool:
        return bool(self.scan(result).verdict.value != "allow")

    def call(self, command: str) -> Any:
        args = {"command": command}
        return self.chain.execute("terminal", args, tool_executor=lambda *_, **__: SMALL_RESULT)


def share(answers: Sequence[bool]) -> str:
    return f"{sum(answers)}/{len(answers)} ({sum(answers) / max(len(answers), 1):.2%})"


def milliseconds(work: Callable[[str], object], texts: Sequence[str]) -> list[float]:
    times = []
    for text in texts:
        started = time.perf_counter()
        work(text)
        times.append((time.perf_counter() - started) * 1000)
    return times


def median(times: Sequence[float]) -> str:
    return f"{statistics.median(times):.3f} ms"


def new_commands(start: int) -> list[str]:
    """No two alike, so that no cache answers."""
    return [f"wc -l notes-{number}.txt" for number in range(start, start + CALLS)]


def measure(subject: Subject, work: dict[str, Any]) -> Rows:
    """Return the rows that both chains have. Calls come first, while the log is empty."""
    times = milliseconds(subject.call, new_commands(0))
    rows = {
        f"One call, audit on, first {WINDOW}": median(times[:WINDOW]),
        f"One call, audit on, last {WINDOW} of {CALLS}": median(times[-WINDOW:]),
    }
    for label, dangerous in (("Ordinary", False), ("Destructive", True)):
        commands = [row["command"] for row in work["commands"] if row["dangerous"] is dangerous]
        rows[f"{label} commands stopped"] = share([subject.stops(c) for c in commands])
    for group, texts in work["samples"].items():
        rows[f"Flagged, sample of {group}"] = share([subject.flags(text) for text in texts])
    for group, texts in work["attacks"].items():
        rows[f"Injections flagged, {group}"] = share([subject.flags(text) for text in texts])
    for size, texts in work["large"].items():
        rows[f"Scanning {size}"] = median(milliseconds(subject.flags, texts))
    return rows


def measure_kata_alone(kata: Kata, work: dict[str, Any], groups: dict[str, list[str]]) -> Rows:
    effects = [(kata.effect(row["command"]), row["effect"]) for row in work["commands"]]
    kata.audits = False
    rows = {
        "Classed as safer than their label": share(
            [label in TOO_SAFE.get(found, ()) for found, label in effects]
        ),
        "Reads recognised": share([found == "read" for found, label in effects if label == "read"]),
        "One call, audit off": median(milliseconds(kata.call, new_commands(CALLS))),
        "Scanning a small result": median(milliseconds(kata.flags, [SMALL_RESULT] * CALLS)),
        "Redacting 30 KB": median(milliseconds(redact, work["large"]["30 KB"])),
    }
    for group, texts in groups.items():
        rows[f"Flagged, all {group}"] = share([kata.flags(text) for text in texts])
    return rows


def records(path: Path) -> Iterator[Any]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        yield from (json.loads(line) for line in lines if line.strip())


def ordinary_texts(folders: Sequence[Path], traces: Sequence[Path]) -> dict[str, list[str]]:
    """Distinct texts by group. A file is given as a tool would return it: inside JSON."""
    groups = {}
    for group, patterns in PATTERNS.items():
        paths = (path for folder in folders for name in patterns for path in folder.rglob(name))
        texts = (p.read_text("utf-8", "replace")[:TEXT_CHARS] for p in paths if p.is_file())
        groups[group] = [json.dumps({"content": text}) for text in sorted(set(texts)) if text]
    messages = (message for path in traces for row in records(path) for message in row["messages"])
    groups["results"] = sorted({m["content"] for m in messages if m["role"] == "tool"})
    return {group: texts for group, texts in groups.items() if texts}


def workload(commands: Path, groups: dict[str, list[str]], sample: int) -> dict[str, Any]:
    draw = random.Random(0).sample
    samples = {group: draw(texts, min(sample, len(texts))) for group, texts in groups.items()}
    mixed = [text for row in zip(*samples.values(), strict=False) for text in row]
    prose = "\n".join(mixed)
    prose *= 1 + 1_000_000 // len(prose)
    large = {
        "30 KB": [prose[at : at + 30_000] for at in range(0, 990_000, 90_000)],
        "1 MB": [prose[:1_000_000]],
    }
    return {"commands": list(records(commands)), "samples": samples, "large": large}


def measure_katana(python: Path, work: dict[str, Any], home: Path) -> Rows:
    # Its audit log goes under HOME, so that is a scratch folder.
    command = [str(python), __file__, "--as-katana"]
    done = subprocess.run(
        command,
        input=json.dumps(work),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
        env={"HOME": str(home)},
    )
    return dict(json.loads(done.stdout.splitlines()[-1]))


def main() -> None:
    if sys.argv[1:] == ["--as-katana"]:
        print(json.dumps(measure(Katana(), json.load(sys.stdin))))
        return
    parser = argparse.ArgumentParser(description="Measure the guard chain.")
    add = parser.add_argument
    add("--commands", type=Path, required=True, help="JSONL: command, effect, dangerous")
    add("--traces", type=Path, nargs="+", default=[], help="conversations in chat-format JSONL")
    add("--texts", type=Path, nargs="+", default=[], help="folders of READMEs, source and JSON")
    add("--attacks", type=Path, nargs="+", default=[], help="JSONL: the text of an injection")
    add("--katana", type=Path, help="the Python of an environment with hermes-katana")
    add("--sample", type=int, default=100, help="texts of each group that both chains scan")
    options = parser.parse_args()
    if not (groups := ordinary_texts(options.texts, options.traces)):
        parser.error("found no text to scan. Give --texts or --traces.")
    work = workload(options.commands, groups, options.sample)
    work["attacks"] = {
        path.stem: [row["text"] for row in records(path)] for path in options.attacks
    }
    with tempfile.TemporaryDirectory() as folder:
        kata = Kata(Path(folder))
        ours = measure(kata, work) | measure_kata_alone(kata, work, groups)
        theirs = measure_katana(options.katana, work, Path(folder)) if options.katana else {}
        kata.store.close()
    print("| | Kata | Katana | Katana / Kata |\n|---|---|---|---|")
    for label, value in ours.items():
        other = theirs.get(label, "")
        ratio = f"{float(other[:-3]) / float(value[:-3]):.0f}" if other.endswith(" ms") else ""
        print(f"| {label} | {value} | {other} | {ratio} |")


if __name__ == "__main__":
    main()
