from functools import partial

import numpy as np
import pytest

from onefold.clustering.merge import components
from onefold.spill.chains import chains, edges, relabelled
from onefold.spill.disk import DiskEngine
from onefold.spill.engine import ids_in

PARTS, EACH = 5, 400
COUNT = PARTS * EACH
RANDOM = np.random.default_rng(0)
PATH = RANDOM.permutation(COUNT)
GRAPHS = {
    "one long chain": (PATH[1:], PATH[:-1]),
    "a star": (np.zeros(COUNT, np.int64), PATH),
    "many small ones": tuple(RANDOM.integers(COUNT, size=(2, COUNT // 2))),
    "none": (PATH[:0], PATH[:0]),
}


@pytest.mark.parametrize("most", [20, 10_000])
@pytest.mark.parametrize("graph", GRAPHS)
def test_labels_are_the_connected_components(graph, most):
    ids = np.concatenate([ids_in(part, EACH) for part in range(PARTS)])
    left, right = GRAPHS[graph]
    engine = DiskEngine(2)
    given = engine.load(partial(edges, a=ids[left[p::PARTS]], b=ids[right[p::PARTS]]) for p in range(PARTS))
    found = engine.stream(lambda held: relabelled(ids_in(held.part, EACH), held), chains(engine, given, most))
    labels, roots = np.concatenate(list(found)), components(*np.array([left, right], np.int32), COUNT)
    assert len(set(zip(labels, roots, strict=True))) == len(set(labels)) == len(set(roots))
    assert len(list(engine.folder.iterdir())) < 20 * 4 * PARTS  # fewer than 20 rounds
    engine.close()
