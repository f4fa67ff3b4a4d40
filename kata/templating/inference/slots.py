"""What one slot is across occurrences: fixed, a day, taken from earlier on, or an input.

Until a kata is named, an input is called `hint@place`. The place makes it unique. The hint is the
argument's name, or `$` and the option before it in a command, with `*` after it for a loop's list.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import islice, product
from typing import Literal
from urllib.parse import unquote

from ... import shell
from ...events import days
from ...events.manner import plainest
from ...model.history import Json, is_scalar, leaves
from ...model.spec import (
    Concatenation,
    Constant,
    Day,
    Expression,
    Input,
    Item,
    ListOf,
    ObjectOf,
    Syntax,
)
from ..frames import COARSE, FINE, Frame, Slot, around, common_start, shared_frames, slots, split
from . import sources
from .occurrences import holds
from .sources import Row

ABSENT = Constant(Ellipsis)  # the argument is left out
_MAX_CHARS = 4000  # of a text with values in it
_WAYS = 4  # rival explanations that are kept, since one tool can serve several routines
_MAX_DEPTH, _MAX_ITEMS, _MAX_FIELDS = 6, 2, 20  # of a value that is explained part by part
_TELLING_CHARS = 3  # a shorter text turns up anywhere by chance
_ID_CHARS, _WORD_CHARS, _URL_NAME_CHARS = 100, 200, 60  # no longer text is one of these
_FRAME_SAMPLE = 20  # texts from which a frame is taken; it is then tried on all
_MAX_CUTS = 12  # places tried for each end of a hole
_IDENTIFIER = re.compile(
    r"[^/\s\d]*(?:\d[^/\s\d]*){3}[^/\s]*|[^/\s@]+@[^/\s@]+\.\w+|\d{4}-\d\d-\d\d [\d:]+"
)
Given = Mapping[Expression, Mapping[Row, Json]]  # the inputs so far, with their value in each row
Form = Literal["value", "text", "command", "code"]  # "text" is a part of a longer text


@dataclass(frozen=True, slots=True)
class InferenceContext:
    """What is asked of a template."""

    need: int  # occurrences that it must explain
    is_one_example: bool = False  # then whatever the user said is taken to vary
    is_list_loop: bool = False  # the step loops over a list that the caller gives


@dataclass(frozen=True, slots=True)
class Column:
    """One argument, or one part of it, in every occurrence."""

    name: str  # of an input that stood here
    values: Mapping[Row, Json]
    inference: InferenceContext
    form: Form = "value"
    given: Given = field(default_factory=dict)
    in_prose: bool = False  # it is a part of a text that has other words

    def part(self, values: Mapping[Row, Json], label: object, hint: str = "") -> "Column":
        """Return the column for one part of these values: a field, a slot or a hole."""
        name, _, place = self.name.partition("@")
        form: Form = "value" if isinstance(self.first, dict | list) else "text"
        is_part_of_text = form == "text" and self.form != "command"
        in_prose = self.in_prose or (is_part_of_text and " " in str(self.first).strip())
        return Column(f"{hint or name}@{place}.{label}", values, self.inference, form, {}, in_prose)

    @property
    def first(self) -> Json:
        return next(iter(self.values.values()))

    def where(self, test: Callable[[Row, Json], object]) -> set[Row]:
        return {row for row, value in self.values.items() if test(row, value)}

    def groups(self, key: Callable[[Json], Hashable]) -> list[dict[Row, Json]]:
        """Return the commonest groups of like values, without those whose key is None."""
        alike: dict[Hashable, dict[Row, Json]] = defaultdict(dict)
        for row, value in self.values.items():
            alike[key(value)][row] = value
        found = (
            group for name, group in alike.items() if name and len(group) >= self.inference.need
        )
        return sorted(found, key=len, reverse=True)[: _WAYS - 1]


@dataclass(frozen=True, slots=True)
class Guess:
    """An expression that gives a column's value in some of its rows."""

    expression: Expression
    rows: Set[Row]  # those that it explains
    new: Given = field(default_factory=dict)  # the inputs that it adds
    parts: tuple[Expression, ...] = ()  # where it explains several columns, one for each


def key_of(value: Json) -> str:
    return json.dumps(value, sort_keys=True) if isinstance(value, dict | list) else repr(value)


def filled(columns: Iterable[Column], rows: Iterable[Row], given: Given) -> list[Guess]:
    """Return the widest ways to explain all the columns at once, each as a ListOf its choices."""
    ways = [Guess(ListOf(()), set(rows))]
    for column in columns:
        longer: dict[frozenset[Row], Guess] = {}
        for way in ways:
            values = {row: value for row, value in column.values.items() if row in way.rows}
            for one in _best(replace(column, values=values, given={**given, **way.new})):
                parts = (*way.parts, one.expression)
                both = Guess(ListOf(parts), one.rows, {**way.new, **one.new}, parts)
                longer.setdefault(frozenset(one.rows), both)
        ways = sorted(longer.values(), key=lambda way: -len(way.rows))[:_WAYS]
    return ways


def _best(column: Column) -> list[Guess]:
    """Return each guess that explains occurrences which no surer one does."""
    kept: list[Guess] = []
    for guess in _guesses(column):
        if len(guess.rows) < column.inference.need:
            continue
        unexplained = {row.occurrence for row in column.values if row not in guess.rows}
        rows = {row for row in guess.rows if row.occurrence not in unexplained}
        is_enough = len({row.occurrence for row in rows}) >= column.inference.need
        if is_enough and not any(rows <= other.rows for other in kept):
            kept.append(replace(guess, rows=rows))
            if not unexplained:
                break
    return sorted(kept, key=lambda guess: -len(guess.rows))[:_WAYS]


def _guesses(column: Column) -> Iterator[Guess]:
    """Yield the expressions that might give the column, the surest first."""
    if column.form == "command":
        yield from _command(column)
    groups = column.groups(key_of)
    fixed = [Guess(Constant(next(iter(group.values()))), group.keys()) for group in groups]
    if column.form in ("command", "code"):
        yield from fixed
        return
    is_fixed = bool(groups) and len(groups[0]) == len(column.values)
    yield from _dated(column)
    if is_fixed and not _may_be_chance(column):
        yield fixed[0]
    for expression, theirs in column.given.items():
        rows = {row for row, value in column.values.items() if _is(column, theirs.get(row), value)}
        yield Guess(expression, rows)
    yield from _referenced(column, is_fixed)
    yield from _structured(column)
    yield from _composed(column)
    yield from _framed(column)
    yield from _inputs(column, is_fixed)
    for one in fixed:
        value = one.expression.literal
        # An id that only a result gave is not the routine's own, however often it came up.
        own = (
            r
            for r in one.rows
            if not _is_id(column, value) or r.occurrence.can_supply(value, r.move)
        )
        yield replace(one, rows=set(own))


def _referenced(column: Column, is_fixed: bool) -> Iterator[Guess]:
    """Explain the values as parts of an earlier result, or of a loop's item."""
    is_text = column.form == "text"
    for source, rows in sources.derived(column.values, column.given, column.name, is_text):
        is_chance = is_fixed and not column.inference.is_one_example and sources.is_mention(source)
        values = (column.values[row] for row in rows)
        if not is_chance and sources.takes_whole_values(source, values, column.in_prose):
            yield Guess(source, rows)


def _is(column: Column, ours: Json, value: Json) -> bool:
    """Say whether an earlier input's value is this one. In a text, 7 and "7" are the same."""
    is_spelled = column.form == "text" and is_scalar(ours) and str(ours) == value
    return ours is not None and value is not Ellipsis and (ours == value or is_spelled)


def _is_id(column: Column, value: Json) -> bool:
    """Say whether the value names one record, by its argument's name or by its looks."""
    if value is not Ellipsis and re.search(r"(?:^|_)ids?@", column.name):
        return True
    texts = [leaf for leaf in leaves(value) if isinstance(leaf, str) and len(leaf) < _ID_CHARS]
    return (len(texts) > 1 and isinstance(value, list)) or any(map(_IDENTIFIER.fullmatch, texts))


def _may_be_chance(column: Column) -> bool:
    """Say whether a value may have stayed the same only because the examples were alike."""
    is_trivial = sum(len(str(leaf)) for leaf in leaves(column.first)) < _TELLING_CHARS
    is_given = any(column.first in values.values() for values in column.given.values())
    is_open = column.inference.is_one_example or is_given or _is_id(column, column.first)
    return is_open and not is_trivial


def _inputs(column: Column, is_fixed: bool) -> Iterator[Guess]:
    """Yield the column as a new input, and in a loop as a part of the caller's items."""
    counts = Counter(key_of(value) for value in column.values.values() if value is not Ellipsis)
    usual = max(counts.values(), default=0)  # the rows that have the commonest value
    odd = len(column.values) - usual
    if is_fixed and _is_id(column, column.first) and not column.inference.is_one_example:
        rows = column.where(lambda r, v: r.occurrence.start.context.knew(v))
    elif odd < column.inference.need <= usual and ... not in column.values.values():
        rows = column.where(
            lambda row, value: row.occurrence.start.said(value)
        )  # it hardly changed
    else:
        rows = set(column.values)
    is_option = len(counts) == 1 and odd > 0  # one value, which some calls leave out
    if not is_option:
        rows = {row for row in rows if row.occurrence.can_supply(column.values[row], row.move)}
    firsts = {row.occurrence: value for row, value in reversed(list(column.values.items()))}
    steady = column.where(lambda row, value: value == firsts[row.occurrence])
    yield Guess(Input(column.name), rows & steady, {Input(column.name): column.values})
    if column.inference.is_list_loop:
        # A phrase that nothing shows was written between the loop's calls, not before them.
        listed = column.where(
            lambda row, value: (
                value is not Ellipsis
                and row.occurrence.start.context.shows(
                    [one for one in leaves(value) if " " in str(one)]
                )
            )
        )
        yield Guess(Item((column.name,)), rows & listed, {Item((column.name,)): column.values})


def _command(column: Column) -> Iterator[Guess]:
    """Explain commands of one shape, manner aside, slot by slot. They take the commonest manner."""
    for group in column.groups(_plain_shape):
        found = {row: slots(plainest(text)) for row, text in group.items()}
        columns = (
            column.part({row: own[at].value for row, own in found.items()}, at, f"${slot.label}")
            for at, slot in enumerate(next(iter(found.values())))
        )
        for way in filled(columns, group, column.given):
            texts = [text for row, text in group.items() if row in way.rows]
            shapes = Counter(map(_shape, texts))
            command = max(texts, key=lambda text: shapes[_shape(text)])
            pairs = zip(_value_slots(command), way.parts, strict=False)
            holes = {slot: part for slot, part in pairs if not part.is_constant}
            frame = around(command, list(holes))
            yield replace(way, expression=_joined(frame, list(holes.values()), "shell"))


def _value_slots(command: str) -> Iterator[Slot]:
    """Yield the command's slots, but for those that hold manner, as `5` does in `curl -m 5`."""
    remaining = iter(slots(command))
    for plain in slots(plainest(command)):
        yield from islice((slot for slot in remaining if slot.value == plain.value), 1)


def _plain_shape(command: Json) -> Hashable:
    is_short = isinstance(command, str) and len(command) <= _MAX_CHARS
    return _shape(plainest(command)) if is_short else None


@lru_cache(maxsize=1024)
def _shape(command: str) -> Hashable:
    """Return what commands share if they differ only in the values of their slots."""
    return len(slots(command)), shell.canonical("1".join(around(command, slots(command))))


def _joined(frame: Frame, holes: Sequence[Expression], syntax: Syntax) -> Expression:
    """Return the frame's texts and its holes as one expression."""
    parts: list[Expression] = [Constant(frame[0])]
    for hole, literal in zip(holes, frame[1:], strict=True):
        parts += [hole, Constant(literal)]
    return _concatenated(parts, syntax)


def _concatenated(parts: Iterable[Expression], syntax: Syntax = "text") -> Expression:
    """Join the parts, without empty ones, and without a plain text inside another."""
    flat: list[Expression] = []
    for part in parts:
        if part.joined and part.joined.syntax == syntax == "text":
            flat += part.joined.parts
        elif part != Constant(""):
            flat.append(part)
    if not flat:
        return Constant("")
    return flat[0] if len(flat) == 1 and flat[0].is_fixed else Concatenation(tuple(flat), syntax)


def _texts(column: Column) -> dict[Row, str]:
    """Return the values that other values may lie in."""
    is_deep = column.name.count(".") > _MAX_DEPTH
    found = ((r, v) for r, v in column.values.items() if isinstance(v, str) and not is_deep)
    return {row: text for row, text in found if 0 < len(text) <= _MAX_CHARS}


def _dated(column: Column) -> Iterator[Guess]:
    texts = _texts(column)
    if parts := days.common([(text, row.move.call.moment.date()) for row, text in texts.items()]):
        each = [Constant(part) if isinstance(part, str) else Day(*part) for part in parts]
        yield Guess(_concatenated(each), texts.keys())


def _composed(column: Column) -> Iterator[Guess]:
    """Explain a text that holds an earlier input or the day, as `backups/{name}.bak` does."""
    texts = _texts(column)
    if any("://" in text for text in texts.values()):
        return  # a frame knows how to escape for it
    found: dict[Expression, dict[Row, str]] = defaultdict(dict)
    for row, text in texts.items():
        for inner, value in _known_values(row, text, column.given).items():
            if len(value) >= _TELLING_CHARS and holds(text.lower(), value):
                found[inner][row] = value
    for inner, values in found.items():
        cut = {row: texts[row].partition(value) for row, value in values.items()}
        sides = (column.part({row: cut[row][at] for row in cut}, at) for at in (0, 2))
        for way in filled(sides, [row for row in cut if cut[row][1]], column.given):
            if not any(part.input_name and part in way.new for part in way.parts):
                yield replace(way, expression=_concatenated([way.parts[0], inner, way.parts[1]]))


def _known_values(row: Row, text: str, given: Given) -> dict[Expression, str]:
    """Return the text's dates of today or yesterday, and the row's inputs so far."""
    today = row.move.call.moment.date()
    dates = (part for part in days.dated(text, today) if isinstance(part, days.Dated))
    known: dict[Expression, str] = {
        Day(*day): days.spelled(today, *day) for day in dates if day.back <= 1
    }
    return known | {e: str(own[row]) for e, own in given.items() if is_scalar(own.get(row))}


def _framed(column: Column) -> Iterator[Guess]:
    """Explain a text as fixed words around values, as `TODO({pattern})` is."""
    texts = {} if column.name.endswith("~") else _texts(column)
    if len({row.occurrence for row in texts}) < column.inference.need:
        return
    for frame, is_coarse in _frames(texts, column.inference).items():
        is_url = bool(re.match(r"https?://[^/?#]+[/?]", frame[0]))
        cut = {row: split(frame, text) for row, text in texts.items()}
        holes = {row: got for row, got in cut.items() if got and all(got)}
        columns = (
            column.part(
                {row: unquote(got[at]) if is_url else got[at] for row, got in holes.items()},
                f"{at}~",
                _url_name(before) if is_url else "",
            )
            for at, before in enumerate(frame[:-1])
        )
        for way in filled(columns, holes, column.given) if holes else ():
            is_open = any(part.is_constant for part in way.parts)
            if not is_open and _is_worth(frame, way, texts, is_coarse, is_url):
                yield replace(
                    way, expression=_joined(frame, way.parts, "url" if is_url else "text")
                )


def _frames(texts: Mapping[Row, str], inference: InferenceContext) -> dict[Frame, bool]:
    """Return frames to try, and whether each keeps addresses, dates and ids in one piece."""
    distinct = list(dict.fromkeys(texts.values()))
    if len(distinct) == 1 and not inference.is_one_example:
        return {}
    # With a pair's frame as well, one odd value does not hide what the others share.
    samples = [distinct[:_FRAME_SAMPLE]]
    if inference.need < len(texts):
        samples += [distinct[:2], distinct[-2:]]
    frames = {
        frame: tokens is COARSE
        for tokens in (FINE, COARSE)
        for sample in samples
        for frame in (shared_frames(sample, tokens) if len(sample) > 1 else ())
    }
    around_known = dict.fromkeys(_around_known(next(iter(texts)), distinct), False) | frames
    # The frames that cut through an address, a date or an id are tried last.
    return dict(sorted(around_known.items(), key=lambda pair: pair[0] in frames and not pair[1]))


def _around_known(row: Row, texts: Sequence[str]) -> list[Frame]:
    """Return a frame whose hole is what the model read or the user said.

    `v1.2.0` and `v1.3.0` share more than is fixed, so their common ends would cut the value.
    """
    text = texts[0]
    if " " in text or len(text) > _WORD_CHARS:
        return []
    head, tail = common_start(texts), common_start([one[::-1] for one in texts])
    cuts = [0, *(run.end() for run in re.finditer(r"[^\W\d_]+|\d+|.", text))]
    starts, ends = [c for c in cuts if c <= head], [c for c in cuts if c >= len(text) - tail]
    for a, b in sorted(
        product(starts[-_MAX_CUTS:], ends[-_MAX_CUTS:]), key=lambda span: span[0] - span[1]
    ):
        hole = text[a:b]
        is_word = len(hole) >= _TELLING_CHARS and hole[0].isalnum() and hole[-1].isalnum()
        if is_word and (row.occurrence.has_read(hole, row.move) or row.occurrence.start.said(hole)):
            return [(text[:a], text[b:])] if hole != text else []
    return []


def _url_name(before: str) -> str:
    """Return what a URL calls the value after this text: `?city=` or `/users/`."""
    found = re.search(r"[?&/]([A-Za-z]\w*?)(?:=|s/)\Z", before[-_URL_NAME_CHARS:])
    return found[1] if found else "name"


def _is_worth(
    frame: Frame, way: Guess, texts: Mapping[Row, str], is_coarse: bool, is_url: bool
) -> bool:
    """Say whether a frame around new inputs is more than a likeness between a few values."""
    if not way.new:
        return True
    if frame[0].endswith("://") or any(new.is_item for new in way.new):
        return False
    for row in way.rows:  # what the model wrote from a result stays that, whatever frames it
        is_shown = row.occurrence.start.context.shows([new[row] for new in way.new.values()])
        if not is_shown and not row.occurrence.can_supply(texts[row], row.move):
            return False
    is_given_whole = all(row.occurrence.start.context.knew(texts[row]) for row in way.rows)
    is_said = all(r.occurrence.start.said(new[r]) for new in way.new.values() for r in way.rows)
    holes = [str(new[row]) for new in way.new.values() for row in way.rows]
    is_sentence = len(" ".join(frame).split()) > 1 and " " in "".join(frame)
    if is_sentence and not is_said and not all(map(sources.is_value_word, holes)):
        return False  # the model worded the whole sentence, so the whole is the input
    is_plain = is_url or len(way.new) == 1
    has_words = bool(re.search(r"[^\W_]{2}", "".join(frame)))
    if is_plain and has_words and not is_given_whole and (is_said or is_coarse):
        return True
    is_syntax = is_plain and bool(re.search(r"[(\[*]", "".join(frame)))
    return (is_coarse or is_said) and (is_syntax or len(way.new) < len(way.parts))


def _structured(column: Column) -> Iterator[Guess]:
    """Explain an object, or a short list, part by part."""
    for group in column.groups(_keys)[:1] if column.name.count(".") <= _MAX_DEPTH else ():
        keys = _keys(next(iter(group.values())))
        whole = replace(column, values=group)
        columns = (
            whole.part({row: v[key] for row, v in group.items()}, key, str(key).strip("01"))
            for key in keys
        )
        for way in filled(columns, group, column.given):
            flows = [part for part in way.parts if not part.is_constant]
            if isinstance(keys[0], str) and flows:
                fields = tuple(zip(map(str, keys), way.parts, strict=True))
                yield replace(way, expression=ObjectOf(fields))
            elif flows and not way.new:
                yield way


def _keys(value: Json) -> tuple[str | int, ...]:
    """Return the keys or positions of a value that is small enough to explain part by part."""
    if isinstance(value, list) and len(value) <= _MAX_ITEMS:
        return tuple(range(len(value)))
    return tuple(sorted(value)) if isinstance(value, dict) and len(value) <= _MAX_FIELDS else ()
