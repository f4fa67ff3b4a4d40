"""Says what else would make a job cheaper, where Kata cannot make it free."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from ...model.text import code, count
from ...store import job_costs
from ...store.database import Db
from ...store.job_costs import Tally, ToolsetSize
from ..profile import Profile

_LEAST_TICKS = 3  # fewer show no habit
_LEAST_IDLE_TOKENS = 1000  # in a request; fewer are not worth a line
_CHARACTERS_A_TOKEN = 4


def keep_toolsets(profile: Profile, job: str, characters: Mapping[str, Mapping[str, int]]) -> None:
    """Store what a job's toolsets weigh, given the length of each tool's definition in each."""
    toolsets = {
        name: ToolsetSize(sum(tools.values()) // _CHARACTERS_A_TOKEN, sorted(tools))
        for name, tools in characters.items()
    }
    with profile.store.write() as db:
        job_costs.save_toolsets(db, job, toolsets)


def for_job(db: Db, job: str, ticks: Sequence[Tally]) -> str | None:
    """Return the one measure that these recent ticks show would help most, if any would."""
    sound = [tick for tick in ticks if not tick.has_failed]
    if len(sound) < _LEAST_TICKS:
        return None
    return _no_agent(sound) or _monitor(sound) or _fewer_toolsets(db, job, ticks)


def _no_agent(ticks: Sequence[Tally]) -> str | None:
    if not all(tick.is_relay for tick in ticks):
        return None
    return (
        "The model only passes on what one command prints. As a script with Hermes's own "
        "`--no-agent`, the job would cost nothing."
    )


def _monitor(ticks: Sequence[Tally]) -> str | None:
    """Advise monitor mode, unless the model reports on unchanged results: it would skip those."""
    unchanged = [
        tick for tick, last in pairwise(ticks) if tick.results and tick.results == last.results
    ]
    if len(unchanged) < len(ticks) / 2 or not all(tick.is_silent for tick in unchanged):
        return None
    return (
        f"In {len(unchanged)} of {len(ticks)} ticks the results were those of the tick before. "
        "From Hermes 0.22, its own monitor mode (`--monitor-script`) skips such ticks."
    )


def _fewer_toolsets(db: Db, job: str, ticks: Sequence[Tally]) -> str | None:
    toolsets = job_costs.toolsets(db, job)
    called = {tool for tick in ticks for tool in tick.tools}
    used = sorted(name for name, toolset in toolsets.items() if called & set(toolset.tools))
    idle = sum(toolset.tokens for name, toolset in toolsets.items() if name not in used)
    is_known = called <= {tool for name in used for tool in toolsets[name].tools}
    if idle < _LEAST_IDLE_TOKENS or not is_known:
        return None
    wanted = ", ".join(map(code, used)) or "one small toolset"
    return (
        f"Toolsets that its last {count(len(ticks), 'tick')} did not use add about "
        f"{round(idle, -2):,} tokens to every request. Ask Hermes to set the job's "
        f"`enabled_toolsets` to {wanted}."
    )
