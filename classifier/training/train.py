"""From labelled pages to a classifier: tune, cross-validate, calibrate, fit."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from pagekin.classifier.decision.blend import Blend, fit_blend, take_signals
from pagekin.classifier.decision.calibration import Calibration
from pagekin.classifier.decision.shortcuts import Shortcuts
from pagekin.classifier.decision.tempering import Tempering
from pagekin.classifier.decision.thresholds import Cut, fit_cut
from pagekin.classifier.features.channels import Channels
from pagekin.classifier.features.selection import text_field
from pagekin.classifier.features.weighting import TUNED_WEIGHTINGS
from pagekin.classifier.methods import method_named
from pagekin.classifier.settings import Settings
from pagekin.classifier.teaching.pool import Pool
from pagekin.classifier.training.examples import Examples
from pagekin.classifier.training.fitting import Fit
from pagekin.classifier.training.held_out import HeldOut, cross_validate
from pagekin.classifier.training.teaching import Teaching
from pagekin.indexer.analysis.terms import Field, fields_of

STEPS = 7  # tuning, five folds, the final fit
TEACHING_STEPS = 5  # the folds again
_RULED_OUT = np.float32(-30)  # log-odds
_SHIFTS = (0.0, 0.25, 0.5, 0.75, 1.0)
_RECALL_WORTH = 0.13  # in accuracy, of the classes' mean log recall, in which a swamped class counts most


@dataclass
class Classifier:
    settings: Settings
    several_labels: bool
    fit: Fit
    blend: Blend
    calibration: Calibration
    cut: Cut
    shortcuts: Shortcuts
    tempering: Tempering = field(default_factory=Tempering.none)


@dataclass
class Trained:
    classifier: Classifier
    held_rows: np.ndarray
    held_shares: np.ndarray  # each class's probability, by fits that never saw the page's label


def train(
    examples: Examples, settings: Settings, step: Callable[[], None] = lambda: None, pool: Pool | None = None
) -> Trained:
    """With a `pool`, the settings must be ones that `can_be_taught`, and `examples` may have no page."""
    kind, several = method_named(settings.method), examples.several_labels
    whole, channels = examples.counts, Channels.find(examples)
    shortcut_keys = channels.keys
    if len(channels.keys):
        examples = replace(examples, counts=channels.remove(whole))
    if kind.text_alone or settings.select or settings.weighting not in TUNED_WEIGHTINGS:
        examples = text_field(examples)
    else:
        shortcut_keys = np.r_[shortcut_keys, whole.keys[fields_of(whole.keys) == Field.URL]]
    teaching = Teaching.of(examples, replace(pool, counts=channels.remove(pool.counts))) if pool else None
    if teaching and not len(examples):
        settings, fit = teaching.unlabelled_fit(settings)
        held = _nothing_held_out(fit, examples, settings)
    else:
        settings = kind.tune(examples, settings)
        step()
        settings, held = cross_validate(kind, examples, settings, step)
        fit = Fit.of(kind, examples, settings)
        held = held if len(held.rows) else _nothing_held_out(fit, examples, settings)
    prior = fit.method.prior(held.signals)
    if teaching:
        held = teaching.cross_validate(held, settings, step)
    signals, near, targets, usable = held.signals, held.likeness, examples.targets[held.rows], held.learnable
    if teaching:
        blend = teaching.blend(take_signals(signals, usable), targets[usable], prior)
    else:
        blend = fit_blend(take_signals(signals, usable), targets[usable], several, prior)
        if prior.class_biases and not several and usable.any():
            blend.biases += _lift_small_classes(
                blend(signals)[usable], targets[usable], examples.targets.sum(axis=0)
            )
    # A class known only by name is never right among labelled pages, and a URL must not learn that.
    logits = np.where(examples.targets.any(axis=0), blend(signals), _RULED_OUT)
    shortcuts = Shortcuts.fit(
        whole, shortcut_keys, held.rows[usable], logits[usable], targets[usable], several
    )
    if teaching:
        student = teaching.student(fit)
        blend.biases += teaching.share_shifts(fit, student, blend, shortcuts, held, settings)
    logits = blend(signals)
    calibration = Calibration.fit(logits[usable], near[usable], targets[usable], several)
    shares = calibration(logits, near, several) * (near > 0)[:, None]
    cut = fit_cut(settings.threshold, shares, targets, several)
    fit.method, blend = fit.method.absorb(blend)
    if teaching:
        fit, blend = teaching.join(fit, blend, student, settings)
    step()
    return Trained(Classifier(settings, several, fit, blend, calibration, cut, shortcuts), held.rows, shares)


def _nothing_held_out(fit: Fit, examples: Examples, settings: Settings) -> HeldOut:
    """With too few pages to hold any out, only the signals' names matter."""
    vectors = fit.vectoriser.transform(examples.counts)[:0]
    signals = fit.method.signals(vectors, fit.neighbours(vectors, settings.k, None), settings)
    return HeldOut(np.empty(0, int), signals, np.empty(0), np.empty(0, bool))


def _lift_small_classes(logits: np.ndarray, targets: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Biases that undo a share of the classes' sizes: as much as gains in recall for its cost in accuracy."""
    lifts = -np.log(sizes / sizes.mean())
    present = targets.any(axis=0)

    def worth(shift: float) -> float:
        hits = targets & ((logits + shift * lifts).argmax(axis=1)[:, None] == np.arange(len(sizes)))
        recalls = hits.sum(axis=0)[present] / targets.sum(axis=0)[present]
        return hits.sum() / len(targets) + _RECALL_WORTH * np.log(recalls + 0.05).mean()

    return max(reversed(_SHIFTS), key=worth) * lifts
