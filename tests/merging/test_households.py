import polars as pl
import pytest

from onefold import SpecError
from onefold.merging import Merger

COLUMNS = {"first": "given_name", "last": "family_name", "street": "street", "zip": "postcode"}


def merger(*lines: str, ids: list[int] | None = None, **more: list) -> Merger:
    cells = [[cell or None for cell in line.split(",")] for line in lines]
    rows = pl.DataFrame(cells, list(COLUMNS), orient="row").hstack(pl.DataFrame(more))
    return Merger.of(rows, ids or list(range(len(lines))), spec={"columns": COLUMNS})


@pytest.mark.parametrize(
    ("other", "together"),
    [
        ("Bo,Day,124 OAK ST.,62701", True),
        ("Bo,Day,124 Oaks Street,62701", True),
        ("Bo,Lee,124 Oak St,", True),
        ("Bo,Lee,,62701", True),
        ("Bo,Lee,14 Oak St,62701", True),
        ("Bo,Day,,62701", False),
        ("Bo,Day,124 Oak Ct,62701", False),
        ("Bo,Lee,126 Oak St,62701", False),
        ("Bo,Lee,124 Oak St,10455", False),
    ],
)
def test_one_home_or_two(other: str, together: bool) -> None:
    assert merger("Ann,Lee,124 Oak Street,62701", other).households.tolist() == [1, 1 if together else 2]


def test_one_address_in_three_spellings() -> None:
    rows = pl.DataFrame(
        {
            "name": ["S. Ahad", "Shiekh Ahad", "Maj Ahed"],
            "address": [
                "440, Munir Road, Lahore",
                "No. 440, Munir Rd, Lahore",
                "House # 440, Munir Road, Lahore",
            ],
        }
    )
    assert Merger.of(rows, [1, 2, 3]).households.tolist() == [1, 1, 1]


def test_flats_are_not_one_home_even_through_a_row_without_a_number() -> None:
    flats = "Ann,Lee,4 Mill Rd Apt 1,62701", "Bo,Lee,4 Mill Rd Apt 2,62701", "Cy,Day,4 Mill Road #2,62701"
    homes = merger(*flats, "Di,Lee,4 Mill Rd,62701", "Ed,Fox,4 Mill Rd,62701").households.tolist()
    assert homes[:3] == [1, 2, 2]
    assert homes[4] == 3


def test_a_flat_number_in_a_second_line_counts() -> None:
    people = (f"{name},Lee,4 Mill Rd,62701" for name in ("Ann", "Bo", "Cy"))
    assert merger(*people, address_2=["Flat 1", "Flat 2", "Apt 2"]).households.tolist() == [1, 2, 2]


def test_a_building_without_flat_numbers_is_split_by_family() -> None:
    names = ["Lee", "Day", "Fox", "Grant", "Okafor", "Murphy", "Ito", "Novak", "Lee"]
    homes = merger(*(f"Ann,{name},1 Tower Rd,62701" for name in names)).households
    assert homes.tolist() == [1, 2, 3, 4, 5, 6, 7, 8, 1]


def test_someone_who_moved_lives_at_the_newest_address_only() -> None:
    lines = (
        "Bo,Lee,4 Mill Rd,62701",
        "Cy,Day,9 Elm St,10455",
        "Ann,Lee,4 Mill Rd,62701",
        "Ann,Lee,9 Elm St,10455",
    )
    updated = ["2020-01-01", "2020-01-01", "2020-01-01", "2023-01-01"]
    assert merger(*lines, ids=[1, 2, 3, 3], updated=updated).households.tolist() == [1, 2, 2]


@pytest.mark.parametrize(
    ("people", "addressee"),
    [
        (["Ann,Lee"], "Ann Lee"),
        (["Ann,Lee", "Bo,Lee"], "Ann and Bo Lee"),
        (["Ann,Lee", "Bo,Day", "Cy,Day"], "Ann Lee, Bo Day and Cy Day"),
        (["Ann,Lee", "Bo,Lee", "Cy,Lee", "Di,Lee"], "The Lee family"),
        (["Ann,Lee", "Bo,Lee", "Cy,Lee", "Di,Day"], "Ann Lee and household"),
        (["Ann,Lee", "Mr & Mrs B,Lee"], "Mr & Mrs B Lee"),
    ],
)
def test_the_addressee(people: list[str], addressee: str) -> None:
    mailing = merger(*(f"{person},4 Mill Rd,62701" for person in people)).mailing()
    assert mailing["addressee"].to_list() == [addressee]


def test_the_dead_are_not_addressed() -> None:
    people = (f"{name},Lee,4 Mill Rd,62701" for name in ("Ann", "Bo", "Mr & Mrs B"))
    mailing = merger(*people, deceased=["Y", "N", "N"]).mailing()
    assert mailing.select("entity", "addressee").rows() == [(1, "Bo Lee")]


def test_households_need_an_address() -> None:
    with pytest.raises(SpecError, match="street address"):
        Merger.of(pl.DataFrame({"name": ["Ann Lee"]}), [1]).households  # noqa: B018
