"""Limits on a loop's size and a kata's rate."""

from collections.abc import Iterator

from ..model.spec import Effect
from .case import Case, Concern, Finding

MAX_READS = 100
MAX_SIDE_EFFECTS = 20
MAX_RUNS_A_MINUTE = 30


def check(case: Case) -> Iterator[Finding]:
    action, runs = case.action, case.surroundings.runs_last_minute
    limit = MAX_READS if case.effect is Effect.READ else MAX_SIDE_EFFECTS
    if action.item == 0 and action.items > limit:
        reason = f"the step would be issued {action.items} times, and the limit is {limit}"
        yield Finding(Concern.LONG_LOOP, reason)
    if case.first and runs >= MAX_RUNS_A_MINUTE:
        reason = f"the kata has reached its limit of {MAX_RUNS_A_MINUTE} runs a minute"
        yield Finding(Concern.FAST_RATE, reason)
