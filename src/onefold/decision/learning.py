"""Learn the weights without labels, by expectation maximisation on a weighted sample of all pairs."""

import numpy as np

from onefold.arrays import Array
from onefold.comparison import Comparer, Parents, Sample
from onefold.decision import leash
from onefold.decision.evidence import Evidence, tally
from onefold.decision.priors import CONTEXTS, MATCH, RELATED, SOME_NEAR, UNRELATED, Priors
from onefold.decision.weights import Weights
from onefold.measures import EXACT

ROUNDS = 12
PRIOR_PAIRS = 30
"""What the starting weights of matches and of related pairs count for, in pairs..."""
PRIOR_STRANGERS = 300
"""...and those of unrelated pairs, of which even a small table has many."""
FEW_PAIRS = 4


class Learner:
    """Fits `Weights` to the `evidence` seen in a `sample`."""

    def __init__(
        self, comparer: Comparer, parents: Parents, evidence: Evidence, sample: Sample, *, things: bool
    ) -> None:
        self._records, self._evidence, self._stands_for = comparer.records, evidence, sample.weights
        self._priors = Priors(comparer, parents, things=things)
        # One lucky random pair stands for thousands, and must not found a class of its own.
        self._trusted = np.minimum(sample.weights, 3 * sample.candidate_weight)
        # A level that the sample is too small to show must not be taken never to happen.
        effective_size = sample.weights.sum() ** 2 / max(np.square(sample.weights).sum(), 1)
        by_chance = self._priors.by_chance[:, 0]
        self._rarest = 0.3 * np.minimum(by_chance, 1 / max(effective_size, 1))
        self._rarest[:, EXACT] = np.minimum(by_chance[:, EXACT], 0.02 / max(len(self._records), 1))

    def start(self) -> Weights:
        """Nearly all pairs are unrelated, so those can be counted before anything is known."""
        priors, records = self._priors, self._records
        everyone = np.zeros((3, len(self._stands_for)))
        everyone[UNRELATED] = self._stands_for
        usual = self._usual(leash.plausible(priors, tally(self._evidence, everyone)))
        # Equal e-mail addresses and the like are mostly the duplicates themselves.
        usual[priors.nearly_unique, EXACT] = self._rarest[priors.nearly_unique, EXACT]
        tables = priors.tables(usual)
        tables[RELATED] = leash.relatives(priors, *tables)
        matches = min(0.25 * max(len(records), 1) / max(records.pair_count, 1), 0.1)
        related = leash.related_pairs(priors, tables[MATCH], matches, matches, len(records))
        return Weights(np.array([matches, related, 1 - matches - related]), tables, usual)

    def fit(
        self,
        weights: Weights | None = None,
        known: Array | None = None,
        rounds: int = ROUNDS,
        emphasis: Array | float = 1.0,
    ) -> Weights:
        """Improve `weights`.

        `known` gives each pair's chance of being a match, or NaN. `emphasis` scales a pair's say in
        the tables, but not in the classes' shares.
        """
        weights = weights or self.start()
        if known is None and len(self._records.fields) < 2:
            return weights  # learning rests on fields that agree together
        for _ in range(rounds):
            joint = weights.joint(self._evidence)
            if known is not None:
                told = ~np.isnan(known)
                joint[MATCH, told] = 0
                joint[:, told] *= (1 - known[told]) / joint[:, told].sum(axis=0)
                joint[MATCH, told] = known[told]
            joint *= self._trusted / joint.sum(axis=0)
            joint[UNRELATED] += self._stands_for - self._trusted
            weights = self._maximise(tally(self._evidence, joint * emphasis), joint.sum(axis=1))
        return weights

    def _usual(self, counts: Array) -> Array:
        seen = _smoothed(counts[UNRELATED].sum(axis=1), self._priors.by_chance[:, 0], PRIOR_STRANGERS)
        usual: Array = np.maximum(seen, self._rarest)
        return usual

    def _maximise(self, counts: Array, totals: Array) -> Weights:
        priors = self._priors
        usual = self._usual(leash.plausible(priors, counts))
        expected = priors.tables(usual)
        strength = np.full((3, 1, CONTEXTS, 1), float(PRIOR_PAIRS))
        strength[UNRELATED, :, :SOME_NEAR] = PRIOR_STRANGERS
        # A level that only a pair or two show would otherwise vouch for those very pairs.
        counts[MATCH] *= counts[MATCH] / (counts[MATCH] + FEW_PAIRS)
        tables = _smoothed(counts, expected, strength)
        least = np.maximum(np.minimum(self._rarest[:, None], expected[UNRELATED]), priors.echo)
        tables[UNRELATED] = np.maximum(tables[UNRELATED], least)
        matches, related = totals[MATCH] + 1, totals[RELATED] + 1
        tables[MATCH] = leash.matches(priors, tables[MATCH], related / matches)
        tables[RELATED] = leash.relatives(priors, *tables)
        related = leash.related_pairs(priors, tables[MATCH], matches, related, len(self._records))
        shares = np.array([matches, related, totals[UNRELATED] + 8])
        return Weights(shares / shares.sum(), tables, usual)


def _smoothed(counts: Array, prior: Array, strength: Array | float) -> Array:
    smoothed: Array = (counts + strength * prior) / (counts.sum(axis=-1, keepdims=True) + strength)
    return smoothed
