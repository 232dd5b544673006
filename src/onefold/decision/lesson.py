"""What labels have taught: a correction to the log odds that were learned without them."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from onefold.arrays import Array
from onefold.cleaning import Records
from onefold.measures import EXACT, FIRST_LEVEL, LEVEL_COUNT, MISSING

OVERALL, ODDS, COSINE = "overall", "odds", "whole rows"
FARTHEST = 12.0
"""Log odds beyond these say no more, and no classifier is asked about them."""
LEAF = -1


def vector_names(records: Records) -> list[str]:
    kinds = ("likeness", "presence", "rarity")
    return [OVERALL, ODDS, COSINE, *(f"{kind} of {one.name}" for kind in kinds for one in records.fields)]


def similarity_vectors(
    records: Records, levels: Array, commonness: Array, cosines: Array | None, log_odds: Array
) -> Array:
    """`[pair, name]`, in the order of `vector_names`. Each number is roughly from -1 to 1."""
    grades = np.zeros((len(records.fields), LEVEL_COUNT), np.float32)
    for grade, one in zip(grades, records.fields, strict=True):
        last = one.measure.different
        grade[MISSING + 1 : FIRST_LEVEL] = 0.7
        grade[FIRST_LEVEL : last + 1] = np.linspace(1, -1, last + 2 - FIRST_LEVEL)[1:]
        grade[EXACT] = 1
    return np.column_stack(
        [
            np.ones(len(levels), np.float32),
            np.clip(log_odds / FARTHEST, -1, 1).astype(np.float32),
            np.zeros(len(levels), np.float32) if cosines is None else 4 * (cosines - 0.55),
            grades[np.arange(len(grades)), levels],
            (levels != MISSING) - np.float32(0.5),
            np.clip(-np.log(commonness) / 3, -1, 1),
        ]
    )


@dataclass(frozen=True)
class Tree:
    """Node n sends a pair to `lower[n]` if its `reads[n]` is at most `limits[n]`, else to `upper[n]`."""

    reads: list[str | None]
    limits: list[float]
    lower: list[int]
    upper: list[int]
    values: list[float]

    def __post_init__(self) -> None:
        count = len(self.reads)
        lengths = {len(self.limits), len(self.lower), len(self.upper), len(self.values)}
        # Children follow their parent, so no walk can loop.
        if (
            lengths != {count}
            or not count
            or not all(
                a == b == LEAF or (node < min(a, b) and max(a, b) < count)
                for node, (a, b) in enumerate(zip(self.lower, self.upper, strict=True))
            )
        ):
            raise ValueError("not a tree")

    def of(self, columns: dict[str, Array], node: int = 0) -> Array | float:
        if self.lower[node] == LEAF:
            return self.values[node]
        low = columns.get(self.reads[node] or "", 0.0) <= self.limits[node]
        return np.where(low, self.of(columns, self.lower[node]), self.of(columns, self.upper[node]))


@dataclass(frozen=True)
class Lesson:
    answers: int
    """How many answers it was learned from."""
    trust: float
    """Among doubtful pairs, the true log odds for each unit of the corrected ones."""
    weights: dict[str, float] = field(default_factory=dict)
    trees: list[Tree] = field(default_factory=list)
    """The classifier, if there is one. Its trees add to the weights."""

    def shift(self, names: list[str], vectors: Array) -> Array:
        """What to add to the log odds of each pair."""
        shift: Array = vectors @ np.array([self.weights.get(name, 0.0) for name in names], np.float32)
        if self.trees:
            open_ = np.flatnonzero(np.abs(vectors[:, names.index(ODDS)]) < 1)
            columns = dict(zip(names, vectors[open_].T.copy(), strict=True))
            shift[open_] += sum(tree.of(columns) for tree in self.trees)
        return shift

    @property
    def width(self) -> float:
        """How many times as wide as usual the band of "maybe" should be."""
        return float(np.clip(1 / self.trust, 0.5, 2))

    def to_data(self) -> dict[str, Any]:
        return asdict(self)

    @staticmethod
    def from_data(data: dict[str, Any]) -> "Lesson":
        trees = [
            Tree(t["reads"], [*map(float, t["limits"])], t["lower"], t["upper"], [*map(float, t["values"])])
            for t in data["trees"]
        ]
        weights = {name: float(weight) for name, weight in data["weights"].items()}
        if not float(data["trust"]) > 0:
            raise ValueError("trust must be positive")
        return Lesson(int(data["answers"]), float(data["trust"]), weights, trees)
