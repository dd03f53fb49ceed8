import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from support.serving import TOPICS, served, trained, unlabelled

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    found = next(filter(None, map(shutil.which, ["chromium", "google-chrome", "chromium-browser"])), None)
    if not found:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=["--no-proxy-server"])


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    collection = trained(tmp_path_factory.mktemp("web") / "c")
    with served(collection) as server:
        yield collection, server.url


@pytest.fixture
def visit(browser):
    """Opens a URL. The test fails if a script or the content policy complains."""
    complaints, opened = [], []

    def open_page(url, **options):
        opened.append(page := browser.new_page(**{"locale": "en"} | options))
        page.on("pageerror", complaints.append)
        page.on("console", lambda message: "Content Security" in message.text and complaints.append(message))
        page.goto(url)
        return page

    yield open_page
    for page in opened:
        page.close()
    assert not complaints


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def click(locator):
    with locator.page.expect_navigation():
        locator.click()


@pytest.mark.parametrize("scripts", [True, False])
def test_search_and_facets(site, visit, scripts):
    page = visit(site[1], java_script_enabled=scripts)
    page.get_by_role("searchbox").fill("足球 OR rocket")
    press(page, "Enter")
    expect(page.locator("#total")).to_have_text("24 pages")
    assert set(page.locator("mark").all_inner_texts()) <= {"足球", "rocket"} and page.locator("mark").count()
    for value, total in (("sport", 12), ("predicted", 4), ("space", 8)):
        with page.expect_navigation():
            page.locator(f"[type=checkbox][value='{value}']").click()
            if not scripts:
                page.get_by_role("button", name="Apply").click()
        expect(page.locator("#total")).to_have_text(f"{total} pages")
    expect(visit(page.url).locator(":checked")).to_have_count(3)


def test_correcting_a_page_and_undoing_it(site, visit):
    collection, url = site
    page = visit(url + "page?id=food-10")
    expect(page.get_by_text("Why food")).to_be_visible()
    click(page.get_by_role("button", name="space"))
    assert collection.page("food-10").labels == ("space",)
    click(page.get_by_role("button", name="Undo"))
    expect(page.locator("#category")).to_contain_text("Predicted")
    assert collection.page("food-10").labels == ()


def test_the_queue_takes_one_key_a_decision(tmp_path, visit):
    collection = trained(tmp_path / "c")
    with served(collection) as server:
        page, seen = visit(server.url + "review"), []
        for key in ("Enter", "s", "2", "1", "u"):
            seen.append(page.locator("[name=id]").first.input_value())
            press(page, key)
        assert page.locator("[name=id]").first.input_value() == seen[3]
        assert collection.page(seen[3]).labels == ()
        page.keyboard.type("nsun 1")
        press(page, "Enter")
    labels = [collection.page(id).labels for id in seen[:4]]
    assert labels == [(seen[0].partition("-")[0],), (), ("space",), ("sun 1",)]


def test_from_no_labels_to_a_model(tmp_path, visit):
    with served(unlabelled(tmp_path / "c")) as server:
        page = visit(server.url)
        click(page.get_by_role("button", name="Find groups"))
        for topic, words in TOPICS.items():
            field = page.locator(".group", has_text=f"{words.split()[0]} ").first.locator("[name=label]")
            field.fill(topic)
            press(page, "Enter")
        page.get_by_role("button", name="Train and reclassify").click()
        expect(page.get_by_role("status").filter(has_text="Classified")).to_be_visible(timeout=120_000)
        click(page.get_by_role("link", name="Classify"))
        page.get_by_role("textbox").fill("<p>火锅和饺子的味道</p>")
        click(page.get_by_role("button", name="Classify"))
        expect(page.locator("#answer h1")).to_have_text("food")


def test_every_screen_fits_a_phone_in_chinese(site, visit):
    page = visit(site[1], locale="zh-CN", viewport={"width": 360, "height": 700}, color_scheme="dark")
    for screen in ("", "search?q=足球", "page?id=food-1", "review", "suggest", "model", "classify", "docs"):
        page.goto(site[1] + screen)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, screen
    click(page.get_by_role("link", name="English"))
    page.goto(site[1])
    expect(page.get_by_role("link", name="Groups")).to_be_visible()
