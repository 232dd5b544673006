"""Learn the weights without labels, by expectation maximisation on a weighted sample of all pairs."""

import numpy as np

from onefold.arrays import Array
from onefold.cleaning import Records
from onefold.comparison import Comparer, Parents, Sample, naming_field
from onefold.decision.evidence import Evidence, tally
from onefold.decision.priors import (
    CONTEXTS,
    MATCH,
    RELATED,
    SOME_AGREE,
    SOME_NEAR,
    UNRELATED,
    alike,
    by_chance,
    sharing,
)
from onefold.decision.weights import Weights
from onefold.measures import EXACT, LEVEL_COUNT, MISSING, SWAPPED

ROUNDS = 12
PRIOR_PAIRS = 30
"""What the starting weights of matches and of related pairs count for, in pairs..."""
PRIOR_STRANGERS = 300
"""...and those of unrelated pairs, of which even a small table has many."""
SIMILAR_SIBLINGS = 0.02
FEW_PAIRS = 4
MOST_RELATED = 5
"""Related pairs for each record, at most."""
LEAST_RELATED = 0.2
LEAST_SHARING = 0.5
MOST_PERSONAL_CHANGE = 0.15
"""How often a match may differ wholly in something personal. Past this, relatives pass for matches."""


class Learner:
    def __init__(
        self, comparer: Comparer, parents: Parents, evidence: Evidence, sample: Sample, *, things: bool
    ) -> None:
        self._records: Records = comparer.records
        pair_weights = sample.weights
        self._evidence, self._pair_weights = evidence, pair_weights
        # One lucky random pair stands for thousands, and must not found a class of its own.
        self._trusted = np.minimum(pair_weights, 3 * sample.candidate_weight)
        self._name = naming_field(self._records)
        fields = self._records.fields
        self._agrees = comparer.agrees[:, None, :]
        self._things = things
        odds = [(things and field.concept.odds.for_things) or field.concept.odds for field in fields]
        self._alike = np.array(list(map(alike, fields, odds)))
        self._by_chance = np.array([by_chance(field) for field in fields])
        follows = [max(parents[field.name].values(), default=0.0) for field in fields]
        self._sharing = np.stack([sharing(*pair) for pair in zip(odds, follows, strict=True)], axis=1)[
            ..., None
        ]
        self._personal = np.array([one.personal for one in odds], np.bool_)[:, None, None]
        self._far = np.zeros((len(fields), 1, LEVEL_COUNT), np.bool_)
        self._echo = np.zeros((len(fields), CONTEXTS, LEVEL_COUNT))
        for far, echo, field in zip(self._far, self._echo, fields, strict=True):
            levels = field.measure.all_levels
            echo[SOME_AGREE:, : len(levels)] = [level.echo for level in levels]
            far[0, : len(levels)] = [level.chance > 0.25 or level is levels[-1] for level in levels]
        self._lookalike = np.zeros(LEVEL_COUNT)
        for place, level in enumerate(fields[self._name].measure.all_levels):
            self._lookalike[place] = SIMILAR_SIBLINGS * (place > SWAPPED and not level.agrees)
        if things:  # A person's details get mistyped; a year or a house number that is near is another one.
            self._far |= ~self._agrees & self._personal
        # A level that the sample is too small to show must not be taken never to happen.
        effective_size = pair_weights.sum() ** 2 / max(pair_weights @ pair_weights, 1)
        self._rarest = 0.3 * np.minimum(self._by_chance, 1 / max(effective_size, 1))
        self._rarest[:, EXACT] = np.minimum(self._by_chance[:, EXACT], 0.02 / len(self._records))

    def start(self) -> Weights:
        """Nearly all pairs are unrelated, so those can be counted before anything is known."""
        everyone = np.zeros((3, len(self._pair_weights)))
        everyone[UNRELATED] = self._pair_weights
        counts = tally(self._evidence, everyone)
        counts[..., MISSING] = 0
        usual = self._usual(counts[UNRELATED])
        each = min(0.25 * len(self._records) / max(self._records.pair_count, 1), 0.1)
        tables = self._expected(usual)
        tables[RELATED] = self._leashed_relatives(*tables)
        return Weights(np.array([each, each, 1 - 2 * each]), tables, usual)

    def fit(
        self,
        weights: Weights | None = None,
        known: Array | None = None,
        rounds: int = ROUNDS,
        emphasis: Array | float = 1.0,
    ) -> Weights:
        """Improve `weights`. `known` gives each pair's chance of being a match, or NaN."""
        weights = weights or self.start()
        for _ in range(rounds):
            joint = weights.joint(self._evidence)
            if known is not None:
                told = ~np.isnan(known)
                joint[MATCH, told] = 0
                joint[:, told] *= (1 - known[told]) / joint[:, told].sum(axis=0)
                joint[MATCH, told] = known[told]
            joint *= self._trusted / joint.sum(axis=0)
            joint[UNRELATED] += self._pair_weights - self._trusted
            weights = self._maximise(tally(self._evidence, joint * emphasis), joint.sum(axis=1))
        return weights

    def _usual(self, counts: Array) -> Array:
        usual = _smoothed(counts.sum(axis=1), self._by_chance, PRIOR_STRANGERS)
        return np.maximum(usual, self._rarest)  # type: ignore[no-any-return]

    def _expected(self, usual: Array) -> Array:
        expected: Array = self._sharing * self._alike[:, None] + (1 - self._sharing) * usual[:, None]
        return expected

    def _maximise(self, counts: Array, totals: Array) -> Weights:
        counts[..., MISSING] = 0
        usual = self._usual(counts[UNRELATED])
        expected = self._expected(usual)
        strength = np.full((3, 1, CONTEXTS, 1), float(PRIOR_PAIRS))
        strength[UNRELATED, :, :SOME_NEAR] = PRIOR_STRANGERS
        # A level that only a pair or two show would otherwise vouch for those very pairs.
        counts[MATCH] *= counts[MATCH] / (counts[MATCH] + FEW_PAIRS)
        tables = _smoothed(counts, expected, strength)
        tables[UNRELATED] = np.maximum(
            tables[UNRELATED], np.minimum(self._rarest[:, None], expected[UNRELATED])
        )
        tables[UNRELATED] = np.maximum(tables[UNRELATED], self._echo)
        matches, related = totals[MATCH] + 1, totals[RELATED] + 1
        tables[MATCH] = self._leashed_matches(tables[MATCH], 1 if self._things else related / matches)
        tables[RELATED] = self._leashed_relatives(*tables)
        # A few twins may hide in any table, unless its matches plainly do change their names.
        changed = (tables[MATCH, self._name, 0] * self._far[self._name, 0]).sum()
        least = LEAST_RELATED * min(1, (0.01 / changed) ** 2) * matches
        related = np.clip(related, least, max(MOST_RELATED * len(self._records), matches))
        shares = np.array([matches, related, totals[UNRELATED] + 8])
        return Weights(shares / shares.sum(), tables, usual)

    def _leashed_matches(self, match: Array, relatives_per_match: float) -> Array:
        """In what is personal, matches mostly agree; the more so where relatives could pass for them."""
        far = (match * self._far).sum(axis=-1, keepdims=True)
        most = 3 * (1 - self._sharing[MATCH]) + MOST_PERSONAL_CHANGE * max(1 - relatives_per_match, 0) ** 2
        kept = np.minimum(far, np.where(self._personal, most, 1))
        leashed: Array = match * np.where(self._far, kept / far, (1 - kept) / np.maximum(1 - far, 1e-9))
        return leashed

    def _leashed_relatives(self, match: Array, related: Array, unrelated: Array) -> Array:
        """Relatives either share a value, spelled as in matches, or are strangers in it.

        Only how often they share it is learned, within bounds. Left free, the class drifts off to
        model faint likenesses between strangers, and the matches take in the relatives.
        """
        shared = match * ~self._far / (match * ~self._far).sum(axis=-1, keepdims=True)
        luck = (unrelated * self._agrees).sum(axis=-1, keepdims=True)
        reach = (shared * self._agrees).sum(axis=-1, keepdims=True)
        seen = ((related * self._agrees).sum(axis=-1, keepdims=True) - luck) / np.maximum(reach - luck, 1e-6)
        usual = self._sharing[RELATED][:, :1]
        least = np.minimum(usual, self._sharing[RELATED]) * LEAST_SHARING
        share = np.clip(seen, least, np.where(self._personal, 4 * usual, 0.98))
        leashed: Array = share * shared + (1 - share) * unrelated
        # Siblings and sister products are given names that look alike.
        leashed[self._name] = np.maximum(leashed[self._name], self._lookalike)
        return leashed


def _smoothed(counts: Array, prior: Array, strength: Array | float) -> Array:
    smoothed: Array = (counts + strength * prior) / (counts.sum(axis=-1, keepdims=True) + strength)
    return smoothed
