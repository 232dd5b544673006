"""How the rows of an entity become one."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from onefold.errors import SpecError, suggest
from onefold.spec.strict import Strict

RULES = ("most_frequent", "longest", "newest", "trusted", "min", "max", "sum", "any", "all", "distinct")


@dataclass(frozen=True)
class Golden(Strict):
    """The spec's `[golden]` table."""

    date: str | None = None
    """The column that dates each row. Found by its header when unset; "" for none."""
    priority: tuple[str, ...] = ()
    """Sources, the most trusted first. The others follow as equals."""
    together: tuple[tuple[str, ...], ...] = ()
    """Groups of columns whose values must come from one row."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """A rule for each column that needs one: one of `RULES`, or `newest by COLUMN`."""

    def rule(self, column: str) -> tuple[str, str | None]:
        """The column's rule, and the date column that it names."""
        name, _, date = self.columns[column].partition(" by ")
        return name, date or None

    def check(self, headers: Mapping[str, Collection[str]]) -> None:
        """Refuse names that do not exist. `headers` gives each source's columns."""
        for source in self.priority:
            if source not in headers:
                raise SpecError(f'The priority names "{source}", but no input is. {suggest(source, headers)}')
        grouped = [name for group in self.together for name in group]
        named = [self.date, *grouped, *self.columns]
        for column, stated in self.columns.items():
            rule, date = self.rule(column)
            if rule not in RULES or (date and rule != "newest"):
                raise SpecError(
                    f'[golden] column "{column}": unknown rule "{stated}". {suggest(rule, RULES)}'
                )
            if rule == "trusted" and not self.priority:
                raise SpecError(f'[golden] column "{column}": "trusted" needs an order. Give --priority.')
            named.append(date)
        everywhere = list(dict.fromkeys(name for names in headers.values() for name in names))
        for name in filter(None, named):
            if name not in everywhere:
                raise SpecError(
                    f'[golden] names a column "{name}", which the input lacks. {suggest(name, everywhere)}'
                )
        for name in grouped:
            if name in self.columns or grouped.count(name) > 1:
                raise SpecError(
                    f'[golden] settles "{name}" twice. Give it one rule, or one place in `together`.'
                )
