"""What `dedupe` and `link` give back."""

from functools import cached_property
from typing import Any

import polars as pl

from onefold.decision import Model
from onefold.resolve.pairs import pair_table
from onefold.resolve.run import Run
from onefold.resolve.summary import Summary, summarise
from onefold.spec import Spec
from onefold.tables import to_caller, with_columns


class Result:
    """The entities found. Each table is made when first asked for, in the caller's kind of frame."""

    def __init__(self, run: Run) -> None:
        self.run = run

    @cached_property
    def _records(self) -> tuple[pl.DataFrame, dict[str, str]]:
        run, tables = self.run, self.run.prepared.tables
        added = {
            "entity_id": pl.Series(run.entity_ids),
            "entity_size": pl.Series(run.entity_sizes),
            "match_probability": pl.Series(run.match_probabilities.round(4), nan_to_null=True),
        }
        if len(tables) > 1:
            added["source"] = pl.Series([table.name for table in tables]).gather(run.prepared.sources)
        return with_columns(tables, pl.DataFrame(added))

    @cached_property
    def records(self) -> Any:
        """Every input row, in order and untouched, with `entity_id`, `entity_size` and `match_probability`.

        With several inputs, their columns are united by name and `source` names each row's input.
        """
        return to_caller(self._records[0], self.run.prepared.tables, same_rows=True)

    @cached_property
    def pairs(self) -> Any:
        """The pairs of rows that are or may be one entity, each with its probability and outcome."""
        return to_caller(pair_table(self.run), self.run.prepared.tables)

    @property
    def model(self) -> Model:
        """The plan and the learned weights, to `save` and to use on other rows."""
        return self.run.model

    @property
    def spec(self) -> Spec:
        """The complete plan that ran."""
        return self.run.model.spec

    @cached_property
    def summary(self) -> Summary:
        return summarise(self.run, self._records[1])

    def __repr__(self) -> str:
        return "\n".join(self.summary.lines())
