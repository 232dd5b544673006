"""The table of pairs that are, or may be, one entity."""

import numpy as np
import polars as pl

from onefold.arrays import is_among, unpack_pairs
from onefold.resolve.run import Run, probability

DOUBT = 2.2
"""Within these log odds of the threshold a pair is a "maybe": 0.1 to 0.9 by default."""


def pair_table(run: Run) -> pl.DataFrame:
    records, matching, cut = run.matcher.records, run.matching, run.matcher.cut
    roots, links = matching.entities.roots, matching.entities.links
    later = links.pairs[
        ~is_among(links.pairs, matching.pairs) & records.comparable(*unpack_pairs(links.pairs))
    ]
    log_odds = np.append(matching.log_odds, run.matcher.odds(run.matcher.compare(later), run.model).plain)
    left, right = unpack_pairs(np.append(matching.pairs, later))
    shown = (log_odds > cut - DOUBT) | (roots[left] == roots[right])
    pairs = pl.DataFrame({"left": left[shown], "right": right[shown], "log_odds": log_odds[shown]})
    rows = pl.DataFrame({"record": records.of_row}).with_row_index("row")
    firsts = pl.Series(run.first_rows).cast(pl.UInt32)
    # A record that stands for many equal rows is shown for each of them only beside one other row.
    each = [
        pairs.with_columns(other=firsts.gather(pairs[far])).join(rows, left_on=near, right_on="record")
        for near, far in (("left", "right"), ("right", "left"))
    ]
    both = pl.concat(part.select("row", "other", "log_odds") for part in each)
    is_first = pl.col("row").is_in(firsts.implode())
    both = both.filter(is_first | (pl.col("log_odds").rank("ordinal", descending=True).over("row") == 1))
    both = both.select(
        a=pl.min_horizontal("row", "other"), b=pl.max_horizontal("row", "other"), log_odds="log_odds"
    )
    both = both.unique(["a", "b"]).sort("a", "b")
    a, b, log_odds = (column.to_numpy() for column in both)
    together = run.entity_ids[a] == run.entity_ids[b]
    sure = (np.abs(log_odds - cut) >= DOUBT) & (together == (log_odds > cut))
    keys = run.prepared.keys
    return pl.DataFrame(
        {
            **{
                f"{name}_{side}": keys[name].gather(at)
                for side, at in (("a", a), ("b", b))
                for name in keys.columns
            },
            "match_probability": probability(log_odds).round(4),
            "outcome": pl.Series(["maybe", "match"]).gather(sure.astype(np.int64)),
            "same_entity": together,
        }
    )
