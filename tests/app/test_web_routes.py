"""The routes that change a collection, and the jobs behind the long ones."""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time

import httpx
import psutil
import pytest
from fastapi.testclient import TestClient

from pagekin import Collection
from pagekin.corpora.sample_site import write_site
from pagekin.web.api.examples import example_commands
from pagekin.web.app import create_app
from pagekin.web.jobs import Jobs
from support.serving import pages, served, static_site, trained


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    with trained(tmp_path_factory.mktemp("routes") / "c") as collection:
        return collection.path


@pytest.fixture
def collection(original, tmp_path):
    return Collection(shutil.copytree(original, tmp_path / "c"))


class Api:
    def __init__(self, collection):
        self.client = TestClient(create_app(collection), base_url="http://localhost")

    def __call__(self, path, body=None, status=200):
        answer = self.client.request("GET" if body is None else "POST", "/api/" + path, json=body)
        assert answer.status_code == status, answer.text
        return answer.json()

    def job(self, path, body):
        return self(f"job?wait=60&id={self(path, body, 202)['id']}")

    def until(self, state):
        deadline = time.monotonic() + 30
        while (job := self("job"))["state"] != state:
            assert time.monotonic() < deadline, job
            time.sleep(0.02)
        return job


@pytest.fixture
def api(collection):
    return Api(collection)


def test_from_nothing_to_a_classified_collection_in_a_scheme(tmp_path):
    (collection := Collection(tmp_path / "new")).add([])
    api = Api(collection)
    assert api("add?scheme=topic", pages(10, labelled=7))["labelled"] == 21
    assert api("schemes")["schemes"] == ["category", "topic"]
    assert api.job("train?scheme=topic", {})["result"]["pages"] == 21
    preview = api.job("reclassify", {"scheme": "Topic", "dry_run": True})["result"]
    assert (preview["changed"], api("runs?scheme=topic")["runs"]) == (9, [])
    run = api.job("reclassify?scheme=topic", {})["result"]
    assert [own["run"] for own in api("runs?scheme=topic")["runs"]] == [run["run"]]
    assert api("page?id=food-9&scheme=topic")["predicted"] == ["food"]
    assert api("search?scheme=topic&category=food")["total"] == 10
    assert api("classify?scheme=topic", {"text": "moon orbit"})["labels"] == ["space"]
    assert (api("health")["model"], api("categories")["categories"]) == (None, [])
    assert api("rollback?scheme=topic", {})["from_run"] == run["run"]
    assert api("page?id=food-9&scheme=topic")["predicted"] == []
    assert "only: category, topic" in api("train?scheme=other", {}, 404)["error"]


@pytest.mark.parametrize("copies", [1, 40])
def test_added_pages_are_found_and_classified_and_a_bad_one_refuses_no_other(api, copies):
    html = "<title>晚饭</title><p>熊猫 火锅 豆腐 饺子 面条</p>"
    good = [{"url": f"http://new.example/{n}", "html": html, "author": "x"} for n in range(copies)]
    added = api("add", [*good, {"text": "deep", "more": json.loads("[" * 600 + "]" * 600)}])
    assert (added["added"], [skip["place"] for skip in added["skips"]]) == (copies, [f"page {copies + 1}"])
    page = api("page?id=http://new.example/0")
    assert (page["title"], page["predicted"], page["meta"]) == ("晚饭", ["food"], {"author": "x"})
    assert api("search?q=熊猫")["total"] == api("add", good)["unchanged"] == copies
    assert "cannot name a scheme" in api("add?scheme=a+b", good, 400)["error"]


def test_removing_labelled_pages_must_be_meant(api):
    assert '"labelled": true' in api("remove", {"pages": ["food-1", "food-9"]}, 409)["error"]
    api("remove", {"pages": ["food-9"], "dryrun": True}, 400)
    assert api("remove", {"sites": ["site0.example"], "dry_run": True})["removed"] == 18
    assert api("remove", {"pages": ["food-1", "food-9"], "labelled": True})["removed"] == 2
    assert api("health")["pages"] == 34


def test_categories_are_described_renamed_and_removed(api):
    listed = api("categories", {"names": ["food"], "about": "cooking"})["categories"]
    assert (listed[0]["about"], listed[0]["labelled"], listed[0]["predicted"]) == ("cooking", 8, 4)
    assert api("categories/rename", {"old": "sport", "new": "games"})["labelled"] == 8
    assert '"labelled": true' in api("categories/remove", {"names": ["games"]}, 409)["error"]
    batch = api("categories/remove", {"names": ["games"], "labelled": True})["batch"]
    assert api("page?id=sport/football-1")["labels"] == []
    api("undo", {"batch": batch})
    assert api("page?id=sport/football-1")["labels"] == ["games/football"]


def test_a_rule_labels_later_pages_until_it_is_removed(api):
    rule = api("rules", {"url_prefix": "new.example/", "labels": ["new"]})["batch"]
    api("add", {"url": "http://new.example/1", "text": "one"})
    assert api("rules")["rules"][0]["pages"] == 1
    api("rules/remove", {"rule": rule})
    api("add", {"url": "http://new.example/2", "text": "two"})
    assert [api(f"page?id=http://new.example/{n}")["labels"] for n in (1, 2)] == [["new"], []]


def test_review_and_the_audit(api):
    assert len(api("review?limit=2")["to_label"]) == 2
    assert api("audit") == {"audit": None}
    for page in api("audit", {"size": 4, "seed": 1})["pages"]:
        api("label", {"pages": [page["id"]], "labels": [page["id"].partition("-")[0]]})
    assert api("audit")["audit"]["accuracy"] == 1


def test_no_body_reads_a_file_or_fetches_a_url(api, tmp_path):
    (file := tmp_path / "page.txt").write_text("熊猫", "utf-8")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        for body in (str(file), [str(file)], [f"http://{address}/"]):
            api("add", body, 400)
        assert api("add", [{"path": str(file)}, {"url": f"http://{address}/"}])["added"] == 0
        assert (
            api("add", {"id": str(file), "html": f'<iframe src="http://{address}/"></iframe>x'})["added"] == 1
        )
        api("train", {"encoder": str(tmp_path)}, 400)
        api("reclassify", {"scheduler": f"tcp://{address}"}, 400)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert api("search?q=熊猫")["total"] == 0


def test_a_job_says_what_it_waits_for_and_can_be_stopped(api, collection):
    with collection.store.model_lock("rollback"):
        first = api("train", {}, 202)
        waiting = api.until("waiting")
        assert waiting["waiting_for"] == "rollback" and str(os.getpid()) in waiting["held_by"]
        assert first["id"] in api("train", {}, 503)["error"]
        api("job/stop", {"id": first["id"]})
        assert not api.until("stopped")["running"]
        second = api("train", {}, 202)
        api.until("waiting")
    assert api(f"job?wait=60&id={second['id']}")["result"]["model"] == 2
    assert [job["state"] for job in api("jobs")["jobs"]] == ["done", "stopped"]
    api("job?id=unknown", status=404)


def test_a_failed_job_gives_its_error(api):
    job = api.job("train", {"method": "guessing"})
    assert job["state"] == "failed" and "guessing" in job["error"]


def test_a_stopped_training_changes_no_model(collection):
    stopped = threading.Event()
    job = Jobs().start("train", collection, lambda own, _: stopped.wait() and own.train())
    job.stop()
    stopped.set()
    job.wait()
    assert (job.state, collection.health().model, collection.train().model) == ("stopped", 1, 2)


def test_a_stopped_crawl_resumes(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    write_site(tmp_path / "site")
    collection, jobs = Collection(tmp_path / "c"), Jobs()
    with static_site(tmp_path / "site") as url:
        job = jobs.start("crawl", collection, lambda own, _: own.crawl(url, delay=0.05, jobs=1))
        while job.running and not job.done:
            job.wait(0.01)
        job.stop()
        job.wait()
        assert job.state == "stopped" and collection.health().pages < 100
        job = jobs.start("crawl", collection, lambda own, _: own.crawl(delay=0.001, jobs=1))
        job.wait()
    assert job.state == "done" and collection.health().pages > 100


def test_an_exported_model_is_served_without_its_collection(api, collection, tmp_path):
    asked = [{"id": 1, "text": "火锅 豆腐"}, {"html": "<p>moon orbit"}]
    expected = api("classify", asked)
    collection.export_model(tmp_path / "model")
    shutil.rmtree(collection.path)
    command = [sys.executable, "-m", "pagekin", "serve", tmp_path / "model", "--port", "0", "--json"]
    with subprocess.Popen([*command, "--allow-host", "kin.example"], stdout=subprocess.PIPE) as server:
        try:
            said = json.loads(server.stdout.readline())
            with httpx.Client(base_url=said["url"], trust_env=False, timeout=60) as client:
                assert [client.get(path).status_code for path in ("", "api/info")] == [401, 401]
                client.headers["authorization"] = f"Bearer {said['read_token']}"
                assert client.post("api/classify", json=asked).json() == expected
                assert client.get("").json()["categories"] == ["food", "space", "sport/football"]
                assert client.post("api/classify?scheme=kind", json=asked).status_code == 400
                assert client.post("api/classify", json={"url": said["url"]}).status_code == 400
                for path in ("api/search", "review", "unlock", "static/app.js"):
                    assert "exported model" in client.get(path).json()["error"]
        finally:
            server.terminate()


def test_adding_goes_on_after_its_process_dies(api):
    before = set(psutil.Process().children())
    api("add", pages(10, start=100))
    for child in set(psutil.Process().children()) - before:
        if "popen_loky" in " ".join(child.cmdline()):
            child.kill()
    assert "again" in api("add", pages(10, start=200), 500)["error"]
    assert api("add", pages(10, start=200))["added"] == 30


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_every_example_runs_and_leaves_the_pages_and_labels_as_they_were(collection):
    before = [(page.id, page.labels) for page in collection.changes()]
    with served(collection) as server, httpx.Client(base_url=server.url, trust_env=False) as client:
        commands = example_commands(client.get("openapi.json").json(), server.url.rstrip("/"), collection)
        for route, command in commands.items():
            done = subprocess.run(
                f"{command} -s --noproxy '*' --fail-with-body", shell=True, capture_output=True
            )
            assert done.returncode == 0 and json.loads(done.stdout.splitlines()[0]), (route, done.stdout)
            assert client.get("api/job?wait=60", timeout=90).json()["state"] == "done", route
    assert (
        len(commands) > 25
        and [(page.id, page.labels) for page in collection.changes() if not page.deleted] == before
    )
    assert not collection.rules() and len(collection.categories()) == 3
