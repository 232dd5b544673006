"""Entities that live on as rows arrive, in one SQLite file."""

from onefold.store.database import StoreError
from onefold.store.outcome import Change, Entity, Placement
from onefold.store.store import Store

__all__ = ["Change", "Entity", "Placement", "Store", "StoreError"]
