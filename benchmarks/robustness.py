"""Change labelled tables in ways that should not matter, and print what happens as a Markdown table."""

import re
import sys
from datetime import datetime
from uuid import UUID

import numpy as np
import polars as pl
from common import Dataset, make_parser, open_datasets, print_header, print_row, read_csv

import onefold

Tables = list[pl.DataFrame]

HEADERS_LIMIT = 0.02
JUNK_LIMIT = 0.01
MERGED_LIMIT = 0.01
PLACE_LIMIT = 0.005

# Headers of a column that holds a place, the finest kind first.
PLACE_HEADERS = ("post_?code|postal|zip", "city|town|suburb", "place")
AREA_KINDS = ("precinct", "ward", "district", "borough", "county")
AREA_COLUMNS = 30


def number_headers(tables: Tables) -> Tables:
    return [table.rename({name: f"c{n}" for n, name in enumerate(table.columns, 1)}) for table in tables]


def add_junk(tables: Tables) -> Tables:
    """Add a random id, a constant and a timestamp."""
    rng = np.random.default_rng(0)

    def with_junk(table: pl.DataFrame) -> pl.DataFrame:
        seconds = pl.lit(pl.Series(rng.integers(0, 365 * 24 * 3600, table.height)))
        return table.with_columns(
            row_guid=pl.Series([str(UUID(bytes=rng.bytes(16), version=4)) for _ in range(table.height)]),
            record_status=pl.lit("active"),
            loaded_at=(pl.lit(datetime(2024, 1, 1)) + pl.duration(seconds=seconds)).dt.strftime("%F %T"),
        )

    return [with_junk(table) for table in tables]


def keep_one_row_per_entity(tables: Tables, truth: pl.DataFrame) -> Tables:
    """The row is drawn at random, since the first would leave the second table of a link empty."""
    shuffled = truth[np.random.default_rng(0).permutation(truth.height)]
    kept = shuffled.unique("entity", keep="first")
    return [table.join(kept, on="id", how="semi", maintain_order="left") for table in tables]


def find_place(tables: Tables, wanted: str | None) -> str | None:
    shared = [name for name in tables[0].columns if all(name in table.columns for table in tables)]
    if wanted is not None:
        return wanted if wanted in shared else None
    return next((name for kind in PLACE_HEADERS for name in shared if re.search(kind, name, re.I)), None)


def restate_place(tables: Tables, place: str) -> Tables:
    """Add columns that each follow from `place`: runs of its sorted values, from one value to many."""
    places = pl.concat(table[place] for table in tables).drop_nulls().unique().sort()
    position = pl.col(place).cast(pl.Enum(places)).to_physical().cast(pl.Int64)
    areas = {}
    for n in range(AREA_COLUMNS):
        kind = AREA_KINDS[n * len(AREA_KINDS) // AREA_COLUMNS]
        width = max(1, round((len(places) / 4) ** (n / (AREA_COLUMNS - 1))))
        # The shift makes borders cross, as those of real districts do.
        code = ((position + n) // width + 1).cast(pl.String)
        areas[f"{kind}_{n + 1}"] = code if n % 2 else f"{kind.title()} " + code
    return [table.with_columns(**areas) for table in tables]


def resolve(task: str, tables: Tables) -> pl.Series:
    """The entity of each row, in input order."""
    verb = onefold.link if task == "link" else onefold.dedupe
    return verb(*tables).records["entity_id"]


def flag(text: str, size: float, limit: float) -> str:
    return f"**{text}**" if abs(size) > limit else text


def check(dataset: Dataset, wanted_place: str | None) -> list[str]:
    """The cells of one row of the table."""
    tables = dataset.read_inputs()
    ids = pl.concat(table.select("id") for table in tables)

    def f1(variant: Tables) -> float:
        return dataset.score(ids.with_columns(entity_id=resolve(dataset.task, variant))).f1

    plain = f1(tables)

    def shift(variant: Tables, limit: float) -> str:
        change = f1(variant) - plain
        return flag(f"{change:+.4f}", change, limit)

    entities = resolve(dataset.task, keep_one_row_per_entity(tables, read_csv(dataset.truth)))
    merged = int(entities.is_duplicated().sum()) / len(entities)
    place = find_place(tables, wanted_place)
    return [
        dataset.name,
        f"{plain:.4f}",
        shift(number_headers(tables), HEADERS_LIMIT),
        shift(add_junk(tables), JUNK_LIMIT),
        flag(f"{merged:.2%}", merged, MERGED_LIMIT),
        f"{shift(restate_place(tables, place), PLACE_LIMIT)} ({place})" if place else "no place",
    ]


def main(arguments: list[str] | None = None) -> int:
    parser = make_parser(__doc__)
    parser.add_argument("--place", metavar="COLUMN", help="the column to restate (default: found by header)")
    options = parser.parse_args(arguments)
    datasets = open_datasets(parser, options.folders)
    print_header(
        ["Set", "F1", "Headers c1, c2, ...", "Junk columns", "Merged, no duplicates", "Place restated"]
    )
    for dataset in datasets:
        print_row(check(dataset, options.place))
    print(
        f"\nBold is over the limit: a change in F1 of {HEADERS_LIMIT} for headers, {JUNK_LIMIT} for junk and "
        f"{PLACE_LIMIT} for the place, or {MERGED_LIMIT:.0%} of rows merged."
    )
    return 0


if __name__ == "__main__":
    sys.exit(main())
