"""Transitive closure, and vetoes that hold for a whole entity."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from onefold.arrays import Array, unpack_pairs
from onefold.clustering.entities import Constraints, Entities, Links
from onefold.clustering.merge import NEVER, components, merge


def closure(links: Links, sides: Array, constraints: Constraints) -> Entities:
    """Join whatever a chain of positive links connects, but no two records that must stay apart.

    Where a chain must break, the strongest links hold.
    """
    likely = links.weights > 0
    links = Links(links.pairs[likely], links.weights[likely])
    roots = components(*unpack_pairs(np.append(links.pairs, constraints.together)), len(sides))
    if len(constraints.apart) or sides.any():
        roots = components(*unpack_pairs(constraints.together), len(sides))
        left, right = unpack_pairs(np.append(links.pairs, constraints.apart))
        totals = np.append(links.weights.astype(np.float64), np.full(len(constraints.apart), NEVER))
        merged_sides = np.zeros(len(sides), np.int64)
        np.bitwise_or.at(merged_sides, roots, sides)
        held = np.bincount(roots, minlength=len(sides))
        roots = merge(roots[left], roots[right], totals, held, merged_sides, 0.0).roots[roots]
    return Entities(roots, links, np.empty(0), np.empty(0))


def without_vetoed(entities: Entities, vetoed_within: Callable[[Array], Array], together: Array) -> Entities:
    """Split each entity that holds a vetoed pair. `vetoed_within` finds those pairs, given the roots."""
    roots, links = entities.roots, entities.links
    if not len(apart := vetoed_within(roots)):
        return entities
    broken = np.isin(roots, roots[apart >> 32])
    left, right = unpack_pairs(links.pairs)
    inside = broken[left] & (roots[left] == roots[right])
    sides = np.zeros(len(roots), np.int64)
    split = closure(Links(links.pairs[inside], links.weights[inside]), sides, Constraints(together, apart))
    return replace(entities, roots=np.where(broken, split.roots, roots))
