"""The evidence of a page's URL and channel name, which is added to that of its text.

Such terms can give the label away in training and be missing later. So the text model is fitted without
them, and they learn only what it got wrong on held-out pages. A page that has none of them loses nothing.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pagekin.classifier.decision.blend import log_losses, probabilities, soft_targets
from pagekin.classifier.features.channels import holding
from pagekin.indexer.index.counts import TermCounts

_PENALTY = 1.0
_ALONE_SHARE = 0.1  # each page also counts this much without its text, which may say little on other pages
_MOST_WEIGHTS = 300_000
_ITERATIONS = 30


@dataclass
class Shortcuts:
    keys: np.ndarray  # ascending
    weights: np.ndarray  # in log-odds: a row a term, a column a class

    @classmethod
    def fit(
        cls,
        counts: TermCounts,
        keys: np.ndarray,
        rows: np.ndarray,
        logits: np.ndarray,
        targets: np.ndarray,
        several: bool,
    ) -> "Shortcuts":
        """A logistic regression on these terms, on top of the text's `logits` for the held-out `rows`."""
        classes = targets.shape[1]
        if len(keys) and len(targets):
            held = holding(counts, keys)[rows]
            frequencies = held.sum(axis=0)
            # A term of one page is a name or a number, and a term of every page tells nothing.
            useful = np.flatnonzero((frequencies > 1) & (frequencies < len(targets)))
            kept = np.sort(
                useful[np.argsort(-frequencies[useful], kind="stable")][: _MOST_WEIGHTS // classes]
            )
            if len(kept):
                return cls(
                    keys[kept], _regress(held[:, kept], logits, soft_targets(targets, several), several)
                )
        return cls(keys[:0], np.zeros((0, classes), np.float32))

    def logits(self, counts: TermCounts) -> np.ndarray:
        if not len(self.keys):
            return np.zeros((len(counts), self.weights.shape[1]), np.float32)
        return holding(counts, self.keys) @ self.weights


def _regress(held: sparse.csr_array, logits: np.ndarray, wanted: np.ndarray, several: bool) -> np.ndarray:
    from scipy.optimize import minimize

    shape, shares = (held.shape[1], wanted.shape[1]), wanted.mean(axis=0)
    prior_logits = np.log(shares / (1 - shares * several + 1e-9))

    def cost(point: np.ndarray) -> tuple[float, np.ndarray]:
        added = held @ point.reshape(shape).astype(np.float32)
        value, errors = _PENALTY * (point @ point) / 2, np.zeros_like(added)
        for share, start in ((1.0, logits), (_ALONE_SHARE, prior_logits)):
            value += share * log_losses(start + added, wanted, several).sum(dtype=np.float64)
            errors += share * (probabilities(start + added, several) - wanted)
        return value, (held.T @ errors).ravel() + _PENALTY * point

    options = {"maxiter": _ITERATIONS, "ftol": 1e-4}
    found = minimize(cost, np.zeros(shape[0] * shape[1]), jac=True, method="L-BFGS-B", options=options)
    return found.x.reshape(shape).astype(np.float32)
