"""Turn comparisons into the odds that two records are one entity."""

from onefold.decision.competition import compete, leftover_bonus, rivals
from onefold.decision.evidence import Evidence, Witness
from onefold.decision.learning import Learner
from onefold.decision.likeness import Likeness, crowd, likeness_for, marks, nearest_cosines, stresses
from onefold.decision.model import Model
from onefold.decision.priors import MATCH, RELATED, UNRELATED
from onefold.decision.weights import Weights

__all__ = [
    "MATCH",
    "RELATED",
    "UNRELATED",
    "Evidence",
    "Learner",
    "Likeness",
    "Model",
    "Weights",
    "Witness",
    "compete",
    "crowd",
    "leftover_bonus",
    "likeness_for",
    "marks",
    "nearest_cosines",
    "rivals",
    "stresses",
]
