"""Put the list together: who is in it, how often, and in what order."""

import numpy as np
import polars as pl

from onefold.errors import SpecError
from onefold.generation.dice import Dice
from onefold.generation.entries import enter
from onefold.generation.people import invent_people
from onefold.generation.places import invent_towns
from onefold.generation.vocabulary import load_vocabulary

_ROWS_PER_PERSON = (64, 22, 8, 3, 1.5, 0.8, 0.4, 0.3)  # weights of people with 1, 2, ... rows


def generate(rows: int, *, seed: int = 0) -> pl.DataFrame:
    """Invent a shuffled customer list of exactly `rows` rows, in which many people occur more than once.

    Rows of one person differ by typos, nicknames, initials, swapped names, formats, blanks (nulls),
    placeholders, a move or a marriage. Different people share homes and landlines, and include
    twins, and fathers and sons of one name. `customer_id` is unique to the row. The last column,
    `true_entity`, numbers the people from 1 in order of appearance; all the others are text.

    The same seed gives the same table, as long as the versions of NumPy, Faker and nicknames stay.

    >>> customers = generate(100, seed=1)
    >>> customers.height, customers.columns[0], customers.columns[-1]
    (100, 'customer_id', 'true_entity')
    """
    if rows < 0:
        raise SpecError(f"Cannot generate {rows} rows. Ask for 0 or more, such as 1000.")
    if seed < 0:
        raise SpecError(f"The seed {seed} is negative. Give 0 or more.")
    if rows == 0:
        return generate(1).clear()

    dice = Dice(np.random.default_rng(seed), rows)
    words = load_vocabulary()
    copies = dice.index(_ROWS_PER_PERSON).to_numpy() + 1
    person = dice.rng.permutation(np.repeat(np.arange(rows), copies)[:rows])
    towns = invent_towns(dice.resized(10 + int(2 * rows**0.5)), words)
    people = invent_people(dice.resized(int(person.max()) + 1), words, towns)

    # Relatives are adjacent in `people`; numbering by first row keeps that out of the truth.
    _, first_row = np.unique(person, return_index=True)
    number = pl.int_range(1, rows + 1).cast(pl.String).str.zfill(max(6, len(str(rows))))
    return enter(people, pl.Series(person), dice, words, towns).select(
        ("C" + number).alias("customer_id"),
        pl.all(),
        true_entity=pl.Series(first_row[person]).rank("dense").cast(pl.Int64),
    )
