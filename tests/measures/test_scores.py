from functools import cache

import numpy as np
import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import OSA, JaroWinkler, Levenshtein

from onefold.measures import Vocabulary
from onefold.measures.scores import SCORES

WORDS = st.text("abcé王", max_size=8) | st.text("abc", min_size=60, max_size=80)


def score(name, a, b):
    scorer = SCORES[name].prepare(Vocabulary(pl.Series([a, b]), np.ones(2, np.int64)))
    return float(scorer(np.array([0], np.int32), np.array([1], np.int32))[0])


@pytest.mark.parametrize(
    ("a", "b", "lev", "osa", "ed"),
    [
        ("Muhammad Ehasn", "Muhammed Ahasn", 2, 2, 0.1429),
        ("81684854432", "18684854432", 2, 1, 0.1818),
        ("noma", "noman", 1, 1, 0.2),
        ("company", "corporation", 7, 7, 0.6364),
        ("beoing", "boeing", 2, 1, 0.3333),
        ("technology", "tchnlgy", 3, 3, 0.3),
        ("Muhammad Ehasn", "Muha mmed Ahasn", 3, 3, 0.2),
        ("", "", 0, 0, 0),
    ],
)
def test_published_distances(a, b, lev, osa, ed):
    assert (score("edits", a, b), score("typos", a, b)) == (lev, osa)
    assert 1 - score("edit_similarity", a, b) == pytest.approx(ed, abs=5e-5)


def test_a_touching_key_costs_half():
    assert (score("typewriter", "noman", "nomam"), score("typewriter", "noman", "nomaq")) == (0.5, 1)
    assert (score("typewriter", "tip", "zip"), score("typewriter_qwertz", "tip", "zip")) == (1, 0.5)


@settings(deadline=None)
@given(WORDS, WORDS)
@example("x" + "ab" * 40 + "y", "z" + "ba" * 41 + "w")
def test_distances_agree_with_rapidfuzz(a, b):
    assert score("edits", a, b) == Levenshtein.distance(a, b)
    assert score("typos", a, b) == OSA.distance(a, b)
    if a or b:
        assert score("jaro_winkler", a, b) == pytest.approx(JaroWinkler.similarity(a, b))


@settings(deadline=None)
@given(st.text("asp", max_size=6), st.text("asp", max_size=6))
def test_typewriter_agrees_with_its_definition(a, b):
    @cache
    def cost(i, j):
        if not i or not j:
            return i + j
        keys = {a[i - 1], b[j - 1]}
        replaced = 0 if len(keys) == 1 else 0.5 if keys == {"a", "s"} else 1
        return min(cost(i - 1, j) + 1, cost(i, j - 1) + 1, cost(i - 1, j - 1) + replaced)

    assert score("typewriter", a, b) == cost(len(a), len(b))


def test_words_numbers_and_points():
    assert score("tokens", "red fox red", "fox") == 0.5
    assert score("tokens", "--", "fox") == 0
    assert score("cosine", "red fox", "fox red") > score("cosine", "red fox", "red hen") > 0
    assert score("closeness", "100 g", "80 g") == pytest.approx(0.8)
    assert score("km_apart", "52.0 4.0", "53.0 4.0") == pytest.approx(111.2, abs=0.1)
