from itertools import combinations

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from onefold.arrays import pack_pairs, unpack_pairs
from onefold.clustering import Constraints, Links, cluster
from onefold.clustering.merge import merge


def packed(*pairs):
    return np.sort(pack_pairs(*np.array(pairs, np.int32).reshape(-1, 2).T))


def groups(roots):
    return {frozenset(np.flatnonzero(roots == root).tolist()) for root in roots}


def clustered(weights, known, sides=None, **constraints):
    def weigh(pairs):
        return weights[unpack_pairs(pairs)]

    sides = np.zeros(len(weights), np.int64) if sides is None else np.array(sides)
    return groups(cluster(Links(known, weigh(known)), weigh, sides, Constraints(**constraints)).roots)


def two_entities(size):
    """Two entities, and one pair across them that looks better than any true pair."""
    truth = np.arange(2 * size) // size
    weights = np.where(truth[:, None] == truth, 6.0, -6.0)
    weights[size - 1, size] = 9
    return weights, packed(*((i, j) for i in range(2 * size) for j in (i + 1, i + 2) if j < 2 * size))


def test_one_bad_pair_chains_no_entities():
    for size in (4, 300):  # on both sides of the size up to which every pair is compared
        found = sorted(map(len, clustered(*two_entities(size))))
        assert sum(found[-2:]) >= 2 * size - 2
        assert found[-1] <= size + 1


def test_constraints_outweigh_any_evidence():
    weights = np.array([[0, 9, 9, -9], [0, 0, 8, -9], [0, 0, 0, -9], [0, 0, 0, 0.0]])
    every = packed(*combinations(range(4), 2))
    assert clustered(weights, every, apart=packed((1, 2)), together=packed((2, 3))) == {
        frozenset({0, 1}),
        frozenset({2, 3}),
    }


def test_two_rows_of_a_unique_source_never_meet():
    weights = np.array([[0, 5, 7], [0, 0, 9], [0, 0, 0.0]])
    assert clustered(weights, packed((0, 1), (0, 2)), sides=[0, 1, 1]) == {frozenset({0, 2}), frozenset({1})}


@settings(deadline=None, derandomize=True)
@given(st.integers(2, 9), st.integers(0, 10**6))
def test_merging_agrees_with_plain_average_linkage(count, seed):
    weights = np.random.default_rng(seed).normal(size=(count, count))
    weights += weights.T
    clusters = [[item] for item in range(count)]
    while len(clusters) > 1:
        mean, a, b = max((weights[np.ix_(a, b)].mean(), a, b) for a, b in combinations(clusters, 2))
        if mean <= 0:
            break
        clusters = [one for one in clusters if one not in (a, b)] + [a + b]
    left, right = unpack_pairs(packed(*combinations(range(count), 2)))
    merged = merge(
        left, right, weights[left, right], np.ones(count, np.int64), np.zeros(count, np.int64), -2.0
    )
    assert groups(merged.roots) == set(map(frozenset, clusters))
