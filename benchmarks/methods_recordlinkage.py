"""The three passes and five rules of methods.toml for people, in the recordlinkage package.

Usage: python methods_recordlinkage.py IN.csv OUT.csv
Its window of 2n + 1 reaches n distinct keys to each side. Here a `never` vetoes pairs, not entities.
"""

import sys

import pandas as pd
import recordlinkage
from recordlinkage.preprocessing import clean, phonenumbers
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

KEYS = [["last_name", "first_name", "zip"], ["birth_date", "first_name"], ["zip", "street", "first_name"]]
NEIGHBOURS = 9


def main(source: str, target: str) -> None:
    table = pd.read_csv(source, dtype=str)
    rows = table.copy()
    for name in ("first_name", "last_name", "street", "gender"):
        rows[name] = clean(rows[name])
    rows["phone"] = phonenumbers(rows["phone"]).str[-9:]
    rows["email"] = rows["email"].str.lower()
    rows["birth_date"] = pd.to_datetime(rows["birth_date"], format="mixed", errors="coerce").dt.strftime(
        "%Y%m%d"
    )
    index = recordlinkage.Index()
    for number, key in enumerate(KEYS):
        rows[f"key{number}"] = rows[key[0]].str.cat(rows[key[1:]], na_rep="").replace("", None)
        index.sortedneighbourhood(f"key{number}", window=2 * NEIGHBOURS + 1)
    pairs = index.index(rows)
    compare = recordlinkage.Compare()
    for name in ("last_name", "street", "zip", "birth_date", "email", "phone", "gender"):
        compare.exact(name, name, label=name, missing_value=-1)
    compare.exact("first_name", "last_name", label="crossed")
    compare.exact("last_name", "first_name", label="crossed_back")
    for name in ("first_name", "last_name"):
        compare.string(name, name, method="levenshtein", label=f"{name}_similarity", missing_value=-9)
    found = compare.compute(pairs, rows)
    left, right = (pairs.get_level_values(side).to_numpy() for side in (0, 1))

    def edits(name: str) -> pd.Series:
        lengths = rows[name].str.len().to_numpy(float)
        return ((1 - found[f"{name}_similarity"]) * lengths[left].clip(lengths[right])).round()

    same, first, last = found == 1, edits("first_name"), edits("last_name")
    matches = (
        (same["last_name"] & same["street"] & (first <= 1))
        | (same["crossed"] & same["crossed_back"] & same["zip"])
        | (same["birth_date"] & (last <= 2) & (first <= 1))
        | ((same["email"] | same["phone"]) & (first <= 2))
    ) & (found["gender"] != 0)
    kept = matches.to_numpy()
    graph = coo_array((kept[kept], (left[kept], right[kept])), shape=(len(rows), len(rows)))
    table["entity_id"] = connected_components(graph, directed=False)[1]
    table.to_csv(target, index=False)
    print(f"{len(pairs):,} pairs", file=sys.stderr)


if __name__ == "__main__":
    main(*sys.argv[1:])
