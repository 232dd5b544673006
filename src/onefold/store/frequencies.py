"""How many stored records hold each value, so that a few rows are weighed as they would be among all."""

from dataclasses import replace

import numpy as np

from onefold.arrays import Array
from onefold.cleaning import Field, Records
from onefold.cleaning.records import WholeField
from onefold.store.database import Connection
from onefold.store.fingerprints import Fingerprints, blended, salt
from onefold.store.shelf import ENTRY, Shelf, entries_of
from onefold.store.state import FieldState, State


class Frequencies:
    def __init__(self, connection: Connection, state: State) -> None:
        self.state, self.shelf = state, Shelf(connection, "counts", summed=True)
        self._pending = np.empty(0, ENTRY)

    def learn(self, records: Records) -> None:
        """Start anew from all the store's records."""
        self.state.fields = {field.name: _described(field, len(records)) for field in records.fields}
        self.shelf.clear()
        self.shelf.add(np.concatenate([self._pending, *(_entries(f, f.counts) for f in records.fields)]))

    def count(self, records: Records, *, leaving: bool = False) -> dict[str, float]:
        """Count the records in, or out, until `save`. Gives each field's share of values never seen."""
        # Rows that were folded on leaving may have come one by one, and each must be taken off.
        rows = np.bincount(records.of_row) * -1 if leaving else np.ones(len(records))
        changes = [
            _entries(field, np.bincount(records.codes[:, f] + 1, rows, len(field.counts) + 1)[1:])
            for f, field in enumerate(records.fields)
        ]
        novel = {}
        befores = self._held([change["key"] for change in changes])
        for field, change, before in zip(records.fields, changes, befores, strict=True):
            change["number"] = np.maximum(change["number"], -before)
            after, known = before + change["number"], self.state.fields[field.name]
            known.filled += int(change["number"].sum())
            known.equal_pairs += float(after @ (after - 1) - before @ (before - 1)) / 2
            novel[field.name] = float(np.count_nonzero(before == 0) / max(field.filled, 1))
        self._pending = np.concatenate([self._pending, *changes])
        return novel

    def save(self, *, erasing: bool = False) -> None:
        self.shelf.add(self._pending)
        self._pending = self._pending[:0]
        if erasing:
            self.shelf.keep(lambda entries: entries["number"] > 0)

    def among_all(self, records: Records) -> Records:
        """The same records, with the whole store's frequencies."""
        hashes = [_keys(field) for field in records.fields]
        # With a partner, a value also counts where only the other field of these records has it.
        found = self._held(hashes)
        counts = {f.name: np.maximum(held, f.counts) for f, held in zip(records.fields, found, strict=True)}
        vocabularies = {
            id(f.vocabulary): replace(f.vocabulary, counts=counts[f.name] + counts.get(f.partner or "", 0))
            for f in records.fields
        }
        fields = []
        for f in records.fields:
            known = self.state.fields[f.name]
            totals = max(known.filled, f.filled), max(known.equal_pairs, f.equal_pairs)
            named = f.name, f.concept, f.measure, f.columns
            fields.append(
                WholeField(*named, vocabularies[id(f.vocabulary)], counts[f.name], f.partner, totals)
            )
        return replace(records, fields=tuple(fields))

    def _held(self, parts: list[Array]) -> list[Array]:
        keys = np.concatenate([self._pending["key"][:0], *parts])
        held = self.shelf.totals(keys)
        if len(self._pending):
            pending, codes = np.unique(self._pending["key"], return_inverse=True)
            places = np.searchsorted(pending, keys).clip(max=len(pending) - 1)
            held += np.bincount(codes, self._pending["number"]).astype(np.int64)[places] * (
                pending[places] == keys
            )
        return np.split(held, np.cumsum([len(part) for part in parts], dtype=np.int64))[:-1]


def _keys(field: Field) -> Array:
    return blended(Fingerprints(field.vocabulary).hashes, salt(field.name))


def _entries(field: Field, counts: Array) -> Array:
    return entries_of(_keys(field), counts).compress(counts != 0)


def _described(field: Field, records: int) -> FieldState:
    # A value that is listed but that no record holds was blanked as a placeholder.
    blanked = (field.vocabulary.counts == 0) & field.concept.identifying
    return FieldState(
        field.concept.name,
        field.partner,
        field.filled,
        field.equal_pairs,
        Fingerprints(field.vocabulary).hashes[blanked].tolist() if blanked.any() else [],
        int(field.counts.max(initial=0)),
        field.filled / records,
        float(np.count_nonzero(field.counts == 1) / max(field.filled, 1)),
    )
