"""Share out the score of some pairs among their fields, and say what was seen in each."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from onefold.arrays import Array, pack_pairs
from onefold.comparison import Parents
from onefold.measures import EXACT, MISSING
from onefold.report import Term
from onefold.resolve.matcher import Matcher
from onefold.resolve.run import Run
from onefold.rules import method_of

ORDERS, WIDE = 6, 50
"""The fields are shown in so many orders and their reverses; in a wide table, in one."""
RARE, COMMON = 0.3, 3.0
"""A value is rare or common when it is this many times as frequent as the field's values usually are."""
NOTICEABLE = 0.005
FOLLOWS, LONGEST_CHAIN = 0.3, 8


def _depths(names: list[str], parents: Parents) -> Array:
    """For each field, the length of the longest chain of fields that it follows."""
    depths = dict.fromkeys(names, 0)
    for _ in range(min(len(names), LONGEST_CHAIN)):
        for name in names:
            followed = [depths[parent] for parent, share in parents[name].items() if share >= FOLLOWS]
            depths[name] = max(followed, default=-1) + 1
    return np.array(list(depths.values()), np.int64)


class Weighed:
    """Some pairs of records, whether or not the run compared them."""

    def __init__(self, run: Run, left: Array, right: Array) -> None:
        self.run, self.left, self.right = run, left, right
        self.pairs = pack_pairs(left, right)
        self.method = method_of(run.spec)
        self.scores = run.scores(left, right)
        """As the run used them, after rules and competition."""
        self.rules = run.matcher.fired(self.pairs)
        self._compared = run.matcher.compare(self.pairs)

    def _learned(self, shown: Array, *, whole_rows: bool = True) -> Array:
        """`[pair, case]`: the model's log odds, where each case shows only some of the fields."""
        compared, shape = self._compared, (len(self.pairs), len(shown))
        levels = np.where(shown, compared.levels[:, None, :], np.uint8(MISSING))
        levels = levels.reshape(shape[0] * shape[1], levels.shape[2])
        cosines = None if compared.cosines is None else np.repeat(compared.cosines * whole_rows, len(shown))
        cases = replace(compared, pairs=np.repeat(self.pairs, len(shown)), levels=levels, cosines=cosines)
        return Matcher.odds(self.run.matcher, cases, self.run.model).plain.reshape(shape).astype(np.float64)

    @cached_property
    def fields(self) -> Array:
        """`[pair, field]`: its weight; 0 under a stated policy, which has none.

        What a field adds depends on the others. So its weight is what it adds on average as the fields are
        shown one by one (a Shapley value), each after those that it follows: a town after the street.
        """
        weights = np.zeros(self._compared.levels.shape)
        width, random = len(self.run.prepared.fields), np.random.default_rng(0)
        orders = [random.permutation(width) for _ in range(ORDERS if width < WIDE else 1)]
        depths = _depths([field.name for field in self.run.prepared.fields], self.run.model.parents)
        for order in [*orders, *(-one for one in orders)] if self.method == "learned" else ():
            turns = np.argsort(np.lexsort((order, depths)))
            weights += np.diff(self._learned(turns < np.arange(width + 1)[:, None]))[:, turns]
        return weights / (2 * len(orders))

    @cached_property
    def _before_fields(self) -> list[Array]:
        nothing = np.zeros((1, self.fields.shape[1]), np.bool_)
        return [self._learned(nothing, whole_rows=whole_rows)[:, 0] for whole_rows in (False, True)]

    @cached_property
    def _commonness(self) -> Array:
        return self.run.matcher.witness.observe(self.left, self.right, self._compared.levels).commonness

    @cached_property
    def _names(self) -> list[str]:
        """Each field by the user's own header, where one column is there for it."""
        prepared, names = self.run.prepared, []
        for field in prepared.fields:
            own = {
                name
                for table in prepared.tables
                for name in field.columns
                if prepared.spec.column(table.name, name).field == field.name
            }
            names.append(own.pop() if len(own) == 1 else field.name.replace("_", " "))
        return names

    def terms(self, pair: int) -> list[Term]:
        """Steps that add up to the pair's score."""
        terms = [
            Term(name, self._seen(pair, f), float(self.fields[pair, f]), f)
            for f, name in enumerate(self._names)
        ]
        if self.method == "learned":
            start, blind = (float(odds[pair]) for odds in self._before_fields)
            whole = [Term("Whole rows", "the rare words that they share", blind - start)]
            terms = [
                Term("Before looking", "the odds for any two rows", start),
                *whole[: blind != start],
                *terms,
            ]
        rest = float(self.scores[pair]) - sum(term.weight for term in terms)
        if self.rules[pair]:
            terms.append(Term("Rule", f'"{self.rules[pair]}" fired', rest))
        elif self.method != "learned":
            terms.append(Term("Policy", self._policy(pair), rest))
        elif abs(rest) > NOTICEABLE:
            terms.append(Term("Rivals", "other rows fit too" if rest < 0 else "few rows are left over", rest))
        return terms

    def _policy(self, pair: int) -> str:
        if self.method == "rules":
            return "no rule fired"
        scale, ends = self.run.matcher.scale, (self.left[pair : pair + 1], self.right[pair : pair + 1])
        return f"similarity {scale.score.of(*ends)[0]:.2f}, needs {scale.limits(*ends)[1][0]:.2f}"

    def _seen(self, pair: int, f: int) -> str:
        field, level = self.run.matcher.records.fields[f], self._compared.levels[pair, f]
        seen: str = field.measure.all_levels[level].name
        if level == EXACT and len(field.counts) > 20 and self.method == "learned":
            often = self._commonness[pair, f]
            return seen + (", a rare value" if often < RARE else ", a common value" if often > COMMON else "")
        if level == field.measure.different and self.fields[pair, f] > NOTICEABLE:
            return "different; relatives would share it"
        return seen
