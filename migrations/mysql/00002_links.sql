-- links, codes and the link_ tables can be sharded: no AUTO_INCREMENT, no foreign
-- keys, and the shard key (id, hash, link_id) leads the only unique key.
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
  notes         TEXT NOT NULL,
  tags          TEXT NOT NULL,
  campaign      VARCHAR(100) NOT NULL,
  options       MEDIUMTEXT NOT NULL,
  max_clicks    BIGINT NOT NULL,
  spent         BIGINT NOT NULL,
  imported_clicks BIGINT NOT NULL,
  broken        VARCHAR(100) NOT NULL,
  revision      BIGINT NOT NULL,
  archived      BOOLEAN NOT NULL,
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
  KEY links_by_creator (creator_id, id),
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

CREATE TABLE IF NOT EXISTS link_labels (
  link_id      BIGINT NOT NULL,
  kind         VARBINARY(8) NOT NULL,
  label        VARBINARY(400) NOT NULL,
  workspace_id BIGINT NOT NULL,
  PRIMARY KEY (link_id, kind, label),
  KEY link_labels_by_label (workspace_id, kind, label, link_id)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS link_history (
  link_id     BIGINT NOT NULL,
  revision    BIGINT NOT NULL,
  actor_email VARCHAR(254) NOT NULL,
  changes     MEDIUMTEXT NOT NULL,
  previous    MEDIUMTEXT NOT NULL,
  created_at  DATETIME(3) NOT NULL,
  PRIMARY KEY (link_id, revision)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS link_images (
  link_id    BIGINT NOT NULL,
  name       VARBINARY(32) NOT NULL,
  content    MEDIUMBLOB NOT NULL,
  created_at DATETIME(3) NOT NULL,
  PRIMARY KEY (link_id, name)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS utm_presets (
  id           BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  workspace_id BIGINT NOT NULL,
  name         VARBINARY(400) NOT NULL,
  utm          TEXT NOT NULL,
  UNIQUE KEY utm_presets_by_name (workspace_id, name)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS qr_styles (
  workspace_id BIGINT NOT NULL PRIMARY KEY,
  color        VARCHAR(7) NOT NULL,
  background   VARCHAR(7) NOT NULL,
  logo         MEDIUMBLOB NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS id_workers (
  number         INT NOT NULL PRIMARY KEY,
  reserved_until BIGINT NOT NULL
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
