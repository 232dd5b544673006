"""Choose the passes from the data."""

from itertools import combinations

import numpy as np

from onefold.candidates.sketches import independent_first, usefulness
from onefold.cleaning import Records
from onefold.comparison import Parents
from onefold.spec import Pass

ALL_PAIRS = 3_000_000
"""Every pair is compared while that takes no more than this many comparisons of values."""
LARGE = 200_000
MOST_LEADS, MOST_COMMON_LEADS = 8, 5


def choose_passes(records: Records, parents: Parents, *, by_tokens: bool) -> tuple[Pass, ...]:
    """One pass for each field whose values are rare, and one for each two of the commoner fields."""
    if records.pair_count * len(records.fields) * (1 + 9 * by_tokens) <= ALL_PAIRS:
        return (Pass("all"),)
    fields = records.fields
    window = int(np.clip(5e6 / len(records), 5, 40))
    order = [f for f in independent_first(records, parents) if usefulness(fields[f], records) > 0]

    def linked(f: int, g: int) -> bool:
        return (
            max(
                parents[fields[f].name].get(fields[g].name, 0), parents[fields[g].name].get(fields[f].name, 0)
            )
            > 0.5
        )

    def sorted_by(*leading: int) -> Pass:
        # Names first: after a slip in one, its neighbours in the alphabet are still the best guess.
        rest = [f for f in order if f not in leading and not any(linked(f, g) for g in leading)]
        rest.sort(key=lambda f: fields[f].concept.name not in ("given_name", "family_name"))
        return Pass(key=tuple(fields[f].name for f in [*leading, *rest][:4]), window=window)

    rare = [f for f in order if fields[f].chance * fields[f].filled <= max(window / 2, 3)]
    common = [f for f in order if f not in rare and fields[f].chance < 0.2][:MOST_COMMON_LEADS] or order[:1]
    passes = [sorted_by(f) for f in rare[: MOST_LEADS if by_tokens else 2 * MOST_LEADS]]
    if by_tokens:
        passes += [sorted_by(f) for f in common[:2]]
        return (*dict.fromkeys(passes), Pass("tokens", window=int(np.clip(3e6 / len(records), 3, 30))))
    # A field that follows one nearly as coarse, as a city its postcode, finds few more pairs.
    leading = [
        f
        for place, f in enumerate(common)
        if not any(linked(f, g) and fields[f].chance < 20 * fields[g].chance for g in common[:place])
    ]
    passes += [sorted_by(f, g) for f, g in combinations(leading, 2) if not linked(f, g)]
    if len(leading) < 3 or len(records) < LARGE:
        passes += [sorted_by(f) for f in common]
    return tuple(dict.fromkeys(passes))
