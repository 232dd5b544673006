"""Slips of the finger."""

import polars as pl

from onefold.generation.dice import Dice

_KEY_ROWS = ("1234567890", "qwertyuiop", "asdfghjkl", "zxcvbnm")
# Each key's neighbour to the right, or to the left at the end of its row.
_NEXT_KEY = {key: near for row in _KEY_ROWS for key, near in zip(row, row[1:] + row[-2], strict=True)}
_NEXT_KEY |= {key.upper(): near.upper() for key, near in _NEXT_KEY.items()}


def mistype(values: pl.Series, dice: Dice, rate: float, *, keep_length: bool = False) -> pl.Series:
    """Make one slip in about `rate` of the values: a wrong key, a swap, a lost or a doubled character.

    `keep_length` allows only the first two, as in a form that checks the number of digits.
    """
    hit = (dice.chance(rate) & (values.str.len_chars() >= 3)).arg_true()
    if hit.is_empty():
        return values
    dice = dice.resized(len(hit))
    text, at = pl.col("text"), pl.col("at")
    before, key, after = text.str.head(at), text.str.slice(at, 1), text.str.slice(at + 1)
    slips = [
        (4, before + key.replace(_NEXT_KEY) + after),
        (2, before + after.str.head(1) + key + after.str.slice(1)),
    ]
    if not keep_length:
        slips += [(3, before + after), (1, before + key + key + after)]
    # The square root leans towards the end: people seldom get the first letter wrong.
    place = (text.str.len_chars() * dice.fraction().sqrt()).cast(pl.Int64)
    slipped = pl.DataFrame({"text": values.gather(hit)}).with_columns(at=place).select(dice.one_of(*slips))
    return values.clone().scatter(hit, slipped.to_series())
