"""Labelled folders as lookups: a reference, inputs, and the entity of each."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl
from common import read_csv

from onefold import Index
from onefold.arrays import Array


@dataclass(frozen=True)
class LookupSet:
    name: str
    reference: pl.DataFrame
    inputs: pl.DataFrame
    entities: Array
    """Of the reference's rows."""
    wanted: Array
    """Of the inputs."""

    @property
    def answerable(self) -> Array:
        return np.isin(self.wanted, self.entities)

    def is_right(self, rows: Array) -> Array:
        """`rows` has a line of reference rows for each input."""
        return (self.entities[rows] == self.wanted[:, None]) & (rows >= 0)

    def head(self, inputs: int) -> "LookupSet":
        return replace(self, inputs=self.inputs.head(inputs), wanted=self.wanted[:inputs])

    def shrunk(self, size: int) -> "LookupSet":
        """A few inputs with a reference of just their nearest rows, right or wrong."""
        few = self.head(size)
        nearest = np.unique(few.first_answers(Index.build(self.reference))[0].clip(0))
        return replace(few, reference=self.reference[nearest], entities=self.entities[nearest])

    def halved(self) -> "LookupSet":
        """Without the true rows of half of the inputs."""
        known = np.unique(self.wanted[self.answerable])
        kept = ~np.isin(self.entities, np.random.default_rng(0).choice(known, len(known) // 2, replace=False))
        return replace(self, reference=self.reference.filter(kept), entities=self.entities[kept])

    def first_answers(self, index: Index) -> tuple[Array, Array]:
        """Each input's best row of the reference, or -1, and its confidence."""
        found = index.lookup(self.inputs, min_confidence=0)
        return self.rows_of(found), found["confidence"].fill_null(0).to_numpy()

    def rows_of(self, found: pl.DataFrame) -> Array:
        numbers = self.reference.select(match_id="id").with_row_index("row").cast({"row": pl.Int64})
        return (
            found.join(numbers, on="match_id", how="left", maintain_order="left")["row"]
            .fill_null(-1)
            .to_numpy()
        )


def table_path(folder: Path, stem: str) -> Path | None:
    return next(folder.glob(f"{stem}.csv*"), None)


def open_set(folder: Path) -> LookupSet:
    """A folder with one table is split: the first row of each entity is the reference."""
    a, b, truth = (
        read_csv(path) if (path := table_path(folder, stem)) else None for stem in ("a", "b", "truth")
    )
    if a is None or truth is None:
        raise SystemExit(f"{folder} needs a.csv and truth.csv. See benchmarks/README.md.")

    def entities(table: pl.DataFrame) -> pl.Series:
        return table.select("id").join(truth, on="id", how="left", maintain_order="left")["entity"].hash()

    if b is None:
        first = entities(a).is_first_distinct()
        a, b = a.filter(first), a.filter(~first).sample(fraction=1, shuffle=True, seed=0)
    return LookupSet(folder.name, a, b, entities(a).to_numpy(), entities(b).to_numpy())
