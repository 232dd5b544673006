import re

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onefold.concepts import CONCEPTS
from onefold.concepts.spelling import PLACEHOLDERS, words


def elements(concept, *values):
    found = CONCEPTS[concept].elements(pl.Series(values, dtype=pl.String))
    return {name: series[0] for name, series in found.items() if series[0] is not None}


@pytest.mark.parametrize(
    ("concept", "spellings"),
    [
        ("birth_date", ["1984-02-17", "17/02/1984", "2/17/84", "17 Feb 1984", "February 17th, 1984"]),
        ("birth_date", ["1984-02-17", "19840217", "17.02.1984", "30729", "1984-02-17 00:00:00", "17-Feb-84"]),
        ("phone", ["+44 20 7946 0018", "020 7946 0018", "(020) 7946-0018 ext. 12", "2079460018.0"]),
        ("email", ["Ann.Lee@Example.org", " ann.lee+news@example.org", "Ann <ann.lee@example.org>"]),
        ("postcode", ["02134", "2134", "02134-1021", "2134.0"]),
        ("street", ["12 North Elm Street, Apt. 4", "12 N. ELM ST #4", "12\u00a0n elm st unit 4"]),
        ("street", ["Hauptstraße 5", "Hauptstr. 5", "Haupt Strasse 5"]),
        ("family_name", ["Muñoz", "MUNOZ", "Mun\u0303oz", "Ｍｕｎｏｚ "]),
        ("gender", ["F", "female", "Frau", "weiblich", "2"]),
        ("organisation", ["The Halden & Roe Co., Ltd.", "halden and roe limited"]),
        ("organisation", ["Natl. Univ. of Oslo", "National University Oslo"]),
        ("quantity", ["0.5 kg", "500g", "0,5kg"]),
        ("amount", ["$1,234.50", "1.234,50 €", "1234.5"]),
        ("url", ["https://www.example.org/", "EXAMPLE.org"]),
        ("title", ["Rivers: Volume II", "rivers vol. 2"]),
    ],
)
def test_spellings_of_one_value_become_equal(concept, spellings):
    cleaned = {elements(concept, spelling).get(concept) for spelling in spellings}
    assert len(cleaned) == 1
    assert None not in cleaned


@pytest.mark.parametrize(
    ("concept", "value"),
    [
        ("given_name", "N/A"),
        ("phone", "000-000-0000"),
        ("phone", "+1"),
        ("email", "none@example.com"),
        ("birth_date", "1900-01-01"),
        ("birth_date", "0000-00-00"),
        ("identifier", "1.23457E+15"),
        ("coordinates", "0.0, 0.0"),
        ("street", " - "),
    ],
)
def test_placeholders_are_missing(concept, value):
    assert elements(concept, value) == {}


def test_dates_that_read_one_way_decide_for_the_rest():
    assert elements("date", "03/04/1990", "12/25/1990") == {"date": "19900304"}
    assert elements("date", "03/04/1990", "25/12/1990") == {"date": "19900403"}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "Mrs Ada K. Lowell",
            {"given_name": "ada", "middle_name": "k", "family_name": "lowell", "gender": "f"},
        ),
        ("Lowell, Tom, Jr.", {"given_name": "tom", "family_name": "lowell", "suffix": "jr"}),
        ("Anna van der Berg", {"given_name": "anna", "family_name": "vanderberg"}),
        ("Dr. Eva Roth-Klein", {"given_name": "eva", "family_name": "rothklein"}),
        ("Mr Lowell", {"family_name": "lowell", "gender": "m"}),
        ("王小明", {"given_name": "小明", "family_name": "王"}),
    ],
)
def test_full_names_are_elementised(name, expected):
    assert elements("full_name", name) == expected


def test_a_whole_address_is_elementised():
    found = elements("address", "Flat 2, 18 Mill Road, Leeds, LS2 9JT")
    assert found == {"street": "2 18 mill rd", "city": "leeds", "postcode": "ls29jt"}


@settings(deadline=None, derandomize=True)
@given(st.lists(st.none() | st.text("aB1 '.\n-", max_size=12), max_size=5))
def test_words_agree_with_a_plain_version(values):
    def plainly(value):
        found = re.findall("[a-z0-9]+", (value or "").lower().replace("'", ""))
        text = " ".join(filter(None, ({"a": "long", "b": ""}.get(word, word) for word in found)))
        return None if text in PLACEHOLDERS else text

    assert words(pl.Series(values, dtype=pl.String), {"a": "long", "b": ""}).to_list() == [
        *map(plainly, values)
    ]


@settings(deadline=None, derandomize=True, max_examples=15)
@given(st.lists(st.text() | st.text("0129-/., :e"), min_size=1, max_size=30))
def test_no_text_breaks_a_cleaner(values):
    for concept in CONCEPTS.values():
        assert all(len(series) == len(values) for series in concept.elements(pl.Series(values)).values())
