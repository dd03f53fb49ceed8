"""From labelled pages to a classifier: tune, cross-validate, calibrate, fit."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from pagekin.classifier.decision.blend import Blend, Prior, Signals, fit_blend, take_signals
from pagekin.classifier.decision.calibration import Calibration
from pagekin.classifier.decision.settling import Settling
from pagekin.classifier.decision.shortcuts import Shortcuts
from pagekin.classifier.decision.tempering import Tempering
from pagekin.classifier.decision.thresholds import Cut, fit_cut
from pagekin.classifier.features.channels import Channels
from pagekin.classifier.features.selection import text_field
from pagekin.classifier.features.weighting import TUNED_WEIGHTINGS
from pagekin.classifier.knn.budget import EXACT_BELOW
from pagekin.classifier.methods import method_named
from pagekin.classifier.methods.hybrid import without_neighbours
from pagekin.classifier.settings import Settings
from pagekin.classifier.teaching.pool import Pool
from pagekin.classifier.teaching.trust import blend_with_student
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
_CHANGE_COST = 0.1  # in right answers, of each that a lift changes: many changes with no net gain are chance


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
    settling: Settling | None = None


@dataclass
class Trained:
    classifier: Classifier
    held_rows: np.ndarray
    held_shares: np.ndarray  # each class's probability, by fits that never saw the page's label


def train(
    examples: Examples, settings: Settings, step: Callable[[], None] = lambda: None, pool: Pool | None = None
) -> Trained:
    """With a `pool`, the settings must be ones that `can_be_taught`, and `examples` may have no page."""
    whole, several = examples.counts, examples.several_labels
    examples, pool, shortcut_keys = _without_shortcuts(examples, pool, settings)
    teaching = Teaching.of(examples, pool) if pool else None
    if teaching and not len(examples):
        settings, fit = teaching.unlabelled_fit(settings)
        held = _nothing_held_out(fit, examples, settings)
    else:
        settings, fit, held = _fit_labels(examples, settings, step)
    prior = fit.method.prior(held.signals)
    if teaching:
        held = teaching.cross_validate(held, settings, step)
    near, targets, usable = held.likeness, examples.targets[held.rows], held.learnable
    evidence = take_signals(held.signals, usable), targets[usable], prior
    blend = blend_with_student(*evidence, examples, len(pool)) if pool else _blend(examples, *evidence)
    # A class known only by name is never right among labelled pages, and a URL must not learn that.
    logits = np.where(examples.targets.any(axis=0), blend(held.signals), _RULED_OUT)
    shortcuts = Shortcuts.fit(
        whole, shortcut_keys, held.rows[usable], logits[usable], targets[usable], several
    )
    if teaching:
        student = teaching.student(fit)
        blend = teaching.for_the_pool(blend, fit, student, held, settings)
    logits = blend(held.signals)
    calibration = Calibration.fit(logits[usable], near[usable], targets[usable], several)
    shares = calibration(logits, near, several) * (near > 0)[:, None]
    settling = None
    if settings.method == "hybrid" and not several and len(examples) >= EXACT_BELOW:
        alone, known = blend(without_neighbours(held.signals)), held.known
        if settling := Settling.fit(alone[usable], logits[usable], known[usable], targets[usable]):
            settled = settling.settles(alone, known)
            shares[settled] = settling.calibration(alone[settled], known[settled], False)
    cut = fit_cut(settings.threshold, shares, targets, several)
    fit.method, blend = fit.method.absorb(blend)
    if teaching:
        fit, blend = teaching.join(fit, blend, student, settings)
    step()
    classifier = Classifier(settings, several, fit, blend, calibration, cut, shortcuts, settling=settling)
    return Trained(classifier, held.rows, shares)


def _without_shortcuts(
    examples: Examples, pool: Pool | None, settings: Settings
) -> tuple[Examples, Pool | None, np.ndarray]:
    """The pages as the text model may see them, and the keys of the terms that are left to `Shortcuts`."""
    keys, channels = examples.counts.keys, Channels.find(examples)
    if len(channels.keys):
        examples = replace(examples, counts=channels.remove(examples.counts))
        pool = pool and replace(pool, counts=channels.remove(pool.counts))
    if (
        method_named(settings.method).text_alone
        or settings.select
        or settings.weighting not in TUNED_WEIGHTINGS
    ):
        return text_field(examples), pool, channels.keys
    return examples, pool, np.r_[channels.keys, keys[fields_of(keys) == Field.URL]]


def _fit_labels(
    examples: Examples, settings: Settings, step: Callable[[], None]
) -> tuple[Settings, Fit, HeldOut]:
    kind = method_named(settings.method)
    settings = kind.tune(examples, settings)
    step()
    settings, held = cross_validate(kind, examples, settings, step)
    fit = Fit.of(kind, examples, settings)
    return settings, fit, held if len(held.rows) else _nothing_held_out(fit, examples, settings)


def _blend(examples: Examples, signals: Signals, targets: np.ndarray, prior: Prior) -> Blend:
    blend = fit_blend(signals, targets, examples.several_labels, prior)
    if prior.class_biases and not examples.several_labels and len(targets):
        blend.biases += _lift_small_classes(blend(signals), targets, examples.targets.sum(axis=0))
    return blend


def _nothing_held_out(fit: Fit, examples: Examples, settings: Settings) -> HeldOut:
    """With too few pages to hold any out, only the signals' names matter."""
    vectors = fit.vectoriser.transform(examples.counts)[:0]
    signals = fit.method.signals(vectors, fit.neighbours(vectors, settings.k, None), settings)
    return HeldOut.nothing(signals)


def _lift_small_classes(logits: np.ndarray, targets: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Biases that undo a share of the classes' sizes: as much as gains in recall for its cost in accuracy."""
    lifts = -np.log(sizes / sizes.mean())
    present, unlifted = targets.any(axis=0), logits.argmax(axis=1)

    def worth(shift: float) -> float:
        answers = (logits + shift * lifts).argmax(axis=1)
        hits = np.bincount(answers, targets[np.arange(len(targets)), answers], len(sizes))
        recalls = hits[present] / targets.sum(axis=0)[present]
        gain = hits.sum() / len(targets) + _RECALL_WORTH * np.log(recalls + 0.05).mean()
        return gain - _CHANGE_COST * np.mean(answers != unlifted)

    return max(reversed(_SHIFTS), key=worth) * lifts
