-- The SQLite twin of mysql/00001_accounts.sql.
-- +goose Up
CREATE TABLE settings (
  name  TEXT NOT NULL PRIMARY KEY,
  value TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE users (
  id            INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
  email         TEXT NOT NULL,
  password_hash TEXT NOT NULL,
  admin         BOOLEAN NOT NULL,
  time_zone     TEXT NOT NULL,
  workspace_id  INTEGER NOT NULL,
  created_at    DATETIME NOT NULL
);
CREATE UNIQUE INDEX users_by_email ON users (email);

CREATE TABLE workspaces (
  id         INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
  name       TEXT NOT NULL,
  sample     BOOLEAN NOT NULL,
  created_at DATETIME NOT NULL
);

CREATE TABLE members (
  workspace_id INTEGER NOT NULL,
  user_id      INTEGER NOT NULL,
  role         TEXT NOT NULL,
  PRIMARY KEY (workspace_id, user_id)
) WITHOUT ROWID;
CREATE INDEX members_by_user ON members (user_id);

CREATE TABLE sessions (
  token_hash TEXT NOT NULL PRIMARY KEY,
  user_id    INTEGER NOT NULL,
  data       TEXT NOT NULL,
  created_at DATETIME NOT NULL,
  expires_at DATETIME NOT NULL
) WITHOUT ROWID;
CREATE INDEX sessions_by_user ON sessions (user_id);
CREATE INDEX sessions_by_expiry ON sessions (expires_at);

CREATE TABLE api_keys (
  id           INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
  token_hash   TEXT NOT NULL,
  hint         TEXT NOT NULL,
  name         TEXT NOT NULL,
  user_id      INTEGER NOT NULL,
  workspace_id INTEGER NOT NULL,
  created_at   DATETIME NOT NULL
);
CREATE UNIQUE INDEX api_keys_by_token ON api_keys (token_hash);
CREATE INDEX api_keys_by_user ON api_keys (user_id);

CREATE TABLE audit_log (
  id          INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
  actor_id    INTEGER NOT NULL,
  actor_email TEXT NOT NULL,
  action      TEXT NOT NULL,
  subject     TEXT NOT NULL,
  reason      TEXT NOT NULL,
  created_at  DATETIME NOT NULL
);

CREATE TABLE jobs (
  name        TEXT NOT NULL PRIMARY KEY,
  lease_owner TEXT NOT NULL,
  lease_until DATETIME NULL,
  started_at  DATETIME NULL,
  finished_at DATETIME NULL,
  failed      BOOLEAN NOT NULL,
  result      TEXT NOT NULL
) WITHOUT ROWID;
