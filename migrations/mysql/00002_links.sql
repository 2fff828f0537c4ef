-- links and codes can be sharded: no AUTO_INCREMENT, no foreign keys, and the
-- shard key (id, hash) leads the only unique key.
-- +goose NO TRANSACTION
-- +goose Up
CREATE TABLE IF NOT EXISTS links (
  id            BIGINT NOT NULL PRIMARY KEY,
  workspace_id  BIGINT NOT NULL,
  creator_id    BIGINT NOT NULL,
  domain_id     BIGINT NOT NULL,
  code          VARBINARY(64) NOT NULL,
  former_codes  TEXT NOT NULL,
  url           TEXT COLLATE utf8mb4_general_ci NOT NULL,
  host          VARBINARY(255) NOT NULL,
  reuse_hash    BIGINT NOT NULL,
  title         VARCHAR(200) NOT NULL,
  search_text   TEXT NOT NULL,
  forward_query BOOLEAN NOT NULL,
  paused        BOOLEAN NOT NULL,
  purged        BOOLEAN NOT NULL,
  expires_at    DATETIME(3) NULL,
  deleted_at    DATETIME(3) NULL,
  cleanup_from  DATETIME(3) NULL,
  created_at    DATETIME(3) NOT NULL,
  updated_at    DATETIME(3) NOT NULL,
  KEY links_by_workspace (workspace_id, id),
  KEY links_by_reuse (reuse_hash),
  KEY links_by_cleanup (cleanup_from)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS codes (
  hash         INT UNSIGNED NOT NULL,
  domain_id    BIGINT NOT NULL,
  code         VARBINARY(64) NOT NULL,
  spelling     VARBINARY(64) NOT NULL,
  alias        BOOLEAN NOT NULL,
  link_id      BIGINT NOT NULL,
  workspace_id BIGINT NOT NULL,
  PRIMARY KEY (hash, domain_id, code)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS id_workers (
  number         INT NOT NULL PRIMARY KEY,
  reserved_until BIGINT NOT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS blocks (
  id         BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  kind       VARBINARY(16) NOT NULL,
  value      VARBINARY(2048) NOT NULL,
  reason     VARCHAR(500) NOT NULL,
  created_at DATETIME(3) NOT NULL,
  UNIQUE KEY blocks_by_value (kind, value)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS changes (
  id         BIGINT NOT NULL PRIMARY KEY,
  kind       VARCHAR(16) NOT NULL,
  domain_id  BIGINT NOT NULL,
  code       VARBINARY(64) NOT NULL,
  created_at DATETIME(3) NOT NULL,
  KEY changes_by_time (created_at)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS change_counter (
  id      INT NOT NULL PRIMARY KEY,
  last_id BIGINT NOT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

INSERT IGNORE INTO change_counter (id, last_id) VALUES (1, 0);
