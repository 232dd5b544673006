from pathlib import Path

import pytest

from onefold.errors import TableError
from onefold.tables.urls import as_database


@pytest.mark.parametrize("place", ["people.csv", "-", "C://data/a.csv", Path("sqlite/a.csv"), None])
def test_a_file_is_no_database(place):
    assert as_database(place) is None


def test_three_slashes_are_relative_and_four_absolute():
    assert as_database("sqlite:///data/a.db?table=t").file == Path("data/a.db")
    assert as_database("duckdb:////data/a%20b.db?table=t").file == Path("/data/a b.db")


def test_our_settings_are_parted_from_the_drivers():
    found = as_database(
        "postgresql+psycopg://ann:p%40ss@host:5/crm?query=SELECT 1 & 2, 'a:b@c'&sslmode=require"
    )
    assert (found.address, found.query) == ("ann@host:5/crm", "SELECT 1 & 2, 'a:b@c'")
    assert found.settings == {"password": "p@ss", "sslmode": "require"}


@pytest.mark.parametrize(
    "url, fix",
    [
        ("mysql://ann:secret@host/crm", "not supported"),
        (Path("postgresql://ann:secret@host/crm?table=t"), "as a string"),
        ("postgresql://host/crm?password=a&secret", "as %26"),
        ("postgresql://ann:secret@host/crm?table=t&query=SELECT 1", "Keep one"),
        ("sqlite:///a.db?tabel=t", 'Did you mean "table"'),
        ("sqlite:///a.db?table=t&replace=no", "replace=false"),
        ("sqlite://?table=t", "names no file"),
    ],
)
def test_a_bad_url_gets_its_fix_and_keeps_its_password(url, fix):
    with pytest.raises(TableError, match=fix) as caught:
        as_database(url)
    assert "secret" not in str(caught.value)
