"""How the rows of an entity become one."""

from dataclasses import dataclass

from onefold.spec.strict import Strict


@dataclass(frozen=True)
class Golden(Strict):
    """The spec's `[golden]` table."""
