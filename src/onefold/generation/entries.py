"""How a person becomes a row: life moves on, then someone types it in."""

import polars as pl

from onefold.generation.dice import Dice
from onefold.generation.places import invent_homes, phone_number
from onefold.generation.typos import mistype
from onefold.generation.vocabulary import Vocabulary

# The columns of the list, in order, and how often each is left blank.
_BLANK_RATES = {
    "first_name": 0.01,
    "middle_name": 0.5,
    "last_name": 0.003,
    "suffix": 0.25,
    "birth_date": 0.12,
    "street": 0.03,
    "city": 0.02,
    "state": 0.03,
    "zip": 0.05,
    "phone": 0.2,
    "email": 0.25,
}
_PLACEHOLDER_RATE = 0.02
_PLACEHOLDERS = {
    "birth_date": ("1900-01-01", "01/01/1900", "unknown"),
    "street": ("unknown", "N/A", "-"),
    "phone": ("000-000-0000", "9999999999", "n/a"),
    "email": ("none@example.com", "noemail@example.com", "n/a"),
}
_SHORT_STREET_KINDS = {
    "Street": "St",
    "Avenue": "Ave",
    "Road": "Rd",
    "Drive": "Dr",
    "Lane": "Ln",
    "Court": "Ct",
    "Boulevard": "Blvd",
}


def enter(
    people: pl.DataFrame, person: pl.Series, dice: Dice, words: Vocabulary, towns: pl.DataFrame
) -> pl.DataFrame:
    """One dirty row of text for each position in `person`, which points into `people`."""
    rows = _change_lives(people, person, dice, words, towns)
    rows = _vary_names(rows, dice, words)
    rows = _slip(rows, dice)
    rows = rows.with_columns(
        street=_write_street(dice), birth_date=_write_date(dice), phone=_write_phone(dice)
    ).select(list(_BLANK_RATES))
    return _leave_gaps(_vary_case(rows, dice), dice)


def _change_lives(
    people: pl.DataFrame, person: pl.Series, dice: Dice, words: Vocabulary, towns: pl.DataFrame
) -> pl.DataFrame:
    """Some people move or marry, and each of their rows dates from before or after."""
    each = dice.resized(people.height)
    new_homes = invent_homes(each, words, towns)
    moves = each.chance(0.2)
    marries = pl.col("female") & each.chance(0.06)
    later = people.with_columns(
        *(pl.when(moves).then(part).otherwise(part.name).alias(part.name) for part in new_homes),
        last_name=pl.when(marries).then(each.pick(words.surnames)).otherwise("last_name"),
        mobile=each.sometimes(0.1, phone_number(each), pl.col("mobile")),
    )
    is_later = dice.chance(0.35).cast(pl.Int64)
    return pl.concat([people, later], rechunk=True)[person + is_later * people.height].with_columns(
        phone=dice.sometimes(0.25, pl.col("landline"), pl.col("mobile")),
        email=dice.sometimes(0.12, pl.col("other_email"), pl.col("email")),
    )


def _vary_names(rows: pl.DataFrame, dice: Dice, words: Vocabulary) -> pl.DataFrame:
    first, middle, last = pl.col("first_name"), pl.col("middle_name"), pl.col("last_name")
    # A person keeps to one nickname; the day of birth chooses it, being the same in all their rows.
    options = first.replace_strict(words.nicknames, default=None, return_dtype=pl.List(pl.String))
    nickname = options.list.get(pl.col("born") % options.list.len()).fill_null(first)
    unaccented = last.str.normalize("NFKD").str.replace_all(r"[\p{M}']", "")
    swapped = dice.chance(0.015)
    return rows.with_columns(
        first_name=dice.one_of((87, first), (10, nickname), (3, _initial(first, dice))),
        middle_name=dice.sometimes(0.6, _initial(middle, dice), middle),
        last_name=dice.sometimes(0.4, unaccented, last),
        suffix=dice.sometimes(0.5, pl.col("suffix") + ".", pl.col("suffix")),
    ).with_columns(
        first_name=pl.when(swapped).then(last).otherwise(first),
        last_name=pl.when(swapped).then(first).otherwise(last),
    )


def _initial(name: pl.Expr, dice: Dice) -> pl.Expr:
    return name.str.head(1) + dice.pick(("", "."))


def _slip(rows: pl.DataFrame, dice: Dice) -> pl.DataFrame:
    born = pl.col("birth_date")
    year, month, day = born.dt.year(), born.dt.month(), born.dt.day()
    day_for_month = pl.date(year, day.clip(1, 12), month)
    mailbox = rows["email"].str.split_exact("@", 1).struct
    return rows.with_columns(
        *(mistype(rows[name], dice, 0.05) for name in ("first_name", "last_name", "street_name", "city")),
        *(mistype(rows[name], dice, 0.025, keep_length=True) for name in ("zip", "phone")),
        # The domain is spared, since a slip there could name somebody's real one.
        email=mistype(mailbox[0], dice, 0.03) + "@" + mailbox[1],
        birth_date=dice.one_of(
            (96, born),
            (1.5, born + pl.duration(days=pl.lit(dice.between(-9, 9)))),
            (1.5, born.dt.offset_by(pl.lit(dice.pick(("-10y", "-1y", "1y"))))),
            (1, pl.when(day <= 12).then(day_for_month).otherwise(born)),
        ),
    )


def _write_street(dice: Dice) -> pl.Expr:
    kind = pl.col("street_kind")
    short = kind.replace(_SHORT_STREET_KINDS)
    apartment = pl.concat_str(dice.pick(("Apt ", "Apt. ", "Unit ", "#")), "apartment")
    return pl.concat_str(
        "house_number",
        "street_name",
        dice.one_of((45, kind), (42, short), (10, short + "."), (3, pl.lit(None, pl.String))),
        dice.sometimes(0.15, None, apartment),
        separator=" ",
        ignore_nulls=True,
    )


def _write_date(dice: Dice) -> pl.Expr:
    forms = {"%Y-%m-%d": 70, "%m/%d/%Y": 24, "%-d %b %Y": 6}
    return dice.one_of(*((weight, pl.col("birth_date").dt.strftime(form)) for form, weight in forms.items()))


def _write_phone(dice: Dice) -> pl.Expr:
    digits = pl.col("phone")
    parts = digits.str.head(3), digits.str.slice(3, 3), digits.str.tail(4)
    forms = {"{}-{}-{}": 40, "({}) {}-{}": 30, "{}{}{}": 18, "+1 {} {} {}": 7, "{}.{}.{}": 5}
    return dice.one_of(*((weight, pl.format(form, *parts)) for form, weight in forms.items()))


def _vary_case(rows: pl.DataFrame, dice: Dice) -> pl.DataFrame:
    """Case belongs to the typist, so it changes for a whole row at once."""
    habit = dice.fraction()
    text = pl.col("first_name", "middle_name", "last_name", "suffix", "street", "city", "state")
    return rows.with_columns(
        pl.when(habit < 0.08)
        .then(text.str.to_uppercase())
        .when(habit < 0.11)
        .then(text.str.to_lowercase())
        .otherwise(text)
    )


def _leave_gaps(rows: pl.DataFrame, dice: Dice) -> pl.DataFrame:
    return rows.with_columns(
        dice.sometimes(rate, None, pl.col(name)) for name, rate in _BLANK_RATES.items()
    ).with_columns(
        dice.sometimes(_PLACEHOLDER_RATE, dice.pick(fillers), pl.col(name))
        for name, fillers in _PLACEHOLDERS.items()
    )
