"""Look dirty rows up in a clean reference table."""

from onefold.reference.index import Index, Match
from onefold.reference.verbs import lookup

__all__ = ["Index", "Match", "lookup"]
