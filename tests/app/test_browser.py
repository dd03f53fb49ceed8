import http.client
import os
import shutil
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from pagekin import Collection
from pagekin.store.locks import locked
from support.serving import TOPICS, served, trained, unlabelled
from support.sites import Reply, Site, certificate  # noqa: F401

expect.set_options(timeout=30_000)
SCREENS = (
    *("", "search?q=足球", "search/label", "page?id=food-1", "review", "review?kind=audit", "suggest"),
    *("categories", "category?name=food", "add", "model", "runs", "classify", "docs", "page?id=gone"),
)


def needs(what):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{what}. See CONTRIBUTING.md.")


@pytest.fixture(scope="module")
def browser():
    found = next(filter(None, map(shutil.which, ["chromium", "google-chrome", "chromium-browser"])), None)
    if not found:
        needs("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=["--no-proxy-server"])


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    collection = trained(tmp_path_factory.mktemp("web") / "c")
    collection.suggest(2)
    with served(collection) as server:
        yield collection, server.url


@pytest.fixture
def own_site(tmp_path):
    collection = trained(tmp_path / "c")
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
        go(page, url)
        return page

    yield open_page
    for page in opened:
        page.close()
    assert not complaints


def go(page, url):
    page.goto(url)
    if page.locator("[data-poll]").count():
        page.locator("main:not(:has([data-poll])) h1").wait_for(state="attached")
        page.wait_for_load_state()


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def click(locator):
    with locator.page.expect_navigation():
        locator.click()


def shown(page):
    return page.locator("[name=id]").first.input_value()


@pytest.mark.parametrize("scripts", [True, False])
def test_search_and_facets(site, visit, scripts):
    page = visit(site[1], java_script_enabled=scripts)
    page.locator("[type=search]").fill("足球 OR rocket")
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


def test_the_search_box_completes_and_follows_going_back(site, visit):
    page = visit(site[1] + "search?q=moon")
    page.locator("[type=search]").fill("satel")
    expect(page.locator("#completions option")).to_have_attribute("value", "satellite")
    press(page, "Enter")
    page.go_back()
    expect(page.locator("[type=search]")).to_have_value("moon")


def test_many_categories_by_keyboard_and_on_a_phone(tmp_path, visit):
    collection = Collection(tmp_path / "c")
    names = [f"commodity-{n:02}" for n in range(92)]
    title = "A title that runs on for much longer than a telephone's screen is wide " * 2
    collection.add(
        [{"id": f"p{n}", "title": title, "text": f"page {n}", "labels": names[n : n + 9]} for n in range(92)]
    )
    with served(collection) as server:
        page = visit(server.url + "search")
        for key in ("Tab", "Enter", "Tab", "Tab", "Tab", "Tab", "Tab"):
            page.keyboard.press(key)
        expect(page.locator(".hit h2 a").first).to_be_focused()
        page.locator(".filter").first.fill("ty-91")
        page.keyboard.press("Tab")
        page.keyboard.press("Tab")
        press(page, "Space")
        expect(page.locator("[type=checkbox][value=commodity-91]")).to_be_focused()
        expect(page.locator("#total")).to_contain_text("9 pages")

        page.set_viewport_size({"width": 390, "height": 700})
        for screen in ("search", "page?id=p1", ""):
            page.goto(server.url + screen)
            cut = """(all) => all.filter((each) =>
                each.getBoundingClientRect().right > 390 || each.scrollWidth > each.clientWidth + 1).length"""
            assert page.locator("main :is(h1, h2, h2 a, li a, .chip, .text)").evaluate_all(cut) == 0, screen


def test_the_queue_takes_one_key_a_decision(own_site, visit):
    collection, url = own_site
    page, seen = visit(url + "review"), []
    for key in ("Enter", "s", "2", "1", "u"):
        seen.append(shown(page))
        press(page, key)
    assert shown(page) == seen[3] and collection.page(seen[3]).labels == ()
    page.keyboard.type("+nsun 1")
    press(page, "Enter")
    press(page, "1")
    labels = [set(collection.page(id).labels) for id in seen[:4]]
    assert labels == [{seen[0].rpartition("-")[0]}, set(), {"space"}, {"sun 1", "food"}]


def test_keys_wait_while_a_decision_is_saved_and_work_again_if_that_is_stopped(own_site, visit):
    collection, url = own_site
    page = visit(url + "review")
    first, held = shown(page), []
    page.route("**/review/skip", lambda route: held.append(route))
    page.route("**/label", lambda route: held.append(route))
    # Playwright cannot act on a page that is loading another, so the page presses its own keys.
    busy = page.evaluate("""async () => {
        const press = (key) =>
            document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
        const wait = (ms) => new Promise((done) => setTimeout(done, ms));
        press("s"); await wait(30); press("1"); await wait(300);
        const before = document.body.ariaBusy;
        window.stop(); await wait(100);
        return [before, document.body.ariaBusy];
    }""")
    assert busy == ["true", None] and [route.request.url for route in held] == [url + "review/skip"]
    page.unroute_all(behavior="ignoreErrors")
    press(page, "2")
    assert collection.page(first).labels == ("space",)


def test_an_input_method_fires_no_keys(own_site, visit):
    collection, url = own_site
    page = visit(url + "review")
    first, session = shown(page), page.context.new_cdp_session(page)

    def key_of_the_input_method(key):
        session.send(
            "Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": key, "windowsVirtualKeyCode": 229}
        )

    for key in "s1":
        key_of_the_input_method(key)
    page.keyboard.press("n")
    session.send("Input.imeSetComposition", {"text": "tiyu", "selectionStart": 4, "selectionEnd": 4})
    for key in ("Escape", "1", "Enter"):
        key_of_the_input_method(key)
    session.send("Input.insertText", {"text": "体育"})
    expect(page.locator("[name=typed]")).to_be_focused()
    assert (shown(page), collection.info().labelled, collection.skipped()) == (first, 24, [])
    press(page, "Enter")
    assert collection.page(first).labels == ("体育",)


def test_from_groups_to_a_model_past_a_held_lock_and_a_lost_request(tmp_path, visit):
    collection = unlabelled(tmp_path / "c")
    with served(collection) as server:
        page = visit(server.url)
        click(page.get_by_role("button", name="Find groups"))
        fields = [
            page.locator(".group", has_text=f"{words.split()[0]} ").first.locator("[name=label]")
            for words in TOPICS.values()
        ]
        for field, topic in zip(fields, TOPICS, strict=True):
            field.fill(topic)
        for field in fields:
            field.focus()
            press(page, "Enter")
        assert collection.info().categories.keys() == TOPICS.keys()
        with locked(collection.path / "models.lock", "rebuild"):
            click(page.get_by_role("button", name="Train and reclassify"))
            with page.expect_event("requestfailed"):
                page.route("**/job?*", lambda route: route.abort(), times=1)
            expect(page.locator("#waiting")).to_contain_text("rebuild")
        expect(page.locator("#outcome")).to_contain_text("Finished", timeout=120_000)
        click(page.get_by_role("link", name="Classify"))
        page.get_by_role("textbox").fill("<p>火锅和饺子的味道</p>")
        click(page.get_by_role("button", name="Classify"))
        expect(page.locator(".verdict")).to_have_text("food")


def test_every_screen_fits_a_phone_in_chinese(site, visit):
    page = visit(site[1], locale="zh-CN", viewport={"width": 360, "height": 700})
    for screen in SCREENS:
        go(page, site[1] + screen)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, screen
    click(page.get_by_role("link", name="English"))
    page.goto(site[1])
    expect(page.get_by_role("link", name="Categories")).to_be_visible()


@pytest.mark.parametrize(("colours", "screens"), [("light", SCREENS), ("dark", SCREENS[1:5])])
def test_axe_finds_no_fault_of_accessibility(site, visit, colours, screens):
    if not (script := os.environ.get("AXE_CORE")):
        needs("AXE_CORE does not name axe.min.js")
    page, faults = visit(site[1], color_scheme=colours), []
    page.add_init_script(Path(script).read_text("utf-8"))
    for screen in screens:
        go(page, site[1] + screen)
        found = page.evaluate("axe.run({resultTypes: ['violations']}).then((all) => all.violations)")
        faults += [(screen, fault["id"], fault["nodes"][0]["html"][:90]) for fault in found]
    assert not faults


def test_unlocking_behind_a_tls_proxy_saves_the_label(tmp_path, visit, certificate):  # noqa: F811
    def forward(request):
        body = request.rfile.read(int(request.headers.get("content-length", 0)))
        with closing(http.client.HTTPConnection(urlsplit(server.url).netloc)) as upstream:
            upstream.request(
                request.command, request.path, body, {**request.headers, "X-Forwarded-Proto": "https"}
            )
            answer = upstream.getresponse()
            return Reply(
                answer.read(), answer.status, {name.title(): value for name, value in answer.getheaders()}
            )

    collection, token = trained(tmp_path / "c"), "correct-horse-battery"
    with served(collection, token=token) as server, Site({}, forward, certificate[0]) as proxy:
        page = visit(proxy.url + "/page?id=food-10", ignore_https_errors=True)
        click(page.get_by_role("button", name="space"))
        page.get_by_label("Token").fill(token)
        press(page, "Enter")
        assert page.url.startswith(proxy.url + "/page") and collection.page("food-10").labels == ("space",)
        assert [(cookie["secure"], cookie["httpOnly"]) for cookie in page.context.cookies()] == [(True, True)]
        click(page.get_by_role("button", name="Lock"))
        assert not page.context.cookies()
        proxy.shutdown()
