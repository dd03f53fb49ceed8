"""Tells when a page is unlike all the pages that a model learned from, or has only trivial words in common.

A page's familiarity is the mean over its words of log(1 + pages that hold the word), scaled to end at 1.
Unlike a similarity, it does not fall when a page is short; it only becomes less certain.
"""

from dataclasses import dataclass

import numpy as np

from pagekin.classifier.features.finding import find_terms
from pagekin.classifier.training.examples import Examples
from pagekin.indexer.analysis.stop_words import CHINESE, ENGLISH
from pagekin.indexer.analysis.terms import FIELD_SHIFT, Field, fields_of, term_keys
from pagekin.indexer.analysis.words import stem
from pagekin.indexer.compiled import frozen, kernel
from pagekin.indexer.index.counts import TermCounts
from pagekin.indexer.index.lexicon import Lexicon
from pagekin.indexer.ragged import locate

# A page is novel when it lies this many deviations under the usual, and under all but this share of pages.
_DEVIATIONS, _SHARE = 3.3, 0.003
_DEVIATIONS_OF_ONE_CLASS, _SHARE_OF_ONE_CLASS = 1.1, 0.06  # there, telling pages apart is the whole job
_UNDER_ITS_CLASS = 2.5  # deviations; a small class in another language is unfamiliar as a whole
_OFF_TOPIC_SHARE = 0.04  # of a pool: fewer novel pages than this are only the odd ones of the same topics
_LEAST_SPREAD = 0.08  # between pages, as a share of the usual familiarity
_LEAST_WORD_VARIANCE = 0.03
_TREND_DAMPING = 3.0
_FEWEST_PAGES = 5
_AFTER_TEXT = np.uint64(Field.TEXT + 1 << FIELD_SHIFT)
_ROOTS = np.sqrt(np.arange(256, dtype=np.float32))  # a repeated word counts for more, but not in full
_CODED_TEXT_SHARE = 0.8  # of a vocabulary: past this, the texts are written in numbers


@dataclass
class Novelty:
    keys: np.ndarray  # of the text's terms, ascending
    familiarities: np.ndarray  # of those terms
    trend: np.ndarray  # two rows: a small and a large page's log size, and the familiarity usual at each
    variances: np.ndarray  # between pages, and between a page's words
    thresholds: np.ndarray  # in deviations, for each class that a page may be taken for

    @classmethod
    def tests(cls, examples: Examples, pool: TermCounts | None) -> list["Novelty"]:
        """One for the labelled pages, and one for the unlabelled ones, unless those are off their topics."""
        # Labelled pages cannot speak for a class that is known only by its name.
        labelled = cls._fit(examples.counts, examples, _SHARE) if examples.targets.any(axis=0).all() else None
        if labelled and pool:
            scores = labelled._scores(pool)
            if np.mean(scores < labelled.thresholds.max()) > _OFF_TOPIC_SHARE:
                return [labelled]
            # A few labelled pages do not show how odd a page on their topics can be, and the pool does.
            labelled.thresholds = np.minimum(labelled.thresholds, np.quantile(scores, _SHARE / 2))
        return [test for test in (labelled, pool and cls._fit(pool, examples, _SHARE / 2)) if test]

    @classmethod
    def _fit(cls, counts: TermCounts, examples: Examples, share: float) -> "Novelty | None":
        """From these pages' familiarities, each measured without itself. They may be the examples' own."""
        pages, text_terms = len(counts), _text_terms(counts)
        frequencies = np.bincount(counts.matrix.indices, minlength=text_terms)[:text_terms]
        moments = _moments(counts, np.log(np.maximum(frequencies, 1)) / np.log(pages + 1))
        means, variances, sizes = moments[:, moments[2] > 0]
        if len(means) < _FEWEST_PAGES or not means.any():
            return None
        within = max(variances.mean(), _LEAST_WORD_VARIANCE)
        trend = _trend(np.log(sizes), means)
        residuals = means - np.interp(np.log(sizes), *trend)
        between = max(residuals.var() - np.mean(within / sizes), (_LEAST_SPREAD * means.mean()) ** 2)
        held = np.flatnonzero(frequencies)
        familiarities = (np.log1p(frequencies[held]) / np.log(pages + 1)).astype(np.float16)
        test = cls(counts.keys[held], familiarities, trend, np.array([between, within]), np.empty(0))

        own = test._deviations(moments)
        if len(examples.classes) == 1:
            least, share, typical = _DEVIATIONS_OF_ONE_CLASS + 8 / len(means), _SHARE_OF_ONE_CLASS, [np.inf]
        else:
            least = _DEVIATIONS + 120 / (len(means) + 200)  # few pages understate the spread
            labelled = own if counts is examples.counts else test._scores(examples.counts)
            typical = [np.median(labelled[rows]) if rows.any() else np.inf for rows in examples.targets.T]
        overall = min(-least, np.quantile(own, share, method="higher"))
        test.thresholds = np.minimum(overall, np.array(typical) - _UNDER_ITS_CLASS)
        return test

    def is_novel(self, counts: TermCounts, classes: np.ndarray) -> np.ndarray:
        """`classes` has the one that each page would be given."""
        return self._scores(counts) < self.thresholds[classes]

    def _scores(self, counts: TermCounts) -> np.ndarray:
        places = find_terms(self.keys, counts.keys[: _text_terms(counts)])
        return self._deviations(_moments(counts, self.familiarities.take(places) * (places >= 0)))

    def _deviations(self, moments: np.ndarray) -> np.ndarray:
        (small, large), (at_small, at_large) = self.trend.tolist()
        between, within = self.variances.tolist()
        return _deviations(moments.T, small, large, at_small, at_large, between, within)


def telling_terms(lexicon: Lexicon) -> np.ndarray:
    """For each term, whether it is evidence by itself. Numbers, function words and pairs of units are not."""
    fields, letters = fields_of(lexicon.keys), lexicon.letters
    spelled = np.r_[0, np.cumsum(letters > ord("9"), dtype=np.uint32)]
    numbers = np.diff(spelled[lexicon.ends]) == 0
    in_text = numbers[fields == Field.TEXT]
    numbers &= in_text.sum() < _CODED_TEXT_SHARE * len(in_text)
    # The opening keeps the function words that the other fields leave out, as stems and single characters.
    function_words = term_keys([*stem(ENGLISH.split()), *"".join(CHINESE.split())], Field.OPENING)
    telling = ~numbers & (fields != Field.PAIRS)
    places = locate(lexicon.keys, np.unique(function_words))
    telling[places[places >= 0]] = False
    return telling


def _trend(log_sizes: np.ndarray, means: np.ndarray) -> np.ndarray:
    """A longer page reaches for rarer words. The line is flat beyond the usual sizes."""
    offsets, ends = log_sizes - log_sizes.mean(), np.quantile(log_sizes, [0.05, 0.95])
    slope = min(offsets @ means / (offsets @ offsets + _TREND_DAMPING), 0)
    return np.array([ends, np.maximum(means.mean() + slope * (ends - log_sizes.mean()), means.mean() / 2)])


def _text_terms(counts: TermCounts) -> int:
    return int(counts.keys.searchsorted(_AFTER_TEXT))


def _moments(counts: TermCounts, values: np.ndarray) -> np.ndarray:
    """For each page, the mean and variance of its text's `values`, and its effective number of terms."""
    matrix, moments = counts.matrix, np.zeros((len(counts), 3))
    matrix.sort_indices()
    terms = frozen(matrix.indices, np.int32).view(np.uint32)
    arrays = (
        frozen(matrix.indptr, np.uint32),
        terms,
        frozen(matrix.data, np.uint8),
        frozen(values, np.float32),
    )
    _add_moments(*arrays, moments)
    return moments.T


@kernel
def _add_moments(
    offsets: np.ndarray, terms: np.ndarray, counts: np.ndarray, values: np.ndarray, moments: np.ndarray
) -> None:
    for row in range(len(offsets) - 1):
        total = squares = first = second = np.float32(0)
        for i in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            if terms[i] >= len(values):
                break
            weight, value = _ROOTS[counts[i]], values[terms[i]]
            total, squares = total + weight, squares + weight * weight
            first, second = first + weight * value, second + weight * value * value
        if total > 0:
            moments[row, 0] = mean = first / total
            moments[row, 1], moments[row, 2] = second / total - mean * mean, total * total / squares


@kernel
def _deviations(
    moments: np.ndarray,
    small: float,
    large: float,
    at_small: float,
    at_large: float,
    between: float,
    within: float,
) -> np.ndarray:
    """On a logarithmic scale, so that a page with no known word is far even where pages vary widely."""
    found = np.zeros(len(moments))
    for row, (mean, _, size) in enumerate(moments):
        if size > 0:
            shortness = 1 / max(size, 1)
            along = min(max((-np.log(shortness) - small) / max(large - small, 1e-9), 0), 1)
            usual = at_small + along * (at_large - at_small)
            floor = usual * (0.1 + 2 * shortness)
            distance = np.log((mean + floor) / (usual + floor)) * (usual + floor)
            found[row] = distance / np.sqrt(between + within * shortness)
    return found
