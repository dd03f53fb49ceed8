import json
import subprocess
import sys

import pytest

from pagekin import Collection
from pagekin.core.errors import NotFoundError, UsageError
from pagekin.labels import groups as suggest
from support.serving import TOPICS, pages, unlabelled


def members(collection, label):
    return {hit.id for hit in collection.search(categories=label, limit=1000, fold=False).hits}


def topic_of(group):
    return group.typical[0].id.partition("-")[0]


@pytest.mark.parametrize("each", [3, 40])
def test_groups_are_the_topics(tmp_path, each):
    collection = unlabelled(tmp_path / "c", each)
    groups = collection.suggest(3)
    assert groups == collection.suggest(3)
    assert {topic_of(group) for group in groups} == set(TOPICS)
    for group in groups:
        topic = topic_of(group)
        assert all(term in TOPICS[topic] for term in group.terms[:5])
        assert collection.name_group(group.group, topic).labelled == group.pages
        assert members(collection, topic) == {f"{topic}-{number}" for number in range(each)}


def test_pages_beyond_the_sample_join_their_group(tmp_path, monkeypatch):
    monkeypatch.setattr(suggest, "_SAMPLE_PAGES", 30)
    monkeypatch.setattr(suggest, "_BLOCK_PAGES", 50)
    groups = unlabelled(tmp_path / "c", 60).suggest(3)
    assert {topic_of(group): group.pages for group in groups} == dict.fromkeys(TOPICS, 60)


def test_naming_labels_the_pages_that_were_shown(tmp_path):
    collection = unlabelled(tmp_path / "c", 4)
    (food,) = [group for group in collection.suggest(3) if topic_of(group) == "food"]
    collection.add(pages(4, start=4))
    collection.remove("food-0")
    collection.label("mine", pages="food-1")
    result = Collection(tmp_path / "c").name_group(food.group, "meals")
    assert members(collection, "meals") == {"food-2", "food-3"} and result.protected == 1
    collection.undo()
    assert not members(collection, "meals")


@pytest.mark.parametrize(
    ("texts", "grouped"),
    [([], 0), (["。。。"], 0), (["apple"], 1), (["apple", "pear", "。"], 2), (["red apple pie"] * 5, 5)],
)
def test_tiny_collections(tmp_path, texts, grouped):
    collection = Collection(tmp_path / "c")
    collection.add([{"id": str(number), "text": text} for number, text in enumerate(texts)])
    for wanted in (None, 50):
        assert sum(group.pages for group in collection.suggest(wanted)) == grouped


def test_wrong_requests(tmp_path):
    collection = unlabelled(tmp_path / "c", 2)
    with pytest.raises(NotFoundError, match="pagekin suggest"):
        collection.name_group(1, "a")
    with pytest.raises(UsageError):
        collection.suggest(0)
    collection.suggest()
    with pytest.raises(UsageError):
        collection.name_group(1, " / ")


def test_the_command_names_all_groups_or_none(tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "pagekin", "suggest", tmp_path / "c", "--json", *arguments]
        done = subprocess.run(command, capture_output=True)
        return done.returncode, [json.loads(line) for line in done.stdout.splitlines()]

    collection = unlabelled(tmp_path / "c", 4)
    assert [group["pages"] for group in run("--groups", "3")[1]] == [4, 4, 4]
    assert run("--name", "sport")[0] == 2
    assert run("--name", "1=a", "--name", "9=b")[0] == 1 and collection.info().labelled == 0
    assert [result["labelled"] for result in run("--name", "1=a", "--name", "2=b=c")[1]] == [4, 4]
    assert collection.info().categories == {"a": 4, "b=c": 4}
