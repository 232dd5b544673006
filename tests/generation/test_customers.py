import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from onefold.errors import SpecError
from onefold.generation import generate


@pytest.fixture(scope="module")
def customers() -> pl.DataFrame:
    return generate(10_000)


@pytest.fixture(scope="module")
def duplicates(customers: pl.DataFrame) -> pl.DataFrame:
    return customers.join(customers, on="true_entity").filter(differ("customer_id"))


@pytest.fixture(scope="module")
def housemates(customers: pl.DataFrame) -> pl.DataFrame:
    homes = customers.filter(pl.col("street").str.contains(r"^\d"))
    return homes.join(homes, on=["street", "zip"]).filter(differ("true_entity"))


def differ(column: str) -> pl.Expr:
    return pl.col(column) != pl.col(f"{column}_right")


@pytest.mark.parametrize("rows", [0, 1, 2, 3, 7, 100])
def test_any_size_is_exact_and_has_the_same_columns(rows: int, customers: pl.DataFrame) -> None:
    for seed in range(3):
        table = generate(rows, seed=seed)
        assert table.height == rows
        assert table.schema == customers.schema


def test_the_seed_decides_the_table() -> None:
    assert generate(200, seed=4).equals(generate(200, seed=4))
    assert not generate(200, seed=4).equals(generate(200, seed=5))


def test_another_process_with_other_threads_gives_the_same_table() -> None:
    script = "from onefold.generation import generate; print(ascii(generate(500).rows()))"
    settings = os.environ | {"POLARS_MAX_THREADS": "3", "PYTHONHASHSEED": "7"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=settings, text=True)
    assert printed.strip() == ascii(generate(500).rows())


@pytest.mark.parametrize(("rows", "seed"), [(-1, 0), (5, -1)])
def test_negative_options_are_refused(rows: int, seed: int) -> None:
    with pytest.raises(SpecError, match="0 or more"):
        generate(rows, seed=seed)


def test_neither_id_nor_order_gives_the_truth_away(customers: pl.DataFrame) -> None:
    assert customers["customer_id"].is_unique().all()
    assert (customers["true_entity"].diff() == 0).sum() < 10
    assert 0.5 < customers["true_entity"].n_unique() / customers.height < 0.75


def test_mail_goes_only_to_reserved_domains(customers: pl.DataFrame) -> None:
    domains = customers["email"].str.extract("@(.*)").drop_nulls()
    assert set(domains) == {"example.com", "example.net", "example.org"}


def test_duplicates_show_each_kind_of_dirt(duplicates: pl.DataFrame) -> None:
    first, other_first = pl.col("first_name"), pl.col("first_name_right")
    kinds = duplicates.select(
        swapped=(first == pl.col("last_name_right")) & (other_first == pl.col("last_name")),
        initial=other_first == first.str.head(1),
        nickname=(first == "Michael") & other_first.is_in(["Mike", "Mick", "Micky", "Mickey"]),
        case=differ("first_name") & (other_first == first.str.to_uppercase()),
        moved=differ("zip")
        & (pl.col("state").str.to_uppercase() != pl.col("state_right").str.to_uppercase()),
        date_format=pl.col("birth_date").str.contains("/") & pl.col("birth_date_right").str.contains("-"),
        blank=pl.col("phone").is_null() & pl.col("phone_right").is_not_null(),
        placeholder=pl.col("phone") == "000-000-0000",
    )
    assert [kind.name for kind in kinds if not kind.any()] == []


def test_households_hold_people_who_are_hard_to_tell_apart(housemates: pl.DataFrame) -> None:
    family = housemates.filter(~differ("last_name"))
    real_date = ~pl.col("birth_date").str.contains("1900|unknown")
    kinds = family.select(
        twins=real_date & ~differ("birth_date") & differ("first_name"),
        junior=~differ("first_name") & (pl.col("suffix") == "Jr") & (pl.col("suffix_right") == "Sr"),
        landline=~differ("phone"),
    )
    assert [kind.name for kind in kinds if not kind.any()] == []


def test_the_bundled_example_has_the_generated_layout(customers: pl.DataFrame) -> None:
    example = pl.read_csv(Path(__file__).parents[2] / "examples" / "customers.csv", infer_schema=False)
    assert (example.height, example.columns) == (1000, customers.columns)
