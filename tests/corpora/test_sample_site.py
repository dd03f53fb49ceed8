from collections import Counter
from itertools import pairwise
from urllib.parse import urlsplit

import lxml.html
import pytest
from protego import Protego

from pagekin.core.errors import InputError
from pagekin.core.labels import clean_label
from pagekin.corpora.sample_site import SITE_NAME, articles, write_site

ARTICLES = articles()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site").resolve()
    write_site(folder)
    return folder


@pytest.fixture(scope="module")
def pages(site):
    return {path: lxml.html.fromstring(path.read_bytes()) for path in site.rglob("*.html")}


def linked_files(path, element):
    return [(path.parent / href).resolve() for href in element.xpath(".//a/@href")]


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_articles_are_whole_and_distinct():
    assert len(ARTICLES) >= 150
    for article in ARTICLES:
        assert len(article.paragraphs) == 2, article.title
        assert len("".join(article.paragraphs)) >= 120, article.title
        assert article.label == clean_label(article.label)
    texts = [text for article in ARTICLES for text in (article.path, article.title, *article.paragraphs)]
    assert len(set(texts)) == len(texts)


def test_every_article_has_kin_in_its_own_language():
    groups = Counter((article.label, article.title.isascii()) for article in ARTICLES)
    assert min(groups.values()) >= 7
    assert len({label.split("/")[0] for label, _ in groups}) >= 6
    english = sum(article.title.isascii() for article in ARTICLES)
    assert 0.1 < english / len(ARTICLES) < 0.2


def test_paths_do_not_reveal_labels():
    by_path = sorted(ARTICLES, key=lambda article: article.path)
    assert all(article.path.removeprefix("articles/").removesuffix(".html").isdigit() for article in by_path)
    assert sum(one.label == other.label for one, other in pairwise(by_path)) < len(by_path) / 5


def test_an_article_page_holds_its_text_and_links_to_its_kin(site, pages):
    labels = {site / article.path: article.label for article in ARTICLES}
    for article in ARTICLES:
        path = site / article.path
        page = pages[path]
        assert page.findtext(".//title") == f"{article.title} - {SITE_NAME}"
        assert page.findtext(".//h1") == article.title
        assert tuple(page.xpath("//main/p/text()")) == article.paragraphs
        related = linked_files(path, page.find(".//aside"))
        assert path not in related
        assert {labels[other] for other in related} == {article.label}


def test_links_are_relative_and_reach_exactly_the_site_in_three_clicks(site, pages):
    for page in pages.values():
        for href in page.xpath("//@href"):
            assert not urlsplit(href).scheme
            assert not href.startswith("/")
    reached = {site / "index.html"}
    for _ in range(3):
        reached |= {target for path in reached for target in linked_files(path, pages[path])}
    assert reached == set(pages)


def test_a_section_lists_its_subcategories_too(site, pages):
    [path] = [path for path, page in pages.items() if page.findtext(".//h1") == "体育"]
    expected = {site / article.path for article in ARTICLES if article.label in ("体育/足球", "体育/篮球")}
    assert set(linked_files(path, pages[path].find(".//main"))) == expected


def test_the_archive_lists_each_article_once_newest_first(site, pages):
    archive = sorted(site.glob("archive/*.html"), key=lambda path: int(path.stem))
    listed = [target for path in archive for target in linked_files(path, pages[path].find(".//main/ul"))]
    assert len(archive) > 1
    assert listed == [site / article.path for article in reversed(ARTICLES)]


def test_every_page_credits_the_model_and_may_be_crawled(site, pages):
    robots = Protego.parse((site / "robots.txt").read_text())
    for path, page in pages.items():
        assert "model-written and model-labelled" in page.find(".//footer").text_content()
        assert robots.can_fetch("/" + path.relative_to(site).as_posix(), "pagekin")


def test_writing_again_restores_the_site_and_keeps_other_files(site, tmp_path):
    folder = tmp_path / "new" / "site"
    write_site(folder)
    (folder / "index.html").write_text("spoilt")
    (folder / "notes.txt").write_text("mine")
    write_site(folder)
    assert (folder / "notes.txt").read_text() == "mine"
    assert contents(site).items() < contents(folder).items()


def test_a_file_in_the_folders_place_is_named_and_kept(tmp_path):
    taken = tmp_path / "taken"
    taken.write_text("mine")
    with pytest.raises(InputError, match="taken"):
        write_site(taken)
    assert taken.read_text() == "mine"
