"""The truth: people in households, including the relatives who are easily taken for each other."""

from datetime import date

import numpy as np
import polars as pl

from onefold.generation.dice import Dice
from onefold.generation.places import invent_homes, phone_number
from onefold.generation.vocabulary import Vocabulary

_HOUSEHOLD_SIZES = (56, 26, 9, 7, 2)  # weights of households with 1, 2, ... customers
_MAIL_DOMAINS = {"example.com": 6, "example.net": 3, "example.org": 1}
_YEAR = 365

# A person's `seat` in the household: the head, the partner, then the grown children.
_HEAD, _PARTNER, _FIRST_CHILD, _SECOND_CHILD = range(4)
_seat = pl.col("seat")


def invent_people(dice: Dice, words: Vocabulary, towns: pl.DataFrame) -> pl.DataFrame:
    """One clean row for each person. The members of a household are adjacent, in order of `seat`."""
    people = _fill_households(dice, words, towns)
    people = _add_names_and_births(people, dice, words)
    people = _make_juniors(_make_twins(people, dice), dice)
    return people.with_columns(
        birth_date=pl.lit(date(1935, 1, 1)) + pl.duration(days=pl.col("born")),
        mobile=phone_number(dice),
    ).pipe(_add_emails, dice)


def _fill_households(dice: Dice, words: Vocabulary, towns: pl.DataFrame) -> pl.DataFrame:
    sizes = dice.index(_HOUSEHOLD_SIZES).to_numpy() + 1
    household = np.repeat(np.arange(dice.rows), sizes)[: dice.rows]
    seat = np.arange(dice.rows) - (np.cumsum(sizes) - sizes)[household]
    each = dice.resized(int(household[-1]) + 1)
    homes = invent_homes(each, words, towns).with_columns(
        family_name=each.pick(words.surnames), head_is_female=each.chance(0.5), youth=each.fraction()
    )
    return homes[household].with_columns(
        seat=pl.Series(seat), has_children=pl.Series(sizes[household] > _FIRST_CHILD)
    )


def _add_names_and_births(people: pl.DataFrame, dice: Dice, words: Vocabulary) -> pl.DataFrame:
    def given_name() -> pl.Expr:
        return pl.when("female").then(dice.pick(words.female_names)).otherwise(dice.pick(words.male_names))

    # Parents are born early enough for their children to be adults too.
    head_born = (pl.col("youth") * pl.when("has_children").then(33).otherwise(65) * _YEAR).cast(pl.Int64)
    head_is_female = pl.col("head_is_female")
    keeps_own_name = (_seat == _PARTNER) & dice.chance(0.25)
    return people.with_columns(
        female=pl.when(_seat == _HEAD)
        .then(head_is_female)
        .when(_seat == _PARTNER)
        .then(head_is_female == dice.chance(0.05))
        .otherwise(dice.chance(0.5)),
        born=head_born
        + pl.when(_seat == _HEAD)
        .then(0)
        .when(_seat == _PARTNER)
        .then(dice.between(-4 * _YEAR, 4 * _YEAR))
        .otherwise(dice.between(23 * _YEAR, 36 * _YEAR)),
        last_name=pl.when(keeps_own_name).then(dice.pick(words.surnames)).otherwise("family_name"),
    ).with_columns(first_name=given_name(), middle_name=dice.sometimes(0.15, None, given_name()))


def _make_twins(people: pl.DataFrame, dice: Dice) -> pl.DataFrame:
    """Give some second children the birth date of the first."""
    name, born = pl.col("first_name"), pl.col("born")
    twin = (_seat == _SECOND_CHILD) & dice.chance(0.2) & (name != name.shift())
    return people.with_columns(born=pl.when(twin).then(born.shift()).otherwise(born))


def _make_juniors(people: pl.DataFrame, dice: Dice) -> pl.DataFrame:
    """Name some first sons after a father who heads the household."""
    son_of_head = (_seat == _FIRST_CHILD) & ~pl.col("female") & ~pl.col("head_is_female")
    junior = son_of_head & dice.chance(0.35)
    names = pl.col("first_name", "middle_name")
    return people.with_columns(
        pl.when(junior).then(names.shift(_FIRST_CHILD)).otherwise(names),
        suffix=pl.when(junior).then(pl.lit("Jr")).when(junior.shift(-_FIRST_CHILD)).then(pl.lit("Sr")),
    )


def _add_emails(people: pl.DataFrame, dice: Dice) -> pl.DataFrame:
    """Two addresses each, which echo the name. Some partners use the head's."""
    people = people.with_columns(
        pl.col("first_name", "last_name")
        .str.normalize("NFKD")
        .str.to_lowercase()
        .str.replace_all("[^a-z]", "")
        .name.prefix("plain_")
    )
    first, last = pl.col("plain_first_name"), pl.col("plain_last_name")

    def address() -> pl.Expr:
        name = dice.one_of(
            (4, first + "." + last), (3, first.str.head(1) + last), (2, first + last), (1, last + "_" + first)
        )
        number = dice.one_of(
            (2, pl.lit("")),
            (2, pl.col("birth_date").dt.strftime("%y")),
            (6, pl.lit(dice.between(1, 999)).cast(pl.String)),
        )
        return name + number + "@" + dice.pick(_MAIL_DOMAINS)

    email = pl.col("email")
    shares = (_seat == _PARTNER) & dice.chance(0.1)
    return people.with_columns(email=address(), other_email=address()).with_columns(
        email=pl.when(shares).then(email.shift()).otherwise(email)
    )
