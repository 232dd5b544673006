"""How rows are looked up in a reference table."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from onefold.spec.strict import Strict


@dataclass(frozen=True)
class Lookup(Strict):
    """The spec's `[lookup]` table. What is None takes its default, which docs/lookup.md gives."""

    on: tuple[str, ...] = ()
    """The columns to compare, each as `column` or `input_column=reference_column`."""
    exact: tuple[str, ...] = ()
    """Columns that must agree, written the same way."""
    weights: Mapping[str, float] | None = None
    """How much a reference column counts."""
    top: int | None = None
    min_similarity: float | None = None
    min_confidence: float | None = None

    search: Literal["keys", "q", "q+t", "scan"] | None = None
    """Selective keys; the error tolerant index, without or with whole tokens; or every row."""
    measure: Literal["blend", "fms"] | None = None
    insertion: float | None = None
    """FMS: the share of its weight that a token missing from the input costs."""
    transposition: Literal["mean", "min", "max"] | float | None = None
    """FMS: the cost of swapping two tokens, from their weights or as a constant."""
    q: int | None = None
    signature: int | None = None
    """How many q-grams stand for a token."""
    stop_frequency: int | None = None
    short_circuit: bool | None = None
