"""Takes `bench_agent`'s timings inside a Hermes process, in milliseconds."""

import json
import os
import sqlite3
import sys
import threading
import time
from collections.abc import Callable
from functools import partial, wraps
from importlib import import_module
from statistics import median, quantiles
from typing import Any

REPEATS, TICKS, WARMING = 1000, 40, 5


def timed(job: Callable[[], object]) -> float:
    started = time.perf_counter()
    job()
    return (time.perf_counter() - started) * 1000


def load() -> dict[str, float]:
    """Time the loading of Hermes without Kata, and then of Kata with a context of Hermes's own."""
    host = timed(partial(import_module, "run_agent"))
    import_module("hermes_cli.commands")  # `/kata` needs it, and every chat loads it anyway
    plugins = import_module("hermes_cli.plugins")
    ctx = plugins.PluginContext(plugins.PluginManifest(name="kata"), plugins.get_plugin_manager())
    return {"host": host, "kata": timed(lambda: import_module("kata").register(ctx))}


def hook() -> dict[str, float]:
    load()
    plugins = import_module("hermes_cli.plugins")
    (callback,) = plugins.get_plugin_manager()._hooks["post_tool_call"]
    result = json.dumps({"content": "a line of text\n" * 2000})
    event = {"tool_name": "read_file", "args": {"path": "a"}, "result": result, "session_id": "s"}
    db = sqlite3.connect(os.path.join(os.environ["HERMES_HOME"], "plain.db"))
    db.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; CREATE TABLE IF NOT EXISTS t(a,b)"
    )

    def insert() -> None:
        db.execute("INSERT INTO t VALUES (?, ?)", (json.dumps(event["args"]), result))
        db.commit()

    ours, plain = [], []
    for _ in range(REPEATS):
        ours.append(timed(partial(callback, **event)))
        plain.append(timed(insert))
        time.sleep(0.005)  # so that the worker thread is at its job during some of the calls
    return {"median": median(ours), "p99": quantiles(ours, n=100)[-1], "insert": median(plain)}


def step() -> float:
    """Time a run of a one-step kata: status, preflight, chain, audit and trace, but no tool."""
    load()
    registry = import_module("tools.registry").registry
    registry.get_entry("read_file").handler = lambda args, **_: '{"content": "1|a line of text"}'
    request = {"tools": [{"name": "read_file"}]}
    middleware = import_module("hermes_cli.middleware")
    middleware.run_llm_execution_middleware(request, lambda _: None, session_id="s")

    def run(number: int) -> None:
        report = registry.dispatch("kata_k0", {"path": f"{number}.txt"}, session_id="s")
        assert '"status": "ok"' in report[:60], report

    return median(timed(partial(run, number)) for number in range(REPEATS))


def alone() -> float:
    """Time the middleware, in a request with Hermes's real tools that it only passes on."""
    load()
    manager = import_module("hermes_cli.plugins").get_plugin_manager()
    (callback,) = manager._middleware["llm_execution"]
    request = {"tools": import_module("model_tools").get_tool_definitions(quiet_mode=True)}
    passing = partial(callback, request=request, next_call=id, session_id="s", turn_id="t")
    return median(timed(passing) for _ in range(REPEATS))


def tick() -> dict[str, float]:
    """Time ticks that a kata answers, and Kata's hooks in them, in one process as in a gateway."""
    plugins = import_module("hermes_cli.plugins")
    plugins.discover_plugins()
    manager, spent = plugins.get_plugin_manager(), [0.0]

    def counted(callback: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(callback)
        def counting(**event: Any) -> Any:
            answers: list[Any] = []
            spent[-1] += timed(lambda: answers.append(callback(**event)))
            return answers[0]

        return counting

    for callbacks in (*manager._hooks.values(), *manager._middleware.values()):
        callbacks[:] = map(counted, callbacks)
    (job,) = import_module("cron.jobs").list_jobs()

    def run() -> None:
        spent.append(0.0)
        reply = import_module("cron.scheduler").run_job(job)[2]
        assert reply == "[SILENT]", reply

    for _ in range(WARMING):
        run()
    (worker,) = (thread.ident or 0 for thread in threading.enumerate() if thread.name == "kata")
    clock = partial(time.clock_gettime, time.pthread_getcpuclockid(worker))
    before = clock()
    whole = [timed(run) for _ in range(TICKS)]
    later = (clock() - before) * 1000 / TICKS
    return {
        "kata": median(spent[-TICKS:]),
        "tick": median(whole),
        "later": later,
        "first": spent[1],
    }


if __name__ == "__main__":
    jobs: list[Callable[[], Any]] = [load, hook, step, alone, tick]
    print(json.dumps({job.__name__: job for job in jobs}[sys.argv[1]]()))
