"""Decide on firms, places and things, which are known by a text.

Left alone, learning on texts finds "similar", not "same". So the likeness of the whole rows sets
how much is merged, and the learned weights, squashed, tip the single pairs. The constants come
from a search over labelled sets of citations, products, places and firms, whole, halved and freed
of duplicates.
"""

from dataclasses import dataclass

import numpy as np

from onefold.arrays import Array
from onefold.cleaning import Records
from onefold.comparison import naming_field
from onefold.concepts.things import VARIANTS
from onefold.decision.competition import leftover_bonus
from onefold.kernel import kernel
from onefold.measures import EXACT
from onefold.measures.text import OTHER_NUMBER

CUT = 0.425
"""The likeness that a pair needs where each row has one duplicate and no near neighbours."""
PER_DUPLICATE = 0.06
"""The more duplicates a row has, the likelier any pair: the cut falls by this for each factor e."""
PER_LEFTOVER = 0.06
COMPETITION_BONUS = 0.2
"""Where rows compete for one partner the cut is lower, and falls as unmatched rows run out."""
CROWDING, CROWD_FADES = 0.38, 5.5
"""The share of its neighbours' likeness that a pair must add, and the duplicates at which it halves."""
HIGHEST_CUT = 0.85
FIRST_SWAY, FIRST_CENTRE = 0.4, -4.0
SWAY, CENTRE, WIDTH = 1.4, -0.3, 10.0
"""The most that the field weights add or take away, and the log odds at which they do neither."""
CLASH = 0.7
"""What another number, size or colour takes away from rows that are otherwise the same."""
TELLING = {*VARIANTS, "official_id", "part_number", "quantity"}
SAME_KEY = 0.3
KEYS = ("identifier", "part_number")
"""What an equal tax number, account or part number adds."""
ASIDES = ("description", "list", *VARIANTS)
SLOPE = 16.0
"""Log odds for each unit of likeness."""
NAME_STRESS, ASIDE_STRESS = 1.3, 0.6


@dataclass(frozen=True)
class Likeness:
    """How the cosine of two rows and their field weights make log odds."""

    cut: float
    duplicates: float
    sway: float
    centre: float

    def log_odds(self, cosine: Array, crowd: Array, field_log_odds: Array, mark: Array) -> Array:
        """`crowd` is how alike each pair's rows are to their neighbours; `mark` is from `marks`."""
        needed = np.minimum(
            self.cut + crowd * CROWDING / (1 + (self.duplicates / CROWD_FADES) ** 2), HIGHEST_CUT
        )
        tip = self.sway * np.tanh((field_log_odds - self.centre) / WIDTH)
        odds: Array = SLOPE * (cosine - needed + tip + mark * np.where(mark < 0, CLASH * cosine**2, SAME_KEY))
        return odds


def likeness_for(records: Records, roots: Array | None, *, competing: bool, learned: bool) -> Likeness:
    """The rule that fits the entities found so far. Without any it starts from the generous side."""
    sizes = np.bincount(roots)[roots] if roots is not None else np.full(len(records), 5)
    duplicates = float(np.mean(sizes - 1))
    bonus = 0.0
    if competing:
        rows = np.maximum(np.bincount(records.sources), 1)
        matched = np.bincount(records.sources, sizes > 1) / rows * (0.8 if roots is None else 1)
        duplicates = float(matched.max())
        bonus = COMPETITION_BONUS + PER_LEFTOVER * leftover_bonus(matched)
    # With one telling field, its weights only repeat the cosine. With many, they know better than it.
    breadth = sum(
        f.filled / len(records) for f in records.fields if f.concept.kind not in (*ASIDES, "category")
    )
    trust = (1 - 1 / max(breadth, 1)) ** 2
    fall = PER_DUPLICATE * float(np.log(duplicates + 0.01))
    sway, centre = (SWAY, CENTRE) if learned else (FIRST_SWAY, FIRST_CENTRE)
    return Likeness(CUT - fall * (1 - 0.8 * trust * (fall > 0)) - bonus, duplicates, sway * trust, centre)


def stresses(records: Records, name: int) -> Array:
    """How much each field counts in the cosine: the name most, what is said about it least."""
    stress = np.array([ASIDE_STRESS if field.concept.kind in ASIDES else 1.0 for field in records.fields])
    stress[name] = NAME_STRESS
    return stress


def marks(records: Records, levels: Array) -> Array:
    """For each pair: -1 if it shows two variants of one thing, else 1 if it shares a key, else 0."""
    fields = records.fields
    clashing = [f.measure.different if {f.concept.name, f.concept.kind} & TELLING else -1 for f in fields]
    if fields[name := naming_field(records)].measure.name == "text":
        clashing[name] = OTHER_NUMBER
    # A key that many rows share is a category or a filler.
    keys = [f for f, field in enumerate(fields) if field.concept.kind in KEYS and field.chance < 0.01]
    return np.where(
        (levels == np.array(clashing, np.int8)).any(axis=1), -1, (levels[:, keys] == EXACT).any(axis=1)
    )


def nearest_cosines(left: Array, right: Array, cosines: Array, count: int, among: int = 0) -> Array:
    """Each record's highest cosines, in falling order. They may be a part of a table of `among` records."""
    best = np.zeros((count, 12 if max(count, among) < 200_000 else 5), np.float32)
    _keep_best(left, right, cosines, best)
    return best


def crowd(nearest: Array, likeness: Likeness) -> Array:
    """How alike each record is to the first neighbours that are unlikely to be its duplicates."""
    first = min(1 + int(likeness.duplicates), nearest.shape[1] - 2)
    mean: Array = nearest[:, first : first + 2].mean(axis=1)
    return mean


@kernel
def _keep_best(left: Array, right: Array, cosines: Array, best: Array) -> None:
    for pair in range(2 * len(cosines)):
        record = left[pair >> 1] if pair & 1 else right[pair >> 1]
        cosine, place = cosines[pair >> 1], best.shape[1] - 1
        if cosine > best[record, place]:
            while place and best[record, place - 1] < cosine:
                best[record, place] = best[record, place - 1]
                place -= 1
            best[record, place] = cosine
