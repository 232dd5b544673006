import csv
import gzip
import io
import subprocess
import sys

import polars as pl
import pytest

from onefold.errors import TableError
from onefold.tables import read_table, write_table

HEADER = ["name", "city", "zip"]
ROWS = [
    ("Müller, Jürgen", "Köln", "05067"),
    ('Ann "Nan" O’Neil', " York ", None),
    ("=1+1", "two\nlines", "NA"),
    ("José García", "Málaga", "29001"),
]


def saved(rows=(HEADER, *ROWS), **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


CLEAN = saved()
FORMS = {
    "clean": CLEAN,
    "semicolons": saved(delimiter=";"),
    "tabs": saved(delimiter="\t"),
    "pipes": saved(delimiter="|"),
    "crlf": saved(lineterminator="\r\n"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": ("\ufeff" + saved(delimiter="\t", lineterminator="\r\n")).encode("utf-16-le"),
    "utf-16 without a mark": CLEAN.encode("utf-16-be"),
    "windows-1252": saved(delimiter=";", lineterminator="\r\n").encode("cp1252"),
    "sep line": "sep=;\n" + saved(delimiter=";"),
}
UNTIDY_FORMS = {
    "cr": saved([HEADER, *ROWS], lineterminator="\r\n").replace("\r\n", "\r"),
    "all in quotes": saved(quoting=csv.QUOTE_ALL),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.rstrip(),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": "Customers, May\n\n" + saved(delimiter=";"),
    "padded title": "Customers,,\n,,\n" + CLEAN,
    "export details": "Exported by,Ann\nDate,2024-05-01\n\n" + CLEAN,
    "title in quotes": '"Our\ncustomers"\n' + CLEAN,
    "blank lines": "\n\n" + CLEAN.replace("05067\n", "05067\n\n   \n") + ",,\n\n",
    "empty columns": saved([["", *row, ""] for row in (HEADER, *ROWS)]),
    "separator after each record": saved([HEADER, *([*row, ""] for row in ROWS)]),
    "spaces in the header": CLEAN.replace("name,city", "name , city"),
    "short row": CLEAN.replace(" York ,", " York "),
}


@pytest.mark.parametrize("form", FORMS | UNTIDY_FORMS)
def test_every_form_gives_the_clean_table(read, form):
    frame = read((FORMS | UNTIDY_FORMS)[form]).frame
    assert (frame.columns, frame.rows()) == (HEADER, ROWS)


@pytest.mark.parametrize("form", FORMS)
def test_a_result_is_saved_as_the_input_was(read, tmp_path, form):
    table = read(FORMS[form])
    write_table(table.frame, tmp_path / "out.csv", like=table)
    assert (tmp_path / "out.csv").read_bytes() == table.path.read_bytes()


def test_a_clean_file_has_nothing_to_note(read):
    assert read(CLEAN).notes == ()


@pytest.mark.parametrize(
    ("form", "note"),
    [("title", '"Customers, May"'), ("blank lines", "4 empty rows"), ("windows-1252", "cp1252")],
)
def test_what_was_left_out_or_judged_is_noted(read, form, note):
    assert note in " ".join(read((FORMS | UNTIDY_FORMS)[form]).notes)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_down_the_file_is_read(read, encoding):
    text = "name,city\n" + "Ann Lee,York\n" * 50_000 + "Jürgen Müller,Köln\n"
    assert read(text.encode(encoding)).frame.row(-1) == ("Jürgen Müller", "Köln")


def test_a_change_of_encoding_is_refused_by_line(read):
    content = ("name,city\n" + "Jürgen,Köln\n" * 50_000).encode() + "José,Málaga\n".encode("cp1252")
    with pytest.raises(TableError, match=r"line 50,002 .* Save it again as UTF-8"):
        read(content)


def test_repeated_and_blank_headers_get_names(read):
    table = read(",name,name,^a.*$,*\n0,Ann,Lee,x,y\n")
    assert table.frame.columns == ["column_1", "name", "name_2", "^a.*$_", "*_"]
    assert table.frame.rows() == [("0", "Ann", "Lee", "x", "y")]
    assert '"name_2"' in table.notes[0]


@pytest.mark.parametrize(
    "text",
    [
        ",name\n0,Ann\n1,Bob\n",
        "name,,,\nAnn,ann@example.org,York,x\nBob,bob@example.org,Hull,y\n",
        "name\nSmith, Ann\nJones, Bob\n",
        "name,city\n\nAnn,York\nBob,Hull\n",
        "a,b,c,d,e\nAnn,,,,\nBob,x,y,z,w\n",
        "id,address\n1,High St,York,UK\n2,Low St,Hull,UK\n",
    ],
)
def test_a_header_is_not_mistaken_for_a_title(read, text):
    assert read(text).frame.height == 2


def test_a_record_in_place_of_the_header_is_noted(read):
    assert "add a row of names" in read("Ann,ann@example.org\nBob,bob@example.org\n").notes[0]


def test_one_column(read):
    assert read('name\n"Lee, Ann"\nBob Ray\n').frame.rows() == [("Lee, Ann",), ("Bob Ray",)]


def test_a_long_row_is_kept_and_reported_by_line(read):
    table = read('name,city\n"A\nnn",York\nBob,Hull,UK\nCy,Bath\n')
    assert table.frame.rows() == [("A\nnn", "York", None), ("Bob", "Hull", "UK"), ("Cy", "Bath", None)]
    assert "line 4" in table.notes[0]


@pytest.mark.parametrize("cell", ['5" disk', '"Bob" Ray', '"Bob" and "Cy"', '"Bob', 'Bob"'])
def test_a_stray_quote_stays_and_swallows_no_row(read, cell):
    table = read(f'name,city\nAnn,York\n{cell},Hull\nCy,Bath\n"Di, Jr",Ely\n')
    assert table.frame["name"].to_list() == ["Ann", cell, "Cy", "Di, Jr"]


def test_a_stray_quote_that_hides_the_cells_is_refused_by_line(read):
    with pytest.raises(TableError, match=r"line 3 .* double the quotes"):
        read('name,city\nAnn,York\n"Ray, "Bob" Jr",Hull\nCy,Bath\n')


def test_a_header_alone_is_an_empty_table(read):
    frame = read("name,city\n").frame
    assert (frame.height, frame.schema) == (0, {"name": pl.String, "city": pl.String})


def test_numbers_follow_an_input_with_decimal_commas(read, tmp_path):
    table = read("name;paid\nAnn;1,50\n")
    write_table(table.frame.with_columns(p=0.25), tmp_path / "out.csv", like=table)
    assert (tmp_path / "out.csv").read_text() == "name;paid;p\nAnn;1,50;0,25\n"


def test_letters_that_the_encoding_lacks_make_the_result_utf8(read, tmp_path):
    write_table(pl.DataFrame({"name": ["李"]}), tmp_path / "out.csv", like=read(FORMS["windows-1252"]))
    assert (tmp_path / "out.csv").read_bytes() == "name\r\n李\r\n".encode("utf-8-sig")


@pytest.mark.parametrize(("given", "out", "separator"), [("a.tsv", "b.csv", ","), ("a.csv", "b.psv", "|")])
def test_the_extension_chooses_the_separator(read, tmp_path, given, out, separator):
    table = read(FORMS["tabs"], given)
    write_table(table.frame, tmp_path / out, like=table)
    assert (tmp_path / out).read_bytes() == saved(delimiter=separator).encode()


@pytest.mark.parametrize("content", [b"name,zip\nAnn,01\n", b'{"name": "Ann", "zip": "01"}\n'])
def test_standard_input_and_output(monkeypatch, capsysbinary, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    table = read_table("-")
    write_table(table.frame, "-", like=table)
    assert (table.name, capsysbinary.readouterr().out) == ("stdin", b"name,zip\nAnn,01\n")


def test_a_csv_needs_no_library_of_another_format(read):
    script = "import sys; from onefold.tables import read_table; read_table(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, read(CLEAN).path], text=True).split()
    assert {"pandas", "pyarrow", "openpyxl", "python_calamine", "xlsxwriter"}.isdisjoint(loaded)


@pytest.mark.parametrize("name", ["Hélène", "Ibáñez", "Søren"])
def test_one_accent_in_windows_1252(read, name):
    text = f"name,city\nJohn Smith,Leeds\nMary Jones,York\nAnn {name},Bath\n"
    assert read(text.encode("cp1252")).frame["name"][-1] == f"Ann {name}"


def test_under_a_single_name_a_line_is_one_value(read):
    table = read("name\nSmith, Ann\nJones, Bob\n")
    assert table.frame.rows() == [("Smith, Ann",), ("Jones, Bob",)]
    assert "one cell" in table.notes[0]


@pytest.mark.parametrize("header", ["name,2020", "#,name"])
def test_a_title_above_a_header_that_is_not_all_words(read, header):
    assert read(f"Report\n\n{header}\n1,2\n3,4\n").frame.columns == header.split(",")


def test_a_nul_in_a_value_is_kept(read):
    assert read(CLEAN.replace("Köln", "Köln\0")).frame["city"][0] == "Köln\0"


def test_one_odd_row_in_a_list_is_not_a_header(read):
    names = ["Acme", "Beta", "Gamma;Delta", "Omega"]
    assert read("\n".join(["name", *names])).frame["name"].to_list() == names
