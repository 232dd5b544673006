"""Find the fields that agree merely because another one does, such as a city and its postcode."""

import numpy as np

from onefold.cleaning import Field, Records
from onefold.comparison.levels import Comparer
from onefold.comparison.sampling import Sample
from onefold.measures import MISSING

Parents = dict[str, dict[str, float]]
"""For each field, those that it follows, and how often it agrees for that reason alone."""

MOST_PARENTS = 63
ENOUGH_PAIRS = 15
NAMING = {"title": 1.2, "organisation": 1.2, "family_name": 1.2, "text": 1.0, "word": 0.8}
"""How well each concept names a thing."""


def naming_field(records: Records) -> int:
    """The field that best tells one entity from the next: the given name, or the main text."""

    def merit(f: int) -> tuple[bool, float]:
        field = records.fields[f]
        naming = NAMING.get(field.concept.like or field.concept.name, 0.4)
        return field.concept.name == "given_name", naming * field.filled * np.sqrt(-np.log(field.chance))

    return max(range(len(records.fields)), key=merit)


def find_parents(comparer: Comparer, sample: Sample) -> Parents:
    """Take what the concepts know, and add what pairs of plainly different entities show."""
    fields = comparer.records.fields
    parents: Parents = {field.name: _declared(field, fields) for field in fields}
    agree = comparer.agrees[np.arange(len(fields)), sample.levels]
    seen = sample.levels != MISSING
    name = naming_field(comparer.records)
    strangers = seen[:, name] & ~agree[:, name]
    weights = sample.weights.astype(np.float32)
    usual = np.einsum("p,pf->f", weights, agree) / np.maximum(np.einsum("p,pf->f", weights, seen), 1)
    # What relatives share is for the class of related pairs to explain.
    own = [f.concept.odds.personal or f.concept.name == "family_name" or f is fields[name] for f in fields]
    finest_first = sorted(range(len(fields)), key=lambda f: (fields[f].chance, f))
    for rank, g in enumerate(finest_first):
        if own[g]:
            continue
        pairs = np.flatnonzero(sample.equal[:, g] & strangers)
        # Where most who share a value are namesakes too, the others are duplicates with a wrong name.
        if weights[pairs].sum() < 0.4 * weights[sample.equal[:, g] & seen[:, name]].sum():
            continue
        counts = seen[pairs].sum(axis=0)
        given = np.einsum("p,pf->f", weights[pairs], agree[pairs])
        given /= np.maximum(np.einsum("p,pf->f", weights[pairs], seen[pairs]), 1)
        strength = (given - usual) / np.maximum(1 - usual, 1e-3)
        for f in finest_first[rank + 1 :]:
            likely = counts[f] >= ENOUGH_PAIRS and strength[f] > 0.3 and not own[f]
            if likely and not _follows(parents, fields[g].name, fields[f].name):
                parents[fields[f].name][fields[g].name] = round(min(float(strength[f]), 0.99), 3)
    leading = list(dict.fromkeys(parent for some in parents.values() for parent in some))[:MOST_PARENTS]
    return {name: {p: s for p, s in some.items() if p in leading} for name, some in parents.items()}


def _declared(field: Field, fields: tuple[Field, ...]) -> dict[str, float]:
    follows = field.concept.odds.follows
    return {other.name: follows[other.concept.name] for other in fields if other.concept.name in follows}


def _follows(parents: Parents, child: str, ancestor: str) -> bool:
    reached: set[str] = set()
    waiting = [child]
    while waiting:
        new = parents[waiting.pop()].keys() - reached
        reached |= new
        waiting += new
    return ancestor in reached
