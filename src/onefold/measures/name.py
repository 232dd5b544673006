"""Compare names of people and places."""

import numpy as np
import polars as pl
from anyascii import anyascii

from onefold.arrays import Array, pack_pairs
from onefold.kernel import kernel
from onefold.measures.edits import SPACE, common_start, edits, find
from onefold.measures.registry import (
    DIFFERENT,
    Grader,
    Level,
    Measure,
    Vocabulary,
    kernel_grader,
    register_measure,
)

NICKNAME, SLIP, INITIAL, PART, LOOKALIKE, SIMILAR, LOOSE, UNLIKE = range(8)
ESTABLISHED = 10
"""A spelling that this many rows hold may be a name of its own."""


def _readings(values: pl.Series) -> pl.DataFrame:
    """Each name in Han characters beside its Latin reading, written in one word and in several."""
    han = values.filter(values >= "\x80").to_list()
    pairs = [(word, gap.join(map(anyascii, word)).lower()) for word in han for gap in ("", " ")]
    return pl.DataFrame(pairs, {"word": pl.String, "variant": pl.String}, orient="row")


def _prepare(vocabulary: Vocabulary) -> Grader:
    values, counts = vocabulary.values, vocabulary.counts
    established = counts >= ESTABLISHED
    for known in vocabulary.known:
        established |= values.is_in(known().implode()).to_numpy()
    pairs = [_readings(values), *([vocabulary.variants()] if vocabulary.variants else [])]
    codes = values.to_frame("word").with_row_index("code")
    both = pl.concat(pairs).join(codes, on="word").join(codes, left_on="variant", right_on="word")
    variants = np.sort(pack_pairs(both["code"].to_numpy(), both["code_right"].to_numpy()))
    variant_starts = np.searchsorted(variants >> 32, np.arange(len(values) + 1))
    standing = np.where(established, counts, 0)
    return kernel_grader(_grade, *vocabulary.spelling, standing, variant_starts, variants.astype(np.int32))


@kernel
def _share_a_word(letters: Array, a: int, a_end: int, b: int, b_end: int) -> bool:
    """Whether every word of the first string is a word of the second."""
    while a < a_end:
        word_end = find(letters, a, a_end, SPACE)
        other, found = b, False
        while other < b_end and not found:
            other_end = find(letters, other, b_end, SPACE)
            shared = common_start(letters, a, word_end, other, other_end)
            found = shared == word_end - a and shared == other_end - other
            other = other_end + 1
        if not found:
            return False
        a = word_end + 1
    return True


@kernel
def _grade(
    letters: Array,
    starts: Array,
    standing: Array,
    variant_starts: Array,
    variants: Array,
    masks: Array,
    left: Array,
    right: Array,
    out: Array,
) -> None:
    for pair in range(len(out)):
        x, y = left[pair], right[pair]
        if x > y:
            x, y = y, x
        nickname = False
        for i in range(variant_starts[x], variant_starts[x + 1]):
            nickname |= variants[i] == y
        a, a_end, b, b_end = starts[x], starts[x + 1], starts[y], starts[y + 1]
        if a_end - a > b_end - b:
            a, a_end, b, b_end = b, b_end, a, a_end
        short, long = a_end - a, b_end - b
        prefix = common_start(letters, a, a_end, b, b_end)
        if short == 1:
            out[pair] = INITIAL if prefix else UNLIKE
            continue
        distance = edits(letters, a, a_end, b, b_end, masks)
        # A common name's commonest slips are established too, but far rarer than the name.
        both_real = standing[x] * 20 > standing[y] and standing[y] * 20 > standing[x]
        if nickname:
            out[pair] = NICKNAME
        elif letters[a] > 127 and prefix < short:
            out[pair] = UNLIKE  # one Han character is a word, so another is no slip
        elif distance == 1 and long >= 3:
            out[pair] = LOOKALIKE if both_real else SLIP
        elif short >= 3 and (prefix == short or _share_a_word(letters, a, a_end, b, b_end)):
            out[pair] = PART
        elif distance * 3 <= long:
            out[pair] = LOOSE if both_real else SIMILAR
        elif (distance * 2 <= long or prefix >= 4) and not both_real:
            out[pair] = LOOSE
        else:
            out[pair] = UNLIKE


register_measure(
    Measure(
        name="name",
        summary="Slips of the pen, nicknames, initials and shortened forms.",
        levels=(
            Level("nickname", share=0.15, times_exact=0.4, agrees=True),
            Level("one slip", share=0.4, times_exact=0.15, agrees=True),
            Level("initial", share=0.2, chance=0.004, agrees=True, vague=True),
            Level("shortened", share=0.1, times_exact=0.3, agrees=True),
            Level("look-alike", share=0.04, times_exact=0.4),
            Level("similar", share=0.08, chance=0.0005, times_exact=0.3, agrees=True),
            Level("loosely similar", share=0.03, chance=0.015),
            DIFFERENT,
        ),
        prepare=_prepare,
        example=("thackeray", "thackery", "one slip"),
        vague=lambda value: value.str.len_bytes() == pl.lit(1),
    )
)
