import json
import re
import subprocess
import sys
from pathlib import Path
from string import Formatter

import lxml.html
import numpy as np
import pytest
from fastapi.testclient import TestClient

from pagekin import Collection
from pagekin.classifier.evaluation.metrics import evaluate_labels
from pagekin.web import reports
from pagekin.web.app import create_app
from pagekin.web.plots import Axis, Series, chart
from pagekin.web.templating import TEMPLATES
from support.screens import Visitor
from support.serving import pages, trained

MARKUP = "\"'><x-bad onload=1>{{7*7}}"
SCREENS = [
    "/",
    "/search",
    "/review",
    "/review?kind=suspects",
    "/suggest",
    "/model",
    "/classify",
    "/docs",
    "/add",
    "/categories",
    "/runs",
    "/review?kind=audit",
    "/search/label",
]


def client_of(collection):
    return TestClient(create_app(collection), base_url="http://localhost")


def tree(response, status=200):
    assert response.status_code == status
    return lxml.html.fromstring(response.text)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    return client_of(trained(tmp_path_factory.mktemp("web") / "c"))


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_screen_works_in_every_state(tmp_path, language):
    collection = Collection(tmp_path / "c")
    client = client_of(collection)
    for step in (
        lambda: collection.add([]),
        lambda: collection.add([{"id": "blank", "title": "。"}, *pages(2)]),
        lambda: collection.label("food", pages="food-0"),
        collection.train,
        lambda: collection.remove("food-0", labelled=True),
    ):
        step()
        for screen in SCREENS + ["/page?id=blank"] * bool(collection.info().pages):
            assert tree(client.get(screen, headers={"accept-language": language})).get("lang") == language


def test_what_users_wrote_stays_text(tmp_path):
    collection = Collection(tmp_path / "c")
    odd = {"id": MARKUP, "url": "javascript:alert(1)", "title": MARKUP, "text": "moon " + MARKUP}
    collection.add([odd, *pages(6, labelled=5)])
    collection.rename("space", MARKUP)
    collection.train()
    collection.suggest()
    batch, client = collection.label(MARKUP, pages="space-5").batch, client_of(collection)
    asked = {"q": MARKUP, "id": MARKUP, "back": MARKUP, "done": batch, "name": MARKUP, "site": MARKUP}
    shown = [client.get(path, params=asked) for path in [*SCREENS, "/page", "/category"]]
    shown += [
        client.get("/search?q=bad"),
        client.post("/classify", data={"content": "moon</textarea>" + MARKUP}),
    ]
    for page in map(tree, shown):
        assert "x-bad" in page.text_content()
        assert not page.xpath("//x-bad | //*[@onload] | //*[starts-with(@href, 'javascript')]")


def test_nothing_is_loaded_from_elsewhere(client):
    for screen in SCREENS:
        for address in tree(client.get(screen)).xpath("//@src | //link/@href"):
            assert address.startswith("/static/") and client.get(address).is_success


def test_the_docs_cover_the_api(client):
    routes = client.get("/openapi.json").json()["paths"]
    assert {"/api/search", "/api/classify", "/api/label", "/api/page", "/api/info", "/api/health"} <= {
        *routes
    }
    assert tree(client.get("/docs")).xpath("//h2/code/text()") == [
        path for path in routes for _ in routes[path] if "scheme" not in path
    ]


def test_paging_reaches_each_hit_once_and_keeps_the_filters(client):
    seen, links = [], ["/search?category=food&category=sport"]
    while links:
        page = tree(client.get(links[0]))
        seen += page.xpath("//article/h2/a/@href")
        links = page.xpath("//a[@rel='next']/@href")
    assert len(seen) == len(set(seen)) == 24


def test_ticking_a_child_narrows_its_parent(tmp_path):
    collection = Collection(tmp_path / "c")
    collection.add(
        [
            {
                "text": f"page {n}",
                "labels": [f"top/{n % 14}"],
                "date": f"2024-0{n % 2 + 1}-01",
                "author": f"a{n % 4}",
            }
            for n in range(28)
        ]
    )
    visitor = Visitor(collection)
    assert visitor.open("/search?category=top&category=top/3").text("//h1") == "2 pages"
    assert visitor.all("//input[@checked]/@value") == ["top/3"]
    assert (
        len(visitor.all("//input[@type='checkbox'][@name='category']")) == 15 and "3 more" in visitor.text()
    )
    assert visitor.open("/search?facet=date%3D2024&facet=date%3D2024-02").text("//h1") == "14 pages"
    assert "author=a1" in visitor.follow("author").all("//input[@type='checkbox']/@value")
    assert visitor.open("/").all("//a[@data-name]")[13:]


def test_the_list_says_where_you_are(tmp_path):
    collection = Collection(tmp_path / "c")
    originals = pages(4)
    collection.add([*originals, originals[0] | {"id": "copy", "url": ""}])
    visitor = Visitor(collection).open("/search?offset=500")
    assert visitor.text("//h1") == "13 pages, or 12 with near-copies shown once"
    assert "11–12 of 12" in visitor.text() and len(visitor.all("//article")) == 2


def test_a_report_names_what_it_measured(tmp_path):
    trained(tmp_path / "news").close()
    (tmp_path / "test.jsonl").write_text("\n".join(map(json.dumps, pages(2, labelled=9, start=1))))
    command = [sys.executable, "-m", "pagekin", "evaluate", "news", "test.jsonl", "--report", "r.html"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    about = lxml.html.fromstring((tmp_path / "r.html").read_text("utf-8")).xpath(
        "//*[@class='about']//td/text()"
    )
    assert re.fullmatch(r"news, 36 pages.*\|number 1, hybrid.*\|test.jsonl\|20\d\d-.* UTC.*", "|".join(about))


def test_a_snippet_does_not_repeat_the_title(tmp_path):
    collection = Collection(tmp_path / "c")
    collection.add({"title": "Moon base", "text": "Moon base\nLife on the moon."})
    (snippet,) = tree(client_of(collection).get("/search?q=moon")).xpath("//article/p")
    assert (snippet.text_content(), snippet.xpath("mark/text()")) == ("Life on the moon.", ["moon"])


@pytest.mark.parametrize("destination", ["//other.example", "/\\other.example", "http://other.example/"])
def test_a_form_never_leads_to_another_site(client, destination):
    form = {"id": "food-0", "label": "food", "next": destination}
    assert client.post("/label", data=form, follow_redirects=False).status_code == 400


def test_a_page_stays_readable_when_the_model_is_lost(tmp_path):
    trained(tmp_path / "c").close()
    for file in (tmp_path / "c/models").iterdir():
        file.unlink()
    text = tree(client_of(Collection(tmp_path / "c")).get("/page?id=space-0")).text_content()
    assert "rocket 0" in text and "Train again" in text


def test_all_wording_has_chinese_with_the_same_fields():
    def fields(text):
        return {name for _, name, _, _ in Formatter().parse(text) if name}

    chinese = json.loads((TEMPLATES / "zh.json").read_text("utf-8"))
    files = [*TEMPLATES.glob("*.html"), *Path(reports.__file__).parent.glob("*.py")]
    source = "".join(file.read_text("utf-8") for file in files if "comparison" not in file.name)
    used = {text for _, text in re.findall(r"""\bt\((["'])(.+?)\1[,)]""", source)}
    assert len(used) > 50 and not used - set(chinese)
    assert all(fields(english) == fields(wording) for english, wording in chinese.items())


@pytest.mark.parametrize("classes", [1, 3, 200])
def test_the_report_stands_alone(tmp_path, classes):
    given = [[f"体育{MARKUP}{n % classes}"] for n in range(400)]
    predicted = [[] if n % 7 == 0 else given[n - (n % 5 == 0)] for n in range(400)]
    reports.write_evaluation(
        tmp_path / "r.html", evaluate_labels(given, predicted, np.linspace(0, 1, 400)), {"Input": MARKUP}
    )
    page = lxml.html.fromstring((tmp_path / "r.html").read_text("utf-8"))
    assert len(page.xpath("//svg")) == 3 and given[0][0] in page.xpath("//td/text()")
    assert not page.xpath("//script | //link | //*[@src] | //x-bad")
    counts = [int(count) for count in page.xpath("//text[contains(@class, 'count')]/text()")]
    assert sum(counts) == (400 if classes <= 30 else 60)


def test_reports_need_no_web_framework():
    code = "import sys, pagekin.web.reports; sys.exit(bool({'fastapi', 'starlette'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("values", [[1], [0.93, 0.93], [0.001, 0.5, 7000], [0.921, 0.9215]])
def test_points_lie_inside_the_plot_in_order(values, log):
    plot = chart("", [Series("", [(value, value) for value in values])], Axis("", log=log), Axis(""))
    page = lxml.html.fromstring(plot)
    across, down = ([float(place) for place in page.xpath(f"//circle/@{name}")] for name in ("cx", "cy"))
    assert len(across) == len(values) and across == sorted(across) and down == sorted(down, reverse=True)
    assert 0 < across[0] <= across[-1] < 460 and 0 < down[-1] <= down[0] < 330
