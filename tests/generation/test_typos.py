import numpy as np
import polars as pl
import pytest
from rapidfuzz.distance import OSA

from onefold.generation.dice import Dice
from onefold.generation.typos import mistype


@pytest.mark.parametrize(("keep_length", "lengths"), [(False, {5, 6, 7}), (True, {6})])
def test_a_slip_is_one_edit(keep_length: bool, lengths: set[int]) -> None:
    values = pl.Series(["Müller"] * 500)
    slipped = mistype(values, Dice(np.random.default_rng(0), 500), 1, keep_length=keep_length)
    assert max(OSA.distance("Müller", value) for value in slipped) == 1
    assert set(slipped.str.len_chars()) == lengths
    assert set(values) == {"Müller"}


def test_blanks_and_initials_are_spared() -> None:
    values = pl.Series([None, "J.", "J"])
    assert mistype(values, Dice(np.random.default_rng(0), 3), 1).equals(values)
