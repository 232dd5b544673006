"""The fitted weights: Fellegi-Sunter with a third class, contexts and value frequencies."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from onefold.arrays import Array
from onefold.decision.evidence import CELLS, Evidence, likelihoods
from onefold.decision.priors import MATCH, RELATED, UNRELATED
from onefold.measures import MISSING

TINY = 1e-12
LIMIT = 1e150


@dataclass(frozen=True, eq=False)
class Weights:
    shares: Array
    """The share of all pairs in each class."""
    tables: Array
    """`tables[class, field, context, level]`: the chance of the level, given that it is not missing."""
    usual: Array
    """`usual[field, level]`: the same for unrelated pairs in any context."""

    @cached_property
    def terms(self) -> Array:
        """`[field, cell, class]` as (constant, factor of commonness), relative to unrelated pairs.

        Only the part of an agreement that is coincidence grows with the value's commonness.
        """
        tables = np.maximum(self.tables, TINY)
        coincidence = np.minimum(tables, self.usual[:, None, :])
        terms = np.stack([tables - coincidence, coincidence], axis=-1) / tables[UNRELATED, ..., None]
        terms[:, :, :, MISSING] = 1, 0
        return np.ascontiguousarray(terms.reshape(3, -1, CELLS, 2).transpose(1, 2, 0, 3))

    def joint(self, evidence: Evidence) -> Array:
        """`[class, pair]`: proportional to the probability that the pair is of the class."""
        joint = likelihoods(evidence, self.terms)
        joint *= self.shares[:, None]
        return np.clip(joint, 1 / LIMIT, LIMIT, out=joint)

    def log_odds(self, evidence: Evidence) -> tuple[Array, Array]:
        """For a match: as it stands, and if the two records were known to be close in some way."""
        joint = self.joint(evidence)
        near = joint[UNRELATED] * (self.shares[MATCH] / self.shares[UNRELATED])
        return np.log(joint[MATCH] / (joint[RELATED] + joint[UNRELATED])), np.log(
            joint[MATCH] / (joint[RELATED] + near)
        )
