-- Format 3: a shape's length, width and height are its extents in its file, and no longer a fitted box.

-- The squares of Mesh::measure_spread, largest first. Until the shape is measured again they are estimates.
ALTER TABLE shapes ADD COLUMN major_variance REAL NOT NULL DEFAULT 0;
ALTER TABLE shapes ADD COLUMN middle_variance REAL NOT NULL DEFAULT 0;
ALTER TABLE shapes ADD COLUMN minor_variance REAL NOT NULL DEFAULT 0;
UPDATE shapes SET
    major_variance = size * size * longest * longest,
    middle_variance = size * size * max(0, 1 - longest * longest - shortest * shortest),
    minor_variance = size * size * shortest * shortest;

-- The shapes whose size the next scan measures again.
CREATE TABLE outdated_sizes (shape INTEGER PRIMARY KEY REFERENCES shapes ON DELETE CASCADE) STRICT;
INSERT INTO outdated_sizes SELECT id FROM shapes;
