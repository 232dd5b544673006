"""The errors that a user can cause and mend."""

from collections.abc import Iterable
from difflib import get_close_matches


class OnefoldError(Exception):
    """Bad input or a wrong option. The message names the place, the cause and the fix."""


class TableError(OnefoldError):
    """A table cannot be read or written."""


class SpecError(OnefoldError):
    """A spec, a model or an option does not make sense, or does not fit the table."""


def suggest(wrong: str, choices: Iterable[str]) -> str:
    """Word the fix for a name that is not among `choices`.

    >>> suggest("emial", ["email", "phone"])
    'Did you mean "email"?'
    """
    known = list(choices)
    if close := get_close_matches(wrong, known, n=1):
        return f'Did you mean "{close[0]}"?'
    return f"Choose from: {', '.join(known)}."
