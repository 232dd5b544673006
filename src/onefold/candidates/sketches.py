"""A sketch of each record that turns most neighbours away before any string is compared."""

from dataclasses import dataclass

import numpy as np

from onefold.arrays import Array, lookup
from onefold.cleaning import Field, Records
from onefold.comparison import Parents
from onefold.kernel import in_parallel, kernel

MOST_LANES = 12
NEAR_SHARE = 0.6
"""The share of a field's evidence that counts when two sketches are near but not equal."""
DISAGREEMENT_BITS = 1.5


@dataclass(frozen=True)
class Sketches:
    fields: list[int]
    lanes: Array
    """`lanes[record, lane]`: 24 bits for a value's pairs of letters and 8 of its code; 0 if missing."""
    gains: Array
    """For each set of lanes, as bits, the evidence in bits when just those agree."""
    losses: Array


def usefulness(field: Field, records: Records) -> float:
    """The evidence in bits that the field gives an average duplicate."""
    return float((field.filled / len(records)) ** 2 * -np.log2(field.chance)) if field.equal_pairs else 0.0


def independent_first(records: Records, parents: Parents) -> list[int]:
    """The fields by usefulness, with those that restate two better ones last."""
    fields = records.fields
    order = sorted(range(len(fields)), key=lambda f: -usefulness(fields[f], records))
    rank = {fields[f].name: place for place, f in enumerate(order)}

    def restates(f: int) -> bool:
        name = fields[f].name
        return sum(strength > 0.5 and rank[parent] < rank[name] for parent, strength in parents[name].items()) > 2

    return sorted(order, key=restates)


def sketch(records: Records, parents: Parents) -> Sketches:
    chosen = independent_first(records, parents)[:MOST_LANES]
    fields = [records.fields[f] for f in chosen]
    lanes = in_parallel(lambda f: lookup(_of_values(records.fields[f]), records.codes[:, f], 0), chosen)
    agreeing = np.arange(1 << len(chosen))[:, None] >> np.arange(len(chosen)) & 1
    gains = np.zeros(len(agreeing), np.float32)
    for lane, field in enumerate(fields):
        follows = np.array([parents[field.name].get(other.name, 0.0) for other in fields])
        chance = np.maximum(field.chance, (agreeing * follows).max(axis=1))
        gains += agreeing[:, lane] * -np.log2(chance)
    losses = (agreeing.sum(axis=1) * DISAGREEMENT_BITS).astype(np.float32)
    return Sketches(chosen, np.column_stack(lanes), gains, losses)


def _of_values(field: Field) -> Array:
    out = np.empty(len(field.counts), np.uint32)
    _sketch_values(*field.vocabulary.spelling, out)
    return out


@kernel
def _sketch_values(letters: Array, starts: Array, out: Array) -> None:
    for value in range(len(out)):
        bits, last = 0, 0
        for i in range(starts[value], starts[value + 1] + 1):
            letter = letters[i] if i < starts[value + 1] else 0
            bits |= 1 << ((((last << 8 | letter) * 0x9E3779B1 >> 12) & 0xFFFF) * 24 >> 16)
            last = letter
        out[value] = bits << 8 | value & 0xFF
