"""Find the rows that name two people at once, such as "Mr & Mrs J Smith"."""

from collections.abc import Sequence

import numpy as np

from onefold.arrays import Array
from onefold.spec import Spec
from onefold.tables import Table
from onefold.tables.text import as_text

NAMING = ("full_name", "given_name", "honorific")
JOINT = r"(?i)\p{L}\.?(?: ?& ?| \+ | (?:and|und|et) )\p{L}|\bmr\.? ?/ ?mrs\b"


def joint_rows(tables: Sequence[Table], spec: Spec) -> Array:
    """For each row of all tables, whether its name is a joint one."""
    found = [np.zeros(table.frame.height, np.bool_) for table in tables]
    for rows, table in zip(found, tables, strict=True):
        for column in table.frame:
            if spec.subject == "people" and spec.column(table.name, column.name).concept in NAMING:
                rows |= as_text(column).str.contains(JOINT).fill_null(False).to_numpy()
    return np.concatenate(found)
