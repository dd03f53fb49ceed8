"""Converts a model's file from format 1. The model gives the same answers afterwards."""

from typing import Any

import numpy as np

from pagekin.classifier.decision.tempering import Tempering
from pagekin.indexer.analysis.settings import Analysis
from pagekin.indexer.arrayfile import prefixed, within
from pagekin.indexer.index.lexicon import Lexicon

Arrays = dict[str, np.ndarray]

_SIGNALS = {"hybrid": ["terms", "vote", "nearest"], "knn": ["vote"], "genetic": ["vote"]}


def convert_model(
    old: Arrays, meta: dict[str, Any], category_names: dict[int, str], analysis: Analysis
) -> tuple[Arrays, dict[str, Any]]:
    """The new file's arrays and header. The names and the analysis are those of the model's collection."""
    gone = ("roster.", "doubts.", "model.", "blend.weights")
    arrays = {name: array for name, array in old.items() if not name.startswith(gone)}
    arrays |= prefixed(within(old, "roster") | {"categories": old["model.categories"]}, "training_pages")
    arrays |= prefixed(_held_out(old), "held_out")
    no_terms = Lexicon.of(np.empty(0, np.uint64), [])  # the URL's terms stay among the text's
    arrays |= prefixed(vars(no_terms), "shortcut_lexicon")
    arrays["shortcuts.weights"] = np.zeros((0, len(old["model.categories"])), np.float32)
    arrays["terms.telling"] = np.ones(len(old["vectoriser.keys"]), bool)
    arrays |= prefixed(vars(Tempering.none()), "tempering")
    method = meta["settings"]["method"]
    if method == "hybrid":
        arrays["method.weights"] = old["method.weights"][0]
    is_linear = within(old, "method").keys() == {"weights", "biases"}
    signals = _SIGNALS.get(method, ["terms" if is_linear else "score"])
    if meta["analysis"] != analysis.digest:
        # Only the digest of the model's own settings was kept. Any that differ make it ask for `train`.
        analysis = Analysis(stop_words=(meta["analysis"],))
    return arrays, meta | {
        "pool_likeness": 0.0,
        "classes": [category_names[key] for key in old["model.categories"].tolist()],
        "analysis": analysis.as_dict(),
        "blend": dict(zip(signals, old["blend.weights"].tolist(), strict=True)),
    }


def _held_out(old: Arrays) -> Arrays:
    doubts = within(old, "doubts")
    return {
        "rows": old["roster.pages"][old["roster.examples"]].searchsorted(doubts["pages"]),
        "given_probability": doubts["own"],
        "top_class": doubts["best_class"],
        "confidence": doubts["best"],
    }
