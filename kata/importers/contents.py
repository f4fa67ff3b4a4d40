"""The text in a message's content, as providers give it and as Hermes stores it."""

import json

from ..model.history import Json

_PACKED = "\0json:"  # how Hermes stores content that is a list of parts


def decoded(value: Json) -> Json:
    if not isinstance(value, str):
        return value
    try:
        return json.loads(value)
    except (ValueError, RecursionError):
        return value


def text_of(content: Json) -> str:
    """The text of a message, whether it is a string or a list of parts."""
    if isinstance(content, str) and content.startswith(_PACKED):
        content = decoded(content.removeprefix(_PACKED))
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, list) and content and all(map(_is_part, content)):
        return "\n".join(str(part["text"]) for part in content if "text" in part)
    return json.dumps(content, default=str)


def _is_part(part: Json) -> bool:
    return isinstance(part, dict) and "type" in part and ("text" in part or part["type"] in part)
