"""Any sequence of changes agrees with a plain model in memory."""

import shutil
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from pagekin import Collection
from pagekin.browse.export import stored_pages
from pagekin.classifier.features.vectors import unit_length
from pagekin.core.errors import InputError
from pagekin.core.page import Page
from pagekin.indexer.catalog.pages import Retired
from pagekin.indexer.index.building import build_segment
from pagekin.indexer.index.counts import segment_counts
from pagekin.models.predicting import load_model

WORDS = ["apple", "pear", "plum", "fig", "熊猫", "电脑"]
texts = st.lists(st.sampled_from(WORDS), min_size=1, max_size=3).map(" ".join)
ids, categories = st.sampled_from("abcdefghij"), st.sampled_from(["x", "X", "y", "Y", "z"])


class Sequences(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.collection = Collection(self.folder / "c")
        self.collection.add([])
        self.texts, self.retired, self.has_model = {}, set(), False
        self.batches = {}  # what each did, in order: a page's edits, or the labels that a rename reached
        self.exported = None

    def labels_given(self):
        """Every label ever given, as a batch's number, with its name now."""
        names = {number: batch["label"] for number, batch in self.batches.items() if "label" in batch}
        for batch in self.batches.values():
            names |= {number: batch["to"] for number in batch.get("renamed", ()) if number in names}
        return names

    def labels_of(self, name):
        names, has = self.labels_given(), []
        for number, batch in self.batches.items():
            if name in batch.get("pages", ()):
                has = [*has, number] if batch["add"] else [number]
        return {names[number] for number in has}

    @property
    def live(self):
        return {name: text for name, text in self.texts.items() if name not in self.retired}

    @property
    def labels(self):
        return {name: own for name in self.live if (own := self.labels_of(name))}

    def teardown(self):
        self.collection.close()
        shutil.rmtree(self.folder)

    @rule(pages=st.lists(st.tuples(ids, texts), max_size=5))
    def add_or_replace(self, pages):
        pages = [(name, f"{text} only{name}") for name, text in pages]  # so that none is a near-copy
        self.collection.add({"id": name, "text": text} for name, text in pages)
        self.texts.update(pages)
        self.retired -= dict(pages).keys()

    @rule(name=ids)
    def remove(self, name):
        self.collection.remove(name, labelled=True)
        self.texts.pop(name, None)
        self.retired.discard(name)
        self.exported = None  # adding it again would bring the page back
        for batch in self.batches.values():
            batch.get("pages", set()).discard(name)

    @rule(name=ids)
    def retire(self, name):
        if name in self.live:
            pages = self.collection.store.catalog.pages
            pages.remove([pages.key_of(name)], Retired.GONE)
            self.retired.add(name)

    @rule(names=st.lists(ids, min_size=1), label=categories, add=st.booleans())
    def label(self, names, label, add):
        def changes(old):
            return label.lower() not in old if add else old != {label.lower()}

        changed = {name for name in names if name in self.live and changes(self.labels_of(name))}
        result = self.collection.label(label, pages=names, add=add)
        assert result.labelled == len(changed)
        if changed:
            self.batches[result.batch] = {"pages": changed, "label": label.lower(), "add": add}

    @rule(old=categories, new=categories)
    def rename(self, old, new):
        if renamed := [number for number, name in self.labels_given().items() if name == old.lower()]:
            self.batches[self.collection.rename(old, new).batch] = {"renamed": renamed, "to": new.lower()}

    @precondition(lambda self: self.batches)
    @rule(data=st.data())
    def undo(self, data):
        number = data.draw(st.sampled_from(list(self.batches)))
        self.collection.undo(number)
        if "label" in self.batches.pop(number):
            self.exported = None  # adding it again would restore labels

    @rule(suffix=st.sampled_from([".csv", ".jsonl"]))
    def export(self, suffix):
        path = self.folder / f"export{suffix}"
        assert self.collection.export(path) == len(self.live)
        self.exported = (path, self.live) if self.live else None

    @precondition(lambda self: self.exported)
    @rule(as_labels=st.booleans())
    def import_the_last_export(self, as_labels):
        """However old it is, it changes no label, and a table without texts changes no text."""
        path, texts = self.exported
        if as_labels:
            with suppress(InputError):  # it may hold no label
                assert self.collection.label_from(path).batch is None
            return
        assert self.collection.add(path, replace=True).labelled == 0
        self.retired -= texts.keys()
        self.texts |= texts if path.suffix == ".jsonl" else {}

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
            wanted = {name for name, text in self.live.items() if word in text.split()}
            assert {hit.id for hit in found.hits} == wanted
            counts = Counter(label for name in wanted for label in self.listed_under(name))
            assert {name.lower(): count for name, count in found.facets["category"].items()} == counts

    def listed_under(self, name):
        return (
            self.labels.get(name) or set(map(str.lower, self.collection.page(name).predicted)) or {"unknown"}
        )

    @invariant()
    def exports_agree(self):
        pages = {
            page.id: (page.text, set(map(str.lower, page.labels)))
            for page in stored_pages(self.collection.store)
        }
        assert pages == {name: (text, self.labels_of(name)) for name, text in self.live.items()}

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
TestSequences.settings = settings(
    max_examples=30, stateful_step_count=25, phases=[Phase.generate]
)  # shrinking takes minutes
