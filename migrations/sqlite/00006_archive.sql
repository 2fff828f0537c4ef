-- The SQLite twin of mysql/00006_archive.sql.
-- +goose Up
CREATE TABLE archived_days (
  day INTEGER NOT NULL PRIMARY KEY
);

CREATE TABLE archive_segments (
  name               TEXT NOT NULL PRIMARY KEY,
  day                INTEGER NOT NULL,
  size               INTEGER NOT NULL,
  sha256             TEXT NOT NULL,
  clicks             INTEGER NOT NULL,
  first_workspace_id INTEGER NOT NULL,
  first_at_ms        INTEGER NOT NULL,
  last_workspace_id  INTEGER NOT NULL,
  last_at_ms         INTEGER NOT NULL,
  lost               BOOLEAN NOT NULL
);
CREATE INDEX archive_segments_by_day ON archive_segments (day);

CREATE TABLE archive_holds (
  day      INTEGER NOT NULL PRIMARY KEY,
  until_ms INTEGER NOT NULL
);

CREATE TABLE archive_erasures (
  workspace_id INTEGER NOT NULL PRIMARY KEY
);
