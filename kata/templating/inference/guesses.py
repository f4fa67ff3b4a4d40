"""What one argument might be across occurrences: fixed, derived from earlier on, or an input."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product, takewhile
from typing import Literal
from urllib.parse import quote, unquote

from ...model.history import Json
from ...model.spec import Concatenation, Constant, Expression, Input, Item, ObjectOf, Reference
from ..following import leaves
from ..frames import COARSE, FINE, Frame, shared_frames, split
from ..rewrite import walk
from .cases import Case
from .columns import Column, Guess, Row, best, combined, key_of, parts
from .derived import derived, places

_FRAMED_CHARS = 4_000
_NESTING = 4
_HOLE = "~"  # ends the name of a column that lies in a frame, and gets no frame of its own
_FRAME, _NEW_INPUT, _FROZEN = 4.0, 10.0, 20.0  # costs; a plain constant costs nothing
_IDENTIFIER = re.compile(
    r"[^/\s\d]*(?:\d[^/\s\d]*){3}[^/\s]*|[^/\s@]+@[^/\s@]+\.\w+|\d{4}-\d\d-\d\d [\d:]+"
)
_RUN = re.compile(r"[^\W\d_]+|\d+|.")
_ID_NAME = re.compile(r"(?:^|_)ids?$")
_URL_START = re.compile(r"https?://[^/?#]+[/?]")


def guesses(column: Column) -> list[Guess]:
    """The best explanations: each covers more occurrences than any surer one."""
    everyone = frozenset(row.key for row in column.rows)
    found: list[Guess] = []
    # In order of the least that each kind can cost, so that a sure guess ends the search.
    for kind, cheapest in (
        (constants, 0),
        (derived, 0),
        (_structured, 2),
        (_framed, _FRAME),
        (_inputs, _NEW_INPUT),
    ):
        if any(guess.cover == everyone and guess.cost <= cheapest for guess in found):
            break
        found += kind(column)
    return best(found, column.need)


def constants(column: Column) -> Iterator[Guess]:
    alike: dict[str, list[Row]] = defaultdict(list)
    for row in column.rows:
        alike[key_of(row.value)].append(row)
    sizes = Counter(row.key for row in column.rows)
    for rows in sorted(alike.values(), key=len, reverse=True)[:2]:
        value = rows[0].value
        if len(rows) >= column.need and _may_be_from_result(column, value):
            rows = [row for row in rows if row.case.can_supply(value)]
        counts = Counter(row.key for row in rows)
        cover = frozenset(key for key, count in counts.items() if count == sizes[key])
        # A fixed value that only some occurrences share may be what sets their routine apart.
        is_apart = len(cover) < len(sizes) and not _is_identifier(value) and isinstance(value, str)
        yield Guess(
            Constant(value), cover, 0 if is_apart else _FROZEN * _may_be_chance(column, value)
        )


def _may_be_from_result(column: Column, value: Json) -> bool:
    """An id that only a result gave is not the routine's own, however often it came up."""
    if _is_named_id(column):
        return True
    is_particular = column.eager or isinstance(value, list) or _is_identifier(value)
    return is_particular and not _is_trivial(value)


def _is_named_id(column: Column) -> bool:
    return bool(_ID_NAME.search(column.name.partition("@")[0]))


def _is_trivial(value: Json) -> bool:
    return value is Ellipsis or sum(len(str(leaf)) for leaf in leaves(value)) < 3


def _is_identifier(value: Json) -> bool:
    return any(
        isinstance(v, str) and len(v) < 100 and _IDENTIFIER.fullmatch(v) for v in leaves(value)
    )


def _may_be_chance(column: Column, value: Json) -> bool:
    """Whether a value may have stayed the same only because the examples were alike."""
    is_list = isinstance(value, list) and len(value) > 1
    is_id = _is_identifier(value) or _is_named_id(column)
    return not _is_trivial(value) and (
        key_of(value) in column.varied or column.eager or is_list or is_id
    )


def _inputs(column: Column) -> Iterator[Guess]:
    given = {key_of(row.value) for row in column.rows} - {key_of(Ellipsis)}
    first = column.rows[0].value
    is_listed = isinstance(first, list) and len(first) > 1 and given <= column.varied
    is_id = (is_listed or _is_identifier(first)) and not column.eager
    if not column.is_constant:
        cover = column.cover(lambda row: len(given) == 1 or row.case.can_supply(row.value))
    elif is_id and given <= column.varied:
        cover = column.cover(lambda row: row.case.can_supply(row.value))
    else:  # it never changed, so it is an input only where each conversation plainly gave it
        cover = column.cover(
            lambda r: (r.case.context.knew if is_id else r.case.context.said)(r.value)
        )
    firsts = {row.key: row.value for row in reversed(column.rows)}
    steady = column.cover(lambda row: row.value == firsts[row.key])
    yield Guess(Input(column.name), cover & steady, _NEW_INPUT)
    if column.listed:
        yield Guess(Item((column.name,)), cover & column.cover(_can_be_listed), _NEW_INPUT + 1)


def _can_be_listed(row: Row) -> bool:
    """A phrase that nothing shows was written between the loop's calls, not before them."""
    phrases = [leaf for leaf in leaves(row.value) if " " in str(leaf)]
    return row.value is not Ellipsis and row.case.context.shows(phrases)


def _framed(column: Column) -> Iterator[Guess]:
    """Fixed text around other values, as in `TODO({pattern})` or `logs/<step 1.id>.txt`."""
    texts = [
        r.value for r in column.rows if isinstance(r.value, str) and len(r.value) < _FRAMED_CHARS
    ]
    if column.depth >= _NESTING or column.name.endswith(_HOLE) or not texts:
        return
    for frame, is_coarse in _frames(column, list(dict.fromkeys(texts))).items():
        is_url = bool(_URL_START.match(frame[0]))
        split_up = [replace(row, value=_holes(frame, row.value, is_url)) for row in column.rows]
        cover = replace(column, rows=split_up).cover(lambda row: row.value)
        rows = [row for row in column.rows if row.key in cover]
        if len(cover) < column.need:
            continue
        holes = [row for row in split_up if row.key in cover]
        names = [_hole_name(before) if is_url else "" for before in frame[:-1]]
        columns = (column.part(_at(holes, i), f"{i}{_HOLE}", name) for i, name in enumerate(names))
        options = (guesses(replace(one, in_text=True)) for one in columns)
        for guess in combined(options, cover, column.need):
            if _is_worth_framing(frame, parts(guess), rows, is_coarse, is_url):
                cost = min(guess.cost + _FRAME, _NEW_INPUT - 1 + guess.cost / 100)
                text = joined(frame, parts(guess), "url" if is_url else "text")
                yield Guess(text, guess.cover, cost)


def _at(rows: Sequence[Row], key: str | int) -> list[Row]:
    return [replace(row, value=row.value[key]) for row in rows]


def joined(
    frame: Frame, holes: Sequence[Expression], syntax: Literal["text", "shell", "url"]
) -> Concatenation:
    pieces: list[Expression] = [Constant(frame[0])]
    for hole, literal in zip(holes, frame[1:], strict=True):
        pieces += [hole, Constant(literal)]
    return Concatenation(tuple(p for p in pieces if p != Constant("")), syntax)


def _frames(column: Column, texts: list[str]) -> dict[Frame, bool]:
    """Frames to try, and whether each keeps addresses, dates and ids in one piece."""
    if len(texts) == 1:
        return (
            dict.fromkeys(_lone_frame(column.rows[0].case, texts[0]), True) if column.eager else {}
        )
    # With a pair's frame as well, one odd value does not hide what the others share.
    samples = (
        [texts[:20], texts[:2], texts[-2:]] if column.need < len(column.rows) else [texts[:20]]
    )
    return dict.fromkeys(_around_result(column, texts), False) | {
        frame: tokens is COARSE
        for tokens in (FINE, COARSE)
        for sample in samples
        for frame in shared_frames(sample, tokens)
    }


def _around_result(column: Column, texts: list[str]) -> list[Frame]:
    """In `v1.2.0` and `v1.3.0` more is alike than is fixed: the hole is what a result held."""
    text, case = column.rows[0].value, column.rows[0].case
    if text != texts[0] or " " in text or len(text) > 100 or not case.trace.steps:
        return []
    head, tail = _shared_start(texts), _shared_start([one[::-1] for one in texts])
    cuts = [0, *(run.end() for run in _RUN.finditer(text))]
    starts, ends = [c for c in cuts if c <= head], [c for c in cuts if c >= len(text) - tail]
    spans = sorted(product(starts[-6:], ends[:6]), key=lambda span: span[0] - span[1])
    found = next(((a, b) for a, b in spans if b - a > 2 and case.read(text[a:b])), (0, len(text)))
    return [] if found == (0, len(text)) else [(text[: found[0]], text[found[1] :])]


def _shared_start(texts: Sequence[str]) -> int:
    return len([*takewhile(lambda chars: len(set(chars)) == 1, zip(*texts, strict=False))])


def _lone_frame(case: Case, text: str) -> Iterator[Frame]:
    """One example has no differences to go by: its holes are the tokens found elsewhere."""
    frame, steps = [""], range(len(case.trace.steps))
    for token in COARSE.findall(text) if " " not in text else ():
        is_found = case.context.said(token) or any(places(case, step, token) for step in steps)
        is_host = frame[-1].endswith("://")
        if len(token) > 2 and is_found and frame[-1] and not is_host:
            frame.append("")
        else:
            frame[-1] += token
    if len(frame) > 1:
        yield tuple(frame)


def _holes(frame: Frame, value: Json, is_url: bool) -> list[str]:
    holes = split(frame, value) if isinstance(value, str) else None
    if not holes or not all(holes):
        return []
    if is_url and any(quote(unquote(hole), safe="", errors="replace") != hole for hole in holes):
        return []
    return [unquote(hole) for hole in holes] if is_url else holes


def _hole_name(before: str) -> str:
    """What a URL calls the value after this text: `?city=` or `/users/`."""
    found = re.search(r"[?&/]([A-Za-z]\w*?)(?:=|s/)\Z", before[-60:])
    return found[1] if found else "name"


def _is_worth_framing(
    frame: Frame, holes: Sequence[Expression], rows: Sequence[Row], is_coarse: bool, is_url: bool
) -> bool:
    """A frame around new inputs must be more than a likeness between a few values."""
    new = [hole for hole in holes if _is_new_input(hole, rows[0].case)]
    if any(isinstance(hole, Constant) for hole in holes):
        return False
    if not new:
        return True
    literal = "".join(frame)
    if not is_coarse or any(isinstance(hole, Item) for hole in new):
        return False
    if len(new) < len(holes):
        return True
    is_given_whole = all(row.case.context.knew(row.value) for row in rows)
    is_syntax = bool(re.search(r"[(\[*]", literal))
    has_words = bool(re.search(r"[^\W_]{2}", literal))
    return (is_url or len(new) == 1) and (is_syntax or (has_words and not is_given_whole))


def _is_new_input(expression: Expression, case: Case) -> bool:
    if isinstance(expression, Item):
        return any(isinstance(part, str) and "@" in part for part in expression.path)
    return isinstance(expression, Input) and expression.name not in case.trace.inputs


def _structured(column: Column) -> Iterator[Guess]:
    """A list or an object whose parts are explained one by one."""
    shapes = Counter(shape for row in column.rows if (shape := _shape(row.value)))
    if not shapes or column.depth >= _NESTING:
        return
    keys = shapes.most_common(1)[0][0]
    cover = column.cover(lambda row: _shape(row.value) == keys)
    rows = [row for row in column.rows if row.key in cover]
    if len(cover) < column.need:
        return
    options = (guesses(column.part(_at(rows, k), k, k if isinstance(k, str) else "")) for k in keys)
    for guess in combined(options, cover, column.need):
        inner = [one for part in parts(guess) for one in walk(part)]
        flows = [e for e in inner if isinstance(e, Input | Item | Reference)]
        is_derived = any(not _is_new_input(e, rows[0].case) for e in flows)
        cost = min(guess.cost + 0.5, _NEW_INPUT - 1)
        if isinstance(keys[0], str) and flows:
            yield Guess(
                ObjectOf(tuple(zip(map(str, keys), parts(guess), strict=True))), guess.cover, cost
            )
        elif is_derived and len(keys) <= 2:
            # Dearer than a map: a list of picks is more often a likeness than a rule.
            yield replace(guess, cost=cost + 2)


def _shape(value: Json) -> tuple[str | int, ...]:
    if not isinstance(value, dict | list) or len(value) > 20:
        return ()
    return tuple(sorted(value)) if isinstance(value, dict) else tuple(range(len(value)))
