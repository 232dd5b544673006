"""Learn a model from the records themselves."""

from dataclasses import replace

import numpy as np

from onefold.arrays import unpack_pairs
from onefold.clustering import Constraints
from onefold.decision import Learner, Model, likeness_for
from onefold.resolve.matcher import Matcher

FIRST_ROUNDS, LEARNED_ROUNDS = 5, 3
SETTLED = 0.01
LARGE = 1_000_000
"""With more candidates than this, each kind of round is run once."""


def fit(matcher: Matcher, stated: list[bool | None]) -> Model:
    records = matcher.records
    sample = matcher.sampler.sample(matcher.candidates.pairs)
    left, right = unpack_pairs(sample.pairs)
    evidence = matcher.witness.observe(left, right, sample.levels)
    learner = Learner(matcher.comparer, matcher.parents, evidence, sample)
    measures = {field.name: field.measure.name for field in records.fields}
    model = Model(matcher.spec, measures, matcher.parents, learner.start(), None)
    if matcher.spec.subject == "people":
        return replace(model, weights=learner.fit(model.weights))

    # For things, the entities found with the starting weights are the examples to learn from.
    large = len(matcher.candidates.pairs) > LARGE
    likeness = likeness_for(records, None, learned=False)
    for _ in range(2 if large else FIRST_ROUNDS):
        roots = matcher.match(replace(model, likeness=likeness), stated, Constraints()).entities.roots
        before, likeness = likeness, likeness_for(records, roots, learned=False)
        if abs(likeness.cut - before.cut) < SETTLED:
            break
    for round_ in range(1 if large else LEARNED_ROUNDS):
        if round_:
            roots = matcher.match(model, stated, Constraints()).entities.roots
        weights = learner.fit(model.weights, (roots[left] == roots[right]).astype(np.float64), rounds=2)
        model = replace(model, weights=weights, likeness=likeness_for(records, roots, learned=True))
    return model
