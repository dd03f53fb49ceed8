"""The cosine to a prototype of each class."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse

from pagekin.classifier.features.term_table import class_sums
from pagekin.classifier.methods.linear import Linear, Plane
from pagekin.classifier.training.examples import Examples


@dataclass
class Centroid(Linear):
    by_cosine = True
    others_share: ClassVar[float] = 0.0

    @classmethod
    def learn(cls, vectors: sparse.csr_array, examples: Examples) -> Plane:
        sums, sizes = class_sums(vectors, examples.targets), examples.targets.sum(axis=0, dtype=np.float32)
        others = (vectors.sum(axis=0)[:, None] - sums) / (len(examples) - sizes)
        prototypes = sums / sizes - cls.others_share * others
        return prototypes / np.maximum(np.linalg.norm(prototypes, axis=0), 1e-9), np.zeros(len(sizes))


@dataclass
class Rocchio(Centroid):
    others_share = 0.25
