"""How a compared pair is judged."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from onefold.errors import SpecError
from onefold.spec.strict import Strict

GRADES = ("D", "M", "DT", "DS")


@dataclass(frozen=True)
class Factor(Strict):
    """One row of the table of certainty factors."""

    key: tuple[Literal["TS", "T", "S"], ...]
    """The classes of key attribute that it takes."""
    other: tuple[str, ...]
    """Sets of grades, such as "D M DS". Another attribute must have all the grades of one set."""
    certainty: float
    threshold: float


@dataclass(frozen=True)
class Decision(Strict):
    """The spec's `[decision]` table. Rules overrule every method."""

    method: Literal["learned", "rules", "similarity", "certainty"] | None = None
    weights: Mapping[str, float] = field(default_factory=dict)
    """Columns, or similarities such as `jaro_winkler(city)`. Without any, every field weighs 1."""
    threshold: float | None = None
    """The weighted similarity from which a pair matches."""
    band: float | None = None
    """How far below its threshold a pair is still a "maybe"."""
    key: str | None = None
    factors: tuple[Factor, ...] = ()
    log: Literal["likely", "all"] | None = None
    """Whether the table of pairs also lists those that were compared and are no match."""

    def check(self) -> None:
        scored = ("similarity", "certainty")
        uses = {
            "weights": scored,
            "band": scored,
            "threshold": scored[:1],
            "key": scored[1:],
            "factors": scored[1:],
        }
        for option, methods in uses.items():
            if getattr(self, option) not in (None, {}, ()) and self.method not in methods:
                raise SpecError(
                    f"[decision] cannot use `{option}`. Remove it, or use the method {' or '.join(methods)}."
                )
        shares = [self.threshold, self.band, *(n for f in self.factors for n in (f.certainty, f.threshold))]
        if not all(share is None or 0 <= share <= 1 for share in shares):
            raise SpecError("[decision]: give thresholds, certainties and the band from 0 to 1.")
        if not all(0 < weight < math.inf for weight in self.weights.values()):
            raise SpecError("[decision]: give weights above 0. To leave a column out, do not list it.")
        for grades in (grades for factor in self.factors for grades in factor.other):
            if not set(grades.split()) <= set(GRADES):
                raise SpecError(f'[decision]: "{grades}" has an unknown grade. Use {", ".join(GRADES)}.')
