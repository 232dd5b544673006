"""The user's reference data: words to rewrite, and facts to verify."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from onefold.concepts import Concept, concept_named
from onefold.errors import SpecError, suggest
from onefold.spec.strict import Strict
from onefold.tables import hide_passwords


def _refuse_password(file: str | None) -> None:
    if file and (hidden := hide_passwords(file)) != file:
        raise SpecError(
            f"{hidden} holds a password, which would be saved with the plan. "
            "Leave it out of the URL, and set PGPASSWORD or use ~/.pgpass."
        )


@dataclass(frozen=True)
class Reference(Strict):
    """Variants and their standard forms, for one column or for every value of a concept."""

    column: str | None = None
    concept: str | None = None
    file: str | None = None
    """A table with the columns `variant` and `standard`."""
    words: Mapping[str, str] = field(default_factory=dict)

    def check(self, headers: Collection[str], concepts: Mapping[str, Concept]) -> None:
        _refuse_password(self.file)
        if bool(self.column) == bool(self.concept) or not (self.file or self.words):
            raise SpecError("A reference needs either `column` or `concept`, and a `file` or `words`.")
        if self.concept:
            concept_named(self.concept, concepts)
        elif self.column and self.column not in headers:
            fix = suggest(self.column, headers)
            raise SpecError(f'A reference is for a column "{self.column}", which the input lacks. {fix}')


@dataclass(frozen=True)
class Check(Strict):
    """Something that should hold in every row. A row that breaks it is flagged."""

    name: str | None = None
    columns: tuple[str, ...] = ()
    file: str | None = None
    """A table that lists the valid values, or combinations of values, of `columns`."""
    digits: str | None = None
    """A scheme of check digits, such as `luhn`, `iban` or `gb.nhs`."""
    rule: str | None = None
    """A condition on one row, such as `birth_date < joined`."""

    def check(self) -> None:
        _refuse_password(self.file)
        kinds = sum(map(bool, (self.file, self.digits, self.rule)))
        if kinds != 1 or bool(self.rule) == bool(self.columns):
            raise SpecError(
                "A check needs `columns` with a `file`, `columns` with `digits`, or a `rule` alone."
            )
