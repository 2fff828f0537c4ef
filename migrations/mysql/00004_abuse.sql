-- +goose NO TRANSACTION
-- +goose Up
CREATE TABLE IF NOT EXISTS blocks (
  id         BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  kind       VARBINARY(16) NOT NULL,
  exception  BOOLEAN NOT NULL,
  value      VARBINARY(2048) NOT NULL,
  label      TEXT NOT NULL,
  reason     VARCHAR(500) NOT NULL,
  source     VARCHAR(16) NOT NULL,
  decision   VARBINARY(32) NOT NULL,
  lifted     BOOLEAN NOT NULL,
  expires_at DATETIME(3) NULL,
  created_at DATETIME(3) NOT NULL,
  UNIQUE KEY blocks_by_value (kind, exception, value, source),
  KEY blocks_by_decision (decision)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS blocklists (
  id         BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  name       VARBINARY(400) NOT NULL,
  url        TEXT NOT NULL,
  version    BIGINT NOT NULL,
  format     VARCHAR(32) NOT NULL,
  entries    INT NOT NULL,
  skipped    INT NOT NULL,
  notes      TEXT NOT NULL,
  problem    TEXT NOT NULL,
  loaded_at  DATETIME(3) NOT NULL,
  checked_at DATETIME(3) NOT NULL,
  UNIQUE KEY blocklists_by_name (name)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS blocklist_parts (
  list_id BIGINT NOT NULL,
  part    INT NOT NULL,
  content MEDIUMBLOB NOT NULL,
  PRIMARY KEY (list_id, part)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS abuse_reports (
  id         BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  link_id    BIGINT NOT NULL,
  creator_id BIGINT NOT NULL,
  site       VARBINARY(255) NOT NULL,
  url        TEXT NOT NULL,
  category   VARCHAR(16) NOT NULL,
  details    TEXT NOT NULL,
  decision   VARBINARY(32) NOT NULL,
  outcome    VARCHAR(16) NOT NULL,
  created_at DATETIME(3) NOT NULL,
  KEY abuse_reports_by_decision (decision, site)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS spent_captchas (
  nonce      VARBINARY(64) NOT NULL PRIMARY KEY,
  expires_at DATETIME(3) NOT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
