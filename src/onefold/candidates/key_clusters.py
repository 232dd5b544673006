"""Cluster keys by edit distance, single link, without comparing all with all.

If two keys are within t edits, deleting t letters from the start of each, both cut or padded to one
length, can make them equal. So only keys that share such a remnant are compared.
"""

from collections.abc import Callable
from itertools import combinations, groupby
from math import comb

import numpy as np
import polars as pl

from onefold.arrays import Array, pack_pairs, sorted_distinct, unpack_pairs
from onefold.candidates.sweeps import Sweep
from onefold.clustering import components
from onefold.kernel import in_parallel, kernel
from onefold.measures import Vocabulary
from onefold.measures.scores import edit_counter

MOST_REMNANTS = 300
LONGEST_START = 48
BATCH_REMNANTS = 500_000
HEAD = 2
"""Equal remnants begin alike, so they are sorted in small lots by so many first letters."""


def cluster_keys(keys: pl.Series, edits: int, spend: Callable[[int], None]) -> Array:
    """For each of the distinct `keys`, the first key of its cluster. `spend` is told of comparisons.

    >>> cluster_keys(pl.Series(["ann", "bob", "anne", "annex"]), 1, lambda pairs: None).tolist()
    [0, 1, 0, 0]
    """
    if not edits or len(keys) < 2:
        return np.arange(len(keys), dtype=np.int32)
    vocabulary = Vocabulary(keys, np.ones(len(keys), np.int64))
    letters, starts = vocabulary.characters
    lengths = np.diff(starts)
    affordable = max(n for n in range(edits + HEAD, LONGEST_START) if comb(n, edits) <= MOST_REMNANTS)
    width = max(min(affordable, int(np.quantile(lengths, 0.9))), edits + HEAD)

    def head(deleted: tuple[int, ...]) -> tuple[int, ...]:
        return tuple([place for place in range(width) if place not in deleted][:HEAD])

    ways = [
        (at, list(group)) for at, group in groupby(sorted(combinations(range(width), edits), key=head), head)
    ]
    cuts = np.array([deleted for _, group in ways for deleted in group], np.int64)
    cut_starts = np.cumsum([0, *(len(group) for _, group in ways)])
    first = [
        np.where(at < lengths, letters.take(starts[:-1] + at, mode="clip"), 0) for at in range(edits + HEAD)
    ]
    heads = np.concatenate([(first[i] * 251 + first[j]).astype(np.uint16) for (i, j), _ in ways])
    entries = np.argsort(heads, kind="stable")
    sizes = np.repeat(np.diff(cut_starts), len(keys))
    totals, ends = np.cumsum(np.bincount(heads, sizes)), np.cumsum(np.bincount(heads))
    bounds = np.unique(
        [0, *ends[np.searchsorted(totals, np.arange(0, totals[-1], BATCH_REMNANTS))], len(heads)]
    )
    weights = np.random.default_rng(0).integers(1 << 63, size=width, dtype=np.uint64) * np.uint64(
        2
    ) + np.uint64(1)
    bits, count = len(keys).bit_length(), edit_counter(vocabulary)

    def link(part: slice) -> Array:
        way, key = np.divmod(entries[part], len(keys))
        out, sums = (
            np.empty(sizes[entries[part]].sum(), np.uint64),
            np.zeros((edits + 1, width + 1), np.uint64),
        )
        _remnants(letters, starts, cuts, cut_starts, weights, way, key, np.uint64(bits), sums, out)
        out.sort()
        out = out[: _shared(out, np.uint64(bits))].view(np.int64)
        sweep = Sweep.within(out & ((1 << bits) - 1), out >> bits)
        spend(sweep.pair_count)
        found = [np.empty(0, np.int64)]
        for pairs in sweep.all_pairs():
            packed = sorted_distinct(pack_pairs(*pairs))
            found.append(packed[count(*unpack_pairs(packed)) <= edits])
        return np.concatenate(found)

    links = np.concatenate(in_parallel(link, map(slice, bounds[:-1], bounds[1:])))
    return components(*unpack_pairs(links), len(keys))


@kernel
def _remnants(
    letters: Array,
    starts: Array,
    cuts: Array,
    cut_starts: Array,
    weights: Array,
    ways: Array,
    keys: Array,
    bits: np.uint64,
    sums: Array,
    out: Array,
) -> None:
    """Hash each remnant, with its key in the low `bits`. `sums[d]` adds up letters that moved d places."""
    count, width, edits = 0, len(weights), len(sums) - 1
    for entry in range(len(keys)):
        start, end = starts[keys[entry]], starts[keys[entry] + 1]
        for moved in range(edits + 1):
            for i in range(moved, width):
                letter = np.uint64(letters[start + i]) if start + i < end else np.uint64(0)
                sums[moved, i + 1] = sums[moved, i] + letter * weights[i - moved]
        for cut in range(cut_starts[ways[entry]], cut_starts[ways[entry] + 1]):
            total = sums[edits, width]
            for moved in range(edits):
                total += sums[moved, cuts[cut, moved]] - sums[moved + 1, cuts[cut, moved] + 1]
            out[count] = total >> bits << bits | np.uint64(keys[entry])
            count += 1


@kernel
def _shared(remnants: Array, bits: np.uint64) -> int:
    """Move to the front, once each, the sorted remnants that several keys have, and count them."""
    count, last, kept = 0, np.uint64(0), False
    for i in range(len(remnants)):
        here = remnants[i]
        if i and here == last:
            continue
        if i and here >> bits == last >> bits:
            if not kept:
                remnants[count] = last
                count += 1
            remnants[count] = here
            count += 1
            kept = True
        else:
            kept = False
        last = here
    return count
