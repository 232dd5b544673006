"""Find the pairs of records that are worth comparing, at a cost near linear in the rows."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from onefold.arrays import Array, pack_pairs, sorted_distinct
from onefold.candidates.choice import choose_passes
from onefold.candidates.sketches import sketch
from onefold.candidates.tokens import nearest
from onefold.candidates.window import neighbours
from onefold.cleaning import Records
from onefold.comparison import Parents
from onefold.kernel import in_parallel
from onefold.measures.tokens import Vectors
from onefold.spec import Pass

__all__ = ["choose_passes", "find_pairs", "least_bits", "pairs_by_pass"]


def pairs_by_pass(
    records: Records, passes: Sequence[Pass], parents: Parents, vectors: Vectors | None
) -> list[Array]:
    """The packed pairs of each automatic pass, less some of an earlier one. `tokens` needs `vectors`."""
    windows = [one for one in passes if one.method == "window"]
    found: list[Array] = []
    if windows:
        sketches = sketch(records, parents, min(one.window for one in windows))
        scan = partial(neighbours, records, sketches=sketches, least_bits=least_bits(records))
        found = in_parallel(lambda i: scan(windows[i], done=windows[:i]), range(len(windows)))
    for place, one in enumerate(passes):
        if one.method == "all":
            left, right = np.triu_indices(len(records), 1)
            found.insert(place, pack_pairs(left, right)[records.comparable(left, right)])
        elif one.method != "window":
            found.insert(place, nearest(records, vectors, one.window) if vectors else np.empty(0, np.int64))
    return found


def find_pairs(records: Records, passes: Sequence[Pass], parents: Parents, vectors: Vectors | None) -> Array:
    """The pairs of all automatic passes, packed, sorted and distinct."""
    return sorted_distinct(
        np.concatenate([np.empty(0, np.int64), *pairs_by_pass(records, passes, parents, vectors)])
    )


def least_bits(records: Records) -> float:
    """A match must outweigh odds of about one in the number of rows. Small tables can afford slack."""
    return float(np.log2(len(records)) - np.clip(1.75 * np.log2(5e6 / len(records)), 4, 13))
