"""Keep the three classes to their meanings.

Left free, learning fits whatever structure a table has: the related class drifts off to model faint
likenesses between strangers, and the matches take in the relatives.
"""

import numpy as np

from onefold.arrays import Array
from onefold.decision.priors import MATCH, RELATED, SOME_NEAR, UNRELATED, Priors
from onefold.measures import MISSING

MOST_LUCK = 0.15
"""How often strangers may agree in a telling field. More, and the table is a few large entities."""
MOST_PERSONAL_CHANGE = 0.15
"""How often a match may differ wholly in something personal, where no relatives could pass for one."""
SIMILAR_SIBLINGS = 0.02
"""Siblings and sister products are given names that look alike at least this often."""
LEAST_RELATED, MOST_RELATED = 0.2, 5
"""Related pairs: at least so many for each match, and at most so many for each record."""


def _share(table: Array, levels: Array) -> Array:
    share: Array = (table * levels).sum(axis=-1, keepdims=True)
    return share


def plausible(priors: Priors, counts: Array) -> Array:
    """Drop the missing values from `counts`, and any belief that strangers often share a rare one."""
    counts[..., MISSING] = 0
    strangers = counts[UNRELATED, :, :SOME_NEAR]
    agreeing = _share(strangers, priors.agrees)
    excess = np.maximum(agreeing - MOST_LUCK * strangers.sum(axis=-1, keepdims=True), 0) * priors.telling
    strangers += excess * (priors.by_chance - strangers * priors.agrees / np.maximum(agreeing, 1e-9))
    return counts


def matches(priors: Priors, match: Array, relatives_per_match: float) -> Array:
    """In what is personal, matches mostly agree; the more so where there are relatives."""
    far = _share(match, priors.far)
    slack = 0 if priors.things else MOST_PERSONAL_CHANGE * max(1 - relatives_per_match, 0) ** 2
    kept = np.minimum(far, np.where(priors.personal, 3 * (1 - priors.sharing[MATCH]) + slack, 1))
    leashed: Array = match * np.where(priors.far, kept / far, (1 - kept) / np.maximum(1 - far, 1e-9))
    return leashed


def relatives(priors: Priors, match: Array, related: Array, unrelated: Array) -> Array:
    """Relatives either share a value, spelled as in matches, or are strangers in it.

    Only how often they share it is learned, within bounds.
    """
    shared = match * ~priors.far / _share(match, ~priors.far)
    luck = _share(unrelated, priors.agrees)
    seen = (_share(related, priors.agrees) - luck) / np.maximum(_share(shared, priors.agrees) - luck, 1e-6)
    usual = priors.sharing[RELATED][:, :1]
    least = np.minimum(usual, priors.sharing[RELATED]) / 2
    share = np.clip(seen, least, np.where(priors.personal, 4 * usual, 0.98))
    leashed: Array = share * shared + (1 - share) * unrelated
    leashed[priors.name] = np.maximum(leashed[priors.name], SIMILAR_SIBLINGS * priors.near_miss[priors.name])
    return leashed


def related_pairs(priors: Priors, match: Array, matched: float, counted: float, records: int) -> float:
    """A few twins may hide in any table, unless its matches plainly do change their names."""
    if not (priors.things or priors.personal.any()):
        return matched / 1000  # no field could tell relatives apart
    renamed = _share(match, priors.far)[priors.name, 0, 0]
    least = LEAST_RELATED * min(1, (0.01 / renamed) ** 2) * matched
    return float(np.clip(counted, least, max(MOST_RELATED * records, matched)))
