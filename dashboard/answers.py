"""Turns the service's values and errors into responses that are safe to show."""

import math
from collections.abc import Callable, Coroutine, Mapping
from typing import TYPE_CHECKING, Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute

if TYPE_CHECKING:
    from kata.model import errors, text
else:
    from ..kata.model import errors, text

_STATUSES = {
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.InvalidError: 422,
    errors.StoreError: 503,
}
_DEEPEST = 100
_FAULTS_SHOWN = 5


class Answer(JSONResponse):
    def render(self, content: Any) -> bytes:
        return super().render(_shown(content, _DEEPEST))


def _shown(value: Any, depth: int) -> Any:
    """Spell out controls, surrogates, and the numbers that JSON lacks."""
    if isinstance(value, str):
        return text.printable(value)
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if not isinstance(value, Mapping | list | tuple):
        return value
    if not depth:
        return "[nested too deeply to show]"
    if isinstance(value, Mapping):
        return {text.printable(str(key)): _shown(part, depth - 1) for key, part in value.items()}
    return [_shown(part, depth - 1) for part in value]


class Route(APIRoute):
    """Catches its own errors, since a plugin cannot add exception handlers to the dashboard."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def explained(request: Request) -> Response:
            try:
                return await handle(request)
            except RequestValidationError as error:
                return Answer(
                    {"detail": " ".join(map(_fault, error.errors()[:_FAULTS_SHOWN]))}, 422
                )
            except errors.KataError as error:
                known = (code for kind, code in _STATUSES.items() if isinstance(error, kind))
                return Answer({"detail": error.message}, next(known, 500))

        return explained


def _fault(error: Mapping[str, Any]) -> str:
    field = next(part for part in reversed(error["loc"]) if isinstance(part, str))
    return f"{text.one_line(field, 80)}: {error['msg']}."
