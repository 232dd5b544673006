import polars as pl
import pytest

from onefold import Index, lookup

COLUMNS = ["first", "last", "dob", "gender", "ssn", "email", "address", "city"]
PEOPLE = pl.DataFrame(
    [
        ("John", "Smith", "1950-01-02", "M", "523-11-8702", "js@elm.org", "12 Oak St", "Dayton"),
        ("Mary", "Jones", "1961-03-04", "F", "610-47-3391", "mj@bay.org", "4 Elm Rd", "Boston"),
        ("Robert", "Khan Sr", "1971-05-06", "M", "148-92-5560", "rk@hill.org", "9 Bay St", "Reno"),
    ],
    COLUMNS,
    orient="row",
)
HOME = {"last": "Smith", "address": "12 Oak St", "city": "Dayton"}
KHANS = {"address": "9 Bay St", "city": "Reno"}


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    path = tmp_path_factory.mktemp("traits") / "people.index"
    Index.build(PEOPLE).save(path)
    return Index.open(path)


@pytest.mark.parametrize(
    "relative",
    [
        {**HOME, "first": "Jane", "dob": "1953-11-22"},
        {**HOME, "first": "John", "dob": "1982-09-17", "gender": "male"},
        {**HOME, "first": "John", "dob": "1982-01-03"},
        {**HOME, "first": "John", "dob": "1982"},
        {**HOME, "first": "Peter", "dob": "1950-01-02"},
        {**HOME, "first": "Jane"},
        {**HOME, "first": "J", "gender": "female"},
        {**HOME, "first": "J", "ssn": "907-65-4128"},
        {**KHANS, "first": "Robert", "last": "Khan Jr."},
    ],
)
def test_a_relative_is_ranked_but_not_matched(people, relative):
    (nearest,) = people.lookup(relative, min_confidence=0)
    assert nearest.row["address"] == relative["address"]
    assert nearest.confidence < 0.5


@pytest.mark.parametrize(
    "same",
    [
        {**HOME, "first": "Jhon", "dob": "1950-01-03"},
        {**HOME, "first": "J.", "dob": "1950-02-01"},
        {**HOME, "first": "John", "dob": "1950"},
        {**HOME, "first": None, "dob": "1950-01-02"},
        {**HOME, "first": "Mr", "dob": "1950-01-02"},
        {**HOME, "first": "Smith", "last": "John"},
        {**HOME, "first": "John", "email": "other@mail.net"},
        {**HOME, "first": "John", "dob": "1950-01-02", "gender": "F"},
        {**HOME, "first": "Skip", "dob": "1950-01-02", "ssn": "523118702"},
        {**KHANS, "first": "Bob", "last": "Khan Senior", "dob": "1971-05-06"},
    ],
)
def test_slips_gaps_and_one_outvoted_trait_still_match(people, same):
    assert [match.row["address"] for match in people.lookup(same)] == [same["address"]]


@pytest.mark.parametrize("written", ["Mr {first} {last}", "{last}, Mr {first}"])
@pytest.mark.parametrize("measure", ["blend", "fms"])
def test_traits_are_read_from_a_whole_name(written, measure):
    master = PEOPLE.select("address", "city").with_columns(
        full_name=pl.Series(written.format(**row) for row in PEOPLE.to_dicts())
    )
    names = ["Jane Smith", "Smith, Jane", "Mrs J Smith", "J Smith", "Dr John A Smith"]
    rows = pl.DataFrame({"full_name": names, "address": "12 Oak St", "city": "Dayton"})
    found = lookup(master, rows, spec={"lookup": {"measure": measure}})
    assert found["confidence"].is_not_null().to_list() == [False, False, False, True, True]


def test_a_relative_is_not_corrected_into_the_master_row():
    rows = pl.DataFrame([{**HOME, "first": "Jane", "dob": "1953-11-22"}])
    found = lookup(PEOPLE, rows, correct=True)
    assert found[rows.columns].equals(rows)
    assert found["changes"].to_list() == [None]


@pytest.mark.parametrize(
    ("column", "master", "near", "far"), [("birth_year", 1950, 1951, 1982), ("age", 69, 70, 31)]
)
def test_years_tell_generations_apart(column, master, near, far):
    table = PEOPLE.select("first", *HOME).with_columns(pl.Series(column, [master, master - 9, master - 20]))
    rows = pl.DataFrame({**HOME, "first": "John", column: [near, far]})
    assert lookup(table, rows)["match_first"].to_list() == ["John", None]


def test_a_birth_date_in_three_columns_may_have_a_mistyped_year():
    born = {"birth_year": [1950, 1961, 1971], "birth_month": [1, 11, 1], "birth_day": [22, 14, 26]}
    table = PEOPLE.select("first", *HOME).hstack(pl.DataFrame(born))
    typed = {"birth_year": [1980, 1980], "birth_month": [1, 1], "birth_day": [22, 9]}
    rows = pl.DataFrame({**HOME, "first": "John", **typed})
    assert lookup(table, rows)["match_first"].to_list() == ["John", None]
