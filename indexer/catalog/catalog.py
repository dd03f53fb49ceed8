"""The catalog: the only record of a collection. The index and the models derive from it."""

from pathlib import Path

from pagekin.indexer.analysis.settings import Analysis
from pagekin.indexer.catalog.audit import Audit
from pagekin.indexer.catalog.categories import Categories
from pagekin.indexer.catalog.database import Database
from pagekin.indexer.catalog.labels import Labels
from pagekin.indexer.catalog.models import Models
from pagekin.indexer.catalog.pages import Pages
from pagekin.indexer.catalog.predictions import Predictions
from pagekin.indexer.catalog.runs import Runs


class Catalog:
    def __init__(self, path: Path) -> None:
        self.db = Database(path)
        self.pages = Pages(self.db)
        self.categories = Categories(self.db)
        self.labels = Labels(self.db, self.categories)
        self.predictions = Predictions(self.db, self.categories)
        self.runs = Runs(self.db, self.predictions)
        self.models = Models(self.db)
        self.audit = Audit(self.db, self.categories)

    @property
    def analysis(self) -> Analysis:
        return Analysis(**self.db.get("analysis"))
