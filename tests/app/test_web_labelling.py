"""The queues, a page's reasons, and the candidate model."""

import pytest

from pagekin import Collection
from pagekin.core.errors import ChangedError
from pagekin.core.labels import stamp_of
from support.screens import Visitor
from support.serving import pages, trained, unlabelled

STORIES = {
    "sport": "Footballers played every match, and the referee whistled at the goalies in 13 minutes.",
    "money": "Companies are trading securities, and the economies of bankers kept rising in 13 cities.",
    "farm": "Harvesting of berries is easier, say the families whose ponies graze in the valleys.",
}


@pytest.fixture
def collection(tmp_path):
    return trained(tmp_path / "c")


@pytest.fixture(scope="module")
def english(tmp_path_factory):
    def page(name, number, *topics):
        words = " ".join(STORIES[topic] for topic in topics).split()
        text = " ".join(words[number:] + [f"filler{name}{number}x{n}" for n in range(12)] + words[:number])
        return {"id": f"{name}{number}", "text": text, "labels": topics if number < 7 else ()}

    collection = Collection(tmp_path_factory.mktemp("english") / "c")
    singles = [page(topic, number, topic) for topic in STORIES for number in range(9)]
    collection.add(singles + [page("both", number, "sport", "farm") for number in range(9)], jobs=1)
    collection.train()
    collection.reclassify()
    return collection


def test_people_read_words_and_never_stems(english):
    written = set(" ".join(STORIES.values()).replace(",", "").replace(".", "").lower().split())
    explanations = [
        english.explain("money8").explanation,
        english.classify({"text": STORIES["sport"]}, explain=True, jobs=1)[0].explanation,
    ]
    shown = [term for why in explanations for term, _ in why.terms_for + why.neighbours[0].shared_terms]
    shown += [term for terms in english.terms().values() for term, _ in terms]
    shown += [term for group in english.suggest(3) for term in group.terms]
    words = {word.lower() for term in shown for word in term.split() if not word.startswith("filler")}
    assert {"footballers", "companies", "berries"} <= words <= written


def test_a_reason_is_a_sentence_whose_words_are_marked_and_find_pages(english):
    visitor = Visitor(english).open("/page?id=money8")
    words, links = visitor.all("//a[@class='term for']/text()"), visitor.all("//*[@id='why']//p/a/@href")
    assert visitor.text("//p[@class='reason']").startswith(f"The page says {words[0]}, ")
    assert set(words) == set(visitor.all("//article//mark/text()")) and "13" not in words
    assert all(visitor.open(link).all("//article") for link in links)


@pytest.mark.parametrize("page", ["both1", "both8"])
def test_each_label_has_its_own_reason(english, page):
    headings = Visitor(english).open("/page", id=page).all("//*[@id='why']/h2/text()")
    assert sorted(headings) == ["Why farm, and not money", "Why sport, and not money"]


def test_a_page_says_when_the_model_differs_from_its_tag(collection):
    visitor = Visitor(collection)
    assert not visitor.open("/page?id=food-10").all("//*[@id='differs']")
    collection.label("cooking", pages=[f"food-{n}" for n in range(8)])
    collection.train()
    assert "now answer cooking" in visitor.open("/page?id=food-10").text("//*[@id='differs']")


def test_a_doubted_label_is_argued_against_and_leaves_once_kept(collection):
    collection.label("food", pages="space-2")
    collection.train()
    visitor = Visitor(collection).open("/review?kind=suspects")
    assert visitor.shown == "space-2" and "took it for space" in visitor.text("//*[@id='doubt']")
    assert visitor.text("//*[@id='why']/h2") == "Why space, and not food"
    assert not visitor.all("//button[@value='food']/small")
    assert visitor.press("Keep").shown != "space-2"


def test_a_page_takes_several_labels_typed_or_chosen(collection):
    visitor = Visitor(collection).open("/review")
    page = visitor.shown
    visitor.press("food", add="on").press("Save", typed="moon")
    assert (visitor.shown, set(collection.page(page).labels)) == (page, {"food", "moon"})
    assert visitor.press("Keep food, moon").shown != page
    other = visitor.shown
    visitor.press("None of these")
    assert collection.page(other).label_none
    assert visitor.press("Undo").shown == other and not collection.page(other).label_none
    visitor.settle()


def test_a_category_keeps_its_key(collection):
    def keys():
        buttons = Visitor(collection).open("/review").all("//button[@name='label']")
        return {button.get("value"): button.get("data-key") for button in buttons}

    before = keys()
    collection.label("apples", pages="food-0")
    collection.label("space/moon", pages="space-0")
    assert keys().items() > before.items()
    before = keys()
    collection.remove_categories("food", labelled=True)
    collection.rename("apples", "zucchini")
    before["zucchini"] = before.pop("apples")
    assert keys().items() < before.items()


def test_skipped_pages_stay_away_until_they_are_asked_for(tmp_path):
    collection = unlabelled(tmp_path / "c", 8)
    visitor, seen = Visitor(collection).open("/review"), []
    while visitor.shown:
        seen.append(visitor.shown)
        visitor.press("Skip")
        if len(seen) == 3:
            visitor = Visitor(collection).open("/review")
    assert len(seen) == len(set(seen)) == 24
    assert visitor.press("Bring back").shown


def test_a_candidate_steers_the_queue_and_changes_nothing_until_it_is_applied(tmp_path):
    collection = unlabelled(tmp_path / "c", 14)
    visitor = Visitor(collection).open("/review")
    for _ in range(4):
        for _ in range(4):
            visitor.press("Save", typed=visitor.shown.rpartition("-")[0])
        visitor.settle()
    assert "Accept" in visitor.open("/review").text() and "right, and probably" in visitor.text(
        "//*[@id='score']"
    )
    assert (collection.health().model, collection.info().predicted) == (None, 0)
    assert visitor.open("/model").all("//*[@id='curve']//circle")
    assert "26 would change" in visitor.press("Preview").text() and not collection.runs()
    candidate = collection.candidate_key()
    assert "26 got a category" in visitor.press("Apply").text()
    assert (collection.health().model, collection.candidate_key()) == (candidate, None)


def test_candidates_never_displace_the_models_that_a_rollback_needs(collection):
    first, second = collection.health().model, collection.train().model
    candidates = [collection.train(candidate=True).model for _ in range(3)]
    assert len(list((collection.path / "models").glob("*.model"))) == 3 and not collection.check().faults
    with pytest.raises(ChangedError):
        collection.apply(candidates[0])
    assert collection.health().model == second and collection.rollback().model == first


def test_the_audit_is_blind_and_scores_the_model(collection):
    visitor = Visitor(collection).open("/review?kind=audit").press("Draw")
    while visitor.shown:
        assert not visitor.all("//*[@id='why'] | //mark | //button/small | //*[@data-key='Enter']")
        visitor.press(visitor.shown.rpartition("-")[0])
    assert "12 of 12 pages labelled: 100% right" in visitor.text()
    visitor.settle()


def test_labelling_results_takes_exactly_the_previewed_full_matches(tmp_path):
    collection = Collection(tmp_path / "c")
    texts = {"a": "red apple pie", "b": "apple that is red", "c": "green apple", "d": "red apple tree"}
    collection.add([*({"id": id, "text": text} for id, text in texts.items()), *pages(9)], jobs=1)
    collection.label("garden", pages="d")
    visitor = Visitor(collection).open("/search?q=red+apple").follow("Label these")
    assert sorted(visitor.all("//input[@name='id']/@value")) == ["a", "b", "c", "d"]
    collection.add({"id": "late", "text": "a red apple arrives"})
    visitor.press("Label the ticked", label="fruit")
    assert {hit.id for hit in collection.search(categories="fruit").hits} == {"a", "b"}
    assert collection.page("a").label_origin == "query"
    visitor.press("Undo")
    assert collection.info().categories == {"garden": 1}


def test_a_named_group_shows_its_name_and_a_changed_one_is_not_named(tmp_path):
    collection = unlabelled(tmp_path / "c")
    visitor = (
        Visitor(collection).open("/suggest").press("Find groups", groups=3).press("Name it", label="one")
    )
    assert visitor.all("//*[@id='group-1']//a[@class='chip given']/@href") == ["/search?category=one"]
    collection.suggest(1)
    visitor.press("Name it", 409, label="two")
    assert collection.info().categories == {"one": 8}


def test_a_language_models_labels_are_marked_as_such(collection):
    exported = {
        "id": "food-10",
        "labels": ["space"],
        "label_origin": "model",
        "label_stamp": stamp_of(["space"]),
    }
    collection.label_from(exported)
    visitor = Visitor(collection)
    for screen in ("/search?source=model", "/search/label?source=model", "/page?id=food-10"):
        assert "space Labelled by a language model" in visitor.open(screen).text()
    assert "Language model" in visitor.open("/categories").text()


def test_a_label_that_is_given_while_locked_is_saved_on_unlocking(collection):
    visitor = Visitor(collection, token="w" * 16, read_token="r" * 16).open("/page?id=food-10", 401)
    visitor.press("Unlock", token="r" * 16).press("space", 401)
    visitor.press("Unlock", 401, token="令牌").press("Unlock", 401, token="r" * 16)
    assert collection.page("food-10").labels == ()
    visitor.press("Unlock", token="w" * 16)
    assert collection.page("food-10").labels == ("space",) and "id=food-10" in visitor.url
    visitor.press("Lock", 401)
