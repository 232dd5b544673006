"""What a concept is, and the list of those that exist."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import polars as pl

from onefold.concepts.spelling import words
from onefold.errors import SpecError, suggest

IGNORE = "ignore"


@dataclass(frozen=True)
class Facts:
    """What the profile saw in one column."""

    header: str
    """The header as lower-case words: `dateOfBirth` is `date of birth`."""
    rows: int
    filled: int
    distinct: int
    words: float
    """The mean number of words in a value."""
    low: float
    middle: float
    high: float
    """The 2nd, 50th and 98th percentiles of the values that are numbers; NaN without any."""
    shares: Mapping[str, float]
    """For each concept, the share of values that look like it."""

    @property
    def variety(self) -> float:
        return self.distinct / max(self.filled, 1)


@dataclass(frozen=True)
class Signs:
    """How to recognise a concept."""

    headers: str = ""
    """A regular expression for whole words of the header."""
    looks: Callable[[pl.Expr], pl.Expr] = lambda value: value.is_not_null()
    """Tests a lower-case, transliterated value."""
    plausible: float = 0.5
    """With the header, this share of the values must pass the test..."""
    sure: float | None = None
    """...and without it, this share. None: never without."""
    admits: Callable[[Facts], bool] = lambda _: True
    """What else must hold of a column without the header."""
    certainty: float = 1.0
    """Settles rival claims: higher for looks that few other things have."""

    def named_by(self, header: str) -> bool:
        return bool(self.headers and re.search(rf"\b(?:{self.headers})\b", header))


def pattern(expression: str) -> Callable[[pl.Expr], pl.Expr]:
    """A test that the whole value fits a regular expression."""
    return lambda value: value.str.contains(f"^(?:{expression})$")


@dataclass(frozen=True)
class Odds:
    """The weights that a concept starts from. A table with enough rows overrules them."""

    chance: float = 0.02
    """How often two unrelated rows are equal in it."""
    inexact: float = 0.12
    """How often two rows of one entity are alike but not equal..."""
    differ: float = 0.15
    """...and how often wholly different."""
    related: float = 0.6
    """How often related rows, such as those of one household or one employer, share it."""
    personal: bool = False
    """Whether it tells related entities apart, so that `related` must stay small."""
    follows: Mapping[str, float] = field(default_factory=dict)
    """Concepts that it depends on, and how often it agrees just because one of them does."""
    for_things: "Odds | None" = None
    """Other odds for tables whose rows are not people."""


Cleaner = Callable[[pl.Series], pl.Series | Mapping[str, pl.Series]]


@dataclass(frozen=True)
class Concept:
    """A kind of value: how to recognise it, clean it and compare it."""

    name: str
    summary: str
    measure: str = "name"
    signs: Signs = field(default_factory=Signs)
    clean: Cleaner = words
    """From a column's distinct values to their standard forms, null where one says nothing.

    A concept with elements, such as a full name, gives a series for each element's concept.
    """
    odds: Odds = field(default_factory=Odds)
    parts: tuple[str, ...] = ()
    """The pieces that can stand in columns of their own, such as a date's year, month and day."""
    assemble: Callable[[pl.DataFrame], pl.Series] | None = None
    """Joins those columns, and a column `whole` with entire values, into one text for `clean`."""
    identifying: bool = False
    """Whether few entities share one value, so that a value held by many is a placeholder."""
    swaps_with: str = ""
    """Two fields with the same word here are also compared crosswise."""
    like: str = ""
    """The concept whose cleaning this one borrows."""
    known: Callable[[], pl.Series] | None = None
    variants: Callable[[], pl.DataFrame] | None = None

    @property
    def kind(self) -> str:
        """The built-in concept that this one is or is like."""
        return self.like or self.name

    def elements(self, values: pl.Series) -> Mapping[str, pl.Series]:
        cleaned = self.clean(values)
        return {self.name: cleaned} if isinstance(cleaned, pl.Series) else cleaned

    def claim(self, facts: Facts) -> float:
        """How strongly a column looks like this concept: 0 for not at all, over 2 with its header."""
        signs, share = self.signs, facts.shares[self.name]
        if signs.named_by(facts.header) and share >= signs.plausible:
            return 2 + signs.certainty * (1 + share) / 2
        if signs.sure is not None and share >= signs.sure and signs.admits(facts):
            return signs.certainty * share
        return 0.0


CONCEPTS: dict[str, Concept] = {}


def register_concept(concept: Concept) -> Concept:
    """Make `concept` available to the profile and to specs under its name."""
    CONCEPTS[concept.name] = concept
    return concept


def concept_named(name: str, concepts: Mapping[str, Concept] = CONCEPTS) -> Concept:
    if name not in concepts:
        raise SpecError(f'Unknown concept "{name}". {suggest(name, [*concepts, IGNORE])}')
    return concepts[name]
