"""The docs name everything that there is, and their examples work."""

import json
import re
import shlex
from pathlib import Path

import pytest

from kata.commands.grammar import VERBS
from kata.guard.policy import load_policy
from kata.model.run import Status
from kata.settings import PARSERS, read_settings
from scripts.standin_jobs import Job

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page].read_text(), re.DOTALL)


@pytest.mark.parametrize("verb", VERBS.values(), ids=VERBS)
def test_every_command_and_flag_is_documented(verb):
    text = PAGES["commands.md"].read_text()
    rows = "".join(line for line in text.splitlines() if re.search(f"`{verb.name}[ `]", line))
    flags = [names[0] for names, _ in verb.arguments if names[0].startswith("--")]
    assert rows
    assert [flag for flag in flags if flag not in (text if verb.name == "edit" else rows)] == []


def test_every_setting_and_status_is_documented():
    text = PAGES["reference.md"].read_text() + PAGES["running.md"].read_text()
    assert [name for name in (*PARSERS, *Status) if f"`{name}`" not in text] == [Status.RUNNING]


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([\w./-]+)(?:#[\w-]+)?\)", PAGES[page].read_text())
    assert [link for link in links if not (PAGES[page].parent / link).exists()] == []


@pytest.mark.parametrize("page", ["reference.md", "security.md"])
def test_settings_in_the_docs_are_valid(page):
    (block,) = blocks(page, "yaml")
    written = pytest.importorskip("yaml").safe_load(block)["plugins"]["entries"]["kata"]["settings"]
    settings = read_settings(written)
    assert settings.warnings == ()
    assert load_policy(settings.policy, settings.policy_rules).preset == "balanced"


def test_kata_file_in_the_docs_runs(host):
    (block,) = blocks("reference.md", "json")
    host.give(json.loads(block))
    assert (
        host.use("count_lines", word="tax")["steps"][1]["result"]["output"] == "5 src/my notes.md"
    )


def test_commands_in_the_docs_run(host, monkeypatch):
    job = Job(host, "Is an order waiting?", "orders")
    for _ in range(4):
        job.tick(("terminal", {"command": "ls src"}), "[SILENT]")
    host.kata("list")
    host.teach()
    lines = [
        line
        for page in ("README.md", "jobs.md", "commands.md", "data.md")
        for block in blocks(page, "(?:sh|text)")
        for line in block.splitlines()
    ]
    commands = [found[1] for line in lines if (found := re.match(r"(?:/|hermes )kata\b(.*)", line))]
    assert len(commands) >= 12
    monkeypatch.chdir(host.folder)
    for command in dict.fromkeys(command.partition("#")[0].strip() for command in commands):
        if command == "import":  # the stand-in host keeps no history of its own
            continue
        status, out, err = host.shell(*shlex.split(command.replace("billing", "tax")))
        assert status == 0, f"{command}: {out}{err}"
