"""Labels in a store: kept by the numbers of their rows, so that they bind every later change."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from onefold.arrays import Array
from onefold.labels import (
    UNSURE,
    WITHDRAWN,
    Label,
    Placed,
    RowFinder,
    RowRef,
    check_consistent,
)
from onefold.profiling.columns import ROW_ID
from onefold.resolve.labelled import Answers
from onefold.store.database import AMONG, Connection, listed, select
from onefold.store.pools import pooled
from onefold.store.state import State

VERDICT = {"a": pl.Int64, "b": pl.Int64, "answer": pl.String, "asked": pl.String}
NOBODY = RowRef("", "")


def verdicts_on(connection: Connection, rows: pl.Series | None = None) -> pl.DataFrame:
    """The labels that name any of `rows`, or all."""
    where = "1" if rows is None else f"a {AMONG} OR b {AMONG}"
    parameters = [] if rows is None else [listed(rows)] * 2
    return select(connection, VERDICT, f"SELECT * FROM labels WHERE {where}", *parameters)


def record_labels(
    connection: Connection, state: State, rows: pl.DataFrame, labels: Sequence[Label]
) -> tuple[Array, int]:
    """Find the labels among all `rows`. Gives the rows whose labels changed, and how many were not found."""
    pools = pooled(rows, state, alone=[origin.name for origin in state.origins])
    ids = {
        origin.name: origin.id
        or next((h for h, role in origin.columns.items() if role.reason == ROW_ID), None)
        for origin in state.origins
    }
    answers = [replace(one, answer=UNSURE) if one.answer == WITHDRAWN else one for one in labels]
    placed, lost = RowFinder(pools.tables, ids).place(answers)
    numbers = pools.rows["row"]
    before = {(a, b): _label(*said) for a, b, *said in verdicts_on(connection).iter_rows()}
    given = {}
    for one in placed:
        a, b = sorted((numbers[one.a], numbers[one.b]))
        if one.label.answer != (before[a, b].answer if (a, b) in before else UNSURE):
            given[a, b] = one.label

    def name(row: int) -> str:
        source, key = rows.filter(pl.col("row") == row).select("source", "key").row(0)
        return f"{state.origins[source].name}:{key}"

    check_consistent([Placed(a, b, label) for (a, b), label in (before | given).items()], name)
    connection.executemany("DELETE FROM labels WHERE a = ? AND b = ?", given)
    connection.executemany(
        "INSERT INTO labels VALUES (?, ?, ?, ?)",
        [(*pair, label.answer, label.asked) for pair, label in given.items() if label.answer != UNSURE],
    )
    return np.unique(np.array(list(given), np.int64)), len(lost)


def _label(answer: str, asked: str) -> Label:
    return Label(NOBODY, NOBODY, answer, asked=asked, place="stored earlier")


def answers_among(verdicts: pl.DataFrame, rows: pl.Series) -> Answers:
    """The labels whose two rows are both among `rows`, at their positions."""
    ends = (positions_of(verdicts[side].to_numpy(), rows.to_numpy()).tolist() for side in "ab")
    every = zip(*ends, verdicts["answer"], verdicts["asked"], strict=True)
    return Answers([Placed(a, b, _label(*said)) for a, b, *said in every if min(a, b) >= 0])


def positions_of(wanted: Array, rows: Array) -> Array:
    """Where each of the numbers `wanted` is among `rows`, or -1."""
    if not len(wanted):
        return np.empty(0, np.int64)
    order = np.argsort(rows, kind="stable")
    places = order.take(np.searchsorted(rows, wanted, sorter=order), mode="clip")
    return np.where(rows[places] == wanted, places, -1)
