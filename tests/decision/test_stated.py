import numpy as np
import polars as pl
import pytest

import onefold
from onefold.decision.stated import BAND, FACTORS, outcomes_of
from onefold.rules import OUTCOMES

ROWS = pl.DataFrame(
    {
        "surname": ["abcdefghij", "abcdefgxyz", "abcdefghij", "qrstuvwxyz"],
        "city": ["Leeds", "Leeds", None, "Perth"],
    }
)


def log(table, **decision):
    pairs = onefold.dedupe(table, spec={"decision": {"log": "all", **decision}}).pairs
    return {(int(row["key_a"]), int(row["key_b"])): row for row in pairs.to_dicts()}


@pytest.mark.parametrize(
    ("certainty", "similarity", "outcome"),
    [
        (0.95, 0.75, "match"),
        (0.95, 0.70, "maybe"),
        (0.95, 0.60, "no match"),
        (0.70, 0.90, "maybe"),
        (0.70, 0.95, "match"),
    ],
)
def test_published_outcomes(certainty, similarity, outcome):
    threshold = next(factor.threshold for factor in FACTORS if factor.certainty == certainty)
    assert OUTCOMES[outcomes_of(np.array([similarity]), np.array([threshold]), BAND)[0]] == outcome


def test_weighted_mean_of_the_fields_present_in_both():
    found = log(ROWS, method="similarity", weights={"surname": 2, "city": 1}, threshold=0.8)
    assert [(found[pair]["score"], found[pair]["outcome"]) for pair in ((1, 2), (1, 3), (2, 3), (1, 4))] == [
        (0.8, "match"),
        (1.0, "match"),
        (0.7, "maybe"),
        (0.0667, "no match"),
    ]
    assert (found[1, 2]["similarity_surname"], found[1, 3]["similarity_city"]) == (0.7, None)


def test_the_factor_follows_the_attributes_that_both_rows_fill():
    table = onefold.generate(40, seed=1).select(
        surname=pl.format("name{}", pl.int_range(40) // 2),
        email=pl.when(pl.int_range(40) > 3).then(pl.format("m{}@example.org", pl.int_range(40) // 2)),
        phone=pl.when(pl.int_range(40).is_between(2, 20)).then(
            pl.format("555 010 1{}99", pl.int_range(40) // 2)
        ),
    )
    found = log(table, method="certainty", key="surname")
    facts = [
        [found[pair][name] for name in ("certainty", "threshold", "outcome")]
        for pair in ((5, 6), (3, 4), (1, 2))
    ]
    assert facts == [[0.95, 0.75, "match"], [0.8, 0.9, "match"], [None, None, "no match"]]
    assert found[5, 6]["match_probability"] == 0.95
    own = [{"key": ["TS"], "other": ["D"], "certainty": 0.6, "threshold": 0.5}]
    assert log(table, method="certainty", key="surname", factors=own)[3, 4]["certainty"] == 0.6


@pytest.mark.parametrize(
    ("decision", "fix"),
    [
        ({"weights": {"city": 1}}, "use the method similarity or certainty"),
        ({"method": "similarity", "threshold": 85}, "from 0 to 1"),
        ({"method": "similarity", "weights": {"cty": 1}}, 'Did you mean "city"'),
        ({"method": "similarity", "weights": {"city": 0}}, "above 0"),
        ({"method": "certainty", "weights": {"city": 1}}, "No certainty factor fits"),
        ({"method": "rules"}, "Add a `match` rule"),
    ],
)
def test_a_bad_decision_is_explained(decision, fix):
    with pytest.raises(onefold.SpecError, match=fix):
        log(ROWS, **decision)
