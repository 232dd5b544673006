"""Group entities into households. Each entity lives at one address, so a move cannot join two homes."""

from dataclasses import replace

import numpy as np
import polars as pl

from onefold.arrays import ABSENT, Array, number_distinct, pack_pairs, unpack_pairs
from onefold.cleaning import Cleaned
from onefold.clustering import Constraints, Links, cluster
from onefold.errors import SpecError
from onefold.kernel import in_parallel, slices
from onefold.merging.groups import addresses, second_lines
from onefold.merging.homes import CONCEPTS, Homes, flat_numbers
from onefold.merging.ranking import Ranking
from onefold.merging.roster import Roster, mixed
from onefold.merging.votes import choose_group
from onefold.tables.text import as_text

PERSONAL = ("family_name", "phone")


def home_columns(roster: Roster) -> list[str]:
    """The columns of the address that people live at: the one that holds the main street."""
    street = roster.field_of("street")
    homes = [group for group in addresses(roster) if street and set(group) & set(street.columns)]
    if not homes:
        raise SpecError(
            "Households need a street address, and no column was taken for one. "
            'Name it in a spec: under [columns], COLUMN = "street" or "address".'
        )
    return homes[0]


def homes_at(roster: Roster, rows: Array, personal: dict[str, Array] | None = None) -> Homes:
    """The addresses in `rows`. `personal` gives other rows to take the family name and the phone from."""
    columns = home_columns(roster)
    fields: dict[str, Cleaned] = {}
    for concept in CONCEPTS:
        field = roster.field_of(concept)
        if field and concept not in PERSONAL and not set(field.columns) & set(columns):
            field = next(
                (f for c in columns for f in roster.own_fields(c) if f.concept.name == concept), None
            )
        if field:
            fields[concept] = replace(field, codes=field.codes.take((personal or {}).get(concept, rows)))
    lines = [
        name for name in second_lines(roster) if name in columns and name not in fields["street"].columns
    ]
    if not lines:
        return Homes(fields, np.full(len(rows), ABSENT, np.int32))
    texts = pl.DataFrame([as_text(roster.frame[name].gather(rows)) for name in lines])
    return Homes(
        fields,
        flat_numbers(texts.select(pl.concat_str(pl.all(), separator=" ", ignore_nulls=True)).to_series()),
    )


def group_homes(homes: Homes, *, kin: bool = False) -> Array:
    """For each address, the one that stands for its home.

    The evidence is summed, so an address without a flat number joins one flat at most.
    """

    def weigh(pairs: Array) -> Array:
        parts = in_parallel(lambda part: homes.weigh(*unpack_pairs(pairs[part]), kin=kin), slices(len(pairs)))
        return np.concatenate([np.empty(0, np.float32), *parts])

    pairs = homes.candidates()
    weights = weigh(pairs)
    # Most addresses have no likely partner, and grouping is spared them.
    linked = np.zeros(len(homes.units), np.bool_)
    linked[np.concatenate(unpack_pairs(pairs[weights > 0]))] = True
    items, places = np.flatnonzero(linked), np.cumsum(linked) - 1
    left, right = unpack_pairs(pairs)
    kept = linked[left] & linked[right]
    found = cluster(
        Links(pack_pairs(places[left[kept]], places[right[kept]]), weights[kept]),
        lambda more: weigh(pack_pairs(*(items[side] for side in unpack_pairs(more)))),
        np.zeros(len(items), np.int64),
        Constraints(),
    )
    roots = np.arange(len(linked))
    roots[items] = items[found.roots]
    return roots


def find_households(ranking: Ranking) -> Array:
    """For each entity, its household. They are numbered from 1 in the order of their first entities."""
    roster = ranking.roster
    if not len(roster.sizes):
        return np.empty(0, np.int64)
    rows = roster.rows(choose_group(ranking, home_columns(roster)))
    personal = {
        concept: roster.rows(roster.best(roster.votes(field), ranking.merit))
        for concept in PERSONAL
        if (field := roster.field_of(concept))
    }
    roots = group_homes(homes_at(roster, rows, personal))
    return number_distinct(mixed(roots), np.ones(len(rows), np.bool_))[0].astype(np.int64) + 1
