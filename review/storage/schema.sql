-- The tables of a matter, format 3. Once released, a change takes a new version and a migration.

CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

-- What was added, and the archives and folders in it that could not be listed whole. A lead can
-- dismiss either kind of gap, and `dismissed` then holds the reason.
CREATE TABLE sources (
    path TEXT PRIMARY KEY,
    finished INTEGER NOT NULL,
    not_mail INTEGER NOT NULL,
    dismissed TEXT
);
CREATE TABLE unlisted (path TEXT PRIMARY KEY, dismissed TEXT);

-- One row for each distinct email with its attachments: a family. It is kept narrow, since every
-- count scans it. A thread or a group of near-duplicates has the number of its first email.
-- `privileged_at` and `checked` are rows of the log: a check covers every mark that is no later.
CREATE TABLE emails (
    number INTEGER PRIMARY KEY,
    status TEXT NOT NULL,
    -- Its date as Unix time. `day` is set as well if the date had no time of day.
    sent REAL,
    day TEXT,
    thread INTEGER NOT NULL,
    near INTEGER NOT NULL,
    prior REAL,
    responsive INTEGER,
    -- That was decided for many emails at once, and nobody has read this one since.
    in_bulk INTEGER NOT NULL DEFAULT 0,
    skipped INTEGER NOT NULL DEFAULT 0,
    privileged INTEGER,
    privileged_at INTEGER NOT NULL DEFAULT 0,
    checked INTEGER NOT NULL DEFAULT 0,
    -- The last row of `protected` that it was compared with, or -1 if it must be screened afresh.
    screened INTEGER NOT NULL DEFAULT -1,
    -- Of its text. 0 is text that format 1 held, which adding its source again replaces.
    revision INTEGER NOT NULL DEFAULT 1
);
CREATE INDEX emails_state ON emails (responsive, status, skipped);
CREATE INDEX emails_thread ON emails (thread);
CREATE INDEX emails_of_format_1 ON emails (sent) WHERE revision = 0;
CREATE INDEX emails_near ON emails (near);
CREATE INDEX emails_privileged_thread ON emails (thread, privileged_at) WHERE privileged = 1;
CREATE INDEX emails_privileged_near ON emails (near, privileged_at) WHERE privileged = 1;

-- Control numbers that are no longer in use, and never will be again: that of removed mail, or of
-- an attachment that has joined its `family`.
CREATE TABLE retired (number INTEGER PRIMARY KEY, family INTEGER);
CREATE INDEX retired_family ON retired (family);

CREATE TABLE keys (
    email INTEGER PRIMARY KEY REFERENCES emails ON DELETE CASCADE,
    fingerprint BLOB NOT NULL UNIQUE,
    thread BLOB NOT NULL,
    near BLOB NOT NULL
);
CREATE TABLE contents (
    email INTEGER PRIMARY KEY REFERENCES emails ON DELETE CASCADE,
    subject TEXT NOT NULL,
    sender TEXT NOT NULL,
    date TEXT,
    headers TEXT NOT NULL,
    reason TEXT,
    text TEXT NOT NULL
);
-- The bytes as received. `cuts` says where the attachments, which are in `files`, go back in.
CREATE TABLE originals (
    email INTEGER PRIMARY KEY REFERENCES emails ON DELETE CASCADE,
    form TEXT NOT NULL,
    name TEXT NOT NULL,
    digest BLOB NOT NULL,
    cuts TEXT NOT NULL,
    rest BLOB NOT NULL
);
CREATE INDEX originals_digest ON originals (digest);
CREATE TABLE attachments (
    email INTEGER NOT NULL REFERENCES emails ON DELETE CASCADE,
    position INTEGER NOT NULL,
    name TEXT NOT NULL,
    media_type TEXT NOT NULL,
    status TEXT NOT NULL,
    reason TEXT,
    digest BLOB NOT NULL,
    ocr INTEGER NOT NULL,
    id TEXT NOT NULL,
    apart INTEGER NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (email, position)
);
CREATE INDEX attachments_digest ON attachments (digest, email);
CREATE TABLE files (digest BLOB PRIMARY KEY, compressed BLOB NOT NULL);

-- Each place where an email was found, and each row that a load file gave one of its attachments.
-- An id or custodian that is not `given` was made from a local path.
CREATE TABLE copies (
    number INTEGER PRIMARY KEY,
    email INTEGER NOT NULL REFERENCES emails ON DELETE CASCADE,
    id TEXT NOT NULL,
    custodian TEXT NOT NULL,
    source TEXT NOT NULL,
    -- The custodian before any correction, by which the copy is known when it is added again.
    read_as TEXT NOT NULL,
    id_given INTEGER NOT NULL,
    custodian_given INTEGER NOT NULL,
    is_attachment INTEGER NOT NULL,
    -- It stands for the emails of an archive or folder that could not be listed.
    unlisted INTEGER NOT NULL,
    UNIQUE (email, id, read_as)
);
CREATE INDEX copies_id ON copies (id);
CREATE INDEX copies_custodian ON copies (custodian, email);
-- Further paths that gave the very same copy, which keep it if the first is removed.
CREATE TABLE other_sources (
    copy INTEGER NOT NULL REFERENCES copies ON DELETE CASCADE,
    source TEXT NOT NULL,
    PRIMARY KEY (copy, source)
) WITHOUT ROWID;

-- What a load file said of a family, by which its rows in another load file are found: the values
-- that the whole family shares, and each run of attachments' ids of which that file lacked some.
CREATE TABLE family_ids (
    email INTEGER NOT NULL REFERENCES emails ON DELETE CASCADE,
    value TEXT NOT NULL,
    PRIMARY KEY (email, value)
) WITHOUT ROWID;
CREATE TABLE absent_ids (
    email INTEGER NOT NULL REFERENCES emails ON DELETE CASCADE,
    first TEXT NOT NULL,
    last TEXT NOT NULL,
    PRIMARY KEY (email, first, last)
) WITHOUT ROWID;

CREATE VIRTUAL TABLE words USING fts5 (
    sender, recipients, cc, bcc, others, subject, filename, text, content = '', tokenize = 'ascii'
);
-- Merging the index half as often makes adding mail quicker, at little cost to a search.
INSERT INTO words (words, rank) VALUES ('automerge', 8);
CREATE VIRTUAL TABLE word_places USING fts5vocab (words, instance);
CREATE VIRTUAL TABLE word_list USING fts5vocab (words, row);
-- A copy of `word_list` that is quick to scan.
CREATE TABLE vocabulary (term TEXT PRIMARY KEY) WITHOUT ROWID;

-- The emails that the scope leaves out, each with the first rule that does. An email that changes
-- is in the scope until it has been judged again, and `changes` tells that it has yet to be.
CREATE TABLE outside (
    email INTEGER PRIMARY KEY REFERENCES emails ON DELETE CASCADE,
    rule TEXT NOT NULL
);
CREATE TABLE changes (count INTEGER NOT NULL);
INSERT INTO changes VALUES (0);
CREATE TRIGGER text_added AFTER INSERT ON contents
    BEGIN UPDATE changes SET count = count + 1; DELETE FROM outside WHERE email = new.email; END;
CREATE TRIGGER text_removed AFTER DELETE ON contents
    BEGIN UPDATE changes SET count = count + 1; DELETE FROM outside WHERE email = old.email; END;
CREATE TRIGGER copy_added AFTER INSERT ON copies
    BEGIN UPDATE changes SET count = count + 1; DELETE FROM outside WHERE email = new.email; END;
CREATE TRIGGER copy_changed AFTER UPDATE OF email, custodian ON copies
    BEGIN UPDATE changes SET count = count + 1; DELETE FROM outside WHERE email = new.email; END;
CREATE TRIGGER copy_removed AFTER DELETE ON copies
    BEGIN UPDATE changes SET count = count + 1; DELETE FROM outside WHERE email = old.email; END;

CREATE TABLE searches (
    name TEXT PRIMARY KEY COLLATE NOCASE,
    search TEXT NOT NULL,
    reviewer TEXT NOT NULL,
    at TEXT NOT NULL
);
-- The hits of each reviewer's latest searches, in the order in which they were shown.
CREATE TABLE hit_lists (
    key TEXT NOT NULL UNIQUE,
    reviewer TEXT NOT NULL,
    at TEXT NOT NULL,
    search TEXT NOT NULL,
    facts TEXT NOT NULL,
    numbers BLOB NOT NULL
);
-- One row: every email's score in the latest ranking.
CREATE TABLE likelihood (number INTEGER PRIMARY KEY, scores BLOB NOT NULL);

-- The encoder's vector for the present text of an email, a signed byte to each dimension.
CREATE TABLE meanings (
    arrival INTEGER PRIMARY KEY AUTOINCREMENT,
    email INTEGER NOT NULL UNIQUE REFERENCES emails ON DELETE CASCADE,
    vector BLOB NOT NULL
);

-- What reviewers say of an email besides its two decisions: requests, tags, privilege grounds.
CREATE TABLE codes (
    email INTEGER NOT NULL REFERENCES emails ON DELETE CASCADE,
    kind TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (email, kind, value)
) WITHOUT ROWID;
CREATE INDEX codes_value ON codes (kind, value);

-- The rows of one action share the number of its first row.
CREATE TABLE log (
    number INTEGER PRIMARY KEY,
    action INTEGER NOT NULL,
    at TEXT NOT NULL,
    reviewer TEXT NOT NULL,
    via TEXT NOT NULL,
    email INTEGER,
    field TEXT NOT NULL,
    earlier,
    value,
    undoes INTEGER
);
CREATE INDEX log_email ON log (email, field);
CREATE INDEX log_action ON log (action);
CREATE INDEX log_steps ON log (reviewer) WHERE number = action;
CREATE INDEX log_undoes ON log (undoes) WHERE undoes IS NOT NULL;
CREATE TRIGGER log_no_update BEFORE UPDATE ON log
    BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
CREATE TRIGGER log_no_delete BEFORE DELETE ON log
    BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;

-- The head of the latest ranking, so that a matter opens with its queue ready.
CREATE TABLE ranking (
    position INTEGER PRIMARY KEY,
    email INTEGER NOT NULL UNIQUE REFERENCES emails ON DELETE CASCADE,
    terms TEXT NOT NULL
);
CREATE TABLE leases (
    email INTEGER PRIMARY KEY REFERENCES emails ON DELETE CASCADE,
    reviewer TEXT NOT NULL UNIQUE,
    queue TEXT NOT NULL,
    expires REAL NOT NULL
);
CREATE TABLE tokens (
    reviewer TEXT PRIMARY KEY,
    digest BLOB NOT NULL UNIQUE,
    role TEXT NOT NULL DEFAULT 'reviewer'
);

-- `since` is always the row of the log from which a reviewer could have known of the thing.
CREATE TABLE counsel (
    term TEXT PRIMARY KEY,
    since INTEGER NOT NULL,
    searched INTEGER NOT NULL DEFAULT 0
);
-- Why an email needs a privilege check, apart from its thread and its near-duplicates.
CREATE TABLE marks (
    email INTEGER NOT NULL REFERENCES emails ON DELETE CASCADE,
    kind TEXT NOT NULL,
    detail TEXT NOT NULL,
    since INTEGER NOT NULL,
    PRIMARY KEY (email, kind, detail)
) WITHOUT ROWID;
CREATE INDEX marks_detail ON marks (detail, kind);
-- The hashes of the words and files of mail that is privileged, or may be and is not yet checked.
CREATE TABLE protected (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    email INTEGER NOT NULL UNIQUE,
    revision INTEGER NOT NULL,
    -- 2 if privileged, 1 if counsel wrote it or it is said to be privileged, 0 if it names counsel.
    level INTEGER NOT NULL,
    since INTEGER NOT NULL,
    lengths TEXT NOT NULL,
    hashes BLOB NOT NULL
);
CREATE INDEX protected_level ON protected (level, email, since);
-- Emails whose row in `protected` may be out of date. Triggers fill it, so that no change can
-- forget to.
CREATE TABLE unsettled (email INTEGER PRIMARY KEY);
CREATE TRIGGER email_changed AFTER UPDATE OF privileged, checked, revision ON emails
    BEGIN INSERT OR IGNORE INTO unsettled VALUES (new.number); END;
CREATE TRIGGER email_removed AFTER DELETE ON emails
    BEGIN INSERT OR IGNORE INTO unsettled VALUES (old.number); END;
CREATE TRIGGER mark_added AFTER INSERT ON marks
    WHEN new.kind IN ('author', 'mention', 'legend', 'caution')
    BEGIN INSERT OR IGNORE INTO unsettled VALUES (new.email); END;
CREATE TRIGGER mark_removed AFTER DELETE ON marks
    WHEN old.kind IN ('author', 'mention', 'legend', 'caution')
    BEGIN INSERT OR IGNORE INTO unsettled VALUES (old.email); END;
-- What a search of an email's bytes found, and the counsel list that it was made with: the hashes
-- of the files inside its files, and the prose that its text does not show, compressed.
CREATE TABLE unpacked (
    email INTEGER PRIMARY KEY REFERENCES emails ON DELETE CASCADE,
    counsel INTEGER NOT NULL,
    hashes BLOB NOT NULL,
    hidden BLOB NOT NULL DEFAULT x''
);
-- The causes that each check of format 1 covered, until its email has been screened again.
CREATE TABLE earlier_checks (
    email INTEGER PRIMARY KEY REFERENCES emails ON DELETE CASCADE,
    causes TEXT NOT NULL
);

-- What has left the matter. `email` is the control number that it left under, and `family` the
-- number that it has now.
CREATE TABLE disclosures (
    number INTEGER PRIMARY KEY,
    at TEXT NOT NULL,
    reviewer TEXT NOT NULL,
    kind TEXT NOT NULL,
    name TEXT NOT NULL
);
CREATE TABLE disclosed (
    disclosure INTEGER NOT NULL REFERENCES disclosures ON DELETE CASCADE,
    email INTEGER NOT NULL,
    family INTEGER NOT NULL,
    PRIMARY KEY (disclosure, email)
) WITHOUT ROWID;
CREATE INDEX disclosed_family ON disclosed (family);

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
    assumed REAL,
    scope TEXT NOT NULL DEFAULT '',
    -- Whether any of its emails was shown. Format 1 did not say, so its samples count as shown.
    served INTEGER NOT NULL DEFAULT 1
);
CREATE UNIQUE INDEX samples_open ON samples (state) WHERE state = 'open';
CREATE TABLE sampled (
    sample INTEGER NOT NULL REFERENCES samples,
    email INTEGER NOT NULL,
    position INTEGER NOT NULL,
    earlier INTEGER,
    decider TEXT,
    code TEXT,
    coder TEXT,
    PRIMARY KEY (sample, email)
) WITHOUT ROWID;

-- Words, a box or a whole file that is kept back. A row never changes: `codes` say where it is made.
CREATE TABLE redactions (
    number INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    reason TEXT NOT NULL,
    description TEXT NOT NULL,
    text TEXT NOT NULL,
    digest BLOB NOT NULL,
    page INTEGER NOT NULL,
    box TEXT NOT NULL
);
-- Where a redaction shows in a file's bytes or pages, though not in its text. Position 0 is the
-- email's own file.
CREATE TABLE sightings (
    email INTEGER NOT NULL REFERENCES emails ON DELETE CASCADE,
    position INTEGER NOT NULL,
    redaction INTEGER NOT NULL REFERENCES redactions,
    PRIMARY KEY (email, position, redaction)
) WITHOUT ROWID;
-- The pages of a file on which boxes are drawn. They go with the file, unless they have one.
CREATE TABLE renditions (digest BLOB PRIMARY KEY, pages INTEGER NOT NULL, pdf BLOB NOT NULL);
CREATE TRIGGER file_removed AFTER DELETE ON files
    WHEN old.digest NOT IN (SELECT digest FROM redactions WHERE kind = 'box')
    BEGIN DELETE FROM renditions WHERE digest = old.digest; END;

-- Volumes and clawbacks. One has a `draft` from when it is recorded until it is in its `folder`.
CREATE TABLE volumes (
    number INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    at TEXT NOT NULL,
    reviewer TEXT NOT NULL,
    folder TEXT NOT NULL,
    draft TEXT,
    protocol TEXT NOT NULL,
    disclosure INTEGER
);
-- Each family of a volume, and each of its documents. They outlast the mail, as its numbers must.
CREATE TABLE produced (
    volume INTEGER NOT NULL REFERENCES volumes ON DELETE CASCADE,
    email INTEGER NOT NULL,
    state TEXT NOT NULL,
    details TEXT NOT NULL,
    replaces TEXT NOT NULL,
    cause TEXT NOT NULL
);
CREATE INDEX produced_email ON produced (email);
CREATE TABLE numbered (
    volume INTEGER NOT NULL REFERENCES volumes ON DELETE CASCADE,
    email INTEGER NOT NULL,
    position INTEGER NOT NULL,
    prefix TEXT NOT NULL,
    first INTEGER NOT NULL,
    last INTEGER NOT NULL,
    begins TEXT NOT NULL,
    ends TEXT NOT NULL,
    digest BLOB NOT NULL,
    treatment TEXT,  -- imaged, native, redacted or withheld; NULL if format 2 wrote the row
    PRIMARY KEY (volume, email, first)
) WITHOUT ROWID;
CREATE INDEX numbered_first ON numbered (first);
