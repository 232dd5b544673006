from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from onefold.resolve.lineage import carry_ids


def carried(before, groups, highest=9):
    return carry_ids(np.array(before, np.int64), np.array(groups, np.int64), highest)


def test_the_older_id_survives_a_merge_whatever_the_sizes():
    lineage = carried([7, 7, 7, 2], [0, 0, 0, 0])
    assert (lineage.ids.tolist(), lineage.merges.rows(), lineage.splits.rows()) == ([2] * 4, [(7, 2)], [])


def test_the_larger_part_keeps_the_id_and_new_rows_do_not_count():
    lineage = carried([3, 3, 3, 0, 0], [0, 1, 1, 0, 0])
    assert (lineage.ids.tolist(), lineage.splits.rows()) == ([10, 3, 3, 10, 10], [(3, 10)])


def test_a_tie_goes_to_the_part_with_the_first_row():
    assert carried([3, 3], [1, 0]).ids.tolist() == [3, 10]


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), max_size=14))
def test_every_change_of_id_is_recorded(rows):
    before, groups = [row[0] for row in rows], [row[1] for row in rows]
    lineage = carried(before, groups)
    ids, merges = lineage.ids.tolist(), dict(lineage.merges.rows())
    assert len(set(zip(groups, ids, strict=True))) == len(set(groups)) == len(set(ids))
    assert set(ids) - set(before) == set(range(10, lineage.highest + 1))
    assert not merges.keys() & set(ids)
    for old in set(before) - {0}:
        parts = Counter(new for was, new in zip(before, ids, strict=True) if was == old)
        heir = merges.get(old, old)
        assert heir <= old and parts[heir] == max(parts.values())
        assert parts.keys() - {heir} == {other for entity, other in lineage.splits.rows() if entity == old}
