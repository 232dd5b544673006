"""Make a measure from a user's own Python function."""

from collections.abc import Callable

import numpy as np

from onefold.arrays import Array, pack_pairs, unpack_pairs
from onefold.measures.registry import (
    DIFFERENT,
    Grader,
    Level,
    Measure,
    Vocabulary,
    first_true,
    register_measure,
)
from onefold.measures.scores import SCORES, Score, Scorer


def register_similarity(name: str, similarity: Callable[[str, str], float], *, summary: str = "") -> Measure:
    """Register a function from two unequal cleaned values to a similarity between 0 and 1.

    It is called once for each distinct pair of values in a batch, so it suits small and middling tables.
    """

    def scorer(vocabulary: Vocabulary) -> Scorer:
        values = vocabulary.values.to_list()

        def score(left: Array, right: Array) -> Array:
            pairs, back = np.unique(pack_pairs(left, right), return_inverse=True)
            found = np.array(
                [similarity(values[a], values[b]) for a, b in zip(*unpack_pairs(pairs), strict=True)]
            )
            return found[back]

        return score

    def prepare(vocabulary: Vocabulary) -> Grader:
        score = scorer(vocabulary)
        return lambda left, right: first_true(*(score(left, right) >= np.array([[0.9], [0.75], [0.5]])))

    SCORES[name] = Score(scorer, is_similarity=True, cost=100)

    levels = (
        Level("0.9 or more", share=0.6, times_exact=1, agrees=True),
        Level("0.75 or more", share=0.3, chance=0.002, agrees=True),
        Level("0.5 or more", share=0.1, chance=0.03),
        DIFFERENT,
    )
    return register_measure(Measure(name, summary or "A similarity function of your own.", levels, prepare))
