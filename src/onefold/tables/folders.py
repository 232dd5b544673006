"""A table that is spread over the files of a folder, or those that a pattern names."""

import glob
import os
import re
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path

from onefold.errors import TableError
from onefold.tables.formats import is_table_file
from onefold.tables.urls import hide_passwords

SMALL_BYTES = 5_000_000
_WILDCARD = re.compile(r"[*?\[]")


def files_in(place: str | os.PathLike[str]) -> list[Path]:
    """The files of a folder or a pattern, with `part-2` before `part-10`. None for any other path."""
    path = Path(place)
    if os.path.isdir(path):  # noqa: PTH112  (Path.is_dir raises on a name that is too long)
        # Spark and its kin leave markers and checksums whose names begin like this.
        found = [
            file
            for file in path.rglob("*")
            if is_table_file(file)
            and not any(n.startswith((".", "_", "~$")) for n in file.relative_to(path).parts)
        ]
    elif _WILDCARD.search(str(path)) and not os.path.lexists(path):
        found = [Path(name) for name in glob.glob(str(path), recursive=True)]  # noqa: PTH207
    else:
        return []
    if not (files := sorted(filter(Path.is_file, found), key=_naturally)):
        cause = (
            "the folder holds no CSV, Parquet, Excel or JSON file"
            if path.is_dir()
            else "there is no such file"
        )
        raise TableError(f"Cannot read {hide_passwords(str(path))}: {cause}. Check the name and the folder.")
    return files


def _naturally(path: Path) -> list[str | int]:
    return [int(piece) if at % 2 else piece for at, piece in enumerate(re.split(r"(\d+)", str(path)))]


def common_name(place: str | os.PathLike[str]) -> str:
    """The folder's name, or what comes before a pattern's first wildcard.

    >>> common_name("exports/crm-*.csv"), common_name("exports/*/part.csv")
    ('crm', 'exports')
    """
    parts = Path(place).resolve().parts
    if Path(place).is_dir():
        return parts[-1]
    fixed = list(takewhile(lambda part: not _WILDCARD.search(part), parts))
    return _WILDCARD.split(parts[min(len(fixed), len(parts) - 1)])[0].rstrip("-_. ") or fixed[-1]


def are_small(inputs: Iterable[object]) -> bool:
    """Whether every path among the inputs is a file too small to be worth measuring."""
    paths = (item for item in inputs if isinstance(item, str | os.PathLike))
    return all(os.path.isfile(path) and os.path.getsize(path) < SMALL_BYTES for path in paths)  # noqa: PTH113, PTH202
