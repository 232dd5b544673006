"""Compare free text by its rare words and pieces of words."""

import numpy as np
import polars as pl

from onefold.arrays import Array
from onefold.measures.registry import (
    DIFFERENT,
    FIRST_LEVEL,
    Grader,
    Level,
    Measure,
    Vocabulary,
    first_true,
    register_measure,
)
from onefold.measures.tokens import Vectors, holders, rarity, token_space, tokenise, unit_vectors

OTHER_NUMBER = FIRST_LEVEL + 4
"""The level of texts that are alike but for a number that each has and the other lacks."""


def _number_bits(values: pl.Series) -> Array:
    """One bit for each number in a value, so that sets of numbers compare in one step."""
    bit = pl.lit(2, pl.UInt64).pow(pl.element().str.strip_chars_start("0").hash() % 64)
    bits = values.str.extract_all(r"\d+(?:p\d+)?").list.eval(bit).list.unique().list.sum()
    return bits.to_numpy()


def text_vectors(vocabulary: Vocabulary) -> Vectors:
    plain = tokenise(vocabulary, token_space(len(vocabulary.spelling[0])))
    weights = rarity(holders(plain, vocabulary.counts), vocabulary.counts.sum())[plain.tokens]
    return unit_vectors(plain.tokens, weights, plain.starts, plain.width)


def _prepare(vocabulary: Vocabulary) -> Grader:
    vectors = text_vectors(vocabulary)
    numbers = _number_bits(vocabulary.values)

    def grade(left: Array, right: Array) -> Array:
        cosine = vectors.cosines(left, right)
        a, b = numbers[left], numbers[right]
        clash = ((a & ~b) != 0) & ((b & ~a) != 0)
        floors = np.where(clash, 0, cosine) >= np.array([[0.85], [0.7], [0.55], [0.4]])
        return first_true(*floors, clash & (cosine >= 0.4), cosine >= 0.25, cosine >= 0.12)

    return grade


register_measure(
    Measure(
        name="text",
        summary="The share of rare words and three-letter pieces in common. Numbers tell texts apart.",
        levels=(
            Level("nearly the same", share=0.3, chance=5e-5, agrees=True),
            Level("very similar", share=0.3, chance=1e-4, agrees=True),
            Level("similar", share=0.2, chance=4e-4, agrees=True),
            Level("half the same", share=0.1, chance=1.5e-3),
            Level("similar, with another number", share=0.005, chance=2e-3),
            Level("partly the same", share=0.06, chance=8e-3),
            Level("little in common", share=0.03, chance=0.04),
            DIFFERENT,
        ),
        prepare=_prepare,
        example=("riverside depot 1", "riverside depot 2", "similar, with another number"),
    )
)
