"""Kills a busy child at random points, and prints what each left behind: victim.py HOME TIMES"""

import json
import os
import random
import signal
import sys
import time
from contextlib import closing
from pathlib import Path

from kata.model.run import Reply
from kata.service.lifecycle import transitions
from kata.service.profile import Profile
from kata.service.running import preparing, runner
from kata.service.status import listings
from kata.settings import Settings

HOME, TIMES = Path(sys.argv[1]), int(sys.argv[2])
SETTINGS = Settings(policy_rules=[{"finding": "fast_rate", "action": "allow"}])


def profile():
    return Profile(HOME / "plugin-data" / "kata" / "data.db", lambda: SETTINGS)


def work(say, rounds):
    def dispatch(action):
        say(f"issued {action.step + 1}")
        time.sleep(0.002)
        return Reply("done")

    own = profile()
    caller = preparing.Caller("shell", str(os.getpid()), dispatch, lambda _: None)
    for _ in range(rounds):
        if listings.listed(own)[0]["status"] == "disabled":
            transitions.enable(own, caller.session, "1")
            say("moved")
        runner.execute(own, preparing.prepare(own, caller, preparing.runnable(own, 1), {}), None)
        say("finished")
        transitions.disable(own, caller.session, "1")
        say("moved")
    own.store.close()


def kill_one(delay):
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            os.write(writing, b"\n")
            work(lambda line: os.write(writing, f"{line}\n".encode()), 10_000)
        finally:
            os._exit(1)
    os.close(writing)
    with open(reading) as pipe:
        pipe.readline()
        time.sleep(delay)
        os.kill(child, signal.SIGKILL)
        killed = os.waitpid(child, 0)[1] == signal.SIGKILL
        said = pipe.read().splitlines()
    with closing((own := profile()).store):
        with own.store.read() as db:
            soundness = db.execute("PRAGMA quick_check").fetchone()[0]
        moves = len(listings.audit_entries(own, {"actor": str(child)}, 10_000))
        (last,) = listings.recent_runs(own, None, 1)
    last = last if last["session"] == str(child) else None
    return {"killed": killed, "said": said, "soundness": soundness, "moves": moves, "run": last}


work(lambda _: None, 1)  # so that each child starts with everything imported
started = time.monotonic()
work(lambda _: None, 1)
one_round, chance = time.monotonic() - started, random.Random(7)
print(json.dumps([kill_one(chance.uniform(0, 1.5 * one_round)) for _ in range(TIMES)]))
