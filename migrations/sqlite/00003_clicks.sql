-- The SQLite twin of mysql/00003_clicks.sql.
-- +goose Up
CREATE TABLE access_log (
  link_id      INTEGER NOT NULL,
  at_ms        INTEGER NOT NULL,
  id           INTEGER NOT NULL,
  day          INTEGER NOT NULL,
  workspace_id INTEGER NOT NULL,
  code         TEXT NOT NULL,
  address      TEXT NOT NULL,
  country      TEXT NOT NULL,
  agent_id     INTEGER NOT NULL,
  device       TEXT NOT NULL,
  os           TEXT NOT NULL,
  browser      TEXT NOT NULL,
  language     TEXT NOT NULL,
  referrer     TEXT NOT NULL,
  source       TEXT NOT NULL,
  utm_source   TEXT NOT NULL,
  utm_medium   TEXT NOT NULL,
  utm_campaign TEXT NOT NULL,
  utm_term     TEXT NOT NULL,
  utm_content  TEXT NOT NULL,
  variant      INTEGER NOT NULL,
  qr           BOOLEAN NOT NULL,
  visitor      INTEGER NOT NULL,
  bot          TEXT NOT NULL,
  kind         INTEGER NOT NULL,
  PRIMARY KEY (link_id, at_ms, id)
) WITHOUT ROWID;
CREATE INDEX access_log_by_day ON access_log (day, workspace_id, at_ms, id, visitor);

CREATE TABLE link_days (
  link_id      INTEGER NOT NULL,
  day          INTEGER NOT NULL,
  workspace_id INTEGER NOT NULL,
  clicks       INTEGER NOT NULL,
  bots         INTEGER NOT NULL,
  tally        BLOB NOT NULL,
  PRIMARY KEY (link_id, day)
);
CREATE INDEX link_days_by_workspace ON link_days (workspace_id, day, link_id);

CREATE TABLE link_digests (
  link_id  INTEGER NOT NULL,
  day      INTEGER NOT NULL,
  clicks   INTEGER NOT NULL,
  until_ms INTEGER NOT NULL,
  visitors INTEGER NOT NULL,
  sketch   BLOB NOT NULL,
  PRIMARY KEY (link_id, day)
);

CREATE TABLE workspace_days (
  workspace_id INTEGER NOT NULL,
  day          INTEGER NOT NULL,
  clicks       INTEGER NOT NULL,
  bots         INTEGER NOT NULL,
  undigested   BOOLEAN NOT NULL,
  tally        BLOB NOT NULL,
  PRIMARY KEY (workspace_id, day)
);
CREATE INDEX workspace_days_undigested ON workspace_days (undigested, workspace_id, day);

CREATE TABLE workspace_digests (
  workspace_id INTEGER NOT NULL,
  day          INTEGER NOT NULL,
  clicks       INTEGER NOT NULL,
  until_ms     INTEGER NOT NULL,
  visitors     INTEGER NOT NULL,
  links        BLOB NOT NULL,
  sketch       BLOB NOT NULL,
  PRIMARY KEY (workspace_id, day)
);

CREATE TABLE shared_reports (
  id           INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
  workspace_id INTEGER NOT NULL,
  token        TEXT NOT NULL,
  name         TEXT NOT NULL,
  query        TEXT NOT NULL,
  created_at   DATETIME NOT NULL
);
CREATE UNIQUE INDEX shared_reports_by_token ON shared_reports (token);
CREATE INDEX shared_reports_by_workspace ON shared_reports (workspace_id);

CREATE TABLE link_totals (
  link_id INTEGER NOT NULL PRIMARY KEY,
  clicks  INTEGER NOT NULL,
  bots    INTEGER NOT NULL
);

CREATE TABLE user_agents (
  id    INTEGER NOT NULL PRIMARY KEY,
  agent TEXT NOT NULL
);

CREATE TABLE visitor_salts (
  day  INTEGER NOT NULL PRIMARY KEY,
  salt TEXT NOT NULL
);

CREATE TABLE spool_checkpoints (
  segment_id INTEGER NOT NULL PRIMARY KEY,
  position   INTEGER NOT NULL
);

CREATE TABLE click_receipts (
  block     INTEGER NOT NULL PRIMARY KEY,
  day       INTEGER NOT NULL,
  unsettled BOOLEAN NOT NULL,
  counted   BLOB NOT NULL,
  pending   BLOB NOT NULL
);
CREATE INDEX click_receipts_by_day ON click_receipts (day);
CREATE INDEX click_receipts_unsettled ON click_receipts (unsettled);

CREATE TABLE click_warehouses (
  engine TEXT NOT NULL PRIMARY KEY
);
