"""The nearest labelled pages vote."""

from dataclasses import dataclass

from scipy import sparse

from pagekin.classifier.decision.blend import Prior, Signals, WeightPrior
from pagekin.classifier.features.weighting import TUNED_WEIGHTINGS
from pagekin.classifier.knn.neighbours import LabelledNeighbours
from pagekin.classifier.knn.votes import vote
from pagekin.classifier.methods.base import Method
from pagekin.classifier.settings import Settings
from pagekin.classifier.training.examples import Examples
from pagekin.classifier.training.tuning import Trials, field_ladders, starting_fields


@dataclass
class Knn(Method):
    uses_neighbours = True

    @classmethod
    def tune(cls, examples: Examples, settings: Settings) -> Settings:
        plain_vote = "vote" in settings.given
        settings = settings.suggest(
            fields=starting_fields(examples),
            vote_power=1.0 if plain_vote else 3.0,
            idf_power=0.5,
            class_power=0.5,
        )
        if settings.weighting not in TUNED_WEIGHTINGS:
            return settings
        trials = Trials(examples, cls, settings)
        trials.climb(
            {
                "class_power": (0.0, 0.25, 0.5),
                "weighting": ("class", "chi2"),
                "smoothing": (1.0, 3.0, 10.0, 30.0, 100.0),
                "idf_power": (0.0, 0.5, 1.0),
                **field_ladders(examples),
            }
        )
        return trials.settings

    @classmethod
    def vote_choices(cls, settings: Settings) -> list[Settings]:
        powers = (1.0,) if "vote" in settings.given else (3.0, 2.0, 1.0, 4.0)
        return [settings.suggest(k=k, vote_power=power) for k in (15, 10, 5, 30, 45) for power in powers]

    def signals(
        self, vectors: sparse.csr_array, neighbours: LabelledNeighbours | None, settings: Settings
    ) -> Signals:
        return self.neighbour_signals(neighbours, settings)

    @classmethod
    def neighbour_signals(cls, neighbours: LabelledNeighbours | None, settings: Settings) -> Signals:
        return {"vote": vote(neighbours, settings)} if neighbours else {}

    @classmethod
    def prior(cls, signals: Signals) -> Prior:
        return Prior({"vote": WeightPrior(5.0, 2.0, 1.0)})
