"""Every request here goes to an app in this process; no socket is opened."""

import pytest
from fastapi.testclient import TestClient

from onefold import SpecError
from onefold.web.guards import Access
from onefold.web.server import make_app

TOKEN = "a-token-for-these-tests"


def client(**access):
    app = make_app("test", "", Access(**access))

    @app.post("/echo")
    def echo(body: list[int]) -> list[int]:
        return body

    return TestClient(app, base_url="http://localhost:8000")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "127.0.0.1:8000", "Origin": "http://127.0.0.1:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Host": "other.example"}, 400),
        ({"Host": "localhost.other.example"}, 400),
        ({"Host": "192.0.2.1"}, 400),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://localhost:9000"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_host_and_origin(headers, status):
    assert client().post("/echo", json=[1], headers=headers).status_code == status


@pytest.mark.parametrize(
    ("host", "token", "status"),
    [
        ("192.0.2.1", TOKEN, 200),
        ("mine.example", TOKEN, 200),
        ("other.example", TOKEN, 400),
        ("mine.example", "wrong", 401),
        ("localhost", "", 401),
    ],
)
def test_a_server_for_other_machines(host, token, status):
    server = client(host="0.0.0.0", token=TOKEN, names=("Mine.example",))
    headers = {"Host": host, "Authorization": f"Bearer {token}"}
    assert server.post("/echo", json=[1], headers=headers).status_code == status


@pytest.mark.parametrize("access", [{"host": "0.0.0.0"}, {"host": ""}, {"token": ""}, {"token": "short"}])
def test_a_missing_or_weak_token_is_refused(access):
    with pytest.raises(SpecError, match="token"):
        Access(**access)


def test_body_size_whether_stated_or_not():
    server = client(body_limit=20)
    assert server.post("/echo", json=[1] * 20).status_code == 413
    chunked = server.post(
        "/echo", content=iter([b"[", b"1," * 20, b"1]"]), headers={"Content-Type": "application/json"}
    )
    assert chunked.status_code == 413
    assert "20 bytes" in chunked.json()["detail"]
