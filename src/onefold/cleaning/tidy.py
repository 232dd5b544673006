"""Standard values as people want to read them. Matching compares a barer form, without case or zeros."""

from collections.abc import Mapping

import polars as pl

from onefold.cleaning.references import rewrite, single_spaced
from onefold.concepts import CONCEPTS, Concept
from onefold.concepts.place import STREET_TYPES
from onefold.concepts.spelling import fold, words

LONGEST_ELEMENT = 5
PROPER = ("given_name", "middle_name", "family_name", "full_name", "city", "country", "suffix")


def _bare(text: pl.Expr) -> pl.Expr:
    return text.str.replace_all(r"\W+", "")


def _street(written: pl.Series) -> pl.Series:
    """Street types in their short form. Every other word stays, since a letter needs it."""
    one_case = (written == written.str.to_lowercase()) | (written == written.str.to_uppercase())
    word = pl.element()
    ordinal = pl.when(word.str.contains(r"(?i)^\d+(?:st|nd|rd|th)\b")).then(word.str.to_lowercase())
    cased = (
        ordinal.when(word.str.contains(r"\d"))
        .then(word.str.to_uppercase())
        .otherwise(word.str.to_titlecase())
    )
    titled = written.str.split(" ").list.eval(cased).list.join(" ")
    types = {
        word: short.title()
        for long, short in STREET_TYPES.items()
        for word in (long, short)
        if word != "saint"
    }
    return rewrite(pl.select(pl.when(one_case).then(titled).otherwise(written)).to_series(), types)


def shown(concept: Concept, written: pl.Series, cleaned: pl.Series) -> pl.Series:
    """Each cleaned value, with the accents, case and leading zeros that `written` shows it to have."""
    kind = concept.like or concept.name
    written = single_spaced(written)
    if kind in ("street", "address"):
        written = _street(written)
    given, clean = pl.col("written"), pl.col("cleaned")
    one_case = (given == given.str.to_lowercase()) | (given == given.str.to_uppercase())
    as_written = pl.when(one_case).then(given.str.to_titlecase()).otherwise(given)
    if concept.measure == "date":
        # A date that cannot exist is flagged and left as it is.
        iso = clean.str.replace(r"^(\d{4})(\d\d)(\d\d)~?$", "$1-$2-$3").str.replace(r"(?:-00)+$", "")
        whole = (iso + "-01-01").str.head(10).str.to_date("%Y-%m-%d", strict=False)
        form = pl.when(whole.is_not_null()).then(iso).otherwise(given)
    elif kind == "phone":
        form = given.str.replace(r"(?i)\.0$", "").str.replace(r"(?i)(?:x|ext|#)\W*(\d{1,5})$", "x$1")
        form = form.str.replace(r"^\+?(\d+) *\(0\)", "+$1").str.replace_all(r"[^\d+x]", "")
    elif kind in ("postcode", "region", "identifier", "code", "part_number"):
        form = given.str.replace(r"^(\d+)\.0$", "$1")
        long_name = (form.str.len_chars() > 3) & pl.lit(kind == "region")
        form = pl.when(long_name).then(as_written).otherwise(form.str.to_uppercase())
    elif kind == "gender":
        form = clean.str.to_uppercase()
    elif kind == "email":
        form = given.str.to_lowercase().str.replace_all(r"^.*<|>.*$|mailto:|\s", "")
    elif kind in PROPER:
        same_letters = _bare(pl.col("folded")) == _bare(clean)
        form = (
            pl.when(same_letters)
            .then(as_written.str.strip_chars_end("."))
            .otherwise(clean.str.to_titlecase())
        )
    else:
        form = given
    frame = pl.DataFrame({"written": written, "cleaned": cleaned, "folded": fold(written)})
    return frame.select(pl.when(clean.is_not_null()).then(form)).to_series()


def tidied(concept: Concept, values: pl.Series, elements: Mapping[str, pl.Series]) -> dict[str, pl.Series]:
    """The column's own standard values under "", and each element that was split off under its name."""
    own = concept.like or concept.name
    if own in elements:
        tidy = {"": shown(concept, values, elements[own])}
    else:
        tidy = {"": shown(concept, values, words(values))}
    for name, cleaned in elements.items():
        if name != own and own != "honorific" and cleaned.count():
            source = _street(single_spaced(values)) if name == "street" else values
            tidy[name] = shown(CONCEPTS[name], _as_written(source, cleaned).fill_null(cleaned), cleaned)
    return tidy


def _as_written(values: pl.Series, element: pl.Series) -> pl.Series:
    """The run of words in each value that the cleaned `element` came from, or null."""
    frame = pl.DataFrame({"word": values.str.extract_all(r"[^\s,;]+"), "wanted": element}).with_row_index()
    frame = frame.drop_nulls().explode("word")
    frame = frame.with_columns(bare=fold(frame["word"])).with_columns(_bare(pl.col("bare", "wanted")))
    found = pl.Series([None] * len(values), dtype=pl.String)
    for length in range(LONGEST_ELEMENT, 0, -1):
        run = {name: [pl.col(name).shift(-step) for step in range(length)] for name in ("word", "bare")}
        fits = pl.concat_str(run["bare"]).str.strip_chars_start("0") == pl.col("wanted")
        runs = frame.with_columns(run=pl.concat_str(run["word"], separator=" "))
        runs = runs.filter(fits & (pl.col("index") == pl.col("index").shift(1 - length)))
        runs = runs.unique("index", keep="first")
        found.scatter(runs["index"], runs["run"])
    return found
