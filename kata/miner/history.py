"""History as the miner reads it: every turn as a line of symbols, and a few turns in full.

Symbols are small, so the search can hold all of them. Calls and results are loaded only for the
occurrences from which a template is inferred.
"""

from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from statistics import fmean
from typing import NamedTuple

from ..events.moves import Move, moves_of
from ..model.history import ASSUMED_TOKENS, Turn
from ..model.spec import Effect
from ..templating.inference.occurrences import Start, Transcript
from ..templating.inputs import CHARS_PER_TOKEN

MESSAGE_CHARS = 400  # a longer message asks for more than one thing
FILE_TOOLS = frozenset({"read_file", "write_file", "patch", "search_files"})
_DIGEST_BYTES = 6
_CACHED_CHARS = 8_000_000  # of loaded conversations, which take several times that in memory


class Symbol(NamedTuple):
    """What the search knows of a move. `kind` and `identity` are digests of the move's."""

    kind: int
    identity: int
    call: int  # numbered within the turn, as `request` is
    request: int
    may_be_step: bool
    is_detour: bool
    is_late: bool
    is_retry: bool
    is_general: bool


@dataclass(frozen=True, slots=True, eq=False)
class TurnSymbols:
    """One turn as symbols."""

    turn: str
    conversation: str
    at: float
    message: str  # its first `MESSAGE_CHARS` characters, and one more if it is longer
    tokens: int  # of one of its requests, measured or assumed
    symbols: Sequence[Symbol]


def is_general(move: Move) -> bool:
    """Return whether the move's tool serves any purpose at all, and so turns up in all work."""
    return move.event.command is not None or move.call.tool in FILE_TOOLS


def symbols_of(moves: Sequence[Move]) -> list[Symbol]:
    calls: dict[int, int] = {}
    requests: dict[str, int] = {}
    return [
        Symbol(
            _digest(move.kind),
            _digest(move.identity),
            calls.setdefault(id(move.event.call), len(calls)),
            requests.setdefault(move.call.request, len(requests)),
            move.may_be_step,
            move.is_detour,
            move.is_late,
            move.is_retry,
            is_general(move),
        )
        for move in moves
    ]


def _digest(value: object) -> int:
    return int.from_bytes(blake2b(repr(value).encode(), digest_size=_DIGEST_BYTES).digest())


def line_of(turn: Turn, moves: Sequence[Move]) -> TurnSymbols:
    """Return the turn as the search sees it. Its moves are read already."""
    measured = [call.tokens for call in turn.calls if call.tokens]
    chars = len(turn.message) + sum(len(call.result) for call in turn.calls)
    tokens = round(fmean(measured)) if measured else ASSUMED_TOKENS + chars // CHARS_PER_TOKEN
    message = turn.message[: MESSAGE_CHARS + 1]
    return TurnSymbols(turn.id, turn.conversation, turn.at, message, tokens, symbols_of(moves))


def support(lines: Iterable[TurnSymbols]) -> int:
    """Count the conversations that these turns belong to."""
    return len({line.conversation for line in lines})


def tokens(start: Start) -> int:
    """Return what the request that made this move cost, as measured or else estimated."""
    estimate = ASSUMED_TOKENS + start.context.request_end // CHARS_PER_TOKEN
    return start.first.call.tokens or estimate


class Conversation:
    """The turns of one conversation in full. Each is read into moves on first use."""

    def __init__(self, turns: Iterable[Turn], tool_effects: Mapping[str, Effect]) -> None:
        self.turns = [turn for turn in turns if not turn.tick]  # a job gets a plan, not a routine
        self.chars = sum(len(call.result) for turn in self.turns for call in turn.calls)
        self._tool_effects = tool_effects
        self._transcript = Transcript(self.turns)
        self._starts: dict[int, list[Start]] = {}

    def starts(self, turn: Turn) -> list[Start]:
        """Return a start for each of the turn's moves."""
        if id(turn) not in self._starts:
            moves = moves_of(turn.calls, self._tool_effects)
            self._starts[id(turn)] = [Start(turn, moves, move, self._transcript) for move in moves]
        return self._starts[id(turn)]


def conversations_of(
    turns: Iterable[Turn], tool_effects: Mapping[str, Effect]
) -> dict[str, Conversation]:
    grouped = defaultdict(list)
    for turn in turns:
        grouped[turn.conversation].append(turn)
    return {name: Conversation(own, tool_effects) for name, own in grouped.items()}


class History:
    """Every line, newest first, and the means to load a conversation by its name.

    `requests` counts all that the model answered meanwhile, since each carries every schema.
    """

    def __init__(
        self, lines: Sequence[TurnSymbols], load: Callable[[str], Conversation], requests: int
    ) -> None:
        self.lines, self.requests = lines, requests
        self.places: dict[int, list[tuple[TurnSymbols, int]]] = defaultdict(list)  # by kind
        for line in lines:
            for position, symbol in enumerate(line.symbols):
                if not symbol.is_retry:
                    self.places[symbol.kind].append((line, position))
        self._load = load
        self._cached: OrderedDict[str, Conversation] = OrderedDict()
        self._cached_chars = 0

    @classmethod
    def of(cls, turns: Iterable[Turn], tool_effects: Mapping[str, Effect]) -> "History":
        """Make a history of turns that are in memory already, oldest first."""
        turns = list(turns)
        loaded = conversations_of(turns, tool_effects)
        lines = [
            line_of(turn, [start.first for start in conversation.starts(turn)])
            for conversation in loaded.values()
            for turn in conversation.turns
        ]
        lines.sort(key=lambda line: line.at)
        return cls(lines[::-1], loaded.__getitem__, sum(turn.requests for turn in turns))

    def starts(self, line: TurnSymbols) -> list[Start]:
        """Return a start for each symbol of the line, or none if its turn has gone since."""
        conversation = self._conversation(line.conversation)
        turn = next((turn for turn in conversation.turns if turn.id == line.turn), None)
        starts = conversation.starts(turn) if turn else []
        return starts if len(starts) == len(line.symbols) else []

    def _conversation(self, name: str) -> Conversation:
        """Load a conversation, and drop the least recently used when too many are held."""
        if name not in self._cached:
            while self._cached_chars > _CACHED_CHARS:
                self._cached_chars -= self._cached.popitem(last=False)[1].chars
            self._cached[name] = self._load(name)
            self._cached_chars += self._cached[name].chars
        self._cached.move_to_end(name)
        return self._cached[name]
