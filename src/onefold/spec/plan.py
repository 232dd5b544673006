"""The plan of a run as plain data. Whatever a spec leaves out, the profile fills in."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar, Literal

from onefold.concepts import IGNORE

SPEC_VERSION = 1


class Strict:
    """Makes an unknown key in a spec file an error."""

    __pydantic_config__: ClassVar = {"extra": "forbid"}


@dataclass(frozen=True)
class Column(Strict):
    """What one column is taken for."""

    concept: str | None = None
    field: str | None = None
    """Columns with the same field are compared with each other, across sources too."""
    part: str | None = None
    """The piece of the field that it holds, such as a date's `year`."""
    measure: str | None = None
    reason: str | None = None
    """Why it is ignored."""

    @property
    def ignored(self) -> bool:
        return self.concept == IGNORE


def ignore(reason: str) -> Column:
    return Column(IGNORE, reason=reason)


@dataclass(frozen=True)
class Source(Strict):
    """What holds for one input alone."""

    id: str | None = None
    unique: bool | None = None
    """Whether it is free of duplicates, so that an entity takes at most one of its rows."""
    columns: Mapping[str, Column] = field(default_factory=dict)


@dataclass(frozen=True)
class Pass(Strict):
    """One way to find pairs that are worth comparing."""

    method: Literal["window", "tokens", "all"] = "window"
    """Neighbours after sorting by `key`; rows that share rare words; or every pair."""
    key: tuple[str, ...] = ()
    window: int = 10
    """How many neighbours each row meets."""
    block: int = 1
    """How many leading fields of the key must be equal."""


@dataclass(frozen=True)
class OwnConcept(Strict):
    """A concept that the spec itself defines."""

    headers: tuple[str, ...] = ()
    pattern: str | None = None
    words: tuple[str, ...] = ()
    like: str = "word"
    """The built-in concept whose cleaning, measure and starting weights it takes."""
    measure: str | None = None


@dataclass(frozen=True)
class Spec(Strict):
    """Everything that decides a run's answer, other than the rows and the learned weights."""

    version: int = SPEC_VERSION
    id: str | None = None
    subject: Literal["people", "things"] | None = None
    """Whether a row is a person, or a firm, place or thing that is known by a text."""
    threshold: float | None = None
    columns: Mapping[str, Column] = field(default_factory=dict)
    sources: Mapping[str, Source] = field(default_factory=dict)
    concepts: Mapping[str, OwnConcept] = field(default_factory=dict)
    passes: tuple[Pass, ...] = ()

    def source(self, name: str) -> Source:
        return self.sources.get(name, Source())

    def column(self, source: str, name: str) -> Column:
        return self.source(source).columns.get(name) or self.columns.get(name, Column())

    def id_of(self, source: str) -> str | None:
        return self.source(source).id or self.id
