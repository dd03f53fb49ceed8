"""Brings a collection of an earlier format up to date. No other code knows an earlier format."""

import logging
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pagekin.core.errors import RETRAIN, DamagedError
from pagekin.core.urls import site_of
from pagekin.indexer.arrayfile import ArrayFile, write_arrays
from pagekin.indexer.catalog.catalog import Catalog
from pagekin.indexer.catalog.database import FORMAT, Database, schema
from pagekin.indexer.catalog.meta import packed_facets
from pagekin.indexer.catalog.pages import address_of
from pagekin.store.format_1_model import convert_model

_log = logging.getLogger("pagekin")

# New columns start at their defaults. These are the values that no default can give.
_FROM_FORMAT_1 = """
UPDATE settings SET scheme = 1
    WHERE name IN ('label_changes', 'model', 'model_history', 'run', 'suggested_groups');
UPDATE pages SET site = site_of(url) WHERE url GLOB '*://*:*';
UPDATE pages SET address = address_of(url) WHERE url != '';
UPDATE label_history SET stated = label_set, imported = origin IN (2, 3);
INSERT INTO category_uses SELECT DISTINCT value, batch
    FROM (SELECT DISTINCT batch, label_set FROM label_history) JOIN label_sets ON label_sets.key = label_set,
    json_each(CAST(categories AS TEXT));
INSERT INTO settings VALUES (0, 'cursor', '1');
UPDATE pages SET retired = coalesce(
    (SELECT min(iif(reason = 'redirect', 3, 1)) FROM crawls JOIN frontier ON crawl = crawls.key
    WHERE frontier.url = pages.id AND reason IN ('not_found', 'redirect')), 2) WHERE retired;
UPDATE frontier SET permanent = target NOT NULL,
    visited = iif(state = 3 OR url IN (SELECT id FROM pages), run, 0);
"""


def migrate(db: Database, old_models: Path, new_models: Path) -> None:
    """One transaction, so a kill or a full disk leaves the old format whole. Old model files go last."""
    db.execute("PRAGMA foreign_keys = OFF")
    db.execute("PRAGMA legacy_alter_table = ON")  # so that renaming a table changes no reference to it
    written: list[Path] = []
    try:
        with db.write():
            if db.format == FORMAT:  # another process came first
                return
            _remake_tables(db)
            db.connection.create_function("site_of", 1, site_of)
            db.connection.create_function("address_of", 1, address_of)
            for statement in _statements(_FROM_FORMAT_1):
                db.execute(statement)
            _fill_facets(Catalog(db))
            replaced = _upgrade_models(Catalog(db), old_models, new_models, written)
            db.execute(f"PRAGMA user_version = {FORMAT}")
        written = replaced if old_models == new_models else []
    finally:
        db.close()
        if written:
            kept = {Path(file).name for (file,) in db.execute("SELECT file FROM models")}
            for path in (path for path in written if path.name not in kept):
                with suppress(OSError):  # the next `train` removes what is left
                    path.unlink()


def _remake_tables(db: Database) -> None:
    """Makes today's tables, and fills them with the columns that the old ones share. Texts stay in place."""
    entries = db.execute("SELECT type, name FROM sqlite_schema WHERE name NOT LIKE 'sqlite%'").fetchall()
    for kind, name in entries:
        if kind != "table":
            db.execute(f"DROP {kind} {_quoted(name)}")
    if ("table", "frontier") in entries:
        db.execute("ALTER TABLE frontier RENAME COLUMN staleness TO trap_score")
    tables = [name for kind, name in entries if kind == "table" and name != "contents"]
    tables = [name for name in tables if f"TABLE {name} (" in schema()]
    for name in tables:
        db.execute(f"ALTER TABLE {name} RENAME TO old_{name}")
    for statement in _statements(schema()):
        db.execute(statement)
    for name in tables:
        shared = "SELECT name FROM pragma_table_info(?) INTERSECT SELECT name FROM pragma_table_info(?)"
        columns = ", ".join(column for (column,) in db.execute(shared, name, f"old_{name}"))
        db.execute(f"INSERT INTO {name} ({columns}) SELECT {columns} FROM old_{name}")
        # Keys that were used once must never be given out again.
        db.execute("DELETE FROM sqlite_sequence WHERE name = ?", name)
        db.execute("UPDATE sqlite_sequence SET name = ? WHERE name = ?", name, f"old_{name}")
        db.execute(f"DROP TABLE old_{name}")


def _fill_facets(catalog: Catalog) -> None:
    for key, data in catalog.db.execute("SELECT page, data FROM contents"):
        with suppress(DamagedError):  # `check` reports it
            if facets := packed_facets(catalog.pages.unpack("", "", data).meta):
                catalog.db.execute("INSERT INTO page_facets VALUES (?, ?)", key, facets)


def _upgrade_models(catalog: Catalog, old_folder: Path, new_folder: Path, written: list[Path]) -> list[Path]:
    """Writes each model under a new name, and gives the old files. A damaged one stays as it is."""
    replaced = []
    for key, file in catalog.models.files().items():
        written.append(new_folder / f"{secrets.token_hex(8)}.model")
        try:
            old = ArrayFile(old_folder / file, RETRAIN)
            old.verify()
        except DamagedError as error:
            _log.warning("%s", error)
            continue
        write_arrays(
            written[-1], *convert_model(old.arrays, old.meta, catalog.categories.names(), catalog.analysis)
        )
        catalog.db.execute("UPDATE models SET file = ? WHERE key = ?", written[-1].name, key)
        replaced.append(old_folder / file)
    return replaced


def _statements(script: str) -> Iterator[str]:
    """`executescript` would commit first."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
