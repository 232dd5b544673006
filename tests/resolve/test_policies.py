"""Rules and methods through whole runs."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import onefold
from onefold.arrays import pack_pairs
from onefold.cli import run
from onefold.clustering import Constraints

EXAMPLES = Path(__file__).parents[2] / "examples"
CUSTOMERS = EXAMPLES / "customers.csv"
SPECS = sorted((EXAMPLES / "methods").glob("*.toml"))
TWINS = pl.DataFrame(
    {
        "name": ["Alex Thornbury"] * 3 + ["Greta Lindqvist"],
        "born": ["1961-09-03"] * 3 + ["1975-06-14"],
        "email": ["at@example.org"] * 3 + ["gl@example.org"],
        "batch": ["x", None, "y", "x"],
    }
)


def entities(*tables, **options):
    return onefold.dedupe(*tables, **options).records["entity_id"].to_list()


@pytest.mark.parametrize("spec", SPECS, ids=lambda path: path.stem)
def test_each_example_works_and_its_saved_plan_repeats_it(spec, tmp_path):
    result = onefold.dedupe(CUSTOMERS, spec=spec)
    scores = onefold.evaluate(result.records)
    assert scores.precision > 0.85
    assert scores.recall > (0.4 if spec.stem in ("hash-merge", "artificial-keys") else 0.7)
    assert result.pairs["pass"].count() > 0.9 * len(result.pairs)
    result.spec.save(tmp_path / "spec.toml")
    result.model.save(tmp_path / "model.json")
    assert entities(CUSTOMERS, spec=tmp_path / "spec.toml") == result.records["entity_id"].to_list()
    assert entities(CUSTOMERS, model=tmp_path / "model.json") == result.records["entity_id"].to_list()


@pytest.mark.parametrize("spec", SPECS, ids=lambda path: path.stem)
@pytest.mark.parametrize("rows", [0, 1])
def test_each_example_takes_a_table_without_pairs(spec, rows):
    result = onefold.dedupe(pl.read_csv(CUSTOMERS, infer_schema=False).head(rows), spec=spec)
    assert (len(result.records), len(result.pairs)) == (rows, 0)


@pytest.mark.parametrize("clustering", ["evidence", "closure"])
@pytest.mark.parametrize("alone", ["", "match when same(email) otherwise no match"])
def test_no_third_row_bridges_a_never_on_an_ignored_column(clustering, alone):
    assert entities(TWINS) == [1, 1, 1, 2]
    result = onefold.dedupe(
        TWINS, rules=f'never "lots" when differ(batch) {alone}', spec={"clustering": clustering}
    )
    ids = result.records["entity_id"].to_list()
    assert ids[0] != ids[2]
    assert ids[1] in (ids[0], ids[2])
    assert result.pairs.filter(outcome="never").select("key_a", "key_b", "rule").rows() == [
        ("1", "3", "lots")
    ]


@pytest.mark.parametrize("clustering", ["evidence", "closure"])
def test_a_never_holds_between_the_ends_of_a_long_chain(clustering):
    table = pl.DataFrame({"n": range(1000, 1200), "team": ["red"] * 200})
    rules = "match when same(team) never when a.n = 1000 and b.n = 1199 otherwise no match"
    spec = {"clustering": clustering, "passes": [{"method": "sorted", "key": ["n"], "window": 3}]}
    ids = entities(table, rules=rules, spec=spec)
    assert ids[0] != ids[-1]
    assert clustering == "evidence" or len(set(ids)) == 2


def test_closure_chains_where_summed_evidence_does_not():
    table, rules = (
        pl.DataFrame({"w": ["aaa", "aab", "abb", "bbb"]}),
        "match when edits(w) = 1 otherwise no match",
    )
    assert entities(table, rules=rules) == [1, 1, 1, 1]
    assert len(set(entities(table, rules=rules, spec={"clustering": "evidence"}))) > 1


def test_match_and_maybe_on_top_of_the_learned_weights():
    assert entities(TWINS[[0, 3]]) == [1, 2]
    assert entities(TWINS[[0, 3]], rules="match when same(batch)") == [1, 1]
    result = onefold.dedupe(TWINS, rules='maybe "lot" when same(batch)')
    assert result.records["entity_id"].to_list() == [1, 1, 1, 2]
    assert result.pairs.filter(key_b="4").select("outcome", "rule").rows() == [("maybe", "lot")]


def test_a_rule_gets_a_pass_where_the_automatic_ones_would_miss_it():
    table = onefold.generate(3000, seed=2).with_columns(batch=pl.int_range(3000) % 2999)
    result = onefold.dedupe(table, rules="match when same(batch)")
    assert result.records["entity_id"][0] == result.records["entity_id"][-1]


def test_many_equal_rows_stay_with_their_match_in_a_narrow_window():
    left, right = pl.DataFrame({"w": ["elm"] * 5}), pl.DataFrame({"w": ["elms", "oak"]})
    spec = {"passes": [{"method": "sorted", "key": ["w"], "window": 1}]}
    for verb in (onefold.dedupe, onefold.link):
        result = verb(left, right, rules="match when edits(w) <= 1 otherwise no match", spec=spec)
        assert result.records["entity_id"].to_list() == [1] * 6 + [2]


def test_a_link_reads_one_header_across_differently_named_columns():
    left = pl.DataFrame({"surname": ["Okafor", "Okafor", "Lindqvist"], "zip": ["10001", "10002", "10003"]})
    right = pl.DataFrame({"last_name": ["LINDQVIST"], "postcode": ["10003"]})
    result = onefold.link(left, right, rules="match when same(surname) otherwise no match")
    assert result.records["entity_id"].to_list() == [1, 2, 3, 3]


def test_constraints_hold_under_closure():
    result = onefold.dedupe(TWINS, rules="match when same(email) and present(raw(batch)) otherwise no match")
    matcher, of_row = result.run.matcher, result.run.matcher.records.of_row
    constraints = Constraints(pack_pairs(of_row[[1]], of_row[[3]]), pack_pairs(of_row[[0]], of_row[[2]]))
    roots = matcher.match(result.model, [None], constraints).entities.roots[of_row]
    assert roots[1] == roots[3]
    assert len(np.unique(roots)) == 3


def test_skipping_changes_no_entity():
    spec = onefold.spec.load_spec(EXAMPLES / "methods" / "skip-connected.toml")
    plain = onefold.spec.to_data(spec) | {"skip_connected": False}
    assert entities(CUSTOMERS, spec=spec) == entities(CUSTOMERS, spec=plain)
    with pytest.raises(onefold.SpecError, match="needs transitive closure"):
        entities(TWINS, spec={"skip_connected": True})


def test_command_line(tmp_path, capsys):
    rules, log = EXAMPLES / "customers.rules", tmp_path / "log.parquet"
    assert (
        run(
            [
                "dedupe",
                str(CUSTOMERS),
                "-o",
                str(tmp_path / "o.csv"),
                "--rules",
                str(rules),
                "--pairs",
                str(log),
            ]
        )
        == 0
    )
    pairs = pl.read_parquet(log)
    assert pairs.equals(onefold.dedupe(CUSTOMERS, rules=rules).pairs)
    assert {"pass", "score", "certainty", "threshold", "rule", "similarity_street"} < set(pairs.columns)
    assert run(["profile", str(CUSTOMERS), "--spec", str(EXAMPLES / "methods" / "multi-pass.toml")]) == 0
    assert "each row meets the next 9 (8,955 pairs)" in capsys.readouterr().out
