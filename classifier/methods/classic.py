"""What the textbook methods share."""

import warnings
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from pagekin.classifier.methods.base import Method
from pagekin.classifier.settings import Settings
from pagekin.classifier.training.examples import Examples

NO_NEIGHBOURS = dict.fromkeys(("k", "vote", "distance"), "it consults no neighbours")
NEEDS_TERMS = NO_NEIGHBOURS | {"lsi": "it learns from single terms"}
NEEDS_PRESENCE = NEEDS_TERMS | {"weighting": "it asks only whether a page holds a term"}


@dataclass
class Classic(Method):
    """Runs as the textbook has it: nothing is tuned, and the text is the only field."""

    text_alone = True
    by_cosine = False
    refuses = NO_NEIGHBOURS
    held_out_pages = 8000
    weighting: ClassVar[str] = "ltc"
    select: ClassVar[str] = ""

    @classmethod
    def tune(cls, examples: Examples, settings: Settings) -> Settings:
        return settings.suggest(weighting=cls.weighting, select=cls.select)


def fitted(learner: Any, vectors: sparse.csr_array, wanted: np.ndarray) -> Any:
    """A scikit-learn learner's limit on passes is a budget, so reaching it is no cause for a warning."""
    from sklearn.exceptions import ConvergenceWarning

    if not vectors.shape[1]:  # a fold with no words; scikit-learn wants a column
        vectors = sparse.csr_array((vectors.shape[0], 1), dtype=np.float32)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes|Using the fractional value")
        return learner.fit(vectors, wanted)


def usual_length(vectors: sparse.csr_array) -> np.float32:
    """Dividing by it lets one penalty or step size suit every weighting."""
    return np.float32(np.sqrt(np.square(vectors.data).sum(dtype=float) / vectors.shape[0]) or 1)


def are_within(indices: np.ndarray, low: Any, end: int) -> bool:
    return indices.dtype.kind == "i" and bool(((low <= indices) & (indices < end)).all())
