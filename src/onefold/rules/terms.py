"""What a name or a recipe stands for: one value for each record."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import polars as pl

from onefold.arrays import ABSENT, Array, Coded, coded, count_codes, lookup
from onefold.cleaning import Records, row_values
from onefold.cleaning.references import rewrite
from onefold.cleaning.written import Written, loosely
from onefold.concepts import CONCEPTS, Concept
from onefold.concepts.dates import DATE
from onefold.concepts.numbers import decimal
from onefold.concepts.spelling import NOT_A_LETTER, fold
from onefold.errors import suggest
from onefold.measures import Vocabulary
from onefold.rules.extractors import EXTRACTORS, date_digits
from onefold.rules.syntax import Node, parse, quoted

LARGEST_NUMBER = 10_000
CODES = ("postcode", "identifier", "code", "part_number", "number")


@dataclass(frozen=True, eq=False)
class Term:
    recipe: str
    """How to ask for it again, without saying of which row."""
    values: pl.Series
    codes: Array
    standardise: Callable[[pl.Series], pl.Series]
    """Cleans a text that is compared with it, as its own values were."""
    measure: str = "name"
    known: Vocabulary | None = None
    written: Written | None = None

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return self.known or Vocabulary(self.values, count_codes(self.codes, len(self.values)))

    def text(self) -> pl.Series:
        return row_values(Coded(self.values, self.codes))

    @cached_property
    def is_date(self) -> bool:
        if self.measure == "date":
            return True
        some = fold((self.written or self).values.head(1000))
        return bool(some.str.contains(rf"^(?:{DATE})(?:[ t,]|$)").sum() > len(some) / 2)

    @cached_property
    def days(self) -> Array:
        """Each record's date in days; NaN where it is missing, impossible or known only in part."""
        source = self if self.measure == "date" else self.written or self
        return lookup(day_numbers(source.values), source.codes, np.nan)

    @cached_property
    def numbers(self) -> Array:
        if self.is_date:
            return self.days
        # Cleaning drops signs and decimal points, except from a quantity, whose unit it converts.
        source = self.written if self.written and self.written.concept.name != "quantity" else self
        return lookup(decimal(source.values).to_numpy(), source.codes, np.nan)


def day_numbers(values: pl.Series) -> Array:
    dates = date_digits(values).str.to_date("%Y%m%d", strict=False)
    return dates.cast(pl.Int32).cast(pl.Float64).to_numpy()


def standard_form(concept: Concept, values: pl.Series) -> pl.Series:
    """One cleaned text for each value, also of a concept that has elements."""
    # Splitting an address drops what is neither street, city nor postcode.
    concept = CONCEPTS["street"] if concept.name == "address" else concept
    elements = dict(concept.elements(values))
    if (own := elements.get(concept.like or concept.name)) is not None:
        return own
    if len(elements) > 1:
        elements.pop("gender", None)
    joined = pl.concat_str(pl.all(), separator=" ", ignore_nulls=True)
    return pl.DataFrame(elements).select(joined).to_series().replace("", None)


def _mapped(values: pl.Series, codes: Array) -> tuple[pl.Series, Array]:
    distinct = coded(values.replace("", None))
    return distinct.values, lookup(distinct.codes, codes)


class Terms:
    """Finds the terms of one set of records. A header wins over a field of the same name."""

    def __init__(self, records: Records, headers: Iterable[str] = ()) -> None:
        self.records = records
        self._fields = {field.name: field for field in records.fields}
        self._names = list(dict.fromkeys([*records.written, *self._fields]))
        self._suggestions = list(dict.fromkeys([*headers, *self._names]))
        self._found: dict[str, Term] = {}

    def node(self, text: str, title: str) -> Node:
        """A recipe from the spec, where any header can stand bare."""
        return parse(quoted(text) if text in self._names else text, title)

    def of(self, node: Node) -> Term:
        if node.kind == "name":
            name = self._name(node)
            return self._kept(quoted(name), partial(self._named, name))
        if not is_term(node):
            fix = suggest(node.word, ["raw", *EXTRACTORS]) if node.kind == "call" else "Name one."
            raise node.error(f"this is not a column or a piece of one. {fix}")
        first, *rest = node.children
        if node.word == "raw":
            if rest or first.kind != "name" or (name := self._name(first)) not in self.records.written:
                raise node.error("raw takes one header of the input, as in raw(zip).")
            return self._kept(f"raw({quoted(name)})", partial(self._raw, name))
        extractor, inner = EXTRACTORS[node.word], self.of(first)
        number = float(rest[0].word) if len(rest) == 1 and rest[0].kind == "number" else None
        if (rest or extractor.number == "needed") and number not in range(1, LARGEST_NUMBER):
            raise node.error(
                f"give a column and a whole number from 1, as in {node.word}({inner.recipe}, 3)."
            )
        length = int(number) if number else None

        def extract(recipe: str) -> Term:
            source = _to_cut(inner, of_date=node.word in ("year", "month", "day"))
            taken = _mapped(extractor(source.values, length), source.codes)
            return Term(recipe, *taken, _in_case_of(taken[0]))

        return self._kept(f"{node.word}({inner.recipe}{f', {length}' if length else ''})", extract)

    def field(self, name: str) -> Term:
        return self._kept(f" {name}", lambda _: self._of_field(name, quoted(name)))

    def _kept(self, recipe: str, make: Callable[[str], Term]) -> Term:
        if recipe not in self._found:
            self._found[recipe] = make(recipe)
        return self._found[recipe]

    def _name(self, node: Node) -> str:
        alike = [name for name in self._names if loosely(name) == loosely(node.word)]
        alike = (
            [node.word] if node.word in alike else [n for n in alike if n in self.records.written] or alike
        )
        if len(alike) > 1:
            raise node.error(f"this could be {' or '.join(map(quoted, alike))}. Write the one you mean.")
        if not alike:
            raise node.error(f'there is no column "{node.word}". {suggest(node.word, self._suggestions)}')
        return alike[0]

    def _of_field(self, name: str, recipe: str) -> Term:
        field = self._fields[name]
        codes = np.ascontiguousarray(self.records.codes[:, self.records.position(name)])
        clean = partial(standard_form, field.concept)
        return Term(recipe, field.vocabulary.values, codes, clean, field.measure.name, field.vocabulary)

    def _named(self, name: str, recipe: str) -> Term:
        if (column := self.records.written.get(name)) is None:
            return self._of_field(name, recipe)

        def clean(values: pl.Series) -> pl.Series:
            return standard_form(column.concept, rewrite(values, column.standards))

        field = self._fields.get(column.field or "")
        if field and field.concept.name == column.concept.name:
            return replace(self.field(field.name), recipe=recipe, standardise=clean, written=column)
        values = clean(column.values) if len(column.values) else column.values
        return Term(recipe, *_mapped(values, column.codes), clean, column.concept.measure, written=column)

    def _raw(self, name: str, recipe: str) -> Term:
        column = self.records.written[name]
        return Term(recipe, *_mapped(column.values.str.strip_chars(), column.codes), lambda text: text)


def _to_cut(term: Term, *, of_date: bool) -> Coded:
    """The values to take a piece of. Cleaning drops a code's leading zeros, which would shift the piece."""
    written = term.written
    if written and of_date and term.measure != "date":
        return Coded(written.values, written.codes)
    if written and (written.concept.like or written.concept.name) in CODES:
        bare = fold(rewrite(written.values, written.standards)).str.replace_all(rf"\.0$|{NOT_A_LETTER}+", "")
        return Coded(bare, np.where(term.codes >= 0, written.codes, ABSENT))
    return Coded(term.values, term.codes)


def _in_case_of(values: pl.Series) -> Callable[[pl.Series], pl.Series]:
    """A piece of a cleaned value is in lower case, whatever the case of the text it is compared with."""
    return lambda text: text if values.str.contains(r"\p{Lu}").any() else text.str.to_lowercase()


def is_term(node: Node) -> bool:
    return node.kind == "name" or (node.kind == "call" and (node.word == "raw" or node.word in EXTRACTORS))
