"""Learn the weights without labels, by expectation maximisation on a weighted sample of all pairs."""

import numpy as np

from onefold.arrays import Array
from onefold.cleaning import Records
from onefold.comparison import Comparer, Parents
from onefold.decision.evidence import Evidence, tally
from onefold.decision.priors import CONTEXTS, MATCH, RELATED, SOME_AGREE, UNRELATED, alike, by_chance, sharing
from onefold.decision.weights import Weights
from onefold.measures import EXACT, LEVEL_COUNT, MISSING

ROUNDS = 12
PRIOR_PAIRS = 30
"""What the starting weights of matches and of related pairs count for, in pairs..."""
PRIOR_STRANGERS = 300
"""...and those of unrelated pairs, of which even a small table has many."""
MOST_RELATED = 5
"""Related pairs for each record, at most."""
LEAST_SHARING = 0.5
MOST_PERSONAL_CHANGE = 0.15
"""How often a match may differ wholly in something personal. Past this, relatives pass for matches."""


class Learner:
    def __init__(self, comparer: Comparer, parents: Parents, evidence: Evidence, pair_weights: Array) -> None:
        self._records: Records = comparer.records
        self._evidence, self._pair_weights = evidence, pair_weights
        fields = self._records.fields
        self._agrees = comparer.agrees[:, None, :]
        self._alike = np.array([alike(field) for field in fields])
        self._by_chance = np.array([by_chance(field) for field in fields])
        follows = [max(parents[field.name].values(), default=0.0) for field in fields]
        self._sharing = np.stack([sharing(*pair) for pair in zip(fields, follows, strict=True)], axis=1)[..., None]
        self._personal = np.array([field.concept.odds.personal for field in fields])
        self._related = np.array([field.concept.odds.related for field in fields])[:, None, None]
        self._different = np.arange(LEVEL_COUNT) == np.array([f.measure.different for f in fields])[:, None, None]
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
        return Weights(np.array([each, each, 1 - 2 * each]), self._expected(usual, self._alike), usual)

    def fit(self, weights: Weights | None = None, known: Array | None = None, rounds: int = ROUNDS) -> Weights:
        """Improve `weights`. `known` gives each pair's chance of being a match, or NaN."""
        weights = weights or self.start()
        for _ in range(rounds):
            joint = weights.joint(self._evidence)
            if known is not None:
                told = ~np.isnan(known)
                joint[MATCH, told] = 0
                joint[:, told] *= (1 - known[told]) / joint[:, told].sum(axis=0)
                joint[MATCH, told] = known[told]
            joint *= self._pair_weights / joint.sum(axis=0)
            weights = self._maximise(tally(self._evidence, joint), joint.sum(axis=1))
        return weights

    def _usual(self, counts: Array) -> Array:
        usual = _smoothed(counts.sum(axis=1), self._by_chance, PRIOR_STRANGERS)
        return np.maximum(usual, self._rarest)  # type: ignore[no-any-return]

    def _expected(self, usual: Array, spellings: Array) -> Array:
        expected: Array = self._sharing * spellings[:, None] + (1 - self._sharing) * usual[:, None]
        return expected

    def _maximise(self, counts: Array, totals: Array) -> Weights:
        counts[..., MISSING] = 0
        usual = self._usual(counts[UNRELATED])
        expected = self._expected(usual, self._alike)
        strength = np.full((3, 1, CONTEXTS, 1), float(PRIOR_PAIRS))
        strength[UNRELATED, :, :SOME_AGREE] = PRIOR_STRANGERS
        tables = _smoothed(counts, expected, strength)
        tables[UNRELATED] = np.maximum(tables[UNRELATED], np.minimum(self._rarest[:, None], expected[UNRELATED]))
        self._leash(tables)
        # Relatives share much. Without this floor the class drifts off to model faint likenesses.
        agreeing = (tables[RELATED] * self._agrees).sum(axis=-1, keepdims=True)
        floor = LEAST_SHARING * self._sharing[RELATED]
        lift = np.maximum(floor - agreeing, 0) / np.maximum(1 - agreeing, 1e-6) * ~self._personal[:, None, None]
        tables[RELATED] += lift * (self._alike[:, None] - tables[RELATED])
        matches = totals[MATCH] + 1
        related = np.clip(totals[RELATED] + 1, 0.1 * matches, max(MOST_RELATED * len(self._records), matches))
        shares = np.array([matches, related, totals[UNRELATED] + 8])
        return Weights(shares / shares.sum(), tables, usual)

    def _leash(self, tables: Array) -> None:
        """Keep the classes' meanings: in what is personal, matches agree and relatives are strangers."""
        personal = self._personal
        match, related, unrelated = (table[personal] for table in tables)
        different, agrees = self._different[personal], self._agrees[personal]
        wholly = (match * different).sum(axis=-1, keepdims=True)
        most = np.maximum(MOST_PERSONAL_CHANGE, 3 * (1 - self._sharing[MATCH, personal]))
        match = np.where(different, np.minimum(match, most), match * (1 - np.minimum(wholly, most)) / (1 - wholly))
        shared = match * agrees / (match * agrees).sum(axis=-1, keepdims=True)
        luck = (unrelated * agrees).sum(axis=-1, keepdims=True)
        seen = ((related * agrees).sum(axis=-1, keepdims=True) - luck) / np.maximum(1 - luck, 1e-6)
        share = np.clip(seen, self._related[personal] / 2, self._related[personal] * 4)
        tables[MATCH, personal] = match
        tables[RELATED, personal] = share * shared + (1 - share) * unrelated


def _smoothed(counts: Array, prior: Array, strength: Array | float) -> Array:
    smoothed: Array = (counts + strength * prior) / (counts.sum(axis=-1, keepdims=True) + strength)
    return smoothed
