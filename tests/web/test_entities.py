import re
import sqlite3
import subprocess
import sys
from contextlib import closing

import httpx2
import pytest
from fastapi.testclient import TestClient

from onefold import Store
from onefold.web.entities import store_app
from onefold.web.guards import Access

BOB = {"id": 3, "name": "Bob Ashgrove", "born": "3 Sep 1961"}


@pytest.fixture
def store(tmp_path):
    rows = [
        {"id": 1, "name": "Robert Ashgrove", "born": "1961-09-03"},
        {"id": 2, "name": "Greta Lind", "born": "1975-06-14"},
    ]
    with Store(tmp_path / "s.db", wait=0) as store:
        store.add(rows, id="id", source="crm")
        yield store


@pytest.fixture
def client(store):
    return TestClient(store_app(store), base_url="http://127.0.0.1")


def test_match_add_and_fetch(client, store):
    assert client.post("/match", json=BOB).json()["entity_id"] == 1
    assert [one["entity_id"] for one in client.post("/match", json=[{"name": "Cy Dahl"}, BOB]).json()] == [
        None,
        1,
    ]
    assert len(store) == 2
    added = client.post("/rows?source=crm", json=[BOB]).json()
    assert (added["change"]["added"], added["rows"][0]["entity_id"]) == (1, 1)
    entity = client.get("/entities/1").json()
    assert [member["key"] for member in entity["members"]] == ["1", "3"]
    assert entity["golden"]["name"].endswith("Ashgrove")
    assert client.get("/openapi.json").status_code == 200


def test_mistakes_get_their_status(client):
    assert [client.get(f"/entities/{n}").status_code for n in (9, 10**30, "x")] == [404, 404, 422]
    for path, body in (
        ("/match", {"nmae": "Bo"}),
        ("/match", {}),
        ("/rows", []),
        ("/rows?source=crm", {"name": "Bo"}),
    ):
        assert client.post(path, json=body).status_code == 422


def test_a_busy_store_still_answers_but_takes_no_rows(client, store):
    with closing(sqlite3.connect(store.path)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        assert client.post("/rows", json=BOB).status_code == 503
        assert client.post("/match", json=BOB).status_code == 200


def test_the_guards_stand_before_every_route(store):
    client = TestClient(store_app(store, Access(token="t" * 16)), base_url="http://127.0.0.1")
    assert {client.post("/rows", json=BOB).status_code, client.get("/entities/1").status_code} == {401}
    assert len(store) == 2


def test_serve_tells_a_store_from_an_index(store):
    arguments = [sys.executable, "-m", "onefold", "serve", store.path, "--port", "0"]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://[\d.:]+", server.stderr.readline())[0]
            assert httpx2.post(f"{url}/match", json=BOB, trust_env=False, timeout=30).json()["entity_id"] == 1
        finally:
            server.kill()
