"""Weighs the student against the scores that use only the labels.

A few held-out pages cannot settle that many weights, so much rests on the prior. A large pool's student is
trusted. A small pool teaches less, and nothing where the classes are kinds of page, so its student must earn
that trust on the held-out pages.
"""

from typing import NamedTuple

import numpy as np

from pagekin.classifier.decision.blend import (
    Blend,
    Prior,
    Signals,
    WeightPrior,
    fit_blend,
    log_losses,
    soft_targets,
)
from pagekin.classifier.training.examples import Examples

TAUGHT = "taught"  # the student's signal
_LARGE_POOL = 2000
_GAIN_FOR_TRUST = 0.04  # in the log-likelihood of a held-out page


class Trust(NamedTuple):
    student: WeightPrior
    others_share: float  # of the other signals' usual weights

    def prior(self, others: Prior) -> Prior:
        share = self.others_share
        weights = {
            name: WeightPrior(mean * share, spread, min(least, least * share))
            for name, (mean, spread, least) in others.weights.items()
        }
        return Prior(weights | {TAUGHT: self.student}, class_biases=True)


_HIGH, _LOW = Trust(WeightPrior(6.5, 3.0, 0.0), 0.3), Trust(WeightPrior(2.0, 2.0, 0.0), 1.0)


def blend_with_student(
    signals: Signals, targets: np.ndarray, others: Prior, examples: Examples, pool_pages: int
) -> Blend:
    """Only the classes with labelled pages are evidence."""
    labelled, several = examples.targets.any(axis=0), examples.several_labels
    signals, targets = {name: signal[:, labelled] for name, signal in signals.items()}, targets[:, labelled]
    # The teacher shares one label among a page's several, which makes a weaker student.
    blend = fit_blend(signals, targets, several, (_LOW if several else _HIGH).prior(others))
    # A class with no labelled page is known to the student alone.
    if pool_pages < _LARGE_POOL and labelled.all() and len(targets) and not several:
        wary, wanted = (
            fit_blend(signals, targets, several, _LOW.prior(others)),
            soft_targets(targets, several),
        )
        gains = log_losses(wary(signals), wanted, several) - log_losses(blend(signals), wanted, several)
        blend = blend if gains.mean() >= _GAIN_FOR_TRUST else wary
    biases = np.full(len(examples.classes), blend.biases.mean() if labelled.any() else 0.0)
    biases[labelled] = blend.biases
    return Blend(blend.weights, biases)
