"""The plan of a run as plain data. Whatever a spec leaves out, the profile fills in."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from onefold.concepts import IGNORE
from onefold.spec.cleansing import Check, Reference
from onefold.spec.decision import Decision
from onefold.spec.golden import Golden
from onefold.spec.lookup import Lookup
from onefold.spec.strict import Strict
from onefold.tables import check_not_a_table, whole_file

SPEC_VERSION = 1
KEYED = ("hash", "sorted", "dynamic", "clusters")
"""The passes that compare every pair which their key brings together."""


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
    month_first: bool | None = None
    """Whether the date 01/02/2003 is in January. By default the column's other dates decide."""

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

    method: Literal["window", "tokens", "all", "hash", "sorted", "dynamic", "clusters"] = "window"
    """Promising neighbours after sorting by `key`; rows that share rare words; every pair; or `KEYED`."""
    key: tuple[str, ...] = ()
    """Fields, or in a `KEYED` pass recipes such as `prefix(last_name, 3)`."""
    window: int = 10
    """How many neighbours each row meets."""
    block: int | None = None
    """How many leading parts of the key must be equal."""
    widest: int | None = None
    """How many neighbours a row meets at most in a dynamic window."""
    distance: float | None = None
    """How far apart keys may be: a share of their length in a dynamic window, edits in a cluster."""
    letters: int | None = None
    """Makes an artificial key, from this many characters of each column as written."""

    @property
    def equal_parts(self) -> int:
        if self.method == "hash":
            return len(self.key)
        return int(self.method == "window") if self.block is None else self.block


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
    rules: str | None = None
    """The text of the rules, as in a rules file."""
    decision: Decision = field(default_factory=Decision)
    clustering: Literal["evidence", "closure"] | None = None
    """By default, summed evidence for learned weights and transitive closure for a stated policy."""
    repeat: bool | None = None
    """Whether to run the keyed passes again on one row of each entity, until nothing merges."""
    skip_connected: bool | None = None
    pair_budget: int | None = None
    references: tuple[Reference, ...] = ()
    checks: tuple[Check, ...] = ()
    golden: Golden = field(default_factory=Golden)
    lookup: Lookup = field(default_factory=Lookup)

    def source(self, name: str) -> Source:
        return self.sources.get(name, Source())

    def column(self, source: str, name: str) -> Column:
        return self.source(source).columns.get(name) or self.columns.get(name, Column())

    def id_of(self, source: str) -> str | None:
        return self.source(source).id or self.id

    @property
    def files(self) -> list[Any]:
        """The tables that the spec itself reads, which no output may overwrite."""
        return [one.file for one in self.references] + [one.file for one in self.checks]

    def save(self, path: str | Path) -> None:
        """Write the spec as a TOML file."""
        import tomli_w

        check_not_a_table(path, "spec")
        with whole_file(Path(path)) as draft:
            draft.write_text(tomli_w.dumps(to_data(self)), encoding="utf-8")


def to_data(value: Any) -> Any:
    """A spec, or a piece of one, as dicts and lists, without what is unset."""
    if dataclasses.is_dataclass(value):
        items = {field.name: to_data(getattr(value, field.name)) for field in dataclasses.fields(value)}
        return {key: item for key, item in items.items() if item not in (None, [], {})}
    if isinstance(value, Mapping):
        return {key: to_data(item) for key, item in value.items()}
    return [to_data(item) for item in value] if isinstance(value, tuple) else value
