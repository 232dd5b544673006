"""The reference as integers: its words, the words of each row, and the rows of each word."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from onefold.arrays import Array, count_codes, is_among, number_distinct, spelled, unspelled
from onefold.kernel import in_parallel, kernel
from onefold.reference.tokens import MIX, Tokens, frozen, legal_forms, span_hashes

LINE_FEED = 10


class Vocabulary(NamedTuple):
    """A word is a token of one field. Words are numbered by field, then in alphabetical order."""

    letters: Array
    starts: Array
    fields: Array
    field_starts: Array
    field_weights: Array
    unseen_weights: Array
    """For each field, the mean weight of its words."""
    weights: Array
    """`log(rows / rows that hold the word)`."""
    siblings: Array
    """How often a row with the word has a twin that differs in this word alone."""
    row_starts: Array
    row_words: Array
    """Twice the word, plus one for an aside."""
    row_sizes: Array
    posting_starts: Array
    postings: Array


def build_vocabulary(tokens: Tokens, field_weights: Sequence[float]) -> tuple[Vocabulary, pl.Series]:
    """Also gives the words as text."""
    hashes = span_hashes(tokens.letters, tokens.starts)
    hashes += tokens.columns
    hashes *= MIX
    codes, firsts = number_distinct(hashes, np.ones(len(hashes), np.bool_))
    lines = np.empty((tokens.starts[firsts + 1] - tokens.starts[firsts] + 1).sum(), np.uint8)
    _write_lines(tokens, firsts, lines)
    found = pl.DataFrame({"field": tokens.columns[firsts], "word": unspelled(lines)})
    found = found.with_row_index().sort("field", "word")
    ranks = np.empty(len(firsts), np.int32)
    ranks[found["index"].to_numpy()] = np.arange(len(firsts))
    words, fields = ranks[codes], found["field"].to_numpy(writable=True)
    del codes

    jobs: list[Callable[[], Any]] = [
        lambda: _invert(words, tokens.rows, len(ranks)),
        lambda: _siblings(words, hashes, tokens.rows, len(ranks)),
    ]
    (posting_starts, postings), siblings = in_parallel(lambda job: job(), jobs)
    weights = np.log((len(tokens.rows) - 1) / np.diff(posting_starts))
    sizes = np.bincount(fields, minlength=len(field_weights))
    letters, starts = spelled(found["word"])
    legal = is_among(span_hashes(letters, starts), legal_forms())
    arrays = Vocabulary(
        letters,
        starts,
        fields,
        np.append(0, np.cumsum(sizes)),
        np.array(field_weights, np.float64),
        np.bincount(fields, weights, len(sizes)) / np.maximum(sizes, 1),
        weights,
        siblings,
        tokens.rows,
        2 * words + (tokens.asides | legal[words]),
        np.diff(tokens.rows).clip(max=255).astype(np.uint8),
        posting_starts,
        postings,
    )
    return Vocabulary(*map(frozen, arrays)), found["word"]


@kernel
def _write_lines(tokens: Tokens, chosen: Array, lines: Array) -> None:
    size = 0
    for token in chosen:
        for i in range(tokens.starts[token], tokens.starts[token + 1]):
            lines[size] = tokens.letters[i]
            size += 1
        lines[size] = LINE_FEED
        size += 1


def _invert(words: Array, rows: Array, size: int) -> tuple[Array, Array]:
    """List the rows of each word, each row once."""
    starts = np.zeros(size + 1, np.int64)
    _post(words, rows, np.full(size, -1, np.int32), starts[1:], np.empty(0, np.int32))
    np.cumsum(starts, out=starts)
    postings = np.empty(starts[-1], np.int32)
    _post(words, rows, np.full(size, -1, np.int32), starts.copy(), postings)
    return starts, postings


@kernel
def _post(words: Array, rows: Array, last_row: Array, free: Array, postings: Array) -> None:
    """With no room in `postings`, only count."""
    for row in range(len(rows) - 1):
        for word in words[rows[row] : rows[row + 1]]:
            if last_row[word] != row:
                last_row[word] = row
                if len(postings):
                    postings[free[word]] = row
                free[word] += 1


def _siblings(words: Array, hashes: Array, rows: Array, size: int) -> Array:
    """Rows that are equal but for one word have equal hashes without it, so a sort puts them together."""
    mask = np.uint64((1 << size.bit_length()) - 1)
    _leave_out(words, rows, mask, hashes)
    hashes.sort()
    twins = np.zeros(size, np.float32)
    _count_twins(hashes, mask, twins)
    rates: Array = twins / (count_codes(words, size) + 1).astype(np.float32)
    return rates


@kernel
def _leave_out(words: Array, rows: Array, mask: np.uint64, hashes: Array) -> None:
    for row in range(len(rows) - 1):
        whole = np.uint64(0)
        for t in range(rows[row], rows[row + 1]):
            whole += hashes[t]
        for t in range(rows[row], rows[row + 1]):
            # Rows of one word all differ in that word alone, which shows nothing.
            rest = whole - hashes[t] if rows[row + 1] - rows[row] > 1 else ~whole
            hashes[t] = (rest & ~mask) | np.uint64(words[t])


@kernel
def _count_twins(keys: Array, mask: np.uint64, twins: Array) -> None:
    first = 0
    for end in range(1, len(keys) + 1):
        if end == len(keys) or (keys[end] ^ keys[first]) > mask:
            if keys[end - 1] != keys[first]:
                for key in keys[first:end]:
                    twins[key & mask] += 1
            first = end


@kernel
def first_word(vocabulary: Vocabulary, field: int, letters: Array, start: int, end: int, past: bool) -> int:
    """The first word of `field` that begins with these letters or, with `past`, the first after those."""
    low, high = vocabulary.field_starts[field], vocabulary.field_starts[field + 1]
    while low < high:
        middle = (low + high) >> 1
        at, stop, i = vocabulary.starts[middle], vocabulary.starts[middle + 1], start
        while i < end and at < stop and vocabulary.letters[at] == letters[i]:
            at += 1
            i += 1
        if past if i == end else at == stop or vocabulary.letters[at] < letters[i]:
            low = middle + 1
        else:
            high = middle
    return int(low)


@kernel
def word_of(vocabulary: Vocabulary, field: int, letters: Array, start: int, end: int) -> int:
    """The word of `field` with these letters, or -1."""
    word = first_word(vocabulary, field, letters, start, end, np.bool_(False))  # type: ignore[arg-type]
    at = vocabulary.starts[word]
    if word == vocabulary.field_starts[field + 1] or vocabulary.starts[word + 1] - at != end - start:
        return -1
    for i in range(end - start):
        if vocabulary.letters[at + i] != letters[start + i]:
            return -1
    return word
