"""Find who is on a do-not-contact list.

The lists are matched with the inputs in a run of their own, of which only a verdict on each entity
comes back. So their rows cannot join two entities, lend a value, or show in any output.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from onefold.arrays import Array, unpack_pairs
from onefold.cleaning import Cleaned
from onefold.cleaning.joint import joint_rows
from onefold.decision import Model
from onefold.errors import SpecError
from onefold.measures import MISSING
from onefold.merging.households import group_homes, homes_at
from onefold.merging.purge import ADDRESS, CLEAR, HOUSEHOLD, MATCH, MAY_MATCH
from onefold.merging.roster import mixed
from onefold.progress import listening
from onefold.resolve.job import resolve
from onefold.resolve.matcher import DOUBT
from onefold.resolve.run import Run
from onefold.spec import Spec
from onefold.tables import Table, free_name

NAMES = ("given_name", "family_name")
CONTACTS = ("email", "phone", "identifier", "code", "url")


def suppressed(run: Run, lists: Sequence[Table], level: str, spec: Spec, model: Model | None) -> Array:
    """For each entity of `run`, `CLEAR` or why it is suppressed. `spec` and `model` are the user's."""
    roster = run.merger.roster
    verdicts = np.full(len(roster.sizes), CLEAR, np.int8)
    lists = [table for table in lists if table.frame.height]
    if not lists or not len(verdicts):
        return verdicts
    both = _with_lists(run, lists, spec, model)
    count = len(roster.entities)
    for source, table in enumerate(lists, len(roster.tables)):
        _check_usable(both, source, count, table, level)
    np.maximum.at(verdicts, roster.entities, _people(both, count))
    np.maximum.at(verdicts, roster.entities, MATCH * _own_keys(run, lists))
    if not roster.field_of("street"):
        return verdicts
    joint = joint_rows(both.prepared.tables, both.prepared.spec)
    # A listed couple stands for its household, and a couple's row goes with either of the two.
    if level != "person" or joint.any():
        asked = joint[count:] | (level != "person")
        at_home, at_address = _neighbours(both, count, asked)
        np.maximum.at(verdicts, roster.entities, HOUSEHOLD * at_home)
        households = run.merger.households
        shared = np.isin(households, households[verdicts != CLEAR]) & (run.merger.joint | (level != "person"))
        verdicts = np.maximum(verdicts, HOUSEHOLD * shared)
        np.maximum.at(verdicts, roster.entities, ADDRESS * (at_address & (level == "address")))
    return verdicts


def _with_lists(run: Run, lists: Sequence[Table], spec: Spec, model: Model | None) -> Run:
    tables = list(run.prepared.tables)
    known = {name for table in tables for name in table.frame.columns}
    sources = {t.name: replace(spec.source(t.name), id=run.spec.id_of(t.name), unique=False) for t in tables}
    for table in lists:
        tables.append(replace(table, name=free_name(table.name, [one.name for one in tables])))
    # A strict threshold for merging must not let someone who opted out slip through.
    threshold = min(spec.threshold or 0.5, 0.5)
    spec = replace(spec, id=None, subject=run.spec.subject, threshold=threshold, sources=sources)
    fits = all(known.issuperset(table.frame.columns) for table in lists)
    with listening(lambda step, done: None):
        return resolve(tables, spec, across=False, model=model if fits else None).run


def _shared(both: Run, rows: Array, count: int) -> list[Cleaned]:
    """The fields that both the inputs and these rows of the lists fill."""
    return [f for f in both.prepared.fields if (f.codes[:count] >= 0).any() and (f.codes[rows] >= 0).any()]


def _check_usable(both: Run, source: int, count: int, table: Table, level: str) -> None:
    shared = {f.concept.name for f in _shared(both, both.prepared.sources == source, count)}
    if shared & {*NAMES, *CONTACTS} or (shared and both.spec.subject == "things"):
        return
    if "street" in shared and level != "person":
        return
    key = both.spec.id_of(both.prepared.tables[0].name)
    if table.frame.columns == [key]:
        return
    fix = (
        "For a list of addresses, use --level address."
        if "street" in shared
        else "Give it the input's headers."
    )
    raise SpecError(
        f"The suppression list {table.name} has no name, e-mail, phone or identifier in common with the "
        f"input, so nobody could be found on it. {fix}"
    )


def _own_keys(run: Run, lists: Sequence[Table]) -> Array:
    """The rows named by a list that holds nothing but the inputs' id column."""
    named = np.zeros(len(run.entity_ids), np.bool_)
    for table in lists:
        for source, one in enumerate(run.prepared.tables):
            if table.frame.columns == [run.spec.id_of(one.name)]:
                listed = run.prepared.keys["key"].is_in(table.text().to_series().implode())
                named |= listed.fill_null(False).to_numpy() & (run.prepared.sources == source)
    return named


def _nameless(both: Run, count: int) -> Array:
    names = [field.codes[count:] for field in both.prepared.fields if field.concept.name in NAMES]
    nameless: Array = np.all([np.full(len(both.entity_ids) - count, True), *(c < 0 for c in names)], axis=0)
    return nameless


def _people(both: Run, count: int) -> Array:
    """For each input row: `MATCH`, `MAY_MATCH` or `CLEAR`."""
    records, matching = both.matcher.records, both.matching
    listed = np.bincount(records.of_row[count:], minlength=len(records)) > 0
    pairs = matching.pairs[matching.log_odds > both.matcher.cut - DOUBT]
    pairs = pairs[np.not_equal(*(listed[side] for side in unpack_pairs(pairs)))]
    left, right = unpack_pairs(pairs[_has_evidence(both, pairs)])
    near = np.zeros(len(records), np.bool_)
    near[left[listed[right]]] = near[right[listed[left]]] = True
    doubtful = near[records.of_row[:count]]
    sure = np.isin(both.entity_ids[:count], both.entity_ids[count:])
    # Where a listed row has no name, its e-mail or phone is all that it says, and nothing speaks against it.
    nameless = _nameless(both, count)
    fields = {field.name: field for field in both.prepared.fields}
    for field in fields.values():
        if field.concept.name in CONTACTS:
            codes = np.concatenate(
                [fields.get(n or "", field).codes[count:][nameless] for n in (field.name, field.partner)]
            )
            sure |= np.isin(field.codes[:count], codes[codes >= 0])
    return np.select([sure, doubtful], [MATCH, MAY_MATCH], CLEAR)


def _has_evidence(both: Run, pairs: Array) -> Array:
    """In a tiny table any two rows may match. Something of the person's own must agree, or a rule fire."""
    comparer, things = both.matcher.comparer, both.spec.subject == "things"
    own = [things or f.concept.name in (*NAMES, *CONTACTS, "birth_date") for f in both.prepared.fields]
    levels = comparer.levels(*unpack_pairs(pairs))
    seen = levels != MISSING if things else comparer.agrees[np.arange(len(own)), levels]
    found: Array = seen[:, own].any(axis=1) | np.array(both.matcher.fired(pairs), np.bool_)
    return found


def _neighbours(both: Run, count: int, asked: Array) -> tuple[Array, Array]:
    """For each input row, whether it is a relative at the address of an `asked` row, and anyone there."""
    homes = homes_at(both.merger.roster, np.arange(len(both.entity_ids)))
    places = group_homes(homes, kin=True)
    listed = count + np.flatnonzero(asked)
    at_home = np.isin(places[:count], places[count:][asked & _nameless(both, count)])
    for codes in (homes.codes["family_name"], homes.codes["phone"]):
        keys = mixed(places, codes)
        at_home |= np.isin(keys[:count], keys[listed]) & (codes[:count] >= 0)
    return at_home, np.isin(places[:count], places[listed])
