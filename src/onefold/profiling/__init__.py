"""Work out what each column is, and fill in whatever a spec leaves open."""

from collections.abc import Mapping
from dataclasses import replace

from onefold.arrays import Coded
from onefold.concepts import Concept
from onefold.profiling.align import assign_fields
from onefold.profiling.columns import CONSTANT, ROW_ID, likeliest, recognise
from onefold.profiling.facts import Seen, look_at
from onefold.profiling.together import (
    NAMES,
    NAMES_OF_THINGS,
    Reading,
    find_unlisted_names,
    is_about_people,
    settle,
)
from onefold.spec import Column, Spec, concepts_of, ignore

Columns = Mapping[str, Mapping[str, Coded]]
"""Each source's columns, by name."""


def complete(spec: Spec, sources: Columns) -> Spec:
    """`spec` with a subject, and with a concept and a field for every column that counts."""
    concepts = concepts_of(spec)
    listing = [(s, n, i, c) for s, columns in sources.items() for i, (n, c) in enumerate(columns.items())]
    everything = look_at(listing, concepts)
    readings = {}
    for source in sources:
        others = [one for one in everything if one.source != source]
        readings[source] = _read([one for one in everything if one.source == source], others, spec, concepts)
    filled = [reading for reading in readings.values() if reading.seen and reading.seen[0].facts.rows]
    for reading in filled:
        find_unlisted_names(reading)
    people = spec.subject == "people" if spec.subject else any(map(is_about_people, filled))
    for reading in filled:
        settle(reading, people=people)
    assign_fields(filled)
    # Likeness of wording means nothing between rows of codes, dates and addresses alone.
    things = not people and any(reading.of(*NAMES_OF_THINGS, "list", "word", "city") for reading in filled)
    return _gathered(replace(spec, subject=spec.subject or ("things" if things else "people")), readings)


def _read(seen: list[Seen], others: list[Seen], spec: Spec, concepts: Mapping[str, Concept]) -> Reading:
    """Take each of a source's columns for what the spec says, or else for what it looks like."""
    taken, fixed = {}, set()
    for one in seen:
        given = spec.column(one.source, one.name)
        if given.concept:
            fixed.add(one.name)
            guess = replace(given, reason=given.reason or "the spec says so") if given.ignored else given
        elif given != Column():
            guess = Column(likeliest(one.facts, concepts).name)
        else:
            guess = ignore(ROW_ID) if one.name == spec.id_of(one.source) else recognise(one, others, concepts)
        taken[one.name] = replace(given, concept=guess.concept, reason=guess.reason)
    reading = Reading(seen, taken, fixed)
    constants = {
        s.name: Column(likeliest(s.facts, concepts).name) for s in seen if taken[s.name].reason == CONSTANT
    }
    if not reading.of(*NAMES, *NAMES_OF_THINGS) and {c.concept for c in constants.values()} & {
        *NAMES,
        "title",
    }:
        taken |= constants  # Even the name is the same in every row, so they may all be one entity.
    return reading


def _gathered(spec: Spec, readings: Mapping[str, Reading]) -> Spec:
    """State once what holds for every source, so that the spec also fits files of other names."""
    choices: dict[str, set[Column]] = {}
    for reading in readings.values():
        for name, column in reading.taken.items():
            choices.setdefault(name, set()).add(column)
    common = {name: next(iter(columns)) for name, columns in choices.items() if len(columns) == 1}
    ids = {
        source: spec.id_of(source) or next((n for n, c in reading.taken.items() if c.reason == ROW_ID), None)
        for source, reading in readings.items()
    }
    shared_id = next(iter(ids.values())) if len(set(ids.values())) == 1 else None
    sources = {}
    for source, reading in readings.items():
        own = {name: column for name, column in reading.taken.items() if name not in common}
        entry = replace(spec.source(source), id=None if shared_id else ids[source], columns=own)
        if own or entry.id or entry.unique is not None:
            sources[source] = entry
    return replace(spec, id=shared_id, columns=common, sources=sources)
