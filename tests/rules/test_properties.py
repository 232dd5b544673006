"""Any text gives a plan or a clear error, and a plan does what the text says."""

from functools import cache
from itertools import product

import numpy as np
import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from onefold import Spec, SpecError
from onefold.cleaning import encode
from onefold.measures import MEASURES
from onefold.measures.scores import SCORES
from onefold.resolve.prepare import prepare
from onefold.rules import Rulebook, Terms, method_of
from onefold.rules.compiler import CONDITIONS, NUMBERS
from onefold.rules.extractors import EXTRACTORS
from onefold.tables import read_tables

ROWS = pl.DataFrame(
    {
        "x": ["ann", "anne", None, "bo", "ann", "cy"],
        "y": ["bo", None, "ann", "ann", "bo", "cy"],
        "n": ["1", "2", "5", None, "9", "2"],
        "born": ["1980-02-03", "1980-02-30", None, "1999", "3 Feb 1980", "?"],
        "empty": pl.Series([None] * 6, dtype=pl.String),
    }
)
PAIRS = list(product(range(len(ROWS)), repeat=2))
FUNCTIONS = [*CONDITIONS, *NUMBERS, *SCORES, *MEASURES, *EXTRACTORS, "raw", "level"]
NAMES = [side + name for side in ("", "a.", "b.") for name in ROWS.columns]
LEAVES = [*NAMES, "0", "2", ".5", "9" * 400, '""', '"same"', '"1980-01-01"', "'é'"]
OPERATORS = ["and", "or", "=", "!=", "<", ">=", "+", "-", "*", "/", ":"]


@cache
def terms():
    prepared = prepare(read_tables([ROWS]), Spec(), across=False, every_column=True)
    return Terms(encode(prepared.fields, prepared.sources, across=False, written=prepared.written))


def fires(text):
    spec = Spec(rules=text)
    method_of(spec)
    left, right = terms().records.of_row[np.array(PAIRS).T]
    return (Rulebook(spec, terms()).fired(left, right) >= 0).tolist()


def wider(inner):
    calls = st.builds(
        "{}({})".format, st.sampled_from(FUNCTIONS), st.lists(inner, min_size=1, max_size=3).map(", ".join)
    )
    joined = st.builds("{} {} {}".format, inner, st.sampled_from(OPERATORS), inner)
    return calls | joined | inner.map("({})".format) | inner.map("not {}".format)


WELL_FORMED = st.recursive(st.sampled_from(LEAVES), wider, max_leaves=5).map("match when {}".format)
WORDS = [*LEAVES, *OPERATORS, *"(),#\n`", "match", "never", "when", "otherwise", "no", "same"]


@settings(deadline=None, derandomize=True, max_examples=500)
@given(st.text() | WELL_FORMED | st.lists(st.sampled_from(WORDS)).map(" ".join))
def test_any_text_gives_a_plan_or_an_error_with_a_place(text):
    try:
        assert len(fires(text)) == len(PAIRS)
    except SpecError as error:
        assert str(error).startswith("The rules")


def on(first, second, test):
    return lambda a, b: None if None in (a[first], b[second]) else test(a[first], b[second])


def both(parts, settles):
    """Kleene's `and` if False `settles` it, and `or` if True does."""

    def meaning(a, b):
        values = [part(a, b) for _, part in parts]
        return settles if settles in values else None if None in values else not settles

    return "(" + (" or " if settles else " and ").join(text for text, _ in parts) + ")", meaning


def negated(part):
    return f"not {part[0]}", lambda a, b: None if (value := part[1](a, b)) is None else not value


KNOWN = [
    ("same(x)", on("x", "x", str.__eq__)),
    ("a.x = b.y", on("x", "y", str.__eq__)),
    ("a.y != b.y", on("y", "y", str.__ne__)),
    ("edits(a.x, b.y) <= 1", on("x", "y", lambda p, q: Levenshtein.distance(p, q) <= 1)),
    ("a.n - b.n > 2", on("n", "n", lambda p, q: int(p) - int(q) > 2)),
    ("missing(a.x)", lambda a, _: a["x"] is None),
]


@settings(deadline=None, derandomize=True)
@given(
    st.recursive(
        st.sampled_from(KNOWN),
        lambda inner: (
            inner.map(negated) | st.builds(both, st.lists(inner, min_size=2, max_size=3), st.booleans())
        ),
        max_leaves=8,
    )
)
def test_a_plan_agrees_with_three_valued_logic_in_both_directions(condition):
    (text, meaning), rows = condition, ROWS.to_dicts()
    assert fires(f"match when {text}") == [
        bool(meaning(rows[a], rows[b]) or meaning(rows[b], rows[a])) for a, b in PAIRS
    ]
