"""Standardise case, accents, scripts and punctuation, and turn placeholders into nulls."""

import html
import unicodedata
from collections.abc import Mapping

import polars as pl
from anyascii import anyascii

NOT_A_LETTER = r"[\x00-/:-@\[-`{-\x7f]"
"""ASCII that is neither a letter nor a digit. After `fold`, whatever is not ASCII is a letter."""

PLACEHOLDERS = [
    *("", "n a", "na", "nan", "nat", "none", "null", "nil", "blank", "empty", "missing", "undefined"),
    *("unknown", "unk", "not known", "not available", "not applicable", "not given", "not provided"),
    *("not specified", "unspecified", "no data", "no name", "noname", "anonymous", "refused", "withheld"),
    *("tbd", "tba", "tbc", "xx", "xxx", "xxxx", "xxxxx", "test", "asdf", "dummy", "redacted"),
    *("no address", "no fixed address", "no fixed abode", "homeless", "same as above", "see above"),
    *("unbekannt", "k a", "keine", "keine angabe", "inconnu", "inconnue", "desconocido", "onbekend"),
]


def _transliterate(text: str) -> str:
    letter = unicodedata.normalize("NFKC", html.unescape(text))
    # Many Han characters share one reading, so a reading would make different names equal.
    if unicodedata.name(letter[0], "").startswith("CJK"):
        return letter
    return anyascii(letter).lower()


def fold(values: pl.Series) -> pl.Series:
    """Lower-case Latin letters for every script but Han.

    >>> fold(pl.Series(["Muñoz", "Ольга", "王", "Barbar&#225;"])).to_list()
    ['munoz', "ol'ga", '王', 'barbara']
    """
    odd = r"[^\x00-\x7f]|&#?\w+;"
    if len(rare := values.filter(values.str.contains(odd))):
        values = values.str.normalize("NFC")
        letters = rare.str.normalize("NFC").str.extract_all(odd).explode().drop_nulls().unique().to_list()
        values = values.str.replace_many(letters, [_transliterate(letter) for letter in letters])
    return values.str.to_lowercase()


def words(values: pl.Series, standard: Mapping[str, str] | None = None) -> pl.Series:
    """Folded words with single spaces between them, each in its `standard` form ("" drops it).

    >>> words(pl.Series(["O'Neil  STREET.", "n/a"]), {"street": "st"}).to_list()
    ['oneil st', None]
    """
    folded = fold(values).str.replace_all("'", "", literal=True)
    if standard:
        marked = "<" + folded.str.replace_all(f"{NOT_A_LETTER}+", "><") + ">"
        swaps = {f"<{word}>": f"{form} " if form else "" for word, form in standard.items()}
        spaced = marked.str.replace_many({**swaps, "<": "", ">": " "}, leftmost=True)
    else:
        spaced = folded.str.replace_all(f"{NOT_A_LETTER}+", " ")
    return meaningful(spaced.str.strip_chars(" "))


def code(values: pl.Series) -> pl.Series:
    """Letters and digits alone, without the leading zeros that spreadsheets lose.

    >>> code(pl.Series(["LS8 2qt", "06520", "6520.0", "000-00"])).to_list()
    ['ls82qt', '6520', '6520', None]
    """
    bare = fold(values).str.replace_all(rf"\.0$|{NOT_A_LETTER}+", "")
    return meaningful(bare.str.strip_chars_start("0"))


def meaningful(values: pl.Series) -> pl.Series:
    return without(values, values.is_in(PLACEHOLDERS))


def without(values: pl.Series, unwanted: pl.Series) -> pl.Series:
    """`values` with nulls where `unwanted` is true."""
    return pl.select(pl.when(~unwanted).then(values)).to_series() if unwanted.any() else values


def standard_forms(listing: str) -> dict[str, str]:
    """Read groups like `st street str; rd road`, each led by its standard form (`-` to drop)."""
    groups = [group.split() for group in listing.split(";")]
    return {word: group[0].strip("-") for group in groups for word in group[1:]}
