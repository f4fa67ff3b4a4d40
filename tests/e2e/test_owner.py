"""The owner's commands, with Hermes's real tools and no model."""

from contextlib import closing

from rig import Hermes
from routines import kata_file, shell


def test_resume_goes_on_from_the_failed_step(hermes):
    steps = ("echo one >> log", "echo two >> log", "cat needed >> log", "echo four >> log")
    hermes.give(kata_file("four", *map(shell, steps)))

    failed = hermes.kata("run", "four", status=1)
    assert [line["status"] for line in failed["steps"]] == ["ok", "ok", "failed", "skipped"]
    (hermes.folder / "needed").write_text("three\n")

    assert hermes.kata("resume", failed["run"])["status"] == "ok"
    assert (hermes.folder / "log").read_text().split() == ["one", "two", "three", "four"]


def test_kata_learned_from_one_turn_is_used_here_and_in_another_profile(hermes, tmp_path):
    hermes.configure(tools={"tool_search": {"enabled": "off"}})
    commands = ("mkdir -p reports/alpha", "date +%Y > reports/alpha/year")
    hermes.converse("Start a report for alpha", [("terminal", {"command": c}) for c in commands])

    learned = hermes.kata("learn")
    assert "rests on one example" in learned["warnings"][0]
    (name,) = learned["inputs"]
    hermes.kata("approve", learned["id"], "as", "start_report")
    hermes.converse("Now beta", [("kata_start_report", {name: "beta"})])
    assert (hermes.folder / "reports" / "beta" / "year").is_file()

    hermes.kata("export", "start_report", tmp_path / "report.json")
    with closing(Hermes(tmp_path / "elsewhere").link_kata()) as other:
        (kata,) = other.kata("import", tmp_path / "report.json")["katas"]
        other.kata("approve", kata)
        other.kata("run", "start_report", f"{name}=gamma")
    assert (other.folder / "reports" / "gamma" / "year").is_file()
