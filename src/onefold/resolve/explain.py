"""Say why two rows are, or are not, one entity."""

from collections import deque
from dataclasses import replace

import numpy as np

from onefold.arrays import Array, is_among, unpack_pairs
from onefold.cleaning.joint import joint_rows
from onefold.errors import SpecError, suggest
from onefold.labels import DIFFERENT, UNSURE
from onefold.report import Explanation, Link, Term
from onefold.resolve.run import Run, probability
from onefold.resolve.weighing import Weighed
from onefold.tables.names import some
from onefold.tables.text import as_text

MOST_LINKS = 5
PROBES = 20
"""Of each of two entities, so many rows are weighed against those of the other."""


def find_row(run: Run, name: str | int | tuple[str, str | int]) -> int:
    keys, sources = run.prepared.keys, [table.name for table in run.prepared.tables]
    if isinstance(name, tuple):
        if name[0] not in sources:
            raise SpecError(f'No input is called "{name[0]}". {suggest(name[0], sources)}')
        rows = ((keys["source"] == name[0]) & (keys["key"] == str(name[1]))).arg_true()
    elif not len(rows := (keys["key"] == str(name)).arg_true()):
        rows = (keys["source"] + ":" + keys["key"] == str(name)).arg_true()
    if len(rows) == 1:
        return int(rows[0])
    if not len(rows):
        column = run.spec.id_of(sources[0])
        key = f'its value in "{column}"' if column else "its number, from 1"
        examples = some(row_names(run, np.arange(min(keys.height, 2))))
        raise SpecError(f'No row has the key "{name}". A key is {key}, such as {examples}.')
    if keys["source"].gather(rows).n_unique() > 1:
        raise SpecError(
            f'Several inputs have a row "{name}". Write one of {some(row_names(run, rows.to_numpy()))}.'
        )
    raise SpecError(f'{len(rows):,} rows have the key "{name}". Name a column of distinct values with --id.')


def row_names(run: Run, rows: Array) -> list[str]:
    """Each row's key, after its source if there are several."""
    names = []
    for row in rows:
        table, number = _place(run, row)
        name = run.prepared.tables[table].name
        key = cell(run, row, column) if (column := run.spec.id_of(name)) else str(number + 1)
        names.append(f"{name}:{key}" if len(run.prepared.tables) > 1 else key)
    return names


def _place(run: Run, row: int) -> tuple[int, int]:
    sources = run.prepared.sources
    return int(sources[row]), int(row - np.searchsorted(sources, sources[row]))


def cell(run: Run, row: int, column: str) -> str:
    table, number = _place(run, row)
    frame = run.prepared.tables[table].frame
    return as_text(frame[column].slice(number, 1))[0] or "" if column in frame else ""


def explain(run: Run, a: int, b: int) -> Explanation:
    if a == b:
        raise SpecError("Both keys name the same row. Give two different rows.")
    if not run.prepared.fields:
        raise SpecError(
            "No column could be compared, so there is nothing to explain. `onefold profile` says why."
        )
    rows, of_row = np.array([a, b]), run.matcher.records.of_row
    weighed = Weighed(run, of_row[rows[:1]], of_row[rows[1:]])
    terms = [with_values(run, term, a, b) for term in weighed.terms(0)]
    counted = {name for field in run.matcher.records.fields for name in field.columns}
    columns = dict.fromkeys(name for table in run.prepared.tables for name in table.frame.columns)
    terms += [
        Term(name, "not used", 0.0, None, cell(run, a, name), cell(run, b, name))
        for name in columns
        if name not in counted
    ]
    score, together = float(weighed.scores[0]), bool(run.entity_ids[a] == run.entity_ids[b])
    # A stated policy forgets the pairs that it turned down.
    compared = bool(
        is_among(weighed.pairs, run.matching.pairs)[0]
        or (weighed.method != "learned" and run.matcher.found_by(weighed.pairs)[0])
    )
    matches = score > run.matcher.cut
    if together:
        links = _path(run, a, b)
        reason = "Their own score joins them."
        if of_row[a] == of_row[b]:
            reason = "They are equal after cleaning."
        elif not matches or len(links) > 1:
            reason = "They are joined through other rows, by the links below."
    else:
        links = _between(run, a, b)
        reason = _why_apart(run, rows, matches, compared, links)
    if weighed.rules[0]:
        reason = f'The rule "{weighed.rules[0]}" fired. {reason}'
    if run.answers and (label := run.answers.about(a, b)) and label.answer != UNSURE:
        reason = f'They are labelled "{label.answer}"{f" by {label.who}" * bool(label.who)}, which binds.'
    elif run.answers and not together and _parted_by_label(run, rows):
        reason = 'Two rows of their entities are labelled "different", which keeps the entities apart.'
    first, second = row_names(run, rows)
    return Explanation(
        (first, second),
        (int(run.shown_ids[a]), int(run.shown_ids[b])),
        score,
        float(probability(np.array(score))),
        float(probability(np.array(run.matcher.cut))),
        compared,
        weighed.rules[0],
        reason,
        tuple(terms),
        tuple(links),
    )


def _parted_by_label(run: Run, rows: Array) -> bool:
    assert run.answers
    parted = np.sort(run.entity_ids[run.answers.rows(DIFFERENT)].T)
    return bool((parted == np.sort(run.entity_ids[rows])).all(axis=1).any())


def with_values(run: Run, term: Term, a: int, b: int) -> Term:
    if term.field is None:
        return term
    field = run.prepared.fields[term.field]

    def shown(row: int) -> tuple[str, list[str]]:
        table = run.prepared.tables[_place(run, row)[0]]
        columns = [name for name in field.columns if name in table.frame]
        own = [name for name in columns if run.spec.column(table.name, name).field == field.name]
        if own:
            return " ".join(filter(None, (cell(run, row, name) for name in own))), own
        # An element of something larger, such as the given name in a full name.
        code = int(field.codes[row])
        return field.values[code] if code >= 0 else "", [f"{field.name} in {name}" for name in columns[:1]]

    (first, first_columns), (second, second_columns) = shown(a), shown(b)
    name = ", ".join(dict.fromkeys(first_columns + second_columns)) or term.name
    seen = term.seen
    if seen == "missing" and first and second:
        seen = "a placeholder, so missing"
    elif seen.startswith("same") and first != second and seen.split(",")[0] == "same":
        seen = seen.replace("same", "same once cleaned", 1)
    return replace(term, name=name, seen=seen, a=first, b=second)


def _links(run: Run, left: Array, right: Array) -> list[Link]:
    """For pairs of rows."""
    weighed = Weighed(run, run.matcher.records.of_row[left], run.matcher.records.of_row[right])
    sides = row_names(run, left), row_names(run, right)
    chances = probability(weighed.scores).tolist()
    return [Link(*link) for link in zip(*sides, weighed.scores.tolist(), chances, weighed.rules, strict=True)]


def _path(run: Run, a: int, b: int) -> list[Link]:
    """The fewest links that lead from one row of an entity to another."""
    entities, of_row = run.matching.entities, run.matcher.records.of_row
    start, end = int(of_row[a]), int(of_row[b])
    left, right = unpack_pairs(entities.links.pairs)
    inside = (entities.roots[left] == entities.roots[start]) & (
        entities.roots[right] == entities.roots[start]
    )
    useful = np.flatnonzero(inside & (entities.links.weights > 0))
    neighbours: dict[int, list[int]] = {}
    for link in useful[np.argsort(-entities.links.weights[useful], kind="stable")]:
        neighbours.setdefault(int(left[link]), []).append(int(right[link]))
        neighbours.setdefault(int(right[link]), []).append(int(left[link]))
    towards, waiting = {end: end}, deque([end])
    while waiting and start not in towards:
        record = waiting.popleft()
        new = [other for other in neighbours.get(record, []) if other not in towards]
        towards |= dict.fromkeys(new, record)
        waiting += new
    rows, record = [a], start
    while (record := towards.get(record, end)) != end:
        rows.append(int(run.first_rows[record]))
    return _links(run, np.array(rows), np.array([*rows[1:], b]))


def _between(run: Run, a: int, b: int) -> list[Link]:
    """The strongest links between two entities, and the strongest against."""
    sides = []
    for row in (a, b):
        members = np.flatnonzero(run.entity_ids == run.entity_ids[row])
        sides.append(np.append(row, members[members != row][: PROBES - 1]))
    left, right = (grid.ravel() for grid in np.meshgrid(*sides))
    if len(left) == 1:
        return []
    links = sorted(_links(run, left, right), key=lambda link: -link.score)
    return links if len(links) <= MOST_LINKS else links[:2] + links[2 - MOST_LINKS :]


def _why_apart(run: Run, rows: Array, matches: bool, compared: bool, links: list[Link]) -> str:
    if not matches:
        return "Their score is below the threshold." + (
            "" if compared else " No pass found them worth comparing."
        )
    sources = run.prepared.sources
    if len(set(joint_rows(run.prepared.tables, run.spec)[rows])) > 1:
        return "One is a joint name, which belongs to the household and to neither person."
    if run.prepared.across and sources[rows[0]] == sources[rows[1]]:
        return "They are from one input, and a link joins those only through a row of another."
    first, second = (set(sources[run.entity_ids == run.entity_ids[row]].tolist()) for row in rows)
    for source in sorted(first & second):
        if run.matching.unique[source]:
            name = run.prepared.tables[source].name
            return f"Each of their entities has a row of {name}, which is taken to be free of duplicates."
    if any(link.score <= run.matcher.cut for link in links):
        return "They would match, but the other rows of their entities speak against it: see the links below."
    if not compared:
        return (
            "They would match, but no pass brought them together. Add a pass to the spec to find such pairs."
        )
    return "They would match, but the evidence between their two entities does not."
