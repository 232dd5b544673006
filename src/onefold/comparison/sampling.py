"""Draw pairs of records to learn from, with known chances, so that they can stand for all pairs."""

from dataclasses import dataclass

import numpy as np

from onefold.arrays import Array, grouped, is_among, pack_pairs, sorted_distinct, unpack_pairs
from onefold.cleaning import Records
from onefold.comparison.levels import Comparer
from onefold.kernel import in_parallel

RANDOM_DRAWS = 30_000
EQUAL_DRAWS = 30_000
"""Shared out among the fields."""
CANDIDATE_DRAWS = 60_000


@dataclass(frozen=True)
class Sample:
    pairs: Array
    levels: Array
    equal: Array
    """`equal[pair, field]`: whether the two codes are the same."""
    weights: Array
    """How many of all the pairs each one stands for."""
    candidate_weight: float
    """The most that a candidate stands for."""


class Sampler:
    """Random pairs show what strangers are like, but hardly ever agree in anything rare.

    So pairs that are equal in one field, and candidates, are drawn too, and each pair is weighted
    by the inverse of its chance to be drawn in any of these ways.
    """

    def __init__(self, comparer: Comparer) -> None:
        self._comparer = comparer
        records = comparer.records
        draws = EQUAL_DRAWS // max(len(records.fields), 1)
        anything = np.zeros(len(records), np.int32)
        jobs = [(anything, 1, RANDOM_DRAWS)]
        jobs += [(records.codes[:, f], len(field.counts), draws) for f, field in enumerate(records.fields)]
        drawn = in_parallel(lambda job: _draw_equal(records, *job), jobs)
        self._drawn = sorted_distinct(np.concatenate([pairs for pairs, _ in drawn]))
        self._log_missed = np.array([log_missed for _, log_missed in drawn])

    def sample(self, candidates: Array | None = None) -> Sample:
        """The drawn pairs, and some of the sorted `candidates`."""
        pairs, rate = self._drawn, 0.0
        if candidates is not None and len(candidates):
            step = -(-len(candidates) // CANDIDATE_DRAWS)
            pairs, rate = sorted_distinct(np.concatenate([pairs, candidates[::step]])), 1 / step
        left, right = unpack_pairs(pairs)
        codes = self._comparer.records.codes
        a = codes[left]
        equal = (a == codes[right]) & (a >= 0)
        missed = np.exp(self._log_missed[0] + np.einsum("pf,f->p", equal, self._log_missed[1:]))
        if candidates is not None:
            missed *= 1 - rate * is_among(pairs, candidates)
        return Sample(pairs, self._comparer.levels(left, right), equal, 1 / (1 - missed), 1 / (rate or 1))


def _draw_equal(records: Records, codes: Array, size: int, draws: int) -> tuple[Array, float]:
    """Draw evenly from the pairs with equal codes. Also gives the log chance that one is missed."""
    members, starts = grouped(codes, size)
    counts = np.diff(starts)
    shared = np.flatnonzero(counts > 1)
    if not len(shared):
        return np.empty(0, np.int64), 0.0
    ends = np.cumsum(counts[shared] * (counts[shared] - 1))
    pair_count = int(ends[-1]) // 2
    draws = min(draws, 8 * pair_count)
    random = np.random.default_rng(size)
    values = shared[np.searchsorted(ends, np.sort(random.integers(ends[-1], size=draws)), side="right")]
    first = random.integers(counts[values])
    second = (first + 1 + random.integers(counts[values] - 1)) % counts[values]
    left, right = members[starts[values] + first], members[starts[values] + second]
    return pack_pairs(left, right)[records.comparable(left, right)], -draws / pair_count
