import json
import random

import lxml.html
import pytest
from typer.testing import CliRunner

from pagekin import Collection
from pagekin.classifier.features.term_scores import SCORES
from pagekin.cli.main import build_app
from pagekin.core.errors import InputError, NotFoundError, UsageError
from support.sites import word

MARKS = {"体育/足球": "球队", "体育/游泳": "泳池", "财经": "股票"}


def page(number):
    rng, (label, mark) = random.Random(number), list(MARKS.items())[number % 3]
    return {
        "text": " ".join([mark, "today", *(word(rng.randrange(60)) for _ in range(6))]),
        "labels": [label],
    }


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    with Collection(tmp_path_factory.mktemp("compare")) as made:
        made.add([page(n) for n in range(150)], jobs=1)
        yield made


def run(command, pages, *arguments):
    app = build_app(["train", "terms", "compare"])
    result = CliRunner().invoke(app, [command, str(pages.store.path), *arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout.splitlines()


@pytest.mark.parametrize("score", sorted(set(SCORES) - {"df", "idf", "variance", "strength"}))
def test_a_category_s_own_word_is_its_most_telling(pages, score):
    assert {name: found[0][0] for name, found in pages.terms(score).items()} == MARKS


def test_terms_of_a_subtree(pages):
    lines = run("terms", pages, "--category", "体育", "--limit", "1", "--score", "df", "--json")
    assert [json.loads(line) for line in lines] == [
        {"category": name, "terms": [["today", 150]]} for name in ("体育/游泳", "体育/足球")
    ]
    assert run("terms", pages, "--category", "财经", "--limit", "1") == ["财经: 股票"]
    with pytest.raises(NotFoundError):
        pages.terms(categories="体")
    with pytest.raises(UsageError, match="Choose from"):
        pages.terms("lsi")


def test_train_prints_rules_and_trees(pages):
    assert "股票 → 财经  (50 of 50)" in run("train", pages, "--method", "rules")
    assert run("train", pages, "--method", "tree")[0].startswith("if ")


def test_compare_marks_only_what_chance_explains_and_leaves_the_model(pages):
    model = pages.train("bayes").model
    result = pages.compare(methods=["svm", "centroid"], selections=["chi2:3", "df:1"])
    assert [row.tied_with_best for row in result.rows] == [True, False, True, False]
    assert [row.terms for row in result.rows] == [3, 1, 3, 1]
    assert (result.trained_on, result.tested_on) == (120, 30)
    assert pages.store.catalog.models.current_key == model


def test_compare_on_input_agrees_with_evaluate(pages):
    test = [*(page(n) for n in range(500, 560)), {"text": "no label"}]
    [row] = pages.compare(test, methods="svm", selections="df:2").rows
    pages.train("svm", select="df:2")
    scores = pages.evaluate(test)
    assert 0.5 < row.accuracy == scores.accuracy < 1
    assert row.macro_f1 == scores.macro_f1


def test_a_list_applies_to_the_methods_that_take_it(pages):
    rows = [json.loads(line) for line in run("compare", pages, "--methods", "lsi,svm", "-k", "1,5", "--json")]
    assert [row["name"] for row in rows] == ["lsi k=1", "lsi k=5", "svm"]
    assert all(row["pages_per_second"] > 0 and row["train_seconds"] > 0 for row in rows)


def test_senseless_comparisons_are_refused(pages, tmp_path):
    with pytest.raises(UsageError, match="no neighbours"):
        pages.compare(methods="svm", k=[1, 5])
    with pytest.raises(UsageError, match="rows"):
        pages.compare(k=range(1, 900))
    with pytest.raises(InputError, match="label"):
        pages.compare({"text": "no label"}, methods="svm")
    with Collection(tmp_path) as lone:
        lone.add(page(0))
        with pytest.raises(InputError, match="two categories"):
            lone.compare()


def test_the_report_stands_alone(pages, tmp_path):
    report = tmp_path / "report.html"
    lines = run(
        "compare", pages, "--methods", "svm", "--selections", "ig:1,ig:9,df:9", "--report", str(report)
    )
    assert lines[1].startswith("svm select=ig:1")
    html = lxml.html.parse(report)
    assert [len(plot.xpath(".//circle")) for plot in html.xpath("//svg")] == [3, 3]
    assert not html.xpath("//*[@src or @href]")
