"""Carry a saved plan over to other tables."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from onefold.errors import SpecError
from onefold.spec.plan import Source, Spec, ignore

INHERITED = (
    "rules",
    "decision",
    "clustering",
    "repeat",
    "skip_connected",
    "pair_budget",
    "references",
    "checks",
)


def for_tables(saved: Spec, headers: Mapping[str, Collection[str]]) -> Spec:
    """`saved` for the sources in `headers`, whatever their names. Columns that it lacks are ignored."""
    sources = {}
    for name, columns in headers.items():
        likeliest = max(
            saved.sources.values(), key=lambda s: len(s.columns.keys() & columns), default=Source()
        )
        source = saved.sources.get(name, replace(likeliest, unique=None))
        known = {**saved.columns, **source.columns}
        if all(known[column].ignored for column in columns if column in known):
            used = ", ".join(column for column, taken in known.items() if not taken.ignored)
            raise SpecError(
                f"{name} has none of the model's columns ({used}). Rename them, or leave out the model."
            )
        key = source.id or saved.id
        own = {column: known.get(column) or ignore("not in the model") for column in columns}
        sources[name] = Source(key if key in columns else None, source.unique, own)
    return replace(saved, id=None, columns={}, sources=sources)


def overlaid(base: Spec, over: Spec) -> Spec:
    """`base`, whose columns stand under its sources, with all that `over` sets."""
    sources = dict(over.sources)
    for name, source in base.sources.items():
        theirs = over.source(name)
        columns = {column: taken for column, taken in source.columns.items() if column not in over.columns}
        unique = source.unique if theirs.unique is None else theirs.unique
        sources[name] = Source(over.id_of(name) or source.id, unique, {**columns, **theirs.columns})
    return replace(
        over,
        subject=base.subject,
        threshold=base.threshold if over.threshold is None else over.threshold,
        sources=sources,
        concepts={**base.concepts, **over.concepts},
        passes=over.passes or base.passes,
        **{name: getattr(base, name) for name in INHERITED if getattr(over, name) == getattr(Spec(), name)},
    )
