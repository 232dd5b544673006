"""Ways to compare two values. Importing a measure's module registers it."""

from onefold.measures import code, date, name, number, street, text  # noqa: F401
from onefold.measures.own import register_similarity
from onefold.measures.registry import (
    DIFFERENT,
    EXACT,
    FIRST_LEVEL,
    LEVEL_COUNT,
    MEASURES,
    MISSING,
    SWAPPED,
    Grader,
    Level,
    Measure,
    Vocabulary,
    measure_named,
    register_measure,
)

__all__ = [
    "DIFFERENT",
    "EXACT",
    "FIRST_LEVEL",
    "LEVEL_COUNT",
    "MEASURES",
    "MISSING",
    "SWAPPED",
    "Grader",
    "Level",
    "Measure",
    "Vocabulary",
    "measure_named",
    "register_measure",
    "register_similarity",
]
