import os
import runpy
import secrets
import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb
import psycopg
import pytest


class Place:
    """An empty database, which the tests also reach without onefold."""

    def __init__(self, base, connect):
        self.base, self.connect = base, connect

    def __call__(self, table):
        return f"{self.base}?table={table}"

    def query(self, text):
        return f"{self.base}?query={text}"

    def run(self, *statements):
        """The rows of the last statement."""
        with closing(self.connect()) as connection:
            for statement in statements:
                cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None


@pytest.fixture(scope="session")
def server():
    helper = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks" / "postgres_server.py"))
    if not (programs := helper["find_programs"]()):
        (pytest.fail if os.environ.get("ONEFOLD_NEED_POSTGRES") else pytest.skip)(
            "PostgreSQL is not installed"
        )
    with helper["postgres_server"](programs) as url:
        yield url


@pytest.fixture
def postgres(server):
    name = f"test_{secrets.token_hex(4)}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    url = server.removesuffix("postgres") + name
    return Place(url, lambda: psycopg.connect(url, autocommit=True))


@pytest.fixture
def sqlite(tmp_path):
    path = tmp_path / "my crm.sqlite"
    return Place(f"sqlite:///{path}", lambda: sqlite3.connect(path, isolation_level=None))


@pytest.fixture
def duck(tmp_path):
    path = tmp_path / "my crm.duckdb"
    return Place(f"duckdb:///{path}", lambda: duckdb.connect(path))


@pytest.fixture(params=["postgres", "sqlite", "duck"])
def db(request):
    return request.getfixturevalue(request.param)
