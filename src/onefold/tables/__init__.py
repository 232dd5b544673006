"""Read, unite and write tables: the one place that knows about files, databases and frame libraries."""

from onefold.tables.columns import unite, with_columns
from onefold.tables.formats import check_format, check_not_a_table
from onefold.tables.frames import to_caller
from onefold.tables.names import free_name
from onefold.tables.outputs import check_outputs, whole_file
from onefold.tables.read import read_batches, read_table, read_tables
from onefold.tables.table import Table, TableLike
from onefold.tables.urls import hide_passwords, is_url
from onefold.tables.write import write_table

__all__ = [
    "Table",
    "TableLike",
    "check_format",
    "check_not_a_table",
    "check_outputs",
    "free_name",
    "hide_passwords",
    "is_url",
    "read_batches",
    "read_table",
    "read_tables",
    "to_caller",
    "unite",
    "whole_file",
    "with_columns",
    "write_table",
]
