"""Refuses settings that name nothing, or that make no sense together."""

import re
from collections.abc import Collection

from pagekin.classifier.decision.thresholds import CUTS
from pagekin.classifier.features.selection import Selection, lsi_dimensions
from pagekin.classifier.features.weighting import WEIGHTINGS
from pagekin.classifier.knn.votes import DISTANCES, VOTES
from pagekin.classifier.methods import method_named
from pagekin.classifier.settings import LARGEST_K, Settings
from pagekin.core.errors import UsageError


def check_settings(settings: Settings) -> None:
    kind = method_named(settings.method)
    if not 1 <= settings.k <= LARGEST_K:
        raise UsageError(f"k must be from 1 to {LARGEST_K}.")
    if settings.page_terms < 1:
        raise UsageError("A neighbour must keep at least one term.")
    check_name("weighting", settings.weighting, WEIGHTINGS)
    check_name("vote", settings.vote, VOTES)
    check_name("distance", settings.distance, DISTANCES)
    if settings.select:
        Selection.parse(settings.select)
    if settings.threshold:
        check_name("threshold rule", settings.threshold.partition(":")[0], CUTS)
        if not re.fullmatch("[^:]+|rcut:[1-9][0-9]{0,3}", settings.threshold):
            raise UsageError("Only rcut takes a number: how many labels a page gets, as in rcut:2.")

    method = settings.method
    for name in settings.given:
        if name in kind.refuses:
            raise UsageError(f"{method} takes no --{name}: {kind.refuses[name]}. Leave it out.")
    if lsi_dimensions(settings.select):
        if reason := "it searches postings" if kind.uses_neighbours else kind.refuses.get("lsi"):
            raise UsageError(f"{method} cannot work on lsi's dimensions: {reason}. Try knn or svm.")
    elif method == "lsi" and settings.select:
        raise UsageError("lsi extracts dimensions and selects no terms. Give --select lsi:COUNT, or use knn.")


def check_name(what: str, name: str, names: Collection[str]) -> None:
    if name not in names:
        raise UsageError(f"No {what} is called {name!r}. Choose from: {', '.join(names)}.")
