-- The SQLite twin of mysql/00001_accounts.sql.
-- +goose Up
CREATE TABLE settings (
  name  TEXT NOT NULL PRIMARY KEY,
  value TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE users (
  id              INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
  email           TEXT NOT NULL,
  confirmed       BOOLEAN NOT NULL,
  password_hash   TEXT NOT NULL,
  admin           BOOLEAN NOT NULL,
  time_zone       TEXT NOT NULL,
  workspace_id    INTEGER NOT NULL,
  sign_on_subject TEXT NOT NULL,
  two_step        BOOLEAN NOT NULL,
  two_step_secret TEXT NOT NULL,
  two_step_used   INTEGER NOT NULL,
  created_at      DATETIME NOT NULL
);
CREATE UNIQUE INDEX users_by_email ON users (email);
CREATE INDEX users_by_subject ON users (sign_on_subject);
CREATE INDEX users_by_admin ON users (admin);

CREATE TABLE workspaces (
  id         INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
  name       TEXT NOT NULL,
  sample     BOOLEAN NOT NULL,
  deleted    BOOLEAN NOT NULL,
  stopped_at DATETIME NULL,
  created_at DATETIME NOT NULL
);
CREATE INDEX workspaces_by_deletion ON workspaces (deleted);

CREATE TABLE members (
  workspace_id INTEGER NOT NULL,
  user_id      INTEGER NOT NULL,
  role         TEXT NOT NULL,
  PRIMARY KEY (workspace_id, user_id)
) WITHOUT ROWID;
CREATE INDEX members_by_user ON members (user_id);

CREATE TABLE sessions (
  token_hash   TEXT NOT NULL PRIMARY KEY,
  user_id      INTEGER NOT NULL,
  workspace_id INTEGER NOT NULL,
  agent        TEXT NOT NULL,
  address      TEXT NOT NULL,
  data         TEXT NOT NULL,
  created_at   DATETIME NOT NULL,
  used_at      DATETIME NOT NULL,
  expires_at   DATETIME NOT NULL
) WITHOUT ROWID;
CREATE INDEX sessions_by_user ON sessions (user_id);
CREATE INDEX sessions_by_expiry ON sessions (expires_at);

CREATE TABLE api_keys (
  id           INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
  token_hash   TEXT NOT NULL,
  sealed       BLOB NOT NULL,
  hint         TEXT NOT NULL,
  name         TEXT NOT NULL,
  user_id      INTEGER NOT NULL,
  workspace_id INTEGER NOT NULL,
  read_only    BOOLEAN NOT NULL,
  expires_at   DATETIME NULL,
  used_at      DATETIME NULL,
  created_at   DATETIME NOT NULL
);
CREATE UNIQUE INDEX api_keys_by_token ON api_keys (token_hash);
CREATE INDEX api_keys_by_workspace ON api_keys (workspace_id, user_id);

CREATE TABLE tickets (
  token_hash TEXT NOT NULL PRIMARY KEY,
  purpose    TEXT NOT NULL,
  user_id    INTEGER NOT NULL,
  data       TEXT NOT NULL,
  expires_at DATETIME NOT NULL
);
CREATE INDEX tickets_by_user ON tickets (user_id);
CREATE INDEX tickets_by_expiry ON tickets (expires_at);

CREATE TABLE invitations (
  id           INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
  token_hash   TEXT NOT NULL,
  workspace_id INTEGER NOT NULL,
  inviter_id   INTEGER NOT NULL,
  email        TEXT NOT NULL,
  role         TEXT NOT NULL,
  mailed       BOOLEAN NOT NULL,
  expires_at   DATETIME NOT NULL
);
CREATE UNIQUE INDEX invitations_by_token ON invitations (token_hash);
CREATE INDEX invitations_by_workspace ON invitations (workspace_id);
CREATE INDEX invitations_by_email ON invitations (email);

CREATE TABLE mail_outbox (
  id         INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
  recipient  TEXT NOT NULL,
  subject    TEXT NOT NULL,
  body       TEXT NOT NULL,
  attempts   INTEGER NOT NULL,
  next_at    DATETIME NOT NULL,
  expires_at DATETIME NOT NULL
);
CREATE INDEX mail_by_time ON mail_outbox (next_at);

CREATE TABLE domains (
  id           INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
  workspace_id INTEGER NOT NULL,
  host         TEXT NOT NULL,
  token        TEXT NOT NULL,
  live_host    TEXT NULL,
  served       BOOLEAN NOT NULL,
  removed      BOOLEAN NOT NULL,
  settings     TEXT NOT NULL,
  created_at   DATETIME NOT NULL
);
CREATE UNIQUE INDEX domains_by_workspace ON domains (workspace_id, host);
CREATE UNIQUE INDEX domains_by_live_host ON domains (live_host);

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
