"""The tables of a matter, as the steps that lead from each format version to the next."""

APPLICATION_ID = int.from_bytes(b"MSft")

_FIRST = """
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

-- What was added, and the archives and folders in it that could not be listed whole.
CREATE TABLE sources (path TEXT PRIMARY KEY, finished INTEGER NOT NULL, not_mail INTEGER NOT NULL);
CREATE TABLE unlisted (path TEXT PRIMARY KEY);

-- One row for each distinct email, numbered from 1 with no gaps. It is kept narrow, since every
-- count scans it. A thread or a group of near-duplicates has the number of its first email.
CREATE TABLE emails (
    number INTEGER PRIMARY KEY,
    status TEXT NOT NULL,
    day TEXT,
    thread INTEGER NOT NULL,
    near INTEGER NOT NULL,
    prior REAL,
    responsive INTEGER,
    privileged INTEGER,
    checked TEXT NOT NULL DEFAULT '[]',
    skipped INTEGER NOT NULL DEFAULT 0,
    quotes_searched INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX emails_state ON emails (responsive, status, skipped);
CREATE INDEX emails_thread ON emails (thread, privileged);
CREATE INDEX emails_near ON emails (near, privileged);
CREATE INDEX emails_privileged ON emails (privileged) WHERE privileged = 1;

CREATE TABLE keys (
    email INTEGER PRIMARY KEY REFERENCES emails,
    fingerprint BLOB NOT NULL UNIQUE,
    thread BLOB NOT NULL,
    near BLOB NOT NULL
);
CREATE TABLE contents (
    email INTEGER PRIMARY KEY REFERENCES emails,
    subject TEXT NOT NULL,
    sender TEXT NOT NULL,
    date TEXT,
    headers TEXT NOT NULL,
    reason TEXT,
    text TEXT NOT NULL
);
CREATE TABLE originals (email INTEGER PRIMARY KEY REFERENCES emails, compressed BLOB NOT NULL);
CREATE TABLE attachments (
    email INTEGER NOT NULL REFERENCES emails,
    position INTEGER NOT NULL,
    name TEXT NOT NULL,
    media_type TEXT NOT NULL,
    status TEXT NOT NULL,
    reason TEXT,
    digest BLOB,
    text TEXT NOT NULL,
    PRIMARY KEY (email, position)
);
CREATE INDEX attachments_digest ON attachments (digest, email);
CREATE TABLE files (digest BLOB PRIMARY KEY, content BLOB NOT NULL);
CREATE TABLE copies (
    email INTEGER NOT NULL REFERENCES emails,
    id TEXT NOT NULL,
    custodian TEXT NOT NULL,
    source TEXT NOT NULL,
    UNIQUE (email, id, custodian)
);
CREATE INDEX copies_id ON copies (id);
CREATE INDEX copies_custodian ON copies (custodian, email);
CREATE VIRTUAL TABLE words USING fts5 (
    people, subject, text, content = '', tokenize = 'unicode61 remove_diacritics 2'
);
-- Merging the index half as often makes adding mail quicker, at little cost to a search.
INSERT INTO words (words, rank) VALUES ('automerge', 8);

-- The rows of one action share the number of its first row.
CREATE TABLE log (
    number INTEGER PRIMARY KEY,
    action INTEGER NOT NULL,
    at TEXT NOT NULL,
    reviewer TEXT NOT NULL,
    via TEXT NOT NULL,
    email INTEGER REFERENCES emails,
    field TEXT NOT NULL,
    earlier,
    value,
    undoes INTEGER
);
CREATE INDEX log_email ON log (email, field);
CREATE INDEX log_reviewer ON log (reviewer);
CREATE INDEX log_undoes ON log (undoes) WHERE undoes IS NOT NULL;
CREATE TRIGGER log_no_update BEFORE UPDATE ON log
    BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
CREATE TRIGGER log_no_delete BEFORE DELETE ON log
    BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;

-- The head of the latest ranking, so that a matter opens with its queue ready.
CREATE TABLE ranking (
    position INTEGER PRIMARY KEY,
    email INTEGER NOT NULL UNIQUE REFERENCES emails,
    terms TEXT NOT NULL
);
CREATE TABLE leases (
    email INTEGER PRIMARY KEY REFERENCES emails,
    reviewer TEXT NOT NULL UNIQUE,
    queue TEXT NOT NULL,
    expires REAL NOT NULL
);
CREATE TABLE tokens (reviewer TEXT PRIMARY KEY, digest BLOB NOT NULL UNIQUE);

CREATE TABLE counsel (term TEXT PRIMARY KEY, searched INTEGER NOT NULL DEFAULT 0);
CREATE TABLE mentions (
    email INTEGER NOT NULL REFERENCES emails,
    term TEXT NOT NULL REFERENCES counsel ON DELETE CASCADE,
    PRIMARY KEY (email, term)
) WITHOUT ROWID;
CREATE TABLE quotes (
    email INTEGER NOT NULL REFERENCES emails,
    quoted INTEGER NOT NULL REFERENCES emails,
    PRIMARY KEY (email, quoted)
) WITHOUT ROWID;

-- Blind samples, with what was frozen at the draw. Codes reach `emails` only when one ends.
CREATE TABLE samples (
    number INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    state TEXT NOT NULL,
    reviewer TEXT NOT NULL,
    drawn_at TEXT NOT NULL,
    seed INTEGER NOT NULL,
    log INTEGER NOT NULL,
    emails INTEGER NOT NULL,
    found INTEGER NOT NULL,
    population INTEGER NOT NULL,
    size INTEGER NOT NULL,
    target REAL,
    assumed REAL
);
CREATE UNIQUE INDEX samples_open ON samples (state) WHERE state = 'open';
CREATE TABLE sampled (
    sample INTEGER NOT NULL REFERENCES samples,
    email INTEGER NOT NULL REFERENCES emails,
    position INTEGER NOT NULL,
    earlier INTEGER,
    decider TEXT,
    code TEXT,
    coder TEXT,
    PRIMARY KEY (sample, email)
) WITHOUT ROWID;
"""

# A released step never changes: a new format appends one.
MIGRATIONS = (_FIRST,)
