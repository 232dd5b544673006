"""The published vectors inject their own signatures and weights, since real hashes differ."""

from itertools import pairwise

import numpy as np
import polars as pl
import pytest

from onefold import Index, SpecError
from onefold.reference import signatures as signing
from onefold.reference.eti import Query, build_eti, keys_of, make_ledger, plan_reads, query_eti
from onefold.reference.fields import group_hashes
from onefold.reference.fms import fms, make_costs
from onefold.reference.signatures import adjustment, approximate_fms, make_seeds, signatures
from onefold.reference.tokens import text_hashes, tokenise

SIGNATURES = {
    "beoing": "eoi ing", "boeing": "oei ing", "company": "com pan", "companions": "com pan", "bon": "bon",
    "corporation": "orp ati", "seattle": "sea ttl", "wa": "wa", "98004": "980 004", "98014": "980 014",
    "98024": "980 024",
}  # fmt: skip
WEIGHTS = np.array([0.5, 0.25, 1, 0.75, 2])


def injected(letters, starts, *_):
    words = [letters[a:b].tobytes().decode() for a, b in pairwise(starts)]
    return np.array(
        [np.pad(hashes := text_hashes(SIGNATURES[w].split()), (0, 2 - len(hashes))) for w in words]
    )


def spelling(text):
    return tokenise([pl.Series([text])])[:2]


@pytest.fixture
def searcher(boeing, monkeypatch):
    searcher = Index.build(boeing, on=boeing.columns).edition.searcher
    monkeypatch.setattr(signing, "signatures", injected)
    return searcher


def first_input(searcher):
    cells = [pl.Series([cell]) for cell in ("Beoing Company", "Seattle", "WA", "98004")]
    probe = searcher.probe(cells, [1, 2, 4, 8], group_hashes([]))
    return probe, make_costs(searcher.vocabulary, probe, 15, 0.5, None)._replace(weights=WEIGHTS)


def listed(eti, key):
    found = np.flatnonzero(eti.keys == key)
    return eti.rows[eti.starts[found[0]] : eti.ends[found[0]]].tolist() if len(found) else []


def test_signatures_draw_on_the_q_grams():
    grams = signatures(*spelling("boeing beoing wa"), 3, make_seeds(2000))
    assert set(grams[0]) == set(text_hashes(["boe", "oei", "ein", "ing"]))
    assert (grams[0] == grams[1]).mean() == pytest.approx(1 / 7, abs=0.03)
    assert grams[2][grams[2] != 0].tolist() == text_hashes(["wa"]).tolist()


def test_approximate_fms_caps_each_token():
    ours, theirs = (
        injected(*spelling("company beoing seattle 98004")),
        injected(*spelling("boeing company seattle wa 98004")),
    )
    same_field = np.equal.outer([0, 0, 1, 3], [0, 0, 1, 2, 3])
    assert approximate_fms(ours, np.array([0.25, 0.5, 1, 2]), theirs, same_field, 3) == pytest.approx(1)


def test_the_published_index(searcher):
    eti = build_eti(searcher.vocabulary, 3, 2, False, 10_000)
    assert (len(eti.rows), len(eti.keys)) == (24, 14)
    company, zip_code = keys_of(*spelling("company 98004"), np.array([0, 3]), 3, eti.seeds, False)
    assert (listed(eti, company[1]), listed(eti, zip_code[1])) == ([0, 2], [0, 1, 2])


def test_a_stop_q_gram_keeps_its_frequency_and_no_rows(searcher):
    eti = build_eti(searcher.vocabulary, 3, 2, False, 2)
    assert eti.frequencies[eti.starts == eti.ends].tolist() == [3] * 4
    assert len(eti.rows) == 12


@pytest.mark.parametrize(("whole", "expected"), [(False, [4.25, 2.75, 3.0]), (True, [4.125, 2.25, 2.375])])
def test_published_scores(searcher, whole, expected):
    eti, scores = build_eti(searcher.vocabulary, 3, 2, whole, 10_000), np.zeros(3)
    keys, weights, _ = plan_reads(eti, first_input(searcher)[0], WEIGHTS, 3, whole)
    for key, weight in zip(keys, weights, strict=True):
        scores[listed(eti, key)] += weight
    assert scores.tolist() == expected


@pytest.mark.parametrize(("short_circuit", "lookups_and_fetches"), [(False, [9, 3]), (True, [2, 1])])
def test_published_queries(searcher, short_circuit, lookups_and_fetches):
    eti, (probe, costs) = build_eti(searcher.vocabulary, 3, 2, False, 10_000), first_input(searcher)
    query = Query(*plan_reads(eti, probe, WEIGHTS, 3, False), 1, 0.0, adjustment(3), short_circuit)
    ledger, rows, found = make_ledger(3, 1), np.full((1, 1), -1, np.int32), np.zeros((1, 1))
    query_eti(searcher.vocabulary, eti, searcher.groups, probe, costs, query, ledger, rows, found)
    assert (rows.item(), round(found.item(), 4), ledger.work.tolist()) == (0, 0.9630, lookups_and_fetches)
    assert round(fms(searcher.vocabulary, probe, costs, 0, 1), 4) == 0.8202
    assert not ledger.scores.any()


@pytest.mark.parametrize(
    "choices",
    [
        {"search": "q"},
        {"search": "q", "short_circuit": False},
        {"search": "q+t", "q": 3, "signature": 2},
        {"search": "q+t", "signature": 0, "short_circuit": False},
        {"search": "q+t", "stop_frequency": 20, "min_similarity": 0.8},
        {"measure": "fms"},
    ],
)
def test_every_search_agrees_with_the_scan(crowd, choices, tmp_path):
    reference, dirty = crowd
    Index.build(reference, spec={"lookup": choices}).save(tmp_path / "index")
    scan = Index.build(reference, spec={"lookup": choices | {"search": "scan"}})
    ours, truth = (index.lookup(dirty, min_confidence=0) for index in (Index.open(tmp_path / "index"), scan))
    assert truth["match_id"].count() > 100
    assert ours["match_id"].eq_missing(truth["match_id"]).mean() >= 0.98


@pytest.mark.parametrize(
    ("choices", "fix"),
    [
        ({"search": "q", "measure": "blend"}, 'measure = "fms"'),
        ({"search": "q", "signature": 0}, "q\\+t"),
        ({"insertion": 2}, "from 0 to 1"),
        ({"weights": {"nam": 2}}, 'Did you mean "name"'),
        ({"weights": {"name": 0}}, "above 0"),
        ({"serch": "q"}, 'Did you mean "search"'),
    ],
)
def test_bad_choices_name_the_fix(boeing, choices, fix):
    with pytest.raises(SpecError, match=fix):
        Index.build(boeing, spec={"lookup": choices})
