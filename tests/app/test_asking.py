"""A language model's labels teach the model, and are never taken for the truth. The server is a mock."""

import json
import subprocess
import sys
import threading
import time

import pytest

from pagekin import Collection, PagekinError
from support.sites import Reply, _Handler, serve  # noqa: F401
from support.topics import pagekin, pagekin_json, topic_pages

KEY = "sk-never-shown"


def completion(content):
    return Reply(json.dumps({"choices": [{"message": {"content": content}}]}))


def right(page):
    return completion(json.dumps({"category": max("abc", key=lambda topic: page["text"].count(f" {topic}"))}))


@pytest.fixture
def server(serve, monkeypatch):  # noqa: F811
    """Its `answer` is a function of the page that was sent."""
    monkeypatch.setattr(_Handler, "do_POST", _Handler.do_GET, raising=False)
    monkeypatch.setattr("pagekin.labels.chat.FIRST_PAUSE", 0.001)
    monkeypatch.setenv("PAGEKIN_API_KEY", KEY)

    def route(request):
        site.bodies.append(body := json.loads(request.rfile.read(int(request.headers["Content-Length"]))))
        return site.answer(json.loads(body["messages"][-1]["content"]))

    site = serve({"/v1/chat/completions": route})
    site.bodies, site.answer, site.endpoint = [], right, site.url + "/v1"
    return site


@pytest.fixture
def collection(tmp_path):
    """The names occur in no page, so only answers can teach them."""
    with Collection(tmp_path / "c") as made:
        made.add(topic_pages({"a": 50, "b": 50, "c": 50}, noise=0.2), ignore_labels=True)
        made.categories({"A": "the first letter", "B": None, "C": None})
        yield made


def test_answers_teach_a_model_and_count_as_no_truth(collection, server, tmp_path):
    result = collection.ask(server.endpoint, "m", pages=45)
    assert (result.asked, result.labelled, result.failed, len(server.bodies)) == (45, 45, 0, 45)
    assert "the first letter" in server.bodies[0]["messages"][0]["content"]
    assert {headers["Authorization"] for _, headers, _ in server.requests} == {f"Bearer {KEY}"}
    assert collection.evaluate(topic_pages({"a": 10, "b": 10, "c": 10}, seed=1, prefix="t")).accuracy > 0.9
    collection.audit(150)
    info, found = collection.info(), collection.search(sources="model")
    assert (info.labelled, info.model_labelled, info.audit.labelled, info.model.held_out_accuracy) == (
        0,
        45,
        0,
        None,
    )
    assert (found.total, found.hits[0].given, found.hits[0].by_model) == (45, False, True)

    collection.export(path := tmp_path / "all.jsonl")
    with pytest.raises(PagekinError, match="label"):
        collection.evaluate(path)
    copy = Collection(tmp_path / "copy")
    copy.add({"id": found.hits[0].id, "text": "x", "labels": ["mine"]})
    copy.add(path, replace=True)
    assert (copy.info().model_labelled, copy.info().categories) == (44, {"mine": 1})
    assert collection.undo().pages == 45 and not collection.info().model_labelled
    collection.close()
    assert not [
        path for path in collection.path.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()
    ]


def test_any_other_label_replaces_a_models_and_none_is_replaced_by_one(collection, server):
    def label_first(page):
        collection.label("B", query=f'"{page["text"]}"')
        return right(page)

    collection.ask(server.endpoint, "m", pages=3)
    for hit in collection.search(sources="model").hits:
        collection.label_from({"id": hit.id, "labels": hit.labels})
    server.answer = label_first
    assert collection.ask(server.endpoint, "m", pages=3).labelled == 0
    assert (collection.info().labelled, collection.info().model_labelled) == (6, 0)


@pytest.mark.parametrize(
    ("content", "labels"),
    [
        (" b.\n", ("B",)),
        ('```json\n{"category": "C"}\n```', ("C",)),
        ("<think>A or B?</think>A", ("A",)),
        ("None", ()),
        ("D", None),
        ("It is not A", None),
        ('{"category": ["A"]}', None),
        (None, None),
    ],
)
def test_only_a_category_or_none_is_an_answer(collection, server, content, labels):
    server.answer = lambda page: completion(content)
    result = collection.ask(server.endpoint, "m", pages=1)
    assert [page.labels for page in collection.changes() if page.label_origin] == (
        [] if labels is None else [labels]
    )
    assert result.failed == (labels is None) and len(collection.categories()) == 3


def test_passing_troubles_are_tried_again_and_refused_options_are_dropped(collection, server):
    troubles = [Reply(status=429, headers={"Retry-After": "0"}), Reply(status=400), "slow"]

    def answer(page):
        trouble = troubles.pop(0) if troubles else None
        time.sleep(1.5 * (trouble == "slow"))
        return trouble if isinstance(trouble, Reply) else right(page)

    server.answer = answer
    assert collection.ask(server.endpoint, "m", pages=2, jobs=1, timeout=1).labelled == 2
    assert ["response_format" in body for body in server.bodies] == [True, True, False, False, False]


@pytest.mark.parametrize(
    "reply", [Reply(f"bad key {KEY}", 401), Reply(status=302, headers={"Location": "/other"})]
)
def test_a_refusal_stops_the_run_and_keeps_its_answers(collection, server, reply):
    server.answer = lambda page: right(page) if len(server.bodies) < 4 else reply
    done = pagekin(
        "ask", collection.path, "--endpoint", server.endpoint, "--model", "m", "--jobs", 1, status=1
    )
    assert "3 labelled, 1 failed" in done.stdout and KEY not in done.stderr and "/other" not in server.paths


def test_a_kill_loses_no_answer(collection, server):
    sixth = threading.Event()
    server.answer = lambda page: right(page) if len(server.bodies) < 6 else sixth.set() or time.sleep(1)
    options = ["--endpoint", server.endpoint, "--model", "m", "--jobs", "1"]
    with subprocess.Popen([sys.executable, "-m", "pagekin", "ask", collection.path, *options]) as process:
        sixth.wait(60)
        process.kill()
    assert collection.info().model_labelled == 5


def test_a_dry_run_sends_and_stores_nothing(collection, server):
    cursor = collection.cursor
    (result,) = pagekin_json(
        "ask", collection.path, "--endpoint", server.endpoint, "--model", "m", "--pages", 9, "--dry-run"
    )
    assert (
        result["asked"] == 9
        and result["characters"] > 900
        and "first letter" in result["prompt"][0]["content"]
    )
    assert (server.requests, collection.cursor) == ([], cursor)
