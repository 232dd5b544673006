"""The main job: find the rows that are one entity."""

from onefold.resolve.result import Result
from onefold.resolve.summary import Summary
from onefold.resolve.verbs import Options, dedupe, link, profile

__all__ = ["Options", "Result", "Summary", "dedupe", "link", "profile"]
