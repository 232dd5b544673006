"""Fit reference/weights.py on labelled folders, and score each folder with weights that never saw it.

    python benchmarks/lookup_fit.py FOLDER... [--write]

Each folder counts the same, so one that is named twice counts twice.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from common import make_parser, print_header, print_row
from lookup_sets import LookupSet, open_set

from onefold import Index
from onefold.arrays import Array
from onefold.reference import weights as fitted
from onefold.reference.fields import group_hashes
from onefold.reference.ranking import CONTEXT, PRIOR_LOG_ODDS, presence_facts
from onefold.reference.search import THOROUGH
from onefold.reference.signals import AGAINST, FIELDS, SIGNALS

RIDGE = 1e-4
MOST_INPUTS = 3000
# A weight may only point the way that its signal means, which keeps odd rows from winning.
SIGNS = np.array([-1 if name in AGAINST else name != "fields" for name in SIGNALS] + [1, -1, 0])


@dataclass(frozen=True)
class Sample:
    """The candidates of one set's inputs."""

    signals: Array
    present: Array
    right: Array
    answerable: Array
    size: int


@dataclass(frozen=True)
class Samples:
    whole: Sample
    halved: Sample
    small: Sample

    @property
    def kind(self) -> int:
        """0 for one column, 1 for several."""
        return int(self.whole.signals[..., FIELDS].any())


def sample(data: LookupSet) -> Sample:
    edition = Index.build(data.reference).edition
    pairing, searcher = edition.pairing(data.inputs.columns, (), data.inputs), edition.searcher
    columns = pairing.cleaned(data.inputs.to_dict())
    probe = searcher.probe(columns, pairing.masks(swaps=True), group_hashes([]))
    inputs = np.arange(data.inputs.height)
    with searcher.workspace(len(columns)) as (tally, pair):
        found = searcher.candidates(probe, inputs, THOROUGH, tally)[0]
        rows = np.sort(found.view(np.uint32)).view(np.int32)  # ties then go to the earlier row; -1 stays last
        signals = searcher.signals(probe, inputs, rows, pair)[0].astype(np.float32)
    return Sample(signals, rows >= 0, data.is_right(rows), data.answerable, edition.size)


def shares(scores: Array, allowed: Array) -> Array:
    scores = np.where(allowed, scores, -1e9)
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def fit_choice(problems: Sequence[tuple[Array, Array, Array, float]]) -> Array:
    """A conditional logit by Newton's method. A problem is (signals, allowed, right, how much it counts)."""
    size = problems[0][0].shape[2]
    weights, signs = np.zeros(size, np.float32), SIGNS[:size]
    for _ in range(40):
        slope, curve = -RIDGE * weights, RIDGE * np.eye(size)
        for signals, allowed, right, importance in problems:
            scores, count = signals @ weights, len(signals) * len(problems) / importance
            chosen = shares(scores, allowed)
            slope = slope + np.einsum("ij,ijk->k", shares(scores, right) - chosen, signals) / count
            centred = signals - np.einsum("ij,ijk->ik", chosen, signals)[:, None]
            spread = (centred * np.sqrt(chosen)[..., None]).reshape(-1, size)
            curve += spread.T @ spread / count
        free, step = (weights != 0) | (slope * signs >= 0), np.zeros(size)
        step[free] = np.linalg.solve(curve[free][:, free], slope[free])
        weights += step / (1 + 2 * np.sqrt(step @ slope))  # damped, or the first steps overshoot
        weights[weights * signs < 0] = 0
    return weights


def best_rows(one: Sample, ranking: Array) -> tuple[Array, Array, Array]:
    """For each input's best row: what its presence is judged by, its share, and whether it is right."""
    scores = np.where(one.present, one.signals @ ranking, -1e9)
    order = np.argsort(-scores, kind="stable")
    best = np.arange(len(scores)), order[:, 0]
    facts = presence_facts(scores, order, one.signals, one.size).astype(np.float32)
    return facts, shares(scores, one.present)[best], one.right[best]


def fit(sets: Sequence[Samples]) -> tuple[Array, Array]:
    found = [(one.whole, one.whole.right.any(axis=1)) for one in sets]
    ranking = fit_choice([(one.signals[has], one.present[has], one.right[has], 1) for one, has in found])
    problems = []
    for one, importance in [(one.halved, 1.0) for one in sets] + [(one.small, 0.2) for one in sets]:
        facts, share, right = best_rows(one, ranking)
        # A wrong choice between close rivals is already paid for by their shares.
        there = right | (one.right.any(axis=1) & (share < 0.7))
        choices = np.stack([facts, np.zeros_like(facts)], axis=1)
        problems.append(
            (choices, np.ones(choices.shape[:2], bool), np.column_stack([there, ~there]), importance)
        )
    return ranking, fit_choice(problems)


def score(one: Samples, ranking: Array, presence: Array) -> list[float]:
    facts, share, right = best_rows(one.halved, ranking)
    sure = share * (1 + np.tanh((facts @ presence + PRIOR_LOG_ODDS) / 2)) / 2 >= 0.9
    first = best_rows(one.whole, ranking)[2].sum() / one.whole.answerable.sum()
    return [first, right[sure].sum() / max(sure.sum(), 1), right[sure].sum() / one.halved.answerable.sum()]


def write_weights(blends: Sequence[tuple[Array, Array]]) -> None:
    path = Path(fitted.__file__)
    lines = [path.read_text(encoding="utf-8").partition("WEIGHTS = {")[0] + "WEIGHTS = {"]
    for i, name in enumerate([*SIGNALS, *CONTEXT]):
        figures = (f"{part[i] if i < len(part) else 0:.3f}" for blend in blends for part in blend)
        lines.append(f'    "{name}": ({", ".join(figures)}),')
    path.write_text("\n".join([*lines, "}", ""]), encoding="utf-8")


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument(
        "--folds", type=int, default=4, help="how many groups of folders to leave out in turn"
    )
    parser.add_argument("--write", action="store_true", help="rewrite reference/weights.py")
    arguments = parser.parse_args()
    sets = {}
    for folder in dict.fromkeys(arguments.folders):
        data = open_set(folder).head(MOST_INPUTS)
        sets[folder] = Samples(sample(data), sample(data.halved()), sample(data.halved().shrunk(60)))
    print_header(["left out", "first answer right", "right from 0.9", "covered from 0.9"])
    blends = []
    for kind in (0, 1):
        folders = [folder for folder in arguments.folders if sets[folder].kind == kind]
        if len(distinct := list(dict.fromkeys(folders))) < 2:
            parser.error("Give at least two folders with one column, and two with several.")
        for fold in range(min(arguments.folds, len(distinct))):
            unseen = distinct[fold :: arguments.folds]
            blend = fit([sets[folder] for folder in folders if folder not in unseen])
            for folder in unseen:
                print_row([folder.name, *(f"{figure:.4f}" for figure in score(sets[folder], *blend))])
        blends.append(fit([sets[folder] for folder in folders]))
    if arguments.write:
        write_weights(blends)


if __name__ == "__main__":
    main()
