"""The weights that a field starts from, and that hold learning on a leash."""

import numpy as np

from onefold.arrays import Array
from onefold.cleaning import Field
from onefold.concepts import Odds
from onefold.measures import EXACT, FIRST_LEVEL, LEVEL_COUNT, SWAPPED

MATCH, RELATED, UNRELATED = range(3)
"""One entity; two that share a home, an employer or a product line; two with nothing in common."""
NO_PARENT, ALL_DIFFER, SOME_NEAR, SOME_AGREE, ALL_AGREE = range(5)
"""A field's context: what the fields that it follows did in the same pair."""
CONTEXTS = 5
SWAP_SHARE = 0.02


def alike(field: Field, odds: Odds) -> Array:
    """The levels of two spellings of one true value."""
    levels = field.measure.all_levels
    table = np.zeros(LEVEL_COUNT)
    shares = np.array([level.share for level in levels[FIRST_LEVEL:-1]])
    table[FIRST_LEVEL : len(levels) - 1] = max(odds.inexact, 0.02) * shares / max(shares.sum(), 1e-9)
    table[SWAPPED] = SWAP_SHARE if field.partner else 0
    table[EXACT] = 1 - table.sum()
    return table


def by_chance(field: Field) -> Array:
    """The levels of two unrelated values."""
    levels = field.measure.all_levels
    exact = min(field.concept.odds.chance, field.chance) if field.filled > 100 else field.concept.odds.chance
    table = np.zeros(LEVEL_COUNT)
    table[SWAPPED : len(levels)] = [level.chance + level.times_exact * exact for level in levels[SWAPPED:]]
    table *= min(1, 0.6 * (1 - exact) / table.sum())
    table[EXACT] = exact
    table[len(levels) - 1] = 1 - table.sum()
    return table


def sharing(odds: Odds, follows: float) -> Array:
    """`[class, context]`: how often the two rows hold one true value."""
    shares = np.array([1 - odds.differ, odds.related, 0.0])[:, None].repeat(CONTEXTS, axis=1)
    shares[:, SOME_AGREE:] += (1 - shares[:, SOME_AGREE:]) * follows
    if not odds.personal:
        shares[:, ALL_DIFFER] *= 1 - 0.6 * follows  # who moves house changes street and town at once
    return shares
