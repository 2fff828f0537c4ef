-- The SQLite twin of mysql/00005_transfer.sql.
-- +goose Up
CREATE TABLE imports (
  id           INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
  workspace_id INTEGER NOT NULL,
  user_id      INTEGER NOT NULL,
  name         TEXT NOT NULL,
  state        TEXT NOT NULL,
  revision     INTEGER NOT NULL,
  batches      INTEGER NOT NULL,
  done         INTEGER NOT NULL,
  survey       TEXT NOT NULL,
  plan         TEXT NOT NULL,
  report       TEXT NOT NULL,
  problem      TEXT NOT NULL,
  created_at   DATETIME NOT NULL
);
CREATE INDEX imports_by_workspace ON imports (workspace_id, id);
CREATE INDEX imports_by_state ON imports (state);

CREATE TABLE import_batches (
  import_id INTEGER NOT NULL,
  number    INTEGER NOT NULL,
  content   BLOB NOT NULL,
  refused   BLOB NOT NULL,
  PRIMARY KEY (import_id, number)
);

CREATE TABLE webhooks (
  id            INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
  workspace_id  INTEGER NOT NULL,
  url           TEXT NOT NULL,
  secret        TEXT NOT NULL,
  events        TEXT NOT NULL,
  stopped       TEXT NOT NULL,
  dropped       INTEGER NOT NULL,
  expired_until DATETIME NOT NULL,
  created_at    DATETIME NOT NULL
);
CREATE INDEX webhooks_by_workspace ON webhooks (workspace_id);

CREATE TABLE webhook_deliveries (
  id         INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
  webhook_id INTEGER NOT NULL,
  message_id TEXT NOT NULL,
  event      TEXT NOT NULL,
  body       TEXT NOT NULL,
  attempts   INTEGER NOT NULL,
  status     INTEGER NOT NULL,
  problem    TEXT NOT NULL,
  next_at    DATETIME NULL,
  created_at DATETIME NOT NULL
);
CREATE INDEX webhook_deliveries_by_webhook ON webhook_deliveries (webhook_id, id);
CREATE INDEX webhook_deliveries_due ON webhook_deliveries (webhook_id, next_at);

CREATE TABLE webhook_blocked (
  webhook_id INTEGER NOT NULL,
  link_id    INTEGER NOT NULL,
  PRIMARY KEY (webhook_id, link_id)
);
