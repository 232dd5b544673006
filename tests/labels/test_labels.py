import polars as pl
import pytest

from onefold.labels import Label, LabelError, LabelLog, RowFinder, RowRef, check_consistent, read_labels
from onefold.tables import Table

ROWS = pl.DataFrame({"id": ["a", 'b,"\n', "c", "d"], "name": ["Ann", "Anne", "Bo", "Bo"]})


def finder(frame=ROWS, id="id", name="list"):
    return RowFinder([Table(name, frame)], {name: id})


def said(a, b, answer="same", rows=None):
    rows = rows or finder()
    return Label(rows.name(a), rows.name(b), answer, "kim", "2026-01-02T03:04:05Z")


def pairs(rows, labels):
    return [(one.a, one.b, one.label.answer) for one in rows.place(labels)[0]]


@pytest.mark.parametrize("name", ["labels.csv", "labels.jsonl"])
def test_the_log_only_grows_and_the_later_answer_counts(tmp_path, name):
    log = LabelLog(tmp_path / name)
    log.append([said(0, 1), said(2, 3), said(0, 2)])
    before = log.path.read_bytes()
    LabelLog(log.path).append([said(1, 0, "different"), said(2, 0, "withdrawn")])
    assert log.path.read_bytes().startswith(before)
    labels = read_labels(log.path)
    assert (labels[0].who, labels[0].when) == ("kim", "2026-01-02T03:04:05Z")
    assert pairs(finder(), labels) == [(2, 3, "same"), (1, 0, "different")]


@pytest.mark.parametrize("name", ["labels.csv", "labels.jsonl"])
@pytest.mark.parametrize(("cut", "kept"), [(9, 1), (1, 2)])
def test_a_torn_last_line_costs_only_itself(tmp_path, name, cut, kept):
    log = LabelLog(tmp_path / name)
    log.append([said(0, 2), said(2, 3)])
    log.path.write_bytes(log.path.read_bytes().rstrip()[: -cut + 1 or None])
    assert len(read_labels(log.path)) == kept
    log.append([said(0, 3)])
    assert len(read_labels(log.path)) == kept + 1


def test_a_typed_last_line_is_kept(tmp_path):
    log = LabelLog(tmp_path / "labels.csv")
    log.append([said(0, 2)])
    log.path.write_bytes(log.path.read_bytes() + b",a,,c,unsure")
    log.append([said(2, 3)])
    assert pairs(finder(), read_labels(log.path)) == [(0, 2, "unsure"), (2, 3, "same")]


def test_rows_without_ids_are_found_in_a_reordered_grown_and_renamed_file():
    rows = finder(ROWS.drop("id"), None)
    labels = [said(0, 1, rows=rows), said(2, 3, "different", rows)]
    later = pl.DataFrame({"name": ["Bo", "Cy", "Anne", "Bo", "Ann"]})
    assert pairs(finder(later, None, "later"), labels) == [(4, 2, "same"), (0, 3, "different")]


def test_an_edited_row_is_found_by_its_id_and_a_renumbered_one_by_its_values():
    edited = ROWS.with_columns(pl.col("name").replace("Ann", "Ann Lee"))
    assert pairs(finder(edited), [said(0, 1)]) == [(0, 1, "same")]
    assert pairs(finder(ROWS.with_columns(pl.col("name").reverse())), [said(0, 1)]) == [(3, 2, "same")]
    assert finder(ROWS.tail(2)).place([said(0, 1)]) == ([], [said(0, 1)])


def test_id_pairs_run_from_the_first_input_to_the_second():
    rows = RowFinder([Table("x", ROWS), Table("y", ROWS)], {"x": "id", "y": "id"})
    known = pl.DataFrame({"left": ["a", "c"], "right": ["a", "d"], "Match": ["yes", "0"]})
    assert pairs(rows, read_labels(known)) == [(0, 4, "same"), (2, 7, "different")]


def test_a_contradiction_names_its_labels():
    known = pl.DataFrame({"x": [*"acd"], "y": [*"cda"], "label": ["same", "same", "different"]})
    with pytest.raises(LabelError, match=r"(?s)d and a are different \(the labels, row 3.*c and d.*a and c"):
        check_consistent(finder().place(read_labels(known))[0])


@pytest.mark.parametrize(
    ("columns", "fix"),
    [
        ({"x": ["a"], "y": ["c"], "verdict": ["no"]}, "Name them key_a and key_b"),
        ({"x": ["a"], "y": ["c"], "label": ["sane"]}, 'Did you mean "same"'),
        ({"x": ["a"], "y": [""]}, "Fill it in"),
        ({"x": ["a"], "y": ["c"], "version": ["2"]}, "Upgrade"),
    ],
)
def test_mistakes_name_the_fix(columns, fix):
    with pytest.raises(LabelError, match=fix):
        read_labels(pl.DataFrame(columns))


def test_a_users_own_file_is_never_added_to(tmp_path):
    (tmp_path / "known.csv").write_text("x,y\na,c\n")
    assert read_labels(tmp_path / "known.csv")[0].a == RowRef("", "a")
    with pytest.raises(LabelError, match="second file"):
        LabelLog(tmp_path / "known.csv")
