-- Scheme 0 holds the settings of the whole collection.
CREATE TABLE settings (
    scheme INTEGER NOT NULL DEFAULT 0,
    name TEXT NOT NULL,
    value BLOB NOT NULL,
    PRIMARY KEY (scheme, name)
) WITHOUT ROWID;

-- Pages

CREATE TABLE pages (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    url TEXT NOT NULL,
    address INTEGER NOT NULL DEFAULT 0, -- a short hash of the URL, equal for its spellings; 0 without a URL
    site TEXT NOT NULL,              -- the host, and the port unless it is the default one
    source TEXT NOT NULL,
    input_digest INTEGER NOT NULL,   -- of the record as it was read, to skip parsing it again
    digest INTEGER NOT NULL,         -- of the extracted page
    version INTEGER NOT NULL UNIQUE, -- from one sequence for the whole collection
    retired INTEGER NOT NULL DEFAULT 0, -- why it left the index, if it did; its labels stay
    fetched REAL,                    -- when a crawl last asked for it, in Unix time
    changed REAL                     -- when a crawl last found it changed
);
CREATE VIEW live_pages AS SELECT * FROM pages WHERE NOT retired;
CREATE INDEX retired_pages ON pages (key) WHERE retired;
CREATE INDEX pages_by_address ON pages (address) WHERE address != 0;
CREATE INDEX pages_with_ports ON pages (site) WHERE site GLOB '*:*[0-9]';
CREATE TABLE IF NOT EXISTS contents (page INTEGER PRIMARY KEY REFERENCES pages ON DELETE CASCADE, data BLOB NOT NULL);
-- The short values in a page's meta, as a JSON object of lists, for pages that have any.
CREATE TABLE page_facets (page INTEGER PRIMARY KEY REFERENCES pages ON DELETE CASCADE, data BLOB NOT NULL);
-- Each distinct pair of a link's target and text, and how many pages hold it.
CREATE TABLE anchors (
    key INTEGER PRIMARY KEY,
    target INTEGER NOT NULL, -- a hash of the address
    text_hash INTEGER NOT NULL,
    text TEXT NOT NULL,
    pages INTEGER NOT NULL,
    UNIQUE (target, text_hash)
);
-- The keys of each live page's anchors: sorted, as 64-bit gaps, in a zstd frame.
CREATE TABLE links (page INTEGER PRIMARY KEY REFERENCES pages, digest INTEGER NOT NULL, data BLOB NOT NULL);
CREATE TABLE removals (version INTEGER PRIMARY KEY, page INTEGER NOT NULL);
-- The newest change to each page. The entry outlives the page, to tell that it went.
CREATE TABLE change_log (
    page INTEGER PRIMARY KEY,
    id TEXT NOT NULL,
    cursor INTEGER NOT NULL,
    relabelled INTEGER NOT NULL -- the cursor of the newest change that its near-copies may follow
);
-- The pages whose predictions last changed when a run became current: a bit for each key, in a zstd frame.
CREATE TABLE run_changes (cursor INTEGER PRIMARY KEY, pages BLOB NOT NULL);

-- What encoders made of pages, kept only to save time. The probe is an encoder's vector for one fixed text.
CREATE TABLE encoders (key INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, probe BLOB NOT NULL);
CREATE TABLE embeddings (
    page INTEGER NOT NULL REFERENCES pages ON DELETE CASCADE,
    encoder INTEGER NOT NULL REFERENCES encoders ON DELETE CASCADE,
    version INTEGER NOT NULL, -- of the page
    digest INTEGER NOT NULL,  -- of the data
    data BLOB NOT NULL,       -- 16-bit floats
    UNIQUE (page, encoder)
);

-- Schemes: each has its own categories, labels, models and runs over the same pages.

CREATE TABLE schemes (key INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE);
INSERT INTO schemes VALUES (1, 'category');

-- Names need not be unique: those that are equal apart from letter case are one category to users.
CREATE TABLE categories (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    scheme INTEGER NOT NULL DEFAULT 1 REFERENCES schemes,
    name TEXT NOT NULL,
    about TEXT,                        -- NULL unless the category was declared
    renamed INTEGER NOT NULL DEFAULT 0 -- the cursor at which its name, or the spelling of it, last changed
);
CREATE TABLE label_sets (
    key INTEGER PRIMARY KEY,
    scheme INTEGER NOT NULL DEFAULT 1 REFERENCES schemes,
    categories BLOB NOT NULL UNIQUE
);

CREATE TABLE batches (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    scheme INTEGER NOT NULL DEFAULT 1 REFERENCES schemes,
    note TEXT NOT NULL,
    created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);
CREATE INDEX scheme_batches ON batches (scheme);
-- The newest row of a page counts.
CREATE TABLE label_history (
    scheme INTEGER NOT NULL DEFAULT 1,
    page INTEGER NOT NULL REFERENCES pages ON DELETE CASCADE,
    batch INTEGER NOT NULL REFERENCES batches ON DELETE CASCADE,
    edit INTEGER NOT NULL DEFAULT 0,   -- replace, add, remove or "none of these"
    stated INTEGER NOT NULL DEFAULT 0, -- the set that the edit named
    label_set INTEGER NOT NULL,        -- the set that the page had after the edit
    origin INTEGER NOT NULL,
    bulk INTEGER NOT NULL,             -- equal for pages that one folder or rule labelled together, else 0
    imported INTEGER NOT NULL DEFAULT 0,  -- came with the page, so a later import may replace it
    confirmed INTEGER NOT NULL DEFAULT 0, -- a person has looked at the page and kept these labels
    PRIMARY KEY (page, scheme, batch)
) WITHOUT ROWID;
CREATE INDEX label_batches ON label_history (batch);
-- The batches that gave each category. The oldest decides how a name is spelled.
CREATE TABLE category_uses (
    category INTEGER NOT NULL,
    batch INTEGER NOT NULL REFERENCES batches ON DELETE CASCADE,
    PRIMARY KEY (category, batch)
) WITHOUT ROWID;
CREATE TABLE renames (
    category INTEGER NOT NULL,
    batch INTEGER NOT NULL REFERENCES batches ON DELETE CASCADE,
    name TEXT NOT NULL,
    PRIMARY KEY (category, batch)
) WITHOUT ROWID;
-- Prefixes and queries that also label the pages that arrive later.
CREATE TABLE rules (
    batch INTEGER PRIMARY KEY REFERENCES batches ON DELETE CASCADE,
    origin INTEGER NOT NULL,
    pattern TEXT NOT NULL,
    edit INTEGER NOT NULL,
    stated INTEGER NOT NULL
);

-- Pages drawn at random for an audit, with what the model said before they were labelled.
CREATE TABLE audit (
    scheme INTEGER NOT NULL DEFAULT 1,
    page INTEGER NOT NULL REFERENCES pages ON DELETE CASCADE,
    model INTEGER NOT NULL,
    label_set INTEGER NOT NULL,
    PRIMARY KEY (page, scheme)
) WITHOUT ROWID;

-- Pages that `review` chose for labelling. Their labels are no random sample.
CREATE TABLE offered (
    scheme INTEGER NOT NULL DEFAULT 1,
    page INTEGER NOT NULL REFERENCES pages ON DELETE CASCADE,
    PRIMARY KEY (page, scheme)
) WITHOUT ROWID;

CREATE TABLE models (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    scheme INTEGER NOT NULL DEFAULT 1 REFERENCES schemes,
    file TEXT NOT NULL,
    report BLOB NOT NULL,
    created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);
CREATE TABLE runs (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    scheme INTEGER NOT NULL DEFAULT 1 REFERENCES schemes,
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

-- Crawls

CREATE TABLE crawls (key INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, notes BLOB NOT NULL);
-- Every URL that a crawl knows, and what became of it.
CREATE TABLE frontier (
    key INTEGER PRIMARY KEY,
    crawl INTEGER NOT NULL,
    site TEXT NOT NULL,
    state INTEGER NOT NULL,
    url TEXT NOT NULL,
    kind INTEGER NOT NULL,
    depth INTEGER NOT NULL,
    priority REAL NOT NULL,
    redirects INTEGER NOT NULL,
    trap_score INTEGER NOT NULL,
    etag TEXT NOT NULL,
    modified TEXT NOT NULL,
    labels BLOB,
    reason TEXT,
    run INTEGER NOT NULL,
    detail TEXT,
    target TEXT,                          -- where it redirects to
    permanent INTEGER NOT NULL DEFAULT 0, -- whether that redirect is
    visited INTEGER NOT NULL DEFAULT 0,   -- the last run that got an answer
    changes REAL NOT NULL DEFAULT 0,      -- how often revisits found it changed, the older ones counting less
    exposure REAL NOT NULL DEFAULT 0,     -- over how many runs
    lastmod REAL,                         -- what a sitemap last said, in Unix time
    outdated INTEGER NOT NULL DEFAULT 0,  -- whether that has changed since it was visited
    UNIQUE (crawl, url)
);
CREATE INDEX frontier_queue ON frontier (crawl, site, priority DESC, depth) WHERE state = 0;
-- The texts that a crawl has seen, so that one page under many URLs is stored once.
CREATE TABLE crawl_texts (
    crawl INTEGER NOT NULL,
    url TEXT NOT NULL,
    site TEXT NOT NULL,
    fingerprint INTEGER NOT NULL,
    wording INTEGER NOT NULL,
    copies INTEGER NOT NULL DEFAULT 0,
    UNIQUE (crawl, url)
);
CREATE INDEX crawl_wordings ON crawl_texts (crawl, site, wording, fingerprint);
