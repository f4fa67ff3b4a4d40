"""Reads a tick's results as lines, and compares them with the usual results of a rule."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import chain, zip_longest
from typing import NamedTuple

from ..events.prompts import is_silent
from ..events.results import has_cut, read_result, readable
from ..model.history import Json, Tick
from ..model.rule import JobRule, Usual
from ..model.run import Status, StepRun
from ..model.text import code, one_line
from ..redaction.capture import CUT, digest
from .values import SLOT, Line, Value, read_line

SCRIPT_FAILED = "## Script Error"
MASKED = "a masked value in "  # starts the name of a result's fingerprint
FIELD = re.compile(r"\{\{|\}\}|\{(\w+)\}")  # in a usual line: a doubled brace, or a value's name
MAX_LINES = 2000  # of one step; a longer result is the model's to read
_DEEPEST_KEY_CHARS = 200
_SHOWN_CHARS = 120


class Printed(NamedTuple):
    """What Hermes put into the prompt, or what one step printed."""

    lines: tuple[Line, ...] = ()
    masked: str = ""  # fingerprint of the values that were masked in it
    fault: str | None = None  # why it can be no calm result


@dataclass(frozen=True, slots=True)
class Reading:
    """A tick's results so far, as a rule sees them."""

    moment: datetime
    standing: str
    has_context: bool
    results: int  # how many were read: the prompt's, then one for each step
    sound: int  # how many of the first are whole, and no failure
    usual: int  # how many of the first have the usual lines
    fault: str  # of the first that is not sound
    difference: str  # of the first that is not usual
    values: Mapping[str, Value]  # in those that are usual, by name
    key: str  # equal for results that differ in nothing but the time of their tick
    wake_word: str | None  # the owner's, if a result holds one
    date_ahead: str | None


@dataclass(frozen=True, slots=True)
class Observation:
    """What the model did in one tick, and the results that it had for the kata's steps."""

    reading: Reading
    is_complete: bool  # it had a sound result for every step
    reply: str  # empty if the tick broke off
    acted: bool  # it made an action that is no step
    looked: bool  # it made a lookup that is no step, and saw something more
    failed: bool  # something failed that it did not put right
    made: tuple[int, ...]  # the steps that it made itself
    skipped: int | None  # the action that it came to, and did not make
    requests: int  # that it made
    saved: tuple[int, ...]  # how many of those the first 0, 1, 2… steps would have saved

    @property
    def is_usual(self) -> bool:
        return self.is_complete and self.reading.usual == self.reading.results

    @property
    def is_quiet(self) -> bool:
        """Return whether the model had all the results, did nothing more, and kept silent."""
        is_done = self.is_complete and not (self.acted or self.looked or self.failed)
        return is_done and is_silent(self.reply)


def source(index: int) -> str:
    """Return what the owner calls the place that a result comes from."""
    return f"step {index}" if index else "the job's script"


def results_of(
    tick: Tick, calls: Iterable[tuple[StepRun, str | None]], steps: int, now: datetime
) -> list[Printed]:
    """Return what Hermes put into the prompt, and then what each of the first steps printed.

    Each call's text is masked already, and comes with the fingerprint of what was masked.
    """
    by_step: list[list[tuple[StepRun, str | None]]] = [[] for _ in range(steps)]
    for call, masked in calls:
        if call.step < steps:
            by_step[call.step].append((call, masked))
    return [_given(tick, now), *(_printed(own, now) for own in by_step)]


def _given(tick: Tick, now: datetime) -> Printed:
    fault = None
    if SCRIPT_FAILED in tick.given:
        fault = "failed"
    elif has_cut(tick.given) or tick.given.endswith(CUT):
        fault = "printed more than Kata could see"
    return _result(list(_lines(tick.given, "")), tick.masked or "", fault, now)


def _printed(calls: Sequence[tuple[StepRun, str | None]], now: datetime) -> Printed:
    texts = [text for call, _ in calls if call.attempts for text in lines_of(call.reply.text)]
    faults = (_fault(call) for call, _ in calls)
    masked = "".join(masked or "" for _, masked in calls)
    return _result(texts, masked, next(filter(None, faults), None), now)


def _result(texts: Sequence[str], masked: str, fault: str | None, now: datetime) -> Printed:
    if len(texts) > MAX_LINES:
        return Printed(fault=fault or f"printed more than {MAX_LINES:,} lines")
    return Printed(tuple(read_line(text, now) for text in texts), masked, fault)


def _fault(call: StepRun) -> str | None:
    if call.status not in (Status.OK, Status.NOTHING_TO_DO, Status.SKIPPED):
        return f"did not succeed ({one_line(call.reason, _SHOWN_CHARS)})"
    if not call.attempts:
        return None
    if call.reply.flags:
        return "printed something that the guard flagged"
    result = read_result(call.tool, call.args or {}, call.reply.text)
    if result.error:
        return f"got an error ({one_line(result.error, _SHOWN_CHARS)})"
    if not result.is_whole or call.reply.text.endswith(CUT):
        return "printed more than Kata could see"
    return None


def lines_of(result: str) -> Iterator[str]:
    """Yield what a result says, without the hints that Hermes adds to it."""
    value = readable(result)
    if isinstance(value, dict) and {"exit_code", "output"} <= value.keys():
        if value["exit_code"]:
            yield f"exit {value['exit_code']}"
        yield from _lines(value.get("stderr") or "", "")
        value = value["output"] or ""
    elif isinstance(value, dict) and {"total_lines", "content"} <= value.keys():
        value = value["content"]
    elif isinstance(value, dict):
        value = {key: item for key, item in value.items() if key != "hint" and key[:1] != "_"}
    yield from _lines(value, "")


def _lines(value: Json, keys: str) -> Iterator[str]:
    """Yield a text's lines, or a line for each field of a JSON value, after the keys to it."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, str):
        yield from (keys + " ".join(line.split()) for line in value.splitlines() if line.strip())
    elif isinstance(value, dict) and value and len(keys) < _DEEPEST_KEY_CHARS:
        for key in sorted(value):
            yield from _lines(value[key], f"{keys}{key}: ")
    else:  # an item stays one line, so that its fields stay together
        for item in value if isinstance(value, list) and value else [value]:
            yield keys + json.dumps(item, sort_keys=True, ensure_ascii=False)


def read_tick(rule: JobRule, tick: Tick, results: Sequence[Printed], now: datetime) -> Reading:
    """Compare a tick's results so far with the rule's usual ones."""
    faults = (f"{source(i)} {result.fault}" for i, result in enumerate(results) if result.fault)
    sound = next((i for i, result in enumerate(results) if result.fault), len(results))
    values: dict[str, Value] = {}
    usual, difference = 0, ""
    for expected, result in zip(rule.usual or (), results, strict=False):
        found = match(expected, result.lines)
        if isinstance(found, str):
            difference = f"{source(usual)} {found}"
            break
        values |= found | {MASKED + source(usual): Value(result.masked)}
        usual += 1
    every = [value for result in results for line in result.lines for value in line.values]
    frames = [[result.masked, *(line.frame for line in result.lines)] for result in results]
    return Reading(
        moment=now,
        standing=tick.standing,
        has_context=bool(tick.context),
        results=len(results),
        sound=sound,
        usual=usual,
        fault=next(faults, ""),
        difference=difference,
        values=values,
        key=digest([frames, ["" if value.is_now(now) else value.text for value in every]]),
        wake_word=_wake_word(rule.wake_on, results),
        date_ahead=next((value.text for value in every if value.is_ahead(now)), None),
    )


def match(usual: Usual, lines: Sequence[Line]) -> dict[str, Value] | str:
    """Return the values in these lines by name, or else how the lines differ from the usual."""
    values: dict[str, Value] = {}
    start = 0
    for block in usual:
        given = sorted(lines[start : start + len(block)], key=lambda line: (line.frame, line.text))
        start += len(block)
        for template, line in zip_longest(block, given):
            frame, names = parse_template(template)
            if line is None or frame != (line.frame if names else line.text):
                return _difference(usual, lines)
            values.update(zip(names, line.values, strict=False))
    return values if start == len(lines) else _difference(usual, lines)


@lru_cache(maxsize=4096)
def parse_template(template: str) -> tuple[str, tuple[str, ...]]:
    """Return a usual line's frame, and the names of its values."""
    names = tuple(name for name in FIELD.findall(template) if name)
    return FIELD.sub(lambda found: SLOT if found[1] else found[0][0], template), names


def names_in(usual: Sequence[Usual]) -> list[str]:
    """Return the names of all values in these usual results, in order."""
    templates = chain.from_iterable(chain.from_iterable(usual))
    return [name for template in templates for name in parse_template(template)[1]]


def _difference(usual: Usual, lines: Sequence[Line]) -> str:
    frames = [parse_template(template)[0] for template in chain.from_iterable(usual)]
    known, printed = set(frames), {form for line in lines for form in (line.frame, line.text)}
    for line in lines:
        if line.frame not in known and line.text not in known:
            return f"printed {code(line.text, _SHOWN_CHARS)}, which is no usual line"
    for frame in frames:
        if frame not in printed:
            return f"did not print its usual line {code(frame.replace(SLOT, '…'), _SHOWN_CHARS)}"
    if len(lines) != len(frames):
        return f"printed {len(lines)} lines, and usually prints {len(frames)}"
    return "printed its usual lines in another order"


def _wake_word(wanted: Sequence[str], results: Sequence[Printed]) -> str | None:
    """Return the first of these texts that a result holds, in any case, spacing or quoting."""
    if not wanted:
        return None
    printed = _plain(" ".join(line.text for result in results for line in result.lines))
    return next((text for text in wanted if _plain(text) in printed), None)


def _plain(text: str) -> str:
    spaced = " ".join(text.casefold().replace('"', "").split())
    return re.sub("(?<=[:,]) ", "", spaced)
