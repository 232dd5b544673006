"""From the sources' columns to standardised fields, and from those to integer records."""

from onefold.cleaning.fields import Cleaned, clean, row_values
from onefold.cleaning.records import Field, Records, encode, without_placeholders

__all__ = ["Cleaned", "Field", "Records", "clean", "encode", "row_values", "without_placeholders"]
