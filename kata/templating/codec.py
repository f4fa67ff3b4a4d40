"""A spec as readable JSON, and the strict reading of it. Steps count from 1 here."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from typing import NoReturn, TypeVar

from ..model.errors import InvalidError
from ..model.history import Json
from ..model.spec import (
    Concatenation,
    Constant,
    Each,
    Effect,
    EmptyEnd,
    Expectation,
    Expression,
    FailureEnd,
    Input,
    Item,
    ListOf,
    ObjectOf,
    Parameter,
    Path,
    Reference,
    Select,
    Spec,
    Step,
    View,
)
from .inputs import TYPES, type_of
from .views import VIEWS

MAX_DEPTH = 64
MAX_STEPS = 100
MAX_CAP = 1000
MAX_CHARS = 1_000_000
NAME = re.compile(r"[a-z][a-z0-9_]{0,58}")  # with `kata_`, the 64 characters that providers allow
_INPUT_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")
_TOOL_NAME = re.compile(r"[A-Za-z0-9_.:-]{1,128}")
_T = TypeVar("_T")


def spec_to_json(spec: Spec) -> dict[str, Json]:
    inputs = [
        {"name": p.name, "description": p.description, "schema": p.schema, "required": p.required}
        for p in spec.inputs
    ]
    steps = [_step_json(step) for step in spec.steps]
    return {"name": spec.name, "description": spec.description, "inputs": inputs, "steps": steps}


def _step_json(step: Step) -> Json:
    optional = {
        "each": step.each and _expression_json(step.each),
        "cap": step.cap if step.each or step.cap != 1 else None,
        "until": step.until and _part_json(step.until),
        "when": step.when,
        "expects": [
            {"of": _expression_json(e.of), "type": e.type, "count": e.count} for e in step.expects
        ],
        "ends": [
            {"empty": _path_json(end.path)}
            if isinstance(end, EmptyEnd)
            else {"says": end.says, "exit_code": end.exit_code}
            for end in step.ends
        ],
        "hosts": list(step.hosts),
        "folders": list(step.folders),
    }
    args = {name: _expression_json(value) for name, value in step.args.items()}
    always = {"tool": step.tool, "args": args, "effect": step.effect.value}
    return always | {key: value for key, value in optional.items() if value}


def _expression_json(expression: Expression) -> Json:
    match expression:
        case Constant(value):
            return {"constant": value}
        case Input(name):
            return {"input": name}
        case Reference(step, path):
            return {"step": step + 1, "path": _path_json(path)}
        case Item(path):
            return {"item": _path_json(path)}
        case Concatenation(parts, syntax):
            return {
                syntax: [
                    str(p.value) if isinstance(p, Constant) else _expression_json(p) for p in parts
                ]
            }
        case ListOf(items):
            return {"list": [_expression_json(item) for item in items]}
        case ObjectOf(fields):
            return {"object": {key: _expression_json(part) for key, part in fields}}


def _path_json(path: Path) -> Json:
    return [_part_json(part) for part in path]


def _part_json(part: str | int | View | Each | Select) -> Json:
    match part:
        case View(name, argument):
            return {"as": name} if argument is None else {name: argument}
        case Each():
            return {"each": True}
        case Select(field, name):
            return {"where": list(field), "equals": name}
    return part


@dataclass(frozen=True, slots=True)
class _Field:
    """A value being read, with the name that errors give it and what it may refer to."""

    value: Json
    name: str = ""
    inputs: tuple[Parameter, ...] = ()
    step: int = 0
    in_loop: bool = False

    def refuse(self, problem: str) -> NoReturn:
        raise InvalidError(f"{self.name or 'The kata'} {problem}.")

    def of(self, kind: str) -> Json:
        if type_of(self.value) != kind:
            self.refuse(f"must be of type {kind}, not {type_of(self.value)}")
        return self.value

    def __getitem__(self, key: str) -> "_Field":
        name = f"{self.name}.{key[:80]}".lstrip(".")
        field = replace(self, value=self.of("object").get(key), name=name)
        return field if key in self.value else field.refuse("is missing")

    def get(self, key: str, read: Callable[["_Field"], _T], default: _T) -> _T:
        return default if self.of("object").get(key) is None else read(self[key])

    def only(self, *keys: str) -> None:
        for key in self.of("object"):
            if key not in keys:
                self[key].refuse(f"is not a known field; the fields here are {', '.join(keys)}")

    def each(self, read: Callable[["_Field"], _T]) -> tuple[_T, ...]:
        items = enumerate(self.of("array"))
        return tuple(read(replace(self, value=v, name=f"{self.name}[{i}]")) for i, v in items)

    def many(self, key: str, read: Callable[["_Field"], _T]) -> tuple[_T, ...]:
        return self.get(key, lambda field: field.each(read), ())

    def text(self) -> str:
        return str(self.of("string"))

    def named(self, pattern: re.Pattern[str]) -> str:
        return (
            self.text()
            if pattern.fullmatch(self.text())
            else self.refuse(f"must match {pattern.pattern}")
        )

    def one_of(self, choices: tuple[str, ...]) -> str:
        return (
            self.text()
            if self.text() in choices
            else self.refuse(f"must be one of: {', '.join(choices)}")
        )

    def whole(self) -> int:
        written = re.fullmatch(r"\s*(-?[0-9]{1,9})(?:\.0+)?\s*", str(self.value)[:40])  # "3", 3.0
        return int(written[1] if written else self.of("integer"))

    def between(self, low: int, high: int) -> int:
        number = self.whole()
        return number if low <= number <= high else self.refuse(f"must be from {low} to {high}")


def spec_from_json(data: Json) -> Spec:
    """The spec that the data spells out. InvalidError names the first field that is wrong."""
    root = _Field(data)
    _check_size(root)
    root.only("name", "description", "inputs", "steps")
    name, description = root["name"].named(NAME), root["description"].text()
    inputs = root.many("inputs", _parameter)
    if len({p.name for p in inputs}) < len(inputs):
        root["inputs"].refuse("has two inputs of one name")
    listed = replace(root, inputs=inputs)["steps"].each(lambda field: field)
    if not 1 <= len(listed) <= MAX_STEPS:
        root["steps"].refuse(f"must have from 1 to {MAX_STEPS} steps")
    steps = tuple(_step(replace(field, step=index)) for index, field in enumerate(listed))
    return Spec(name, description, inputs, steps)


def _check_size(root: _Field) -> None:
    level = [root.value]
    for _ in range(MAX_DEPTH):
        nested = (
            v.values() if isinstance(v, dict) else v for v in level if isinstance(v, dict | list)
        )
        level = [child for children in nested for child in children]
        if len(level) > MAX_CHARS:
            root.refuse(f"is longer than {MAX_CHARS:,} characters")
    if level:
        root.refuse(f"nests more than {MAX_DEPTH} deep")
    try:
        size = len(json.dumps(root.value, allow_nan=False))
    except (ValueError, TypeError):
        root.refuse("holds a value that JSON cannot carry, such as NaN")
    if size > MAX_CHARS:
        root.refuse(f"is longer than {MAX_CHARS:,} characters")


def _parameter(field: _Field) -> Parameter:
    field.only("name", "description", "schema", "required")
    return Parameter(
        field["name"].named(_INPUT_NAME),
        _schema(field["schema"]),
        field.get("description", _Field.text, ""),
        field.get("required", lambda flag: bool(flag.of("boolean")), True),
    )


def _schema(field: _Field) -> Mapping[str, Json]:
    """Only the keywords that Kata enforces, so that a schema never promises more."""
    field.only("type", "enum", "items", "maxItems", "properties", "required")
    readers: Mapping[str, Callable[[_Field], object]] = {
        "type": lambda kind: kind.one_of(tuple(TYPES)),
        "enum": lambda values: values.of("array"),
        "items": _schema,
        "maxItems": lambda most: most.between(1, MAX_CAP),
        "properties": lambda known: {key: _schema(known[key]) for key in known.of("object")},
        "required": lambda keys: list(keys.each(_Field.text)),
    }
    return {key: readers[key](field[key]) for key in field.value}


def _step(field: _Field) -> Step:
    field.only(*(known.name for known in fields(Step)))
    each: Expression | None = field.get("each", _expression, None)
    if each is not None and not isinstance(each, Input | Reference):
        field["each"].refuse("must be an input or a part of a result")
    if each is None and field.value.get("until") is not None:
        field["until"].refuse("needs `each`, a list to repeat over")
    args = replace(field, in_loop=each is not None)["args"]
    return Step(
        tool=field["tool"].named(_TOOL_NAME),
        args={name: _expression(args[name], whole_argument=True) for name in args.of("object")},
        effect=Effect(field.get("effect", lambda e: e.one_of(tuple(Effect)), "unknown")),
        each=each,
        cap=field["cap"].between(1, MAX_CAP) if each or "cap" in field.value else 1,
        hosts=field.many("hosts", _Field.text),
        folders=field.many("folders", _Field.text),
        until=field.get("until", lambda until: _select(until, may_be_optional=True), None),
        ends=field.many("ends", _end),
        expects=field.many("expects", _expectation),
        when=field.get("when", _switch, None),
    )


def _switch(field: _Field) -> str:
    name = _input(field, may_be_optional=True)
    if next(p.schema.get("type") for p in field.inputs if p.name == name) != "boolean":
        field.refuse(f"names {name!r}, which is not of type boolean")
    return name


def _expression(field: _Field, *, whole_argument: bool = False) -> Expression:
    kinds = ("constant", "input", "step", "item", "text", "shell", "url", "list", "object")
    kind = next((key for key in field.of("object") if key in kinds), None)
    if kind is None:
        field.refuse(f"must have one of the fields {', '.join(kinds)}")
    if kind == "step":
        return _reference(field)
    field.only(kind)
    body = field[kind]
    match kind:
        case "constant":
            return Constant(body.value)
        case "input":
            return Input(_input(body, may_be_optional=whole_argument))
        case "item":
            return Item(body.each(_part)) if field.in_loop else body.refuse("is outside a loop")
        case "list":
            return ListOf(body.each(_expression))
        case "object":
            return ObjectOf(tuple((key, _expression(body[key])) for key in body.of("object")))
    return Concatenation(body.each(_piece), kind)


def _piece(field: _Field) -> Expression:
    piece = Constant(field.value) if isinstance(field.value, str) else _expression(field)
    return Constant(field.text()) if isinstance(piece, Constant) else piece


def _input(field: _Field, *, may_be_optional: bool = False) -> str:
    found = next((p for p in field.inputs if p.name == field.text()), None)
    if found is None:
        field.refuse(f"names {field.text()[:80]!r}, which is not among the inputs")
    if not found.required and not may_be_optional:
        field.refuse("names an optional input, which can only be a whole argument or end a loop")
    return found.name


def _reference(field: _Field) -> Reference:
    field.only("step", "path")
    if not 1 <= (number := field["step"].whole()) <= field.step:
        field["step"].refuse("must be the number of an earlier step, counted from 1")
    return Reference(number - 1, field.many("path", _part))


def _part(field: _Field) -> str | int | View | Each | Select:
    if type_of(field.value) in ("string", "integer", "number"):
        return field.text() if isinstance(field.value, str) else field.whole()
    if "as" in field.of("object"):
        field.only("as")
        return View(field["as"].one_of(VIEWS))
    if "first" in field.value:
        field.only("first")
        return View("first", field["first"].between(1, MAX_CAP))
    if "after" in field.value:
        field.only("after")
        return View("after", field["after"].text().strip() or field["after"].refuse("is empty"))
    return Each() if field.value == {"each": True} else _select(field)


def _select(field: _Field, *, may_be_optional: bool = False) -> Select:
    field.only("where", "equals")
    return Select(
        field["where"].each(_Field.text), _input(field["equals"], may_be_optional=may_be_optional)
    )


def _end(field: _Field) -> EmptyEnd | FailureEnd:
    if "empty" in field.of("object"):
        field.only("empty")
        return EmptyEnd(field["empty"].each(_part))
    field.only("says", "exit_code")
    return FailureEnd(
        field["says"].text(), field.get("exit_code", lambda c: c.between(-255, 255), None)
    )


def _expectation(field: _Field) -> Expectation:
    field.only("of", "type", "count")
    count: int | None = field.get("count", lambda number: number.between(0, MAX_CAP), None)
    kind = field["type"].one_of(tuple(TYPES) if count is None else ("array",))
    return Expectation(_reference(field["of"]), kind, count)
