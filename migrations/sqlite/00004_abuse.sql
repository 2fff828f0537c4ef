-- The SQLite twin of mysql/00004_abuse.sql.
-- +goose Up
CREATE TABLE blocks (
  id         INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
  kind       TEXT NOT NULL,
  exception  BOOLEAN NOT NULL,
  value      TEXT NOT NULL,
  label      TEXT NOT NULL,
  reason     TEXT NOT NULL,
  source     TEXT NOT NULL,
  decision   TEXT NOT NULL,
  lifted     BOOLEAN NOT NULL,
  expires_at DATETIME NULL,
  created_at DATETIME NOT NULL
);
CREATE UNIQUE INDEX blocks_by_value ON blocks (kind, exception, value, source);
CREATE INDEX blocks_by_decision ON blocks (decision);

CREATE TABLE blocklists (
  id         INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
  name       TEXT NOT NULL,
  url        TEXT NOT NULL,
  version    INTEGER NOT NULL,
  format     TEXT NOT NULL,
  entries    INTEGER NOT NULL,
  skipped    INTEGER NOT NULL,
  notes      TEXT NOT NULL,
  problem    TEXT NOT NULL,
  loaded_at  DATETIME NOT NULL,
  checked_at DATETIME NOT NULL
);
CREATE UNIQUE INDEX blocklists_by_name ON blocklists (name);

CREATE TABLE blocklist_parts (
  list_id INTEGER NOT NULL,
  part    INTEGER NOT NULL,
  content BLOB NOT NULL,
  PRIMARY KEY (list_id, part)
);

CREATE TABLE abuse_reports (
  id         INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
  link_id    INTEGER NOT NULL,
  creator_id INTEGER NOT NULL,
  site       TEXT NOT NULL,
  url        TEXT NOT NULL,
  category   TEXT NOT NULL,
  details    TEXT NOT NULL,
  decision   TEXT NOT NULL,
  outcome    TEXT NOT NULL,
  created_at DATETIME NOT NULL
);
CREATE INDEX abuse_reports_by_decision ON abuse_reports (decision, site);

CREATE TABLE spent_captchas (
  nonce      TEXT NOT NULL PRIMARY KEY,
  expires_at DATETIME NOT NULL
);
