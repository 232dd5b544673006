import pytest

import onefold


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("colums = {}", 'Did you mean "columns"'),
        ('[columns]\nemial = "email"', 'Did you mean "email"'),
        ('[columns]\nemial = "ignore"', 'Did you mean "email"'),
        ('[columns]\nphone = "fone"', 'Did you mean "phone"'),
        ('[columns]\nphone = { measure = "exakt" }', 'Did you mean "exact"'),
        ('[columns]\nzip = { concept = "date", part = "yaer" }', 'Did you mean "year"'),
        ('id = "customer"', 'Did you mean "customer_id"'),
        ("threshold = 80", "between 0 and 1"),
        ('threshold = "high"', "valid number"),
        ("[sources.other]\nunique = true", "Choose from: table"),
        ('[concepts.x]\npattern = "("', "Mend its pattern"),
        ('[[passes]]\nkey = ["famly_name"]', 'Did you mean "family_name"'),
        ("version = 99", "Upgrade"),
        ("id = ", "not valid TOML"),
    ],
)
def test_a_wrong_spec_gets_its_fix(customers, tmp_path, text, fix):
    (path := tmp_path / "spec.toml").write_text(text)
    with pytest.raises(onefold.SpecError, match=fix):
        onefold.dedupe(customers.head(20), spec=path)


def test_a_mistyped_option_gets_its_fix(customers):
    with pytest.raises(onefold.SpecError, match='Did you mean "threshold"'):
        onefold.dedupe(customers, treshold=0.9)
