"""Any sequence of changes agrees with a plain model in memory."""

import shutil
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from pagekin import Collection
from pagekin.classifier.features.vectors import unit_length
from pagekin.core.page import Page
from pagekin.indexer.index.building import build_segment
from pagekin.indexer.index.counts import segment_counts
from pagekin.models.predicting import load_model

WORDS = ["apple", "pear", "plum", "fig", "熊猫", "电脑"]
texts = st.lists(st.sampled_from(WORDS), min_size=1, max_size=3).map(" ".join)
ids, labels = st.sampled_from("abcdefghij"), st.sampled_from("xyz")


class Sequences(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.collection = Collection(self.folder / "c")
        self.collection.add([])
        self.texts, self.labels, self.has_model = {}, {}, False

    def teardown(self):
        self.collection.close()
        shutil.rmtree(self.folder)

    @rule(pages=st.lists(st.tuples(ids, texts), max_size=5))
    def add_or_replace(self, pages):
        pages = [(name, f"{text} only{name}") for name, text in pages]  # so that none is a near-copy
        self.collection.add({"id": name, "text": text} for name, text in pages)
        self.texts.update(pages)

    @rule(name=ids)
    def remove(self, name):
        self.collection.remove(name, labelled=True)
        self.texts.pop(name, None)
        self.labels.pop(name, None)

    @rule(names=st.lists(ids, min_size=1), label=labels)
    def label(self, names, label):
        self.collection.label(label, pages=names)
        self.labels.update({name: label for name in names if name in self.texts})

    @rule(old=labels, new=labels)
    def merge_categories(self, old, new):
        if old in self.labels.values():
            self.collection.rename(old, new)
            self.labels = {name: new if own == old else own for name, own in self.labels.items()}

    @rule()
    def merge_segments(self):
        with self.collection.store.index_writer("test") as writer:
            if writer.segments:
                writer.merge_these(list(range(len(writer.segments))))
                writer.commit()

    @rule()
    def reopen(self):
        self.collection.close()
        self.collection = Collection(self.folder / "c")

    @precondition(lambda self: self.labels)
    @rule()
    def train(self):
        self.collection.train("knn", k=10)
        self.has_model = True

    @invariant()
    def matches_and_facets_agree(self):
        for word in WORDS:
            found = self.collection.search(word, limit=20, fold=False)
            wanted = {name for name, text in self.texts.items() if word in text.split()}
            assert {hit.id for hit in found.hits} == wanted
            assert found.facets["category"] == Counter(self.labels.get(name, "unknown") for name in wanted)

    @precondition(lambda self: self.has_model and self.labels)
    @invariant()
    def exact_neighbours_agree(self):
        query, store = "apple 熊猫 pear", self.collection.store
        pages = [Page(text=text) for text in (query, *(self.texts[name] for name in self.labels))]
        counts = segment_counts(build_segment(pages, store.catalog.analysis))
        vectors = load_model(store)[1].classifier.fit.vectoriser.transform(counts, onto=counts.keys)
        similarities = unit_length(vectors[1:]).toarray() @ vectors[:1].toarray()[0]
        (answer,) = self.collection.classify({"text": query}, exact=True, explain=True)
        found = {neighbour.id: neighbour.similarity for neighbour in answer.explanation.neighbours}
        assert set(found) <= set(self.labels)
        np.testing.assert_allclose([found.get(name, 0) for name in self.labels], similarities, atol=1e-4)


TestSequences = Sequences.TestCase
TestSequences.settings = settings(max_examples=30, stateful_step_count=25)
