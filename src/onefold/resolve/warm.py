"""Compile every kernel on the first run, so that no later run has to."""

import sys
from functools import cache

import polars as pl

from onefold.kernel import cache_folder
from onefold.resolve.job import resolve
from onefold.spec import Pass, Spec
from onefold.tables import read_tables

EXERCISE = {
    "first_name": ["Ann", "Anne", "Bo"],
    "birth_date": ["1980-02-03", "1980-02-04", "1971-01-09"],
    "street": ["1 Elm St", "1 Elm Street West", "9 Oak Rd"],
    "phone": ["555 0100", "555 0100", "555 0199"],
    "email": ["ann@a.example", "anne@a.example", "bo@b.example"],
    "company": ["Elm Ltd", "Elm Works", "Oak Inc"],
}


@cache
def warm_up() -> None:
    folder = cache_folder()
    if folder is None:
        print(
            "Compiling, as on every run: set ONEFOLD_CACHE to a writable folder to keep the result.",
            file=sys.stderr,
        )
    elif not (folder / "compiled").exists():
        print("First run: compiling for this machine, which takes some seconds, once.", file=sys.stderr)
        spec = Spec(subject="things", passes=(Pass(key=("phone",)), Pass("tokens"), Pass("all")))
        keyed = Pass("sorted", ("phone",)), Pass("clusters", ("phone",), distance=1)
        rules = "match when edits(phone) < 2 and jaro_winkler(first_name) > 0.5 otherwise no match"
        for exercise in (spec, Spec(passes=keyed, rules=rules)):
            resolve(read_tables([pl.DataFrame(EXERCISE)]), exercise, across=False)
        (folder / "compiled").touch()
