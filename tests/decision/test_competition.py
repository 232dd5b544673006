import numpy as np
import pytest

from onefold.arrays import pack_pairs
from onefold.decision import Model, compete
from onefold.errors import SpecError

SOURCES = np.array([0, 0, 1, 1], np.int32)
BOTH = np.array([True, True])


def competed(odds, unique=BOTH):
    pairs = pack_pairs(*np.array(list(odds), np.int32).T)
    return np.exp(compete(pairs, np.log(list(odds.values())), SOURCES, unique))


def test_rivals_share_the_odds():
    assert competed({(0, 2): 90.0, (0, 3): 9.0}) == pytest.approx([90 / 10, 9 / 91])


def test_a_rival_that_is_wanted_elsewhere_hardly_counts():
    assert competed({(0, 2): 50.0, (0, 3): 60.0, (1, 3): 1e5})[0] > 45


def test_rows_of_a_source_with_duplicates_do_not_compete():
    assert competed({(0, 2): 90.0, (0, 3): 9.0}, np.array([True, False])) == pytest.approx([90, 9])


@pytest.mark.parametrize(
    ("text", "fix"),
    [("{", "--save-model"), ('{"version": 1}', "--save-model"), ('{"version": 99}', "Upgrade")],
)
def test_a_file_that_is_no_model_gets_a_clear_error(text, fix):
    with pytest.raises(SpecError, match=fix):
        Model.from_json(text)
