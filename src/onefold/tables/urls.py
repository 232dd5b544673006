"""A database URL: where a table is, and how to speak of it without the password."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, unquote_plus

from onefold.errors import TableError, suggest

POSTGRESQL, SQLITE, DUCKDB = "PostgreSQL", "SQLite", "DuckDB"
_ENGINES = {"postgresql": POSTGRESQL, "postgres": POSTGRESQL, "sqlite": SQLITE, "duckdb": DUCKDB}
_OURS = ("table", "schema", "query", "replace")
_EXAMPLES = "postgresql://user@host/db?table=NAME, sqlite:///FILE?table=NAME or duckdb:///FILE?table=NAME"

_SCHEME = re.compile(r"([a-z][a-z0-9]+)(?:\+\w+)?://", re.IGNORECASE)
_FOLDED = re.compile(rf"(?:{'|'.join(_ENGINES)})(?:\+\w+)?:[/\\]", re.IGNORECASE)
# People paste passwords unescaped, so one runs to the last @ before the settings.
_LOGIN = r"([^:/?]*):((?:(?![?&](?:table|schema|query|user|password)=).)*)@"
_SECRET = r"(password=)[^&]*"
# SQL as people type it may hold an &, so there only `&name=` ends it.
_SETTING = re.compile(r"query=[^&]*\s.*?(?=&\w+=|\Z)|[^&]+", re.DOTALL)


@dataclass(frozen=True)
class Database:
    """A table or a query in a database. Its `str` and `repr` hold no password."""

    engine: str
    address: str
    """A file's path, or a server's `user@host:port/database`."""
    table: str | None = None
    schema: str | None = None
    query: str | None = field(default=None, repr=False)
    replace: bool = False
    settings: Mapping[str, str] = field(default_factory=dict, repr=False)
    """For the server's driver, the password among them."""

    @property
    def file(self) -> Path | None:
        return None if self.engine == POSTGRESQL else Path(self.address).expanduser()

    @property
    def container(self) -> str:
        """What tells this table from another of its name."""
        return self.schema or Path(self.address.rpartition("@")[2]).stem

    def __str__(self) -> str:
        place = f"{self.engine} database {self.address}".strip()
        if self.table:
            return f'table "{".".join(filter(None, (self.schema, self.table)))}" of {place}'
        return f"the query on {place}" if self.query else place


def hide_passwords(text: str) -> str:
    """Blank the password of any URL in `text`, also one that went through `Path`.

    >>> hide_passwords("postgresql:/ann:p@ss@host/crm?table=t&password=other")
    'postgresql:/ann:***@host/crm?table=t&password=***'
    """
    return re.sub(_SECRET, r"\1***", re.sub(rf"(\w\w:[/\\]+){_LOGIN}", r"\1\2:***@", text))


def is_url(place: object) -> bool:
    return isinstance(place, str) and _SCHEME.match(place) is not None


def as_database(place: object) -> Database | None:
    """The database that `place` names, or None if it is no URL.

    >>> print(as_database("postgresql://ann:secret@host/crm?table=sales.people"))
    table "sales.people" of PostgreSQL database ann@host/crm
    """
    if not isinstance(place, str | os.PathLike):
        return None
    text = os.fspath(place)
    if scheme := _SCHEME.match(text):
        if engine := _ENGINES.get(scheme[1].lower()):
            return _parse(engine, text[scheme.end() :])
        raise TableError(f"A URL that begins with {scheme[0]} is not supported. Give a file, {_EXAMPLES}.")
    if _FOLDED.match(text):
        raise TableError(
            f"{hide_passwords(text)} is neither a file nor a whole URL. Only tables can be in a database; "
            f"give one as a string such as {_EXAMPLES}."
        )
    return None


def _parse(engine: str, rest: str) -> Database:
    settings: dict[str, str] = {}
    if engine == POSTGRESQL and (login := re.match(_LOGIN, rest, re.DOTALL)):
        settings["password"] = unquote(login[2])
        rest = f"{login[1].replace('@', '%40')}@{rest[login.end() :]}"
    address, _, tail = rest.partition("?")
    for setting in _SETTING.findall(tail):
        key, equals, value = setting.partition("=")
        if key in settings or not (equals or key == "replace"):
            raise TableError(
                f"A setting of the {engine} URL is repeated or has no value. "
                "Write them as in ?table=people&replace=true, and an & within a value as %26."
            )
        if key == "query":
            settings[key] = value if re.search(r"\s", value) else unquote_plus(value)
        else:
            settings[key] = unquote(value) if equals else "true"
    table, schema, query, replace = (settings.pop(key, None) for key in _OURS)
    if engine != POSTGRESQL:
        address = unquote(address.removeprefix("/"))
        for key in settings:
            raise TableError(f'The {engine} URL has an unknown setting "{key}". {suggest(key, _OURS)}')
        if address in ("", ":memory:"):
            raise TableError(f"The {engine} URL names no file. Write {engine.lower()}:///FILE?table=NAME.")
    if table and query:
        raise TableError(f"The {engine} URL has both a table and a query. Keep one.")
    if replace not in (None, "true", "false"):
        raise TableError(f"In the {engine} URL, write replace=true or replace=false.")
    if table and schema is None and engine != SQLITE and "." in table.strip("."):
        schema, table = table.split(".", 1)
    query = query and query.strip().rstrip(";")
    return Database(engine, address, table, schema, query, replace == "true", settings)
