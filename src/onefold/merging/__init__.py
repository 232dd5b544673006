"""From rows and their entities to golden records, purged lists, households and mailings."""

from onefold.merging.golden import GoldenRecords
from onefold.merging.merger import Merger
from onefold.merging.purge import Purge
from onefold.merging.roster import Roster

__all__ = ["GoldenRecords", "Merger", "Purge", "Roster"]
