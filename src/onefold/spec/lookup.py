"""How rows are looked up in a reference table."""

from dataclasses import dataclass

from onefold.spec.strict import Strict


@dataclass(frozen=True)
class Lookup(Strict):
    """The spec's `[lookup]` table."""
