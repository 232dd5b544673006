import json

import numpy as np
import pytest

from onefold.decision.lesson import Lesson, Tree
from onefold.decision.teaching import Examples, teach

NAMES = ["overall", "odds", "x", "y"]


def examples(count, truth, seed=0):
    random = np.random.default_rng(seed)
    odds, (x, y) = random.normal(0, 2, count), random.uniform(-1, 1, (2, count))
    same = random.logistic(size=count) < truth(odds, x, y)
    return Examples(NAMES, np.column_stack([np.ones(count), odds / 12, x, y]).astype(np.float32), odds, same)


def accuracy(lesson, truth):
    fresh = examples(3000, truth, seed=1)
    return np.mean((fresh.judged(lesson) > 0) == fresh.same)


def test_odds_that_are_right_are_left_alone():
    lesson = teach(examples(300, lambda odds, x, y: odds))
    assert not lesson.weights and not lesson.trees
    assert lesson.trust == pytest.approx(1, abs=0.25)


def test_known_matches_alone_move_nothing():
    assert not teach(examples(100, lambda odds, x, y: 99)).weights


def test_a_field_that_the_odds_undervalue_gains_weight():
    lesson = teach(examples(100, lambda odds, x, y: odds + 4 * x))
    assert lesson.weights["x"] > 1 > abs(lesson.weights["y"])


def test_the_classifier_learns_what_weights_cannot_and_saves_as_data(monkeypatch):
    def truth(odds, x, y):
        return odds / 2 + np.where(abs(x) < 0.5, 3, -3)

    lesson = teach(examples(300, truth))
    assert lesson.trees
    assert Lesson.from_data(json.loads(json.dumps(lesson.to_data()))) == lesson
    monkeypatch.setattr("onefold.decision.teaching.find_spec", lambda _: None)
    assert accuracy(lesson, truth) > accuracy(teach(examples(300, truth)), truth) + 0.15


def test_a_saved_tree_cannot_loop():
    with pytest.raises(ValueError, match="not a tree"):
        Tree(["x"], [0.0], [0], [0], [0.0])
