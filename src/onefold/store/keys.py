"""Each pass as keys that can be stored: the hash of what must be equal, then how the rest starts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from onefold.arrays import Array, coded, lookup
from onefold.candidates.keyed import key_parts, keys_of
from onefold.cleaning import Records
from onefold.comparison.rows import UNWORDED
from onefold.measures import Vocabulary
from onefold.rules import Terms
from onefold.spec import Pass
from onefold.store.fingerprints import START_BITS, Fingerprints, blended, salt

ORDER = np.uint64(START_BITS)
"""A key's low bits order the rows of one block."""
THIRD_BITS = np.uint64(10)
MOST_WORDS = 24
"""Of one value, so many words are keys."""


@dataclass(frozen=True)
class Keys:
    """The keys of one pass, each beside the position of its row."""

    rows: Array
    keys: Array


class KeyMaker:
    def __init__(self, records: Records, terms: Terms) -> None:
        self.records, self.terms = records, terms
        self._prints: dict[int, tuple[Vocabulary, Fingerprints]] = {}
        """Holding each vocabulary keeps its `id` from being used again."""

    def of(self, number: int, one: Pass) -> Keys:
        seed = np.full(len(self.records.of_row), salt(f"pass {number}"))
        if one.method == "tokens":
            return self._words(salt(f"pass {number}"))
        of_row, equal = self.records.of_row, one.equal_parts
        if one.method == "window":
            places = [self.records.position(name) for name in one.key]
            parts = [
                (self.records.fields[f].vocabulary, self.records.codes[:, f].take(of_row)) for f in places
            ]
        else:
            terms = key_parts(one, self.terms, f"Pass {number + 1}")
            parts = [(term.vocabulary, term.codes.take(of_row)) for term in terms[:equal]]
            if terms[equal:]:
                rest = coded(keys_of(terms[equal:], of_row).replace("", None))
                parts.append((_vocabulary(rest.values), rest.codes))
        if not parts:
            return Keys(of_row[:0], seed[:0])
        rows = np.flatnonzero(np.all([codes >= 0 for _, codes in parts[: max(equal, 1)]], axis=0))
        block = blended(seed[rows], np.uint64(0))
        for vocabulary, codes in parts[:equal]:
            block = blended(block, self.prints(vocabulary).hashes.take(codes[rows]))
        return Keys(rows, block >> ORDER << ORDER | self._order(parts[equal:], rows))

    def prints(self, vocabulary: Vocabulary) -> Fingerprints:
        if id(vocabulary) not in self._prints:
            self._prints[id(vocabulary)] = vocabulary, Fingerprints(vocabulary)
        return self._prints[id(vocabulary)][1]

    def _order(self, parts: Sequence[tuple[Vocabulary, Array]], rows: Array) -> Array | np.uint64:
        starts = [lookup(self.prints(words).starts, codes[rows], 0) for words, codes in parts[:2]]
        if len(starts) < 2:
            return starts[0] if starts else np.uint64(0)
        order: Array = starts[0] >> THIRD_BITS << THIRD_BITS | starts[1] >> (ORDER - THIRD_BITS)
        return order

    def _words(self, seed: np.uint64) -> Keys:
        """A key for each word of a row, whatever field it stands in."""
        found = [pl.DataFrame(schema={"row": pl.UInt32, "key": pl.UInt64})]
        for f, field in enumerate(self.records.fields):
            if field.measure.name not in UNWORDED:
                values = field.vocabulary.values
                # A short value also counts with its spaces left out, as a part number is often written.
                joined = pl.when(pl.col("word").str.len_bytes() < 20).then(
                    pl.col("word").str.replace_all(" ", "")
                )
                words = pl.concat_list(pl.col("word").str.split(" ").list.head(MOST_WORDS), joined)
                listed = (
                    values.to_frame("word").select(words).with_row_index("code").explode("word").drop_nulls()
                )
                keys = blended(Fingerprints(_vocabulary(listed["word"])).hashes, seed)
                codes = pl.DataFrame({"code": self.records.codes[:, f].take(self.records.of_row)})
                by_value = pl.DataFrame({"code": listed["code"].cast(pl.Int32), "key": keys})
                found.append(codes.with_row_index("row").join(by_value, on="code").select("row", "key"))
        distinct = pl.concat(found).unique().sort("row", "key")
        return Keys(distinct["row"].to_numpy().astype(np.int64), distinct["key"].to_numpy())


def _vocabulary(values: pl.Series) -> Vocabulary:
    return Vocabulary(values, np.ones(len(values), np.int64))
