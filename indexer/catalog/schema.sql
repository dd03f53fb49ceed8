CREATE TABLE settings (name TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID;

CREATE TABLE pages (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    url TEXT NOT NULL,
    site TEXT NOT NULL,
    source TEXT NOT NULL,
    input_digest INTEGER NOT NULL,   -- of the record as it was read, to skip parsing it again
    digest INTEGER NOT NULL,         -- of the extracted page
    version INTEGER NOT NULL UNIQUE, -- from one sequence for the whole collection
    retired INTEGER NOT NULL DEFAULT 0 -- gone from its site: out of the index, but its labels stay
);
CREATE INDEX retired_pages ON pages (key) WHERE retired;
CREATE TABLE contents (page INTEGER PRIMARY KEY REFERENCES pages ON DELETE CASCADE, data BLOB NOT NULL);
CREATE TABLE removals (version INTEGER PRIMARY KEY, page INTEGER NOT NULL);

-- Names need not be unique: merged categories share one.
CREATE TABLE categories (key INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL);
CREATE TABLE label_sets (key INTEGER PRIMARY KEY, categories BLOB NOT NULL UNIQUE);

CREATE TABLE batches (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    note TEXT NOT NULL,
    created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);
CREATE TABLE label_history (
    page INTEGER NOT NULL REFERENCES pages ON DELETE CASCADE,
    batch INTEGER NOT NULL REFERENCES batches ON DELETE CASCADE,
    label_set INTEGER NOT NULL,
    origin INTEGER NOT NULL,
    bulk INTEGER NOT NULL, -- equal for pages that one folder or rule labelled together, else 0
    spelling INTEGER NOT NULL, -- a digest of the names as given, which a rename leaves alone
    PRIMARY KEY (page, batch)
) WITHOUT ROWID;
CREATE INDEX label_batches ON label_history (batch);
CREATE VIEW labels AS SELECT page, max(batch) AS batch, label_set, origin, bulk FROM label_history GROUP BY page;
CREATE TABLE renames (
    batch INTEGER NOT NULL REFERENCES batches ON DELETE CASCADE,
    category INTEGER NOT NULL,
    name TEXT NOT NULL
);
CREATE VIEW category_names AS
    SELECT key, coalesce((SELECT name FROM renames WHERE category = key ORDER BY batch DESC LIMIT 1), name) AS name
    FROM categories;
-- Pages drawn at random for an audit, with what the model said before they were labelled.
CREATE TABLE audit (
    page INTEGER PRIMARY KEY REFERENCES pages ON DELETE CASCADE,
    model INTEGER NOT NULL,
    label_set INTEGER NOT NULL
);

CREATE TABLE models (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    file TEXT NOT NULL,
    report BLOB NOT NULL,
    created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);
CREATE TABLE runs (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    parent INTEGER, -- the run that was current before
    model INTEGER,
    whole INTEGER NOT NULL, -- needs none of its parent's predictions
    finished INTEGER NOT NULL,
    settings BLOB NOT NULL,
    report BLOB,
    created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);
-- Blocks of packed predictions; a later block overrides an earlier one.
CREATE TABLE predictions (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    data BLOB NOT NULL
);
CREATE INDEX run_predictions ON predictions (run);
