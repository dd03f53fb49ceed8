"""The catalog: the only record of a collection. The index and the models derive from it."""

from pagekin.indexer.analysis.settings import Analysis
from pagekin.indexer.catalog.audit import Audit
from pagekin.indexer.catalog.categories import Categories
from pagekin.indexer.catalog.change_log import ChangeLog
from pagekin.indexer.catalog.database import DEFAULT_SCHEME, Database, Scheme
from pagekin.indexer.catalog.labels import Labels
from pagekin.indexer.catalog.links import Links
from pagekin.indexer.catalog.models import Models
from pagekin.indexer.catalog.pages import Pages
from pagekin.indexer.catalog.predictions import Predictions
from pagekin.indexer.catalog.runs import Runs


class Catalog:
    """The pages, and one scheme's categories, labels, models and runs."""

    def __init__(self, db: Database, scheme: int = DEFAULT_SCHEME) -> None:
        self.db, self.scheme = db, Scheme(db, scheme)
        self.pages, self.change_log = Pages(db), ChangeLog(db)
        self.links = Links(db)
        self.categories = Categories(self.scheme)
        self.labels = Labels(self.scheme, self.categories)
        self.predictions = Predictions(self.scheme, self.categories)
        self.runs = Runs(self.scheme, self.predictions)
        self.models = Models(self.scheme)
        self.audit = Audit(self.scheme, self.categories)

    def schemes(self) -> "dict[str, Catalog]":
        """This catalog as each scheme sees it."""
        rows = self.db.execute("SELECT name, key FROM schemes ORDER BY key")
        return {name: Catalog(self.db, key) for name, key in rows}

    @property
    def analysis(self) -> Analysis:
        return Analysis(**self.db.get("analysis"))
