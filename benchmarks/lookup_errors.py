"""Dirty copies of reference rows, with the Type I and Type II errors of Chaudhuri et al. (2003)."""

import random
from collections import Counter
from string import ascii_lowercase, digits

import polars as pl
from lookup_sets import LookupSet

KINDS = ("misspell", "abbreviate", "lose", "cut", "join", "swap")
FIRST_COLUMN = (0.5, 0.25, 0, 0.1, 0.1, 0.1)
OTHER_COLUMNS = (0.4, 0.25, 0.1, 0.1, 0.1, 0.05)


def spoil(value: str, kind: str, at: int, dice: random.Random) -> str:
    tokens = value.split()
    token, place = tokens[at], dice.randrange(len(tokens[at]))
    if kind == "lose":
        return ""
    if kind == "cut":
        return value[: max(1, len(value) - dice.randint(1, 5))]
    if kind in ("join", "swap") and len(tokens) > 1:
        at = min(at, len(tokens) - 2)
        tokens[at : at + 2] = (
            ["".join(tokens[at : at + 2])] if kind == "join" else [tokens[at + 1], tokens[at]]
        )
    elif kind == "abbreviate" and len(token) > 4 and not token.isdigit():
        tokens[at] = token[: dice.randint(2, 4)] + "."
    else:
        letter = dice.choice(digits if token.isdigit() else ascii_lowercase)
        tokens[at] = token[:place] + dice.choice(("", letter, letter + token[place])) + token[place + 1 :]
    return " ".join(tokens)


def with_errors(data: LookupSet, count: int, *, by_frequency: bool) -> LookupSet:
    """Type II hits a token in proportion to its frequency; Type I hits all alike. 0.9 of cells are hit."""
    dice = random.Random(0)
    chosen = dice.sample(range(data.reference.height), count)
    columns = {}
    for position, column in enumerate(data.reference.drop("id")):
        counts = Counter(dict(column.str.split(" ").explode().value_counts().iter_rows()))
        columns[column.name] = values = column[chosen].to_list()
        for i, value in enumerate(values):
            if value and dice.random() < 0.9:
                odds = [counts[token] if by_frequency else 1 for token in value.split()]
                kind = dice.choices(KINDS, OTHER_COLUMNS if position else FIRST_COLUMN)[0]
                values[i] = spoil(value, kind, dice.choices(range(len(odds)), odds)[0], dice)
    return LookupSet(data.name, data.reference, pl.DataFrame(columns), data.entities, data.entities[chosen])
