"""Write out a firm's acronym, where the table holds the one name that it can stand for."""

from dataclasses import replace

import numpy as np
import polars as pl

from onefold.arrays import lookup
from onefold.cleaning.fields import Cleaned

MOST_LUCK = 0.02
"""The chance, at most, that some name in the table has an acronym's initials by accident."""


def with_acronyms_written_out(field: Cleaned) -> Cleaned:
    if field.concept.kind != "organisation":
        return field
    names = field.values.to_frame("name").with_row_index("code")
    short = names.filter(pl.col("name").str.contains("^[a-z]{3,7}$"))
    if short.is_empty():
        return field
    initials = pl.col("name").str.replace_all(r"(\S)\S* ?", "$1")
    long = names.filter(pl.col("name").str.contains(" ", literal=True))
    # Cleaning has dropped "company" and "corporation", which many acronyms keep.
    readings = pl.concat(long.select("code", name=initials + ending) for ending in ("", "c"))
    letters = pl.col("name").str.len_bytes()
    readings = readings.filter(pl.len().over(letters) < MOST_LUCK * 26.0**letters, pl.col("name").is_unique())
    found = short.join(readings, on="name")
    recoded = np.arange(len(names), dtype=np.int32)
    recoded[found["code"].to_numpy()] = found["code_right"].to_numpy()
    return replace(field, codes=lookup(recoded, field.codes))
