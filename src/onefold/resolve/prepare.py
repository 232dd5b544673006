"""The first half of a run: from tables to a complete plan and integer records."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from onefold.arrays import Array, coded
from onefold.cleaning import Cleaned, clean, without_placeholders
from onefold.cleaning.acronyms import with_acronyms_written_out
from onefold.cleaning.written import Written, written_columns
from onefold.kernel import in_parallel
from onefold.profiling import complete
from onefold.rules import names_in
from onefold.spec import Column, Spec, check_spec, ignore
from onefold.tables import Table


@dataclass(frozen=True, eq=False)
class Prepared:
    """The inputs, what each column is taken for, and the cleaned fields over all their rows."""

    tables: tuple[Table, ...]
    spec: Spec
    fields: list[Cleaned]
    across: bool
    written: Sequence[Written] = ()
    """The columns that rules and keys name."""

    @cached_property
    def sources(self) -> Array:
        """For each row, the position of its table."""
        return np.repeat(
            np.arange(len(self.tables), dtype=np.int32), [table.frame.height for table in self.tables]
        )

    @cached_property
    def keys(self) -> pl.DataFrame:
        """Each row's `source` and `key`: its id as text, or else its number from 1."""
        frames = []
        for table in self.tables:
            name = self.spec.id_of(table.name)
            key = (
                table.text()[name]
                if name
                else pl.int_range(1, table.frame.height + 1, eager=True).cast(pl.String)
            )
            frames.append(key.to_frame("key").select(pl.lit(table.name).alias("source"), "key"))
        return pl.concat(frames)


def prepare(tables: Sequence[Table], spec: Spec, *, across: bool, every_column: bool = False) -> Prepared:
    """With `every_column`, all columns are kept as written, not only those that the spec's texts name."""
    texts = {table.name: table.text() for table in tables}
    check_spec(spec, {source: text.columns for source, text in texts.items()})
    headers = {name for text in texts.values() for name in text.columns}
    named = headers if every_column else names_in(spec, headers)
    encoded = iter(
        in_parallel(coded, [column for text in texts.values() for column in text], pl.Series.estimated_size)
    )
    columns = {source: {name: next(encoded) for name in text.columns} for source, text in texts.items()}
    spec = complete(spec, columns)
    prepared = Prepared(
        tuple(tables),
        spec,
        without_placeholders([with_acronyms_written_out(field) for field in clean(spec, columns)]),
        across,
        written_columns(spec, columns, named),
    )
    return replace(prepared, fields=[field for field in prepared.fields if _can_be_compared(field, prepared)])


def _can_be_compared(field: Cleaned, prepared: Prepared) -> bool:
    present = field.codes >= 0
    # The words of a text can turn up in any other column of the other source.
    if not prepared.across or (
        prepared.spec.subject == "things" and field.measure in ("text", "name", "exact")
    ):
        return bool(present.any())
    return bool(
        np.count_nonzero(np.bincount(prepared.sources[present])) > 1 or (field.partner and present.any())
    )


def without_restated(prepared: Prepared, restated: Mapping[str, str], given: Spec) -> Prepared:
    """Ignore the columns of each field that only restates another, unless the user's spec names them."""

    def checked(columns: Mapping[str, Column]) -> dict[str, Column]:
        return {
            name: ignore(f"restates {restated[str(column.field)]}") if column.field in dropped else column
            for name, column in columns.items()
        }

    spec, named = (
        prepared.spec,
        {*given.columns, *(name for s in given.sources.values() for name in s.columns)},
    )
    dropped = {f.name for f in prepared.fields if f.name in restated and named.isdisjoint(f.columns)}
    sources = {
        name: replace(source, columns=checked(source.columns)) for name, source in spec.sources.items()
    }
    return replace(
        prepared,
        spec=replace(spec, columns=checked(spec.columns), sources=sources),
        fields=[
            replace(f, partner=None) if f.partner in dropped else f
            for f in prepared.fields
            if f.name not in dropped
        ],
    )
