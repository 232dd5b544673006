import random
from string import ascii_lowercase

import polars as pl
import pytest


@pytest.fixture(scope="session")
def boeing():
    """The reference of Chaudhuri et al."""
    names = ["Boeing Company", "Bon Corporation", "Companions"]
    return pl.DataFrame({"name": names, "city": "Seattle", "state": "WA", "zip": ["98004", "98014", "98024"]})


@pytest.fixture(scope="session")
def crowd():
    """2,000 made-up firms, and the first 200 with one letter of the name replaced."""
    dice = random.Random(1)
    words = ["".join(dice.choices(ascii_lowercase, k=dice.randint(5, 9))) for _ in range(900)]
    rows = [(f"r{i}", " ".join(dice.sample(words[60:], 3)), dice.choice(words[:60])) for i in range(2000)]
    dirty = []
    for _, name, city in rows[:200]:
        at = dice.randrange(len(name))
        dirty.append((name[:at] + dice.choice(ascii_lowercase) + name[at + 1 :], city))
    return pl.DataFrame(rows, ["id", "name", "city"], orient="row"), pl.DataFrame(
        dirty, ["name", "city"], orient="row"
    )
