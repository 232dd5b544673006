"""Group records into entities."""

from onefold.clustering.entities import Constraints, Entities, Links, cluster
from onefold.clustering.merge import components

__all__ = ["Constraints", "Entities", "Links", "cluster", "components"]
