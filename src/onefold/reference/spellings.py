"""Tables that lead from a misspelt or shortened token to the words that it may stand for."""

from typing import NamedTuple

import numpy as np
import polars as pl

from onefold.arrays import Array, grouped
from onefold.kernel import Integer, kernel
from onefold.reference.tokens import MIX, frozen, hash_of, text_hashes
from onefold.reference.vocabulary import Vocabulary

GRAM_BITS = 16
GRAMS = 1 << GRAM_BITS


class Spellings(NamedTuple):
    variant_starts: Array
    variant_words: Array
    """By hash bucket: each word under itself, itself less any one letter, and its aliases."""
    gram_starts: Array
    gram_words: Array
    gram_weights: Array
    """The squared IDF of each trigram."""
    alias_starts: Array
    aliases: Array
    """For each word, the hashes of its nicknames and standard abbreviations."""


def build_spellings(vocabulary: Vocabulary, words: pl.Series, aliases: pl.DataFrame) -> Spellings:
    """`aliases` has the columns `field`, `word` and `alias`."""
    listed = pl.DataFrame({"field": vocabulary.fields, "word": words}).with_row_index()
    known = listed.join(aliases, on=["field", "word"]).sort("index", "alias")
    alias_starts = np.searchsorted(known["index"].to_numpy(), np.arange(len(words) + 1))
    alias_hashes = text_hashes(known["alias"].to_list())

    lengths, numbers = np.diff(vocabulary.starts), np.arange(len(words), dtype=np.int32)
    owners = np.repeat(numbers, lengths + 1 + np.diff(alias_starts))
    size = max(len(owners), 1)
    buckets, grams = np.empty(len(owners), np.int32), np.empty(len(vocabulary.letters), np.int32)
    _list_spellings(vocabulary, alias_starts, alias_hashes, size, buckets, grams)
    variants, variant_starts = grouped(buckets, size)
    holders, gram_starts = grouped(grams, GRAMS)

    rows = len(vocabulary.row_sizes)
    counts = np.bincount(grams, np.repeat(np.diff(vocabulary.posting_starts), lengths), GRAMS)
    gram_weights = (1 + np.log((rows + 1) / (counts.clip(max=rows) + 1))) ** 2
    arrays = Spellings(
        variant_starts,
        owners[variants],
        gram_starts,
        np.repeat(numbers, lengths)[holders],
        gram_weights.astype(np.float32),
        alias_starts,
        alias_hashes,
    )
    return Spellings(*map(frozen, arrays))


@kernel
def gram_at(letters: Array, start: int, end: int, middle: int) -> Integer:
    """The number of the trigram around a letter of a token, which has a blank at each end."""
    before = np.int64(letters[middle - 1]) if middle > start else 0
    after = np.int64(letters[middle + 1]) if middle + 1 < end else 0
    packed = np.uint64(before << 16 | np.int64(letters[middle]) << 8 | after)
    return np.int64(packed * MIX >> np.uint64(64 - GRAM_BITS))


@kernel
def bucket_of(hashed: Integer, field: Integer, size: Integer) -> Integer:
    return np.int64((((hashed + np.uint64(field)) * MIX) >> np.uint64(32)) * np.uint64(size) >> np.uint64(32))


@kernel
def _list_spellings(
    vocabulary: Vocabulary, alias_starts: Array, aliases: Array, size: int, buckets: Array, grams: Array
) -> None:
    count = 0
    for word in range(len(vocabulary.fields)):
        start, end = vocabulary.starts[word], vocabulary.starts[word + 1]
        field = np.int64(vocabulary.fields[word])
        for i in range(start, end + 1):
            buckets[count] = bucket_of(hash_of(vocabulary.letters, start, end, i), field, size)
            count += 1
        for alias in aliases[alias_starts[word] : alias_starts[word + 1]]:
            buckets[count] = bucket_of(alias, field, size)
            count += 1
        for i in range(start, end):
            grams[i] = gram_at(vocabulary.letters, start, end, i)


@kernel
def is_alias(spellings: Spellings, word: Integer, hashed: Integer) -> bool:
    found = False
    for i in range(spellings.alias_starts[word], spellings.alias_starts[word + 1]):
        found |= spellings.aliases[i] == hashed
    return found
