import json

import pytest

from onefold.errors import TableError
from onefold.tables import write_table

ROWS = [
    {"name": "Zoë", "age": 3, "tags": ["a", "b"], "home": {"city": "York", "floor": 2}},
    {"name": "Bob", "age": None, "tags": [], "home": None},
]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


@pytest.mark.parametrize(
    "content",
    [
        LINES,
        LINES.replace("\n", "\r\n\r\n"),
        LINES.encode("utf-8-sig"),
        LINES.encode("utf-16"),
        json.dumps(ROWS),
    ],
)
def test_objects_come_back_as_they_went_in(read, tmp_path, content):
    write_table(read(content, "a.jsonl").frame, tmp_path / "out.jsonl")
    assert [json.loads(line) for line in (tmp_path / "out.jsonl").read_bytes().splitlines()] == ROWS


def test_late_keys_and_mixed_types_lose_nothing(read):
    rows = [{"id": 2**60 + 1, "x": [1]}, {"id": 0.5, "x": ["a"], "late": True}]
    frame = read("\n".join(map(json.dumps, rows)), "a.jsonl").frame
    assert frame.rows() == [(str(2**60 + 1), "[1]", None), ("0.5", '["a"]', True)]


def test_a_repeated_key_keeps_both_values(read):
    assert read('{"a": 1, "a": 2}', "a.jsonl").frame.to_dicts() == [{"a": 1, "a_2": 2}]


@pytest.mark.parametrize("bad", ['{"name": Bob}', "[1, 2]", '"Bob"', '{"name": "Bob"'])
def test_a_bad_line_is_named(read, bad):
    with pytest.raises(TableError, match=r"line 3 .* one object a line"):
        read(LINES + bad, "a.jsonl")
