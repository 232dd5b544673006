"""The input's own columns, kept beside the fields for the rules and keys that name them."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from onefold.arrays import ABSENT, Array, Coded, coded, lookup
from onefold.cleaning.references import References
from onefold.concepts import CONCEPTS, Concept
from onefold.concepts.dates import in_order
from onefold.spec import Spec, concepts_of


@dataclass(frozen=True, eq=False)
class Written:
    """One header over the rows of all sources."""

    name: str
    values: pl.Series
    codes: Array
    concept: Concept
    field: str | None
    """The field that holds its cleaned values, if they are not merged with another column's."""
    standards: Mapping[str, str]
    """What its reference files say."""


def loosely(name: str) -> str:
    """A name without what people vary, so that `last_name` finds "Last Name"."""
    return re.sub(r"[\W_]+", "", name).lower() or name


def written_columns(
    spec: Spec, sources: Mapping[str, Mapping[str, Coded]], names: Collection[str]
) -> list[Written]:
    """The columns whose headers are, loosely, among `names`."""
    wanted = set(map(loosely, names))
    headers = dict.fromkeys(
        name for columns in sources.values() for name in columns if loosely(name) in wanted
    )
    if not headers:
        return []
    concepts, references = concepts_of(spec), References(spec)
    found = []
    for name in headers:
        roles = {source: spec.column(source, name) for source, columns in sources.items() if name in columns}
        source = min(roles, key=lambda source: roles[source].ignored)
        column = roles[source]
        field = column.field or name
        beside = (spec.column(source, other) for other in sources[source] if other != name)
        shared = any(other.field == field and other.concept == column.concept for other in beside)
        whole = not (column.ignored or column.part)
        concept = concepts[column.concept] if whole and column.concept else CONCEPTS["text"]
        concept = in_order(concept, column.month_first)
        united = _united(name, sources)
        own = field if whole and not shared and len(set(roles.values())) == 1 else None
        found.append(
            Written(name, united.values, united.codes, concept, own, references.of_column(source, name))
        )
    return found


def _united(name: str, sources: Mapping[str, Mapping[str, Coded]]) -> Coded:
    if len(sources) == 1:
        return next(iter(sources.values()))[name]
    nothing = pl.Series(name, [], pl.String)
    parts = [
        columns.get(name) or Coded(nothing, np.full_like(next(iter(columns.values())).codes, ABSENT))
        for columns in sources.values()
    ]
    values, codes = unite_codes(parts)
    return Coded(values, np.concatenate(codes))


def unite_codes(parts: list[Coded]) -> tuple[pl.Series, list[Array]]:
    """One list of distinct values for all `parts`, and each part's codes in it."""
    distinct = coded(pl.concat(part.values.alias("") for part in parts))
    tables = np.split(distinct.codes, np.cumsum([len(part.values) for part in parts])[:-1])
    return distinct.values, [lookup(table, part.codes) for table, part in zip(tables, parts, strict=True)]
