"""Tell whether two rows name different amounts, such as two doses of one drug."""

from typing import NamedTuple

import numpy as np

from onefold.arrays import Array
from onefold.concepts.numbers import BASE_UNIT, UNIT_SIZE, UNITS
from onefold.kernel import Integer, kernel
from onefold.reference.alignment import Pair
from onefold.reference.tokens import NINE, POINT, ZERO, frozen, hash_of, place_in, text_hashes

DOSES = {"mcg": ("g", 1e-6), "ug": ("g", 1e-6), "iu": ("iu", 1.0), "unit": ("iu", 1.0), "%": ("%", 1.0)}
ROUNDING = 0.03
"""How far one amount may be from itself in another unit, as 1 TB is from 1024 GB."""
NO_UNIT = -1


class Units(NamedTuple):
    hashes: Array
    """Of their spellings, in order."""
    bases: Array
    sizes: Array


def build_units() -> Units:
    known = DOSES | {unit: (base, UNIT_SIZE[unit]) for unit, base in BASE_UNIT.items() if unit.isalpha()}
    known = {f"{unit}s": meaning for unit, meaning in known.items() if len(unit) > 1} | known
    bases = [*UNITS, "iu", "%"]
    hashes = text_hashes([*known])
    order = np.argsort(hashes)
    columns = hashes, [bases.index(base) for base, _ in known.values()], [size for _, size in known.values()]
    return Units(*(frozen(np.array(column)[order]) for column in columns))


@kernel
def leading_number(pair: Pair, t: Integer) -> tuple[float, int]:
    """The number that a token begins with, and where its other letters start."""
    number, scale, at = 0.0, 0.0, pair.starts[t]
    while at < pair.starts[t + 1] and (ZERO <= pair.letters[at] <= NINE or pair.letters[at] == POINT):
        if pair.letters[at] == POINT:
            scale = 1.0
        else:
            number, scale = 10 * number + (np.int64(pair.letters[at]) - ZERO), 10 * scale
        at += 1
    return number / max(scale, 1.0), int(at)


@kernel
def _amount(units: Units, pair: Pair, t: Integer, end: Integer) -> tuple[float, int]:
    """A token's number, or -1, and the unit that is joined to it or follows it."""
    number, start = leading_number(pair, t)
    stop = pair.starts[t + 1]
    if start == pair.starts[t]:
        return -1.0, NO_UNIT
    if start == stop and t + 1 < end and pair.allowed[t] & pair.allowed[t + 1]:
        stop = pair.starts[t + 2]
    return number, place_in(units.hashes, hash_of(pair.letters, start, stop, stop))


@kernel
def _lacked(units: Units, pair: Pair, t: Integer, end: Integer, first: Integer, last: Integer) -> bool:
    """Whether the amount at `t` is none of those in the tokens `first:last`."""
    number, unit = _amount(units, pair, t, end)
    if number < 0 or (pair.partners[t] >= 0 and unit == NO_UNIT and pair.likeness[t] >= 0.9):
        return False
    for other in range(first, last):
        theirs, their_unit = _amount(units, pair, other, last)
        if NO_UNIT in (unit, their_unit) or unit == their_unit:
            if number == theirs:
                return False
        elif units.bases[unit] == units.bases[their_unit]:
            ours, theirs = number * units.sizes[unit], theirs * units.sizes[their_unit]
            if abs(ours - theirs) <= ROUNDING * ours:
                return False
    return True


@kernel
def amounts_differ(units: Units, pair: Pair, ours: Integer, total: Integer, fields: Integer) -> bool:
    """Whether each side has an amount of one kind that the other lacks, in the `fields` with a bit.

    A whole number without a unit is as often a mistyped label, so it only counts against a decimal.
    """
    for i in range(ours):
        if not pair.allowed[i] & fields or not _lacked(units, pair, i, ours, ours, total):
            continue
        number, unit = _amount(units, pair, i, ours)
        for j in range(ours, total):
            if pair.allowed[i] & pair.allowed[j] & fields and _lacked(
                units, pair, j, total, ours - ours, ours
            ):
                theirs, their_unit = _amount(units, pair, j, total)
                if NO_UNIT in (unit, their_unit):
                    if number % 1 or theirs % 1:
                        return True
                elif units.bases[unit] == units.bases[their_unit]:
                    return True
    return False
