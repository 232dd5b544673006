"""Blend the signals into an order, and into the chance that each candidate is the right row."""

import math

import numpy as np

from onefold.arrays import Array
from onefold.reference.signals import FIELDS, SIGNALS
from onefold.reference.weights import WEIGHTS

CONTEXT = {
    "lead": "how far the best row's score is above the next",
    "size": "the log of the reference's rows, since a larger table has more chance resemblances",
    "base": "always 1",
}
LONGEST_LEAD = 12.0
PRIOR_LOG_ODDS = math.log(6)
"""The weights were fitted with half of the counterparts gone. In use, six inputs in seven have one."""
NO_ROW = -1e9

_TABLE = np.array([WEIGHTS[name] for name in (*SIGNALS, *CONTEXT)], np.float64).T
_SCORE, _PRESENCE = _TABLE[::2, : len(SIGNALS)].copy(), _TABLE[1::2].copy()


def judge(rows: Array, signals: Array, sameness: Array, size: int) -> tuple[Array, Array, Array]:
    """Order each input's candidates, the earlier row first among equals.

    Also gives the chance that each candidate is right, and for each input the chance that any is.
    `sameness` is the chance that a candidate is no mere relative, which likeness as a whole cannot show.
    """
    # A lone name is often reworded; in a record, one wrong field speaks against the rest.
    kinds = signals[:, :, FIELDS].any(axis=1).astype(np.intp)
    scores = np.where(rows >= 0, np.einsum("ijk,ik->ij", signals, _SCORE[kinds]), NO_ROW)
    order = np.lexsort((rows, -scores))
    odds = np.einsum("ik,ik->i", presence_facts(scores, order, signals, size), _PRESENCE[kinds])
    best = scores.max(axis=1, keepdims=True)
    present = (1 + np.tanh((odds + PRIOR_LOG_ODDS) / 2)) / 2 * (best[:, 0] > NO_ROW)
    shares = np.exp(scores - best)
    chances = shares * sameness * (present / shares.sum(axis=1))[:, None]
    return order, chances, chances.sum(axis=1)


def presence_facts(scores: Array, order: Array, signals: Array, size: int) -> Array:
    """The best candidate's signals, followed by the `CONTEXT`."""
    lines, best = np.arange(len(scores)), order[:, 0]
    facts = np.empty((len(scores), len(SIGNALS) + len(CONTEXT)))
    facts[:, : len(SIGNALS)] = signals[lines, best]
    facts[:, -3] = np.minimum(scores[lines, best] - scores[lines, order[:, 1]], LONGEST_LEAD)
    facts[:, -2:] = math.log(size), 1
    return facts
