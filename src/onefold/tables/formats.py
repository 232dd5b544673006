"""Which format a file's name asks for."""

import os
from pathlib import Path

from onefold.errors import TableError


def check_format(path: str | os.PathLike[str], *, rows: int = 0) -> None:
    """Refuse an output whose extension names no format."""
    if str(path) != "-" and not Path(path).name.lower().endswith((".csv", ".csv.gz", ".parquet")):
        raise TableError(f"Cannot tell the format of {path}. End its name in .csv, .csv.gz or .parquet.")
