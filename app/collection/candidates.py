"""The methods of `Collection` that keep a candidate model, and apply it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pagekin.collection.models import ModelMethods

if TYPE_CHECKING:
    from pagekin.admin.info import ModelInfo
    from pagekin.models.candidate import KeptOptions
    from pagekin.models.learning_curve import Score
    from pagekin.models.train import Training
    from pagekin.runs.history import Run


class CandidateMethods(ModelMethods):
    def kept_options(self, *, scheme: str | None = None) -> KeptOptions:
        """The options that the current model and its run were given, for making the next ones alike."""
        from pagekin.models.candidate import kept_options

        return kept_options(self._store(scheme))

    def train_candidate(self, *, scheme: str | None = None) -> Training | None:
        """Trains a model that is not made current, if the labels have changed enough since the newest."""
        from pagekin.models.candidate import is_candidate_due

        if not is_candidate_due(self._store(scheme)):
            return None
        return self.train(**self.kept_options(scheme=scheme).train, candidate=True, scheme=scheme)

    def candidate_key(self, *, scheme: str | None = None) -> int | None:
        return self._store(scheme).catalog.models.candidate_key

    def candidate(self, *, scheme: str | None = None) -> ModelInfo | None:
        from pagekin.admin.info import model_info

        key = self.candidate_key(scheme=scheme)
        return model_info(self._store(scheme), key) if key else None

    def learning_curve(self, *, scheme: str | None = None) -> list[Score]:
        """The held-out scores of the models so far, candidates too, by their number of labels."""
        from pagekin.models.learning_curve import learning_curve

        return learning_curve(self._store(scheme).catalog)

    def apply(self, candidate: int | None = None, *, dry_run: bool = False, scheme: str | None = None) -> Run:
        """Reclassifies with the kept options, after making the candidate with this number current."""
        from pagekin.models.candidate import check_candidate, promote
        from pagekin.runs.reclassify import ClassifyOptions, Selection, Workers, reclassify

        store, options = self._store(scheme), ClassifyOptions(**self.kept_options(scheme=scheme).reclassify)
        if candidate:
            (check_candidate if dry_run else promote)(store, candidate)
        return reclassify(store, Selection(), options, None, dry_run, Workers(), self.progress, candidate)
