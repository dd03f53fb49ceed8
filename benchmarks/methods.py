"""Every method with its defaults, on the training and test halves of sogou and reuters.

Training time covers all of `train` but reading the index: tuning, folds, calibration and the final fit. Its
peer is one fit of scikit-learn's default LinearSVC, to ready log-tf idf vectors of the same words. Memory is
the peak resident size of the process that ran all the methods, so it bounds each of them.

`python -m benchmarks.methods DATA ROW...` measures only some rows, such as `hmm reduct`. The row `reduct`
is `rules` over the selection `reduct:500`.
"""

import resource
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from benchmarks.report import Row, seconds
from pagekin import Collection
from pagekin.classifier.evaluation.comparing import ComparisonRow
from pagekin.classifier.features.selection import text_field
from pagekin.classifier.methods import METHODS
from pagekin.models.train import read_training_set

ROWS = (*METHODS, "reduct")
_LEADERS, _TRAILERS = ("svm", "knn", "llsf"), ("mlp", "bayes")


def run(data: Path, wanted: Sequence[str] = ROWS) -> Iterator[Row]:
    for name in ("sogou", "reuters"):
        halves = data / "labelled" / name
        with tempfile.TemporaryDirectory() as folder:
            with Collection(folder) as pages:
                pages.add(halves / "train.jsonl.xz")
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                rows, peak = fresh.submit(_compare, folder, halves / "test.jsonl.xz", wanted).result()
            if name == "sogou":
                yield from _sogou(rows, _svc_seconds(folder), peak)
            else:
                yield from _reuters(rows)


def _compare(folder: str, test: Path, wanted: Sequence[str]) -> tuple[dict[str, ComparisonRow], int]:
    with Collection(folder) as pages:
        methods = [name for name in wanted if name != "reduct"]
        rows = dict(zip(methods, pages.compare(test, methods=methods).rows, strict=True)) if methods else {}
        if "reduct" in wanted:
            (rows["reduct"],) = pages.compare(test, methods="rules", selections="reduct:500").rows
    return rows, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )


def _svc_seconds(folder: str) -> float:
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.svm import LinearSVC

    with Collection(folder) as pages:
        examples = text_field(read_training_set(pages.store).examples)
    vectors = TfidfTransformer(sublinear_tf=True).fit_transform(examples.counts.matrix.astype(np.float64))
    return seconds(lambda: LinearSVC().fit(vectors, examples.targets.argmax(axis=1)))


def _sogou(rows: dict[str, ComparisonRow], peer: float, peak: int) -> Iterator[Row]:
    for name, row in rows.items():
        measured = f"accuracy {row.accuracy:.1%}, {row.pages_per_second:,.0f} pages/s"
        cost = f"training {row.train_seconds / peer:.1f}x LinearSVC's {peer:.1f} s"
        yield Row(f"sogou: {name}", f"{measured}, {cost}", "training within 30x")
    yield Row("sogou: peak memory over all methods", f"{peak / 2**30:.1f} GB", "under 4 GB")


def _reuters(rows: dict[str, ComparisonRow]) -> Iterator[Row]:
    for name, row in rows.items():
        measured = f"micro / macro F1 {100 * row.micro_f1:.1f} / {100 * row.macro_f1:.1f}"
        yield Row(f"reuters: {name}", measured, "86.5 / 58" if name == "knn" else "")
    if not rows.keys() >= {*_LEADERS, *_TRAILERS}:
        return
    micro = {name: row.micro_f1 for name, row in rows.items()}
    holds = min(micro[name] for name in _LEADERS) > max(micro[name] for name in _TRAILERS)
    order = " > ".join(sorted(_LEADERS + _TRAILERS, key=lambda name: -micro[name]))
    yield Row(
        "reuters: Yang and Liu's ranking, by micro F1",
        f"{'holds' if holds else 'does not hold'}: {order}",
        "svm, knn and llsf above mlp and bayes",
    )


if __name__ == "__main__":
    for measured in run(Path(sys.argv[1]), sys.argv[2:] or ROWS):
        print(f"| {' | '.join(measured)} |", flush=True)
