"""Look up an input that is too large for memory, block by block."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from onefold.reference.found import Found, find
from onefold.reference.verbs import Options, ready
from onefold.spill import budget
from onefold.spill.disk import DiskEngine
from onefold.spill.engine import Held, Piece
from onefold.spill.inputs import load
from onefold.spill.layout import sample_of
from onefold.spill.tables import Parted, keep, kept
from onefold.spill.verbs import sources_of
from onefold.tables import Table

MOST_ROWS = 200_000
"""Larger blocks are no faster, and the index needs the memory."""


@dataclass(frozen=True)
class Streamed:
    answered: Parted
    rest: Parted | None
    inputs: Sequence[Table]
    summary: list[str]


def look_up_in_parts(reference: Any, rows: Any, options: Options, *, split: bool) -> Streamed:
    """With `split`, the rows without an answer are a table of their own. The caller closes the engine."""
    size = budget.size_of([rows])
    height = min(size.part_rows(budget.budget_of(options.get("memory")) / 4), MOST_ROWS)
    engine = DiskEngine(1, size.disk_bytes)  # a lookup already uses every core
    try:
        raw, inputs = load(engine, sources_of([rows], {"sheet": options.get("sheet")}, height))
        (sample,) = sample_of(engine, raw, inputs, min(height / max(inputs.rows, 1), 1))
        edition, settings, notes = ready(reference, sample, options)
        # Every block's columns are paired with the reference's in the same way.
        pairing = edition.pairing(sample.frame.columns, settings.on, sample.text())
        blocks: list[Found] = []

        def answer(held: Held) -> Iterator[Piece]:
            block = inputs.block(held)
            found = find(edition, block, settings, correct=options.get("correct", False), pairing=pairing)
            blocks.append(replace(found, frame=found.frame.clear(), unmatched=np.empty(0), table=sample))
            for name, frame in zip(
                ("answered", "rest"), found.split() if split else [found.frame], strict=False
            ):
                yield from keep(name, frame, held.part)

        made = engine.run(answer, raw)
    except BaseException:
        engine.close()
        raise
    summary = blocks[0].describe(*np.sum([block.counts for block in blocks], axis=0))
    rest = kept(engine, made, "rest") if split else None
    return Streamed(kept(engine, made, "answered"), rest, inputs.tables, [*notes, *summary])
