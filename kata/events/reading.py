"""The one reading of a call: as events, apart from the manner in which it was given."""

import json
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, replace

from .. import effects
from ..effects.files import normal
from ..model.history import Args, Call
from ..model.spec import Effect
from .chains import Link, links
from .lookups import is_lookup

# Arguments that say how a call is to be carried out, and not what it is to do.
MANNER = frozenset({"timeout", "pty", "background", "notify_on_complete", "limit", "offset"})


@dataclass(frozen=True, slots=True)
class Event:
    """One thing that a call did. `a && b` is two, which share their call and how it ended."""

    call: Call
    symbol: str  # the tool, or the program and what it is asked to do
    values: tuple[Hashable, ...]  # a command's words without their quoting, or named arguments
    folder: str  # where it acted; relative to the session's folder where that is not known
    effect: Effect
    is_lookup: bool  # it seems made for its answer alone
    is_anchored: bool = True  # it does the same in any folder
    command: str | None = None  # its own part of a shell command, without the manner
    hides: int = 0  # how far its wording would hide a failure, as `|| true` does
    given: str | None = None  # that part as the model worded it, unless it names its own folder
    rest: str | None = None  # likewise, with the links after it

    @property
    def ok(self) -> bool:
        return self.call.ok

    @property
    def key(self) -> Hashable:
        """Equal for two events that do the same thing in the same place."""
        return self.symbol, self.values, None if self.is_anchored else self.folder


def events_of(call: Call, tool_effects: Mapping[str, Effect]) -> tuple[Event, ...]:
    """At least one event. A `cd` is one only where the call does nothing else."""
    name = effects.shell_argument(call.tool)
    if not name or not isinstance(call.args.get(name), str):
        effect = effects.classify(call.tool, call.args, tool_effects)
        folder = call.folder or "."
        values = _named(call.args, folder)
        return (Event(call, call.tool, values, folder, effect, is_lookup(call.tool, effect)),)
    placed = list(_placed(call, call.args[name]))
    doing = [(link, folder) for link, folder in placed if link.values] or placed[-1:]
    return tuple(_event(call, name, link, folder, tool_effects) for link, folder in doing)


def folder_after(call: Call) -> str | None:
    """The session's folder once the call has ended, since a `cd` lasts."""
    command = call.args.get(effects.shell_argument(call.tool) or "")
    if not isinstance(command, str) or "cd" not in command or not call.ok:
        return call.folder
    moves = [folder for link, folder in _placed(call, command) if not link.values]
    return moves[-1] if moves else call.folder


def _named(args: Args, folder: str) -> tuple[Hashable, ...]:
    given = {name: value for name, value in args.items() if name not in MANNER}
    if isinstance(given.get("path"), str):
        given["path"] = normal(given["path"], folder)
    return tuple((name, json.dumps(given[name], sort_keys=True)) for name in sorted(given))


def _placed(call: Call, command: str) -> Iterator[tuple[Link, str]]:
    folder, workdir = call.folder or ".", call.args.get("workdir")
    if isinstance(workdir, str) and workdir:
        folder = normal(workdir, folder)
    for link in links(command):
        here = normal(link.folder, folder) if link.folder else folder
        folder = folder if link.values else here
        yield link, here


def _event(call: Call, name: str, link: Link, folder: str, table: Mapping[str, Effect]) -> Event:
    values = link.values
    if link.script:
        place, file = link.script
        values = (*values[:place], normal(file, folder), *values[place + 1 :])
    effect = effects.classify(call.tool, {**call.args, name: link.text}, table)
    asked = link.symbol.partition(" ")[2]  # a program's name is no verb, but what follows may be
    looks = is_lookup("" if "|" in asked or ">" in link.text else asked, effect)
    event = Event(call, link.symbol, values, folder, effect, looks, link.is_anchored, link.text)
    (start, end), command = link.span, call.args[name]
    given, rest = (command[start:end], command[start:]) if end and not link.folder else (None, None)
    return replace(event, hides=link.hides, given=given, rest=rest)
