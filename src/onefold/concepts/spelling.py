"""Standardise case, accents, scripts and punctuation, and turn placeholders into nulls."""

import html
import unicodedata
from collections.abc import Mapping
from functools import cache, reduce

import numpy as np
import polars as pl
from anyascii import anyascii

from onefold.arrays import Array, spelled, unspelled
from onefold.kernel import Integer, kernel

SPACE, APOSTROPHE, LINE_FEED = b" '\n"
FINGERPRINT_MASK = (1 << 55) - 1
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
    return latin(values).str.to_lowercase()


def latin(values: pl.Series) -> pl.Series:
    """Like `fold`, but the case of ASCII letters stays."""
    odd = r"[^\x00-\x7f]|&#?\w+;"
    if len(rare := values.filter(values.str.contains(odd))):
        values = values.str.normalize("NFC")
        letters = rare.str.normalize("NFC").str.extract_all(odd).explode().drop_nulls().unique().to_list()
        values = values.str.replace_many(letters, [_transliterate(letter) for letter in letters])
    return values


def words(values: pl.Series, standard: Mapping[str, str] | None = None) -> pl.Series:
    """Folded words with single spaces between them, each in its `standard` form ("" drops it).

    >>> words(pl.Series(["O'Neil  STREET.", "n/a"]), {"street": "st"}).to_list()
    ['oneil st', None]
    """
    letters, starts = spelled(latin(values))
    known = sorted(standard or {}, key=_fingerprint)
    fingerprints = np.array([_fingerprint(word) for word in known], np.int64)
    forms = [(standard or {})[word] for word in known]
    growth = max([1, *(-(-len(form) // len(word)) for word, form in zip(known, forms, strict=True))])
    out = np.empty(growth * len(letters) + len(starts), np.uint8)
    size = _words(letters, starts, fingerprints, *spelled(pl.Series(forms, dtype=pl.String)), out)
    return meaningful(unspelled(out[:size]))


@cache
def _fingerprint(word: str) -> int:
    return reduce(lambda so_far, letter: (so_far * 131 + letter) & FINGERPRINT_MASK, word.encode(), 0)


@kernel
def _words(letters: Array, starts: Array, known: Array, forms: Array, form_starts: Array, out: Array) -> int:
    size = 0
    for value in range(len(starts) - 1):
        line = word = size
        fingerprint: Integer = 0
        for i in range(starts[value], starts[value + 1] + 1):
            letter = np.int64(letters[i]) if i < starts[value + 1] else SPACE
            letter += 32 * (65 <= letter <= 90)
            if 97 <= letter <= 122 or 48 <= letter <= 57 or letter > 127:
                out[size] = letter
                size += 1
                fingerprint = (fingerprint * 131 + letter) & FINGERPRINT_MASK
            elif letter != APOSTROPHE and size > word:
                low, span = 0, len(known)
                while span > 1:
                    low += (span >> 1) * (known[low + (span >> 1)] <= fingerprint)
                    span -= span >> 1
                if span and known[low] == fingerprint:
                    size = word
                    for j in range(form_starts[low], form_starts[low + 1]):
                        out[size] = forms[j]
                        size += 1
                if size > word:
                    out[size] = SPACE
                    size += 1
                word, fingerprint = size, 0
        size -= size > line
        out[size] = LINE_FEED
        size += 1
    return size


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
