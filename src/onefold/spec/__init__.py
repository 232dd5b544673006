"""The plan of a run: what each column is, how to compare it, and how to find pairs."""

from onefold.spec.checks import check_spec, concepts_of
from onefold.spec.combine import for_tables, overlaid
from onefold.spec.file import SpecLike, load_spec, read_text
from onefold.spec.plan import Column, OwnConcept, Pass, Source, Spec, ignore, to_data

__all__ = [
    "Column",
    "OwnConcept",
    "Pass",
    "Source",
    "Spec",
    "SpecLike",
    "check_spec",
    "concepts_of",
    "for_tables",
    "ignore",
    "load_spec",
    "overlaid",
    "read_text",
    "to_data",
]
