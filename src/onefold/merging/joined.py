"""Put the rows of each entity's sources next to each other."""

from typing import Literal

import numpy as np
import polars as pl

from onefold.errors import SpecError, suggest
from onefold.merging.roster import Roster
from onefold.tables import free_name

JOINS: dict[str, Literal["left", "inner", "full"]] = {"left": "left", "inner": "inner", "outer": "full"}


def check_join(how: str, sources: int) -> None:
    if how not in JOINS:
        raise SpecError(f'Unknown join "{how}". {suggest(how, JOINS)}')
    if sources < 2:
        raise SpecError("A join needs two or more inputs. For one row per entity, use the golden records.")


def side_by_side(roster: Roster, how: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The joined columns, and for each line its `entity` and each source's row, named by position.

    A column whose name an earlier source has takes its own source's name as a suffix.
    """
    check_join(how, len(roster.tables))
    sides = [np.flatnonzero(roster.sources == source) for source in range(len(roster.tables))]
    first, *rest = (
        pl.DataFrame({"entity": roster.entities[rows], str(s): rows}) for s, rows in enumerate(sides)
    )
    for side in rest:
        first = first.join(side, on="entity", how=JOINS[how], coalesce=True, maintain_order="left_right")
    columns: dict[str, pl.Series] = {}
    start = 0
    for source, table in enumerate(roster.tables):
        for column in table.frame:
            name = column.name
            if name in columns:
                name = free_name(f"{name}_{table.name}", {*columns, *roster.frame.columns})
            columns[name] = column.gather(first[str(source)] - start)
        start += table.frame.height
    return pl.DataFrame(columns), first
