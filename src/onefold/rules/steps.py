"""The steps that a rule is made of. Each works on whole arrays of pairs of records."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from onefold.arrays import Array, Coded
from onefold.cleaning.written import unite_codes
from onefold.measures import Vocabulary
from onefold.measures.scores import Score
from onefold.rules.terms import Term

OverPairs = Callable[[Array, Array], Array]
SLACK = 1e-9
"""Numbers this close are equal, so that 1 - 3/10 reaches a threshold of 0.7."""


@dataclass(frozen=True)
class Test:
    """Gives true where a condition is known to hold, and false where it fails or is unknown."""

    holds: OverPairs
    cost: int = 1
    equal: tuple[str, ...] = ()
    """Recipes in which the two records must be equal for it to hold."""
    only_equal: bool = False
    """Whether it asks for nothing else."""


@dataclass(frozen=True)
class Number:
    """Gives NaN where a value is missing."""

    of: OverPairs
    cost: int = 2


@dataclass(frozen=True)
class Operands:
    """Two values of each pair, as codes in one vocabulary."""

    first: Term
    second: Term
    sides: tuple[int, int] = (0, 1)

    def shared(self) -> tuple[Callable[[], Vocabulary], Callable[[Array, Array], tuple[Array, Array]]]:
        first, second = self.first, self.second
        vocabulary, codes = lambda: first.vocabulary, [first.codes, second.codes]
        if first.values is not second.values:
            values, codes = unite_codes([Coded(term.values, term.codes) for term in (first, second)])
            known = first.vocabulary
            united = Vocabulary(values, np.ones(len(values), np.int64), known.known, known.variants)
            vocabulary = lambda: united  # noqa: E731
        return vocabulary, lambda *pair: (
            codes[0].take(pair[self.sides[0]]),
            codes[1].take(pair[self.sides[1]]),
        )

    def equality(self, *, equal: bool) -> Test:
        codes = self.shared()[1]

        def holds(left: Array, right: Array) -> Array:
            x, y = codes(left, right)
            found: Array = (x == y) & (x >= 0) if equal else (x != y) & ((x | y) >= 0)
            return found

        keyed = equal and self.first is self.second and self.sides[0] != self.sides[1]
        return Test(holds, 1, (self.first.recipe,) if keyed else (), keyed)

    def perhaps_within(self, edits: float) -> Test:
        """A quick test that most far pairs fail: one edit changes at most two of the letters in use."""
        vocabulary, codes = self.shared()

        @cache
        def in_use() -> Array:
            letters, starts = vocabulary().characters
            bits = np.append(np.uint32(1) << letters % 32, np.uint32(0))
            return np.bitwise_or.reduceat(bits, starts)

        def holds(left: Array, right: Array) -> Array:
            x, y = codes(left, right)
            near: Array = np.bitwise_count(in_use().take(x) ^ in_use().take(y)) <= 2 * edits
            return near

        return Test(holds, 2)

    def scored(self, score: Score) -> Number:
        vocabulary, codes = self.shared()
        scorer = cache(lambda: score.prepare(vocabulary()))

        def of(left: Array, right: Array) -> Array:
            x, y = codes(left, right)
            present = (x | y) >= 0
            found = np.where(present, float(score.is_similarity), np.nan)
            if len(unequal := np.flatnonzero(present & (x != y))):
                found[unequal] = scorer()(x.take(unequal), y.take(unequal))
            return found

        return Number(of, score.cost)


def joined(tests: Sequence[Test], *, every: bool) -> Test:
    """`and` or `or`. The cheapest test goes first, and each sees only the pairs that are still open."""
    first, *rest = sorted(tests, key=lambda test: test.cost)

    def holds(left: Array, right: Array) -> Array:
        found = first.holds(left, right)
        open_ = np.flatnonzero(found if every else ~found)
        for test in rest:
            if len(open_):
                open_ = open_[test.holds(left.take(open_), right.take(open_)) == every]
        found[:] = not every
        found[open_] = every
        return found

    if not every:
        return Test(holds, sum(test.cost for test in tests))
    equal = tuple(dict.fromkeys(recipe for test in tests for recipe in test.equal))
    return Test(holds, first.cost + len(rest), equal, all(test.only_equal for test in tests))


def compared(x: Number, operator: str, y: Number) -> Test:
    def holds(left: Array, right: Array) -> Array:
        with np.errstate(all="ignore"):
            gap = x.of(left, right) - y.of(left, right)
        below, above = gap < -SLACK, gap > SLACK
        found: Array = np.abs(gap) <= SLACK if operator in ("=", "<=", ">=") else np.zeros(len(gap), np.bool_)
        if operator in ("<", "<=", "!="):
            found |= below
        if operator in (">", ">=", "!="):
            found |= above
        return found

    return Test(holds, x.cost + y.cost)


def weighted_mean(parts: Sequence[tuple[Number, float]], floor: float = 0) -> Number:
    """The mean over the similarities that are known. NaN also for a pair that cannot reach `floor`."""
    ordered = sorted(parts, key=lambda part: part[0].cost / part[1])

    def of(left: Array, right: Array) -> Array:
        found = np.full(len(left), np.nan)
        open_: Array = np.arange(len(left))
        lost, known = np.zeros((2, len(left)))
        unread = sum(weight for _, weight in parts)
        for number, weight in ordered:
            similarity = number.of(left, right)
            lost += np.nan_to_num(1 - similarity, copy=False) * weight
            known += ~np.isnan(similarity) * weight
            unread -= weight
            if floor > 0 and not (hopeful := lost <= (1 - floor + 1e-6) * (known + unread)).all():
                kept = np.flatnonzero(hopeful)
                left, right, open_, lost, known = (
                    left[kept],
                    right[kept],
                    open_[kept],
                    lost[kept],
                    known[kept],
                )
        found[open_] = 1 - lost / np.where(known > 0, known, np.nan)
        return found

    return Number(of, sum(number.cost for number, _ in parts))
