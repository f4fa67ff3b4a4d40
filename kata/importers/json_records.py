"""JSON records from a file as people save it: gzipped or not, any line ending, UTF-8, 16 or 32."""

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
_UNDECODED = re.compile("[\udc80-\udcff]")
_SPACE = re.compile(r"\s*")


@dataclass(frozen=True, slots=True)
class JsonRecord:
    """A JSON value, or why the text at this line is none."""

    line: int
    value: Json = None
    problem: str | None = None


def records(path: Path) -> Generator[JsonRecord, None, None]:
    """One record a line; or, in an indented document, one for each value or array item."""
    try:
        with path.open("rb") as raw:
            yield from streamed(raw)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InvalidError(f"{path} is cut short or damaged ({error}). Copy it again.") from error
    except UnicodeError as error:
        raise InvalidError(f"{path} is not readable text ({error}). Save it as UTF-8.") from error
    except OSError as error:
        raise InvalidError(_unreadable(path, error)) from error


def _unreadable(path: Path, error: OSError) -> str:
    if os.path.isdir(path):
        return f"{path} is a folder. Name JSON or JSONL files in it, as in {path / '*.json*'}."
    if isinstance(error, FileNotFoundError) and re.search(r"[*?[]", str(path)):
        return f"No file matches the pattern {path}. Name JSON or JSONL files that exist."
    return f"Cannot read {path}: {error.strerror}. Check the path."


def streamed(source: IO[bytes]) -> Iterator[JsonRecord]:
    raw = cast(io.BufferedReader, source)
    stream = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
    encoding = json.detect_encoding(stream.peek(4)[:4])
    return _parsed(io.TextIOWrapper(cast(IO[bytes], stream), encoding, errors="surrogateescape"))


def _parsed(text: TextIO) -> Iterator[JsonRecord]:
    lines = _lines(text)
    head = list(islice(((number, line) for number, line in lines if line.strip()), 2))
    if len(head) == 2 and _is_indented(head[0][1], head[1][1]):
        blank = "\n" * (head[1][0] - head[0][0] - 1)
        yield from _document(head[0][0], head[0][1] + blank + head[1][1] + text.read(RECORD_CHARS))
        return
    for number, line in chain(head, lines):
        yield from _document(number, line.rstrip())


def _is_indented(first: str, second: str) -> bool:
    """Whether the first line opens a value that goes on, rather than being a broken record."""
    if first.rstrip().endswith(("{", "[", ",")) and first.lstrip().startswith(("{", "[")):
        return first.lstrip().startswith("[") or not second.startswith("{")
    return False


def _lines(text: TextIO) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(iter(lambda: text.readline(RECORD_CHARS), ""), 1):
        rest = line
        while len(rest) == RECORD_CHARS and not rest.endswith("\n"):
            rest = text.readline(RECORD_CHARS)
        yield number, line.lstrip("\ufeff")  # files that were joined keep a mark each


def _document(line: int, text: str) -> Iterator[JsonRecord]:
    if len(text) >= RECORD_CHARS:
        yield JsonRecord(line, problem=f"it is over {RECORD_CHARS:,} characters; split it")
        return
    if not text.isascii() and (byte := _UNDECODED.search(text)):
        line += text.count("\n", 0, byte.start())
        yield JsonRecord(line, problem="it is not UTF-8; save the file as UTF-8")
        return
    position, decoder = 0, json.JSONDecoder()
    while (start := _skip_space(text, position)) < len(text):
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


def _skip_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _items(value: Json) -> list[Json]:
    """An array holds records, unless it is itself one conversation's messages."""
    if not isinstance(value, list):
        return [value]
    is_chat = value and isinstance(value[0], dict) and "role" in value[0]
    return [{"messages": value}] if is_chat else value
