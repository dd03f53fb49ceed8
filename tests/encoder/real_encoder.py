"""The real library and model, which is downloaded once. `make test-encoder` runs this file."""

import json
import os
import random
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Dense

from pagekin import Collection
from pagekin.core.errors import NotFoundError, PagekinError
from pagekin.models.encoder import named_encoder, remembered_encoder
from support.serving import TOPICS
from support.topics import pagekin

NAME = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
OTHER_LANGUAGE = {"sport/football": "sport/football", "food": "cooking", "space": "航天"}


def short_pages(each, seed):
    chance = random.Random(seed)
    return [
        {
            "id": f"{topic}{n}",
            "text": " ".join(chance.sample(words.split(), 6)),
            "topic": OTHER_LANGUAGE[topic],
        }
        for n in range(each)
        for topic, words in TOPICS.items()
    ]


@pytest.fixture(autouse=True)
def own_marks(tmp_path, monkeypatch):
    monkeypatch.setattr("pagekin.models.encoder._mark_of", lambda folder: tmp_path / f"mark{hash(folder)}")


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    with Collection(tmp_path_factory.mktemp("taught")) as collection:
        collection.add(short_pages(40, 0))
        collection.categories(list(OTHER_LANGUAGE.values()))
        collection.train(encoder=NAME)
        yield collection


@pytest.fixture
def folder(tmp_path):
    """The model cut to one layer, with a dense module after it."""
    model = SentenceTransformer(NAME, config_kwargs={"num_hidden_layers": 1})
    model.append(Dense(384, 16))
    model.save(str(tmp_path / "model"), create_model_card=False)
    return tmp_path / "model"


def test_names_in_the_other_language_teach_a_model_that_answers_without_the_library(taught):
    unseen = short_pages(10, 1)
    lines = "\n".join(map(json.dumps, unseen))
    timing = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = pagekin("classify", taught.path, "-", "--json", input=lines, env=timing)
    assert [json.loads(line)["labels"] for line in done.stdout.splitlines()] == [[p["topic"]] for p in unseen]
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "numpy" in loaded and not loaded & {"torch", "sentence_transformers", "huggingface_hub"}


def test_a_remembered_name_asks_no_hub_whether_or_not_it_is_cached(taught, tmp_path):
    asked = []

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

        do_HEAD = do_POST = do_GET

    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        env = os.environ | {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "no_proxy": "*"}
        (tmp_path / NAME).mkdir(parents=True)  # must not be taken for the model
        assert NAME in pagekin("train", taught.path, env=env, cwd=tmp_path).stdout
        env["HF_HUB_CACHE"] = str(tmp_path / "empty")
        assert "not in this machine's cache" in pagekin("train", taught.path, env=env, status=1).stderr
        assert not asked
        refused = pagekin("train", taught.path, "--encoder", "no/such-model", env=env, status=1)
        assert "cannot be loaded" in refused.stderr and asked
        hub.shutdown()


def test_a_folder_is_remembered_only_as_safetensors(folder):
    first = named_encoder(folder).encode(["a boat"])
    assert first.shape == (1, 16) and (remembered_encoder(str(folder)).encode(["a boat"]) == first).all()
    (weights,) = folder.glob("*Dense/model.safetensors")
    torch.save(Dense(384, 16).state_dict(), weights.with_name("pytorch_model.bin"))
    weights.unlink()
    with pytest.raises(NotFoundError, match="not safetensors"):
        remembered_encoder(str(folder))


def test_a_folders_own_code_is_not_run(folder):
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')\nclass Module: ...")
    modules = json.loads((folder / "modules.json").read_text())
    modules[-1]["type"] = "own.Module"
    (folder / "modules.json").write_text(json.dumps(modules))
    with pytest.raises(PagekinError, match="cannot be loaded"):
        named_encoder(folder)
    assert not (folder / "ran").exists()
