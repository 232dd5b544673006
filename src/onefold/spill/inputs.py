"""The inputs as blocks of rows in input order. A row's id is its block's number and its place there."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from onefold.arrays import Array
from onefold.spec import Spec
from onefold.spill.blocks import Block
from onefold.spill.engine import DRIVER, PLACE, Engine, Held, Piece, Shuffle, ids_in, spread
from onefold.tables import Table, unite
from onefold.tables.table import Dialect
from onefold.tables.text import as_text

MOST_NOTES = 10


@dataclass(frozen=True)
class Inputs:
    tables: tuple[Table, ...]
    """Each source with a few rows only, which show every column's type."""
    sources: Array
    """For each block, its source..."""
    heights: Array
    """...and its number of rows."""

    @property
    def rows(self) -> int:
        return int(self.heights.sum())

    def source_of(self, rows: Array) -> Array:
        return self.sources.take(rows >> 32)

    def block(self, held: Held) -> Table:
        """The part's block, with all columns of its source."""
        like = self.tables[int(self.sources[held.part])]
        return replace(like, frame=shaped_like([like], held["raw"]))

    def keys(self, spec: Spec, source: int, frame: pl.DataFrame, rows: Array) -> pl.Series:
        if name := spec.id_of(self.tables[source].name):
            return as_text(frame[name]).alias("key")
        own = self.heights * (self.sources == source)
        return pl.Series("key", (np.cumsum(own) - own)[rows >> 32] + (rows & PLACE) + 1).cast(pl.String)

    def send(self, held: Held, parts: Array, beside: pl.DataFrame | None = None) -> Iterator[Piece]:
        """Send the block's rows to `parts`, where `gathered` reads them. `beside` goes along as "beside"."""
        frame = self.block(held).frame
        rows = pl.DataFrame({"row": ids_in(held.part, frame.height)})
        yield from spread(f"source {self.sources[held.part]}", frame, parts)
        yield from spread("beside", rows if beside is None else rows.hstack(beside), parts)

    def resend(self, held: Held, parts: Array) -> Iterator[Piece]:
        """Send on the rows that `send` brought. They arrive out of order, but each source's stay together."""
        beside = held["beside"]
        sources = self.source_of(beside["row"].to_numpy())
        for source, table in enumerate(self.gathered(held)):
            yield from spread(f"source {source}", table.frame, parts[sources == source])
        yield from spread("beside", beside, parts)

    def renumbered(self, spec: Spec, rows: Array) -> dict[str, str]:
        """For the rows that go by their numbers: their names among `rows` alone, and in the whole table."""
        names: dict[str, str] = {}
        for source, table in enumerate(self.tables):
            if not spec.id_of(table.name):
                prefix = f"{table.name}:" * (len(self.tables) > 1)
                keys = self.keys(spec, source, table.frame, rows[self.source_of(rows) == source])
                names |= {f"{prefix}{number}": prefix + key for number, key in enumerate(keys, 1)}
        return names

    def gathered(self, held: Held) -> list[Table]:
        return [
            replace(table, frame=held[kind] if (kind := f"source {source}") in held else table.frame.clear())
            for source, table in enumerate(self.tables)
        ]


def shaped_like(tables: Sequence[Table], frame: pl.DataFrame) -> pl.DataFrame:
    """`frame` with the columns and types that it would have under `tables`."""
    if all(table.frame.schema == frame.schema for table in tables):
        return frame
    return unite([*tables, Table("", frame)])[sum(table.frame.height for table in tables) :]


def specimen(frame: pl.DataFrame) -> pl.DataFrame:
    """A row with a value for each column that has one."""
    return frame[sorted({column.is_not_null().arg_max() or 0 for column in frame})] if frame.height else frame


def load(engine: Engine, sources: Sequence[tuple[Table, Iterable[Block]]]) -> tuple[Shuffle, Inputs]:
    """Read the blocks of each source, whose `Table` gives its name and kind."""
    raw = engine.load(
        partial(_load, source, block) for source, (_, blocks) in enumerate(sources) for block in blocks
    )
    return raw, inputs_of(engine.collect(raw), [table for table, _ in sources])


def _load(source: int, block: Block, part: int) -> Iterator[Piece]:
    return pieces_of(block(), source, part)


def pieces_of(table: Table, source: int, part: int) -> Iterator[Piece]:
    frame = pl.DataFrame([as_text(column) if column.dtype == pl.Object else column for column in table.frame])
    about = json.dumps([source, frame.height, table.notes, table.dialect and asdict(table.dialect)])
    yield Piece("raw", part, frame)
    yield Piece("about", DRIVER, pl.DataFrame({"about": [about]}))
    yield Piece(f"specimen {source}", DRIVER, specimen(frame))


def inputs_of(told: Held, tables: Sequence[Table]) -> Inputs:
    blocks = [json.loads(about) for about in told["about"]["about"]]
    described = []
    for source, table in enumerate(tables):
        own = [block for block in blocks if block[0] == source]
        dialects = [Dialect(**block[3]) for block in own if block[3]]
        described.append(
            replace(
                table,
                frame=specimen(unite([Table("", frame) for frame in told.each(f"specimen {source}")])),
                notes=tuple(dict.fromkeys(note for block in own for note in block[2]))[:MOST_NOTES],
                # The first letter beyond ASCII, which shows the encoding, can come late.
                dialect=min(dialects, key=lambda dialect: dialect.encoding == "utf-8", default=None),
                original=None,
            )
        )
    sources, heights = np.array([block[:2] for block in blocks]).T
    return Inputs(tuple(described), sources.astype(np.int32), heights)
