import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from onefold.arrays import spelled
from onefold.measures import MEASURES, Vocabulary
from onefold.measures.edits import edits

quick = settings(deadline=None, derandomize=True, max_examples=150)


def level(measure, a, b):
    grade = MEASURES[measure].prepare(Vocabulary(pl.Series([a, b]), np.ones(2, np.int64)))
    there, back = grade(np.array([0, 1], np.int32), np.array([1, 0], np.int32))
    assert there == back
    return MEASURES[measure].levels[there].name


def distance(a, b):
    letters, starts = spelled(pl.Series([a, b]))
    masks = np.zeros(256, np.uint64)
    found = edits(letters, starts[0], starts[1], starts[1], starts[2], masks)
    assert not masks.any()
    return found


@quick
@given(st.text("abc", max_size=64), st.text("abc", max_size=90))
def test_edits_agree_with_rapidfuzz(a, b):
    assert distance(a, b) == OSA.distance(a, b)


@quick
@given(st.text("ab", min_size=66, max_size=90), st.text("ab", min_size=66, max_size=90))
def test_long_strings_are_never_taken_for_closer_than_they_are(a, b):
    assert distance(a, b) >= OSA.distance(a, b)


@pytest.mark.parametrize("name", [name for name, measure in MEASURES.items() if measure.example])
def test_each_measure_gives_its_example(name):
    a, b, expected = MEASURES[name].example
    assert level(name, a, b) == expected


@pytest.mark.parametrize(
    ("measure", "a", "b", "expected"),
    [
        ("name", "j", "julia", "initial"),
        ("name", "k", "julia", "different"),
        ("name", "vega", "ortiz vega", "shortened"),
        ("name", "李", "li", "nickname"),
        ("name", "王", "李", "different"),
        ("code", "5550142", "2125550142", "shortened"),
        ("code", "5550142", "8813907", "different"),
        ("email", "ann.lee@example.org", "ann.lee@exmaple.org", "one slip"),
        ("street", "4 mill dr", "4 mill dr 35", "same but for spelling"),
        ("street", "12a elm st", "12b elm st", "other flat"),
        ("street", "elm st", "12 elm st", "number left out"),
        ("street", "12 elm st", "408 elm st", "other number"),
        ("street", "12 elm st", "12 harbour rd", "different"),
        ("street", "12 elm st", "po box 12", "one is a post box"),
        ("date", "19840302", "19840203", "one slip"),
        ("date", "19840000", "19840203", "same year"),
        ("date", "19850000~", "19840203", "same year"),
        ("date", "19551130", "19840203", "a generation apart"),
        ("amount", "100 g", "100 ml", "different"),
        ("text", "acme steel works", "zenith paper", "different"),
    ],
)
def test_levels(measure, a, b, expected):
    assert level(measure, a, b) == expected


@quick
@given(st.sampled_from(sorted(MEASURES)), st.text("ab1 @王", min_size=1), st.text("ab1 @王", min_size=1))
def test_any_two_values_have_one_level_either_way_round(measure, a, b):
    assert level(measure, a, b + "2")
