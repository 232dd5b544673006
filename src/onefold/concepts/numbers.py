"""Numbers: amounts, prices, quantities with units, years and ages."""

import polars as pl

from onefold.concepts.registry import Concept, Odds, Signs, pattern, register_concept
from onefold.concepts.spelling import code, fold, without

NUMBER = r"-?\d[\d.,' ]*"
CURRENCY = r"(?:\$|usd|eur|gbp|chf|l|y=|rs\.?)"
UNITS: dict[str, dict[str, float]] = {
    "g": {"mg": 0.001, "g": 1, "gr": 1, "gram": 1, "kg": 1000, "oz": 28.3495, "lb": 453.592, "t": 1e6},
    "ml": {
        "ml": 1,
        "cl": 10,
        "dl": 100,
        "l": 1000,
        "ltr": 1000,
        "litre": 1000,
        "liter": 1000,
        "gal": 3785.41,
    },
    "mm": {"mm": 1, "cm": 10, "m": 1000, "km": 1e6, "in": 25.4, "inch": 25.4, '"': 25.4, "ft": 304.8},
    "mb": {"kb": 0.001, "mb": 1, "gb": 1000, "tb": 1e6},
    "w": {"w": 1, "kw": 1000},
    "v": {"v": 1, "kv": 1000},
}
BASE_UNIT = {unit: base for base, units in UNITS.items() for unit in units}
UNIT_SIZE = {unit: float(size) for units in UNITS.values() for unit, size in units.items()}
EITHER_WAY = r"^(-?[1-9]\d{0,2})[.,](\d{3})$"
GROUPED = r"^-?\d+(?:(?:,\d+)+,|(?:\.\d+)+\.)\d{3}$"


def _first_number(values: pl.Series) -> pl.Series:
    text = values.str.replace("−", "-", literal=True).str.replace(r"^[^\d-]*?([\d.,' ]*\d) ?-\s*$", "-$1")
    number = r"(-?(?:\d(?:[\d.,'’]|[ \xa0\u202f]\d{3})*\d|\d|[.,]\d+))"
    return text.str.replace(r"^- +", "-").str.extract(number).str.replace_all(r"['’\s]", "")


def has_decimal_comma(values: pl.Series, *, otherwise: bool = False) -> bool:
    """Whether most of a column's numbers that can be read only one way have a decimal comma."""
    text = _first_number(values)
    text = text.filter(~text.str.contains(EITHER_WAY) & text.str.contains("[.,]"))
    commas = (text.str.contains(r",\d*$") != text.str.contains(GROUPED)).sum()
    return otherwise if 2 * commas == len(text) else 2 * commas > len(text)


def decimal(values: pl.Series, *, thousands: bool = True, comma: bool | None = None) -> pl.Series:
    """The first number in each value of a column, with a decimal point or a decimal comma.

    A value such as 2.000 is read with the mark that the others have, unless `comma` says which.

    >>> decimal(pl.Series(["$1,234.50", "0.5", "12,5", "1,234"])).to_list()
    [1234.5, 0.5, 12.5, 1234.0]
    >>> decimal(pl.Series(["2.000", "1.234,50 EUR", "1,250", "5-"])).to_list()
    [2000.0, 1234.5, 1.25, -5.0]
    """
    text = _first_number(values)
    if thousands:
        whole = text.str.contains(GROUPED)
        if (unclear := text.str.contains(EITHER_WAY)).any():
            comma = has_decimal_comma(values) if comma is None else comma
            whole |= unclear & text.str.contains("." if comma else ",", literal=True)
        text = pl.select(pl.when(whole).then(text.str.replace_all("[.,]", "")).otherwise(text)).to_series()
    last_mark = text.str.replace(r"[.,](\d*)$", "_$1").str.replace_all("[.,]", "")
    return last_mark.str.replace("_", ".", literal=True).cast(pl.Float64, strict=False).alias(values.name)


def _amount(values: pl.Series) -> pl.Series:
    amount = decimal(values)
    return without(amount.cast(pl.String), amount == 0)


def _quantity(values: pl.Series) -> pl.Series:
    unit = fold(values).str.extract(r'\d *([a-z"]+?)(?:e?s)?\.? *$').fill_null("")
    amount = decimal(values) * unit.replace_strict(UNIT_SIZE, default=1.0, return_dtype=pl.Float64)
    return amount.round_sig_figs(4).cast(pl.String) + " " + unit.replace(BASE_UNIT)


def _age(values: pl.Series) -> pl.Series:
    age = decimal(values).floor()
    return without(age.cast(pl.Int64, strict=False).cast(pl.String), (age < 0) | (age > 120))


register_concept(
    Concept(
        "number",
        "A small whole number that is a label rather than an amount, such as a volume or a floor.",
        measure="code",
        signs=Signs("", pattern(r"\d{1,5}[a-z]?(?:\.0)?"), sure=0.7, certainty=0.5),
        clean=code,
        odds=Odds(chance=0.02, inexact=0.05, differ=0.15),
    )
)
register_concept(
    Concept(
        "amount",
        "A price or other measured number, where near values count.",
        measure="amount",
        signs=Signs(
            "price|cost|amount|total|balance|salary|income|revenue|fee|preis|betrag|prix|precio",
            lambda value: (
                pattern(rf"{CURRENCY}? ?{NUMBER}{CURRENCY}?")(value)
                * (0.5 + 0.5 * value.str.contains(r"[$a-z]|^-?[\d,]*\d\.\d+$|^-?[\d.]*\d,\d+$"))
            ),
            plausible=0.3,
            sure=0.6,
            certainty=0.9,
        ),
        clean=_amount,
        odds=Odds(chance=0.01, inexact=0.3, differ=0.25, related=0.2),
    )
)
register_concept(
    Concept(
        "quantity",
        "A size or weight with its unit; 0.5 kg equals 500 g.",
        measure="amount",
        signs=Signs(
            "size|weight|volume|capacity|length|quantity|qty|pack",
            pattern(rf"[\d.,]+ ?(?:{'|'.join(BASE_UNIT)})(?:e?s)?\.?"),
            plausible=0.3,
            sure=0.6,
            certainty=1.5,
        ),
        clean=_quantity,
        odds=Odds(chance=0.05, inexact=0.02, differ=0.005, related=0.1, personal=True),
    )
)
register_concept(
    Concept(
        "year",
        "A year by itself.",
        measure="years",
        signs=Signs(
            "year|yr|yob|jahr|annee|ano",
            pattern(r"\W*(?:1[5-9]|20)\d\d(?:\.0|[a-z]?\W*)"),
            0.4,
            0.85,
            certainty=1.6,
        ),
        clean=lambda values: values.str.extract(r"((?:1\d|20)\d\d)"),
        odds=Odds(chance=0.05, inexact=0.03, differ=0.01, related=0.1, personal=True),
    )
)
register_concept(
    Concept(
        "age",
        "An age in years.",
        measure="years",
        signs=Signs("age|alter|edad|idade|leeftijd", pattern(r"\d{1,3}(?:\.\d+)?"), certainty=1.5),
        clean=_age,
        odds=Odds(chance=0.015, inexact=0.25, differ=0.03, related=0.02, personal=True),
    )
)
