"""Arguments and options that several commands share, so that they agree."""

from pathlib import Path
from typing import Annotated, Any, TypeAlias

from typer import Argument, Option

Place: TypeAlias = str
"""Where a table is read or written: a file or a database URL. `Path` would fold the URL's slashes."""

Inputs = Annotated[
    list[Place],
    Argument(
        help="CSV, Excel, Parquet or JSON Lines files, folders or quoted patterns of them, or database URLs; "
        "- for standard input."
    ),
]
Output = Annotated[
    Place,
    Option(
        "--output",
        "-o",
        metavar="TABLE",
        help="A file, in the format of its extension; - for standard output; or a database URL such as "
        "postgresql://user@host/db?table=NAME, with &replace=true to replace a table.",
    ),
]


def table_option(help: str) -> Any:
    """An option whose value is a `Place`."""
    return Option(metavar="TABLE", help=help)


Id = Annotated[str | None, Option("--id", metavar="COLUMN", help="The column that identifies each row.")]
Sources = Annotated[
    list[str] | None, Option("--source", metavar="NAME", help="A name for each input, in order.")
]
Sheet = Annotated[
    str | None, Option("--sheet", metavar="NAME", help="The workbook sheet to read, by name or number.")
]
SpecFile = Annotated[Path | None, Option("--spec", help="A TOML file that overrides any part of the plan.")]
RulesFile = Annotated[Path | None, Option("--rules", help="A file of match, maybe and never rules.")]
ModelFile = Annotated[Path | None, Option("--model", help="Use a saved model instead of learning one.")]
Labels = Annotated[
    list[Place] | None,
    Option(
        "--labels",
        metavar="TABLE",
        help="Answers from `review`, or pairs of ids. Can be given several times.",
    ),
]
Precision = Annotated[
    float | None,
    Option("--precision", metavar="P", help="A goal such as 0.99, for which the threshold is chosen."),
]
Threshold = Annotated[
    float | None,
    Option("--threshold", metavar="P", help="The probability from which rows match.  [default: 0.5]"),
]
Memory = Annotated[
    str | None,
    Option(
        "--memory",
        metavar="SIZE",
        help="Work in parts beyond this, such as 4GB.  [default: 60% of the machine's]",
    ),
]
