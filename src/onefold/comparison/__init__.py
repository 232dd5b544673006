"""Compare records: a level for each field, and a similarity for the whole."""

from onefold.comparison.dependence import Parents, find_parents, find_restated, naming_field
from onefold.comparison.levels import Comparer
from onefold.comparison.rows import row_vectors
from onefold.comparison.sampling import Sample, Sampler

__all__ = [
    "Comparer",
    "Parents",
    "Sample",
    "Sampler",
    "find_parents",
    "find_restated",
    "naming_field",
    "row_vectors",
]
