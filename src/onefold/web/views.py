"""What the review page shows, as plain data."""

from dataclasses import asdict
from typing import Any

import numpy as np
import polars as pl

from onefold.arrays import Array, unpack_pairs
from onefold.concepts import IGNORE
from onefold.labels.label import AUDITS
from onefold.report.explanation import percent, shortened
from onefold.resolve.explain import cell, row_names, with_values
from onefold.resolve.prepare import Prepared
from onefold.resolve.questions import Question
from onefold.resolve.reviewing import Review
from onefold.resolve.run import Run, probability
from onefold.resolve.weighing import Weighed
from onefold.spec.checks import concepts_of

LONGEST_CELL, EXAMPLES = 1500, 3
MOST_ENTITIES, MOST_ROWS, MOST_REASONS = 12, 100, 4
STRENGTHS = ((4.0, "strongly "), (1.5, ""), (0.4, "slightly "))


def columns_view(prepared: Prepared) -> dict[str, Any]:
    concepts = {name: concept.summary for name, concept in sorted(concepts_of(prepared.spec).items())}
    tables = []
    for table in prepared.tables:
        columns = []
        for values in table.text():
            column, filled = prepared.spec.column(table.name, values.name), values.drop_nulls()
            examples = filled.head(200).unique(maintain_order=True).head(EXAMPLES)
            columns.append(
                {
                    "name": values.name,
                    "concept": column.concept or IGNORE,
                    "note": column.reason or column.part or "",
                    "filled": f"{len(filled) / max(len(values), 1):.0%}",
                    "examples": [shortened(value, 60) for value in examples],
                }
            )
        tables.append(
            {"name": table.name, "rows": table.frame.height, "notes": table.notes, "columns": columns}
        )
    return {"tables": tables, "concepts": {IGNORE: "Not used for matching.", **concepts}}


def progress_view(review: Review) -> dict[str, Any]:
    summary, audit = review.summary, review.audit
    return {
        "rows": summary.rows,
        "entities": summary.entities,
        "precision": summary.estimated_precision,
        "recall": summary.estimated_recall,
        "counts": review.counts,
        "audit": audit and asdict(audit),
        "can_undo": review.can_undo,
        "stale": review.is_stale,
    }


def _columns(run: Run) -> list[str]:
    ids = {run.spec.id_of(table.name) for table in run.prepared.tables}
    return list({name: 0 for table in run.prepared.tables for name in table.frame.columns if name not in ids})


def question_view(run: Run, question: Question) -> dict[str, Any]:
    a, b = rows = np.array([question.a, question.b])
    lines = [(name, cell(run, a, name), cell(run, b, name)) for name in _columns(run)]
    view = {
        "a": question.a,
        "b": question.b,
        "names": row_names(run, rows),
        "sizes": question.sizes,
        "lines": [[shortened(text, LONGEST_CELL) for text in line] for line in lines if any(line[1:])],
    }
    if question.asked in AUDITS:  # an auditor must not be led
        return view
    weighed = Weighed(run, *run.matcher.records.of_row[rows[:, None]])
    terms = [with_values(run, term, a, b) for term in weighed.terms(0) if term.name != "Before looking"]
    reasons: dict[str, list[str]] = {"for": [], "against": []}
    for term in sorted(terms, key=lambda term: -abs(term.weight)):
        strength = next((word for least, word in STRENGTHS if abs(term.weight) >= least), None)
        if (
            strength is not None
            and len(side := reasons["for" if term.weight > 0 else "against"]) < MOST_REASONS
        ):
            side.append(f"{term.name}: {term.seen}" + f" ({strength.strip()})" * bool(strength))
    chance = percent(float(probability(weighed.scores)[0]))
    return view | {
        "reasons": reasons,
        "chance": chance,
        "together": bool(run.entity_ids[a] == run.entity_ids[b]),
    }


def entities_view(run: Run, words: str, near: list[int]) -> dict[str, Any]:
    """The entities of the rows `near`, then those of the rows with all the `words`; or else the largest."""
    ids = run.entity_ids
    near = [row for row in near if 0 <= row < len(ids)]
    if words.split():
        found = ids[_rows_with(run, words.split())]
    elif near:
        found = _neighbours(run, np.array(near))
    else:
        found = np.argsort(-np.bincount(ids)[1:], kind="stable") + 1
    shown = list(dict.fromkeys([*ids[near].tolist(), *found[:5000].tolist()]))[:MOST_ENTITIES]
    columns, entities = _columns(run), []
    for entity in shown:
        rows = np.flatnonzero(ids == entity)
        # The least certain rows are the ones that may need splitting off.
        listed = np.sort(rows[np.argsort(run.match_probabilities[rows], kind="stable")[:MOST_ROWS]])
        cells = [[shortened(cell(run, row, name), 200) for name in columns] for row in listed]
        members = zip(listed.tolist(), row_names(run, listed), cells, strict=True)
        described = [{"row": row, "name": name, "cells": own} for row, name, own in members]
        entities.append({"id": entity, "size": len(rows), "rows": described})
    return {"columns": columns, "entities": entities}


def _rows_with(run: Run, words: list[str]) -> Array:
    line = pl.concat_str(pl.all(), separator=" ", ignore_nulls=True).str.to_lowercase()
    has_all = pl.all_horizontal(pl.first().str.contains(word.lower(), literal=True) for word in words)
    hits = [table.text().select(line).select(has_all).to_series() for table in run.prepared.tables]
    return pl.concat(hits).arg_true().to_numpy()


def _neighbours(run: Run, rows: Array) -> Array:
    """The entities that came closest to those of `rows`."""
    roots, matching = run.matching.entities.roots, run.matching
    own = np.isin(roots, roots[run.matcher.records.of_row[rows]])
    left, right = unpack_pairs(matching.pairs)
    out = np.flatnonzero(own[left] != own[right])
    out = out[np.argsort(-matching.log_odds[out], kind="stable")]
    entities: Array = run.entity_ids[run.first_rows[np.where(own[left[out]], right[out], left[out])]]
    return entities
