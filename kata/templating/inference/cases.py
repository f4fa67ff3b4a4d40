"""An occurrence under study, and what its caller could have known before it began."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ... import effects, shell
from ...model.history import Call, Example, Json
from ...model.run import Status
from ...model.spec import Spec
from ..following import leaves
from ..frames import around, slots
from ..matching import Trace
from ..rendering import Scope
from ..verbs import only_asks
from ..views import readable

LOOKBACK_CHARS = 200_000
MAX_COMMAND_CHARS = 4_000  # a longer command is only ever repeated as it stands
_SHORT_CHARS = 120
_TELLING_WORD = re.compile(r"[^\W_]{4,}|\d+")
_WORD = re.compile(r"[^\W\d_]{2,}")
NO_SPEC = Spec("", "", (), ())


def kind(call: Call) -> Hashable:
    """Equal for calls that one step could make: the tool, and a command but for its values."""
    command = call.args.get(effects.shell_argument(call.tool) or "")
    if not isinstance(command, str):
        return call.tool
    if len(command) > MAX_COMMAND_CHARS:
        return call.tool, command
    return call.tool, shell.canonical("1".join(around(command, slots(command))))


def text_of(value: Json) -> str:
    return "\n".join(map(str, leaves(value))).lower()


class Text:
    """Lower-case text in which values are looked up as whole words."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._found: dict[tuple[str, int], bool] = {}

    def has(self, words: str, before: int) -> bool:
        if (key := (words, before)) not in self._found:
            self._found[key] = not words or self._search(words.lower(), before)
        return self._found[key]

    def _search(self, words: str, before: int) -> bool:
        text, at = self._text, max(0, before - LOOKBACK_CHARS) - 1
        while (at := text.find(words, at + 1, before)) >= 0:
            end = at + len(words)
            if not (at and text[at - 1].isalnum()) and not text[end : end + 1].isalnum():
                return True
        return False


@dataclass(frozen=True, slots=True)
class Context:
    """A conversation up to one model request: the user's words, and all that the model saw."""

    messages: Text
    messages_end: int
    seen: Text
    seen_end: int
    request_end: int  # of `seen`, with the request's own arguments

    def said(self, value: Json) -> bool:
        return all(self.messages.has(str(leaf), self.messages_end) for leaf in leaves(value))

    def knew(self, value: Json) -> bool:
        return all(self.seen.has(str(leaf), self.seen_end) for leaf in leaves(value))

    def shows(self, value: Json) -> bool:
        """Whether the record proves that the model had the value when it made the request."""
        return all(self.seen.has(str(leaf), self.request_end) for leaf in leaves(value))


@dataclass(frozen=True)
class Case:
    """An occurrence, as far as a template has followed it."""

    conversation: str
    context: Context
    trace: Trace
    memo: dict[Hashable, Json] = field(default_factory=dict)  # searches of its results

    @cached_property
    def _learned(self) -> Text:
        return Text(self._results)

    @cached_property
    def _results(self) -> str:
        for call in self.trace.calls:
            if id(call) not in self.memo:
                self.memo[id(call)] = text_of(readable(call.result))
        return "\n".join(self.memo[id(call)] for call in self.trace.calls)

    @cached_property
    def _has_learned(self) -> bool:
        return bool(re.search(r"[^\W\d]|[1-9]", self._results))

    @cached_property
    def _has_read(self) -> bool:
        """Whether a call so far was made for its answer, and not just for its effect."""
        return any(only_asks(calls[0]) for calls in self.trace.steps if calls)

    def can_supply(self, value: Json) -> bool:
        """Whether a caller could give the value before step 1, without the results since."""
        return all(self.context.shows(leaf) or self._is_own(str(leaf)) for leaf in leaves(value))

    def _is_own(self, text: str) -> bool:
        """Whether the model came up with the text itself, and not from reading the results."""
        if not self._has_learned:
            return True
        if len(text) > _SHORT_CHARS or "\n" in text.strip():
            return False
        if " " in text and not self.context.shows(_WORD.findall(text)) and self._has_read:
            return False  # a summary need not share a word with what it sums up
        words = [
            word for word in (text, *_TELLING_WORD.findall(text)) if not self.context.shows(word)
        ]
        return not any(map(self.read, words))

    def read(self, words: str) -> bool:
        """Whether a result so far held these words."""
        return self._learned.has(words, len(self._results))


def started(conversation: str, context: Context, calls: Sequence[Call]) -> Case:
    return Case(conversation, context, Trace(Scope(NO_SPEC, {}), (), Status.OK, calls))


def from_example(example: Example) -> Case:
    """An example keeps no conversation, so its message and its inputs stand for one."""
    said = text_of([example.message, dict(example.inputs)]) + "\n"
    first = [dict(call.args) for call in example.calls if call.request == example.calls[0].request]
    text = Text(whole := said + text_of(first))
    context = Context(text, len(said), text, len(said), len(whole))
    return started(example.conversation, context, example.calls)
