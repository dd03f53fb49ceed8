import json
import os
import socket
import subprocess
import sys

import httpx

from pagekin.corpora.sample_site import articles
from pagekin.demo import demonstration

DEMO = [sys.executable, "-m", "pagekin", "demo"]


def test_articles_are_stored_without_the_sidebar_and_footer():
    with demonstration() as (collection, shown):
        root = shown.examples[0].id.partition("articles/")[0]
        for article in articles():
            page = collection.page(root + article.path)
            assert page.title == article.title
            assert page.text.splitlines()[-len(article.paragraphs) :] == list(article.paragraphs)
            assert set(page.text.splitlines()) <= {article.title, str(article.date), *article.paragraphs}
            assert bool(page.labels) != (page.confidence is not None)
        assert not any(collection.page(example.id).labels for example in shown.examples)


def test_it_says_what_the_site_is():
    printed = subprocess.check_output(
        [*DEMO, "--no-serve"], encoding="utf-8", env=os.environ | {"PYTHONUTF8": "1"}
    )
    assert "model-written and model-labelled" in printed and "neighbour" in printed


def test_it_ends_in_the_app_past_any_proxy_and_leaves_nothing(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        env = os.environ | {"http_proxy": proxy, "no_proxy": "", "TMPDIR": str(tmp_path)}
        command = [*DEMO, "--json", "--port", "0"]
        with subprocess.Popen(command, cwd=tmp_path, env=env, stdout=subprocess.PIPE) as process:
            try:
                shown, server = json.loads(process.stdout.readline()), json.loads(process.stdout.readline())
                found = httpx.get(server["url"] + "api/search", trust_env=False, timeout=60).json()
            finally:
                process.terminate()
    assert found["total"] == shown["crawled"] > len(articles())
    assert process.returncode == 0 and not list(tmp_path.iterdir())
