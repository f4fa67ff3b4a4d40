import json
import os
import subprocess
import sys
from pathlib import Path

from routines import kata_file, shell

HERE = Path(__file__).parent
ENV = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, HERE.parents[:2]))}
PIPES = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)


def test_eight_processes_record_mine_and_approve_at_once(host):
    command = [sys.executable, HERE / "crowd.py", host.home, host.folder]
    crowd = [subprocess.Popen(command, env=ENV, text=True, **PIPES) for _ in range(8)]
    assert [process.stdout.readline() for process in crowd] == ["ready\n"] * 8
    for process in crowd:
        print(file=process.stdin, flush=True)
    outputs = [process.communicate(timeout=300) for process in crowd]

    # On a busy machine a turn goes by way of the spool, with a warning.
    logged = [line for _, errors in outputs for line in errors.splitlines()]
    assert [line for line in logged if "keeps it locked" not in line] == []
    answers = [answer for out, _ in outputs for answer in json.loads(out)]
    assert [err for _, _, err in answers if "Try again" in err] == []
    approvals = [out.split(".")[0] for _, out, _ in answers if out.startswith("Approved")]
    versions = host.kata("review", 1)["versions"]
    assert sorted(approvals) == [
        f"Approved version {v['number']}" for v in versions if v["approved"]
    ]
    assert len({tuple(version["outline"]) for version in versions}) == len(versions)
    assert [status for _, status in host.katas()] == ["active"]
    assert host.kata("status")["history"] == {"conversations": 32, "turns": 32, "calls": 96}
    assert host.kata("audit", "--verify")["intact"]


def test_process_killed_at_random_points_loses_nothing_that_it_acknowledged(host):
    host.give(kata_file("three", *(shell(f"touch {name}") for name in "abc")))
    command = [sys.executable, HERE / "victim.py", host.home, "200"]
    deaths = json.loads(subprocess.check_output(command, env=ENV, timeout=300))

    assert [(death["killed"], death["soundness"]) for death in deaths] == [(True, "ok")] * 200
    assert {death["moves"] - death["said"].count("moved") for death in deaths} <= {0, 1}
    mid_run = [death for death in deaths if "".join(death["said"][-1:]).startswith("issued")]
    in_doubt = 0
    for death in mid_run:
        run, issued = death["run"], int(death["said"][-1].split()[1])
        statuses = [line["status"] for line in run["steps"]]
        assert len(statuses) >= issued  # it was on disk before it was issued
        assert run["status"] == "interrupted" or statuses == ["ok"] * 3
        if statuses[-1] != "ok":
            assert (statuses[-1], run["steps"][-1]["reason"]) == (
                "interrupted",
                "its outcome is unknown",
            )
            in_doubt += 1
    assert in_doubt > 0
    assert host.kata("audit", "--verify")["intact"]
