"""Check a spec against what is registered and against the tables."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from numbers import Real

import polars as pl

from onefold.concepts import CONCEPTS, IGNORE, Concept, Signs, concept_named
from onefold.concepts.spelling import fold
from onefold.errors import SpecError, suggest
from onefold.measures import measure_named
from onefold.spec.plan import KEYED, Column, OwnConcept, Pass, Spec

MOST_KEY_EDITS = 8
PASS_OPTIONS = {"widest": ("dynamic",), "distance": ("dynamic", "clusters"), "letters": KEYED}


def concepts_of(spec: Spec) -> dict[str, Concept]:
    """The registered concepts and the spec's own."""
    return CONCEPTS | {name: _build(name, own) for name, own in spec.concepts.items()}


def _build(name: str, own: OwnConcept) -> Concept:
    listed = fold(pl.Series(own.words, dtype=pl.String)).to_list()
    choices = [*([own.pattern] if own.pattern else []), *map(pl.escape_regex, listed)]
    expression = f"(?i)^(?:{'|'.join(choices) or '.*'})$"
    try:
        pl.Series([""]).str.contains(expression)
    except pl.exceptions.PolarsError:
        raise SpecError(
            f'Concept "{name}": {own.pattern!r} is not a regular expression. Mend its pattern.'
        ) from None
    signs = Signs(
        headers="|".join(re.escape(" ".join(re.findall(r"[^\W_]+", word.lower()))) for word in own.headers),
        looks=lambda value: value.str.contains(expression),
        plausible=0.2,
        sure=0.7 if choices else None,
        certainty=5,
    )
    like = concept_named(own.like)
    measure = measure_named(own.measure or like.measure).name
    return replace(
        like, name=name, like=like.name, summary="Defined in the spec.", signs=signs, measure=measure
    )


def check_spec(spec: Spec, headers: Mapping[str, Collection[str]]) -> None:
    """Refuse a spec that names what does not exist. `headers` gives each source's columns."""
    if spec.threshold is not None and not (isinstance(spec.threshold, Real) and 0 < spec.threshold < 1):
        raise SpecError(f"The threshold is a probability: give one between 0 and 1, not {spec.threshold!r}.")
    concepts = concepts_of(spec)
    everywhere = list(dict.fromkeys(name for names in headers.values() for name in names))
    for name, column in spec.columns.items():
        _check_column(name, column, everywhere, concepts)
    for source_name, source in spec.sources.items():
        if source_name not in headers:
            raise SpecError(
                f'The spec names a source "{source_name}", but no input is. {suggest(source_name, headers)}'
            )
        for name, column in source.columns.items():
            _check_column(name, column, headers[source_name], concepts)
    for source_name, names in headers.items():
        if (key := spec.id_of(source_name)) and key not in names:
            raise SpecError(f'{source_name} has no id column "{key}". {suggest(key, names)}')
    for number, one in enumerate(spec.passes, 1):
        if fault := _pass_fault(one):
            raise SpecError(f"Pass {number} {fault}.")
    if spec.repeat and not any(one.method in KEYED for one in spec.passes):
        raise SpecError('`repeat` runs keyed passes again. Add a pass with method = "sorted", or remove it.')
    spec.decision.check()
    for reference in spec.references:
        reference.check(everywhere, concepts)
    for check in spec.checks:
        check.check()


def check_window_keys(spec: Spec, headers: Collection[str]) -> None:
    """Refuse a mistyped field, which would otherwise be dropped like one that these rows leave empty."""
    columns = [
        *spec.columns.values(),
        *(c for source in spec.sources.values() for c in source.columns.values()),
    ]
    known = [*headers, *concepts_of(spec), *(column.field for column in columns if column.field)]
    for number, one in enumerate(spec.passes, 1):
        for name in one.key if one.method == "window" else ():
            if name not in known and name.rpartition(".")[0] not in known:
                fix = 'For a key recipe, add method = "sorted".' if "(" in name else suggest(name, known)
                raise SpecError(f'Pass {number}: there is no column or field "{name}". {fix}')


def _pass_fault(one: Pass) -> str | None:
    for option, methods in PASS_OPTIONS.items():
        if getattr(one, option) is not None and one.method not in methods:
            return f"cannot use `{option}`. Remove it, or set the method to {' or '.join(methods)}"
    if one.method not in ("tokens", "all") and not (one.key or one.letters):
        return 'needs a key, such as key = ["last_name", "zip"]'
    if one.window < 1 or not 0 <= one.equal_parts <= len(one.key):
        return "needs a window of 1 or more, and a block no longer than its key"
    if one.letters is not None and one.letters < 1:
        return "needs `letters` of 1 or more"
    if one.method == "dynamic" and not ((one.widest or 0) >= one.window and 0 <= (one.distance or -1) <= 1):
        return "needs `widest` of at least its window, and a `distance` above 0 and up to 1"
    if one.method == "clusters" and one.distance not in range(MOST_KEY_EDITS + 1):
        return f"needs a `distance`: a whole number of edits from 0 to {MOST_KEY_EDITS}"
    return None


def _check_column(
    name: str, column: Column, headers: Collection[str], concepts: Mapping[str, Concept]
) -> None:
    if name not in headers and not column.ignored:
        raise SpecError(f'The spec names a column "{name}", which the input lacks. {suggest(name, headers)}')
    if name not in headers and not column.reason:
        raise SpecError(
            f'The spec ignores a column "{name}", which the input lacks. {suggest(name, headers)}'
        )
    if column.measure:
        measure_named(column.measure)
    if column.concept not in (None, IGNORE):
        parts = concept_named(column.concept, concepts).parts
        if column.part and column.part not in parts:
            fix = suggest(column.part, parts) if parts else "Remove `part`."
            raise SpecError(f'Column "{name}": a {column.concept} has no part "{column.part}". {fix}')
