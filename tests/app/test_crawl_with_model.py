# ruff: noqa: F401, F811
import random

import pytest

from pagekin.classifier.settings import Settings
from pagekin.core.errors import NotFoundError
from pagekin.core.page import Page, Record
from pagekin.ingest.add import add
from pagekin.models.train import train
from support.sites import crawler, page, serve, word

TOPICS = ("sport", "food", "money", "space")


def text(rng, topic):
    return " ".join(word(100 * topic + rng.randrange(30)) for _ in range(20))


@pytest.fixture
def site(serve, crawler):
    """Page n is about topic n % 4, as are most of the pages it links to. The collection has a model."""
    rng = random.Random(0)
    examples = [Record(Page(str(n), text=text(rng, n % 4)), labels=(TOPICS[n % 4],)) for n in range(80)]
    add(crawler.store, examples, jobs=1)
    train(crawler.store, Settings())

    def links(topic):
        return [
            4 * rng.randrange(150) + (topic if rng.random() < 0.7 else rng.randrange(4)) for _ in range(8)
        ]

    return serve({f"/{n}": page(text(rng, n % 4), *links(n % 4)) for n in range(600)})


def topics_by_key(crawler):
    stored = crawler.store.catalog.pages.addresses(0)
    return {key: TOPICS[int(url.rpartition("/")[2]) % 4] for key, url, _ in stored if url}


def test_each_new_page_gets_its_prediction(site, crawler):
    crawler(site.url + "/0", max_pages=30)
    catalog = crawler.store.catalog
    names, rows = catalog.categories.label_sets(), catalog.predictions.read(catalog.predictions.current_run)
    predicted = {row["page"]: names[row["label_set"]] for row in rows}
    topics = topics_by_key(crawler)
    assert len(topics) == 30 and all(predicted[key] == (topic,) for key, topic in topics.items())


def test_focus_finds_its_category_first(site, crawler):
    with pytest.raises(NotFoundError, match="category"):
        crawler(site.url + "/0", focus="cats")
    crawler(site.url + "/0", max_pages=120, focus="food")
    assert list(topics_by_key(crawler).values()).count("food") > 50  # a quarter of the site would be 30
