"""The strict reading of JSON: every refusal names the field that is wrong."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NoReturn, TypeVar

from ..model.errors import InvalidError
from ..model.history import Json
from ..model.spec import Parameter
from .inputs import QUOTED_CHARS, type_of

MAX_CAP = 1000
_T = TypeVar("_T")


@dataclass(frozen=True, slots=True)
class Field:
    """A value being read, with the name that errors give it and what it may refer to."""

    value: Json
    name: str = ""
    inputs: tuple[Parameter, ...] = ()
    step: int = 0
    in_loop: bool = False
    argument: str = ""  # the name of the field that is a whole argument, on the way into one

    def refuse(self, problem: str) -> NoReturn:
        raise InvalidError(f"{self.name or 'The kata'} {problem}.")

    def of(self, kind: str) -> Json:
        """Return the value, which must be of this JSON type."""
        if type_of(self.value) != kind:
            self.refuse(f"must be of type {kind}, not {type_of(self.value)}")
        return self.value

    def __getitem__(self, key: str) -> "Field":
        name = f"{self.name}.{key[:QUOTED_CHARS]}".lstrip(".")
        field = replace(self, value=self.of("object").get(key), name=name)
        return field if key in self.value else field.refuse("is missing")

    def get(self, key: str, read: Callable[["Field"], _T], default: _T) -> _T:
        """Read an optional field."""
        return default if self.of("object").get(key) is None else read(self[key])

    def only(self, *keys: str) -> None:
        """Refuse any field but these."""
        for key in self.of("object"):
            if key not in keys:
                self[key].refuse(f"is not a known field; the fields here are {', '.join(keys)}")

    def alone(self, key: str) -> "Field":
        """Return this field, which must be the only one."""
        self.only(key)
        return self[key]

    def each(self, read: Callable[["Field"], _T]) -> tuple[_T, ...]:
        items = enumerate(self.of("array"))
        return tuple(read(replace(self, value=v, name=f"{self.name}[{i}]")) for i, v in items)

    def many(self, key: str, read: Callable[["Field"], _T]) -> tuple[_T, ...]:
        """Read an optional field that is a list."""
        return self.get(key, lambda field: field.each(read), ())

    def text(self) -> str:
        return str(self.of("string"))

    def flag(self) -> bool:
        return bool(self.of("boolean"))

    def input(self, *, may_be_optional: bool = False) -> Parameter:
        """Return the kata's input that the value names."""
        found = next((p for p in self.inputs if p.name == self.text()), None)
        if found is None:
            self.refuse(f"names {self.text()[:QUOTED_CHARS]!r}, which is not among the inputs")
        if found.may_be_absent and not may_be_optional:
            self.refuse("names an optional input, which can only be a whole argument or end a loop")
        return found

    def named(self, pattern: re.Pattern[str], in_words: str) -> str:
        if not pattern.fullmatch(self.text()):
            self.refuse(f"must be {in_words}")
        return self.text()

    def one_of(self, choices: tuple[str, ...]) -> str:
        return (
            self.text()
            if self.text() in choices
            else self.refuse(f"must be one of: {', '.join(choices)}")
        )

    def whole(self) -> int:
        written = re.fullmatch(
            r"\s*(-?[0-9]{1,9})(?:\.0+)?\s*", str(self.value)[:QUOTED_CHARS]
        )  # "3", 3.0
        return int(written[1] if written else self.of("integer"))

    def between(self, low: int, high: int) -> int:
        number = self.whole()
        return number if low <= number <= high else self.refuse(f"must be from {low} to {high}")
