"""Record, mine, approve and replay in a real Hermes, with Kata installed as a user installs it."""

import shutil
import subprocess
import sys

from rig import ROOT
from routines import find_todo, write_project

IGNORED = shutil.ignore_patterns(".*", "__pycache__", "build", "*.egg-info")


def copy_of_the_project(scratch):
    return shutil.copytree(ROOT, scratch / "source", ignore=IGNORED)


def do_the_main_job(hermes):
    hermes.configure(tools={"tool_search": {"enabled": "off"}})  # newer hosts hide plugins' tools
    write_project(hermes.folder)
    root = str(hermes.folder / "src")
    for topic in ("auth", "cache", "retry"):
        by_hand = hermes.converse(f"Find the {topic} TODO", find_todo(topic, root))
        assert len(by_hand.requests) == 4
        assert "[Kata]" not in by_hand.prompt

    (proposal,) = hermes.kata("list")["katas"]
    assert (proposal["status"], proposal["support"]) == ("candidate", 3)
    assert (proposal["confidence"], proposal["effect"]) == (0.78, "read")
    assert proposal["tools"] == ["search_files", "read_file", "terminal"]
    hermes.kata("approve", proposal["id"], "as", "find_todo")

    replay = hermes.converse("And tax?", [("kata_find_todo", {proposal["inputs"][0]: "tax"})])
    assert "kata_find_todo" in replay.tools
    assert len(replay.requests) == 2
    (report,) = replay.results
    assert [step["status"] for step in report["steps"]] == ["ok", "ok", "ok"]
    assert "# TODO tax" in report["steps"][1]["result"]["content"]
    assert report["steps"][2]["result"]["output"] == f"5 {root}/my notes.md"


def test_directory_plugin_from_a_git_url_learns_and_replays(bare_hermes, tmp_path):
    source = copy_of_the_project(tmp_path)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for words in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "Kata"]):
        subprocess.run(["git", *words], cwd=source, check=True)
    installed = bare_hermes.run("plugins", "install", source.as_uri(), "--enable")
    assert installed.returncode == 0, installed.stdout + installed.stderr

    do_the_main_job(bare_hermes)

    # Hermes's own history holds the same calls, and they count once.
    imported = bare_hermes.kata("import")
    assert (imported["calls"], imported["known_calls"]) == (0, 10)
    assert bare_hermes.kata("doctor")["healthy"]


def test_wheel_learns_and_replays(bare_hermes, tmp_path):
    pip = [sys.executable, "-m", "pip", "-q", "--disable-pip-version-check"]
    offline = ["--no-index", "--no-deps"]
    source, site = copy_of_the_project(tmp_path), tmp_path / "site"
    build = ["wheel", *offline, "--no-build-isolation", "-w", tmp_path, source]
    subprocess.run([*pip, *build], check=True)
    (wheel,) = tmp_path.glob("hermes_kata-*.whl")
    subprocess.run([*pip, "install", *offline, "--target", site, wheel], check=True)
    bare_hermes.env["PYTHONPATH"] = f"{site}:{bare_hermes.env.get('PYTHONPATH', site)}"
    bare_hermes.enable("kata")

    do_the_main_job(bare_hermes)
