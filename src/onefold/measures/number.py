"""Compare values that are equal or not, amounts, and points on the globe."""

from collections.abc import Callable

import numpy as np
import polars as pl

from onefold.arrays import Array
from onefold.measures.registry import (
    DIFFERENT,
    Grader,
    Level,
    Measure,
    Vocabulary,
    first_true,
    register_measure,
)

EARTH_RADIUS_KM = 6371.0


def _word(vocabulary: Vocabulary, position: int) -> pl.Series:
    return vocabulary.values.str.split(" ").list.get(position, null_on_oob=True)


def _amount(vocabulary: Vocabulary, position: int = 0) -> Array:
    return _word(vocabulary, position).cast(pl.Float64, strict=False).to_numpy()


def _prepare_amounts(vocabulary: Vocabulary) -> Grader:
    amounts = _amount(vocabulary)
    units = _word(vocabulary, 1).fill_null("").hash().to_numpy()

    def grade(left: Array, right: Array) -> Array:
        a, b = amounts[left], amounts[right]
        gap = np.where(units[left] == units[right], np.abs(a - b), np.nan)
        size = np.maximum(np.abs(a), np.abs(b))
        return first_true(gap <= 0.03 * size, gap <= 0.15 * size, gap <= 0.4 * size)

    return grade


def _prepare_years(vocabulary: Vocabulary) -> Grader:
    years = _amount(vocabulary)

    def grade(left: Array, right: Array) -> Array:
        gap = np.abs(years[left] - years[right])
        return first_true(gap <= 1, gap <= 3)

    return grade


def kilometres(vocabulary: Vocabulary) -> Callable[[Array, Array], Array]:
    """Gives the straight distance between pairs of points."""
    north, east = np.radians(_amount(vocabulary)), np.radians(_amount(vocabulary, 1))
    points = np.column_stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)])
    return lambda left, right: EARTH_RADIUS_KM * np.linalg.norm(points[left] - points[right], axis=1)


def _prepare_points(vocabulary: Vocabulary) -> Grader:
    distance = kilometres(vocabulary)

    def grade(left: Array, right: Array) -> Array:
        km = distance(left, right)
        return first_true(km <= 0.1, km <= 1, km <= 25)

    return grade


register_measure(
    Measure(
        name="exact",
        summary="Equal or not.",
        levels=(DIFFERENT,),
        prepare=lambda _: lambda left, _: np.zeros(len(left), np.uint8),
        example=("red", "green", "different"),
    )
)
register_measure(
    Measure(
        name="amount",
        summary="The relative gap between two numbers of the same unit.",
        levels=(
            Level("within 3%", share=0.45, chance=0.02, agrees=True),
            Level("within 15%", share=0.35, chance=0.08),
            Level("within 40%", share=0.2, chance=0.2),
            DIFFERENT,
        ),
        prepare=_prepare_amounts,
        example=("100 g", "110 g", "within 15%"),
    )
)
register_measure(
    Measure(
        name="years",
        summary="The gap between two years or ages.",
        levels=(
            Level("one apart", share=0.75, times_exact=1.8),
            Level("up to three apart", share=0.25, times_exact=3),
            DIFFERENT,
        ),
        prepare=_prepare_years,
        example=("1996", "1997", "one apart"),
    )
)
register_measure(
    Measure(
        name="globe",
        summary="The distance between two points, each a latitude and a longitude.",
        levels=(
            Level("within 100 m", share=0.6, chance=2e-4, agrees=True),
            Level("within 1 km", share=0.25, chance=3e-3),
            Level("within 25 km", share=0.15, chance=0.05),
            DIFFERENT,
        ),
        prepare=_prepare_points,
        example=("52.2 4.86", "52.205 4.86", "within 1 km"),
    )
)
