"""Where a source is free of duplicates, its rows compete for each row of another."""

import numpy as np

from onefold.arrays import Array, unpack_pairs

ROUNDS = 15
IN_THE_RUNNING = -5.0


def leftover_bonus(matched: Array) -> float:
    """The log odds that a pair gains because, of each source, this share of rows is `matched`.

    Where nearly every row has its partner, two rows without one probably belong together.
    """
    return -2 * float(np.log(1 - np.minimum(matched, 0.93)).mean())


def compete(pairs: Array, log_odds: Array, sources: Array, unique: Array) -> Array:
    """The log odds of each pair, given that a row matches at most one row of each `unique` source.

    Belief propagation on the matching: a rival counts only as far as it is not wanted elsewhere.
    """
    running = np.flatnonzero(log_odds > IN_THE_RUNNING)
    if not unique.any() or not len(running):
        return log_odds
    ends = unpack_pairs(pairs[running])
    # Very high odds are drawn together, keeping their order, so that sums keep their precision.
    high = log_odds[running].astype(np.float64)
    odds = np.exp(np.minimum(high, 14 + 4 * np.log1p(np.maximum(high - 14, 0) / 4)))
    contests, contested = [], []
    for chooser, chosen in (ends, ends[::-1]):
        contests.append(
            np.unique(chooser.astype(np.int64) * len(unique) + sources[chosen], return_inverse=True)[1]
        )
        contested.append(unique[sources[chosen]])
    free = [np.ones(len(running)), np.ones(len(running))]
    for turn in range(2 * ROUNDS):
        side = turn % 2
        bids = odds * free[1 - side] * contested[side]
        free[side] = 1 / (1 + np.maximum(np.bincount(contests[side], bids)[contests[side]] - bids, 0))
    competed = log_odds.copy()
    competed[running] = np.log(odds * free[0] * free[1])
    return competed


def rivals(pairs: Array, log_odds: Array, sources: Array) -> tuple[Array, Array]:
    """For each record and each source in which it has likely matches: the best, and the next or -1."""
    likely = log_odds > 0
    left, right = unpack_pairs(pairs[likely])
    chooser, chosen = np.append(left, right), np.append(right, left)
    contest = chooser.astype(np.int64) * (int(sources.max()) + 1) + sources[chosen]
    order = np.lexsort((-np.tile(log_odds[likely], 2), contest))
    contest, chosen = np.append(contest[order], -1), np.append(chosen[order], np.int32(-1))
    firsts = np.flatnonzero(np.diff(contest, prepend=-1)[:-1])
    return chosen[firsts], np.where(contest[firsts + 1] == contest[firsts], chosen[firsts + 1], np.int32(-1))
