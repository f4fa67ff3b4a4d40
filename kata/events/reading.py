"""The one reading of a call: as events, apart from the manner in which it was given."""

import json
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass

from .. import effects
from ..effects.files import normal
from ..model.history import Args, Call
from ..model.spec import Effect
from ..redaction.capture import bounded, kept_args, kept_result
from .chains import HIDES_EXIT_CODE, HIDES_NOTHING, Link, links
from .lookups import is_lookup
from .manner import without_manner
from .results import Result


@dataclass(frozen=True, slots=True)
class Event:
    """One thing that a call did. `a && b` is two, which share their call and how it ended."""

    call: Call
    symbol: str  # the tool, or the program and what it is asked to do
    values: tuple[Hashable, ...]  # a command's words, or named arguments, without manner
    folder: str  # where it acted; relative to the session's folder where that is not known
    effect: Effect
    is_lookup: bool  # it seems made for its answer alone
    is_anchored: bool = True  # it does the same in any folder
    command: str | None = None  # its own part of a shell command, which could run alone
    hides: int = HIDES_NOTHING  # how far its wording would hide a failure, as `|| true` does
    given: str | None = None  # that part as the model worded it, unless it names its own folder
    rest: str | None = None  # likewise, with the links after it
    settings: tuple[Hashable, ...] = ()  # the other arguments of a command's call, without manner

    @property
    def ok(self) -> bool:
        return self.call.ok

    @property
    def key(self) -> Hashable:
        """Return a value that events share if arguments and folder agree, manner aside."""
        return self.symbol, self.values, self.settings, None if self.is_anchored else self.folder


def events_of(call: Call, tool_effects: Mapping[str, Effect]) -> tuple[Event, ...]:
    """Return the call's events, in order. A `cd` is none, since each event knows its folder."""
    name = effects.shell_argument(call.tool)
    if not name or not isinstance(call.args.get(name), str):
        effect = effects.classify(call.tool, call.args, tool_effects)
        folder = call.folder or "."
        values = _named(without_manner(call.tool, call.args), folder)
        return (Event(call, call.tool, values, folder, effect, is_lookup(call.tool, effect)),)
    placed = _placed(call, call.args[name])
    return tuple(
        _event(call, name, link, folder, tool_effects) for link, folder in placed if link.values
    )


def folder_after(call: Call) -> str | None:
    """Return the session's folder once the call has ended, since a `cd` lasts."""
    command = call.args.get(effects.shell_argument(call.tool) or "")
    if not isinstance(command, str) or "cd" not in command or not call.ok:
        return call.folder
    folders = [folder for link, folder in _placed(call, command) if not link.values]
    return folders[-1] if folders else call.folder


def _named(args: Args, folder: str) -> tuple[Hashable, ...]:
    """Return named arguments as comparable pairs, with `path` in full."""
    given = dict(args)
    if isinstance(given.get("path"), str):
        given["path"] = normal(given["path"], folder)
    return tuple((name, json.dumps(given[name], sort_keys=True)) for name in sorted(given))


def _placed(call: Call, command: str) -> Iterator[tuple[Link, str]]:
    """Yield each link of a command with the folder in which it acts."""
    folder, workdir = call.folder or ".", call.args.get("workdir")
    if isinstance(workdir, str) and workdir:
        folder = normal(workdir, folder)
    for link in links(command):
        here = normal(link.folder, folder) if link.folder else folder
        folder = folder if link.values else here
        yield link, here


def _event(call: Call, name: str, link: Link, folder: str, table: Mapping[str, Effect]) -> Event:
    """Return the event for one link of a command. `name` is the command's argument."""
    effect = effects.classify(call.tool, {**call.args, name: link.text}, table)
    asked = link.symbol.partition(" ")[2]  # a program's name is no verb, but what follows may be
    looks = is_lookup("" if "|" in asked or ">" in link.text else asked, effect)
    # An action may still write into its folder, as `wget URL` does.
    values, is_anchored = link.values, link.is_anchored and looks
    if link.script:
        place, file = link.script
        path = normal(file, folder)
        values = (*values[:place], path, *values[place + 1 :])
        # To go to a script's own folder is a way to name it. Any other is what it works on.
        is_anchored = folder == (call.folder or ".") or path.startswith(f"{folder}/")
    (start, end), command = link.span, call.args[name]
    given, rest = (command[start:end], command[start:]) if end and not link.folder else (None, None)
    others = {n: value for n, value in call.args.items() if n not in (name, "workdir")}
    return Event(
        call,
        link.symbol,
        values,
        folder,
        effect,
        looks,
        is_anchored,
        command=link.text,
        hides=HIDES_EXIT_CODE if link.is_cut and not looks else link.hides,
        given=given,
        rest=rest,
        settings=_named(without_manner(call.tool, others), folder) if others else (),
    )


def captured(call_id: str, tool: str, args: object, result: object, request: str) -> Call:
    """Return the call as Kata keeps it. It is not `ok` if its arguments had to be cut."""
    kept, whole = kept_args(args)
    text = result if isinstance(result, str) else json.dumps(bounded(result))
    text, masked = kept_result(text)
    ok = whole and Result(text, tool, kept).worked
    return Call(call_id, tool, kept, text, ok, request, masked=masked)
