"""Measure what cleaning did to a column, by setting its values beside the fields that they became."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from onefold.arrays import Array
from onefold.cleaning import Cleaned
from onefold.spec import Column
from onefold.tables.text import as_text

SAMPLE = 5_000
EXAMPLES = 3
STEPS = SPLIT, ASSEMBLED, STANDARDISED, SET_ASIDE = (
    "Split into elements",
    "Put together",
    "Standardised",
    "Set aside",
)


@dataclass(frozen=True)
class Change:
    """One step's work on one column."""

    step: str
    share: float
    """Of the rows."""
    examples: list[tuple[str, str]]


@dataclass(frozen=True)
class Cleansing:
    """Shares of the rows, from a sample of `SAMPLE` in a longer table."""

    filled: float
    usable: float
    changes: list[Change] = field(default_factory=list)


@dataclass(frozen=True)
class Fault:
    """Values that verification flags."""

    columns: str
    reason: str
    share: float
    examples: list[str]


def sampled(count: int) -> Array:
    """Up to `SAMPLE` rows, evenly spread."""
    return np.arange(0, count, max(-(-count // SAMPLE), 1))


def cleansing_of(column: pl.Series, fields: list[Cleaned], start: int, taken: Column) -> Cleansing:
    """`fields` are those that the column feeds. Its table's first row is their row `start`."""
    rows = sampled(len(column))
    raw = as_text(column.gather(rows))
    filled = (raw.str.strip_chars().str.len_bytes() > 0).fill_null(False)
    share = int(filled.sum()) / max(len(rows), 1)
    if not fields or not len(rows):
        return Cleansing(share, share)
    own = [one for one in fields if one.name == taken.field]
    cleaned = pl.DataFrame([_at(one, rows + start) for one in own or fields])
    after = cleaned.select(pl.concat_str(pl.all(), separator=" | ", ignore_nulls=True)).to_series()
    usable = filled & (after != "")
    # Every value loses its capitals and punctuation, which is not worth telling.
    bare = [text.str.to_lowercase().str.replace_all(r"[\W_]", "") for text in (raw, after)]
    if own and not taken.part:
        steps = {STANDARDISED: usable & (bare[0] != bare[1])}
    else:
        steps = {ASSEMBLED if taken.part else SPLIT: usable}
    steps[SET_ASIDE] = filled & ~usable
    changes = []
    for step, changed in steps.items():
        pairs = pl.DataFrame({"before": raw, "after": after}).filter(changed)
        if pairs.height:
            commonest = (
                pairs.group_by(pl.all(), maintain_order=True)
                .len()
                .sort("len", descending=True, maintain_order=True)
            )
            changes.append(
                Change(step, pairs.height / len(rows), commonest.drop("len").head(EXAMPLES).rows())
            )
    return Cleansing(share, int(usable.sum()) / len(rows), changes)


def _at(cleaned: Cleaned, rows: Array) -> pl.Series:
    codes = pl.Series(cleaned.codes[rows])
    return cleaned.values.gather(codes.set(codes < 0, None)).alias(cleaned.name)
