"""Measures that give a number, for rules and weighted similarity: distances, and similarities from 0 to 1."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from onefold.arrays import Array, coded
from onefold.measures.distances import edit_distances, jaro_winkler, touching_keys
from onefold.measures.number import kilometres
from onefold.measures.registry import Vocabulary
from onefold.measures.text import text_vectors
from onefold.measures.tokens import Vectors

Scorer = Callable[[Array, Array], Array]
"""Gives a number for each pair of unequal value codes."""
KEYBOARDS = {
    "qwerty": "1234567890 qwertyuiop asdfghjkl zxcvbnm",
    "qwertz": "1234567890ß qwertzuiopü asdfghjklöä yxcvbnm",
    "azerty": "1234567890 azertyuiop qsdfghjklm wxcvbn",
}


@dataclass(frozen=True)
class Score:
    prepare: Callable[[Vocabulary], Scorer]
    is_similarity: bool
    """Equal values score 1 if so, and 0 if it is a distance."""
    cost: int = 10
    """Roughly how many tests of equality it takes, so that cheaper conditions go first."""


def edit_counter(vocabulary: Vocabulary, *, swaps: bool = False, keyboard: str | None = None) -> Scorer:
    letters, starts = vocabulary.characters
    touching = touching_keys(KEYBOARDS[keyboard]) if keyboard else np.zeros((0, 0), np.bool_)
    alphabet, longest = int(letters.max(initial=0)) + 1, int(np.diff(starts).max(initial=0))

    def count(left: Array, right: Array) -> Array:
        out = np.empty(len(left))
        work = np.zeros(alphabet, np.uint64), np.empty((3, longest + 1))
        edit_distances(letters, starts, swaps, touching, *work, left, right, out)
        return out

    return count


def edit_similarity(vocabulary: Vocabulary) -> Scorer:
    count, lengths = edit_counter(vocabulary), np.maximum(np.diff(vocabulary.characters[1]), 1)
    return lambda left, right: 1 - count(left, right) / np.maximum(lengths[left], lengths[right])


def _jaro_winkler(vocabulary: Vocabulary) -> Scorer:
    letters, starts = vocabulary.characters
    longest = int(np.diff(starts).max(initial=0))

    def score(left: Array, right: Array) -> Array:
        out = np.empty(len(left))
        jaro_winkler(letters, starts, np.empty((2, longest), np.bool_), left, right, out)
        return out

    return score


def _shared_words(vocabulary: Vocabulary) -> Scorer:
    words = vocabulary.values.str.extract_all(r"\w+").list.unique()
    sizes = words.list.len().to_numpy().astype(np.int64)
    numbered = coded(words.explode().drop_nulls())
    ones, starts = np.ones(len(numbered.codes), np.float32), np.append(0, np.cumsum(sizes))
    vectors = Vectors(numbered.codes, ones, starts, len(numbered.values))

    def score(left: Array, right: Array) -> Array:
        shared = vectors.cosines(left, right)
        share: Array = shared / np.maximum(sizes[left] + sizes[right] - shared, 1)
        return share

    return score


def _closeness(vocabulary: Vocabulary) -> Scorer:
    size = vocabulary.values.str.extract(r"^(\S+)").cast(pl.Float64, strict=False).to_numpy()

    def score(left: Array, right: Array) -> Array:
        a, b = size[left], size[right]
        gap = np.abs(a - b) / np.maximum(np.maximum(np.abs(a), np.abs(b)), 1e-300)
        closeness: Array = 1 - gap.clip(0, 1)
        return closeness

    return score


SCORES = {
    "edits": Score(edit_counter, is_similarity=False),
    "typos": Score(partial(edit_counter, swaps=True), is_similarity=False),
    "typewriter": Score(partial(edit_counter, keyboard="qwerty"), is_similarity=False, cost=40),
    **{
        f"typewriter_{name}": Score(partial(edit_counter, keyboard=name), is_similarity=False, cost=40)
        for name in ("qwertz", "azerty")
    },
    "km_apart": Score(kilometres, is_similarity=False),
    "edit_similarity": Score(edit_similarity, is_similarity=True),
    "jaro_winkler": Score(_jaro_winkler, is_similarity=True, cost=20),
    "tokens": Score(_shared_words, is_similarity=True),
    "cosine": Score(lambda vocabulary: text_vectors(vocabulary).cosines, is_similarity=True, cost=20),
    "closeness": Score(_closeness, is_similarity=True, cost=3),
    "equality": Score(lambda _: lambda left, _: np.zeros(len(left)), is_similarity=True, cost=1),
}
USUAL_SCORES = {"text": "cosine", "exact": "equality", "years": "equality", "amount": "closeness"}


def usual_score(measure: str) -> Score:
    """The similarity that suits a field with this measure."""
    return SCORES.get(USUAL_SCORES.get(measure, measure), SCORES["edit_similarity"])
