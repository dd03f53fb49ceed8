"""A refresh survives bad nights, keeps labels, and spends a budget well."""

from types import SimpleNamespace

import pytest

from pagekin import Collection, PagekinError
from support.operating import record, trained  # noqa: F401
from support.sites import Reply, page, redirect, serve  # noqa: F401
from support.topics import pagekin, pagekin_json

QUICK = {"delay": 0, "jobs": 1}
DOWN = {
    "404": lambda request: Reply(status=404),
    "noindex": lambda request: page("Soon.", head="<meta name=robots content=noindex>"),
    "maintenance": lambda request: page(f"We will be back soon. {request.path}, request {id(request)}."),
    "redirect": lambda request: (
        page("We will be back soon.") if request.path == "/soon" else redirect("/soon")
    ),
}


def article(number, edition=0):
    return page(record(number + 1000 * edition)["text"])


class Night:
    """A site of numbered articles, all linked from its home page, and a collection of it."""

    def __init__(self, serve, collection, size=40):  # noqa: F811
        self.collection, self.articles = collection, {f"/{n}": article(n) for n in range(size)}
        self.site = serve({})
        self.url = self.site.url
        self.publish()
        collection.crawl(self.url, **QUICK)

    def publish(self):
        self.site.routes = self.articles | {"/": page("The home page.", *self.articles)}

    def refresh(self, **options):
        self.site.requests.clear()
        return self.collection.crawl(refresh=True, jobs=1, **options)

    def texts(self):
        return {
            own.id.removeprefix(self.url): own.text for own in self.collection.changes() if not own.deleted
        }


@pytest.fixture
def night(serve, tmp_path):  # noqa: F811
    with Collection(tmp_path / "c") as collection:
        yield Night(serve, collection)


@pytest.mark.parametrize("budget", [None, 2])
@pytest.mark.parametrize("outage", DOWN)
def test_an_outage_changes_nothing(night, outage, budget):
    night.collection.label("kept", pages=night.url + "/3")
    before = night.texts()
    night.site.routes = dict.fromkeys([*night.site.routes, "/soon"], DOWN[outage])
    results = [night.refresh(max_pages=budget) for _ in range(6 if budget else 1)]
    assert any(result.failure and "--accept-changes" in " ".join(result.advice) for result in results)
    assert {path: text for path, text in night.texts().items() if path != "/soon"} == before
    night.publish()
    assert not night.refresh().failure and night.texts().items() >= before.items()
    assert night.collection.search(categories="kept").hits[0].id == night.url + "/3"


@pytest.mark.parametrize("reply", [Reply(status=403), redirect("/", 302)])
def test_a_night_on_which_the_site_lets_nobody_in_fails(night, reply):
    night.site.routes |= dict.fromkeys(night.articles, reply)
    result = night.refresh()
    assert result.failure and "40 of 41 pages" in " ".join(result.advice) and len(night.texts()) == 41


def test_an_outage_brings_no_dead_link_or_retired_page_to_life(night):
    night.site.routes["/"] = page("The home page.", "/dead", *night.articles)
    del night.site.routes["/7"]
    assert night.refresh().retired == 1
    night.site.routes, night.site.default = {}, DOWN["maintenance"](SimpleNamespace(path=""))
    assert night.refresh(max_seconds=20).held_back == 41 and night.site.paths.count("/dead") <= 2
    assert len(night.texts()) == 40


def test_what_a_short_outage_left_undecided_is_never_applied(night):
    before = night.texts()
    night.site.routes = dict.fromkeys(night.site.routes, DOWN["maintenance"])
    assert night.refresh(max_pages=4).held_back == 4
    night.publish()
    assert not night.refresh(max_pages=30).held_back and night.texts() == before


def test_a_real_removal_needs_accepting_once_it_is_large(night):
    for number in range(12):
        del night.site.routes[f"/{number}"]
    assert night.refresh().retired == 12
    for number in range(12, 22):
        del night.site.routes[f"/{number}"]
    path = night.collection.path
    assert "10 of 29 pages" in pagekin("crawl", path, "--refresh", status=1).stderr
    (result,) = pagekin_json("crawl", path, "--refresh", "--accept-changes")
    assert (result["retired"], result["held_back"], len(night.texts())) == (10, 0, 19)


def test_small_budgets_get_a_small_removal_through(night):
    for number in range(3):
        del night.site.routes[f"/{number}"]
    results = [night.refresh(max_pages=5) for _ in range(6)]
    assert sum(result.retired for result in results) == 3 and not any(result.failure for result in results)


@pytest.mark.parametrize("redesign", ["new texts", "redirects", "new addresses"])
def test_a_redesign_goes_through_with_its_labels(night, redesign):
    night.collection.label("kept", pages=night.url + "/3")
    old = night.articles
    if redesign == "new texts":
        night.articles = {f"/{n}": article(n, edition=1) for n in range(40)}
    else:
        night.articles = {f"/new{path}": html for path, html in old.items()}
    night.publish()
    if redesign == "redirects":
        night.site.routes |= {path: redirect(f"/new{path}") for path in old}
    result = night.refresh()
    assert (result.failure, result.held_back, result.orphaned) == (False, 0, 0)
    assert night.texts().keys() == {"/", *night.articles}
    path = "/3" if redesign == "new texts" else "/new/3"
    assert night.collection.page(night.url + path).labels == ("kept",)
    assert night.texts()[path] in night.articles[path] and night.collection.check().ok


def test_a_label_follows_a_text_that_returns_on_a_later_night(night):
    night.collection.label("kept", pages=night.url + "/3")
    html = night.articles.pop("/3")
    night.publish()
    assert night.refresh().orphaned == 1
    night.articles["/elsewhere"] = html
    night.publish()
    assert night.refresh().labelled == 1
    assert night.collection.page(night.url + "/elsewhere").labels == ("kept",)


def test_pages_that_redirect_home_give_it_no_label(night):
    night.collection.label("kept", pages=[f"{night.url}/{n}" for n in range(3)])
    night.site.routes |= {f"/{n}": redirect("/") for n in range(3)}
    assert night.refresh().orphaned == 3 and not night.collection.page(night.url).labels


@pytest.mark.parametrize(("loss", "trained_on"), [("404", 16), ("noindex", 12)])
def test_a_gone_page_trains_the_model_unseen_unless_it_went_by_noindex(night, loss, trained_on):
    collection, gone = night.collection, [f"/{n}" for n in range(0, 16, 4)]
    collection.label_from(
        {"url": f"{night.url}/{n}", "labels": record(n, labelled=True)["labels"]} for n in range(16)
    )
    night.site.routes |= dict.fromkeys(gone, DOWN[loss])
    assert night.refresh().orphaned == 4
    assert (collection.train().pages, collection.info().labelled) == (trained_on, 12)
    (answer,) = collection.classify({"text": record(0)["text"]}, explain=True)
    assert (answer.labels == ("food",)) == (loss == "404")
    shown = [
        own.id
        for own in (
            *answer.explanation.neighbours,
            *collection.review().suspects,
            *collection.review().to_label,
        )
    ]
    assert all(shown) and not {night.url + path for path in gone} & set(shown)
    assert not collection.info().model.changes and collection.reclassify().pages == 25


def test_a_budget_goes_to_the_pages_that_change(night):
    lively = [f"/{n}" for n in (17, 25, 33)]
    for edition in range(1, 5):
        night.articles |= {path: article(int(path[1:]), edition) for path in lively}
        night.publish()
        result = night.refresh(max_pages=None if edition < 3 else 6)
    assert result.replaced == 3 and result.stored == 6
    stored = night.collection.page(night.url + "/17")
    assert stored.changed == stored.fetched >= night.collection.page(night.url + "/39").changed


def test_a_budget_goes_first_to_new_pages_and_to_what_the_sitemap_says_has_changed(night):
    def publish(**days):
        night.publish()
        entries = "".join(
            f"<url><loc>{night.url}{path}</loc>"
            f"<lastmod>2001-01-{days.get('p' + path[1:], 10)}</lastmod></url>"
            for path in night.articles
        )
        night.site.routes["/sitemap.xml"] = Reply(
            f"<urlset>{entries}</urlset>", headers={"Content-Type": "text/xml"}
        )

    publish()
    night.refresh()
    night.articles |= {"/30": article(30, 1), "/38": article(38, 1), "/new": article(99)}
    publish(p30=11, p38=11)
    result = night.refresh(max_pages=4)
    assert (result.added, result.replaced) == (1, 2)


def test_budgeted_runs_take_turns_through_every_page_and_every_crawl(night, serve):  # noqa: F811
    other = serve({"/": page("Another site.", "/a"), "/a": article(500)})
    night.collection.crawl(other.url, **QUICK)
    other.requests.clear()
    visited, queued = set(), []
    for _ in range(4):
        queued.append(night.refresh(max_pages=14).queued)
        visited |= set(night.site.paths)
    assert visited >= set(night.site.routes) and "/" in other.paths and queued[0] > queued[1] > queued[2]


def test_not_modified_is_not_believed_of_a_removed_page_or_after_the_extractor_changes(night, monkeypatch):
    def tagged(request):
        return (
            Reply(status=304)
            if request.headers["If-None-Match"]
            else Reply(article(1), headers={"ETag": "a"})
        )

    def was_conditional():
        return [bool(headers["If-None-Match"]) for path, headers, _ in night.site.requests if path == "/1"]

    night.site.routes["/1"] = tagged
    night.refresh()
    night.collection.remove(night.url + "/1")
    assert night.refresh().added == 1
    monkeypatch.setattr("pagekin.crawler.frontier.frontier.EXTRACTOR", -1)
    assert [night.refresh() and was_conditional() for _ in range(2)] == [[False], [True]]


@pytest.fixture
def mirror(tmp_path):
    (tmp_path / "mirror").mkdir()
    for number in range(30):
        (tmp_path / "mirror" / f"{number}.html").write_text(article(number))
    with Collection(tmp_path / "m") as collection:
        collection.add([tmp_path / "mirror", {"text": "from elsewhere"}])
        yield collection, tmp_path / "mirror"


def test_sync_retires_what_an_input_has_lost_and_follows_what_it_has_moved(mirror):
    collection, folder = mirror
    collection.label("kept", pages=[str(folder / "1.html"), str(folder / "2.html")])
    (folder / "1.html").rename(folder / "moved.html")
    (folder / "2.html").unlink()
    assert collection.add(folder).retired == 0
    result = collection.add(folder, sync=True)
    assert (result.retired, result.orphaned, collection.info().pages) == (2, 1, 30)
    assert collection.page(str(folder / "moved.html")).labels == ("kept",)
    with pytest.raises(PagekinError, match="paths"):
        collection.add({"text": "a"}, sync=True)


@pytest.mark.parametrize("damage", ["emptied", "one text"])
def test_sync_has_the_same_brake(mirror, damage):
    collection, folder = mirror
    cursor = collection.cursor
    for path in list(folder.iterdir()):
        path.unlink() if damage == "emptied" else path.write_text(page("Back soon."))
    (result,) = pagekin_json("add", collection.path, folder, "--sync", status=1)
    assert (result["held_back"], list(collection.changes(cursor))) == (30, [])
    result = collection.add(folder, sync=True, accept_changes=True)
    assert result.retired + result.replaced == 30


def test_sync_retires_nothing_when_part_of_the_input_is_unreadable(tmp_path):
    (path := tmp_path / "pages.jsonl").write_text('{"id": "a", "text": "one"}\n{"id": "b", "text": "two"}\n')
    collection = Collection(tmp_path / "c")
    collection.add(path)
    path.write_text(path.read_text()[:-9])
    result = collection.add(path, sync=True)
    assert (result.retired, result.held_back) == (0, 1)


def test_add_classifies_new_pages_and_never_fails_for_the_model(trained):  # noqa: F811
    trained.add(record(501))
    assert trained.page("p501").predicted == ("money",)
    for path in (trained.path / "models").iterdir():
        path.unlink()
    result = Collection(trained.path).add(record(502))
    assert result.added == 1 and "pagekin train" in result.notes[0]
