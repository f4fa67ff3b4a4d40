import gzip
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kata.importers.json_records import records, streamed
from kata.model.errors import InvalidError

VALUES = [{"id": "a", "text": "Zoë"}, {"id": "b", "text": "line\u2028break"}]
LINES = "\n".join(json.dumps(value, ensure_ascii=False) for value in VALUES)
SAVED = {
    "plain": LINES.encode(),
    "bom": LINES.encode("utf-8-sig"),
    "crlf": LINES.replace("\n", "\r\n").encode(),
    "cr": LINES.replace("\n", "\r").encode(),
    "utf-16": LINES.encode("utf-16"),
    "utf-16-be without a mark": LINES.encode("utf-16-be"),
    "blank lines": ("\n \n" + LINES.replace("\n", "\n\n\t\n") + "\n\n").encode(),
    "gzip": gzip.compress(LINES.encode("utf-16")),
    "joined files": b"\n".join(line.encode("utf-8-sig") for line in LINES.split("\n")),
    "array": json.dumps(VALUES).encode(),
    "indented array": json.dumps(VALUES, indent="\t").encode(),
    "array without indents": json.dumps(VALUES, indent=0).encode(),
    "indented values": "\n".join(json.dumps(value, indent=2) for value in VALUES).encode(),
}


def read(data):
    return list(streamed(io.BufferedReader(io.BytesIO(data))))


@pytest.mark.parametrize("data", SAVED.values(), ids=SAVED)
def test_file_as_people_save_it_reads_the_same(data):
    assert [(record.value, record.problem) for record in read(data)] == [(v, None) for v in VALUES]


@pytest.mark.parametrize(
    ("bad", "problem"),
    [
        (b'{"id": "cut', "it is not JSON"),
        (b"{", "it is not JSON"),
        (b'{"a": ' + b"[" * 10_000 + b"]" * 10_000 + b"}", "it is nested too deeply"),
    ],
    ids=["cut", "brace", "deep"],
)
@pytest.mark.parametrize("line", [1, 2])
def test_bad_record_is_named_by_its_line_and_the_rest_are_kept(bad, problem, line):
    lines = LINES.encode().split(b"\n")
    found = read(b"\n".join([*lines[: line - 1], bad, *lines[line - 1 :]]))
    (broken,) = [record for record in found if record.problem]
    assert (broken.line, broken.problem[: len(problem)]) == (line, problem)
    assert [record.value for record in found if not record.problem] == VALUES


def test_fault_in_an_indented_document_is_named_by_its_line():
    (record,) = read(b'\n{\n\n  "a": 1,\n  "b": oops\n}')
    assert record.line == 5


def test_file_in_a_legacy_encoding_is_refused_with_the_way_to_save_it(tmp_path):
    (path := tmp_path / "old.jsonl").write_bytes('{"id": "café"}'.encode("cp1252"))
    with pytest.raises(InvalidError, match=r"old.jsonl is not Unicode text .* Save it as UTF-8"):
        list(records(path))


def test_gzip_that_is_cut_short_says_so(tmp_path):
    (path := tmp_path / "cut.gz").write_bytes(gzip.compress(LINES.encode())[:-12])
    with pytest.raises(InvalidError, match="cut short"):
        list(records(path))


@given(st.sampled_from(list(SAVED.values())), st.integers(0, 120), st.binary(max_size=12))
def test_any_damage_gives_records_or_a_clear_error(tmp_path, data, at, junk):
    (path := tmp_path / "fuzzed").write_bytes(data[:at] + junk + data[at + 3 :])
    try:
        assert all(record.line >= 1 for record in records(path))
    except InvalidError as error:
        assert str(path) in str(error)
