"""The catalog: the only record of a collection. The index and the models derive from it."""

from pagekin.indexer.analysis.settings import Analysis
from pagekin.indexer.catalog.audit import Audit
from pagekin.indexer.catalog.categories import Categories
from pagekin.indexer.catalog.change_log import ChangeLog
from pagekin.indexer.catalog.database import Database, Scheme
from pagekin.indexer.catalog.labels import Labels
from pagekin.indexer.catalog.links import Links
from pagekin.indexer.catalog.models import Models
from pagekin.indexer.catalog.pages import Pages
from pagekin.indexer.catalog.predictions import Predictions
from pagekin.indexer.catalog.rules import Rules
from pagekin.indexer.catalog.runs import Runs


class Catalog:
    """The pages, and one scheme's categories, labels, models and runs."""

    def __init__(self, db: Database, scheme: int = 1) -> None:
        self.db, self.scheme = db, Scheme(db, scheme)
        self.pages, self.change_log = Pages(db), ChangeLog(db)
        self.links = Links(db)
        self.categories = Categories(self.scheme)
        self.labels = Labels(self.scheme, self.categories)
        self.rules = Rules(self.scheme, self.labels)
        self.predictions = Predictions(self.scheme, self.categories)
        self.runs = Runs(self.scheme, self.predictions)
        self.models = Models(self.scheme)
        self.audit = Audit(self.scheme, self.categories)

    def scheme_keys(self) -> dict[str, int]:
        """The default scheme, then those that hold anything, so a mistyped one goes with its batch."""
        return dict(
            self.db.execute(
                "SELECT name, key FROM schemes own WHERE key = 1"
                " OR EXISTS (SELECT 1 FROM models WHERE scheme = own.key)"
                " OR EXISTS (SELECT 1 FROM batches WHERE scheme = own.key)"
                " OR EXISTS (SELECT 1 FROM categories WHERE scheme = own.key AND about NOT NULL) ORDER BY key"
            )
        )

    def add_scheme(self, name: str) -> int:
        with self.db.write():
            known = self.db.value("SELECT key FROM schemes WHERE name = ?", name)
            return known or self.db.value("INSERT INTO schemes (name) VALUES (?) RETURNING key", name)

    def schemes(self) -> "dict[str, Catalog]":
        """This catalog as each scheme sees it."""
        return {name: Catalog(self.db, key) for name, key in self.scheme_keys().items()}

    @property
    def analysis(self) -> Analysis:
        return Analysis(**self.db.get("analysis"))
