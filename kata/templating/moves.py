"""A turn's events as moves: each could stand alone as a step, or be passed over as a detour."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import dropwhile, takewhile

from .. import effects
from ..effects.files import normal
from ..events.lookups import ACTING, words
from ..events.paged import unpaged
from ..events.reading import Event, events_of
from ..model.history import Call, Json
from ..model.spec import Effect
from .following import leaves
from .views import readable

MAX_DETOURS = 6  # between two steps; after more, the agent has turned to other work
MAX_PAUSE_S = 300  # the spec's
QUIET = '{"output": "", "exit_code": 0}'
# Tools that only the agent can call. The first are asides; the others end a routine.
_ASIDES = ("todo", "todo_list", "memory", "session_search", "tool_search", "tool_describe")
_AGENTS_OWN = (*_ASIDES, "clarify", "delegate_task", "tool_call")
_TESTS = frozenset({"test", "tests", "pytest", "unittest", "tox", "jest", "vitest", "rspec"})
_CHECKS = _TESTS | {"check", "lint", "verify", "validate", "mypy", "eslint", "shellcheck"}
# What a second try may add or drop, to see more of what happens.
_VOLUME = ("-v", "-vv", "--verbose", "--debug", "-q", "--quiet", "-s", "-sS", "--silent")
_VIEWERS = ("cat", "grep", "head", "jq", "tail")


@dataclass(frozen=True, eq=False)
class Move:
    event: Event
    call: Call  # as if it had been made alone
    at: int
    peers: int  # the moves of its request, itself included
    is_retry: bool
    is_late: bool  # a long pause came before it
    rest: str | None  # the whole chain, if it is the first of several links
    is_doubt: bool = False  # a look between an action and its retry

    @cached_property
    def is_detour(self) -> bool:
        """A tool that acts twice may have been meant to, so only a command's retry is one."""
        if not is_compilable(self.call.tool):
            return self.call.tool in _ASIDES
        is_again = self.is_retry and self.event.command is not None
        return self.event.is_lookup or is_again or not self.call.ok

    @property
    def may_be_step(self) -> bool:
        is_meant = not self.is_retry and not self.is_doubt
        return self.call.ok and is_meant and is_compilable(self.call.tool)

    @property
    def attempt(self) -> Hashable:
        return _attempt(self.event)

    @cached_property
    def is_check(self) -> bool:
        return is_check(self.event)

    @cached_property
    def gist(self) -> Hashable:
        return gist(self.event, self.event.is_lookup)

    @cached_property
    def kind(self) -> str:
        """Equal for moves that one step might make. An action's options are part of what it is."""
        event = self.event
        if event.command is None or self.gist == _TESTS:
            return event.symbol if event.command is None else "the tests"
        asked = _asked(event)
        options = [str(word).partition("=")[0] for word in asked if _is_option(word)]
        kept = () if event.is_lookup or self.is_check else sorted(options)
        return " ".join([event.symbol, *kept, f"#{len(_operands(event))}"])

    @cached_property
    def answer(self) -> str:
        return text_of(readable(self.call.result))


def is_compilable(tool: str) -> bool:
    return tool not in _AGENTS_OWN and not tool.startswith("kata_")


def text_of(value: Json) -> str:
    return "\n".join(map(str, leaves(value))).lower()


def doings(call: Call, tool_effects: Mapping[str, Effect]) -> list[Event]:
    """The call's events. A `cd` is none, since each event knows its folder."""
    return [e for e in events_of(call, tool_effects) if e.command is None or e.symbol != "cd"]


def moves_of(
    calls: Sequence[Call], tool_effects: Mapping[str, Effect], *, pauses: bool = True
) -> list[Move]:
    """Without `pauses`, times are no matter: an example lacks the detours that filled them."""
    calls = unpaged(calls)
    chains = [doings(call, tool_effects) for call in calls]
    peers = Counter(event.call.request for chain in chains for event in chain)
    found: list[Move] = []
    since_action: list[Hashable] = []
    for before, call, chain in zip((*calls[:1], *calls), calls, chains, strict=False):
        is_late = pauses and call.at - call.duration_ms / 1000 - before.at > MAX_PAUSE_S
        for event in chain:
            is_retry = (attempt := _attempt(event)) in since_action
            if is_retry and not event.is_lookup and not is_check(event):
                looks = takewhile(lambda move: move.event.is_lookup, reversed(found))
                for look in list(looks):
                    found[look.at] = replace(look, is_doubt=True)
            alone = _alone(event, calls[0].folder, is_last=event is chain[-1])
            is_first = event is chain[0]
            late, rest = is_late and is_first, event.rest if is_first and chain[1:] else None
            found.append(Move(event, alone, len(found), peers[call.request], is_retry, late, rest))
            if found[-1].may_be_step:
                since_action = [*since_action[-50:], attempt] if event.is_lookup else [attempt]
    return found


def _alone(event: Event, home: str | None, *, is_last: bool) -> Call:
    """`home` is where the turn began. What a chain printed is taken to be its last link's."""
    call, args = event.call, dict(event.call.args)
    if event.command is not None:
        args[effects.shell_argument(call.tool) or ""] = event.command
        args.pop("workdir", None)
        args |= {"workdir": event.folder} if event.folder != (home or ".") else {}
    elif call.folder != home and isinstance(args.get("path"), str):
        args["path"] = normal(args["path"], event.folder)
    result = call.result if is_last or not call.ok else QUIET
    return replace(call, args=args, result=result, folder=home)


def within_reach(left: Sequence[Move], last: float, loop: str | None = None) -> Iterator[Move]:
    """The moves that could be the next step after position `last`; then lookups passed over.

    Only detours may lie between two steps, and moves of the kind `loop` between a loop's calls.
    """
    detours = 0
    for move in (move for move in left if move.at > last):
        if move.is_late and move is not left[0]:
            break
        yield move
        detours = 0 if move.kind == loop else detours + 1
        if move.kind != loop and (not move.is_detour or detours > MAX_DETOURS):
            break
    yield from takewhile(lambda move: move.at < last, left)


def is_check(event: Event) -> bool:
    """Whether it tests the work, such as `pytest` or `npm run lint`, and does nothing with it."""
    said = _named(event)
    is_preview = event.symbol.endswith(" plan")
    return is_preview or (bool(said & _CHECKS) and not said & ACTING - _CHECKS)


def gist(event: Event, is_lookup: bool) -> Hashable:
    """Equal for events that do the same. A lookup or a check may differ in its options."""
    if event.command is None or not (is_lookup or is_check(event)):
        return event.symbol, event.values if event.command is None else _asked(event)
    operands = _operands(event)
    is_narrow = "-k" in event.values or any("." in str(word).strip("./") for word in operands)
    is_suite = _named(event) & _TESTS and is_check(event) and not (is_lookup or is_narrow)
    return _TESTS if is_suite else (event.symbol, operands)


def wordings(calls: Sequence[Call]) -> list[str]:
    """The commands of lookups and checks that were taken as one though their options differ."""
    ways: dict[Hashable, dict[Hashable, str]] = defaultdict(dict)
    for event in (event for call in calls for event in doings(call, {})):
        ways[gist(event, event.is_lookup)].setdefault(event.values, event.command or "")
    return [command for own in ways.values() if len(own) > 1 for command in own.values()]


def _named(event: Event) -> set[str]:
    task = event.values[2:3] if event.symbol.endswith(" run") else ()
    return set(words(" ".join([event.symbol, *map(str, task)])))


def _asked(event: Event) -> tuple[Hashable, ...]:
    """A command's words, with its settings, but not the interpreter's name."""
    program = event.symbol.partition(" ")[0]
    first = event.values[0] if event.values else ""
    is_python = str(first).startswith("python") and program != first
    return event.values[1:] if is_python else event.values


def _is_option(word: Hashable) -> bool:
    return isinstance(word, str) and word.startswith("-") and " " not in word


def _operands(event: Event) -> tuple[Hashable, ...]:
    """What a command is about: all but its options, and the counts that they give."""
    found, asked = [], _asked(event)
    if not event.is_lookup and is_check(event):
        asked = tuple(word for word in asked if not (_is_option(word) and "=" in str(word)))
    for before, word in zip(("", *asked), asked, strict=False):
        value = str(word).partition("=")[2] if _is_option(word) else word
        is_count = str(value).isdigit() and (value is not word or before == "-n")
        found += [value] if value and not is_count else []
    return tuple(found[:-1] if found[-1:] == ["."] else found)


def _attempt(event: Event) -> Hashable:
    """Equal for a second try. A script is the same whoever runs it, and wherever it prints."""
    first, *piped = event.symbol.split(" | ")
    program = first.partition(" ")[0]
    run = list(dropwhile(lambda word: str(word).rpartition("/")[2] != program, event.values))
    if event.command is None or not run:
        return event.key
    own = takewhile(lambda word: not (isinstance(word, tuple) and len(word) == 1), run)
    said = tuple(word for word in own if word not in _VOLUME)
    if set("./") & set(str(run[0])):
        return said
    is_only_viewed = ">" not in event.command and all(one in _VIEWERS for one in piped)
    is_fed = "<" in event.command or run != list(event.values)
    return (said, event.folder) if is_only_viewed and not (is_fed or event.is_lookup) else event.key
