import polars as pl
import pytest

import onefold
from onefold import SpecError

ROWS = pl.DataFrame(
    [
        ("a", "Robert", "Ashgrove", "1961-09-03", "12 Elm Street", None),
        ("b", "Bob", "Ashgrov", "1961-09-03", "12 Elm St", "rob.ash@example.org"),
        ("c", "Ashgrove", "Robert", "1961-09-03", "12 Elm St", None),
        ("d", "Greta", "Lindqvist", "1975-06-14", "7 Birch Lane", "greta@example.org"),
    ],
    ["id", "first_name", "last_name", "birth_date", "street", "email"],
    orient="row",
)


@pytest.fixture(scope="module")
def result() -> onefold.Result:
    return onefold.dedupe(ROWS)


def test_it_says_what_was_seen(result: onefold.Result) -> None:
    explanation = result.explain("a", "b")
    seen = {term.name: (term.a, term.b, term.seen) for term in explanation.terms}
    assert explanation.same_entity
    assert seen["first_name"] == ("Robert", "Bob", "nickname")
    assert seen["last_name"][2] == "one slip"
    assert seen["street"][2] == "same once cleaned"
    assert seen["id"] == ("a", "b", "not used")
    assert "swapped" in str(result.explain("a", "c"))


def test_it_shows_the_links_that_part_two_entities(result: onefold.Result) -> None:
    explanation = result.explain("a", "d")
    assert not explanation.same_entity
    assert "below the threshold" in explanation.reason
    assert {(link.a, link.b) for link in explanation.links} == {("a", "d"), ("b", "d"), ("c", "d")}


def test_weights_add_up_to_the_score_that_the_run_used() -> None:
    result = onefold.dedupe(onefold.generate(3000, seed=1))
    pairs = result.pairs.sample(30, seed=1)
    for a, b, chance in pairs.select("key_a", "key_b", "match_probability").rows():
        explanation = result.explain(a, b)
        assert sum(term.weight for term in explanation.terms) == pytest.approx(explanation.score, abs=0.01)
        assert explanation.probability == pytest.approx(chance, abs=1e-3)
    never = result.explain(*result.kept["customer_id"].gather([0, 900]))
    assert not never.compared
    assert sum(term.weight for term in never.terms) == pytest.approx(never.score, abs=0.01)

    weak = result.pairs.filter(pl.col("same_entity") & (pl.col("match_probability") < 0.3))
    chain = result.explain(*weak.select("key_a", "key_b").row(0))
    assert len(chain.links) > 1
    assert (chain.links[0].a, chain.links[-1].b) == chain.rows
    assert all(link.score > 0 for link in chain.links)


def test_things_and_several_sources() -> None:
    a = pl.DataFrame(
        {"title": ["Sony Bravia KDL-40 television", "Bosch cordless drill 18V"], "price": [400, 90]}
    )
    b = pl.DataFrame({"title": ["Bravia KDL40 TV by Sony", "Lego castle set"], "price": [399, 60]})
    result = onefold.link(a, b, source=["shop", "feed"])
    explanation = result.explain("shop:1", ("feed", 1))
    assert "Whole rows" in [term.name for term in explanation.terms]
    assert sum(term.weight for term in explanation.terms) == pytest.approx(explanation.score, abs=0.01)
    with pytest.raises(SpecError, match="shop:1, feed:1"):
        result.explain(1, 2)


def test_a_rule_that_fired_is_named() -> None:
    explanation = onefold.dedupe(ROWS, rules='never "spelling" when a.last_name != b.last_name').explain(
        "a", "b"
    )
    assert (explanation.same_entity, explanation.rule) == (False, "spelling")
    assert sum(term.weight for term in explanation.terms) == pytest.approx(explanation.score)
    assert 'The rule "spelling" fired' in str(explanation)


@pytest.mark.parametrize(("method", "words"), [("rules", "no rule fired"), ("similarity", "needs")])
def test_a_stated_policy_is_explained_and_reported(method: str, words: str) -> None:
    rules = 'match "birthday" when same(birth_date)'
    result = onefold.dedupe(ROWS, rules=rules, spec={"decision": {"method": method}})
    assert result.explain("a", "b").rule == "birthday"
    assert words in str(result.explain("a", "d"))
    assert "birthday" in result._repr_html_()


def test_nothing_to_explain() -> None:
    with pytest.raises(SpecError, match="onefold profile"):
        onefold.dedupe(pl.DataFrame({"x": ["a"] * 100})).explain(1, 2)


@pytest.mark.parametrize(("a", "b", "fix"), [("a", "z", 'its value in "id"'), ("a", "a", "two different")])
def test_wrong_keys(result: onefold.Result, a: str, b: str, fix: str) -> None:
    with pytest.raises(SpecError, match=fix):
        result.explain(a, b)
