"""Random draws, a whole column at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl


@dataclass(frozen=True)
class Dice:
    """Each throw is a new column of `rows` values. Only NumPy draws, so threads cannot change them."""

    rng: np.random.Generator
    rows: int

    def resized(self, rows: int) -> "Dice":
        return Dice(self.rng, rows)

    def fraction(self) -> pl.Series:
        return pl.Series(self.rng.random(self.rows))

    def chance(self, probability: float) -> pl.Series:
        return self.fraction() < probability

    def between(self, low: int, high: int) -> pl.Series:
        """Whole numbers, both ends included."""
        return pl.Series(self.rng.integers(low, high, self.rows, endpoint=True))

    def index(self, weights: Sequence[float]) -> pl.Series:
        """Positions in `weights`, each as often as its weight."""
        shares = np.asarray(weights, dtype=np.float64)
        return pl.Series(self.rng.choice(len(shares), self.rows, p=shares / shares.sum()))

    def pick(self, words: Mapping[str, float] | Sequence[str]) -> pl.Series:
        """Words by weight from a mapping, or evenly from a sequence."""
        if isinstance(words, Mapping):
            return pl.Series(list(words)).gather(self.index(list(words.values())))
        return pl.Series(words).gather(self.between(0, len(words) - 1))

    def sometimes(self, probability: float, rare: pl.Expr | pl.Series | None, usual: pl.Expr) -> pl.Expr:
        """`rare` with the given probability, otherwise `usual`, whose name the result keeps."""
        return pl.when(~self.chance(probability)).then(usual).otherwise(rare)

    def one_of(self, *forms: tuple[float, pl.Expr]) -> pl.Expr:
        """For each row, one of the (weight, expression) forms."""
        chosen = self.index([weight for weight, _ in forms])
        return pl.coalesce(pl.when(chosen == place).then(form) for place, (_, form) in enumerate(forms))
