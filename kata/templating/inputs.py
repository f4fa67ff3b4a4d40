"""A kata's schemas, and the checking of its inputs against them."""

import json
import math
from collections.abc import Mapping

from ..model.history import Args, Json
from ..model.run import Status, StopError
from ..model.spec import Spec
from ..model.text import as_boolean

MAX_INPUT_CHARS = 1_000_000
MAX_INPUT_DEPTH = 32
QUOTED_CHARS = 80  # of a name or a value that an error repeats
TYPES: Mapping[str, tuple[type, ...]] = {
    "boolean": (bool,),
    "integer": (int,),
    "number": (int, float),
    "string": (str,),
    "array": (list,),
    "object": (dict,),
    "null": (type(None),),
}
_SAMPLES: Mapping[str, Json] = {"boolean": True, "integer": 1, "number": 1, "null": None}
CHARS_PER_TOKEN = 4


def type_of(value: Json) -> str:
    return next((name for name, kinds in TYPES.items() if isinstance(value, kinds)), "object")


def input_schema(spec: Spec) -> dict[str, Json]:
    return {
        "type": "object",
        "properties": {p.name: {**p.schema, "description": p.description} for p in spec.inputs},
        "required": [p.name for p in spec.inputs if p.required],
    }


def output_schema(spec: Spec) -> dict[str, Json]:
    """Return the schema of the report that a run gives the agent."""
    status = {"type": "string", "enum": [status.value for status in Status]}
    text = {"type": "string"}
    step = {
        "step": {"type": "integer"},
        "tool": {"type": "string", "enum": sorted(set(spec.tools))},
        "status": status,
        "item": {"type": "integer"},
        "args": {"type": "object"},
        "reason": text,
        "flags": {"type": "array", "items": text},
        "result": {},
    }
    line = {"type": "object", "properties": step, "required": ["step", "tool", "status"]}
    return {
        "type": "object",
        "properties": {
            "error": text,
            "kata": text,
            "status": status,
            "run": {},
            "reason": text,
            "next": text,
            "steps": {"type": "array", "items": line},
        },
        "required": ["kata", "status", "run", "steps"],
    }


def sample_inputs(spec: Spec) -> Args:
    """Return harmless values for the required inputs, for use where there is no example."""
    return {p.name: _sample(p.name, p.schema) for p in spec.inputs if not p.may_be_absent}


def checked_inputs(spec: Spec, inputs: Args) -> Args:
    """Return the inputs as their schemas want them: "3" becomes 3, and null is left out."""
    if not isinstance(inputs, Mapping):
        raise StopError(Status.BAD_INPUT, "the inputs must be an object of names and values")
    names = [p.name for p in spec.inputs]
    if unknown := [name for name in inputs if name not in names]:
        takes = ", ".join(names) or "no inputs"
        reason = f"there is no input {str(unknown[0])[:QUOTED_CHARS]!r}; this kata takes {takes}"
        raise StopError(Status.BAD_INPUT, reason)
    checked = {}
    try:
        for p in spec.inputs:
            value = p.schema.get("default") if inputs.get(p.name) is None else inputs[p.name]
            if value is not None:
                checked[p.name] = conformed(value, p.schema, p.name)
            elif p.required:
                raise ValueError(f"{p.name} is missing")
    except ValueError as error:
        raise StopError(Status.BAD_INPUT, f"the input {error}") from None
    return checked


def conformed(value: Json, schema: Mapping[str, Json], name: str, depth: int = 0) -> Json:
    """Return the value as the schema's type, or raise a ValueError that starts with its name."""
    if depth > MAX_INPUT_DEPTH:
        raise ValueError(f"{name[:QUOTED_CHARS]} nests more than {MAX_INPUT_DEPTH} deep")
    if isinstance(value, str) and len(value) > MAX_INPUT_CHARS:
        raise ValueError(f"{name} is longer than {MAX_INPUT_CHARS:,} characters")
    if "type" in schema:
        value = _typed(value, schema["type"], name)
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"{name} must be a finite number")
    if "enum" in schema and value not in schema["enum"]:
        raise ValueError(f"{name} must be one of {json.dumps(schema['enum'])}")
    if isinstance(value, list):
        if len(value) > schema.get("maxItems", len(value)):
            raise ValueError(f"{name} has {len(value)} items; the most is {schema['maxItems']}")
        inner = schema.get("items", {})
        return [conformed(v, inner, f"{name}[{i}]", depth + 1) for i, v in enumerate(value)]
    if isinstance(value, dict):
        if missing := [key for key in schema.get("required", ()) if key not in value]:
            raise ValueError(f"{name}.{missing[0]} is missing")
        inner = schema.get("properties", {})
        return {
            k: conformed(v, inner.get(k, {}), f"{name}.{k}", depth + 1) for k, v in value.items()
        }
    return value


def _typed(value: Json, wanted: str, name: str) -> Json:
    """Return the value as this type. Models often send a number or a list as text."""
    if wanted == "string" and type_of(value) in ("integer", "number"):
        return str(value)
    may_be_switch = wanted == "boolean" and isinstance(value, str | int)
    if may_be_switch and (switch := as_boolean(value)) is not None:
        return switch
    if wanted != "string" and isinstance(value, str):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            raise ValueError(
                f"{name} must be of type {wanted}, not {value[:QUOTED_CHARS]!r}"
            ) from None
    if wanted == "integer" and isinstance(value, float) and value.is_integer():
        return int(value)
    if type_of(value) != wanted and (wanted, type_of(value)) != ("number", "integer"):
        raise ValueError(f"{name} must be of type {wanted}, not {type_of(value)}")
    return value


def _sample(name: str, schema: Mapping[str, Json]) -> Json:
    kind = schema.get("type", "string")
    if "default" in schema:
        return schema["default"]
    if schema.get("enum"):
        return schema["enum"][0]
    if kind == "array":
        return [_sample(name, schema.get("items", {}))]
    if kind == "object":
        fields = schema.get("properties", {})
        return {key: _sample(key, fields.get(key, {})) for key in schema.get("required", ())}
    return _SAMPLES.get(kind, name)


def schema_tokens(spec: Spec) -> int:
    """Estimate what the kata's tool definition adds to every request."""
    tool = {"name": f"kata_{spec.name}", "description": spec.description}
    return len(json.dumps({**tool, "parameters": input_schema(spec)})) // CHARS_PER_TOKEN
