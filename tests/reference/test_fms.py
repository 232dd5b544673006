import math
import random

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from onefold import Index
from onefold.reference.fms import levenshtein
from onefold.reference.tokens import frozen


def scanner(reference, **choices):
    return Index.build(reference, on=reference.columns, spec={"lookup": {"search": "scan", **choices}})


def similarities(index, *cells):
    matches = index.lookup(dict(zip(index.columns, cells, strict=True)), top=len(index), min_confidence=0)
    return {match.row["name"]: match.similarity for match in matches}


@pytest.mark.parametrize(
    ("typed", "true", "choices", "expected"),
    [
        ("Beoing Corporation", "Boeing Company", {}, 0.8061),
        ("Beoing Corporation", "Boeing Company", {"weights": {"name": 2}}, 0.7229),
        ("Boeing", "Boeing Company", {}, 0.8750),
        ("Boeing Company", "Boeing", {}, 0.8000),
        ("Boeing", "Boeing Company", {"insertion": 1}, 0.7500),
        ("Company Boeing", "Boeing Company", {}, 0.7143),
        ("Company Boeing", "Boeing Company", {"transposition": "mean"}, 0.8000),
        ("Company Boeing", "Boeing Company", {"transposition": 0.25}, 0.9500),
    ],
)
def test_published_vectors_with_unit_weights(boeing, typed, true, choices, expected):
    # In a table of one row every token weighs nothing, so unit weights apply.
    index = scanner(boeing.head(1).with_columns(name=pl.lit(true)), **choices)
    assert similarities(index, typed, "Seattle", "WA", "98004") == {true: expected}


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (("Beoing Company", "Seattle", "WA", "98004"), [0.8889, 0.5545, 0.4667]),
        (("Beoing Co.", "Seattle", "WA", "98004"), [0.6508, 0.4939, 0.3333]),
        (("Boeing Corporation", "Seattle", "WA", "98004"), [0.7879, 0.7667, 0.4485]),
        (("Company Beoing", "Seattle", None, "98014"), [0.4333, 0.4892, 0.4667]),
    ],
)
def test_published_vectors_with_idf_weights(boeing, cells, expected):
    assert similarities(scanner(boeing), *cells) == dict(zip(boeing["name"], expected, strict=True))


def test_top_k_above_a_minimum(boeing):
    row = {"name": "Beoing Company", "city": "Seattle", "state": "WA", "zip": "98004"}
    matches = scanner(boeing).lookup(row, top=3, min_similarity=0.5, min_confidence=0)
    assert [match.row["name"] for match in matches] == ["Boeing Company", "Bon Corporation"]


@settings(deadline=None)
@given(st.text("abc", min_size=1, max_size=64), st.text("abc", max_size=70))
def test_levenshtein_agrees_with_rapidfuzz(a, b):
    ours, theirs = (frozen(np.frombuffer(text.encode(), np.uint8)) for text in (a, b))
    assert levenshtein(ours, 0, len(a), theirs, 0, len(b), np.zeros(256, np.uint64)) == Levenshtein.distance(
        a, b
    )


def slow_fms(ours, theirs, weight, swap):
    def replace(a, b):
        return Levenshtein.normalized_distance(a, b) * weight(a)

    def cost(u, v):
        options = [cost(u[:-1], v) + weight(u[-1])] if u else []
        options += [cost(u, v[:-1]) + 0.5 * weight(v[-1])] if v else []
        options += [cost(u[:-1], v[:-1]) + replace(u[-1], v[-1])] if u and v else []
        if len(u) > 1 < len(v):
            crossed = replace(u[-2], v[-1]) + replace(u[-1], v[-2])
            options.append(cost(u[:-2], v[:-2]) + swap(weight(u[-2]), weight(u[-1])) + crossed)
        return min(options, default=0)

    return 1 - min(cost(ours, theirs) / sum(map(weight, ours)), 1)


@pytest.mark.parametrize(("rule", "swap"), [("min", min), ("max", max), ("mean", lambda a, b: (a + b) / 2)])
def test_fms_agrees_with_its_definition(rule, swap):
    dice = random.Random(0)
    words = ["".join(dice.choices("abc", k=4)) for _ in range(14)]
    rows = [dice.choices(words[:10], k=dice.randint(1, 4)) for _ in range(20)]
    known = {w: math.log(len(rows) / sum(w in row for row in rows)) for row in rows for w in row}
    index = scanner(pl.DataFrame({"name": [" ".join(row) for row in rows]}), transposition=rule)
    for _ in range(15):
        typed = dice.choices(words, k=dice.randint(1, 4))
        found = similarities(index, " ".join(typed))
        for row in rows:
            expected = slow_fms(typed, row, lambda w: known.get(w, np.mean([*known.values()])), swap)
            assert found[" ".join(row)] == pytest.approx(expected, abs=1e-4)
