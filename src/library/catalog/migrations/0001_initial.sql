-- Format version 1. Paths and archive members are the system's own bytes, with `/` between names.

CREATE TABLE folders (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    path BLOB NOT NULL UNIQUE,
    offline INTEGER NOT NULL DEFAULT 0,
    unit REAL NOT NULL DEFAULT 1,       -- millimetres per unit, for files that name none
    excluded TEXT NOT NULL DEFAULT ''   -- glob patterns, one a line
) STRICT;

CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    folder INTEGER NOT NULL REFERENCES folders ON DELETE CASCADE,
    path BLOB NOT NULL,                 -- relative to the folder
    bytes INTEGER NOT NULL,
    modified INTEGER NOT NULL,          -- nanoseconds since 1970
    hash BLOB,                          -- BLAKE3 of its bytes; null if they could not be had
    mounted INTEGER NOT NULL DEFAULT 0, -- whether it is on another volume than its folder
    absent INTEGER NOT NULL DEFAULT 0,  -- whether that volume was missing at the last scan
    UNIQUE (folder, path)
) STRICT;

-- Other files that a file's surface is in, such as glTF buffers. A missing one has zeros.
CREATE TABLE sidecars (
    file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    path BLOB NOT NULL,                 -- relative to the file's own folder
    bytes INTEGER NOT NULL,
    modified INTEGER NOT NULL
) STRICT;
CREATE INDEX sidecars_by_file ON sidecars (file);

-- One surface, however many files hold it.
CREATE TABLE shapes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    hash BLOB NOT NULL UNIQUE,          -- BLAKE3 of its vertices and triangles
    triangles INTEGER NOT NULL,
    x REAL NOT NULL, y REAL NOT NULL, z REAL NOT NULL, size REAL NOT NULL,
    length REAL NOT NULL, width REAL NOT NULL, height REAL NOT NULL,
    roundness REAL NOT NULL, longest REAL NOT NULL, shortest REAL NOT NULL  -- Mesh::proportions
) STRICT;

CREATE TABLE previews (
    shape INTEGER PRIMARY KEY REFERENCES shapes ON DELETE CASCADE,
    bytes BLOB NOT NULL
) STRICT;

CREATE TABLE models (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    member TEXT,                        -- its path in an archive
    object TEXT,                        -- its name in a project or assembly
    shape INTEGER NOT NULL REFERENCES shapes,
    unit REAL,                          -- millimetres per unit, if the file says
    hash BLOB NOT NULL                  -- BLAKE3 of the innermost file's bytes
) STRICT;
CREATE INDEX models_by_file ON models (file);
CREATE INDEX models_by_shape ON models (shape);

CREATE TABLE problems (
    file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    member TEXT,
    cause TEXT NOT NULL
) STRICT;
CREATE INDEX problems_by_file ON problems (file);

-- Shapes that lost a model. They stay until a whole scan has shown that no file has taken them up.
CREATE TABLE orphans (shape INTEGER PRIMARY KEY) STRICT;
CREATE TRIGGER model_deleted AFTER DELETE ON models BEGIN
    INSERT OR IGNORE INTO orphans VALUES (old.shape);
END;

-- Each recipe numbers its descriptors from 0, and never gives a slot twice.
CREATE TABLE recipes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    version TEXT NOT NULL,
    bandwidth INTEGER NOT NULL,
    tag TEXT NOT NULL DEFAULT (lower(hex(randomblob(8)))),  -- names its cache files
    slots INTEGER NOT NULL DEFAULT 0,
    cached INTEGER NOT NULL DEFAULT 0,  -- how many slots the cache files hold
    holes INTEGER NOT NULL DEFAULT 0,
    UNIQUE (version, bandwidth)
) STRICT;

CREATE TABLE descriptors (
    recipe INTEGER NOT NULL REFERENCES recipes ON DELETE CASCADE,
    slot INTEGER NOT NULL,
    shape INTEGER NOT NULL REFERENCES shapes ON DELETE CASCADE,
    bytes BLOB NOT NULL,
    UNIQUE (recipe, slot),
    UNIQUE (shape, recipe)
) STRICT;

-- The slots of deleted descriptors.
CREATE TABLE holes (
    recipe INTEGER NOT NULL REFERENCES recipes ON DELETE CASCADE,
    slot INTEGER NOT NULL,
    PRIMARY KEY (recipe, slot)
) STRICT, WITHOUT ROWID;
CREATE TRIGGER descriptor_deleted AFTER DELETE ON descriptors BEGIN
    INSERT INTO holes SELECT id, old.slot FROM recipes WHERE id = old.recipe;
    UPDATE recipes SET holes = holes + 1 WHERE id = old.recipe;
END;

-- Kept by triggers, so that opening a large library counts nothing.
CREATE TABLE totals (shapes INTEGER NOT NULL, models INTEGER NOT NULL) STRICT;
INSERT INTO totals VALUES (0, 0);
CREATE TRIGGER count_new_shape AFTER INSERT ON shapes BEGIN UPDATE totals SET shapes = shapes + 1; END;
CREATE TRIGGER count_lost_shape AFTER DELETE ON shapes BEGIN UPDATE totals SET shapes = shapes - 1; END;
CREATE TRIGGER count_new_model AFTER INSERT ON models BEGIN UPDATE totals SET models = models + 1; END;
CREATE TRIGGER count_lost_model AFTER DELETE ON models BEGIN UPDATE totals SET models = models - 1; END;

-- How shape b lies to shape a, where a < b: 'same-shape', 'near' or 'different'.
CREATE TABLE verdicts (
    a INTEGER NOT NULL REFERENCES shapes ON DELETE CASCADE,
    b INTEGER NOT NULL REFERENCES shapes ON DELETE CASCADE,
    kind TEXT NOT NULL,
    gap REAL,
    transform BLOB,                     -- 16 little-endian doubles, by column
    PRIMARY KEY (a, b)
) STRICT, WITHOUT ROWID;
CREATE INDEX verdicts_by_b ON verdicts (b);

-- Shapes whose earlier copies have been looked for. One that loses its link is looked at again.
CREATE TABLE proposed (shape INTEGER PRIMARY KEY REFERENCES shapes ON DELETE CASCADE) STRICT;
CREATE TRIGGER link_lost AFTER DELETE ON verdicts WHEN old.kind != 'different' BEGIN
    DELETE FROM proposed WHERE shape IN (old.a, old.b);
END;

-- The journal of files that were set aside, with whole paths.
CREATE TABLE moves (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    batch INTEGER NOT NULL,
    source BLOB NOT NULL,
    target BLOB NOT NULL UNIQUE
) STRICT;
