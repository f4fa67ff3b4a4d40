"""An occurrence of a routine, and what its caller could have known before it began."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby

from ...events.moves import MAX_DETOURS, Move, text_of
from ...events.results import Result
from ...model.history import Json, Turn, leaves
from ...model.run import Status
from ...model.spec import Spec, Step
from ...replay import Position
from ..kinds import Scope
from ..matching import Trace, advance, day_of, followed

LOOKBACK_CHARS = 200_000  # about what a model still has of a conversation
MAX_LOOP = 200  # calls in one loop
_MOST_MOVES = 2 * MAX_LOOP  # in one occurrence
_PHRASE_CHARS = 120  # a longer text that follows a result was written from it
_NO_SPEC = Spec("", "", (), ())
_TELLING_WORD = re.compile(r"[^\W_]{4,}|\d+")
_NOT_BLANK = re.compile(r"[^\W\d]|[1-9]")  # more than an exit code of 0
_WORD = re.compile(r"[^\W\d_]{2,}")


def holds(text: str, value: Json, end: int | None = None) -> bool:
    """Say whether a lower-case text has the value, as whole words, before this position."""
    words, end = str(value).lower(), len(text) if end is None else end
    at = max(0, end - LOOKBACK_CHARS) - 1
    while words and (at := text.find(words, at + 1, end)) >= 0:
        after = text[at + len(words) : at + len(words) + 1]
        if not (at and text[at - 1].isalnum()) and not after.isalnum():
            return True
    return not words


@dataclass(frozen=True, slots=True)
class Context:
    """A conversation up to one model request: the user's words, and all that the model saw."""

    messages: str
    seen: str
    messages_end: int
    seen_end: int
    request_end: int  # of `seen`, with the request's own arguments
    _answers: dict[tuple[str, int, bool], bool] = field(default_factory=dict, compare=False)

    def said(self, value: Json) -> bool:
        """Say whether the user had given the value."""
        return self._holds(self.messages, self.messages_end, value)

    def knew(self, value: Json) -> bool:
        """Say whether the model had seen the value before this request."""
        return self._holds(self.seen, self.seen_end, value)

    def shows(self, value: Json) -> bool:
        """Say whether the record proves that the model had the value when it made the request."""
        return self._holds(self.seen, self.request_end, value)

    def _holds(self, text: str, end: int, value: Json) -> bool:
        for leaf in map(str, leaves(value)):
            key = (leaf, end, text is self.messages)
            if key not in self._answers:
                self._answers[key] = holds(text, leaf, end)
            if not self._answers[key]:
                return False
        return True


class Transcript:
    """One conversation, read on first use for what the model had seen at each request."""

    def __init__(self, turns: Sequence[Turn]) -> None:
        self._turns = turns
        self.searches: dict[Hashable, Json] = {}  # of its results, which templates share

    @cached_property
    def contexts(self) -> dict[tuple[int, str], Context]:
        """Return the context of each request, by its turn's `id()` and its own name."""
        said, seen = "", ""
        ends: dict[tuple[int, str], tuple[int, int, int]] = {}
        for turn in self._turns:
            said += turn.message.lower() + "\n"
            seen += turn.message.lower() + "\n"
            for request, group in groupby(turn.calls, lambda call: call.request):
                calls, before = list(group), len(seen)
                seen += text_of([dict(call.args) for call in calls]) + "\n"
                ends.setdefault((id(turn), request), (len(said), before, len(seen)))
                seen += text_of([Result(call.result).raw for call in calls]) + "\n"
        return {key: Context(said, seen, *end) for key, end in ends.items()}


@dataclass(frozen=True, slots=True, eq=False)
class Start:
    """A move at which a routine might begin, among the moves of its turn."""

    turn: Turn
    turn_moves: Sequence[Move]
    first: Move
    transcript: Transcript

    @property
    def moves(self) -> Sequence[Move]:
        """Return the moves from here on that a routine could reach."""
        return self.turn_moves[self.first.at : self.first.at + _MOST_MOVES]

    @property
    def context(self) -> Context:
        return self.context_of(self.first)

    def context_of(self, move: Move) -> Context:
        return self.transcript.contexts[id(self.turn), move.call.request]

    def said(self, value: Json) -> bool:
        return self.context.said(value)

    def follow(self, spec: Spec) -> Trace | None:
        """Return how far the moves follow the spec, if this one is its first step."""
        begun = advance(self.occurrence().trace, spec, self.said)
        return followed(begun, spec, self.said) if self.first in begun.done else None

    def occurrence(self) -> "Occurrence":
        """Return the occurrence before any step. Lookups just before a lookup count as after it."""
        at = self.first.at
        earlier = self.turn_moves[max(0, at - MAX_DETOURS) : at] if self.first.is_detour else ()
        since = max((move.at for move in earlier if not move.is_detour), default=-1)
        left = [*(move for move in earlier if move.at > since), *self.moves]
        scope = Scope(_NO_SPEC, {}, day_of([self.first]))
        just_before = at - 0.5  # after every earlier move, and at none
        return Occurrence(self, Trace(scope, Position(left, just_before)))


@dataclass(frozen=True, slots=True, eq=False)
class Occurrence:
    """An occurrence, as far as a template has followed it."""

    start: Start
    trace: Trace

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.trace.scope.spec.steps

    @property
    def last(self) -> float:
        return max(self.trace.last, self.start.first.at)

    def after(self, step: Step) -> "Occurrence | None":
        """Return the occurrence after the step, if the step gives its next moves."""
        spec = Spec("", "", (), (*self.steps, step))
        one = advance(self.trace, spec, self.start.said)
        if one.status is not Status.OK or self.start.first not in one.done:
            return None
        given = (value for name, value in one.inputs.items() if name not in self.trace.inputs)
        moves = one.moves[-1]
        if moves and not all(self.can_supply(value, moves[-1]) for value in given):
            return None
        return Occurrence(self.start, one) if all(move.may_be_step for move in moves) else None

    def without(self, step: Step) -> "Occurrence":
        """Return the occurrence after an optional step that it did not take."""
        spec = Spec("", "", (), (*self.steps, step))
        one = advance(replace(self.trace, position=Position(())), spec, self.start.said)
        return Occurrence(self.start, replace(one, position=self.trace.position))

    def before(self, move: Move) -> list[Move]:
        """Return the moves, detours too, whose results the model read on its way to this one."""
        between = self.start.turn_moves[self.start.first.at : move.at]
        return [other for other in between if other.call.request != move.call.request]

    def has_read(self, value: Json, move: Move) -> bool:
        return any(holds(other.answer, value) for other in self.before(move))

    def can_supply(self, value: Json, move: Move) -> bool:
        """Say whether a caller could give a move's value before step 1, without later results."""
        shows = self.start.context.shows
        return all(shows(leaf) or self._is_own(str(leaf), move) for leaf in leaves(value))

    def _is_own(self, text: str, move: Move) -> bool:
        """Say whether the model came up with the text itself, and not from the results."""
        read, shows = self.before(move), self.start.context.shows
        if not any(_NOT_BLANK.search(other.answer) for other in read):
            return True
        if len(text) > _PHRASE_CHARS or "\n" in text.strip():
            return False
        was_asked = any(other.event.is_lookup for other in read if other in self.trace.done)
        if " " in text and was_asked and not shows(_WORD.findall(text)):
            return False  # a summary need not share a word with what it sums up
        new = (word for word in (text, *_TELLING_WORD.findall(text)) if not shows(word))
        return not any(self.has_read(word, move) for word in new)
