"""Invented towns, and homes in them."""

import polars as pl

from onefold.generation.dice import Dice
from onefold.generation.vocabulary import Vocabulary

_STREET_KINDS = {"Street": 30, "Avenue": 20, "Road": 18, "Drive": 14, "Lane": 9, "Court": 6, "Boulevard": 3}
_ZIPS_IN_LARGEST_TOWN = 20


def invent_towns(dice: Dice, words: Vocabulary) -> pl.DataFrame:
    """Towns whose sizes follow Zipf's law, each with an area code and a run of ZIP codes."""
    name = pl.concat_str(dice.pick(words.place_stems), dice.pick(words.town_endings))
    low = pl.col("state").replace_strict({state: ends[0] for state, ends in words.zip_ranges.items()})
    high = pl.col("state").replace_strict({state: ends[1] for state, ends in words.zip_ranges.items()})
    size = 1 / pl.int_range(1, dice.rows + 1)
    return pl.DataFrame({"state": dice.pick(list(words.zip_ranges))}).with_columns(
        city=dice.sometimes(0.2, pl.format("{} {}", dice.pick(words.town_prefixes), name), name),
        size=size,
        first_zip=low + ((high - low - _ZIPS_IN_LARGEST_TOWN) * dice.fraction()).cast(pl.Int64),
        zips=(_ZIPS_IN_LARGEST_TOWN * size.sqrt()).ceil(),
        area_code=dice.between(201, 989),
    )


def invent_homes(dice: Dice, words: Vocabulary, towns: pl.DataFrame) -> pl.DataFrame:
    """Homes with the parts of an address, an area code and a landline."""
    zip_code = pl.col("first_zip") + (pl.col("zips") * dice.fraction()).cast(pl.Int64)
    return towns[dice.index(towns["size"].to_list())].select(
        "city",
        "state",
        "area_code",
        zip=zip_code.cast(pl.String).str.zfill(5),
        house_number=(dice.fraction() ** 3 * 9000).cast(pl.Int64) + dice.between(1, 99),
        street_name=dice.pick(words.place_stems),
        street_kind=dice.pick(_STREET_KINDS),
        apartment=pl.when(dice.chance(0.2)).then(dice.between(1, 40)),
        landline=phone_number(dice),
    )


def phone_number(dice: Dice) -> pl.Expr:
    """Ten digits that begin with the row's `area_code`."""
    return (pl.col("area_code") * 10**7 + dice.between(2_000_000, 9_999_999)).cast(pl.String)
