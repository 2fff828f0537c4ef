-- The SQLite twin of mysql/00002_links.sql.
-- +goose Up
CREATE TABLE links (
  id            INTEGER NOT NULL PRIMARY KEY,
  workspace_id  INTEGER NOT NULL,
  creator_id    INTEGER NOT NULL,
  domain_id     INTEGER NOT NULL,
  code          TEXT NOT NULL,
  former_codes  TEXT NOT NULL,
  url           TEXT NOT NULL,
  host          TEXT NOT NULL,
  reuse_hash    INTEGER NOT NULL,
  title         TEXT NOT NULL,
  notes         TEXT NOT NULL,
  tags          TEXT NOT NULL,
  campaign      TEXT NOT NULL,
  options       TEXT NOT NULL,
  max_clicks    INTEGER NOT NULL,
  spent         INTEGER NOT NULL,
  imported_clicks INTEGER NOT NULL,
  broken        TEXT NOT NULL,
  revision      INTEGER NOT NULL,
  archived      BOOLEAN NOT NULL,
  search_text   TEXT NOT NULL,
  forward_query BOOLEAN NOT NULL,
  paused        BOOLEAN NOT NULL,
  purged        BOOLEAN NOT NULL,
  expires_at    DATETIME NULL,
  deleted_at    DATETIME NULL,
  cleanup_from  DATETIME NULL,
  created_at    DATETIME NOT NULL,
  updated_at    DATETIME NOT NULL
);
CREATE INDEX links_by_workspace ON links (workspace_id, id);
CREATE INDEX links_by_creator ON links (creator_id, id);
CREATE INDEX links_by_reuse ON links (reuse_hash);
CREATE INDEX links_by_cleanup ON links (cleanup_from);

CREATE TABLE codes (
  hash         INTEGER NOT NULL,
  domain_id    INTEGER NOT NULL,
  code         TEXT NOT NULL,
  spelling     TEXT NOT NULL,
  alias        BOOLEAN NOT NULL,
  link_id      INTEGER NOT NULL,
  workspace_id INTEGER NOT NULL,
  PRIMARY KEY (hash, domain_id, code)
) WITHOUT ROWID;

CREATE TABLE link_labels (
  link_id      INTEGER NOT NULL,
  kind         TEXT NOT NULL,
  label        TEXT NOT NULL,
  workspace_id INTEGER NOT NULL,
  PRIMARY KEY (link_id, kind, label)
) WITHOUT ROWID;
CREATE INDEX link_labels_by_label ON link_labels (workspace_id, kind, label, link_id);

CREATE TABLE link_history (
  link_id     INTEGER NOT NULL,
  revision    INTEGER NOT NULL,
  actor_email TEXT NOT NULL,
  changes     TEXT NOT NULL,
  previous    TEXT NOT NULL,
  created_at  DATETIME NOT NULL,
  PRIMARY KEY (link_id, revision)
) WITHOUT ROWID;

CREATE TABLE link_images (
  link_id    INTEGER NOT NULL,
  name       TEXT NOT NULL,
  content    BLOB NOT NULL,
  created_at DATETIME NOT NULL,
  PRIMARY KEY (link_id, name)
);

CREATE TABLE utm_presets (
  id           INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
  workspace_id INTEGER NOT NULL,
  name         TEXT NOT NULL,
  utm          TEXT NOT NULL
);
CREATE UNIQUE INDEX utm_presets_by_name ON utm_presets (workspace_id, name);

CREATE TABLE qr_styles (
  workspace_id INTEGER NOT NULL PRIMARY KEY,
  color        TEXT NOT NULL,
  background   TEXT NOT NULL,
  logo         BLOB NULL
);

CREATE TABLE id_workers (
  number         INTEGER NOT NULL PRIMARY KEY,
  reserved_until INTEGER NOT NULL
);

CREATE TABLE changes (
  id         INTEGER NOT NULL PRIMARY KEY,
  kind       TEXT NOT NULL,
  domain_id  INTEGER NOT NULL,
  code       TEXT NOT NULL,
  created_at DATETIME NOT NULL
);
CREATE INDEX changes_by_time ON changes (created_at);

CREATE TABLE change_counter (
  id      INTEGER NOT NULL PRIMARY KEY,
  last_id INTEGER NOT NULL
);

INSERT INTO change_counter (id, last_id) VALUES (1, 0);
