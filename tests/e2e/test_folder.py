"""A kata's own folder, in the real Hermes, whose terminal and file tools each keep their own."""

from routines import kata_file, shell, step


def test_kata_acts_in_its_folder_and_leaves_the_session_where_it_was(hermes):
    hermes.configure(tools={"tool_search": {"enabled": "off"}})
    (own := hermes.folder.with_name("own")).mkdir()
    (hermes.folder / "here.txt").touch()
    (own / "own.txt").touch()
    search = {"pattern": "*.txt", "target": "files"}
    steps = step("search_files", **search), step("write_file", path="a", content="x"), shell("pwd")
    hermes.give({**kata_file("there", *steps), "folder": str(own)})
    by_hand = [("search_files", search), ("write_file", {"path": "b", "content": "x"})]
    script = [("kata_there", {}), *by_hand, ("terminal", {"command": "pwd"}), ("kata_there", {})]

    first, found, _, where, second = hermes.converse("Go", script).results

    for searched, _, printed in (first["steps"], second["steps"]):
        assert searched["result"]["files"] == ["./own.txt"]
        assert printed["result"]["output"] == str(own)
    assert (found["files"], where["output"]) == (["./here.txt"], str(hermes.folder))
    assert {*own.parent.glob("*/[ab]")} == {own / "a", hermes.folder / "b"}
