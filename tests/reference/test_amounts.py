from itertools import pairwise

import polars as pl
import pytest

from onefold import Index
from onefold.reference.tokens import tokenise

DRUGS = [
    "Warfarin 0.5 mg tablets",
    "Aspirin 75 mg tablets",
    "Ramipril 2.5 mg capsules",
    "Metformin 1,000 mg tablets",
    "Hydrocortisone 1% cream",
]


@pytest.fixture(scope="module")
def drugs():
    return Index.build(pl.DataFrame({"product": DRUGS}))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0.5 .5 0,50 (.5)", "0.5 0.5 0.5 0.5"),
        ("5.0mg 2.50mg 10.05 0,125", "5mg 2.5mg 10.05 0.125"),
        ("1,000 1,234,567.50", "1000 1234567.5"),
        ("1.2.3 4,5,6 No.5 7. 8, 9", "1 2 3 4 5 6 no 5 7 8 9"),
        ("2.5%w", "2.5 % w"),
        (".5", "0.5"),
    ],
)
def test_a_decimal_number_is_one_token(text, expected):
    tokens = tokenise([pl.Series([text])])
    assert [tokens.letters[a:b].tobytes().decode() for a, b in pairwise(tokens.starts)] == expected.split()


@pytest.mark.parametrize(
    "other",
    [
        "Warfarin 5 mg tablets",
        "Warfarin 5mg tablets",
        "Warfarin 5 tablets",
        "Warfarin 0.5 g tablets",
        "Ramipril 5 mg capsules",
        "Ramipril 25 mg capsules",
        "Ramipril 2 mg capsules",
        "Aspirin 750 mg tablets",
        "Aspirin 300 mg tablets",
        "Aspirin 75 mcg tablets",
        "Metformin 1 mg tablets",
        "Hydrocortisone 2% cream",
    ],
)
def test_another_dose_is_no_match(drugs, other):
    assert drugs.lookup({"product": other}, min_confidence=0.1) == []


@pytest.mark.parametrize(
    ("typed", "row"),
    [
        ("Warfarin .5mg tablets", 0),
        ("Warfarin tablets", 0),
        ("Asprin 75.0 mg tablets 28", 1),
        ("Ramipril 2,50 mg caps", 2),
        ("Metformin 1000mg tablets", 3),
        ("Hydrocortisone 1 % cream 15 g", 4),
    ],
)
def test_the_same_dose_matches_however_it_is_written(drugs, typed, row):
    assert [match.row["product"] for match in drugs.lookup({"product": typed})] == [DRUGS[row]]


def test_the_same_dose_in_another_unit_is_not_held_against_a_row(drugs):
    same, other = (
        drugs.lookup({"product": f"Warfarin {dose} mcg tablets"}, min_confidence=0)[0] for dose in (500, 600)
    )
    assert same.confidence > 10 * other.confidence
