-- MySQL cannot roll DDL back, so every statement must be safe to run twice.
-- +goose NO TRANSACTION
-- +goose Up
CREATE TABLE IF NOT EXISTS settings (
  name  VARBINARY(64) NOT NULL PRIMARY KEY,
  value TEXT NOT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS users (
  id              BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  email           VARBINARY(254) NOT NULL,
  confirmed       BOOLEAN NOT NULL,
  password_hash   VARCHAR(255) NOT NULL,
  admin           BOOLEAN NOT NULL,
  time_zone       VARCHAR(64) NOT NULL,
  workspace_id    BIGINT NOT NULL,
  sign_on_subject VARBINARY(64) NOT NULL,
  two_step        BOOLEAN NOT NULL,
  two_step_secret VARCHAR(64) NOT NULL,
  two_step_used   BIGINT NOT NULL,
  created_at      DATETIME(3) NOT NULL,
  UNIQUE KEY users_by_email (email),
  KEY users_by_subject (sign_on_subject),
  KEY users_by_admin (admin)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS workspaces (
  id         BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  name       VARCHAR(254) NOT NULL,
  sample     BOOLEAN NOT NULL,
  deleted    BOOLEAN NOT NULL,
  stopped_at DATETIME(3) NULL,
  created_at DATETIME(3) NOT NULL,
  KEY workspaces_by_deletion (deleted)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS members (
  workspace_id BIGINT NOT NULL,
  user_id      BIGINT NOT NULL,
  role         VARCHAR(16) NOT NULL,
  PRIMARY KEY (workspace_id, user_id),
  KEY members_by_user (user_id)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS sessions (
  token_hash   VARBINARY(64) NOT NULL PRIMARY KEY,
  user_id      BIGINT NOT NULL,
  workspace_id BIGINT NOT NULL,
  agent        TEXT NOT NULL,
  address      VARCHAR(64) NOT NULL,
  data         TEXT NOT NULL,
  created_at   DATETIME(3) NOT NULL,
  used_at      DATETIME(3) NOT NULL,
  expires_at   DATETIME(3) NOT NULL,
  KEY sessions_by_user (user_id),
  KEY sessions_by_expiry (expires_at)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS api_keys (
  id           BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  token_hash   VARBINARY(64) NOT NULL,
  sealed       BLOB NOT NULL,
  hint         VARCHAR(16) NOT NULL,
  name         VARCHAR(100) NOT NULL,
  user_id      BIGINT NOT NULL,
  workspace_id BIGINT NOT NULL,
  read_only    BOOLEAN NOT NULL,
  expires_at   DATETIME(3) NULL,
  used_at      DATETIME(3) NULL,
  created_at   DATETIME(3) NOT NULL,
  UNIQUE KEY api_keys_by_token (token_hash),
  KEY api_keys_by_workspace (workspace_id, user_id)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS tickets (
  token_hash VARBINARY(64) NOT NULL PRIMARY KEY,
  purpose    VARCHAR(16) NOT NULL,
  user_id    BIGINT NOT NULL,
  data       TEXT NOT NULL,
  expires_at DATETIME(3) NOT NULL,
  KEY tickets_by_user (user_id),
  KEY tickets_by_expiry (expires_at)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS invitations (
  id           BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  token_hash   VARBINARY(64) NOT NULL,
  workspace_id BIGINT NOT NULL,
  inviter_id   BIGINT NOT NULL,
  email        VARBINARY(254) NOT NULL,
  role         VARCHAR(16) NOT NULL,
  mailed       BOOLEAN NOT NULL,
  expires_at   DATETIME(3) NOT NULL,
  UNIQUE KEY invitations_by_token (token_hash),
  KEY invitations_by_workspace (workspace_id),
  KEY invitations_by_email (email)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS mail_outbox (
  id         BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  recipient  VARCHAR(254) NOT NULL,
  subject    VARCHAR(255) NOT NULL,
  body       TEXT NOT NULL,
  attempts   INT NOT NULL,
  next_at    DATETIME(3) NOT NULL,
  expires_at DATETIME(3) NOT NULL,
  KEY mail_by_time (next_at)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS domains (
  id           BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  workspace_id BIGINT NOT NULL,
  host         VARBINARY(253) NOT NULL,
  token        VARCHAR(64) NOT NULL,
  live_host    VARBINARY(253) NULL,
  served       BOOLEAN NOT NULL,
  removed      BOOLEAN NOT NULL,
  settings     MEDIUMTEXT NOT NULL,
  created_at   DATETIME(3) NOT NULL,
  UNIQUE KEY domains_by_workspace (workspace_id, host),
  UNIQUE KEY domains_by_live_host (live_host)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS audit_log (
  id          BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  actor_id    BIGINT NOT NULL,
  actor_email VARCHAR(254) NOT NULL,
  action      VARCHAR(64) NOT NULL,
  subject     TEXT NOT NULL,
  reason      TEXT NOT NULL,
  created_at  DATETIME(3) NOT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS jobs (
  name        VARBINARY(64) NOT NULL PRIMARY KEY,
  lease_owner VARCHAR(64) NOT NULL,
  lease_until DATETIME(3) NULL,
  started_at  DATETIME(3) NULL,
  finished_at DATETIME(3) NULL,
  failed      BOOLEAN NOT NULL,
  result      TEXT NOT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
