"""Yes/no columns. A wish not to be contacted, or a death, must outlive a merge."""

import re
from dataclasses import dataclass

import polars as pl

from onefold.arrays import Array, coded, lookup
from onefold.concepts.spelling import PLACEHOLDERS
from onefold.merging.roster import Roster, header_words
from onefold.tables.text import as_text

YES = ["y", "yes", "true", "t", "1", "-1", "x", "on", "j", "ja", "oui", "si", "wahr"]
NO = ["n", "no", "false", "f", "0", "off", "nein", "non", "falsch"]
STOP = (
    r"opt(?:ed)? ?out|do ?not|dont|dnc|dnm|dnd|unsub\w*|suppress\w*|blocked|blacklist\w*|gone ?away|"
    r"no ?(?:e ?)?(?:mail|call|contact|post|sms|marketing|solicit)\w*|deceased|dead|died|death|verstorben"
)
ALLOW = (
    r"opt(?:ed)? ?in|consent\w*|subscribed?|permission|permit\w*|allow\w*|ok|(?:can|may) \w+|"
    r"mailable|contactable|marketing|newsletter|alive|living"
)
FEW = 30
"""A column with more distinct values than this is neither a flag nor a status."""
UNKNOWN = -1


@dataclass(frozen=True)
class Flag:
    answers: Array
    """For each row: 1 for yes, 0 for no, or `UNKNOWN`."""
    stop: int | None
    """The answer that forbids contact, if the column is of that kind."""


def answers_in(column: pl.Series) -> pl.Series:
    """1 for a yes, 0 for a no, and null for anything else."""
    known = dict.fromkeys(YES, 1) | dict.fromkeys(NO, 0)
    return _plain(column).replace_strict(known, default=None, return_dtype=pl.Int8)


def _plain(column: pl.Series) -> pl.Series:
    return as_text(column).str.strip_chars().str.to_lowercase()


def find_flags(roster: Roster) -> dict[str, Flag]:
    found = {name: _flag(roster, name) for name in roster.described}
    return {name: flag for name, flag in found.items() if flag}


def _flag(roster: Roster, name: str) -> Flag | None:
    header = header_words(name)
    stop = (
        1 if re.search(rf"\b(?:{STOP})\b", header) else 0 if re.search(rf"\b(?:{ALLOW})\b", header) else None
    )
    if stop is None and roster.concept(name) in ("gender", "middle_name", "suffix"):
        return None
    if as_text(roster.frame[name].head(2000)).n_unique() > FEW and stop != 1:
        return None
    column = coded(as_text(roster.frame[name]))
    spaced = _plain(column.values).str.replace_all(r"[\W_]+", " ").str.strip_chars()
    answers = answers_in(column.values)
    other = answers.is_null() & ~spaced.is_in([word for word in PLACEHOLDERS if word != "refused"])
    said_stop = spaced.str.contains(rf"^(?:{STOP})\b") & (spaced.str.len_bytes() < 30)
    if stop == 1:
        # Under such a header, a date or a remark is a yes.
        denied = spaced.str.contains(r"^(?:alive|living|active|ok|subscribed|opt(?:ed)? ?in|not .*)$")
        answers = answers.fill_null((~denied).cast(pl.Int8).set(~other, None))
    elif said_stop.any() and len(spaced) <= FEW:
        # A status, such as "active" or "deceased".
        refused = said_stop | ((answers == 0).fill_null(False) & (stop == 0))
        answers, stop = refused.cast(pl.Int8).set(~other & answers.is_null(), None), 1
    elif not answers.count() or (other.any() and stop is None):
        return None
    return Flag(lookup(answers.fill_null(UNKNOWN).to_numpy(), column.codes, UNKNOWN), stop)
