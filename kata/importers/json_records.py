"""Reads JSON records from a file, gzipped or not, in any encoding that JSON allows."""

import gzip
import io
import json
import os
import re
import zlib
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import IO, TextIO, cast

from ..model.errors import InvalidError
from ..model.history import Json

RECORD_CHARS = 256_000_000
_GZIP_MARK = b"\x1f\x8b"
_ENCODING_BYTES = 4  # that tell `json` the encoding
_NO_SPACE = re.compile(r"\S")


@dataclass(frozen=True, slots=True)
class JsonRecord:
    """A JSON value, or why the text at this line is none."""

    line: int
    value: Json = None
    problem: str | None = None


def records(path: Path) -> Generator[JsonRecord, None, None]:
    """Yield a record for each line or, in an indented document, for each value or array item."""
    try:
        with path.open("rb") as raw:
            yield from streamed(raw, str(path))
    except OSError as error:
        raise InvalidError(_unreadable(path, error)) from error


def _unreadable(path: Path, error: OSError) -> str:
    if os.path.isdir(path):
        return f"{path} is a folder. Name JSON or JSONL files in it, as in {path / '*.json*'}."
    if isinstance(error, FileNotFoundError) and re.search(r"[*?[]", str(path)):
        return f"No file matches the pattern {path}. Name JSON or JSONL files that exist."
    return f"Cannot read {path}: {error.strerror}. Check the path."


def streamed(source: IO[bytes], name: str = "The input") -> Iterator[JsonRecord]:
    """Yield the records of an open file. Errors call it by `name`."""
    raw = cast(io.BufferedReader, source)
    try:
        stream = gzip.GzipFile(fileobj=raw) if raw.peek().startswith(_GZIP_MARK) else raw
        encoding = json.detect_encoding(stream.peek(_ENCODING_BYTES)[:_ENCODING_BYTES])
        yield from _parsed(io.TextIOWrapper(stream, encoding))
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InvalidError(f"{name} is cut short or damaged ({error}). Copy it again.") from error
    except UnicodeError as error:
        raise InvalidError(f"{name} is not Unicode text ({error}). Save it as UTF-8.") from error


def _parsed(text: TextIO) -> Iterator[JsonRecord]:
    lines = _lines(text)
    head = list(islice(((number, line) for number, line in lines if line.strip()), 2))
    match head:
        case [(start, first), (next_start, second)] if _is_indented(first, second):
            blank_lines = "\n" * (next_start - start - 1)
            yield from _document(start, first + blank_lines + second + text.read(RECORD_CHARS))
            return
    for number, line in chain(head, lines):
        yield from _document(number, line.rstrip())


def _is_indented(first: str, second: str) -> bool:
    """Say whether the first line opens a value that goes on, and is no broken record."""
    if first.rstrip().endswith(("{", "[", ",")) and first.lstrip().startswith(("{", "[")):
        return first.lstrip().startswith("[") or not second.startswith("{")
    return False


def _lines(text: TextIO) -> Iterator[tuple[int, str]]:
    """Yield each line with its number. Of an overlong line, only the start is kept."""
    for number, line in enumerate(iter(lambda: text.readline(RECORD_CHARS), ""), 1):
        rest = line
        while len(rest) == RECORD_CHARS and not rest.endswith("\n"):
            rest = text.readline(RECORD_CHARS)
        yield number, line.lstrip("\ufeff")  # files that were joined keep a mark each


def _document(line: int, text: str) -> Iterator[JsonRecord]:
    """Yield the records in a text that begins at this line, up to the first fault."""
    if len(text) >= RECORD_CHARS:
        yield JsonRecord(line, problem=f"it is over {RECORD_CHARS:,} characters; split it")
        return
    position, decoder = 0, json.JSONDecoder()
    while found := _NO_SPACE.search(text, position):
        start = found.start()
        line += text.count("\n", position, start)
        try:
            value, position = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            line += text.count("\n", start, error.pos)
            yield JsonRecord(line, problem=f"it is not JSON ({error.msg}, column {error.colno})")
            return
        except (RecursionError, ValueError):
            yield JsonRecord(line, problem="it is nested too deeply, or holds too long a number")
            return
        yield from (JsonRecord(line, item) for item in _items(value))
        line += text.count("\n", start, position)


def _items(value: Json) -> list[Json]:
    """Return an array's items, unless it is itself one conversation's messages."""
    if not isinstance(value, list):
        return [value]
    is_chat = value and isinstance(value[0], dict) and "role" in value[0]
    return [{"messages": value}] if is_chat else value
