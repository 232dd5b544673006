"""Number groups of rows from 1, in the order of their first rows."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from onefold.arrays import Array
from onefold.spill.engine import PLACE, Engine, Held, Piece, Shuffle, ids_in, send, tell


def number(engine: Engine, placed: Shuffle, heights: Array, kind: str) -> tuple[Shuffle, int]:
    """`placed` gives rows' blocks each `row` with its group's `first`; any other row is a group alone.

    Sends each block its rows' numbers as `kind`, for `numbers_in`. Also gives how many groups there are.
    """
    asked = engine.run(_ask, placed)
    leaders = heights - engine.collect(asked).numbers("followers", "number")[0]
    starts = np.cumsum(leaders) - leaders
    return engine.run(partial(_answer, heights, starts, kind), placed, asked), int(leaders.sum())


def _ask(held: Held) -> Iterator[Piece]:
    rows, firsts = held.numbers("placed", "row", "first")
    follows = rows != firsts
    yield tell("followers", np.count_nonzero(follows))
    yield from send("asked", firsts[follows], row=rows[follows], first=firsts[follows])


def _answer(heights: Array, starts: Array, kind: str, held: Held) -> Iterator[Piece]:
    rows, firsts = held.numbers("placed", "row", "first")
    leads = np.ones(heights[held.part], np.bool_)
    leads[rows[rows != firsts] & PLACE] = False
    numbers = starts[held.part] + np.cumsum(leads)
    rows, firsts = held.numbers("asked", "row", "first")
    rows = np.append(rows, ids_in(held.part, len(leads))[leads])
    return send(kind, rows, row=rows, number=np.append(numbers[firsts & PLACE], numbers[leads]))


def numbers_in(held: Held, kind: str) -> Array:
    rows, found = held.numbers(kind, "row", "number")
    numbers = np.empty(len(rows), np.int64)
    numbers[rows & PLACE] = found
    return numbers
