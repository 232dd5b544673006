"""Share out the score of some pairs among their fields, and say what was seen in each."""

from dataclasses import dataclass, replace

import numpy as np

from onefold.arrays import Array, is_among, pack_pairs, unpack_pairs
from onefold.measures import EXACT, MISSING
from onefold.report import Term
from onefold.resolve.run import Run

ORDERS = 4
RARE, COMMON = 0.3, 3.0
"""A value is rare or common when it is this many times as frequent as the field's values usually are."""
NOTICEABLE = 0.005


@dataclass(frozen=True)
class Weighed:
    """The log odds of some pairs of records. A pair's `start`, `likeness` and `fields` add up to `plain`."""

    run: Run
    pairs: Array
    levels: Array
    commonness: Array
    start: Array
    likeness: Array
    fields: Array
    plain: Array
    scores: Array
    """As the run used them, after rules and competition."""
    compared: Array
    """Whether a pass brought the pair together."""
    rules: list[str | None]

    def terms(self, pair: int) -> list[Term]:
        """Steps that add up to the pair's score."""
        terms = [Term("Before looking", "the odds for any two rows", float(self.start[pair]))]
        if self.likeness[pair]:
            terms.append(Term("Whole rows", "the rare words that they share", float(self.likeness[pair])))
        fields = self.run.matcher.records.fields
        terms += [
            Term(one.name, self._seen(pair, f), float(self.fields[pair, f]), f)
            for f, one in enumerate(fields)
        ]
        rest = float(self.scores[pair] - self.plain[pair])
        if self.rules[pair]:
            terms.append(Term("Rule", f'"{self.rules[pair]}" fired', rest))
        elif abs(rest) > NOTICEABLE:
            terms.append(Term("Rivals", "a better match exists" if rest < 0 else "no other row fits", rest))
        return terms

    def _seen(self, pair: int, f: int) -> str:
        field, level = self.run.matcher.records.fields[f], self.levels[pair, f]
        seen: str = field.measure.all_levels[level].name
        if level == EXACT and len(field.counts) > 20:
            often = self.commonness[pair, f]
            return seen + (", a rare value" if often < RARE else ", a common value" if often > COMMON else "")
        return f"{seen} with {field.partner}" if seen == "swapped" else seen


def weigh(run: Run, left: Array, right: Array) -> Weighed:
    """For pairs of records.

    What a field adds depends on the others: a town says little once the street agrees. So its weight
    is what it adds on average as the fields are shown one by one, in several orders (its Shapley value).
    """
    matcher = run.matcher
    pairs = pack_pairs(left, right)
    compared = matcher.compare(pairs)
    count, width = compared.levels.shape

    def score(shown: Array, *, whole_rows: bool = True) -> Array:
        """`[pair, case]`, where each case shows some of the fields."""
        levels = np.where(shown, compared.levels[:, None, :], np.uint8(MISSING)).reshape(
            count * len(shown), width
        )
        cosines = None if compared.cosines is None else np.repeat(compared.cosines * whole_rows, len(shown))
        cases = replace(compared, pairs=np.repeat(pairs, len(shown)), levels=levels, cosines=cosines)
        return matcher.odds(cases, run.model).plain.reshape(count, len(shown)).astype(np.float64)

    random = np.random.default_rng(0)
    fields = np.zeros((count, width))
    for places in (random.permutation(width) for _ in range(ORDERS if width < 50 else 1)):
        for turn in (places, width - 1 - places):
            fields += np.diff(score(turn < np.arange(width + 1)[:, None]))[:, turn]
    fields /= 2 * (ORDERS if width < 50 else 1)
    nothing = np.zeros((1, width), np.bool_)
    start, blind = score(nothing, whole_rows=False)[:, 0], score(nothing)[:, 0]
    plain = blind + fields.sum(axis=1)
    found = is_among(pairs, run.matching.pairs)
    scores = run.scores(left, right)
    commonness = matcher.witness.observe(*unpack_pairs(pairs), compared.levels).commonness
    rules: list[str | None] = [None] * count
    return Weighed(
        run, pairs, compared.levels, commonness, start, blind - start, fields, plain, scores, found, rules
    )
