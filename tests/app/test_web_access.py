"""Tokens, other sites and read-only serving."""

import shutil
from contextlib import contextmanager

import httpx
import pytest
from fastapi.testclient import TestClient
from typer.testing import CliRunner

from pagekin import Collection
from pagekin.cli.main import build_app
from pagekin.core.errors import NotFoundError, PagekinError, UsageError
from pagekin.indexer.catalog.pages import Retired
from pagekin.web.access import Access
from pagekin.web.app import create_app
from pagekin.web.server import Server
from support.serving import served, trained

WRITE, READ, SITE = "a-token-for-the-writers", "a-token-for-the-readers", "https://site.example"
LABELLING = {"pages": ["food-9"], "labels": ["other"]}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    with trained(tmp_path_factory.mktemp("access") / "c") as collection:
        return collection.path


@pytest.fixture
def collection(original, tmp_path):
    return Collection(shutil.copytree(original, tmp_path / "private-name"))


def client_of(collection, **access):
    return TestClient(create_app(collection, Access(**access)), base_url="http://localhost:8000")


@contextmanager
def connected(collection, **options):
    with (
        served(collection, **options) as server,
        httpx.Client(base_url=server.url, trust_env=False, timeout=60) as own,
    ):
        yield server, own


def bearer(token):
    return {"authorization": f"Bearer {token}"}


def api_routes(client):
    return [(method, path) for path, methods in client.app.openapi()["paths"].items() for method in methods]


def files_of(folder):
    return {
        path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes())
        for path in [folder, *folder.rglob("*")]
    }


def test_each_route_needs_its_token(collection):
    client = client_of(collection, token=WRITE, read_token=READ)
    for method, path in [*api_routes(client), ("get", "/openapi.json")]:
        reads = method == "get" or path == "/api/classify"
        assert client.request(method, path).status_code == 401, path
        assert (client.request(method, path, headers=bearer(READ)).status_code != 401) == reads, path
        assert client.request(method, path, headers=bearer(WRITE)).status_code != 401, path
    for path in ("/", "/search?q=rocket&done=1", "/page?id=food-1", "/review", "/model", "/unlock?done=1"):
        assert not [
            word for word in ("food", "private-name") if word in client.get(path).text.replace("food-1", "")
        ]
    assert client.get("/static/app.css").is_success


@pytest.mark.parametrize(
    ("options", "statuses"),
    [
        ({}, (200, 200)),
        ({"token": WRITE}, (200, 401)),
        ({"host": "0.0.0.0"}, (401, 401)),
        ({"read_token": READ}, (401, 401)),
        ({"allowed_hosts": ["kin.example"]}, (401, 401)),
        ({"allowed_hosts": ["kin.example"], "cors": [SITE]}, (401, 401)),
        ({"allowed_hosts": ["kin.example"], "public": True}, (200, 401)),
    ],
)
def test_what_goes_without_a_token(collection, options, statuses):
    with connected(collection, **options) as (server, client):
        assert (
            client.get("api/search").status_code,
            client.post("api/label", json=LABELLING).status_code,
        ) == statuses
        assert (bool(server.read_token), bool(server.token)) == tuple(status == 401 for status in statuses)


@pytest.mark.parametrize(
    "options",
    [
        {"token": WRITE, "read_token": WRITE},
        {"read_token": READ, "public": True},
        {"read_token": "short"},
        *(
            {"cors": [origin]}
            for origin in ("*", "null", "site.example", SITE + "/blog", "https://*.example")
        ),
    ],
)
def test_settings_that_would_mislead_are_refused(collection, options):
    with pytest.raises(UsageError):
        Server(collection, port=0, **options)


def test_two_servers_on_one_host_are_unlocked_apart(collection):
    with (
        served(collection, token=WRITE) as one,
        served(collection, token=READ) as other,
        httpx.Client(trust_env=False) as browser,
    ):
        for server in (one, other):
            browser.post(server.url + "unlock", data={"token": server.token})
        assert all(browser.post(own.url + "api/label", json=LABELLING).is_success for own in (one, other))


def test_any_text_may_be_entered_as_a_token(collection):
    assert client_of(collection).post("/unlock", data={"token": "令牌"}).is_success
    assert client_of(collection, token=WRITE).post("/unlock", data={"token": "令牌"}).status_code == 401


def test_a_large_pasted_page_is_classified(collection):
    answer = client_of(collection).post("/classify", data={"content": "<p>" + "火锅豆腐饺子面条。" * 32_000})
    assert answer.is_success and "food" in answer.text


def test_cors_opens_search_and_completions_and_nothing_else(collection):
    client = client_of(collection, origins=frozenset([SITE]))
    foreign = {"origin": SITE, "sec-fetch-site": "cross-site"}
    for method, path in [*api_routes(client), ("get", "/search"), ("options", "/api/label")]:
        answer = client.request(method, path + "?q=roc", headers=foreign)
        expected = (200, SITE) if path in ("/api/search", "/api/complete") else (403, None)
        assert (answer.status_code, answer.headers.get("access-control-allow-origin")) == expected, path
        assert "access-control-allow-credentials" not in answer.headers
    assert client.get("/api/search", headers={"origin": SITE + ".other.example"}).status_code == 403


def test_an_origin_is_no_token(collection):
    options = {"read_token": READ, "cors": ["HTTPS://Site.example:443/"]}
    with connected(collection, **options) as (_, client):
        assert client.options("api/search", headers={"origin": SITE}).status_code == 204
        refused = client.get("api/search", headers={"origin": SITE})
        assert (refused.status_code, refused.headers["access-control-allow-origin"]) == (401, SITE)
        assert client.get("api/search", headers={"origin": SITE} | bearer(READ)).is_success
    with connected(collection, public_search=True, **options) as (_, client):
        paths = ("api/search", "api/complete?q=r", "api/page?id=food-1", "api/changes")
        assert [client.get(path).status_code for path in paths] == [200, 200, 401, 401]


def test_read_only_writes_nothing_even_where_a_reader_would(collection):
    with collection:  # a labelled page has gone, and the index has yet to hear of it
        collection.store.remove_pages([collection.page_keys("food-1")["food-1"]], Retired.GONE)
    before = files_of(collection.path)
    with connected(Collection(collection.path, read_only=True)) as (_, client):
        for path, methods in client.get("openapi.json").json()["paths"].items():
            if "get" in methods:
                assert client.get(
                    path, params={"q": "roc"} if "job" in path else {"q": "roc", "id": "food-2"}
                ).is_success, path
            if "post" in methods:
                assert client.post(path, json={"text": "moon"}).status_code == (
                    200 if path == "/api/classify" else 403
                )
        for path in ("", "search", "review", "page?id=food-9", "model"):
            assert client.get(path, follow_redirects=True).is_success, path
        assert client.get("api/search").json()["total"] == 35
    assert files_of(collection.path) == before


def test_read_only_sees_what_others_write_and_refuses_every_change(collection):
    collection.close()
    reader = Collection(collection.path, read_only=True)
    assert reader.search("熊猫").total == 0
    collection.add({"text": "熊猫"})
    assert reader.search("熊猫").total == 1
    collection.close()
    for change in (
        reader.train,
        lambda: reader.add({"text": "a"}),
        lambda: reader.label("a", pages="food-1"),
    ):
        with pytest.raises(PagekinError, match="read-only"):
            change()


def test_serve_starts_a_collection_only_where_that_is_meant(tmp_path, monkeypatch):
    monkeypatch.setattr(Server, "run", lambda server: server._socket.close())
    (tmp_path / "empty").mkdir()

    def serve(name, *options):
        return CliRunner().invoke(build_app(), ["serve", str(tmp_path / name), "--port", "0", *options])

    assert isinstance(serve("mistyped").exception, NotFoundError)
    assert isinstance(serve("empty", "--read-only").exception, NotFoundError)
    assert serve("empty").exit_code == serve("new", "--create").exit_code == 0
    assert sorted(path.parent.name for path in tmp_path.glob("*/catalog.sqlite")) == ["empty", "new"]
