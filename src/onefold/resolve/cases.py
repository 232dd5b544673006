"""Choose the entities that a report shows, each with the links that hold it together."""

import numpy as np

from onefold.arrays import Array, unpack_pairs
from onefold.report import Case, CaseLink
from onefold.report.findings import MOST_CASE_COLUMNS
from onefold.resolve.explain import row_names
from onefold.resolve.matcher import DOUBT
from onefold.resolve.run import Run, probability
from onefold.resolve.weighing import Weighed
from onefold.tables import Table, unite

LARGEST, DOUBTFUL, NEAR_MISSES = 25, 50, 25
MOST_ROWS = 10


def cases(run: Run) -> list[Case]:
    ids, chances = run.entity_ids, run.match_probabilities
    sizes = np.bincount(ids)
    several = np.flatnonzero(sizes > 1)
    weakest = np.ones(len(sizes))
    np.fmin.at(weakest, ids, chances)
    chosen = [("largest", entity) for entity in _lowest(several, -sizes, LARGEST)]
    unsure = several[weakest[several] < 0.99]
    chosen += [("doubtful", entity) for entity in _lowest(unsure, weakest, DOUBTFUL)]
    wanted = np.zeros(len(sizes), np.bool_)
    wanted[[entity for _, entity in chosen]] = True
    members = np.flatnonzero(wanted[ids])
    groups = []
    for kind, entity in chosen:
        rows = members[ids[members] == entity]
        # The least certain rows are the ones to look at, beside the most certain.
        rows = rows[np.argsort(-chances[rows], kind="stable")]
        groups.append((kind, rows if len(rows) <= MOST_ROWS else np.append(rows[:1], rows[1 - MOST_ROWS :])))
    groups += [("apart", rows) for rows in _near_misses(run)]
    return _described(run, groups, sizes) if groups else []


def _lowest(items: Array, keys: Array, count: int) -> list[int]:
    if len(items) > count:
        items = items[keys[items] <= np.partition(keys[items], count)[count]]
    lowest: list[int] = items[np.argsort(keys[items], kind="stable")[:count]].tolist()
    return lowest


def _near_misses(run: Run) -> list[Array]:
    """Pairs of rows that came closest to a match, yet are in different entities."""
    matching = run.matching
    close = np.flatnonzero(matching.log_odds > run.matcher.cut - DOUBT)
    left, right = unpack_pairs(matching.pairs[close])
    apart = close[matching.entities.roots[left] != matching.entities.roots[right]]
    chosen = _lowest(
        np.arange(len(apart)), np.abs(matching.log_odds[apart] - run.matcher.cut), 4 * NEAR_MISSES
    )
    pairs = np.column_stack([run.first_rows[side] for side in unpack_pairs(matching.pairs[apart[chosen]])])
    return list({frozenset(run.entity_ids[rows].tolist()): rows for rows in pairs[::-1]}.values())[
        -NEAR_MISSES:
    ]


def _spanning(run: Run, rows: Array) -> list[tuple[int, int]]:
    """The strongest links that connect the rows, as pairs of positions."""
    first, second = np.triu_indices(len(rows), 1)
    records = run.matcher.records.of_row[rows]
    scores = run.scores(records[first], records[second])
    part, links = np.arange(len(rows)), []
    for link in np.argsort(-scores, kind="stable"):
        a, b = int(first[link]), int(second[link])
        if part[a] != part[b]:
            part[part == part[b]] = part[a]
            links.append((a, b))
    return links[::-1]


def _described(run: Run, groups: list[tuple[str, Array]], sizes: Array) -> list[Case]:
    prepared, of_row = run.prepared, run.matcher.records.of_row
    trees = [_spanning(run, rows) for _, rows in groups]
    ends = np.array(
        [rows[list(link)] for (_, rows), tree in zip(groups, trees, strict=True) for link in tree]
    )
    weighed = Weighed(run, of_row[ends[:, 0]], of_row[ends[:, 1]])
    links = iter(
        zip(range(len(ends)), weighed.scores.tolist(), probability(weighed.scores).tolist(), strict=True)
    )

    shown = np.unique(np.concatenate([rows for _, rows in groups]))
    counted = {name for field in prepared.fields for name in field.columns}
    pieces, start = [], 0
    for table in prepared.tables:
        own = shown[(shown >= start) & (shown < start + table.frame.height)] - start
        pieces.append(Table(table.name, table.frame[own]))
        start += table.frame.height
    text = Table("", unite(pieces)).text()
    ids = {prepared.spec.id_of(table.name) for table in prepared.tables}
    columns = sorted((name for name in text.columns if name not in ids), key=lambda name: name not in counted)
    columns = columns[:MOST_CASE_COLUMNS]
    cells = dict(
        zip(shown.tolist(), zip(*(text[name].to_list() for name in columns), strict=True), strict=True)
    )
    names = dict(zip(shown.tolist(), row_names(run, shown), strict=True))
    return [
        Case(
            kind,
            list(dict.fromkeys(run.shown_ids[rows].tolist())),
            2 if kind == "apart" else int(sizes[run.entity_ids[rows[0]]]),
            columns,
            [(names[row], cells[row]) for row in rows.tolist()],
            [
                CaseLink(a, b, score, chance, weighed.terms(pair))
                for (a, b), (pair, score, chance) in zip(tree, links, strict=False)
            ],
        )
        for (kind, rows), tree in zip(groups, trees, strict=True)
    ]
