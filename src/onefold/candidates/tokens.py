"""Each record's nearest others by rare tokens, through an inverted index."""

import numpy as np

from onefold.arrays import Array, grouped, pack_pairs
from onefold.cleaning import Records
from onefold.kernel import in_parallel, kernel, slices
from onefold.measures.tokens import Vectors

TOTAL_POSTINGS = 1.5e8
LEAST_POSTINGS, MOST_POSTINGS = 100, 2500
"""Each record reads its share of the total, within these bounds, from its rarest tokens on."""


def nearest(records: Records, vectors: Vectors, count: int) -> Array:
    """Packed pairs of each record with the `count` that share most with it."""
    entries, starts = grouped(vectors.tokens, vectors.width)
    holders = np.repeat(np.arange(len(records), dtype=np.int32), np.diff(vectors.starts))[entries]
    index = holders, vectors.weights[entries], starts
    budget = int(np.clip(TOTAL_POSTINGS / len(records), LEAST_POSTINGS, MOST_POSTINGS))
    sides = records.sources if records.across else np.arange(len(records), dtype=np.int32)

    def search(part: slice) -> Array:
        best = np.full((part.stop - part.start, count), -1, np.int32)
        met, spent = np.zeros((2, budget), np.int32)
        work = np.zeros(len(records), np.float32), met, spent, np.zeros(count, np.float32)
        _search(vectors.tokens, vectors.weights, vectors.starts, *index, sides, part.start, *work, best)
        rows, places = np.nonzero(best >= 0)
        return pack_pairs(rows + part.start, best[rows, places])

    return np.concatenate(in_parallel(search, slices(len(records), max(512, len(records) // 64))))


@kernel
def _search(
    tokens: Array,
    weights: Array,
    starts: Array,
    holders: Array,
    holder_weights: Array,
    holder_starts: Array,
    sides: Array,
    first: int,
    sums: Array,
    met: Array,
    spent: Array,
    scores: Array,
    best: Array,
) -> None:
    budget = len(met)
    for row in range(first, first + len(best)):
        # The longest list of holders that still fits the budget when all shorter ones are read.
        for i in range(starts[row], starts[row + 1]):
            size = holder_starts[tokens[i] + 1] - holder_starts[tokens[i]]
            if 1 < size < budget:
                spent[size] += size
        left, longest = budget, 0
        for size in range(2, budget):
            if left > 0:
                left -= spent[size]
                longest = size
            spent[size] = 0
        count = 0
        for i in range(starts[row], starts[row + 1]):
            begin, end = holder_starts[tokens[i]], holder_starts[tokens[i] + 1]
            if end - begin <= longest:
                for j in range(begin, end):
                    other = holders[j]
                    if sums[other] == 0:
                        if count == budget:
                            continue
                        met[count] = other
                        count += 1
                    sums[other] += weights[i] * holder_weights[j] + np.float32(1e-9)
        kept = 0
        for i in range(count):
            other = met[i]
            score, sums[other] = sums[other], 0
            if (kept < len(scores) or score > scores[-1]) and sides[other] != sides[row]:
                kept += kept < len(scores)
                place = kept - 1
                while place and scores[place - 1] < score:
                    scores[place], best[row - first, place] = scores[place - 1], best[row - first, place - 1]
                    place -= 1
                scores[place], best[row - first, place] = score, other
