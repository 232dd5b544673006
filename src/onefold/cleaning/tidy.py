"""Standard values as people want to read them. Matching compares a barer form, without case or zeros."""

from collections.abc import Mapping

import polars as pl

from onefold.cleaning.references import single_spaced
from onefold.concepts import CONCEPTS, Concept
from onefold.concepts.place import POSTCODE, STREET_TYPES, UNIT_WORDS
from onefold.concepts.spelling import fold, words

LONGEST_ELEMENT = 5
PROPER = ("given_name", "middle_name", "family_name", "full_name", "city", "country", "suffix")
FREE_TEXT = ("text", "word", "category", "title", "description", "list")
SHORT_TYPES = {
    word: short.title()
    for long, short in STREET_TYPES.items()
    for word in (long, short)
    if word not in ("saint", "str", "strasse", "platz", "avenida", "bd")  # the short forms are English
}
INITIALS = (
    r"^(.*, (?:[^,]* )?)([A-Z][a-z])(,? \d{4,5}(?:-\d{4})?)$",
    r"^(.*, )([A-Z][a-z])()$",
    r"^(.* |)(Ne|Se|Po)(|[, ].*)$",
)
"""Where an address has a state, a compass point or a post box."""
ONE_PHONE = r"(?i)^\(?\+?[-–\d ()./]+(?:,? ?(?:x|ext|extension|#)\W*\d{1,5})?$"
TWO_PHONES = r"(?:\d\D*){7}/|^(?:[^\d+]*[1-9]|\D*0[1-9])(?:[^\da-zA-Z#]*\d){13}|(?:\d[^\da-zA-Z#]*){18}"


def _bare(text: pl.Expr) -> pl.Expr:
    return text.str.replace_all(r"\W+", "")


def _titled(text: pl.Expr) -> pl.Expr:
    """Capitals for a text in one case. Any other has them as its writer wanted."""
    word = pl.element()
    cased = (
        pl.when(word.str.contains(r"(?i)^\d+(?:st|nd|rd|th)\b"))
        .then(word.str.to_lowercase())
        .when(word.str.contains(r"(?i)\d|^(?:ii|iii|iv|nw|sw)\W*$"))
        .then(word.str.to_uppercase())
        .when(word.str.contains(r"(?i)^mc\w\w"))
        .then("Mc" + word.str.slice(2).str.to_titlecase())
        .otherwise(word.str.to_titlecase().str.replace(r"(\w\w['’])S\b", "${1}s"))
    )
    one_case = (text == text.str.to_lowercase()) | (text == text.str.to_uppercase())
    return pl.when(one_case).then(text.str.split(" ").list.eval(cased).list.join(" ")).otherwise(text)


def _street(written: pl.Series) -> pl.Series:
    """The type that ends a street's name in its short form. Other words stay: a letter needs them."""
    types, units = "|".join(SHORT_TYPES), UNIT_WORDS.replace(" ", "|")
    before = rf"(?:(?:(?:{units})\W*)?#?\w?\d+\w?, *)*[^,]*?[\p{{L}}.] "
    after = rf",.*| (?:#|\d|(?:{units}|[ns]?[ew]|[ns]|north|south|east|west)\b).*"
    text = pl.select(_titled(pl.lit(written))).to_series()
    recased = text != written
    for initials in INITIALS:
        head, letters, tail = text.str.extract_groups(initials).struct.unnest()
        raised = head + letters.str.to_uppercase() + tail
        text = pl.select(pl.when(recased & raised.is_not_null()).then(raised).otherwise(text)).to_series()
    parts = text.str.extract_groups(
        rf"(?i)^(?<name>{before})(?<type>{types})\.?(?<rest>{after}|)$"
    ).struct.unnest()
    name = pl.col("name")
    # In "The Grove" and "1 Main Street Elk Grove" the word is no type.
    is_type = ~name.str.contains(rf"(?i)\bthe $|\p{{L}} (?:{types})\.? \w")
    short = name + pl.col("type").str.to_lowercase().replace(SHORT_TYPES) + pl.col("rest")
    return parts.select(pl.when(is_type).then(short).otherwise(text)).to_series()


def century_is_guessed(concept: Concept, written: pl.Series, cleaned: pl.Series) -> pl.Series:
    """Whether each date has a year of two digits that fits two centuries."""
    either = cleaned >= "2000" if concept.kind == "birth_date" else cleaned < "1970"
    return (either & ~written.str.contains(r"\d{4}")).fill_null(False)


def is_meant(concept: Concept, written: pl.Series) -> pl.Series:
    """Whether each value is a true one here, although matching takes it for a placeholder."""
    if concept.kind in FREE_TEXT:
        return ~written.str.contains(r"(?i)^\s*(?:n/a|null|nan|unknown|-*)\s*$")
    if concept.kind in ("amount", "number", "quantity"):
        return written.str.contains(r"^\D{0,4}0[0.,]*\D{0,4}$")
    if concept.kind in ("country", "region"):
        return written.str.strip_chars() == "NA"
    return written.str.contains(r"^\s*(?:Na|Nan|Nat|Nil|Null|Blank)\s*$") & (concept.kind in PROPER)


def shown(concept: Concept, written: pl.Series, cleaned: pl.Series) -> pl.Series:
    """Each cleaned value, with the accents, case and leading zeros that `written` shows it to have."""
    kind = concept.like or concept.name
    written = single_spaced(written)
    if kind in ("street", "address"):
        written = _street(written)
    given, clean = pl.col("written"), pl.col("cleaned")
    as_written = _titled(given)
    if concept.measure == "date":
        # A date that cannot exist is flagged and left as it is.
        iso = clean.str.replace(r"^(\d{4})(\d\d)(\d\d)~?$", "$1-$2-$3").str.replace(r"(?:-00)+$", "")
        whole = (iso + "-01-01").str.head(10).str.to_date("%Y-%m-%d", strict=False)
        unsafe = given.str.contains(r"\d:\d\d") & ~given.str.contains(r"[ T]0?0:00[:0.]*Z?$")
        unsafe |= pl.lit(century_is_guessed(concept, written, cleaned))
        form = pl.when(whole.is_not_null() & ~unsafe).then(iso).otherwise(given)
    elif kind == "phone":
        form = given.str.replace(r"^(\+?\d+)\.0$", "$1").str.replace(
            r"(?i)(?:x|ext|extension|#)\W*(\d{1,5})$", "x$1"
        )
        form = form.str.replace(r"^(?:\+|00)?(\d+) *\(0\)", "+$1").str.replace_all(r"[^\d+x]", "")
        form = pl.when(given.str.contains(ONE_PHONE) & ~given.str.contains(TWO_PHONES)).then(form)
    elif kind in ("postcode", "region", "identifier", "code", "part_number"):
        form = given.str.replace(r"^(\d+)\.0$", "$1")
        long_name = (form.str.len_chars() > 3) & pl.lit(kind == "region")
        form = pl.when(long_name).then(as_written).otherwise(form.str.to_uppercase())
    elif kind == "gender":
        form = clean.str.to_uppercase()
    elif kind == "email":
        form = given.str.to_lowercase().str.replace_all(r"^.*<|>.*$|mailto:|\s", "")
        form = pl.when(given.str.count_matches("@") < 2).then(form).otherwise(given)
    elif kind in PROPER:
        same_letters = _bare(pl.col("folded")) == _bare(clean)
        form = pl.when(same_letters).then(as_written.str.strip_chars_end(".")).otherwise(_titled(clean))
        if kind == "country":
            form = pl.when(_bare(given).str.len_chars() <= 3).then(given.str.to_uppercase()).otherwise(form)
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
            written = _as_written(values, cleaned)
            if name == "street":
                written = _street_part(values, cleaned).fill_null(written)
            tidy[name] = shown(CONCEPTS[name], written.fill_null(cleaned), cleaned)
    return tidy


def _street_part(addresses: pl.Series, streets: pl.Series) -> pl.Series:
    """The start of each address that the cleaned street came from, with the words that cleaning drops."""
    lines = addresses.str.replace_all(r"\s*[\r\n;]+", ", ")
    starts = [lines.str.split(",").list.head(count).list.join(",") for count in range(1, LONGEST_ELEMENT)]
    starts.append(starts[0].str.replace(rf"(?i) (?:{POSTCODE}) *$", ""))
    fitting = (pl.when(CONCEPTS["street"].elements(one)["street"] == streets).then(one) for one in starts)
    return pl.select(pl.coalesce(fitting)).to_series()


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
