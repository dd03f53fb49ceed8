"""Training from names, few labels and the unlabelled pages."""

import random

import pytest

from pagekin import Collection
from pagekin.core.errors import InputError
from support.topics import pagekin
from support.wide_topics import (
    TOPICS,
    accuracy,
    first_of_each,
    partly_labelled,
    wide_pages,
    without_labels,
)

PAGES, UNSEEN = wide_pages(), wide_pages(dict.fromkeys(TOPICS, 40), seed=1, prefix="u")
FEW = first_of_each(PAGES, dict.fromkeys(TOPICS, 3))


@pytest.fixture
def named(tmp_path):
    collection = partly_labelled(tmp_path / "named", PAGES, [])
    collection.categories(TOPICS)
    return collection


def confidences(collection):
    return [answer.confidence for answer in collection.classify(without_labels(UNSEEN))]


def test_unlabelled_pages_make_three_labels_a_class_enough(tmp_path):
    alone, taught = partly_labelled(tmp_path / "a", FEW, FEW), partly_labelled(tmp_path / "t", PAGES, FEW)
    assert alone.train().unlabelled == 0 and accuracy(alone, UNSEEN) < 0.7
    report = taught.train()
    assert (report.method, report.pages) == ("hybrid", 12) and 0.9 * len(PAGES) < report.unlabelled < len(
        PAGES
    )
    assert accuracy(taught, UNSEEN) > 0.95 and sum(confidences(taught)) / len(UNSEEN) > 0.75
    assert taught.info().labelled == 12
    explanations = [answer.explanation for answer in taught.classify(without_labels(UNSEEN), explain=True)]
    neighbours = {neighbour.id for own in explanations for neighbour in own.neighbours}
    assert neighbours and neighbours <= {page["id"] for page in FEW}
    assert all(own.margin == pytest.approx(sum(own.parts.values()), abs=1e-2) for own in explanations)


def test_a_small_pool_changes_nothing(tmp_path):
    others = [page for page in PAGES if page not in FEW][:30]
    alone, beside = (partly_labelled(tmp_path / str(len(own)), FEW + own, FEW) for own in ([], others))
    alone.train()
    assert beside.train().unlabelled == 0 and confidences(beside) == confidences(alone)


def test_the_same_data_gives_the_same_model_whatever_was_predicted(tmp_path):
    collection = partly_labelled(tmp_path / "c", PAGES, FEW)
    collection.train()
    before = confidences(collection)
    collection.train("knn")
    collection.reclassify()
    collection.train()
    assert confidences(collection) == before


def test_no_teacher_sees_a_held_out_label(tmp_path):
    rng = random.Random(0)
    pages = [page | {"labels": [rng.choice("ab")]} for page in PAGES]
    assert partly_labelled(tmp_path / "c", pages, pages[:120]).train().held_out.accuracy < 0.65


def test_cross_validation_scores_the_taught_model(tmp_path):
    collection = partly_labelled(tmp_path / "c", PAGES, FEW)
    before = collection.evaluate().accuracy
    assert before == collection.train().held_out.accuracy > 0.9


def test_classes_that_cut_across_the_topics_are_not_hurt(tmp_path):
    def typed(pages):
        kinds = [("form", "list")[n % 2] for n in range(len(pages))]
        return [
            page | {"text": f"{page['text']} {kind}{n % 3}x", "labels": [kind]}
            for n, (page, kind) in enumerate(zip(pages, kinds, strict=True))
        ]

    pages, unseen = typed(PAGES), typed(UNSEEN)
    alone, taught = (partly_labelled(tmp_path / str(n), pages[:n], pages[:60]) for n in (60, len(pages)))
    alone.train()
    assert taught.train().unlabelled and accuracy(taught, unseen) >= accuracy(alone, unseen) - 0.02 > 0.9


def test_a_class_of_three_examples_holds_its_own_beside_large_ones(tmp_path):
    pages = wide_pages(dict.fromkeys(TOPICS, 200))
    labelled = first_of_each(pages, dict.fromkeys(TOPICS, 100) | {"drum": 3})
    collection = partly_labelled(tmp_path / "c", pages, labelled)
    collection.train()
    assert accuracy(collection, first_of_each(UNSEEN, {"drum": 40})) > 0.9 < accuracy(collection, UNSEEN)


def test_a_class_that_is_most_of_the_collection_keeps_the_subjects_that_its_labels_miss(tmp_path):
    def merged(pages):
        return [page if page["labels"][0] in TOPICS[:2] else page | {"labels": ["rest"]} for page in pages]

    topics = [*TOPICS[:2], *(f"other{letter}" for letter in "abcdefghijkl")]
    pages = merged(wide_pages(dict.fromkeys(topics, 80)))
    labelled = first_of_each(pages, dict.fromkeys(["apple", "boat", "rest"], 6))
    collection = partly_labelled(tmp_path / "c", pages, labelled)
    collection.train()
    assert accuracy(collection, merged(wide_pages(dict.fromkeys(topics, 15), seed=1))) > 0.75


def test_several_labels_a_page_are_still_found(tmp_path):
    def doubled(pages):
        return [
            page | {"text": f"{page['text']} {other['text']}", "labels": page["labels"] + other["labels"]}
            if n % 3 == 0 and page["labels"] != other["labels"]
            else page
            for n, (page, other) in enumerate(zip(pages, wide_pages(seed=len(pages)), strict=False))
        ]

    pages = doubled(PAGES)
    alone, taught = (partly_labelled(tmp_path / str(n), pages[:n], pages[:60]) for n in (60, len(pages)))
    assert alone.train().several_labels and taught.train().several_labels
    assert taught.evaluate(doubled(UNSEEN)).micro_f1 > alone.evaluate(doubled(UNSEEN)).micro_f1 + 0.03


def test_names_alone_make_a_model_that_every_job_can_use(named):
    report = named.train()
    assert report.classes == dict.fromkeys(TOPICS, 0) and report.held_out is None
    assert "review --random" in report.notes[0]
    assert accuracy(named, UNSEEN) > 0.95 and named.evaluate(UNSEEN).accuracy > 0.95
    answer = next(iter(named.classify(without_labels(UNSEEN[:1]), explain=True)))
    assert answer.explanation.terms_for[0][0].startswith(answer.labels[0][:4])
    assert not answer.explanation.neighbours
    assert not next(iter(named.classify([{"text": "nothing that was ever seen"}]))).labels
    named.reclassify()
    info = named.info()
    assert (info.labelled, info.predicted, info.model.retrain_due) == (0, len(PAGES), False)
    assert len(named.review(5).to_label) == len(named.audit(5)) == 5
    with pytest.raises(InputError, match="review --random"):
        named.evaluate()


def test_a_label_given_after_training_on_names_does_not_swallow_the_rest(named):
    named.train()
    named.label(PAGES[0]["labels"], pages=PAGES[0]["id"])
    named.label("new", pages=PAGES[1]["id"])
    assert accuracy(named, UNSEEN) > 0.9 and named.info().model.retrain_due
    assert next(iter(named.classify(without_labels(PAGES[1:2])))).labels == ("new",)


@pytest.mark.parametrize("counts", [{"apple": 1}, {"apple": 2, "boat": 1}, {"apple": 60, "boat": 60}])
def test_names_and_labels_mix(tmp_path, counts):
    collection = partly_labelled(tmp_path / "c", PAGES, first_of_each(PAGES, counts))
    collection.categories(TOPICS)
    assert collection.train().classes == dict.fromkeys(TOPICS, 0) | counts
    assert accuracy(collection, UNSEEN) > 0.93


def test_labels_outweigh_misleading_names(tmp_path):
    collection = partly_labelled(tmp_path / "c", PAGES, first_of_each(PAGES, dict.fromkeys(TOPICS, 15)))
    collection.categories({"apple": "boat boat3x boat4x", "boat": "apple apple3x apple4x"})
    collection.train()
    assert accuracy(collection, UNSEEN) > 0.95


def test_a_description_finds_the_pages_that_a_name_does_not(tmp_path):
    collection = partly_labelled(tmp_path / "c", PAGES, [])
    collection.categories(["things", "things/big_apple", "boat", "sky", "music"])
    report = collection.train()
    assert list(report.classes) == ["boat", "things/big_apple"] and "'music', 'sky'" in report.notes[0]
    collection.categories({"sky": "A comet, and the like.", "music": "drums"})
    assert collection.info().model.retrain_due
    collection.train()
    names = dict(zip(TOPICS, ["things/big_apple", "boat", "sky", "music"], strict=True))
    assert accuracy(collection, [page | {"labels": [names[page["labels"][0]]]} for page in UNSEEN]) > 0.95


def test_a_rare_name_does_not_take_over_part_of_another_class(tmp_path):
    pages = wide_pages(dict.fromkeys(TOPICS, 120) | {"egg": 120})
    for page in pages:  # two subjects make up one category, and two of its pages mention another name
        page["text"] = " ".join("drum" if word == "egg" else word for word in page["text"].split())
    for page in first_of_each(pages, {"egg": 2}):
        page["text"] += " zebra"
    collection = partly_labelled(tmp_path / "c", pages, [])
    collection.categories([*TOPICS, "zebra"])
    collection.train()
    assert sum(answer.labels == ("zebra",) for answer in collection.classify(without_labels(pages))) < 30


def test_an_undone_label_is_no_class_though_pages_hold_its_name(tmp_path):
    collection = partly_labelled(tmp_path / "c", PAGES, [])
    collection.categories(["apple", "boat"])
    collection.label("comet", pages="p0")
    collection.undo()
    assert list(collection.train().classes) == ["apple", "boat"]


def test_names_that_cannot_be_learned_are_refused_with_the_reason(named, tmp_path):
    with pytest.raises(InputError, match="Only the default method"):
        named.train("knn")
    lone = partly_labelled(tmp_path / "lone", PAGES, [])
    lone.categories(["apple", "zebra"])
    with pytest.raises(InputError, match=r"found no unlabelled page.*'zebra'.*two or more"):
        lone.train()


@pytest.mark.parametrize(
    "texts", [["apple", "boat"], ["apple boat"], ["apple pie", "apple tart", "boat", ""]]
)
def test_names_work_on_a_tiny_collection(tmp_path, texts):
    collection = Collection(tmp_path / "c")
    collection.add([{"id": str(n), "title": "", "text": text} for n, text in enumerate(texts)])
    collection.categories(["apple", "boat"])
    collection.train()
    assert next(iter(collection.classify([{"text": "apple"}]))).labels == ("apple",)


def test_the_command_says_what_it_learned_from(named):
    said = pagekin("train", named.store.path)
    assert "names alone" in said.stdout and "446 unlabelled pages" in said.stdout
    assert "no score" in said.stderr


def linked_site(same_topic):
    """Pages whose words say little. Each links to one home page, and to four of its own topic or of any."""
    rng, pages = random.Random(0), wide_pages()
    for page in pages:
        others = [other for other in pages if other["labels"] == page["labels"] or not same_topic]
        links = "".join(f'<a href="/{other["id"]}">x</a>' for other in [pages[0], *rng.sample(others, 4)])
        words = [
            word for word in page.pop("text").split() if word.startswith("common") or rng.random() < 0.25
        ]
        page |= {"url": f"http://e.test/{page['id']}", "html": f"<nav>{links}</nav><p>{' '.join(words)}</p>"}
    return pages


def stored_accuracy(path, pages):
    collection = partly_labelled(path, pages, first_of_each(pages, dict.fromkeys(TOPICS, 8)))
    collection.train()
    return accuracy(collection, pages)


def test_links_help_where_they_follow_the_classes_and_do_no_harm_elsewhere(tmp_path):
    unlinked = [page | {"html": page["html"].partition("</nav>")[2]} for page in linked_site(False)]
    without = stored_accuracy(tmp_path / "without", unlinked)
    assert stored_accuracy(tmp_path / "telling", linked_site(True)) > without + 0.1
    assert stored_accuracy(tmp_path / "random", linked_site(False)) > without - 0.03
