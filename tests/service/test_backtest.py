import json
from datetime import UTC, datetime

from routines import order_record
from ticks import HOUR, exported, sh
from ticks import write as write_records

from kata.events.prompts import ISSUED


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
    assert "1 kata would have saved 4 of 8 requests (50.0%)." in text
    assert "the model calls a kata whenever one fits" in text


def test_a_kata_goes_by_the_name_that_its_owner_gave_it(host):
    host.kata("import", write(host.folder / "a", range(6)))
    host.kata("list")
    with host.runtime.profile.store.write() as db:  # this host lacks its tools, so none is approved
        db.execute("UPDATE katas SET name = 'my_orders'")
    assert list(host.kata("backtest")["per_kata"]) == ["my_orders"]


def test_the_token_counts_of_a_history_are_used(host):
    counts = {"api_call_count": 4, "input_tokens": 390_000, "output_tokens": 10_000}
    train = write(host.folder / "a", range(3))
    test = write_records(host.folder / "b", [order_record(7) | counts])
    report = host.kata("backtest", "--train", train, "--test", test)
    assert report["tokens_measured"]
    assert 199_000 < report["net_tokens"] < 200_000  # two requests, less a small schema


def test_each_share_is_printed_with_its_own_part_and_whole(host):
    start = datetime.now(UTC) - 90 * HOUR
    ticks = [exported(start + n * HOUR, sh("df /", "fine")) for n in range(90)]
    taken = json.dumps(ticks.pop()).replace('"c0"', f'"{ISSUED}0"')
    host.kata("import", write_records(host.folder / "a", [*ticks, json.loads(taken)]))
    report, text = host.kata("backtest"), host.shell("backtest")[1]
    saved, calling = report["saved"], report["saved_tool_requests"]
    assert 0 < calling < saved
    assert f"saved {saved} of 58 requests ({100 * saved / 58:.1f}%)" in text
    assert f"Of the 29 that call tools: {calling} ({100 * calling / 29:.1f}%)" in text
    assert "This leaves out 1 tick that a kata already took." in text
