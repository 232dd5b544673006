"""Tell the right row from a relative's, which shares its family name and address or its product line."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from onefold.arrays import Array
from onefold.concepts import CONCEPTS
from onefold.concepts.organisation import LEGAL_FORMS
from onefold.concepts.person import DEGREES, GENDERS, SUFFIXES, TITLES
from onefold.kernel import Integer, kernel
from onefold.measures.edits import edits
from onefold.reference.alignment import Pair
from onefold.reference.amounts import Units, amounts_differ, leading_number
from onefold.reference.fields import NAMES, THINGS, Field
from onefold.reference.tokens import frozen, hash_of, place_in, text_hashes

PLAIN, FIRST_NAME, WHOLE_NAME, BIRTH, YEARS, DAYS, CODE = range(7)
RULES = {"given_name": FIRST_NAME, "full_name": WHOLE_NAME, "birth_date": BIRTH}
RULES |= dict.fromkeys(("year", "age", "birth_date.year"), YEARS)
RULES |= dict.fromkeys(("identifier", "email", "part_number", "size", "colour", "organisation"), CODE)
RULES |= dict.fromkeys(("birth_date.month", "birth_date.day"), DAYS)
ODDS_OF = {"full_name": "given_name", "organisation": "firm_name"}
ODDS_OF |= dict.fromkeys(("age", "birth_date.year"), "birth_date")
CHANGING = {"email", "organisation"}
"""One entity often has several, so these only ever speak for a row."""
NAMED, GENDERED, MEASURED = range(3)
UNLIKE, APART, SILENT, NEAR, SAME = -1.0, -0.5, 0.0, 0.5, 1.0
NEAR_YEARS, NEAR_AGES = 3, 10
"""An age may have been written down years ago."""
MALE, FEMALE = b"mf"
GENDER_BITS, SUFFIX_BITS, FILLER = 0b11, 0b111100, 64


def _weights(concept: str) -> tuple[float, float]:
    """The log odds of one entity over two related ones that agreeing adds, and that differing takes."""
    odds = CONCEPTS[ODDS_OF.get(concept, concept)].odds
    shared = odds.related + (1 - odds.related) * odds.chance
    against = 0.0 if concept in CHANGING else math.log((1 - shared) / odds.differ)
    return math.log((1 - odds.differ) / shared), against


class Traits(NamedTuple):
    rules: Array
    """For each field, how it is compared."""
    agreeing: Array
    differing: Array
    """For each field, and then for gender, suffix and amount, which may stand in any of several."""
    places: Array
    """A bit for each field that is NAMED, GENDERED and MEASURED."""
    hashes: Array
    """Of the words in a name that are no name, in order."""
    marks: Array
    """For each of those, the bit of its gender or suffix, or FILLER."""


def build_traits(fields: Sequence[Field]) -> Traits:
    kinds = [field.trait or field.concept for field in fields]
    weights = [_weights(kind) if RULES.get(kind, DAYS) != DAYS else (0.0, 0.0) for kind in kinds]
    weights += map(_weights, ("gender", "suffix", "quantity"))
    places = [
        sum(1 << i for i, kind in enumerate(kinds) if kind in wanted)
        for wanted in (NAMES | {"honorific"}, {"gender"}, THINGS - {"description"} | {"quantity"})
    ]
    marks = dict.fromkeys([*DEGREES.split("|"), *LEGAL_FORMS.split(), "and"], FILLER)
    marks |= {title: {"m": 1, "f": 2}.get(GENDERS.get(title, ""), FILLER) for title in TITLES.split("|")}
    marks |= {word: 4 << sorted({*SUFFIXES.values()}).index(form) for word, form in SUFFIXES.items()}
    hashes = text_hashes([*marks])
    order = np.argsort(hashes)
    rules = [RULES.get(kind, PLAIN) for kind in kinds]
    columns = rules, *zip(*weights, strict=True), places, hashes[order], np.array([*marks.values()])[order]
    return Traits(*(frozen(np.array(column)) for column in columns))


@kernel
def _mark(traits: Traits, pair: Pair, t: int) -> int:
    start, end = pair.starts[t], pair.starts[t + 1]
    if pair.allowed[t] & traits.places[GENDERED] and end - start == 1:
        return int(pair.letters[start] == MALE) + 2 * int(pair.letters[start] == FEMALE)
    if not pair.allowed[t] & traits.places[NAMED]:
        return 0
    place = place_in(traits.hashes, hash_of(pair.letters, start, end, end))
    return int(traits.marks[place]) if place >= 0 else 0


@kernel
def _given_names(traits: Traits, pair: Pair, ours: Integer, total: Integer, field: Integer) -> float:
    """The row's given name may stand anywhere in the input's name, and only another can contradict it."""
    likeness, names = -1.0, 0
    for t in range(ours, total):
        if pair.allowed[t] >> field & 1 and not _mark(traits, pair, t):
            names += 1
            if traits.rules[field] == FIRST_NAME:
                likeness = max(likeness, pair.likeness[t])
            elif names == 1 or (names == 2 and pair.asides[t]):  # as in "Smith, John"
                likeness = pair.likeness[t]
    if likeness:
        return SAME if likeness >= 0.9 else NEAR if likeness > 0 else SILENT
    for t in range(ours):
        if pair.allowed[t] >> field & 1 and pair.partners[t] < 0 and not _mark(traits, pair, t):
            return UNLIKE
    return SILENT


@kernel
def _births(pair: Pair, i: int, j: int) -> float:
    """Dates are `yyyymmdd`, with 00 for an unknown part."""
    one, other = int(leading_number(pair, i)[0]), int(leading_number(pair, j)[0])
    years = abs(one // 10000 - other // 10000)
    if not (one % 100 and other % 100):
        return UNLIKE if years > 1 else NEAR
    turned = one // 10000 * 10000 + one % 100 * 100 + one // 100 % 100
    if other in (one, turned):
        return SAME
    starts = pair.starts
    slips = edits(pair.letters, starts[i], starts[i + 1], starts[j], starts[j + 1], pair.masks)
    return NEAR if slips == 1 else SILENT if slips == 2 else APART if years <= NEAR_YEARS else UNLIKE


@kernel
def _values(pair: Pair, ours: Integer, total: Integer, field: Integer, rule: Integer) -> float:
    """A number by its nearest counterpart; anything else by the best and the worst of the input's tokens."""
    best, worst, compared = UNLIKE, 1.0, False
    for i in range(ours):
        for j in range(ours, total if pair.allowed[i] >> field & 1 else ours):
            if not pair.allowed[j] >> field & 1:
                continue
            if rule == CODE:
                compared, worst = True, min(worst, pair.likeness[i])
                best = max(best, NEAR if pair.likeness[i] > 0.7 else UNLIKE)
                continue
            (one, end), (other, their_end) = leading_number(pair, i), leading_number(pair, j)
            digits, their_digits = end - pair.starts[i], their_end - pair.starts[j]
            if rule == BIRTH and digits == their_digits == 8:
                compared, best = True, max(best, _births(pair, i, j))
            elif rule != BIRTH and digits and their_digits and (digits == 4) == (their_digits == 4):
                gap, near = abs(one - other), NEAR_YEARS if digits == 4 else NEAR_AGES
                compared, best = True, max(best, UNLIKE if gap > near else SILENT if gap else SAME)
    if rule == CODE and best == NEAR:
        best = SAME if worst >= 0.9 else NEAR if worst else SILENT
    return best if compared else SILENT


@kernel
def chance_of_same(traits: Traits, units: Units, pair: Pair, ours: Integer, total: Integer) -> float:
    """The chance that an aligned pair is one entity and not two related ones: 1 unless a trait differs."""
    fields, our_marks, their_marks = len(traits.rules), 0, 0
    for t in range(total):
        mark = _mark(traits, pair, t)
        our_marks |= mark * (t < ours)
        their_marks |= mark * (t >= ours)
    days = 0
    for field in range(fields):
        days += traits.rules[field] == DAYS and _values(pair, ours, total, field, traits.rules[field]) == SAME
    support = doubt = 0.0
    for trait in range(fields + 3):
        outcome = SILENT
        if trait == fields + 2:
            outcome = UNLIKE * amounts_differ(units, pair, ours, total, traits.places[MEASURED])
        elif trait >= fields:
            bits = GENDER_BITS if trait == fields else SUFFIX_BITS
            if our_marks & bits and their_marks & bits:
                outcome = SAME if our_marks & their_marks & bits else UNLIKE
        elif traits.rules[trait] in (FIRST_NAME, WHOLE_NAME):
            outcome = _given_names(traits, pair, ours, total, trait)
        elif traits.rules[trait] != PLAIN:
            outcome = _values(pair, ours, total, trait, traits.rules[trait])
            if traits.rules[trait] == YEARS and days == 2:
                outcome = max(outcome, SILENT)  # the same day and month, so the year is a slip
        support += max(outcome, 0.0) * traits.agreeing[trait]
        doubt -= min(outcome, 0.0) * traits.differing[trait]
        if trait == fields + 2 and outcome == UNLIKE:
            support = 0.0  # all sizes of a product share its maker and colour
    return 1 / (1 + math.exp(doubt - support)) if doubt else 1.0
