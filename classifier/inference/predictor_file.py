"""A model together with the labels given since, as one file that is only data."""

from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from pagekin.classifier.inference.explaining import explain
from pagekin.classifier.inference.overlay import Corrections, Fresh, Overlay
from pagekin.classifier.inference.predictor import Predictor
from pagekin.classifier.knn.neighbours import ReferenceSet
from pagekin.classifier.model import Model, checked_reading
from pagekin.core.errors import InputError
from pagekin.indexer.arrayfile import ArrayFile, prefixed, within, write_arrays
from pagekin.indexer.copies import BINS, Bands
from pagekin.indexer.index.lexicon import Lexicon

_FORMAT = 2
_REMEDY = "Give a file that `pagekin export-model` wrote, or a collection's folder."


def write_predictor(path: Path, predictor: Predictor, libraries: dict[str, str]) -> None:
    """Pages that no longer vote are emptied, so the file holds nothing of them but their place."""
    model, overlay = predictor.model, predictor.overlay
    # A category may have been renamed since training, and its old name is nobody's business.
    arrays, meta = replace(model, classes=overlay.names[: len(model.classes)]).contents()
    if (references := model.classifier.fit.references) and overlay.live is not None:
        arrays |= prefixed(references.index.inverted.emptied(overlay.live)._asdict(), "segment")
    arrays["overlay.in_use"] = overlay.in_use
    header: dict[str, Any] = {"names": overlay.names, "captions": list(overlay.captions.items())}
    if fresh := overlay.fresh:
        arrays |= prefixed(fresh.references.arrays() | {"keys": fresh.pages}, "fresh")
        arrays |= prefixed(vars(fresh.lexicon), "fresh_lexicon")
    if corrections := overlay.corrections:
        arrays |= prefixed({"pages": corrections.pages, "sketches": corrections.sketches}, "corrections")
        header["corrections"] = corrections.labels
    write_arrays(path, arrays, meta | {"format": _FORMAT, "overlay": header, "libraries": libraries})


def read_predictor(path: Path) -> tuple[Predictor, dict[str, str]]:
    """The predictor, and the versions of the libraries that cut its words."""
    file = ArrayFile(path, _REMEDY)
    with checked_reading(file):
        if file.meta["format"] != _FORMAT:
            raise InputError(f"{path} was written by a newer pagekin. Upgrade pagekin to read it.")
        # People copy a new model over the one that is being served, which would change mapped arrays.
        file.arrays = {name: array.copy() for name, array in file.arrays.items()}
        predictor = Predictor(Model.read(file), _read_overlay(file))
        explain(predictor, predictor.predict(predictor.model.trial_page(), explained=True).scored, 0)
        return predictor, dict(file.meta["libraries"])


def _read_overlay(file: ArrayFile) -> Overlay:
    arrays, header = file.arrays, file.meta["overlay"]
    names = list(map(str, header["names"]))
    captions = {int(key): (str(page), str(title)) for key, (page, title) in header["captions"]}
    overlay = Overlay(names, arrays["overlay.in_use"], captions=captions)
    if fresh := within(arrays, "fresh"):
        lexicon = Lexicon(**within(arrays, "fresh_lexicon"))
        overlay.fresh = Fresh(lexicon, ReferenceSet.read(fresh, len(names), len(lexicon.keys)), fresh["keys"])
    if corrections := within(arrays, "corrections"):
        pages, sketches = corrections["pages"], corrections["sketches"]
        labels = [tuple(own) for own in header["corrections"]]
        if (
            sketches.shape != (len(pages), BINS)
            or len(labels) != len(pages)
            or not set(names).issuperset(chain(*labels))
        ):
            raise ValueError("the corrections do not fit together")
        overlay.corrections = Corrections(pages, labels, sketches, Bands.of(sketches))
    return overlay
