"""Error-correcting output codes: a code word a class, and a linear SVM a bit."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pagekin.classifier.methods.discriminants import svm_planes
from pagekin.classifier.methods.linear import Linear, Plane
from pagekin.classifier.training.examples import Examples

_BITS_A_DOUBLING = 8
_DRAWS = 30


@dataclass
class Ecoc(Linear):
    select = "chi2:20000"

    @classmethod
    def learn(cls, vectors: sparse.csr_array, examples: Examples) -> Plane:
        """The code word nearest to the bits' margins has the largest product with them, which is linear."""
        codes = code_words(len(examples.classes))
        bits = examples.targets @ (codes > 0)
        varied = bits.any(axis=0) & ~bits.all(axis=0)
        weights, biases = svm_planes(vectors, bits[:, varied])
        decoder = codes[:, varied].T / codes.shape[1]
        return weights @ decoder, biases @ decoder


def code_words(classes: int) -> np.ndarray:
    """A row of 1 and -1 for each class: of some random codes, the one whose nearest rows differ most."""
    if classes <= 3:  # every way to split so few sets one class against the rest
        return 2 * np.eye(classes, dtype=np.float32) - 1
    random, length = np.random.default_rng(0), round(_BITS_A_DOUBLING * np.log2(classes))
    halves = np.tile(np.resize(np.array([1, -1], np.float32), classes)[:, None], length)
    draws = (random.permuted(halves, axis=0) for _ in range(_DRAWS))
    return min(draws, key=lambda codes: (codes @ codes.T)[np.triu_indices(classes, 1)].max())
