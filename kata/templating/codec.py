"""A spec as readable JSON, and the strict reading of it. Steps count from 1 here."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import asdict, fields, replace
from typing import Any

from ..events.results import FORMS
from ..model.errors import InvalidError
from ..model.history import Json
from ..model.rule import Block, JobRule, Limit
from ..model.spec import (
    Effect,
    EmptyEnd,
    Expectation,
    Expression,
    FailureEnd,
    Paging,
    Parameter,
    Shape,
    Spec,
    Step,
)
from .fields import MAX_CAP, Field
from .following import part_json, read_part, read_select
from .inputs import TYPES, conformed
from .kinds import read_expression, read_reference, to_json

_MAX_DEPTH = 64
MAX_STEPS = 100
MAX_TIMEOUT_S = 3600
_MAX_CHARS = 1_000_000
NAME_CHARS = 59  # with `kata_`, the 64 characters that providers allow
NAME = re.compile(rf"[a-z][a-z0-9_]{{0,{NAME_CHARS - 1}}}")
_EXIT_CODES = (-255, 255)
INPUT_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")
_TOOL_NAME = re.compile(r"[A-Za-z0-9_.:-]{1,128}")
_CURSOR_NAME = re.compile(r"[\w$.\[\]-]{1,64}")
_ABSOLUTE = re.compile(r"~|(?:~?/|[A-Za-z]:[\\/]|\\\\)[^\0]{0,4096}")


def spec_to_json(spec: Spec) -> dict[str, Json]:
    """Return the spec as the JSON of a kata file. Fields with their default are left out."""
    inputs = [
        {"name": p.name, "description": p.description, "schema": p.schema, "required": p.required}
        for p in spec.inputs
    ]
    steps = [_step_json(step) for step in spec.steps]
    job = spec.job_rule and _rule_json(spec.job_rule)
    ties = {key: value for key, value in (("folder", spec.folder), ("job", job)) if value}
    head = {"name": spec.name, "description": spec.description}
    return {**head, **ties, "inputs": inputs, "steps": steps}


def _rule_json(rule: JobRule) -> Json:
    """Return a job's rule as JSON. Lines that may come in any order stand in a list."""
    usual = rule.usual and [
        [list(block) if block[1:] else block[0] for block in result] for result in rule.usual
    ]
    return {
        "job": rule.job,
        "setting": rule.setting,
        "usual": None if usual is None else list(usual),
        "answer": rule.answer,
        "wake_on": list(rule.wake_on),
        "wake_if": list(map(str, rule.wake_if)),
        "reply": rule.reply,
        "always_ask": rule.always_ask,
    }


def _step_json(step: Step) -> Json:
    optional = {
        "each": step.each and to_json(step.each),
        "cap": step.cap if step.each or step.cap != 1 else None,
        "until": step.until and part_json(step.until),
        "when": step.when,
        "expects": [{"of": to_json(e.of), "type": e.type, "count": e.count} for e in step.expects],
        "ends": [
            {"empty": [*map(part_json, end.path)]}
            if isinstance(end, EmptyEnd)
            else {"says": end.says, "exit_code": end.exit_code}
            for end in step.ends
        ],
        "shapes": [
            {"of": to_json(s.of), "form": s.form, "keys": list(s.keys), "filled": s.filled}
            for s in step.shapes
        ],
        "paging": step.paging and asdict(step.paging),
        "first_page": step.first_page,
        "timeout_s": step.timeout_s,
        "hosts": list(step.hosts),
        "folders": list(step.folders),
    }
    args = {name: to_json(value) for name, value in step.args.items()}
    always = {"tool": step.tool, "args": args, "effect": step.effect.value}
    return always | {key: value for key, value in optional.items() if value}


def spec_from_json(data: Json) -> Spec:
    """Return the spec in the data, or raise InvalidError for the first wrong field."""
    root = Field(data)
    _check_size(root)
    root.only("name", "description", "folder", "job", "inputs", "steps")
    name = root["name"].named(NAME, "up to 59 small letters, digits and _, starting with a letter")
    description = root["description"].text()
    inputs = root.many("inputs", _parameter)
    if len({p.name for p in inputs}) < len(inputs):
        root["inputs"].refuse("has two inputs of one name")
    listed = replace(root, inputs=inputs)["steps"].each(lambda field: field)
    rule: JobRule | None = root.get("job", _rule, None)
    if rule and len(rule.usual or ()) > len(listed) + 1:
        root["job"]["usual"].refuse("has more results than the prompt and the steps give")
    if not (listed or rule) or len(listed) > MAX_STEPS:  # a job's kata may only answer
        root["steps"].refuse(f"must have from 1 to {MAX_STEPS} steps")
    steps = tuple(_step(replace(field, step=index)) for index, field in enumerate(listed))
    folder: str | None = root.get("folder", _folder, None)
    return Spec(name, description, inputs, steps, folder, rule)


def _check_size(root: Field) -> None:
    """Refuse data that is too deep or too long, before anything recurses into it."""
    level = [root.value]
    for _ in range(_MAX_DEPTH):
        nested = (
            v.values() if isinstance(v, dict) else v for v in level if isinstance(v, dict | list)
        )
        level = [child for children in nested for child in children]
        if len(level) > _MAX_CHARS:
            root.refuse(f"is longer than {_MAX_CHARS:,} characters")
    if level:
        root.refuse(f"nests more than {_MAX_DEPTH} deep")
    try:
        size = len(json.dumps(root.value, allow_nan=False))
    except (ValueError, TypeError):
        root.refuse("holds a value that JSON cannot carry, such as NaN")
    if size > _MAX_CHARS:
        root.refuse(f"is longer than {_MAX_CHARS:,} characters")


def _parameter(field: Field) -> Parameter:
    field.only("name", "description", "schema", "required")
    name = field["name"].named(INPUT_NAME, "up to 64 letters, digits and _, starting with no digit")
    schema = _schema(field["schema"])
    return Parameter(
        name,
        schema,
        field.get("description", Field.text, ""),
        field.get("required", Field.flag, True) and "default" not in schema,
    )


def _schema(field: Field) -> Mapping[str, Json]:
    """Read a schema. It may hold only the keywords that Kata enforces."""
    field.only("type", "enum", "items", "maxItems", "properties", "required", "default")
    readers: Mapping[str, Callable[[Field], object]] = {
        "type": lambda kind: kind.one_of(tuple(TYPES)),
        "enum": lambda values: values.of("array"),
        "items": _schema,
        "maxItems": lambda most: most.between(1, MAX_CAP),
        "properties": lambda known: {key: _schema(known[key]) for key in known.of("object")},
        "required": lambda keys: list(keys.each(Field.text)),
    }
    schema = {key: readers[key](field[key]) for key in field.value if key != "default"}
    if (default := field.value.get("default")) is None:
        return schema
    try:
        return {**schema, "default": conformed(default, schema, "it")}
    except ValueError as error:
        field["default"].refuse(f"does not fit the schema: {error}")


def _step(field: Field) -> Step:
    field.only(*(known.name for known in fields(Step)))
    each: Expression | None = field.get("each", read_expression, None)
    if each is not None and not (each.input_name or each.reference):
        field["each"].refuse("must be an input or a part of a result")
    if each is None and field.value.get("until") is not None:
        field["until"].refuse("needs `each`, a list to repeat over")
    args = replace(field, in_loop=each is not None)["args"]
    return Step(
        tool=field["tool"].named(_TOOL_NAME, "a tool's name, such as read_file"),
        args={
            name: read_expression(replace(args[name], argument=args[name].name))
            for name in args.of("object")
        },
        effect=Effect(field.get("effect", lambda e: e.one_of(tuple(Effect)), "unknown")),
        each=each,
        cap=field["cap"].between(1, MAX_CAP) if each or "cap" in field.value else 1,
        hosts=field.many("hosts", Field.text),
        folders=field.many("folders", Field.text),
        until=field.get("until", lambda until: read_select(until, may_be_optional=True), None),
        ends=field.many("ends", _end),
        expects=field.many("expects", _expectation),
        when=field.get("when", _switch, None),
        shapes=field.many("shapes", _shape),
        paging=field.get("paging", _paging, None),
        first_page=field.get("first_page", Field.flag, False),
        timeout_s=field.get("timeout_s", lambda seconds: seconds.between(0, MAX_TIMEOUT_S), 0),
    )


def _switch(field: Field) -> str:
    switch = field.input(may_be_optional=True)
    if switch.schema.get("type") != "boolean":
        field.refuse(f"names {switch.name!r}, which is not of type boolean")
    return switch.name


def _end(field: Field) -> EmptyEnd | FailureEnd:
    if "empty" in field.of("object"):
        field.only("empty")
        return EmptyEnd(field["empty"].each(read_part))
    field.only("says", "exit_code")
    return FailureEnd(
        field["says"].text(), field.get("exit_code", lambda c: c.between(*_EXIT_CODES), None)
    )


def _expectation(field: Field) -> Expectation:
    field.only("of", "type", "count")
    count: int | None = field.get("count", lambda number: number.between(0, MAX_CAP), None)
    kind = field["type"].one_of(tuple(TYPES) if count is None else ("array",))
    return Expectation(read_reference(field["of"]), kind, count)


def _shape(field: Field) -> Shape:
    field.only("of", "form", "keys", "filled")
    form: str | None = field.get("form", lambda form: form.one_of(tuple(FORMS)), None)
    keys, filled = field.many("keys", Field.text), field.get("filled", Field.flag, False)
    return Shape(read_reference(field["of"]), form, keys, filled)


def _paging(field: Field) -> Paging:
    field.only("place", "name")
    place: Any = field["place"].one_of(("argument", "query", "option", "url"))
    if place == "url":
        return Paging(place)
    return Paging(place, field["name"].named(_CURSOR_NAME, "one word, such as cursor or --page"))


def _folder(field: Field) -> str:
    if not _ABSOLUTE.fullmatch(field.text()):
        field.refuse("must be a full path, such as /home/me/notes or ~/notes")
    return field.text()


def _rule(field: Field) -> JobRule:
    field.only(*(known.name for known in fields(JobRule)))
    return JobRule(
        job=field["job"].text(),
        setting=field["setting"].text(),
        usual=field.get("usual", lambda usual: usual.each(lambda one: one.each(_block)), None),
        answer=field.get("answer", Field.text, None),
        wake_on=field.many("wake_on", lambda text: text.text() or text.refuse("is empty")),
        wake_if=field.many("wake_if", _limit),
        reply=field.get("reply", Field.text, None),
        always_ask=field.get("always_ask", Field.flag, False),
    )


def _block(field: Field) -> Block:
    if isinstance(field.value, list):
        return field.each(Field.text) or field.refuse("is empty")
    return (field.text(),)


def _limit(field: Field) -> Limit:
    text = field.text()
    try:
        return Limit.parse(text)
    except InvalidError:
        field.refuse('must be a name, a comparison and a number, such as "disk > 90"')
