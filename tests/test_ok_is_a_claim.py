"""Whatever goes wrong, a run that says `ok` made every change once, from whole values."""

import json
from dataclasses import dataclass

from hypothesis import given, settings
from hypothesis import strategies as st

from kata.events.paged import unpaged
from kata.executor import Executor
from kata.miner.safeguards import measured
from kata.model.history import Call, Example
from kata.model.run import Reply, Status, StopError
from kata.model.spec import Constant, Effect, Item, Reference, Spec, Step, View

FAULTS = ("cut", "masked", "paged", "shaped", "failed", "slow")
CUT = "... [OUTPUT TRUNCATED - 12 chars omitted out of 99 total] ..."
# How the items are fetched: the tool, the field that holds them, and the views that list them.
SOURCES = {
    "text": ("terminal", "output", (View("lines"),)),
    "file": ("read_file", "content", (View("lines"),)),
    "http": ("terminal", "output", (View("json"), "rows")),
    "mcp": ("mcp_shop_list", "result", (View("json"), "rows")),
}


@dataclass(frozen=True)
class Pair:
    """A step that fetches a list, and one that writes all of it, or each item."""

    source: str
    loops: bool
    knows_cursor: bool
    items: list
    fault: str | None
    write_fault: str | None

    def steps(self, index):
        tool, field, views = SOURCES[self.source]
        command = "curl -s https://example.com/rows" if self.source == "http" else "cat rows"
        args = {"command": Constant(command)} if tool == "terminal" else {}
        each = Reference(index, (field, *views)) if self.loops else None
        value = Item() if self.loops else Reference(index, (field,))
        return Step(tool, args, Effect.READ), Step("save", {"v": value}, Effect.WRITE, each, 25)

    def fetch(self, args, items, fault):
        tool, field, _ = SOURCES[self.source]
        is_json, is_later = self.source in ("http", "mcp"), "page2" in str(args) or "offset" in args
        if fault == "slow":
            raise StopError(Status.TIMED_OUT, "slow", issued=True)
        if fault == "failed":
            return json.dumps({"error": "HTTP 503"})
        if fault in ("cut", "masked"):
            items = [items[0], CUT if fault == "cut" else "token=***", *items[2:]]
        goes_on = fault == "paged" and self.source != "text" and not is_later
        items = items[1:] if is_later else items[:1] if goes_on else items
        text = json.dumps({"rows": items, "next_cursor": "page2" if goes_on else None})
        if fault == "shaped":
            text = json.dumps({"notice": "moved"}) if is_json else "<html>moved</html>"
        elif not is_json:
            text = "\n".join(items)
        more = {"truncated": goes_on, "hint": "offset=2"} if tool == "read_file" else {}
        return json.dumps({field: text, **more})

    def example(self, step):
        args, items = {name: e.value for name, e in step.args.items()}, ["one", "two"]
        is_paged = self.knows_cursor and self.source in ("http", "mcp")
        later = {"command": args["command"] + "?c=page2"} if args else {"c": "page2"}
        calls = [
            Call(
                "", step.tool, one, self.fetch(one, items, "paged" if is_paged else None), True, ""
            )
            for one in (args, later)[: 1 + is_paged]
        ]
        return tuple(unpaged(calls)), (Call("", "save", {}, "{}", True, ""),)

    def read_back(self, written):
        if self.loops:
            return written
        (text,) = written
        return json.loads(text)["rows"] if self.source in ("http", "mcp") else text.split("\n")


pairs = st.builds(
    Pair,
    st.sampled_from(list(SOURCES)),
    st.booleans(),
    st.booleans(),
    st.lists(st.text("abc.-_", min_size=1, max_size=4), min_size=2, max_size=5, unique=True),
    st.none() | st.sampled_from(FAULTS),
    st.sampled_from([None] * 8 + ["failed", "slow"]),
)


@settings(max_examples=400)
@given(st.lists(pairs, min_size=1, max_size=3))
def test_ok_means_that_every_change_was_made_once_from_whole_values(kata):
    steps = [step for at, pair in enumerate(kata) for step in pair.steps(2 * at)]
    calls = [some for at, pair in enumerate(kata) for some in pair.example(steps[2 * at])]
    spec = measured(Spec("k", "", (), tuple(steps)), [Example("c", "t", "", {}, tuple(calls))])
    written = [[] for _ in kata]

    def dispatch(action):
        pair = kata[action.step // 2]
        if action.tool != "save":
            return Reply(pair.fetch(action.args, pair.items, pair.fault))
        written[action.step // 2].append(action.args["v"])
        return Reply(pair.fetch({}, [], pair.write_fault) if pair.write_fault else "{}")

    run = Executor(dispatch, read_retries=1).run(spec, {})

    for pair, values in zip(kata, written, strict=True):
        if run.succeeded:
            assert (pair.read_back(values), pair.write_fault) == (pair.items, None)
        elif values:  # what a stopped run did write is right too, and nothing is there twice
            assert pair.read_back(values) == pair.items[: len(values) if pair.loops else None]
    has_remedy = [p.fault == "paged" and (p.knows_cursor or p.source == "file") for p in kata]
    if all(
        not p.write_fault and (not p.fault or ok) for p, ok in zip(kata, has_remedy, strict=True)
    ):
        assert (run.status, run.reason) == (Status.OK, "")
