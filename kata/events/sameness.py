"""When two calls are the same call. Routines, jobs, skills, drift and validation all ask here.

Two events are the same if their arguments are equal, manner aside (see `manner.py`). The one
exception is a lookup that names the same thing with other options. A check, such as a test run,
is never that exception.

Wider questions serve only to find routines and plans: which events one step might give with other
values (`kind`), and which are a second try (`attempt` in a routine, `is_repeat` in a job's tick).
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import dropwhile, takewhile
from os.path import expanduser

from ..effects.files import normal
from ..model.history import Call
from ..model.spec import Effect
from .lookups import ACTING, SHOWING, words
from .reading import Event, events_of

_CHECKS = frozenset(
    """check eslint jest lint mypy pytest rspec shellcheck test tests tox unittest validate verify
    vitest""".split()  # noqa: SIM905
)
# With one of these a lookup answers by its exit code, as `git diff --quiet` does, so it is a check.
_VERDICTS = ("--check", "--exit-code", "--quiet", "--verify")
# A number after one of these says how much of a lookup's answer is shown, and names nothing.
_COUNTS = ("-n", "--lines", "--limit", "--max-count", "--tail")
# What a second try may add or drop, to see more of what happens.
_VOLUME = ("-v", "-vv", "--verbose", "--debug", "-q", "--quiet", "-s", "-sS", "--silent")
_VIEWERS = ("cat", "grep", "head", "jq", "tail")
_HOME = re.compile(r"/home/[^/]+|/Users/[^/]+|/root(?![^/])")


def identity(event: Event) -> Hashable:
    """Return a value that two events share if they are the same call, wherever they acted."""
    if file := _file_read(event):
        return "read_file", file
    if _has_free_options(event):
        return event.symbol, _operands(event), event.settings
    return event.symbol, event.values, event.settings


def is_same(ours: Event, theirs: Event) -> bool:
    """Say whether two events are the same call, wherever they acted."""
    if is_exact(ours, theirs):
        return True
    return ours.is_lookup and theirs.is_lookup and _is_equal(identity(ours), identity(theirs), ours)


def is_exact(ours: Event, theirs: Event) -> bool:
    """Say whether two events have the same arguments, with only manner set aside."""
    return ours.symbol == theirs.symbol and _is_equal(
        (ours.values, ours.settings), (theirs.values, theirs.settings), ours
    )


def is_repeat(first: Event, second: Event) -> bool:
    """Say whether an event does what another did, though it may be told to print more or less."""
    if is_same(first, second):
        return is_same_folder(first, second)
    one, other = ([word for word in e.values if word not in _VOLUME] for e in (first, second))
    return first.command is not None and one == other and is_same_folder(first, second)


def is_same_folder(ours: Event, theirs: Event) -> bool:
    """Say whether two events acted in the same folder, or the folder is no matter."""
    is_no_matter = ours.is_anchored and theirs.is_anchored
    return is_no_matter or _is_equal(f"{ours.folder}/", f"{theirs.folder}/", ours)


def is_check(event: Event) -> bool:
    """Say whether it tests the work and does nothing with it, as `pytest` or `npm run lint` do."""
    task = event.values[2:3] if event.symbol.endswith(" run") else ()
    said = set(words(" ".join([event.symbol, *map(str, task)])))
    is_preview = event.symbol.endswith(" plan")
    return is_preview or (bool(said & _CHECKS) and not said & (ACTING - _CHECKS))


def kind(event: Event) -> str:
    """Return a text that events share if one step might give them, each with its own values."""
    if event.command is None:
        return event.symbol
    options = [str(word).partition("=")[0] for word in event.values if _is_option(word)]
    kept = [] if _has_free_options(event) else sorted(options)
    return " ".join([event.symbol, *kept, f"#{len(_operands(event))}"])


def attempt(event: Event) -> Hashable:
    """Return a value that a second try shares with the first, though it may print more or less."""
    first, *piped = event.symbol.split(" | ")
    program = first.partition(" ")[0]
    run = list(dropwhile(lambda word: str(word).rpartition("/")[2] != program, event.values))
    if event.command is None or not run:
        return event.key
    own = takewhile(lambda word: not _is_operator(word), run)
    said = tuple(word for word in own if word not in _VOLUME)
    if set("./") & set(str(run[0])):  # a script, whichever interpreter runs it
        return said
    is_only_viewed = ">" not in event.command and all(one in _VIEWERS for one in piped)
    is_fed = "<" in event.command or run != list(event.values)
    return (said, event.folder) if is_only_viewed and not (is_fed or event.is_lookup) else event.key


def wordings(calls: Sequence[Call]) -> list[str]:
    """Return the commands of lookups that count as one though their options differ."""
    ways: dict[Hashable, dict[Hashable, str]] = defaultdict(dict)
    for event in (event for call in calls for event in events_of(call, {})):
        ways[identity(event)].setdefault(event.values, event.command or event.symbol)
    return [command for own in ways.values() if len(own) > 1 for command in own.values()]


def _is_equal(ours: Hashable, theirs: Hashable, event: Event) -> bool:
    """Compare two readings. `~` is the home that holds the session's folder, or else the user's."""
    if ours == theirs:
        return True
    one, other = repr(ours), repr(theirs)
    if "~/" not in one and "~/" not in other:
        return False
    found = _HOME.match(event.call.folder or "")
    home = found[0] if found else expanduser("~")
    return one.replace(f"{home}/", "~/") == other.replace(f"{home}/", "~/")


def _file_read(event: Event) -> str | None:
    """Return the file that the event only reads out, by `read_file` or by `cat`."""
    if event.command is None:
        path = event.call.args.get("path") if event.symbol == "read_file" else None
        is_plain = len(event.values) == 1
    else:
        path = event.values[-1] if event.symbol == "cat" else None
        is_plain = event.values[:-1] == ("cat",)
    return normal(path, event.folder) if is_plain and isinstance(path, str) else None


def _has_free_options(event: Event) -> bool:
    """Say whether the event only shows something, so that its options may differ."""
    if event.command is None or not event.is_lookup:
        return False
    only_shows = event.effect is Effect.READ or event.symbol.rpartition(" ")[2] in SHOWING
    is_verdict = any(word in _VERDICTS for word in event.values)
    return only_shows and not (is_verdict or is_check(event))


def _is_option(word: Hashable) -> bool:
    return isinstance(word, str) and word.startswith("-") and " " not in word


def _is_operator(word: Hashable) -> bool:
    return isinstance(word, tuple) and len(word) == 1


def _operands(event: Event) -> tuple[Hashable, ...]:
    """Return what a command is about: its words and its options' values, but for counts."""
    found: list[Hashable] = []
    for before, word in zip(("", *event.values), event.values, strict=False):
        option, value = before, word
        if _is_option(word):
            option, _, value = str(word).partition("=")
        if value and not (option in _COUNTS and str(value).isdigit()):
            found.append(value)
    return tuple(found[:-1] if found[-1:] == ["."] else found)
