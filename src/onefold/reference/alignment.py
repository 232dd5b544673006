"""Pair the tokens of an input with those of a reference row, in any order."""

import math
from typing import NamedTuple

import numpy as np

from onefold.arrays import Array
from onefold.kernel import kernel
from onefold.measures.edits import common_start, edits
from onefold.reference.spellings import GRAMS, Spellings, is_alias
from onefold.reference.tokens import LONGEST_TOKEN, NINE, TOKENS_PER_CELL, ZERO

MOST_OFFERS = 512

# How alike two tokens are after each kind of slip, and the chance of that very slip.
ALIAS = 0.9, 0.1
JOINED = 0.97, 0.05
ACRONYM = 0.8, 0.02
CUT = 0.85, 0.03
INITIAL = 0.6, 0.02
CONTRACTED = 0.75, 0.01
EXTENDED = 0.75, 0.001
UNRELATED = 0.0, 0.0
# The chance of a kind of typing error in a token, over the number of ways to make it at one place.
DROPPED, SWAPPED, ADDED, REPLACED = 0.06, 0.04, 0.015, 0.01


class Pair(NamedTuple):
    """One thread's working space: the input's tokens, followed by those of one reference row."""

    letters: Array
    starts: Array
    allowed: Array
    words: Array
    hashes: Array
    weights: Array
    asides: Array
    partners: Array
    """The token that each is paired with, or -1."""
    likeness: Array
    chances: Array
    offers: Array
    masks: Array
    gram_marks: Array


def make_pair(columns: int) -> Pair:
    """Room for this many cells in all."""
    size = columns * TOKENS_PER_CELL + 1
    return Pair(
        letters=np.empty(size * LONGEST_TOKEN, np.uint8),
        starts=np.zeros(size, np.int64),
        allowed=np.empty(size, np.int64),
        words=np.empty(size, np.int64),
        hashes=np.empty(size, np.uint64),
        weights=np.empty(size),
        asides=np.empty(size, np.bool_),
        partners=np.empty(size, np.int64),
        likeness=np.empty(size),
        chances=np.empty(size),
        offers=np.empty((MOST_OFFERS, 4)),
        masks=np.zeros(256, np.uint64),
        gram_marks=np.zeros(GRAMS, np.uint8),
    )


@kernel
def is_number(letters: Array, start: int, end: int) -> bool:
    return bool(ZERO <= letters[start] <= NINE or ZERO <= letters[end - 1] <= NINE)


@kernel
def slip(letters: Array, a: int, a_end: int, b: int, b_end: int, masks: Array) -> tuple[float, float]:
    """How alike a typed token is to a different, true one, and the chance of typing it so."""
    typed, true = a_end - a, b_end - b
    shared = common_start(letters, a, a_end, b, b_end)
    if letters[a] == ZERO or letters[b] == ZERO:
        i, j = a, b
        while i < a_end and letters[i] == ZERO:
            i += 1
        while j < b_end and letters[j] == ZERO:
            j += 1
        if a_end - i == b_end - j == common_start(letters, i, a_end, j, b_end):
            return ALIAS
    if shared == typed:
        return INITIAL if typed == 1 else CUT
    longer = max(typed, true)
    distance = edits(letters, a, a_end, b, b_end, masks) if 2 * abs(typed - true) <= longer else longer
    if distance == 1 and longer > 1:
        chance = DROPPED if typed < true else ADDED if typed > true else REPLACED
        if typed == true and shared + 1 < true and letters[a + shared + 1] != letters[b + shared + 1]:
            chance = SWAPPED
        return 1 - 1 / longer, chance / true
    if shared and typed < true and not is_number(letters, b, b_end):
        i = a
        for j in range(b, b_end):
            i += i < a_end and letters[i] == letters[j]
        if i == a_end and (letters[a_end - 1] == letters[b_end - 1] or typed > 2):
            return CONTRACTED[0], CONTRACTED[1] / (1 if letters[a_end - 1] == letters[b_end - 1] else 10)
    if shared == true and true != 2:
        return INITIAL[0] if true == 1 else EXTENDED[0], EXTENDED[1]
    if 5 * distance <= 2 * longer:
        return 1 - distance / longer, math.pow(ADDED / true, distance)
    return UNRELATED


@kernel
def _pair_up(pair: Pair, one: int, first: int, end: int, likeness: float, chance: float) -> None:
    pair.partners[one], pair.likeness[one], pair.chances[one] = first, likeness, chance
    for other in range(first, end):
        pair.partners[other], pair.likeness[other], pair.chances[other] = one, likeness, chance


@kernel
def _join(pair: Pair, first: int, end: int, their_first: int, their_end: int) -> None:
    """Pair single tokens of one side with runs of the other that they spell, whole or by initials."""
    letters, starts = pair.letters, pair.starts
    for one in range(first, end):
        a, length = starts[one], starts[one + 1] - starts[one]
        for other in range(their_first, their_end - 1):
            if pair.partners[one] >= 0:
                break
            if letters[starts[other]] != letters[a] or not pair.allowed[one] & pair.allowed[other]:
                continue
            initials = True
            for last in range(other, their_end):
                run, size = last + 1 - other, starts[last + 1] - starts[other]
                if pair.partners[last] >= 0 or run > length or not pair.allowed[one] & pair.allowed[last]:
                    break
                initials &= letters[starts[last]] == letters[a + run - 1]
                if size == length == common_start(letters, a, a + length, starts[other], starts[last + 1]):
                    _pair_up(pair, one, other, last + 1, *JOINED)
                    break
                if initials and run == length > 1 and not is_number(letters, a, a + length):
                    _pair_up(pair, one, other, last + 1, *ACRONYM)
                    break


@kernel
def align(spellings: Spellings, pair: Pair, ours: int, total: int) -> None:
    """Equal tokens first, then joined ones and acronyms, then the rest from the most alike down."""
    letters, starts, partners, offers = pair.letters, pair.starts, pair.partners, pair.offers
    for t in range(total):
        partners[t], pair.likeness[t] = -1, 0.0
    left = ours
    for i in range(ours):
        for j in range(ours, total):
            if partners[j] < 0 and pair.allowed[i] & pair.allowed[j]:
                length = starts[i + 1] - starts[i]
                if length == starts[j + 1] - starts[j] and length == common_start(
                    letters, starts[i], starts[i + 1], starts[j], starts[j + 1]
                ):
                    _pair_up(pair, i, j, j + 1, 1.0, 1.0)
                    left -= 1
                    break
    if not left:
        return
    _join(pair, ours - ours, ours, ours, total)
    _join(pair, ours, total, ours - ours, ours)
    count = 0
    for i in range(ours):
        for j in range(ours, total if partners[i] < 0 else ours):
            if partners[j] < 0 and pair.allowed[i] & pair.allowed[j] and count < MOST_OFFERS:
                if is_alias(spellings, pair.words[j], pair.hashes[i]):
                    likeness, chance = ALIAS
                else:
                    likeness, chance = slip(
                        letters, starts[i], starts[i + 1], starts[j], starts[j + 1], pair.masks
                    )
                offers[count, 0], offers[count, 1], offers[count, 2], offers[count, 3] = (
                    i,
                    j,
                    likeness,
                    chance,
                )
                count += likeness > 0
    while count:
        best = -1
        for k in range(count):
            free = partners[int(offers[k, 0])] < 0 and partners[int(offers[k, 1])] < 0
            if free and (best < 0 or offers[k, 2] > offers[best, 2]):
                best = k
        if best < 0:
            break
        j = int(offers[best, 1])
        _pair_up(pair, int(offers[best, 0]), j, j + 1, offers[best, 2], offers[best, 3])
