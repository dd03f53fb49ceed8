"""Tells when the terms settle a page's answer, so that its neighbours need not be searched for.

Neighbours change an answer only where the two best classes are close, and finding them is the dearest step.
"""

from dataclasses import dataclass

import numpy as np

from pagekin.classifier.decision.calibration import Calibration
from pagekin.indexer.compiled import frozen, kernel

_FEWEST_PAGES = 2000  # held out; fewer cannot show how far neighbours reach
_CHANGED_SHARE = 0.0002  # of held-out pages: those with a wider lead that neighbours may have overturned
_SAFETY, _LEAST_LEAD = 1.25, 0.25


@dataclass
class Settling:
    lead: float  # of the best class over the second, in log-odds
    calibration: Calibration  # for settled pages, whose likeness is their share of known terms

    @classmethod
    def fit(
        cls, alone: np.ndarray, together: np.ndarray, known: np.ndarray, targets: np.ndarray
    ) -> "Settling | None":
        """From held-out pages' log-odds, without their neighbours and with them."""
        if len(alone) < _FEWEST_PAGES or alone.shape[1] < 2:
            return None
        overturned = leads(alone) * (alone.argmax(axis=1) != together.argmax(axis=1))
        lead = _SAFETY * float(np.quantile(overturned, 1 - _CHANGED_SHARE, method="higher"))
        return cls(max(lead, _LEAST_LEAD), Calibration.fit(alone, known, targets, False))

    def settles(self, logits: np.ndarray, known: np.ndarray) -> np.ndarray:
        """A page with unusually few known terms is never settled: its lead may be only the class prior."""
        return (leads(logits) > self.lead) & (known >= self.calibration.usual_likeness)


def leads(scores: np.ndarray) -> np.ndarray:
    """How far each row's best score lies over its second."""
    return _leads(frozen(scores, np.float32))


@kernel
def _leads(scores: np.ndarray) -> np.ndarray:
    found = np.empty(len(scores), np.float32)
    for row in range(len(scores)):
        first = second = np.float32(-1e30)
        for score in scores[row]:
            first, second = np.maximum(first, score), np.maximum(second, np.minimum(first, score))
        found[row] = first - second
    return found
