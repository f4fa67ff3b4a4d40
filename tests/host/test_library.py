"""Hermes's own skill and memory code, in a process whose home is a scratch folder."""

import json
import subprocess
import sys

from rig import ROOT

SCRIPT = """
import json, os, pathlib
from kata.model.errors import ConflictError
from kata.host.library import HermesLibrary

library, seen = HermesLibrary(), {}

def configure(**sections):
    pathlib.Path(os.environ["HERMES_HOME"], "config.yaml").write_text(json.dumps(sections))

def skill(body):
    return f"---\\nname: kata-x\\ndescription: Use when asked.\\n---\\n{body}\\n"

def refusal(write, *args):
    try:
        write(*args)
    except ConflictError as error:
        return str(error)

configure(memory={"memory_char_limit": 20})
seen["created"] = library.write_skill("kata-x", skill("a")), library.skill("kata-x") == skill("a")
seen["edited"] = library.write_skill("kata-x", skill("b")), library.skill("kata-x") == skill("b")
seen["malformed"] = refusal(library.write_skill, "kata-y", "no front matter")[:17]
seen["fact"] = library.room(), library.write_fact("Ten chars."), library.room()
seen["too long"] = refusal(library.write_fact, "8 chars.")[:17]
seen["just fits"] = library.write_fact("7 chars"), library.facts()
configure(memory={"write_approval": True}, skills={"write_approval": True})
seen["held back"] = library.write_fact("Gated."), library.write_skill("kata-x", skill("c"))
seen["pending"] = sorted(library.pending())
seen["unchanged"] = len(library.facts()), library.skill("kata-x") == skill("b")
configure(memory={"memory_enabled": False})
seen["off"] = refusal(library.write_fact, "Off.")[:23]
print(json.dumps(seen))
"""


def test_writes_obey_the_budget_the_gates_and_the_switch_of_hermes(bare_hermes):
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], cwd=ROOT, env=bare_hermes.env, capture_output=True
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == {
        "created": [True, True],
        "edited": [True, True],
        "malformed": "Hermes refused it",
        "fact": [20, True, 7],
        "too long": "Hermes refused it",
        "just fits": [True, ["Ten chars.", "7 chars"]],
        "held back": [False, False],
        "pending": ["Gated.", "kata-x"],
        "unchanged": [2, True],
        "off": "Hermes's memory is off.",
    }
