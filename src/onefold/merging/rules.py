"""The rules that a spec can set for a column."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from onefold.arrays import Array
from onefold.concepts.numbers import decimal, has_decimal_comma
from onefold.concepts.spelling import words
from onefold.errors import SpecError
from onefold.merging.flags import answers_in
from onefold.merging.ranking import Ranking, holds_dates, moments
from onefold.merging.roster import REAL, Roster
from onefold.tables.text import as_text

AMOUNT = r"^\W*(?:[A-Za-z]{3} ?)?[-−]?[\d.,'’\s]*\d[^\d]{0,5}$"
NEGATIVE = r"^\D*[-−–(]|\d ?[-−]\D*$"


def choose_by_rule(ranking: Ranking, name: str) -> Array:
    """For a rule that picks a row: each contested entity's winner."""
    roster = ranking.roster
    rule, date = roster.spec.golden.rule(name)
    text, grades = roster.text(name), roster.grades(name)
    key: Array
    if rule in ("any", "all"):
        answers = answers_in(text)
        if len(wrong := text.filter(answers.is_null() & pl.Series(grades == REAL))):
            raise _unfit(name, rule, "yes or no", wrong[0])
        return roster.best(
            (answers if rule == "any" else 1 - answers).fill_null(-1).to_numpy(), ranking.merit
        )
    if rule in ("min", "max"):
        order = _comparable(roster, name).rank("dense", descending=rule == "min")
        return roster.best(order.fill_null(0).to_numpy(), grades, ranking.merit)
    if rule == "newest":
        if not date and not ranking.date_columns:
            raise SpecError(f'[golden] column "{name}": no column dates the rows. Write "newest by COLUMN".')
        key = ranking.dated_by(date) if date else ranking.recency
    elif rule == "most_frequent":
        key = roster.votes_for(text)
    elif rule == "longest":
        key = text.str.strip_chars().str.len_chars().fill_null(0).to_numpy()
    else:
        key = ranking.trust
    return roster.best(grades, key, ranking.merit)


def combine(roster: Roster, name: str) -> pl.Series:
    """For a rule that makes a new value, `sum` or `distinct`: that value for every entity."""
    column = roster.frame[name]
    value = pl.col("value")
    if roster.spec.golden.rule(name)[0] == "sum":
        values = column if column.dtype.is_numeric() else _numbers(roster, name)
        values = values.fill_nan(None) if values.dtype.is_float() else values
        whole: pl.Expr = pl.when(value.count() > 0).then(value.sum())
    else:
        values = _real(as_text(column).str.strip_chars())
        whole = value.filter(value.str.to_lowercase().is_first_distinct()).str.join("; ").replace("", None)
    rows = pl.DataFrame({"entity": roster.entities, "value": values})
    combined = rows.group_by("entity").agg(whole.alias("value")).sort("entity")["value"].alias(name)
    if not (combined.dtype.is_float() and column.dtype == pl.String):
        return combined
    # Rounding hides the binary dust of adding decimal fractions.
    places = next((count for count in range(9) if (values.round(count) == values).all()), 9)
    total = as_text(combined.round(places))
    comma = next((comma for part, comma in _parts(roster, name) if part.count()), False)
    return total.str.replace(".", ",", literal=True) if comma else total


def _real(text: pl.Series) -> pl.Series:
    return text.set(words(text).is_null(), None) if text.count() else text


def _parts(roster: Roster, name: str) -> Iterator[tuple[pl.Series, bool]]:
    """Each input's part of a column, and whether it is written with decimal commas."""
    text = _real(as_text(roster.frame[name]))
    for source, table in enumerate(roster.tables):
        part = text.filter(roster.sources == source)
        yield part, has_decimal_comma(part, otherwise=bool(table.dialect and table.dialect.decimal_comma))


def _numbers(roster: Roster, name: str) -> pl.Series:
    parts = list(_parts(roster, name))
    text = pl.concat(part for part, _ in parts)
    if roster.spec.golden.rule(name)[0] == "sum" and len(wrong := text.filter(~text.str.contains(AMOUNT))):
        raise _unfit(name, "sum", "numbers", wrong[0])
    sizes = pl.concat(decimal(part, comma=comma) for part, comma in parts).abs()
    return sizes * np.where(text.str.contains(NEGATIVE).fill_null(False), -1, 1)


def _comparable(roster: Roster, name: str) -> pl.Series:
    """The rivals' values as dates or numbers if that is what they are, so that 9 comes before 10."""
    column, text = roster.frame[name], _real(roster.text(name))
    if column.dtype.is_numeric():
        return text.cast(pl.Float64 if column.dtype.is_float() else pl.Decimal(38, 9), strict=False)
    if holds_dates(column):
        return pl.Series(moments(text)).replace(-1, None)
    if text.str.contains(AMOUNT).all():
        return _numbers(roster, name).gather(roster.rivals)
    return text.str.to_lowercase()


def _unfit(name: str, rule: str, needed: str, value: str) -> SpecError:
    return SpecError(
        f'[golden] column "{name}": "{rule}" needs {needed}, but a row holds {value[:40]!r}. '
        "Choose another rule."
    )
