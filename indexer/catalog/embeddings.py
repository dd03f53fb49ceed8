"""The vectors that encoders gave pages. They only save time, so any that is missing is made again.

A `probe` is the encoder's vector for one fixed text. It shows when a name has come to mean another model.
"""

import numpy as np

from pagekin.indexer.catalog.database import Database, as_list
from pagekin.indexer.catalog.pages import digest

_STORED = np.dtype("<f2")
_LEAST_LIKENESS = 0.99  # of one model's probes, on any hardware


class Embeddings:
    def __init__(self, db: Database, encoder: str) -> None:
        self.db, self.encoder = db, encoder

    def get(self, versions: dict[int, int], probe: np.ndarray) -> dict[int, np.ndarray]:
        """The undamaged vectors that were made from these versions of these pages."""
        with self.db.read():
            rows = self.db.execute(
                "SELECT page, version, digest, data FROM json_each(?)"
                " JOIN embeddings ON page = value AND encoder = ?",
                as_list(versions),
                self._key(probe),
            ).fetchall()
        return {
            page: np.frombuffer(data, _STORED)
            for page, version, own, data in rows
            if version == versions[page]
            and len(data) == len(probe) * _STORED.itemsize
            and digest(data) == own
        }

    def put(self, versions: dict[int, int], vectors: np.ndarray, probe: np.ndarray) -> None:
        """A vector for each page, in order. A page that was removed meanwhile is passed over."""
        rows = zip(versions.items(), (vector.tobytes() for vector in vectors.astype(_STORED)), strict=True)
        with self.db.write():
            if (key := self._key(probe)) is None:
                self.db.execute("DELETE FROM encoders WHERE name = ?", self.encoder)
                sql = "INSERT INTO encoders (name, probe) VALUES (?, ?) RETURNING key"
                key = self.db.value(sql, self.encoder, probe.astype(_STORED).tobytes())
            self.db.connection.executemany(
                "REPLACE INTO embeddings SELECT key, ?, ?, ?, ? FROM pages WHERE key = ?",
                [(key, version, digest(data), data, page) for (page, version), data in rows],
            )

    def _key(self, probe: np.ndarray) -> int | None:
        sql = "SELECT key, probe FROM encoders WHERE name = ? AND length(probe) = ?"
        row = self.db.execute(sql, self.encoder, len(probe) * _STORED.itemsize).fetchone()
        return row[0] if row and probe @ np.frombuffer(row[1], _STORED) >= _LEAST_LIKENESS else None


def forget_unused_encoders(db: Database) -> None:
    """Deletes the vectors of each encoder that no scheme remembers."""
    db.execute(
        "DELETE FROM encoders WHERE NOT EXISTS (SELECT 1 FROM settings WHERE settings.name = 'encoder'"
        " AND json_extract(CAST(value AS TEXT), '$') = encoders.name)"
    )
