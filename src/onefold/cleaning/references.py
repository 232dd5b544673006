"""Rewrite variants to their standard forms, from the user's reference files."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from onefold.arrays import Coded
from onefold.concepts import CONCEPTS, Concept
from onefold.errors import SpecError
from onefold.spec import Reference, Spec
from onefold.tables import read_table

OPEN, CLOSE = "\x01", "\x02"
"""Set round each word, so that a search for a marked phrase finds whole words only."""


def _marked(values: pl.Series) -> pl.Series:
    return single_spaced(values).str.replace_all(r"\w+(?:['’]\w+)*", f"{OPEN}${{0}}{CLOSE}")


def single_spaced(values: pl.Series) -> pl.Series:
    return values.str.replace_all(r"\s+", " ").str.strip_chars()


def rewrite(values: pl.Series, standards: Mapping[str, str]) -> pl.Series:
    """Replace whole words and phrases, the longest first, whatever their case or final dot.

    >>> rewrite(pl.Series(["No. 4, Mill RD", "Nord"]), {"rd": "Road", "no": ""}).to_list()
    ['4, Mill Road', 'Nord']
    """
    forms = {
        spelling + dot: f"{OPEN}{standard}{CLOSE}"
        for variant, standard in standards.items()
        if (bare := variant.strip().removesuffix("."))
        for spelling in ({bare} if bare.isascii() else {bare, bare.lower(), bare.upper(), bare.title()})
        for dot in (".", "")
    }
    if not forms:
        return values
    longest_first = sorted(forms, key=len, reverse=True)
    marked = _marked(values)
    replaced = marked.str.replace_many(
        _marked(pl.Series(longest_first)).to_list(),
        [forms[form] for form in longest_first],
        ascii_case_insensitive=True,
        leftmost=True,
    )
    plain = single_spaced(
        replaced.str.replace_many([CLOSE + OPEN, OPEN, CLOSE], [" ", "", ""], leftmost=True)
    )
    return pl.select(pl.when(replaced != marked).then(plain).otherwise(values)).to_series()


def _standards(reference: Reference) -> dict[str, str]:
    if not reference.file:
        return dict(reference.words)
    listed = read_table(reference.file).text()
    headers = {name.strip().lower(): name for name in listed.columns}
    if not {"variant", "standard"} <= headers.keys():
        raise SpecError(f"The reference file {reference.file} needs the header `variant,standard`. Add it.")
    standards: dict[str, str] = {}
    seen: dict[str, str] = {}
    rows = listed.select(pl.col(headers["variant"], headers["standard"]).fill_null("").str.strip_chars())
    for variant, standard in rows.iter_rows():
        if (
            earlier := seen.setdefault(variant.lower().removesuffix("."), standard)
        ).lower() != standard.lower():
            raise SpecError(
                f'{reference.file} turns "{variant}" into both "{earlier}" and "{standard}". Remove one.'
            )
        standards[variant] = standard
    return standards | dict(reference.words)


class References:
    """The spec's reference files. Of two that list one variant, a column's beats a concept's."""

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._standards: dict[tuple[str | None, str | None], dict[str, str]] = {}
        for reference in spec.references:
            self._standards.setdefault((reference.column, reference.concept), {}).update(
                _standards(reference)
            )

    def of_column(self, source: str, name: str) -> dict[str, str]:
        concept = self._spec.column(source, name).concept
        return self._standards.get((None, concept), {}) | self._standards.get((name, None), {})

    def columns(self, source: str, columns: Mapping[str, Coded]) -> dict[str, Coded]:
        return {
            name: replace(column, values=rewrite(column.values, self.of_column(source, name)))
            for name, column in columns.items()
        }

    def elements(self, concept: Concept, values: pl.Series) -> Mapping[str, pl.Series]:
        """Clean `values`, and rewrite what was split off them, such as the city of an address."""
        elements = dict(concept.elements(values))
        for name in elements.keys() - {concept.name}:
            if standards := self._standards.get((None, name)):
                elements[name] = CONCEPTS[name].elements(rewrite(elements[name], standards))[name]
        return elements
