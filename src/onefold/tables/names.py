"""Distinct names for columns and sources."""

import re
from collections.abc import Container, Sequence
from itertools import count

_PATTERN = re.compile(r"\*|\^.*\$", re.DOTALL)


def free_name(wanted: str, taken: Container[str]) -> str:
    """Give `wanted`, or on a clash the first of `wanted_2`, `wanted_3`... that is free.

    >>> free_name("entity_id", ["name", "entity_id"])
    'entity_id_2'
    """
    if wanted not in taken:
        return wanted
    return next(name for n in count(2) if (name := f"{wanted}_{n}") not in taken)


def distinct_names(wanted: Sequence[str | None]) -> list[str]:
    """Name blanks by position and suffix repeats. The first bearer of a name always keeps it.

    >>> distinct_names(["a", "a", None, "a_2"])
    ['a', 'a_3', 'column_3', 'a_2']
    """
    # Polars takes these names for patterns wherever a column is used.
    wanted = [f"{name}_" if name and _PATTERN.fullmatch(name) else name for name in wanted]
    taken = {name for name in wanted if name}
    last_suffix: dict[str, int] = {}  # spares a search from 2 for each of thousands of repeats
    names = []
    for position, name in enumerate(wanted, 1):
        if name and name.strip() and name not in last_suffix:
            last_suffix[name] = 1
            names.append(name)
            continue
        stem = new = name if name and name.strip() else f"column_{position}"
        while new in taken:
            last_suffix[stem] = last_suffix.get(stem, 1) + 1
            new = f"{stem}_{last_suffix[stem]}"
        taken.add(new)
        names.append(new)
    return names


def header_notes(wanted: Sequence[str | None], names: Sequence[str]) -> list[str]:
    """Tell the user which columns go by another name than their header."""
    changed = [
        f'column {position} is called "{new}"'
        for position, (old, new) in enumerate(zip(wanted, names, strict=True), 1)
        if old != new
    ]
    return [f"Some headers are blank, repeated or reserved, so {some(changed)}."] if changed else []


def some(items: Sequence[object], shown: int = 5) -> str:
    """List the first few items for a message.

    >>> some([2, 3, 5, 7], shown=2)
    '2, 3 and 2 more'
    """
    listed = ", ".join(map(str, items[:shown]))
    return f"{listed} and {len(items) - shown:,} more" if len(items) > shown else listed
