import json

from routines import order_record


def write(path, numbers):
    path.write_text("\n".join(json.dumps(order_record(number)) for number in numbers))
    return path


def test_files_are_mined_in_a_scratch_store_and_replayed(host):
    train, test = write(host.folder / "a", range(3)), write(host.folder / "b", [7, 8])
    report = host.kata("backtest", "--train", train, "--test", test)
    (name,) = report["katas"]
    assert (report["saved"], report["tool_requests"], report["all_requests"]) == (4, 6, 8)
    assert report["hits"][0] == {
        "conversation": "order-7",
        "kata": name,
        "inputs": {"email": "buyer7@example.com"},
        "calls": ["call_0", "call_1", "call_2"],
    }
    assert host.kata("status")["history"]["calls"] == 0


def test_own_history_is_split_by_time_and_the_assumption_is_stated(host):
    assert "too few to split" in host.error("backtest")
    host.kata("import", write(host.folder / "a", range(6)))
    text = host.shell("backtest")[1]
    assert "1 kata would have saved 4 requests" in text
    assert "the model calls a kata whenever one fits" in text
