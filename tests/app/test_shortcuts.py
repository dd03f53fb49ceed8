"""Fields that give the label away in training, and are missing later."""

import pytest

from support.topics import topic_pages, trained

SIZES = dict.fromkeys(("auto", "food", "sport", "travel"), 60)
CHINESE = dict(zip(SIZES, ("汽车", "美食", "体育", "旅游"), strict=True))
GIVEAWAYS = {
    "url": lambda page, label, n: {"url": f"http://e.com/{label}/{n}.html"},
    "several folders": lambda page, label, n: {"url": f"http://e.com/{label}{n % 6}x/{n}.html"},
    "title suffix": lambda page, label, n: {"title": f"{page['title']}_{CHINESE[label]}_新闻网"},
    "title prefix": lambda page, label, n: {"title": f"[{label}] {page['title']}"},
    "several channels": lambda page, label, n: {"title": f"{page['title']} | {label}{n % 2}y"},
    "heading": lambda page, label, n: {"headings": f"{label} channel"},
    "description": lambda page, label, n: {"description": f"The {label} channel"},
}


def pages(seed, giveaway=None):
    plain = [
        p | {"title": p["text"][:40].rsplit(" ", 1)[0]}
        for p in topic_pages(SIZES, seed, words=12, noise=0.88)
    ]
    return [p | GIVEAWAYS[giveaway](p, p["labels"][0], n) for n, p in enumerate(plain)] if giveaway else plain


@pytest.fixture(scope="module")
def by_text_alone(tmp_path_factory):
    accuracy = trained(tmp_path_factory.mktemp("c"), pages(0)).evaluate(pages(1)).accuracy
    assert 0.6 < accuracy < 0.85
    return accuracy


@pytest.mark.parametrize("giveaway", GIVEAWAYS)
def test_the_text_stands_alone_and_the_pattern_still_helps(tmp_path, by_text_alone, giveaway):
    collection = trained(tmp_path / "c", pages(0, giveaway))
    assert collection.evaluate().accuracy < by_text_alone + 0.08
    assert collection.compare(methods="hybrid").rows[0].accuracy < 0.92
    elsewhere = [page | {"url": f"http://e.com/news/{n}.html"} for n, page in enumerate(pages(1))]
    for test in (pages(1), elsewhere):
        assert collection.evaluate(test).accuracy > by_text_alone - 0.04
    if giveaway != "description":  # it is not a feature
        assert collection.evaluate(pages(1, giveaway)).accuracy > by_text_alone + 0.1


def test_an_explanation_counts_the_url_among_its_terms(tmp_path):
    collection = trained(tmp_path / "c", pages(0, "url"))
    page = {"url": "http://e.com/food/new.html", "text": " ".join(f"common{n}x" for n in range(12))}
    why = collection.classify(page, explain=True)[0].explanation
    assert (why.winner, why.terms_for[0][0]) == ("food", "food")
    assert set(why.parts) == {"terms", "neighbours", "prior"}
