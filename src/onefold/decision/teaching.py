"""Learn a `Lesson` from labelled pairs.

The weights learned without labels rest on all the rows, and the answers are few, hard and sometimes
wrong. So they only correct those weights, and each kind of correction must first prove itself on
answers that it has not seen.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec

import numpy as np

from onefold.arrays import Array
from onefold.decision.lesson import FARTHEST, LEAF, ODDS, OVERALL, Lesson, Tree

SLIPS = 0.03
"""The share of answers that are taken to be mistakes."""
USUAL_TRUST, TRUST_SPREAD, LEAST_TRUST = 0.6, 0.3, 0.15
OVERALL_SPREAD = 0.6
SPREADS = (0.15, 0.4)
"""How far, in log odds, the weight of one number may be expected to move: a little, or more."""
FOLDS = 10
FEWEST = 10
CLASSIFIER_FROM, CLASSIFIER_FOLDS = 200, 5
PROOF = 1.0
"""The standard errors by which a bolder correction must win on held-out answers."""


@dataclass(frozen=True)
class Examples:
    names: list[str]
    vectors: Array
    log_odds: Array
    same: Array

    def __len__(self) -> int:
        return len(self.same)

    def part(self, chosen: Array) -> "Examples":
        return Examples(self.names, self.vectors[chosen], self.log_odds[chosen], self.same[chosen])

    def judged(self, lesson: Lesson) -> Array:
        """The true log odds of each pair, according to `lesson`."""
        judged: Array = lesson.trust * (self.log_odds + lesson.shift(self.names, self.vectors))
        return judged


def teach(examples: Examples) -> Lesson:
    examples = replace(examples, log_odds=examples.log_odds.clip(-FARTHEST, FARTHEST))
    best: Callable[[Examples], Lesson] = partial(_regression, spread=0.0, overall=0.0)
    # Known matches alone cannot say where the line runs.
    rarer = min(examples.same.sum(), (~examples.same).sum())
    if len(examples) < FEWEST or rarer < 3:
        return Lesson(len(examples), best(examples).trust if rarer else USUAL_TRUST)
    losses = _held_out_losses(best, examples, FOLDS)
    for spread in (0.0, *SPREADS):
        rival = partial(_regression, spread=spread, overall=OVERALL_SPREAD)
        if _wins(own := _held_out_losses(rival, examples, FOLDS), losses):
            best, losses = rival, own
    if len(examples) >= CLASSIFIER_FROM and rarer >= CLASSIFIER_FROM / 10 and find_spec("sklearn"):
        boosted = partial(_boosted, best)
        if _wins(*(_held_out_losses(learn, examples, CLASSIFIER_FOLDS) for learn in (boosted, best))):
            best = boosted
    return best(examples)


def _chances(log_odds: Array) -> Array:
    chances: Array = 0.5 + 0.5 * np.tanh(log_odds / 2)
    return chances


def _of_answer(chances: Array, same: Array) -> Array:
    """The chance of each answer as it was given."""
    return SLIPS + (1 - 2 * SLIPS) * np.where(same, chances, 1 - chances)


def _held_out_losses(learn: Callable[[Examples], Lesson], examples: Examples, count: int) -> Array:
    folds = np.empty(len(examples), np.int64)
    folds[np.lexsort((examples.log_odds, examples.same))] = np.arange(len(examples)) % count
    judged = np.empty(len(examples))
    for fold in range(count):
        judged[folds == fold] = examples.part(folds == fold).judged(learn(examples.part(folds != fold)))
    losses: Array = -np.log(_of_answer(_chances(judged), examples.same))
    return losses


def _wins(losses: Array, rivals: Array) -> bool:
    gains = rivals - losses
    return bool(gains.mean() > PROOF * gains.std() / np.sqrt(len(gains)))


def logistic(inputs: Array, same: Array, start: Array, spreads: Array, slope: int) -> Array:
    """Logistic regression by Newton's method, with a normal prior. The weight at `slope` stays positive."""
    weights, stiffness = start.astype(np.float64), spreads**-2.0
    for _ in range(20):
        chances = _chances(inputs @ weights)
        # An answer that the rest contradict is partly put down to a slip.
        truth = chances * _of_answer(np.ones(1), same) / _of_answer(chances, same)
        curvature = (inputs.T * (chances * (1 - chances))) @ inputs + np.diag(stiffness)
        step = np.linalg.solve(curvature, inputs.T @ (truth - chances) - stiffness * (weights - start))
        weights += step
        weights[slope] = max(weights[slope], LEAST_TRUST)
        if np.abs(step).max() < 1e-3:
            break
    return weights


def _regression(examples: Examples, spread: float, overall: float) -> Lesson:
    spreads = np.array([{OVERALL: overall, ODDS: 0.0}.get(name, spread) for name in examples.names])
    free = np.flatnonzero(spreads)
    inputs = np.column_stack([examples.log_odds, examples.vectors[:, free]]).astype(np.float64)
    start = np.append(USUAL_TRUST, np.zeros(len(free)))
    weights = logistic(inputs, examples.same, start, np.append(TRUST_SPREAD, spreads[free]), 0)
    # Where the odds say little, dividing by the trust would make much of a small correction.
    shifts = weights[1:] / max(weights[0], USUAL_TRUST)
    named = {examples.names[at]: round(float(shift), 5) for at, shift in zip(free, shifts, strict=True)}
    return Lesson(len(examples), round(float(weights[0]), 5), named)


def _boosted(first: Callable[[Examples], Lesson], examples: Examples) -> Lesson:
    """Gradient boosting that starts from the regression's answer."""
    from sklearn.base import BaseEstimator
    from sklearn.ensemble import GradientBoostingClassifier

    lesson = first(examples)
    chances = SLIPS + (1 - 2 * SLIPS) * _chances(examples.judged(lesson))

    class Start(BaseEstimator):  # type: ignore[misc]
        def fit(self, *_: Array) -> "Start":
            return self

        def predict_proba(self, _: Array) -> Array:
            return np.column_stack([1 - chances, chances])

    boosting = GradientBoostingClassifier(
        init=Start(), n_estimators=50, learning_rate=0.06, min_samples_leaf=10, subsample=0.7, random_state=0
    ).fit(examples.vectors, examples.same)
    trees = [
        Tree(
            [
                None if low == LEAF else examples.names[at]
                for at, low in zip(t.feature, t.children_left, strict=True)
            ],
            t.threshold.tolist(),
            t.children_left.tolist(),
            t.children_right.tolist(),
            (t.value.ravel() * boosting.learning_rate / max(lesson.trust, USUAL_TRUST)).round(5).tolist(),
        )
        for t in (stage.tree_ for stage in boosting.estimators_.ravel())
    ]
    return replace(lesson, trees=trees)
