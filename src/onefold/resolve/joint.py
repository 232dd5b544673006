"""Keep a joint name, which resembles two people at once, from making them one."""

from dataclasses import replace

import numpy as np

from onefold.arrays import Array, unpack_pairs
from onefold.cleaning.joint import joint_rows
from onefold.clustering.entities import UNSEEN
from onefold.clustering.merge import merge
from onefold.resolve.guided import RULED
from onefold.resolve.run import Run
from onefold.rules import method_of


def part_joint_names(run: Run, rows: Array | None = None) -> Run:
    """Group anew each entity that mixes joint names and single ones, without the links between the two.

    `rows` marks the joint names, if the run does not hold its tables.
    """
    if method_of(run.spec) != "learned" or run.spec.clustering == "closure":
        return run  # a stated policy is followed to the letter
    rows = joint_rows(run.prepared.tables, run.prepared.spec) if rows is None else rows
    if not rows.any():
        return run
    entities, count = run.matching.entities, len(run.matcher.records)
    roots, joint = entities.roots, np.bincount(run.matcher.records.of_row[rows], minlength=count) > 0
    mixed = np.isin(roots, np.intersect1d(roots[joint], roots[~joint]))
    left, right = unpack_pairs(entities.links.pairs)
    kept = (
        mixed[left]
        & (roots[left] == roots[right])
        & ((joint[left] == joint[right]) | (entities.links.weights >= RULED))
    )
    weights = entities.links.weights[kept].astype(np.float64)
    parted = merge(
        left[kept], right[kept], weights, np.ones(count, np.int64), np.zeros(count, np.int64), UNSEEN
    )
    entities = replace(entities, roots=np.where(mixed, parted.roots, roots))
    return replace(run, matching=replace(run.matching, entities=entities))
