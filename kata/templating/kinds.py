"""Each kind of expression has one class here, for its rendering, matching, wording and JSON.

To add a kind, write three things in this file: a frozen dataclass that extends `Expression`, a
class that extends `Kind`, and a row in `KINDS`. The dataclasses of the kinds that other packages
build stand in `model/spec.py`.
"""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, Generic, TypeVar
from urllib.parse import quote, unquote

from .. import shell
from ..events.days import SPELLINGS, spelled
from ..events.results import readable
from ..model.errors import InvalidError
from ..model.history import Args, Json, is_scalar
from ..model.run import Flow, Status, StopError
from ..model.spec import (
    Concatenation,
    Constant,
    Day,
    Each,
    Expression,
    Input,
    Item,
    ListOf,
    ObjectOf,
    Reference,
    Select,
    Spec,
)
from .fields import Field
from .following import (
    UnresolvedError,
    field_values,
    follow,
    part_json,
    part_words,
    reached,
    read_part,
)
from .frames import split, split_command
from .inputs import type_of

Rewrite = Callable[[Expression], Expression]
UNKNOWN = object()  # a value that only a run can tell
_MOST_DAYS_BACK = 366
_NOWHERE = Flow("", None)
_E = TypeVar("_E", bound=Expression)
_P = TypeVar("_P", Reference, Item)


class Scope:
    """What a run knows so far: its inputs, its day, and the results of the steps behind it."""

    def __init__(self, spec: Spec, inputs: Args, day: date | None = None) -> None:
        self.spec, self.inputs, self.day = spec, inputs, day or date.today()
        self._texts: dict[int, list[str]] = {}
        self._values: dict[int, list[Json]] = {}

    def fork(self, spec: Spec, inputs: Args) -> Scope:
        """Return the results so far, for a spec that goes on from these steps."""
        scope = Scope(spec, inputs, self.day)
        scope._texts, scope._values = dict(self._texts), dict(self._values)
        return scope

    def add(self, step: int, result_text: str) -> None:
        self._texts.setdefault(step, []).append(result_text)
        self._values.setdefault(step, [])

    def result(self, step: int) -> Json:
        """Return a step's result, read on first use. That of a loop is the list of its results."""
        texts, values = self._texts.get(step, []), self._values.get(step, [])
        values.extend(map(readable, texts[len(values) :]))
        if self.spec.steps[step].each is not None:
            return values
        return values[-1] if values else None

    def resolve(self, reference: Reference) -> Json:
        return _followed(self.result(reference.step), reference, self.inputs)


@dataclass(slots=True)
class Values:
    """Renders the expressions of one call, and notes where each value came from."""

    scope: Scope
    has_inputs: bool = True
    has_results: bool = True
    item: Json = None
    origin: Flow = _NOWHERE  # of the list that the item is from
    flows: list[Flow] = field(default_factory=list)
    placeholders: int = 0
    name: str = ""

    def for_call(self, item: Json, origin: Flow) -> Values:
        """Return a renderer for one call of the step, which has noted nothing yet."""
        return Values(self.scope, self.has_inputs, self.has_results, item, origin)

    def argument(self, name: str, expression: Expression) -> Json:
        self.name = name
        return self.of(expression)

    def of(self, expression: Expression) -> Json:
        if (value := kind_of(expression).render(expression, self)) is not UNKNOWN:
            return value
        self.placeholders += 1
        return describe(expression)

    def note(self, value: Json, input: str | None = None, step: int | None = None) -> Json:
        self.flows.append(Flow(self.name, value, input, step))
        return value

    def refusal(self, reason: str) -> StopError:
        """Return the stop for an unfit value. Inputs were tried first, so a result is to blame."""
        from_result = any(flow.step is not None for flow in self.flows)
        return StopError(Status.UNEXPECTED if from_result else Status.BAD_INPUT, reason)


@dataclass(slots=True)
class Binding:
    """The inputs read off recorded arguments. Rendering then decides whether they were right."""

    scope: Scope
    inputs: dict[str, Json]
    each: Expression | None = None
    item: Json = None
    in_text: bool = False  # where 7 and "7" look the same


class Kind(ABC, Generic[_E]):
    """What Kata can do with one kind of expression."""

    keys: tuple[str, ...]  # the JSON fields that name this kind
    origin = "input"  # as `runs` labels it

    @abstractmethod
    def render(self, e: _E, values: Values) -> Json:
        """Return its value in a run, or `UNKNOWN` in a preview that cannot tell."""

    @abstractmethod
    def bind(self, e: _E, value: Json, binding: Binding) -> bool:
        """Say whether it can give a recorded value, and note the inputs for that."""

    @abstractmethod
    def words(self, e: _E) -> str:
        """Return it as a reviewer reads it. A value that is filled in stands in brackets."""

    @abstractmethod
    def to_json(self, e: _E) -> Json:
        """Return it as it stands in a kata file."""

    @abstractmethod
    def read(self, field: Field, key: str) -> _E:
        """Read it from a field of a kata file, which has this one of its `keys`."""

    def inner(self, e: _E) -> Iterable[Expression]:
        return ()

    def with_inner(self, e: _E, fn: Rewrite) -> _E:
        return e

    def plain(self, e: _E) -> str:
        return self.words(e)

    def runs(self, e: _E) -> Iterable[dict[str, Json]]:
        """Return its words in runs of one origin, so that fixed text cannot pass for an input."""
        return [{"kind": self.origin, "text": self.words(e)[1:-1]}]

    def known(self, e: _E, binding: Binding) -> Json:
        """Return its value if that is settled before the call is read, or else None."""
        return None


class _Constant(Kind[Constant]):
    keys = ("constant",)

    def render(self, e: Constant, values: Values) -> Json:
        return e.value

    def bind(self, e: Constant, value: Json, binding: Binding) -> bool:
        return bool(e.value == value)

    def words(self, e: Constant) -> str:
        return json.dumps(e.value, ensure_ascii=False)

    def plain(self, e: Constant) -> str:
        return str(e.value)

    def runs(self, e: Constant) -> Iterable[dict[str, Json]]:
        return [_fixed(self.words(e))]

    def to_json(self, e: Constant) -> Json:
        return {"constant": e.value}

    def read(self, field: Field, key: str) -> Constant:
        return Constant(field.alone(key).value)


class _Input(Kind[Input]):
    keys = ("input",)

    def render(self, e: Input, values: Values) -> Json:
        given = values.scope.inputs
        return values.note(given.get(e.name), input=e.name) if values.has_inputs else UNKNOWN

    def bind(self, e: Input, value: Json, binding: Binding) -> bool:
        known = binding.inputs.setdefault(e.name, value)
        return bool(known == value or (binding.in_text and str(known) == value))

    def known(self, e: Input, binding: Binding) -> Json:
        return binding.inputs.get(e.name)

    def words(self, e: Input) -> str:
        return f"{{{e.name}}}"

    def to_json(self, e: Input) -> Json:
        return {"input": e.name}

    def read(self, field: Field, key: str) -> Input:
        return Input(field.alone(key).input(may_be_optional=field.name == field.argument).name)


class _Day(Kind[Day]):
    keys = ("days_back", "spelling")
    origin = "day"

    def render(self, e: Day, values: Values) -> Json:
        return spelled(values.scope.day, e.back, e.spelling) if values.has_inputs else UNKNOWN

    def bind(self, e: Day, value: Json, binding: Binding) -> bool:
        return bool(value == self.known(e, binding))

    def known(self, e: Day, binding: Binding) -> Json:
        return spelled(binding.scope.day, e.back, e.spelling)

    def words(self, e: Day) -> str:
        day = {0: "today", 1: "yesterday"}.get(e.back, f"{e.back} days ago")
        letters = {"Y": "YYYY", "m": "MM", "d": "DD", "-d": "D", "B": "Month", "b": "Mon"}
        spelling = e.spelling
        for code, shown in letters.items():
            spelling = spelling.replace(f"%{code}", shown)
        return f"<{day} as {spelling}>"

    def to_json(self, e: Day) -> Json:
        return {"days_back": e.back, "spelling": e.spelling}

    def read(self, field: Field, key: str) -> Day:
        field.only(*self.keys)
        back = field["days_back"].between(0, _MOST_DAYS_BACK)
        return Day(back, field["spelling"].one_of(SPELLINGS))


class _Pathed(Kind[_P]):
    """A kind with a path. A selection in it counts as the input that it compares with."""

    def inner(self, e: _P) -> Iterable[Expression]:
        return (Input(part.input) for part in e.path if isinstance(part, Select))

    def with_inner(self, e: _P, fn: Rewrite) -> _P:
        path = (
            replace(p, input=renamed(p.input, fn)) if isinstance(p, Select) else p for p in e.path
        )
        return replace(e, path=tuple(path))


class _Reference(_Pathed[Reference]):
    keys = ("step",)

    def render(self, e: Reference, values: Values) -> Json:
        if not values.has_results:
            return UNKNOWN
        looped = {values.origin.input: values.item} if values.origin.input else {}
        found = _followed(values.scope.result(e.step), e, {**values.scope.inputs, **looped})
        return values.note(found, step=e.step)

    def bind(self, e: Reference, value: Json, binding: Binding) -> bool:
        """Read an input that only selects off the item that gave the value."""
        at, part = next(((i, p) for i, p in enumerate(e.path) if isinstance(p, Select)), (0, None))
        if part is None or part.input in binding.inputs:
            return True
        with suppress(UnresolvedError):
            for item in reached(binding.scope.result(e.step), (*e.path[:at], Each()), {}):
                keys = field_values(item, part.field)
                if keys and str(value) in map(str, reached(item, e.path[at + 1 :], {})):
                    is_looped = Input(part.input) == binding.each
                    return bind(Item() if is_looped else Input(part.input), keys[0], binding)
        return False

    def known(self, e: Reference, binding: Binding) -> Json:
        with suppress(StopError):
            return binding.scope.resolve(e)

    def words(self, e: Reference) -> str:
        return f"<step {e.step + 1}{''.join(map(part_words, e.path))}>"

    def runs(self, e: Reference) -> Iterable[dict[str, Json]]:
        return [{"kind": "result", "text": self.words(e)[1:-1], "step": e.step + 1}]

    def to_json(self, e: Reference) -> Json:
        return {"step": e.step + 1, "path": [*map(part_json, e.path)]}

    def read(self, field: Field, key: str) -> Reference:
        field.only("step", "path")
        if not 1 <= (number := field["step"].whole()) <= field.step:
            field["step"].refuse("must be the number of an earlier step, counted from 1")
        return Reference(number - 1, field.many("path", read_part))


class _Item(_Pathed[Item]):
    keys = ("item",)
    origin = "item"

    def render(self, e: Item, values: Values) -> Json:
        if values.item is UNKNOWN:
            return UNKNOWN
        found = _followed(values.item, e, values.scope.inputs)
        return values.note(found, values.origin.input, values.origin.step)

    def bind(self, e: Item, value: Json, binding: Binding) -> bool:
        match e.path:
            case ():
                binding.item = value
            case (str(key),):
                others = binding.item if isinstance(binding.item, dict) else {}
                binding.item = {**others, key: value}
        return True

    def words(self, e: Item) -> str:
        return f"<item{''.join(map(part_words, e.path))}>"

    def to_json(self, e: Item) -> Json:
        return {"item": [*map(part_json, e.path)]}

    def read(self, field: Field, key: str) -> Item:
        path = field.alone(key)
        return Item(path.each(read_part)) if field.in_loop else path.refuse("is outside a loop")


class _Placeholder(shell.Hole):
    """A hole whose value is not known yet."""


class _Concatenation(Kind[Concatenation]):
    keys = ("text", "shell", "url")

    def render(self, e: Concatenation, values: Values) -> Json:
        parts = [self._piece(part, e.syntax, values) for part in e.parts]
        fill = shell.fill if e.syntax == "shell" else shell.fill_text
        with suppress(shell.UnsafeValueError):
            return fill(parts)
        try:  # a place that takes only a number refuses a placeholder, but not what it stands for
            return fill([shell.Hole("1") if isinstance(p, _Placeholder) else p for p in parts])
        except shell.UnsafeValueError as error:
            raise values.refusal(f"a value is unsafe in {describe(e)}: {error}") from None

    def _piece(self, part: Expression, syntax: str, values: Values) -> str | shell.Hole:
        """Return a part as fixed text, or as a hole that will be escaped."""
        if isinstance(part, Constant):
            return str(part.value)
        placeholders = values.placeholders
        value = values.of(part)
        if not is_scalar(value) and not isinstance(value, bool):
            raise values.refusal(f"{describe(part)} is of type {type_of(value)}, not text")
        text = value if isinstance(value, str) else json.dumps(value)
        if values.placeholders > placeholders:
            return _Placeholder(text)
        if syntax != "url":
            return shell.Hole(text)
        if text in (".", ".."):
            raise values.refusal(f"{describe(part)} is {text!r}, which would change the URL's path")
        return shell.Hole(quote(text, safe="/" if isinstance(part, Day) else "", errors="replace"))

    def bind(self, e: Concatenation, value: Json, binding: Binding) -> bool:
        """Cut the value at the fixed parts, and bind each other part to what lies between."""
        if not isinstance(value, str):
            return False
        frame, holes = [""], []
        for part in e.parts:
            is_literal = e.syntax == "text" or (isinstance(part, Day) and " " not in part.spelling)
            known = kind_of(part).known(part, binding) if is_literal else None
            if isinstance(part, Constant) or known is not None:
                frame[-1] += str(part.value if isinstance(part, Constant) else known)
            else:
                frame.append("")
                holes.append(part)
        texts = (split_command if e.syntax == "shell" else split)(tuple(frame), value)
        if texts is None:
            return False
        before, binding.in_text = binding.in_text, True
        decoded = map(unquote, texts) if e.syntax == "url" else texts
        fits = all(bind(hole, text, binding) for hole, text in zip(holes, decoded, strict=True))
        binding.in_text = before
        return fits

    def inner(self, e: Concatenation) -> Iterable[Expression]:
        return e.parts

    def with_inner(self, e: Concatenation, fn: Rewrite) -> Concatenation:
        return replace(e, parts=tuple(rewrite(part, fn) for part in e.parts))

    def words(self, e: Concatenation) -> str:
        return json.dumps(self.plain(e), ensure_ascii=False)

    def plain(self, e: Concatenation) -> str:
        return "".join(map(plain, e.parts))

    def runs(self, e: Concatenation) -> Iterable[dict[str, Json]]:
        for part in e.parts:
            yield from [_fixed(plain(part))] if part.is_constant else runs(part)

    def to_json(self, e: Concatenation) -> Json:
        return {e.syntax: [plain(p) if isinstance(p, Constant) else to_json(p) for p in e.parts]}

    def read(self, field: Field, key: Any) -> Concatenation:
        return Concatenation(field.alone(key).each(self._read_piece), key)

    def _read_piece(self, field: Field) -> Expression:
        piece = Constant(field.value) if isinstance(field.value, str) else read_expression(field)
        return Constant(field.text()) if isinstance(piece, Constant) else piece


class _ListOf(Kind[ListOf]):
    keys = ("list",)

    def render(self, e: ListOf, values: Values) -> Json:
        return [*map(values.of, e.items)]

    def bind(self, e: ListOf, value: Json, binding: Binding) -> bool:
        fits = isinstance(value, list) and len(value) == len(e.items)
        return fits and all(bind(*pair, binding) for pair in zip(e.items, value, strict=True))

    def inner(self, e: ListOf) -> Iterable[Expression]:
        return e.items

    def with_inner(self, e: ListOf, fn: Rewrite) -> ListOf:
        return ListOf(tuple(rewrite(item, fn) for item in e.items))

    def words(self, e: ListOf) -> str:
        return f"[{', '.join(map(describe, e.items))}]"

    def runs(self, e: ListOf) -> Iterable[dict[str, Json]]:
        return _enclosed("[", (("", item) for item in e.items), "]")

    def to_json(self, e: ListOf) -> Json:
        return {"list": [*map(to_json, e.items)]}

    def read(self, field: Field, key: str) -> ListOf:
        return ListOf(field.alone(key).each(read_expression))


class _ObjectOf(Kind[ObjectOf]):
    keys = ("object",)

    def render(self, e: ObjectOf, values: Values) -> Json:
        return {key: values.of(part) for key, part in e.fields}

    def bind(self, e: ObjectOf, value: Json, binding: Binding) -> bool:
        fits = isinstance(value, dict) and value.keys() == dict(e.fields).keys()
        return fits and all(bind(part, value[key], binding) for key, part in e.fields)

    def inner(self, e: ObjectOf) -> Iterable[Expression]:
        return (part for _, part in e.fields)

    def with_inner(self, e: ObjectOf, fn: Rewrite) -> ObjectOf:
        return ObjectOf(tuple((key, rewrite(part, fn)) for key, part in e.fields))

    def words(self, e: ObjectOf) -> str:
        return "{" + ", ".join(f"{key}: {describe(part)}" for key, part in e.fields) + "}"

    def runs(self, e: ObjectOf) -> Iterable[dict[str, Json]]:
        return _enclosed("{", ((f"{key}: ", part) for key, part in e.fields), "}")

    def to_json(self, e: ObjectOf) -> Json:
        return {"object": {key: to_json(part) for key, part in e.fields}}

    def read(self, field: Field, key: str) -> ObjectOf:
        body = field.alone(key)
        return ObjectOf(tuple((name, read_expression(body[name])) for name in body.of("object")))


KINDS: Mapping[type, Kind[Any]] = {
    Constant: _Constant(),
    Input: _Input(),
    Day: _Day(),
    Reference: _Reference(),
    Item: _Item(),
    Concatenation: _Concatenation(),
    ListOf: _ListOf(),
    ObjectOf: _ObjectOf(),
}


def kind_of(expression: Expression) -> Kind[Any]:
    if (kind := KINDS.get(type(expression))) is None:
        raise InvalidError(f"{type(expression).__name__} is no kind of expression that Kata knows.")
    return kind


def bind(expression: Expression, value: Json, binding: Binding) -> bool:
    """Say whether the expression can give the value. If so, the binding has the inputs for it."""
    return kind_of(expression).bind(expression, value, binding)


def describe(expression: Expression) -> str:
    """Return `"src"`, `{pattern}`, `<step 1.matches.0.path>`, or text made of these."""
    return kind_of(expression).words(expression)


def plain(expression: Expression) -> str:
    """Return what `describe` does, with no quotes around text."""
    return kind_of(expression).plain(expression)


def runs(expression: Expression) -> list[dict[str, Json]]:
    """Return the expression's words in runs, each with its `kind` of origin and its `text`."""
    return list(kind_of(expression).runs(expression))


def _enclosed(
    start: str, labelled: Iterable[tuple[str, Expression]], end: str
) -> Iterable[dict[str, Json]]:
    yield _fixed(start)
    for index, (label, part) in enumerate(labelled):
        yield _fixed(f", {label}" if index else label)
        yield from runs(part)
    yield _fixed(end)


def _fixed(text: str) -> dict[str, Json]:
    return {"kind": "fixed", "text": text}


def to_json(expression: Expression) -> Json:
    return kind_of(expression).to_json(expression)


def read_expression(field: Field) -> Expression:
    by_key = {key: kind for kind in KINDS.values() for key in kind.keys}
    if (key := next((key for key in field.of("object") if key in by_key), None)) is None:
        field.refuse(f"must have one of the fields {', '.join(by_key)}")
    expression: Expression = by_key[key].read(field, key)
    return expression


def read_reference(field: Field) -> Reference:
    return _Reference().read(field, "step")


def rewrite(expression: Expression, fn: Rewrite) -> Expression:
    """Apply `fn` to the inner expressions, and then to the whole."""
    return fn(kind_of(expression).with_inner(expression, fn))


def renamed(name: str, fn: Rewrite) -> str:
    """Return the name that a rewrite gives to an input."""
    new = fn(Input(name)).input_name
    return name if new is None else new


def days_before(expression: Expression) -> int | None:
    """Return how many days before the run a date lies, or None if the expression is no date."""
    return expression.back if isinstance(expression, Day) else None


def _followed(value: Json, expression: Reference | Item, inputs: Args) -> Json:
    try:
        return follow(value, expression.path, inputs)
    except UnresolvedError as error:
        raise StopError(Status.UNEXPECTED, f"{describe(expression)}: {error}") from None
