"""The confidence threshold that keeps a promised precision, judged by a lower confidence bound."""

from math import ceil
from typing import NamedTuple

import numpy as np

from pagekin.classifier.evaluation.metrics import wilson_interval
from pagekin.core.errors import InputError, UsageError

_Z = 1.96  # the bound is the lower end of a 95% interval
# Held-out pages have relatives in the collection, such as the rest of their thread, which later pages lack.
# So the precision seen must pass the promise by this share of the errors that it allows, up to a limit.
_DRIFT_SHARE, _MOST_DRIFT = 0.4, 0.02


class Evidence(NamedTuple):
    """Answers that were made without the pages' labels, and then checked against them."""

    confidences: np.ndarray  # 0 where the page got no label
    right: np.ndarray
    weights: np.ndarray  # how much of the collection each page stands for


def check_thresholds(min_confidence: float | None, precision: float | None) -> None:
    if min_confidence is not None and precision is not None:
        raise UsageError("Give a minimum confidence or a precision, not both.")
    if not 0 <= (min_confidence or precision or 0) <= 1:
        raise UsageError("A confidence or precision is a fraction from 0 to 1, such as 0.98.")
    if precision == 1:
        raise UsageError("No number of labels can prove a precision of 1. Ask for less, such as 0.99.")


def threshold_for(evidence: Evidence, precision: float, remedy: str) -> float:
    """The lowest confidence at which the precision's lower bound is high enough."""
    order = np.argsort(-evidence.confidences, kind="stable")
    confidences, right, weights = (column[order] for column in evidence)
    if len(weights):  # unequal weights tell less than as many equal ones (Kish's effective sample size)
        weights = weights * weights.sum() / (weights @ weights)
    ends = (np.diff(confidences, append=-1) != 0) & (confidences > 0)
    kept, hits = np.cumsum(weights)[ends], np.cumsum(weights * right)[ends]
    bounds = np.minimum(wilson_interval(hits, kept, _Z)[0], hits / np.maximum(kept, 1e-9) - _drift(precision))
    if len(reached := np.flatnonzero(bounds >= precision)):
        return float(confidences[ends][reached[-1]])
    shown = f"The {len(order):,} that can be checked show only {bounds.max(initial=0):.0%}. " * bool(
        len(order)
    )
    raise InputError(
        f"The labelled pages cannot support a precision of {precision}. {shown}"
        f"About {_more_needed(hits, kept, len(order), precision):,} more are needed: {remedy}"
    )


def _drift(precision: float) -> float:
    return min(_DRIFT_SHARE * (1 - precision), _MOST_DRIFT)


def _more_needed(hits: np.ndarray, kept: np.ndarray, pages: int, precision: float) -> int:
    """How many more pages would lift the bound, if the precision that was seen is the true one."""
    if_all_right = _Z**2 * precision / (1 - precision)
    seen = hits / np.maximum(kept, 1e-9)
    over = seen > precision + _drift(precision)
    growth = _Z**2 * precision * (1 - precision) / (seen[over] - precision) ** 2 / kept[over]
    # Where little or nothing reaches it, the model itself must improve, and four times the labels is a guess.
    needed = max(pages * growth.min(initial=4), if_all_right) - pages
    return 10 * ceil(max(needed, 1) / 10)
