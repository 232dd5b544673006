"""However a file is cut, its blocks hold what the whole file holds."""

import gzip

import polars as pl
import pytest

from onefold.errors import TableError
from onefold.spill import blocks
from onefold.spill.blocks import blocks_of_files
from onefold.tables import read_table, unite

PLAIN = "".join(f"{n},Ann {n},York\n" for n in range(400))
HEADER = "id,name,city\n"
FILES = {
    "plain.csv": (HEADER + PLAIN).encode(),
    "no-last-line-end.csv": (HEADER + PLAIN).strip().encode(),
    "title.csv": ("Customers\n\n" + HEADER + PLAIN).encode(),
    "lines-in-cells.csv": (HEADER + '1,"Ann\n""A""\nLee",York\n' * 300).encode(),
    "inch-marks.csv": (HEADER + '1,5" disk,York\n2,"a\nb",Ely\n' * 150).encode(),
    "long-row.csv": (HEADER + PLAIN + "1,Ann,York,more\n" + PLAIN).encode(),
    "excel.csv": ("\ufeff" + HEADER + PLAIN).replace(",", ";").replace("\n", "\r\n").encode(),
    "utf16.csv": (HEADER + PLAIN + "1,Zoë,Köln\n").encode("utf-16"),
    "late-accents.csv": (HEADER + PLAIN + f"1,{'Hélène est née à Besançon. ' * 300},Ely\n").encode("cp1252"),
    "packed.csv.gz": gzip.compress((HEADER + PLAIN).encode()),
    "rows.jsonl": b'{"id": 1, "name": "Ann"}\n' * 200 + b'{"id": "x", "city": "Ely"}\n' * 200,
}


def cut(paths, size=1):
    return [block() for block in blocks_of_files(paths, 70, size, None)]


@pytest.mark.parametrize("name", FILES)
def test_blocks_hold_the_whole_file(name, tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "HEAD_BYTES", 3000)
    (path := tmp_path / name).write_bytes(FILES[name])
    parts, whole = cut([path]), read_table(path)
    assert len(parts) > 2
    assert unite(parts).equals(whole.frame)
    assert parts[-1].dialect == whole.dialect


def test_parquet_is_cut_by_rows(tmp_path):
    (frame := pl.DataFrame({"n": range(200)})).write_parquet(path := tmp_path / "a.parquet")
    assert [table.frame.height for table in cut([path])] == [70, 70, 60]
    assert unite(cut([path])).equals(frame)


def test_small_files_share_a_block(tmp_path):
    paths = [tmp_path / f"{n}.csv" for n in range(10)]
    for n, path in enumerate(paths):
        path.write_text(f"name\n{n}\n")
    assert [table.frame["name"].str.join().item() for table in cut(paths, 30)] == ["0123", "4567", "89"]


def test_a_fault_in_a_late_block_can_be_found(tmp_path):
    (path := tmp_path / "a.csv").write_text(HEADER + PLAIN + '1,"Ann" Lee\n')
    with pytest.raises(TableError, match=r"a\.csv: line (\d+) .* counted from line (\d+)") as caught:
        cut([path])
    line, first = (int(word) for word in str(caught.value).split() if word.isdigit())
    assert first + line - 1 == 402
