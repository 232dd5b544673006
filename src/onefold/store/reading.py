"""Clean some of a store's rows exactly as all of them were cleaned when it last learned."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from onefold.arrays import ABSENT, Array, Coded, coded, count_codes, lookup
from onefold.cleaning import Cleaned, Records, clean, encode, without_placeholders
from onefold.cleaning.written import loosely, written_columns
from onefold.measures import Vocabulary
from onefold.resolve.prepare import Prepared
from onefold.rules import Terms, names_in
from onefold.spec import concepts_of, ignore
from onefold.store.fingerprints import Fingerprints
from onefold.store.keys import KeyMaker
from onefold.store.pools import Pools
from onefold.store.state import State


def prepared_from(pools: Pools, state: State, *, watchful: bool = False) -> Prepared:
    """Has every field of the model. If `watchful`, a placeholder that is new in these rows is remembered."""
    spec = pools.plan(state.model.spec)
    columns = {table.name: {column.name: coded(column) for column in table.frame} for table in pools.tables}
    found = {field.name: field for field in clean(spec, columns)}
    fields = [_as_learned(name, found, state, pools.rows.height) for name in state.fields]
    if watchful:
        for before, after in zip(fields, without_placeholders(fields), strict=True):
            known = state.fields[before.name]
            blanked = count_codes(before.codes[before.codes != after.codes], len(before.values))
            known.placeholders = sorted(
                {*known.placeholders, *_hashes(before)[blanked > known.commonest].tolist()}
            )
    fields = [_blanked(field, state.fields[field.name].placeholders) for field in fields]
    # A rule may name a column that none of these rows' sources has.
    named = names_in(spec, state.columns)
    first, wanted = pools.tables[0].name, set(map(loosely, named))
    absent = [
        h for h in state.columns if loosely(h) in wanted and not any(h in own for own in columns.values())
    ]
    nothing = Coded(pl.Series(dtype=pl.String), np.full(pools.tables[0].frame.height, ABSENT, np.int32))
    columns[first] |= dict.fromkeys(absent, nothing)
    spec = replace(spec, columns=dict.fromkeys(absent, ignore("empty")))
    return Prepared(tuple(pools.tables), spec, fields, False, written_columns(spec, columns, named))


def records_from(prepared: Prepared, apart: Array | None = None) -> Records:
    return encode(prepared.fields, prepared.sources, across=False, apart=apart, written=prepared.written)


def key_maker(prepared: Prepared) -> KeyMaker:
    records = records_from(prepared)
    return KeyMaker(records, Terms(records))


def _as_learned(name: str, found: Mapping[str, Cleaned], state: State, rows: int) -> Cleaned:
    known, model = state.fields[name], state.model
    own, partner = found.get(name), found.get(known.partner or "")
    concept = concepts_of(model.spec)[known.concept]
    if own and partner and own.values is not partner.values:
        # Among these rows alone it was paired with another field, but the two must share their values.
        first, second = sorted((own, partner), key=lambda field: field.name)
        values = pl.concat([first.values, second.values]).unique().sort()
        codes = lookup(values.search_sorted(own.values).to_numpy().astype(np.int32), own.codes)
    elif own:
        values, codes = own.values, own.codes
    else:
        # The measures need a value to prepare, though no row holds it.
        values, codes = partner.values if partner else pl.Series(["0"]), np.full(rows, ABSENT, np.int32)
    return Cleaned(
        name, concept, model.measures[name], own.columns if own else (), values, codes, known.partner
    )


def _hashes(field: Cleaned) -> Array:
    return Fingerprints(Vocabulary(field.values, np.empty(0))).hashes


def _blanked(field: Cleaned, placeholders: list[int]) -> Cleaned:
    if not placeholders:
        return field
    blank = lookup(np.isin(_hashes(field), np.array(placeholders, np.uint64)), field.codes, False)
    return replace(field, codes=np.where(blank, np.int32(ABSENT), field.codes))
