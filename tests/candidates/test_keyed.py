from itertools import combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

import onefold
from onefold.arrays import coded, spelled
from onefold.candidates import key_clusters, sweeps
from onefold.candidates.key_order import key_order
from onefold.candidates.keyed import key_parts, keys_of
from onefold.clustering import components

NOBODY = 'match when a.`{0}` = "nobody" otherwise no match'


def run(table, *passes, rules=None, **more):
    spec = {"passes": list(passes), "decision": {"log": "all"}, **more}
    return onefold.dedupe(table, spec=spec, rules=rules or NOBODY.format(table.columns[0]))


def met(table, *passes):
    return {(int(a), int(b)) for a, b in run(table, *passes).pairs.select("key_a", "key_b").rows()}


def keys(table, *key, **options):
    matcher = run(table, {"method": "sorted", "key": key, **options}).run.matcher
    return keys_of(key_parts(matcher.passes[0], matcher.terms, ""), matcher.records.of_row).to_list()


def entities(result):
    return result.records["entity_id"].to_list()


def window(key, rows):
    return {"method": "sorted", "key": [key], "window": rows - 1}


def test_soundex():
    names = ["Muhammed", "Muhammad", "Mohamed", "Ahmad", "Ahmed", "Ahmar", "Noma", "Noman"]
    assert keys(pl.DataFrame({"w": names}), "soundex(w)") == [
        *["M530"] * 3,
        "A530",
        "A530",
        "A560",
        "N500",
        "N550",
    ]


def test_hash_merge():
    table = pl.DataFrame(
        {
            "name": ["M. Ismail Siddiqi"] * 3 + ["Khan Muhammad"] * 3 + [None] * 2,
            "phone": ["021.666.1244"] * 3 + [None] * 5,
            "number": ["780701", "780203", "780009", "5353536", "4577833", "3457642", None, None],
        }
    )

    def merged(condition):
        return entities(onefold.dedupe(table, rules=f"match when {condition} otherwise no match"))

    assert merged("same(name) and same(phone)") == [1, 1, 1, 2, 3, 4, 5, 6]
    assert merged("same(number)") == [1, 2, 3, 4, 5, 6, 7, 8]
    assert merged("same(name)") == [1, 1, 1, 2, 2, 2, 3, 4]
    assert met(table, {"method": "hash", "key": ["phone"]}) == {(1, 2), (1, 3), (2, 3)}


def test_hash_merge_is_linear_in_a_huge_bucket():
    table = pl.DataFrame({"team": ["red"] * 6000, "email": [f"p{n}@example.org" for n in range(6000)]})
    result = onefold.dedupe(table, rules="match when same(team) otherwise no match")
    assert (set(entities(result)), result.run.matcher.compared) == ({1}, 5999)


@pytest.mark.parametrize(("rows", "count"), [(2, 9), (3, 17), (10, 45), (99, 45)])
@pytest.mark.parametrize("batch", [4, 1000])
def test_pairs_in_a_window(rows, count, batch, monkeypatch):
    monkeypatch.setattr(sweeps, "BATCH_PAIRS", batch)
    found = met(pl.DataFrame({"w": list("abcdefghij")}), window("w", rows))
    assert len(found) == count
    assert found == {(a, b) for a, b in combinations(range(1, 11), 2) if b - a < rows}


def test_ties_go_by_input_position_and_blocks_are_not_crossed():
    table = pl.DataFrame({"w": ["kz", "ka", "km", "pa"]})
    assert met(table, window("prefix(w, 1)", 2)) == {(1, 2), (2, 3), (3, 4)}
    assert met(table, {"method": "sorted", "key": ["prefix(w, 1)", "w"], "window": 1, "block": 1}) == {
        (2, 3),
        (1, 3),
    }


@settings(deadline=None)
@given(st.lists(st.tuples(*[st.none() | st.text("a\0王", max_size=6)] * 3), min_size=1, max_size=40))
def test_the_order_is_that_of_the_parts_run_together(rows):
    parts = [coded(pl.Series(part, dtype=pl.String)) for part in zip(*rows, strict=True)]
    order = key_order(
        [spelled(part.values) for part in parts], np.column_stack([part.codes for part in parts])
    )
    assert order.tolist() == sorted(range(len(rows)), key=lambda row: "".join(filter(None, rows[row])))


def test_key_recipes():
    table = pl.DataFrame(
        {
            "first": ["Muhammed", "Muhammad", "Muhammed", "Muhammad"],
            "middle": ["Ahmad", "Ahmad", "Ahmed", "Ahmar"],
            "address": ["440 Munir Road"] * 3 + ["440 Munawar Road"],
            "nid": ["34535322"] * 3 + ["34535334"],
        }
    )
    a = ["prefix(middle, 3)", "digits(address)", "letters(address, 3)", "prefix(nid, 3)"]
    b = [a[0], "prefix(first, 3)", a[1], "consonants(word(address, 2))", a[3]]
    assert keys(table, *a) == ["ahm440mun345"] * 4
    assert keys(table, *b) == ["ahmmuh440mnr345"] * 3 + ["ahmmuh440mnwr345"]
    rules = "match when same(nid) and edits(first) <= 1 and edits(middle) <= 1 otherwise no match"
    assert entities(run(table, {"method": "sorted", "key": a}, rules=rules)) == [1, 1, 1, 2]


def test_repeat_until_nothing_merges():
    table = pl.DataFrame({"place": list("abcd"), "letter": list("xyyx")})
    rules = "match when same(letter) otherwise no match"
    assert entities(run(table, window("place", 3), rules=rules)) == [1, 2, 2, 3]
    result = run(table, window("place", 3), rules=rules, repeat=True)
    assert (entities(result), result.run.matcher.scans) == ([1, 2, 2, 1], 3)
    assert result.pairs["pass"].null_count() == 0


def test_a_second_pass_finds_what_the_first_misses():
    table = pl.DataFrame(
        {
            "id": [1, 2, 3, 4],
            "nid": ["81684854432", "18684854432", "40000000000", "50000000000"],
            "name": ["Noman Abdullah", "Noman Abdullah", "Zara Khan", "Ali Raza"],
        }
    )
    assert met(table, window("nid", 2)) == {(2, 3), (3, 4), (1, 4)}
    assert met(table, window("name", 2)) == {(1, 4), (1, 2), (2, 3)}
    result = run(table, window("nid", 2), window("name", 2), rules="match when same(name) otherwise no match")
    assert result.pairs.filter(outcome="match").select("key_a", "key_b", "pass").rows() == [("1", "2", 2)]


def test_skip_connected():
    table = pl.DataFrame({"place": list("abcd"), "letter": list("xxxx")})
    result = run(
        table, window("place", 4), rules="match when same(letter) otherwise no match", skip_connected=True
    )
    assert (result.run.matcher.compared, result.run.matcher.skipped, entities(result)) == (3, 3, [1] * 4)


def test_token_sorted_keys():
    table = pl.DataFrame(
        {
            "address": [
                "No. 420, Street 15, Chaklala 4, Rawalpindi",
                "420, Scheme 4, Rwp",
                "Flat 5, Afshan Colony, Saidpur Road, Lahore",
            ],
            "name": ["N. Jaffri, Syed", "S. Noman", "Saiam Noor"],
        }
    )
    assert keys(table, "sorted_tokens(raw(address))") == [
        "420 15 4 chaklala no rawalpindi street",
        "420 4 rwp scheme",
        "5 afshan colony flat lahore road saidpur",
    ]
    assert keys(table, "sorted_tokens(raw(name))") == ["jaffri n syed", "noman s", "noor saiam"]
    assert met(table, window("raw(address)", 2)) == {(2, 3), (1, 3)}
    assert met(table, window("sorted_tokens(raw(address))", 2)) == {(1, 2), (2, 3)}


def test_dynamic_window():
    table = pl.DataFrame({"w": ["ann", "anna", "anne", "bob", "bobb", "carl"]})
    dynamic = {"method": "dynamic", "key": ["w"], "window": 1, "widest": 9, "distance": 0.25}
    assert met(table, dynamic) == {(1, 2), (1, 3), (2, 3), (3, 4), (4, 5), (5, 6)}


TAXPAYERS = pl.DataFrame(
    {
        "last name": ["R. Dukes", "P. Becker", "P. Beker", "R. Dukes"],
        "first name": ["Ana", "Timothy", "Timotty", "Anastasia"],
        "address": [
            "4188 My Drive Garden City, New York 11530",
            "1148 Columbia Mine Road Charleston, WV 25301",
            "3388 Farland Avenue Marion, TX 78124",
            "4188 My Drive Garden City, NY 11530",
        ],
        "country": ["USA"] * 4,
        "project": ["Dedup", "Elect", "F. D", "Elect"],
        "year": [2019, 2019, 2019, 2020],
    }
)


def test_artificial_keys_leave_out_a_constant():
    made = keys(TAXPAYERS, letters=2)
    assert made == ["r.an41de20", "p.ti11el20", "p.ti33f.20", "r.an41el20"]
    assert [Levenshtein.distance(*pair) for pair in combinations(made, 2)] == [6, 7, 2, 4, 4, 7]
    assert onefold.profile(TAXPAYERS).columns["year"].concept == "year"


@pytest.mark.parametrize("edits", range(6))
def test_clusters_of_artificial_keys(edits):
    expected = set() if edits < 2 else {(1, 4)} if edits < 4 else set(combinations(range(1, 5), 2))
    assert met(TAXPAYERS, {"method": "clusters", "letters": 2, "distance": edits}) == expected


@settings(deadline=None)
@given(
    st.sets(st.text("abé", min_size=1, max_size=7), min_size=2, max_size=25),
    st.sampled_from(["", "x" * 10, "xy" * 30]),
    st.integers(1, 4),
    st.sampled_from([50, 100_000]),
)
def test_key_clusters_equal_those_from_comparing_all_keys(endings, start, edits, batch):
    words = sorted(start + ending for ending in endings)
    near = [
        (i, j)
        for i, j in combinations(range(len(words)), 2)
        if Levenshtein.distance(words[i], words[j]) <= edits
    ]
    expected = components(*np.array(near, np.int32).reshape(-1, 2).T.copy(), len(words))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(key_clusters, "BATCH_REMNANTS", batch * 100)
        assert (
            key_clusters.cluster_keys(pl.Series(words), edits, lambda _: None).tolist() == expected.tolist()
        )


def test_a_plan_over_the_budget_is_refused_by_name():
    table = pl.DataFrame({"w": list("abcdefghij"), "team": ["red"] * 10})
    passes = window("w", 2), {"method": "hash", "key": ["team"]}
    assert run(table, *passes, pair_budget=54).run.matcher.compared == 54
    with pytest.raises(
        onefold.SpecError, match=r"Pass 2 \(rows equal in team\) would compare 45 .*pair_budget"
    ):
        run(table, *passes, pair_budget=53)


@pytest.mark.parametrize(
    ("one", "fix"),
    [
        ({"method": "sorted"}, "needs a key"),
        ({"method": "sorted", "key": ["prefx(city, 2)"]}, 'Did you mean "prefix"'),
        ({"method": "hash", "key": ["cty"]}, 'Did you mean "city"'),
        ({"key": ["cty"]}, 'Did you mean "city"'),
        ({"key": ["soundex(city)"]}, 'method = "sorted"'),
        ({"method": "dynamic", "key": ["city"]}, "widest"),
        ({"method": "clusters", "key": ["city"], "distance": 1.5}, "whole number"),
        ({"method": "hash", "key": ["city"], "distance": 1}, "Remove it"),
    ],
)
def test_a_bad_pass_is_explained(one, fix):
    with pytest.raises(onefold.SpecError, match=fix):
        run(pl.DataFrame({"city": ["Leeds", "York"]}), one)
