-- Format version 2. Paths are the system's own bytes with `/` as the separator, and times are nanoseconds
-- since 1970. The renamed columns and tables also make a running process of format 1 fail before it writes.

-- Folders

ALTER TABLE folders RENAME COLUMN unit TO assumed_unit;
ALTER TABLE folders RENAME COLUMN excluded TO exclude_patterns;
-- A DirectoryIdentity as JSON. Null until the first scan.
ALTER TABLE folders ADD COLUMN identity TEXT;

-- Settings for one directory within a folder.
CREATE TABLE subdirectories (
    folder INTEGER NOT NULL REFERENCES folders ON DELETE CASCADE,
    path BLOB NOT NULL,
    assumed_unit REAL,
    exclude_patterns TEXT NOT NULL,
    PRIMARY KEY (folder, path)
) STRICT, WITHOUT ROWID;

-- Directories within a folder that can be offline by themselves: mount points and symbolic links.
CREATE TABLE mounts (
    folder INTEGER NOT NULL REFERENCES folders ON DELETE CASCADE,
    path BLOB NOT NULL,
    link_target BLOB,                   -- null unless it is a symbolic link
    identity TEXT,
    offline INTEGER NOT NULL,
    PRIMARY KEY (folder, path)
) STRICT, WITHOUT ROWID;
-- Format 1 marked the files and not their mount point. Their directories stand for it until they are online.
INSERT INTO mounts
SELECT folder, parent_path(path), NULL, NULL, max(absent) FROM files
WHERE mounted AND length(parent_path(path)) > 0 GROUP BY 1, 2;

-- Files

ALTER TABLE files DROP COLUMN mounted;
ALTER TABLE files RENAME COLUMN absent TO offline;
-- The inode change time. Zero makes the next scan verify the file's hash and record its companions.
ALTER TABLE files ADD COLUMN changed INTEGER NOT NULL DEFAULT 0;
-- The version of the reader that gave the file's models and problems. Zero makes the next scan read it again.
ALTER TABLE files ADD COLUMN reader_version INTEGER NOT NULL DEFAULT 1;
-- The unit of the innermost subdirectory that has one. Null stands for the folder's.
ALTER TABLE files ADD COLUMN assumed_unit REAL;

-- Format 1 stored timeouts and read errors as permanent problems.
UPDATE files SET reader_version = 0 WHERE id IN (SELECT file FROM problems);

-- When a folder became part of another, format 1 stored its unit in its models, as if the files declared it.
CREATE TEMP TABLE inherited_units AS
SELECT models.id AS model, file, unit FROM models JOIN files ON files.id = file
WHERE unit NOT NULL
    AND lower(CAST(substr(CAST(ifnull(member, path) AS BLOB), -4) AS TEXT)) IN ('.stl', '.obj', '.off', '.ply');
UPDATE files SET assumed_unit = inherited_units.unit FROM inherited_units WHERE inherited_units.file = files.id;
UPDATE models SET unit = NULL WHERE id IN (SELECT model FROM inherited_units);
DROP TABLE inherited_units;

-- Buffers, material libraries and textures, and the paths at which missing ones were looked for.
ALTER TABLE sidecars RENAME TO companions;
ALTER TABLE companions ADD COLUMN changed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE companions ADD COLUMN is_geometry INTEGER NOT NULL DEFAULT 1;
DROP INDEX sidecars_by_file;
CREATE INDEX companions_by_file ON companions (file);

-- BLAKE3 of the hashes of a model's companions. Null until a search for duplicates needs it.
ALTER TABLE models ADD COLUMN companion_digest BLOB;

-- Descriptor records

-- Opaque records of one kind. A set numbers its records from 0, and never assigns a slot twice.
CREATE TABLE record_sets (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    version INTEGER NOT NULL,           -- higher in a later release
    parameters TEXT NOT NULL,
    cache_tag TEXT NOT NULL DEFAULT (lower(hex(randomblob(8)))),  -- the stem of its cache files
    slot_count INTEGER NOT NULL DEFAULT 0,
    shape_count INTEGER NOT NULL DEFAULT 0,
    free_slot_count INTEGER NOT NULL DEFAULT 0,
    cached_block_count INTEGER NOT NULL DEFAULT 0,
    UNIQUE (name, version, parameters)
) STRICT;
-- A version of format 1 is NAME-NUMBER-ASSETS.
INSERT INTO record_sets (id, name, version, parameters, slot_count, shape_count, free_slot_count)
SELECT id, name, CAST(rest AS INTEGER),
    'bandwidth=' || bandwidth || ' assets=' || substr(rest, instr(rest, '-') + 1), slots, slots - holes, holes
FROM (
    SELECT *, substr(version, 1, instr(version, '-') - 1) AS name, substr(version, instr(version, '-') + 1) AS rest
    FROM recipes
);

CREATE TABLE records (
    record_set INTEGER NOT NULL REFERENCES record_sets ON DELETE CASCADE,
    slot INTEGER NOT NULL,
    shape INTEGER NOT NULL REFERENCES shapes ON DELETE CASCADE,
    ordinal INTEGER NOT NULL,           -- counts a shape's records in the set from 0
    bytes BLOB NOT NULL,
    UNIQUE (record_set, slot),
    UNIQUE (shape, record_set, ordinal)
) STRICT;
INSERT INTO records SELECT recipe, slot, shape, 0, bytes FROM descriptors;

-- The slots of deleted records.
CREATE TABLE free_slots (
    record_set INTEGER NOT NULL REFERENCES record_sets ON DELETE CASCADE,
    slot INTEGER NOT NULL,
    PRIMARY KEY (record_set, slot)
) STRICT, WITHOUT ROWID;
INSERT INTO free_slots SELECT recipe, slot FROM holes;
CREATE TRIGGER record_deleted AFTER DELETE ON records BEGIN
    INSERT INTO free_slots SELECT id, old.slot FROM record_sets WHERE id = old.record_set;
    UPDATE record_sets SET free_slot_count = free_slot_count + 1, shape_count = shape_count - (old.ordinal = 0)
    WHERE id = old.record_set;
END;

-- For each block of 1,024 slots in the cache files: the CRC-32 of its keys and then of each of its records,
-- as little-endian integers.
CREATE TABLE cache_blocks (
    record_set INTEGER NOT NULL REFERENCES record_sets ON DELETE CASCADE,
    block INTEGER NOT NULL,
    checksums BLOB NOT NULL,
    UNIQUE (record_set, block)
) STRICT;

DROP TABLE descriptors;
DROP TABLE holes;
DROP TABLE recipes;

-- The user's decisions that shapes are not duplicates

CREATE TABLE decisions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    -- False for a `different` verdict of format 1, which may have been computed, until recomputing relates the pair.
    confirmed INTEGER NOT NULL
) STRICT;

-- Shape hashes with a <= b. Equal hashes stand for different files of one shape.
CREATE TABLE decision_pairs (
    decision INTEGER NOT NULL REFERENCES decisions ON DELETE CASCADE,
    a BLOB NOT NULL,
    b BLOB NOT NULL,
    PRIMARY KEY (decision, a, b)
) STRICT, WITHOUT ROWID;
INSERT INTO decision_pairs
SELECT row_number() OVER (ORDER BY a, b), min(first.hash, second.hash), max(first.hash, second.hash)
FROM verdicts JOIN shapes first ON first.id = a JOIN shapes second ON second.id = b WHERE kind = 'different';
INSERT INTO decisions SELECT decision, 0 FROM decision_pairs;
DELETE FROM verdicts WHERE kind = 'different';

-- Format 1 measured this distance without small components. Null makes the next search measure it again.
UPDATE verdicts SET gap = NULL WHERE kind = 'near';

-- The journal of files that were set aside

CREATE TABLE journal (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    batch INTEGER NOT NULL,
    time INTEGER,                       -- in seconds; null for a move of format 1
    folder INTEGER REFERENCES folders,  -- null if the folder was forgotten; the paths are then absolute
    source BLOB NOT NULL,
    target BLOB NOT NULL,
    undo_failed INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE UNIQUE INDEX journal_by_target ON journal (ifnull(folder, 0), target);
INSERT INTO journal (id, batch, folder, source, target)
SELECT moves.id, batch, folders.id,
    substr(source, ifnull(length(path) + 2, 1)), substr(target, ifnull(length(path) + 2, 1))
FROM moves LEFT JOIN folders ON substr(target, 1, length(path) + 1) = CAST(path || '/' AS BLOB);
DROP TABLE moves;

-- The set-aside directories that the last scan of a folder found. Each has a manifest.
CREATE TABLE set_aside_directories (
    folder INTEGER NOT NULL REFERENCES folders ON DELETE CASCADE,
    path BLOB NOT NULL,
    PRIMARY KEY (folder, path)
) STRICT, WITHOUT ROWID;
