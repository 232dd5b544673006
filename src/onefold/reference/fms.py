"""Fuzzy match similarity (Chaudhuri, Ganjam, Ganti and Motwani, 2003), and the full scan by it."""

from typing import NamedTuple

import numpy as np

from onefold.arrays import Array
from onefold.kernel import Integer, kernel
from onefold.reference.probe import Probe, offer
from onefold.reference.tokens import TOKENS_PER_CELL
from onefold.reference.vocabulary import Vocabulary

NO_SWAP, MEAN, SMALLER, LARGER, CONSTANT = range(5)
SWAP_RULES = {None: NO_SWAP, "mean": MEAN, "min": SMALLER, "max": LARGER}


class Costs(NamedTuple):
    """What FMS needs for one batch of inputs, with its working space."""

    weights: Array
    """For each token of the probe."""
    unit: Array
    """For each input, whether all its tokens weigh nothing, so that unit weights stand in."""
    compared: int
    """A bit for each field that the input has a column for."""
    insertion: float
    swap_rule: int
    swap_cost: float
    table: Array
    masks: Array


def make_costs(
    vocabulary: Vocabulary, probe: Probe, compared: int, insertion: float, transposition: str | float | None
) -> Costs:
    known = probe.words >= 0
    weights = vocabulary.unseen_weights[probe.fields]
    weights[known] = vocabulary.weights[probe.words[known]]
    owners = np.repeat(np.arange(len(probe.rows) - 1), np.diff(probe.rows))
    unit = np.bincount(owners, weights, len(probe.rows) - 1) == 0
    weights[unit[owners]] = 1
    rule, cost = (
        (CONSTANT, transposition)
        if isinstance(transposition, int | float)
        else (SWAP_RULES[transposition], 0)
    )
    return Costs(
        weights * vocabulary.field_weights[probe.fields],
        unit,
        compared,
        float(insertion),
        rule,
        float(cost),
        np.empty((3, TOKENS_PER_CELL + 1)),
        np.zeros(256, np.uint64),
    )


@kernel
def levenshtein(ours: Array, a: int, a_end: int, theirs: Array, b: int, b_end: int, masks: Array) -> int:
    """Myers's bit-parallel distance, in which a swap is two edits. `ours` is at most 64 letters."""
    one, distance = np.uint64(1), a_end - a
    for i in range(a, a_end):
        masks[ours[i]] |= one << np.uint64(i - a)
    top, plus, minus = np.uint64(a_end - a - 1), ~np.uint64(0), np.uint64(0)
    for j in range(b, b_end):
        equal = masks[theirs[j]] | minus
        same = (((equal & plus) + plus) ^ plus) | equal
        grows, shrinks = minus | ~(same | plus), plus & same
        distance += np.int64(grows >> top & one) - np.int64(shrinks >> top & one)  # type: ignore[assignment]
        grows = grows << one | one
        plus, minus = shrinks << one | ~(same | grows), grows & same
    for i in range(a, a_end):
        masks[ours[i]] = 0
    return distance


@kernel
def _replacing(vocabulary: Vocabulary, probe: Probe, costs: Costs, t: int, word: Integer) -> float:
    if probe.words[t] == word:
        return 0.0
    a, a_end, b, b_end = (
        probe.starts[t],
        probe.starts[t + 1],
        vocabulary.starts[word],
        vocabulary.starts[word + 1],
    )
    distance = levenshtein(probe.letters, a, a_end, vocabulary.letters, int(b), b_end, costs.masks)
    return float(costs.weights[t] * distance / max(a_end - a, b_end - b))


@kernel
def _swapping(costs: Costs, one: float, other: float) -> float:
    if costs.swap_rule == MEAN:
        return (one + other) / 2
    if costs.swap_rule == CONSTANT:
        return costs.swap_cost
    return min(one, other) if costs.swap_rule == SMALLER else max(one, other)


@kernel
def fms(vocabulary: Vocabulary, probe: Probe, costs: Costs, query: Integer, row: Integer) -> float:
    """1 less the cost of turning the input into the row, as a share of the input's weight."""
    table, entries = costs.table, vocabulary.row_words
    cost = whole = 0.0
    end = vocabulary.row_starts[row]
    for field in range(len(vocabulary.field_weights)):
        first = end
        while end < vocabulary.row_starts[row + 1] and entries[end] >> 1 < vocabulary.field_starts[field + 1]:
            end += 1
        if not costs.compared >> field & 1:
            continue
        insertion = costs.insertion * vocabulary.field_weights[field]
        table[0, 0] = 0
        for j in range(end - first):
            weight = 1.0 if costs.unit[query] else vocabulary.weights[entries[first + j] >> 1]
            table[0, j + 1] = table[0, j] + insertion * weight
        # Three lines of the table take turns: this token's, and those of the two before it.
        now, above, higher, previous = 0, 1, 2, -1
        for t in range(probe.rows[query], probe.rows[query + 1]):
            if probe.fields[t] != field:
                continue
            now, above, higher = higher, now, above
            whole += costs.weights[t]
            table[now, 0] = table[above, 0] + costs.weights[t]
            for j in range(end - first):
                word = np.int64(entries[first + j] >> 1)
                best = min(
                    table[above, j + 1] + costs.weights[t],
                    table[now, j] + insertion * (1.0 if costs.unit[query] else vocabulary.weights[word]),
                    table[above, j] + _replacing(vocabulary, probe, costs, t, word),
                )
                if costs.swap_rule != NO_SWAP and previous >= 0 and j:
                    swapped = table[higher, j - 1] + _swapping(
                        costs, costs.weights[previous], costs.weights[t]
                    )
                    swapped += _replacing(vocabulary, probe, costs, previous, word)
                    swapped += _replacing(vocabulary, probe, costs, t, np.int64(entries[first + j - 1] >> 1))
                    best = min(best, swapped)
                table[now, j + 1] = best
            previous = t
        cost += table[now, end - first]
    return 1 - min(cost / whole, 1.0) if whole else 0.0


@kernel
def rank_by_fms(
    vocabulary: Vocabulary,
    groups: Array,
    probe: Probe,
    costs: Costs,
    query: int,
    candidates: Array,
    rows: Array,
    scores: Array,
) -> None:
    """Offer each candidate to the best `rows` of one input."""
    for row in candidates:
        if row >= 0 and (not len(groups) or groups[row] == probe.groups[query]):
            offer(rows, scores, np.int64(row), fms(vocabulary, probe, costs, query, np.int64(row)))


@kernel
def rank_each_by_fms(
    vocabulary: Vocabulary,
    groups: Array,
    probe: Probe,
    costs: Costs,
    inputs: Array,
    candidates: Array,
    rows: Array,
    scores: Array,
) -> None:
    """`candidates` has a line for each input or, for a scan, one line for all."""
    for line in range(len(inputs)):
        query = inputs[line]
        if probe.rows[query] < probe.rows[query + 1]:
            theirs = candidates[line % len(candidates)]
            rank_by_fms(vocabulary, groups, probe, costs, query, theirs, rows[line], scores[line])
