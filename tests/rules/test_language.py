import polars as pl
import pytest

import onefold
from onefold import SpecError
from onefold.measures import MEASURES
from onefold.measures.scores import SCORES

ALONE = {"decision": {"method": "rules", "log": "all"}, "passes": [{"method": "all"}]}
POLICY = """
match "same home" when same(last_name) and same(address) and edits(first_name) <= 1
match "swapped names" when a.first_name = b.last_name and a.last_name = b.first_name and same(address)
never "siblings" when a.gender != b.gender
never "parent and child" when difference(age) > 15
"""


def verdict(rules, **columns):
    table = pl.DataFrame(columns, dict.fromkeys(columns, pl.String))
    found = {
        onefold.dedupe(rows, rules=rules, spec=ALONE).pairs.select("outcome", "rule").row(0)
        for rows in (table, table.reverse())
    }
    assert len(found) == 1, "the order of the rows matters"
    return found.pop()


def holds(condition, **columns):
    return verdict(f"match when {condition}", **columns)[0] == "match"


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        ({}, ("match", "same home")),
        ({"gender": ["F", "M"]}, ("never", "siblings")),
        ({"age": ["30", "5"]}, ("never", "parent and child")),
        (
            {
                "first_name": ["Noma", "Zara"],
                "last_name": ["Abdullah", "Khan"],
                "address": ["1 Elm St", "9 Oak Rd"],
            },
            ("no match", None),
        ),
        (
            {"first_name": ["Noman", "Abdullah"], "last_name": ["Abdullah", "Noman"]},
            ("match", "swapped names"),
        ),
    ],
)
def test_published_theory(changed, expected):
    rows = {
        "first_name": ["Noma", "Noman"],
        "last_name": ["Abdullah"] * 2,
        "address": ["440 Munir Road", "440, MUNIR RD."],
        "gender": [None, None],
        "age": [None, None],
        "national_id": ["81684854432"] * 2,
    }
    assert verdict(POLICY, **rows | changed) == expected


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("same(last_name) AND NOT same(first_name)", True),
        ("same(first_name) or same(last_name) and same(zip)", False),
        ("(same(first_name) or same(last_name)) and differ(zip)", True),
        ("same(raw(last_name))", False),
        ("same(prefix(zip, 4)) and same(ending(last_name, 2))", True),
        ('a.last_name = "MÜLLER" and b.zip = "02135"', True),
        ('prefix(a.last_name, 2) = "Mu"', True),
        ('edits(a.last_name, "Miller") = 1', True),
        ("sounds_like(last_name) and phonetic(first_name) = 1 and not same(metaphone(first_name))", True),
        ('agrees(first_name) and level(first_name) = "nickname" and code(zip) != "different"', True),
        ("a.balance - b.balance = 12.75 and abs(a.balance) < 2 * 5.5", True),
        ("a.balance < -2 and b.balance > 10", True),
        ("a.balance / 0 > 1", False),
        ("days_apart(born) = 3 and same(year(born)) and differ(day(born))", True),
        ('a.born < "1980-02-04" and b.born >= "6 Feb 1980"', True),
        ("a.born > b.born and a.balance > b.balance", False),
        ("similarity(last_name: 3, equality(zip), phone: 9) = 0.75", True),
        ("0.5 * jaro_winkler(last_name) + 0.5 * tokens(first_name) >= 0.5", True),
        ("missing(phone) and present(a.phone) and missing(b.phone) and not present(phone)", True),
        ("same(`Loaded At`) and days_apart(loaded_at) = 0", True),
    ],
)
def test_conditions(condition, expected):
    rows = {
        "first_name": ["Robert", "Bob"],
        "last_name": ["Müller", "MULLER"],
        "zip": ["02134", "02135"],
        "born": ["1980-02-03", "6 Feb 1980"],
        "balance": ["10.50", "-2.25"],
        "phone": ["555 010 0199", None],
        "Loaded At": ["2020-01-05 10:31:00"] * 2,
    }
    assert holds(condition, **rows) is expected


@pytest.mark.parametrize(
    "condition", ["same(city)", "a.city != b.city", "edits(city) > 1", "agrees(city)", "sounds_like(city)"]
)
def test_a_missing_value_never_fires_even_under_not(condition):
    rows = {"city": ["Leeds", "n/a"], "zip": ["12345"] * 2}
    assert not holds(condition, **rows)
    assert not holds(f"not {condition}", **rows)
    assert not holds(f"not ({condition} and same(zip))", **rows)
    assert holds(f"not ({condition} and differ(zip))", **rows)


def test_never_beats_match_beats_maybe_and_the_first_rule_is_named():
    rules = 'maybe "m" when same(x) match when same(x) match "later" when same(x)'
    assert verdict(rules, x=["k", "k"]) == ("match", "rule 2")
    assert verdict(rules + ' never "n" when same(x)', x=["k", "k"]) == ("never", "n")


def test_every_measure_is_a_function(monkeypatch):
    for name, measure in MEASURES.items():
        if measure.example and name not in ("amount", "globe"):
            a, b, level = measure.example
            assert holds(f'{name}(raw(x)) = "{level}"', x=[a, b])
    for registry in (MEASURES, SCORES):
        monkeypatch.setitem(registry, "initials", None)
    onefold.register_similarity("initials", lambda a, b: float(a[0] == b[0]))
    assert holds("initials(x) >= 1", x=["ann", "abe"])


@pytest.mark.parametrize(
    ("rules", "marked", "fix"),
    [
        ("match when same(cty)", "cty", 'Did you mean "city"?'),
        ("match when same(city)\nnever when edit(city) > 1", "edit", 'Did you mean "edits"?'),
        ("mtach when same(city)", "mtach", 'Did you mean "match"?'),
        ("match when same(city) && same(zip)", "&", "Write `and`"),
        ("match when same(city) same(zip)", "same", "`and` or `or`"),
        ("match when same(city", "", "Close the bracket"),
        ('match "x when same(city)', '"', "Close the quotation"),
        ("match when edits(city)", "edits(city)", "Compare it"),
        ("match when soundex(city)", "soundex(city)", "same(soundex(city))"),
        ('match when city = "Leeds"', "city", "a.city or b.city"),
        ("match when a.city > 3", "a.city", "no such numbers"),
        ('match when level(city) = "nick"', '"nick"', '"nickname"'),
        ("match when same(prefix(city))", "prefix(city)", "prefix(city, 3)"),
        ("match when similarity(edits(city)) > 1", "edits(city)", "edit_similarity"),
    ],
)
def test_an_error_points_at_the_place_and_gives_the_fix(rules, marked, fix):
    with pytest.raises(SpecError) as caught:
        verdict(rules, city=["Leeds", "York"], zip=["1", "2"])
    message, line, marks = str(caught.value).split("\n")
    assert fix in message
    assert f"line {len(rules.splitlines())}" in message
    assert line[marks.index("^") : len(marks)] == marked


def test_limits():
    with pytest.raises(SpecError, match="nested over 50"):
        holds("not " * 5000 + "same(x)", x=["a", "b"])
    with pytest.raises(SpecError, match="Shorten it to 100,000"):
        holds("same(x) or " * 10_000 + "same(x)", x=["a", "b"])
    assert holds("(" * 5000 + "same(x) or " * 500 + "differ(x)" + ")" * 5000, x=["p", "q"])
