"""The base of every piece of a spec."""

from typing import ClassVar


class Strict:
    """Makes an unknown key in a spec file an error."""

    __pydantic_config__: ClassVar = {"extra": "forbid"}
