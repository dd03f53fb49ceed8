"""The classification methods. To add one, write a `Method` in a file and give it a row."""

from importlib import import_module
from typing import TYPE_CHECKING

from pagekin.core.errors import UsageError

if TYPE_CHECKING:
    from pagekin.classifier.methods.base import Method

# Each is imported only when it is used.
METHODS = {
    "hybrid": ("hybrid", "Hybrid"),
    "knn": ("knn", "Knn"),
    "lsi": ("lsi", "Lsi"),
    "genetic": ("genetic", "Genetic"),
    "centroid": ("centroid", "Centroid"),
    "rocchio": ("centroid", "Rocchio"),
    "bayes": ("bayes", "Bayes"),
    "shrinkage": ("bayes", "Shrinkage"),
    "hmm": ("hmm", "Hmm"),
    "svm": ("discriminants", "Svm"),
    "maxent": ("discriminants", "Maxent"),
    "llsf": ("discriminants", "Llsf"),
    "widrow-hoff": ("discriminants", "WidrowHoff"),
    "ecoc": ("ecoc", "Ecoc"),
    "mlp": ("mlp", "Mlp"),
    "tree": ("trees", "Tree"),
    "bagging": ("trees", "Bagging"),
    "rules": ("rules", "Rules"),
    "boosting": ("boosting", "Boosting"),
}


def method_named(name: str) -> type["Method"]:
    if name not in METHODS:
        raise UsageError(f"No method is called {name!r}. Choose from: {', '.join(METHODS)}.")
    module, kind = METHODS[name]
    return getattr(import_module(f"{__name__}.{module}"), kind)
