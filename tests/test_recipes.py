"""Runs the code of docs/recipes.md."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from pagekin import Collection
from pagekin.corpora.sample_site import write_site
from support.serving import served, static_site, unlabelled

RECIPES = (Path(__file__).parent.parent / "docs/recipes.md").read_text("utf-8")


def code_under(heading, language):
    return re.search(f"## {heading}\n.*?```{language}\n(.*?)```", RECIPES, re.DOTALL)[1]


def test_the_scrapy_pipeline_stores_every_page(tmp_path):
    write_site(tmp_path / "www")
    with static_site(tmp_path / "www") as url:
        code = code_under("A Scrapy pipeline", "python").replace("http://localhost:8001", url)
        (tmp_path / "spider.py").write_text(code.replace("localhost", "127.0.0.1"), "utf-8")
        command = [sys.executable, "-m", "scrapy", "runspider", "spider.py", "-s", "TELNETCONSOLE_ENABLED=0"]
        log = subprocess.run(
            [*command, "-o", "items.csv"],
            cwd=tmp_path,
            env=os.environ | {"no_proxy": "*"},
            capture_output=True,
            text=True,
        ).stderr
    assert "ERROR" not in log, log
    scraped = set(re.findall(rf"^{url}/[^,]*", (tmp_path / "items.csv").read_text("utf-8"), re.MULTILINE))
    stored = list(Collection(tmp_path / "site").changes())
    assert {page.url for page in stored} == scraped and len(scraped) > 100
    assert all(page.title and "<p>" not in page.text for page in stored)


def test_the_search_box_searches_from_another_site_and_shows_text_as_text(tmp_path):
    if not (found := next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not on PATH.")
    collection, markup = unlabelled(tmp_path / "c"), "<b>bold</b><img src=x>"
    collection.add({"url": "javascript://%0Avoid(0)", "title": markup, "text": f"😀 {markup} 熊猫 展览"})
    options = {"allowed_hosts": ["search.example"], "public_search": True}
    with (
        static_site(tmp_path) as url,
        served(Collection(collection.path, read_only=True), cors=[url], **options) as server,
        sync_playwright() as playwright,
    ):
        box = code_under("A search box on a static page", "html")
        (tmp_path / "index.html").write_text(
            box.replace("https://search.example.com", server.url[:-1]), "utf-8"
        )
        page = playwright.chromium.launch(executable_path=found, args=["--no-proxy-server"]).new_page()
        page.goto(url)
        page.fill("[name=q]", "rocke")
        expect(page.locator("option").first).to_have_text("rocket", timeout=30_000)
        page.fill("[name=q]", "熊猫")
        page.press("[name=q]", "Enter")
        expect(page.locator("mark")).to_have_text("熊猫", timeout=30_000)
        assert page.inner_text("#hits a") == markup and markup in page.inner_text("#hits p")
        assert page.locator("#hits :is(b, img, [href])").count() == 0
        reach = "url => fetch(url).then(() => 'read', () => 'refused')"
        assert [page.evaluate(reach, server.url + path) for path in ("api/search", "api/info")] == [
            "read",
            "refused",
        ]


def test_the_data_frame_is_classified(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(code_under("A data frame", "python"), script := {})
    assert list(script["new"].predicted) == [("food",), (), ("sport",)]
    assert list(script["stored"].predicted["a5"]) == ["sport"]
    assert Collection("articles").page("a5").labels == ("sport/football",)
