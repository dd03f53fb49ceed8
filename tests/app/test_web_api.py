import json
import shutil
import socket
import subprocess
import sys

import pytest
from fastapi.testclient import TestClient

from pagekin import Collection
from pagekin.core.errors import NotFoundError, PagekinError, UsageError
from pagekin.web.access import Access
from pagekin.web.app import create_app
from pagekin.web.guard import BODY_BYTES
from pagekin.web.server import Server
from support.serving import pages, trained, unlabelled

LABELLING = {"pages": ["food-9"], "labels": ["other"]}
TOKEN = "a-token-of-enough-length"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    with trained(tmp_path_factory.mktemp("web") / "c") as collection:
        return collection.store.path


@pytest.fixture
def collection(original, tmp_path):
    return Collection(shutil.copytree(original, tmp_path / "c"))


def client_of(collection, access=None):
    return TestClient(create_app(collection, access), base_url="http://localhost:8000")


@pytest.fixture
def client(collection):
    return client_of(collection)


def test_search_answers_as_the_command_does(client, collection):
    command = ["search", collection.store.path, "火锅 OR rocket", "--category", "food", "--json"]
    printed = subprocess.check_output([sys.executable, "-m", "pagekin", *command])
    answer = client.get("/api/search", params={"q": "火锅 OR rocket", "category": "food"}).json()
    assert answer == json.loads(printed)
    assert answer["total"] == answer["facets"]["category"]["food"] > 0
    assert client.get("/api/search?q=&category=").json()["total"] == 36


def test_highlights_count_code_points(client, collection):
    collection.add({"text": "😀𠮷 熊猫 展览"})
    (hit,) = client.get("/api/search", params={"q": "熊猫"}).json()["hits"]
    assert [hit["snippet"][start:end] for start, end in hit["highlights"]] == ["熊猫"]


def test_classifies_one_or_many(client):
    one = client.post("/api/classify?explain=true", json={"html": "<p>rocket orbit moon</p>"}).json()
    assert one["labels"] == ["space"] and one["explanation"]["neighbours"]
    many = client.post("/api/classify", json=[{"id": 7, "text": "火锅 豆腐"}, {"id": "b", "text": ""}]).json()
    assert [(answer["id"], answer["labels"]) for answer in many] == [("7", ["food"]), ("b", [])]


def test_reads_no_file_and_fetches_no_url(client, tmp_path):
    (file := tmp_path / "page.txt").write_text("火锅 豆腐 饺子", "utf-8")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        for body in (str(file), [str(file)], url, [url], {"url": url}, {"path": str(file)}):
            assert client.post("/api/classify", json=body).status_code == 400
        for body in ({"text": str(file)}, {"url": url, "text": url}):
            assert client.post("/api/classify", json=body).json()["labels"] != ["food"]
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_script_labels_and_undoes(client):
    batch = client.post("/api/label", json=LABELLING).json()["batch"]
    assert client.get("/api/page?id=food-9").json()["labels"] == ["other"]
    client.post("/api/undo", json={"batch": batch})
    page = client.get("/api/page?id=food-9").json()
    assert (page["labels"], page["predicted"]) == ([], ["food"])


def test_new_pages_models_and_runs_show_without_a_restart(tmp_path):
    client, other = client_of(unlabelled(tmp_path / "c", 2)), Collection(tmp_path / "c")
    assert client.get("/api/health").json() == {"status": "ok", "pages": 6, "model": None}
    assert "pagekin train" in client.post("/api/classify", json={"text": "moon"}).json()["error"]
    other.add(pages(6, labelled=99, start=2))
    other.train()
    other.reclassify()
    assert client.post("/api/classify", json={"text": "moon orbit"}).json()["labels"] == ["space"]
    assert client.get("/api/search").json()["facets"]["source"] == {"given": 18, "predicted": 6}
    assert client.get("/api/info").json()["pages"] == 24


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("/api/search?limit=101", None, 400),
        ("/api/search?offset=-1", None, 400),
        ("/api/search?source=rumour", None, 400),
        ("/api/search?q=" + "a" * 2000, None, 400),
        ("/api/page?id=nothing", None, 404),
        ("/api/nothing", None, 404),
        ("/api/classify", b"{", 400),
        ("/api/classify", b"\xff", 400),
        ("/api/classify", b"[" * 100_000, 400),
        ("/api/classify", json.dumps([{"text": "a"}] * 1001).encode(), 400),
        ("/api/classify?min_confidence=nan", b'{"text": "a"}', 400),
        ("/api/classify", b" " * (BODY_BYTES + 1), 413),
        ("/api/label", b'{"pages": ["food-1"]}', 400),
        ("/api/label", rb'{"pages": ["food-1"], "labels": ["\ud800"]}', 400),
        ("/api/reclassify", rb'{"query": "\ud800"}', 400),
        ("/api/undo", b'{"batch": 99999999999999999999999}', 400),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_requests_get_a_message(client, path, body, status):
    headers = {"content-type": "application/json"}
    answer = client.request("POST" if body else "GET", path, content=body, headers=headers)
    assert answer.status_code == status and answer.json()["error"]


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "other.example:8000"},
        {"host": "localhost.other.example"},
        {"origin": "http://other.example"},
        {"origin": "http://localhost:9000"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},  # such as another port of localhost
    ],
)
def test_other_sites_neither_read_nor_write(client, collection, headers):
    assert client.get("/api/search", headers=headers).status_code in (400, 403)
    assert client.post("/api/label", json=LABELLING, headers=headers).status_code in (400, 403)
    assert collection.page("food-9").labels == ()


@pytest.mark.parametrize("path", ["/search", "/api/search", "/static/app.js", "/nowhere"])
def test_no_answer_may_be_framed_or_run_other_sites_scripts(client, path):
    headers = client.get(path).headers
    policy = set(headers["content-security-policy"].split("; "))
    assert {"default-src 'self'", "frame-ancestors 'none'", "form-action 'self'"} <= policy
    assert headers["x-content-type-options"] == "nosniff"


def test_a_refusal_shows_nothing_of_the_collection(client, collection):
    batch = collection.label("private", pages="food-9").batch
    assert "private" in client.get(f"/search?q=none&done={batch}").text
    assert "private" not in client.get(f"/search?q=none&done={batch}", headers={"host": "other.example"}).text


def test_a_link_from_another_site_opens(client):
    headers = {"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}
    assert client.get("/", headers=headers).status_code == 200


def test_with_a_token_only_writing_needs_it(collection):
    client = client_of(collection, Access(token=TOKEN))
    assert client.post("/api/classify", json={"text": "moon"}).status_code == 200
    for path in ("/api/label", "/api/undo", "/label", "/undo", "/model", "/suggest", "/suggest/name"):
        assert client.post(path, headers={"authorization": "Bearer wrong"}).status_code == 401
    assert client.post("/api/label", json=LABELLING, headers={"authorization": f"Bearer {TOKEN}"}).is_success
    assert client.post("/unlock", data={"token": "错"}).status_code == 401
    client.post("/unlock", data={"token": TOKEN})
    assert client.post("/api/label", json=LABELLING).is_success


def test_a_server_that_cannot_start_says_why(collection, tmp_path):
    with pytest.raises(NotFoundError, match="not a collection"):
        Server(Collection(tmp_path / "nothing"), port=0)
    with pytest.raises(UsageError, match="PAGEKIN_TOKEN"):
        Server(collection, port=0, token="short")
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(PagekinError, match="--port"):
        Server(collection, port=taken.getsockname()[1])
