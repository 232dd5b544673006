"""Split the rows into those kept and those removed, and count them by list."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from onefold.arrays import Array
from onefold.merging.roster import Roster

REASONS = (
    "duplicate",
    "suppressed: address",
    "suppressed: household",
    "suppressed: may match",
    "suppressed: match",
)
CLEAR, ADDRESS, HOUSEHOLD, MAY_MATCH, MATCH = range(5)
"""Why an entity is suppressed, the strongest reason highest. Also positions in `REASONS`."""


@dataclass(frozen=True, eq=False)
class Purge:
    roster: Roster
    survivors: Array
    """For each entity, the row that stands for it."""
    suppressed: Array
    """For each entity, `CLEAR` or why it is suppressed."""

    @cached_property
    def kept(self) -> Array:
        """For each row, whether it stays."""
        kept = np.zeros(len(self.roster.entities), np.bool_)
        kept[self.survivors[self.suppressed == CLEAR]] = True
        return kept

    def removals(self) -> pl.DataFrame:
        """Each removed `row` with its `reason`, and the row of its `survivor` unless it is suppressed."""
        rows = np.flatnonzero(~self.kept)
        entities = self.roster.entities[rows]
        why = pl.Series(self.suppressed[entities], dtype=pl.UInt32)
        survivor = pl.Series(self.survivors[entities]).set(why != CLEAR, None)
        return pl.DataFrame({"row": rows, "reason": pl.Series(REASONS).gather(why), "survivor": survivor})

    @cached_property
    def counts(self) -> pl.DataFrame:
        """For each list, its `input` rows as `suppressed`, `duplicate` and `net`."""
        roster = self.roster
        barred = self.suppressed[roster.entities] != CLEAR
        kinds = {
            "input": barred | True,
            "suppressed": barred,
            "duplicate": ~barred & ~self.kept,
            "net": self.kept,
        }
        counts = {
            k: np.bincount(roster.sources[rows], minlength=len(roster.tables)) for k, rows in kinds.items()
        }
        return pl.DataFrame({"list": [table.name for table in roster.tables], **counts})

    @cached_property
    def overlap(self) -> pl.DataFrame:
        """For each two lists that have entities in common, how many: `list_a`, `list_b`, `entities`."""
        roster = self.roster
        rows = pl.DataFrame({"entity": roster.contest, "a": roster.sources[roster.rivals]}).unique()
        both = rows.join(rows.rename({"a": "b"}), on="entity").filter(pl.col("a") < pl.col("b"))
        a, b, shared = both.group_by("a", "b").len().sort("a", "b")
        names = self.counts["list"]
        return pl.DataFrame(
            {"list_a": names.gather(a), "list_b": names.gather(b), "entities": shared.cast(pl.Int64)}
        )
