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
FEW_RESTATED = 4
NAMING = {"title": 1.2, "organisation": 1.2, "family_name": 1.2, "text": 1.0, "word": 0.8}
"""How well each concept names a thing."""


def naming_field(records: Records) -> int:
    """The field that best tells one entity from the next: the given name, or the main text."""

    def merit(f: int) -> tuple[bool, float]:
        field = records.fields[f]
        naming = NAMING.get(field.concept.kind, 0.4)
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
            # Weak links count once they are beyond doubt: many columns can hint at one hidden cause.
            doubt = 5 * np.sqrt(max(usual[f], 0.01) / max(counts[f], 1))
            likely = counts[f] >= ENOUGH_PAIRS and strength[f] > np.clip(doubt, 0.05, 0.3) and not own[f]
            if likely and not _follows(parents, fields[g].name, fields[f].name):
                parents[fields[f].name][fields[g].name] = round(min(float(strength[f]), 0.99), 3)
    leading = list(dict.fromkeys(parent for some in parents.values() for parent in some))[:MOST_PARENTS]
    return {name: {p: s for p, s in some.items() if p in leading} for name, some in parents.items()}


def find_restated(records: Records, parents: Parents) -> dict[str, str]:
    """The fields that only say again what another does, each with that other.

    A few such fields catch the slips in the one that they follow. With many, small errors in
    their weights add up to more than they tell.
    """
    leaders = {name: max(some, key=some.__getitem__) for name, some in parents.items() if some}
    settled = [f for f in records.fields if f.name in leaders and parents[f.name][leaders[f.name]] >= 0.85]
    firsts = {field.concept.kind: field for field in reversed(settled) if field.concept.odds.follows}
    spare = [field for field in settled if field not in firsts.values()]
    return {field.name: leaders[field.name] for field in spare} if len(spare) > FEW_RESTATED else {}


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
