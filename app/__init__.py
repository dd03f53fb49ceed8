"""pagekin: classify pages by their nearest labelled kin."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pagekin.version import __version__ as __version__

if TYPE_CHECKING:
    from pagekin.classifier.range_knn import RangeKNN
    from pagekin.collection import Collection
    from pagekin.core.errors import PagekinError
    from pagekin.models.estimator import PageClassifier
    from pagekin.models.shipped import Model

__all__ = ["Collection", "Model", "PageClassifier", "PagekinError", "RangeKNN"]

# Loaded on first use: the command line must not pay for scikit-learn.
_HOMES = {
    "Collection": "collection",
    "Model": "models.shipped",
    "PageClassifier": "models.estimator",
    "PagekinError": "core.errors",
    "RangeKNN": "classifier.range_knn",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'pagekin' has no attribute {name!r}")
    return getattr(import_module(f"pagekin.{_HOMES[name]}"), name)
