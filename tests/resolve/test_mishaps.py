import polars as pl
import pytest

import onefold
from onefold.tables import read_table

PEOPLE = pl.DataFrame({"customer_id": ["1001", "1002"], "name": ["Ann Lee", "Bob Ray"]})


@pytest.mark.parametrize("name", ["in.csv", "in.json"])
def test_nothing_is_saved_over_a_table(tmp_path, name):
    path = tmp_path / name
    path.write_text(content := PEOPLE.write_csv() if name.endswith("csv") else PEOPLE.write_json())
    result = onefold.dedupe(path)
    for saved in (result.model, result.spec, onefold.Index.build(path)):
        with pytest.raises(onefold.OnefoldError, match="another extension"):
            saved.save(path)
    assert path.read_text() == content
    for _ in range(2):
        result.model.save(tmp_path / "model.json")


def test_a_cell_that_holds_rows_is_noted(tmp_path):
    path = tmp_path / "in.csv"
    path.write_text(
        'name,item,city\nAnn,"12 inch pipe,Dayton\nBob,valve,Reno\nCy,pipe 5",Tulsa\nDi,tap,Reno\n'
    )
    assert 'whole rows, starting at "12 inch pipe,Dayton"' in read_table(path).notes[0]
    path.write_text('name,street,city\nAnn,"Flat 1\n2 Elm Rd, Hill, East",York\nBob,3 Oak St,Reno\n')
    assert not read_table(path).notes


def test_a_link_without_a_common_field_says_so():
    orders = pl.DataFrame({"order_id": ["A1", "A2"], "total": ["5.00", "7.50"]})
    result = onefold.link(PEOPLE, orders)
    assert not result.summary.used
    assert "no field in common" in repr(result)
    assert "no field in common" not in repr(onefold.link(PEOPLE, PEOPLE))
