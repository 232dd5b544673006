"""Word lists, drawn once from the Faker (MIT) and nicknames (Apache-2.0) packages."""

import importlib
import pkgutil
from collections.abc import Iterator
from functools import cache

import polars as pl

from onefold.concepts.spelling import words
from onefold.kernel import cache_folder
from onefold.tables import whole_file

FAKER_LISTS = {
    "given": ("person", "first_names first_names_male first_names_female first_romanized_names"),
    "family": ("person", "last_names last_names_male last_names_female last_romanized_names"),
    "city": ("address", "cities city_names"),
    "region": ("address", "states states_abbr provinces provinces_abbr counties regions cantons"),
    "country": ("address", "countries"),
}


def _faker_words(provider: str, attributes: str) -> Iterator[str]:
    package = importlib.import_module(f"faker.providers.{provider}")
    for locale in pkgutil.iter_modules(package.__path__):
        lists = vars(importlib.import_module(f"{package.__name__}.{locale.name}").Provider)
        for attribute in attributes.split():
            if isinstance(found := lists.get(attribute), tuple | list | dict):
                yield from (word for word in found if isinstance(word, str))


def _gather() -> pl.DataFrame:
    import nicknames

    lists = [
        pl.DataFrame({"word": words(pl.Series(_faker_words(*source))).unique()}).with_columns(
            list=pl.lit(name)
        )
        for name, source in FAKER_LISTS.items()
    ]
    formal = pl.DataFrame(
        [(t.name1, t.name2) for t in nicknames.name_triplets()], ["word", "variant"], orient="row"
    )
    short = formal.join(formal, on="word").select(word="variant", variant="variant_right")
    # Bob and Rob are one name. Two names that merely share a nickname (Al) are not.
    pairs = pl.concat([formal, short]).filter(pl.col("word") != pl.col("variant")).unique()
    lists.append(pairs.with_columns(list=pl.lit("nickname")))
    lists.append(
        pl.DataFrame({"word": pl.concat(formal.get_columns()).unique()}).with_columns(list=pl.lit("given"))
    )
    return pl.concat(lists, how="diagonal").drop_nulls("word")


@cache
def _lexicon() -> pl.DataFrame:
    """Importing every Faker locale takes longer than a small run, so the lists are kept on disk."""
    if not (folder := cache_folder()):
        return _gather()
    path = folder / "words.parquet"
    if not path.exists():
        with whole_file(path) as draft:
            _gather().write_parquet(draft, compression="lz4")
    return pl.read_parquet(path, glob=False)


@cache
def word_list(name: str) -> pl.Series:
    """One of `FAKER_LISTS`, as cleaned words."""
    return _lexicon().filter(pl.col("list") == name)["word"]


@cache
def nickname_pairs() -> pl.DataFrame:
    return _lexicon().filter(pl.col("list") == "nickname").select("word", "variant")


def listed(value: pl.Expr, name: str) -> pl.Expr:
    return value.is_in(word_list(name).implode())
