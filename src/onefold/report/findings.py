"""What a report shows, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from onefold.report.cleansing import Cleansing, Fault
from onefold.report.explanation import Term

MOST_COLUMNS, MOST_CASE_COLUMNS, MOST_LISTS = 150, 30, 50


@dataclass(frozen=True)
class Bar:
    label: str
    count: int
    merged: bool


@dataclass(frozen=True)
class ColumnFacts:
    name: str
    role: str
    influence: float | None
    """Its share of the weight in the decisions; None if it is not used."""
    cleansing: Cleansing


@dataclass(frozen=True)
class CaseLink:
    a: int
    b: int
    """Positions among the case's rows."""
    score: float
    probability: float
    terms: Sequence[Term]


@dataclass(frozen=True)
class Case:
    """Some rows of one entity, or two rows that nearly were one."""

    kind: str
    entity_ids: Sequence[int]
    size: int
    columns: Sequence[str]
    rows: Sequence[tuple[str, Sequence[str | None]]]
    """Each row's name and cells."""
    links: Sequence[CaseLink]
    """The weakest first."""


@dataclass(frozen=True)
class Scrutiny:
    """The close look at the cleaning and the matching."""

    columns: Sequence[ColumnFacts]
    faults: Sequence[Fault]
    scores: Sequence[Bar]
    sizes: Sequence[Bar]
    cases: Sequence[Case]


@dataclass(frozen=True)
class Findings:
    title: str
    verb: str
    options: str
    """What the command line needs beside the spec, with a space in front."""
    rows: int
    entities: int
    households: int | None
    suppressed: int | None
    precision: float | None
    recall: float | None
    notes: Sequence[str]
    lists: Sequence[tuple[Any, ...]]
    overlap: Sequence[tuple[Any, ...]]
    scrutiny: Scrutiny
    spec: str
