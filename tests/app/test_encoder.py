"""`train --encoder`, with a stand-in for the library. tests/encoder/ has the real one."""

import shutil
import sqlite3
import sys
import zlib
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from fastapi.testclient import TestClient
from typer.testing import CliRunner

from pagekin import Collection
from pagekin.cli.main import build_app
from pagekin.core.errors import InputError, NotFoundError, UsageError
from pagekin.models.encoder import Encoder
from pagekin.web.access import Access
from pagekin.web.app import create_app
from support.topics import pagekin
from support.wide_topics import TOPICS, accuracy, first_of_each, partly_labelled, wide_pages

PAGES, UNSEEN = wide_pages(), wide_pages(dict.fromkeys(TOPICS, 40), seed=1, prefix="u")
FEW = first_of_each(PAGES, dict.fromkeys(TOPICS, 3))
CHINESE = dict(zip(TOPICS, ("苹果", "船", "彗星", "鼓"), strict=True))


class StandIn:
    """Knows which topic each word is about, in two languages. `seed` makes it another model."""

    def __init__(self, folder):
        self.folder, self.seed, self.read, self.loads = folder, 0, [], 0

    def load(self, name, source, remembered):
        self.loads += 1
        return Encoder(name, self.encode)

    def encode(self, texts):
        self.read += texts
        vectors = np.array([sum(map(self.vector, text.split()), np.full(32, 1e-3)) for text in texts])
        return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)

    def vector(self, word):
        topics = [topic for topic in TOPICS if word.startswith((topic, CHINESE[topic]))]
        return np.random.default_rng([self.seed, zlib.crc32([*topics, word][0].encode())]).normal(size=32)

    def pages_read(self):
        pages, self.read = [text for text in self.read if "common" in text], []
        return pages


@pytest.fixture
def encoder(tmp_path, monkeypatch):
    stand_in = StandIn(tmp_path / "encoder")
    stand_in.folder.mkdir()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr("pagekin.models.encoder._load", stand_in.load)
    return stand_in


@pytest.fixture
def taught(tmp_path, encoder):
    with partly_labelled(tmp_path / "taught", PAGES, FEW) as collection:
        collection.train(encoder=encoder.folder)
        assert len(encoder.pages_read()) > 400
        yield collection


def in_catalog(collection, sql):
    with closing(sqlite3.connect(collection.path / "catalog.sqlite")) as db, db:
        return db.execute(sql).fetchall()


def confidences(collection):
    return [answer.confidence for answer in collection.classify(UNSEEN)]


def test_names_in_one_language_classify_pages_in_another(tmp_path, encoder, monkeypatch):
    monkeypatch.setattr("pagekin.models.embedding._SAMPLE_WORDS", 3000)
    collection = partly_labelled(tmp_path / "c", PAGES, [])
    collection.categories(list(CHINESE.values()))
    with pytest.raises(InputError, match="found no unlabelled page"):
        collection.train()
    assert collection.train(encoder=encoder.folder).encoder == str(encoder.folder)
    assert 100 < len(encoder.pages_read()) < 150
    assert accuracy(collection, [page | {"labels": [CHINESE[page["labels"][0]]]} for page in UNSEEN]) > 0.9


def test_it_tells_the_topics_of_words_that_never_meet(tmp_path, encoder):
    def one_word_each(pages):
        own = [
            next(word for word in page["text"].split() if word[-1] == "x" and "common" not in word)
            for page in pages
        ]
        return [
            page | {"text": f"{word} only{n}x"} for n, (page, word) in enumerate(zip(pages, own, strict=True))
        ]

    pages = one_word_each(wide_pages(dict.fromkeys(TOPICS, 600)))
    collection = partly_labelled(tmp_path / "c", pages, first_of_each(pages, dict.fromkeys(TOPICS, 5)))
    collection.train()
    assert accuracy(collection, one_word_each(UNSEEN)) < 0.4
    collection.train(encoder=encoder.folder)
    assert accuracy(collection, one_word_each(UNSEEN)) > 0.7


def test_an_encoder_that_knows_nothing_is_set_aside(tmp_path, encoder, monkeypatch):
    monkeypatch.setattr("pagekin.classifier.teaching.teacher._ENCODER_SHARE", 100.0)  # so that it can do harm
    noise = np.random.default_rng(0)
    encoder.vector = lambda word: noise.normal(size=32)
    short = [page | {"text": " ".join(page["text"].split()[:6])} for page in PAGES]
    collection = partly_labelled(tmp_path / "c", short, first_of_each(short, dict.fromkeys(TOPICS, 15)))
    collection.train()
    without = confidences(collection)
    collection.train(encoder=encoder.folder)
    assert confidences(collection) == without


def test_training_again_reads_only_changed_pages_and_gives_the_same_model(taught, encoder):
    before = confidences(taught)
    assert taught.train().encoder == str(encoder.folder)
    assert not encoder.pages_read() and confidences(taught) == before
    taught.add([FEW[0] | {"text": "common1x boat1x"}])
    taught.train()
    assert encoder.pages_read() == ["common1x boat1x"]


def test_another_model_under_the_same_name_reads_every_page_again(taught, encoder):
    encoder.seed = 1
    taught.train()
    assert len(encoder.pages_read()) > 400


def test_a_damaged_vector_is_made_again(taught, encoder):
    in_catalog(taught, "UPDATE embeddings SET data = zeroblob(64) WHERE rowid = 1")
    assert taught.check().ok
    taught.train()
    assert len(encoder.pages_read()) == 1


def test_an_interrupted_run_keeps_the_vectors_that_it_made(tmp_path, encoder):
    def interrupt(done, total):
        raise KeyboardInterrupt

    collection = partly_labelled(tmp_path / "c", PAGES, FEW)
    with pytest.raises(KeyboardInterrupt):
        collection.train(encoder=encoder.folder, embedding_progress=interrupt)
    first = encoder.pages_read()
    collection.train(encoder=encoder.folder)
    assert len(first) == 256 and not set(first) & set(encoder.pages_read())


def test_a_backup_keeps_the_vectors_and_a_removed_page_loses_its_own(taught, encoder, tmp_path):
    taught.backup(tmp_path / "copy")
    assert Collection(tmp_path / "copy").train().encoder and not encoder.pages_read()
    taught.remove([page["id"] for page in PAGES], labelled=True)
    assert not in_catalog(taught, "SELECT * FROM embeddings") and taught.check().ok


def test_vectors_stay_until_no_scheme_remembers_the_encoder(taught, encoder):
    other = taught.in_scheme("other")
    other.categories(TOPICS)
    assert other.train().encoder is None
    other.train(encoder=encoder.folder)
    encoder.pages_read()
    assert taught.train(encoder=False).encoder is None and taught.train().encoder is None
    assert other.train().encoder and not encoder.pages_read()
    other.train(encoder=False)
    assert not in_catalog(taught, "SELECT * FROM embeddings")


def test_a_method_that_cannot_be_taught_refuses_an_encoder_and_does_not_forget_one(taught, encoder):
    with pytest.raises(UsageError, match="default method"):
        taught.train("knn", encoder=encoder.folder)
    assert taught.train("knn").encoder is None and encoder.loads == 1
    assert taught.train().encoder


def test_with_no_unlabelled_pages_it_says_that_the_encoder_taught_nothing(tmp_path, encoder):
    report = partly_labelled(tmp_path / "c", FEW, FEW).train(encoder=encoder.folder)
    assert report.encoder is None and any("encoder" in note for note in report.notes)


def test_cross_validation_uses_the_models_encoder(taught, encoder):
    taught.evaluate(exact=True)
    assert encoder.loads == 2


def test_a_missing_encoder_stops_training_and_the_model_still_classifies(taught, encoder):
    model = taught.info().model
    shutil.rmtree(encoder.folder)
    with pytest.raises(NotFoundError, match=r"no longer there.*--no-encoder"):
        taught.train()
    assert taught.info().model == model and accuracy(taught, UNSEEN) > 0.9


def test_a_collection_cannot_choose_a_folder_for_its_next_owner(taught, encoder, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "another user"))
    with pytest.raises(NotFoundError, match="you have not named"):
        taught.train()
    monkeypatch.chdir(tmp_path)
    for relative in ("encoder", "./encoder"):
        in_catalog(taught, f"""UPDATE settings SET value = '"{relative}"' WHERE name = 'encoder'""")
        with pytest.raises((NotFoundError, UsageError), match="--no-encoder"):
            taught.train()
    assert encoder.loads == 1


def test_remembered_weights_must_be_safetensors(taught, encoder):
    (encoder.folder / "2_Dense").mkdir()
    (encoder.folder / "2_Dense/pytorch_model.bin").touch()
    with pytest.raises(NotFoundError, match="not safetensors"):
        taught.train()
    (encoder.folder / "2_Dense/model.safetensors").touch()
    assert taught.train().encoder


def test_an_http_caller_cannot_name_one(taught, encoder):
    with TestClient(create_app(taught, Access()), base_url="http://localhost:8000") as client:
        answer = client.post("/api/train", json={"encoder": str(encoder.folder)})
    assert answer.status_code in (400, 422) and "encoder" in answer.text and encoder.loads == 1


def test_the_command_names_uses_and_drops_it(tmp_path, encoder):
    path = partly_labelled(tmp_path / "c", PAGES, FEW).path

    def train(*options):
        return CliRunner().invoke(build_app(), ["train", str(path), *options], catch_exceptions=False).output

    assert str(encoder.folder) in train("--encoder", str(encoder.folder))
    assert str(encoder.folder) in train()
    assert "encoder" not in train("--no-encoder")
    assert "not both" in pagekin("train", path, "--encoder", tmp_path, "--no-encoder", status=2).stderr


@pytest.mark.parametrize("name", ["", "./nowhere", "a/b/c", "http://localhost/model", Path("nowhere")])
def test_what_is_no_folder_and_no_name_is_refused(taught, name):
    with pytest.raises(NotFoundError, match="no folder"):
        taught.train(encoder=name)


def test_without_the_extra_it_says_what_to_install(tmp_path, monkeypatch):
    for library in ("torch", "sentence_transformers", "huggingface_hub"):
        monkeypatch.setitem(sys.modules, library, None)
    collection = partly_labelled(tmp_path / "c", PAGES, FEW)
    with pytest.raises(UsageError, match=r"pip install .*\[encoder\]"):
        collection.train(encoder=tmp_path)
    assert collection.train().encoder is None
