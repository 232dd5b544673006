"""Sorted neighbourhood: sort by a key, and pair each record with the next few.

With the whole key as its block, a pass is a hash-merge.
"""

import numpy as np

from onefold.arrays import Array, lookup
from onefold.candidates.sketches import NEAR_SHARE, Sketches
from onefold.cleaning import Records
from onefold.kernel import kernel
from onefold.spec import Pass

NEAR_BITS = 5
"""One slip changes at most this many of a sketch's bits, nearly always."""


def neighbours(records: Records, one: Pass, sketches: Sketches, least_bits: float, done: list[Pass]) -> Array:
    """The packed pairs of this pass that show `least_bits`, less those that `done` surely found."""
    key = [records.position(name) for name in one.key]
    row_bits = max(len(records) - 1, 1).bit_length()
    keys, block_shift = _sorted_keys(records, key, one.block, row_bits)
    rows = (keys & ((1 << row_bits) - 1)).astype(np.int32)
    blocks = keys >> block_shift
    covered = np.zeros(len(rows), np.int64)
    for earlier in done:
        if earlier.block == 1 and (f := records.position(earlier.key[0])) in sketches.fields:
            small = records.fields[f].counts <= earlier.window + 1
            if small.mean() > 0.5:
                covered |= lookup(small, records.codes[:, f], False)[rows].astype(np.int64) << sketches.fields.index(f)
    sources = records.sources[rows] if records.across else rows
    lanes = sketches.lanes.take(rows, axis=0)
    out = np.empty(max(len(rows), one.window), np.int64)
    found, start = [np.empty(0, np.int64)], 0
    while start < len(rows):
        start, count = _scan(
            rows, blocks, sources, lanes, covered, sketches.gains, sketches.losses, least_bits, one.window, start, out
        )
        found.append(out[:count].copy())
    return np.concatenate(found)


def _sorted_keys(records: Records, key: list[int], block: int, row_bits: int) -> tuple[Array, int]:
    """Pack each record's ranks and its number into one integer. Also gives the block's lowest bit."""
    lead = records.codes[:, key[0]]
    wanted = lookup(records.fields[key[0]].counts > 1, lead, False) if block else lead >= 0
    for f in key[1:block]:
        wanted &= records.codes[:, f] >= 0
    rows = np.flatnonzero(wanted)
    keys, free, block_shift = np.zeros(len(rows), np.int64), 63 - row_bits, 63
    for place, f in enumerate(key):
        needed = len(records.fields[f].counts).bit_length()
        ranks = records.codes[rows, f].astype(np.int64) + 1
        if place < block and needed > free:
            # The block's fields must stay whole, so their combinations so far are numbered afresh.
            distinct, keys = np.unique(keys << needed | ranks, return_inverse=True)
            free = 63 - row_bits - len(distinct).bit_length()
        elif bits := min(needed, free):
            keys = keys << bits | ranks >> (needed - bits)
            free -= bits
        if place + 1 == block:
            block_shift = free + row_bits
    keys = keys << (free + row_bits) | rows
    keys.sort()
    return keys, block_shift


@kernel
def _scan(
    rows: Array,
    blocks: Array,
    sources: Array,
    lanes: Array,
    covered: Array,
    gains: Array,
    losses: Array,
    least_bits: float,
    window: int,
    start: int,
    out: Array,
) -> tuple[int, int]:
    """Fill `out` from position `start` on; give the position to go on from, and the pairs written."""
    count = 0
    for i in range(start, len(rows)):
        if count + window > len(out):
            return i, count
        for j in range(i + 1, i + window + 1):
            if j == len(rows) or blocks[j] != blocks[i]:
                break
            if sources[i] == sources[j]:
                continue
            equal = near = seen = 0
            for lane in range(lanes.shape[1]):
                a, b = lanes[i, lane], lanes[j, lane]
                bits = np.int64(a ^ b) >> 8
                for _ in range(NEAR_BITS):
                    bits &= bits - 1
                both = (a != 0) & (b != 0)
                seen |= both << lane
                near |= (both & (bits == 0)) << lane
                equal |= (both & (a == b)) << lane
            evidence = NEAR_SHARE * gains[near] + (1 - NEAR_SHARE) * gains[equal] - losses[seen & ~near]
            if (evidence >= least_bits or equal == seen) and not equal & covered[i]:
                x, y = np.int64(rows[i]), np.int64(rows[j])
                out[count] = x << 32 | y if x < y else y << 32 | x
                count += 1
    return len(rows), count
