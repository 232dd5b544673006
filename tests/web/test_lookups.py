import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

import httpx2
import polars as pl
import pytest
from fastapi.testclient import TestClient

from onefold import Index
from onefold.web.guards import Access
from onefold.web.lookups import lookup_app

ROW = {"name": "Beoing Co", "zip": 98004}


@pytest.fixture(scope="module")
def index():
    names = ["Boeing Company", "Bon Corporation", "Companions"]
    return Index.build(pl.DataFrame({"name": names, "zip": [98004, 98014, 98024], "share": float("nan")}))


@pytest.fixture
def client(index):
    return TestClient(lookup_app(index), base_url="http://localhost")


def test_one_row_and_a_batch(client, index):
    (match,) = index.lookup(ROW)
    expected = {"matches": [asdict(match) | {"row": match.row | {"share": None}}]}
    assert client.post("/lookup", json=ROW).json() == expected
    assert client.post("/lookup", json=[ROW, {"name": "Airbus"}]).json() == [expected, {"matches": []}]
    assert len(client.post("/lookup?top=2&min_confidence=0", json=ROW).json()["matches"]) == 2


@pytest.mark.parametrize(
    ("query", "body", "reason"),
    [
        ("", '{"nmae": "x", "zip": 1}', 'Did you mean "name"'),
        ("", '{"name": ', "JSON"),
        ("", '{"name": {"a": 1}}', "name"),
        ("", '{"name": "\\ud800"}', "(?i)unicode"),
        ("?top=0", "{}", "top"),
        ("?tpo=1", "{}", "tpo"),
        ("?top=1000", f"[{'{},' * 200}{{}}]", "fewer rows"),
    ],
)
def test_bad_requests_say_why(client, query, body, reason):
    reply = client.post(f"/lookup{query}", content=body, headers={"Content-Type": "application/json"})
    assert reply.status_code == 422
    assert re.search(reason, reply.json()["detail"])


def test_docs_and_health_need_no_token_and_no_internet(index):
    client = TestClient(lookup_app(index, Access(token="t" * 16)), base_url="http://localhost")
    links = re.findall(r'(?:src|href)="([^"]+)"', client.get("/").text)
    assert links
    assert all(link.startswith("/docs/") and client.get(link).status_code == 200 for link in links)
    assert "Boeing" not in client.get("/openapi.json").text
    assert client.get("/health").json() == {"status": "ok"}
    assert client.post("/lookup", json=ROW).status_code == 401


def test_the_command_serves_many_clients(index, tmp_path):
    index.save(tmp_path / "index")
    command = [sys.executable, "-m", "onefold", "serve", tmp_path / "index", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(
                found[0] for line in server.stderr if (found := re.search(r"http://127.0.0.1:\d+", line))
            )
            with httpx2.Client(base_url=url, trust_env=False) as web, ThreadPoolExecutor(16) as pool:
                replies = list(pool.map(lambda _: web.post("/lookup", json=ROW).json(), range(64)))
        finally:
            server.terminate()
    assert {reply["matches"][0]["row"]["name"] for reply in replies} == {"Boeing Company"}
