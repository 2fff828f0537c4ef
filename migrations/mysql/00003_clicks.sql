-- access_log and the link_ tables shard by link_id. at_ms is Unix time
-- in milliseconds, and day is the number of UTC days since 1970.
-- +goose NO TRANSACTION
-- +goose Up
CREATE TABLE IF NOT EXISTS access_log (
  link_id      BIGINT NOT NULL,
  at_ms        BIGINT NOT NULL,
  id           BIGINT NOT NULL,
  day          INT NOT NULL,
  workspace_id BIGINT NOT NULL,
  code         VARBINARY(64) NOT NULL,
  address      VARBINARY(45) NOT NULL,
  country      VARBINARY(2) NOT NULL,
  agent_id     BIGINT NOT NULL,
  device       VARBINARY(16) NOT NULL,
  os           VARBINARY(32) NOT NULL,
  browser      VARBINARY(32) NOT NULL,
  language     VARBINARY(8) NOT NULL,
  referrer     VARBINARY(128) NOT NULL,
  source       VARBINARY(128) NOT NULL,
  utm_source   VARBINARY(128) NOT NULL,
  utm_medium   VARBINARY(128) NOT NULL,
  utm_campaign VARBINARY(128) NOT NULL,
  utm_term     VARBINARY(128) NOT NULL,
  utm_content  VARBINARY(128) NOT NULL,
  variant      SMALLINT NOT NULL,
  qr           BOOLEAN NOT NULL,
  visitor      BIGINT NOT NULL,
  bot          VARBINARY(16) NOT NULL,
  kind         BIGINT NOT NULL,
  PRIMARY KEY (link_id, at_ms, id),
  KEY access_log_by_day (day, workspace_id, at_ms, id, visitor)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS link_days (
  link_id      BIGINT NOT NULL,
  day          INT NOT NULL,
  workspace_id BIGINT NOT NULL,
  clicks       BIGINT NOT NULL,
  bots         BIGINT NOT NULL,
  tally        MEDIUMBLOB NOT NULL,
  PRIMARY KEY (link_id, day),
  KEY link_days_by_workspace (workspace_id, day, link_id)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS link_digests (
  link_id  BIGINT NOT NULL,
  day      INT NOT NULL,
  clicks   BIGINT NOT NULL,
  until_ms BIGINT NOT NULL,
  visitors BIGINT NOT NULL,
  sketch   MEDIUMBLOB NOT NULL,
  PRIMARY KEY (link_id, day)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS workspace_days (
  workspace_id BIGINT NOT NULL,
  day          INT NOT NULL,
  clicks       BIGINT NOT NULL,
  bots         BIGINT NOT NULL,
  undigested   BOOLEAN NOT NULL,
  tally        MEDIUMBLOB NOT NULL,
  PRIMARY KEY (workspace_id, day),
  KEY workspace_days_undigested (undigested, workspace_id, day)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS workspace_digests (
  workspace_id BIGINT NOT NULL,
  day          INT NOT NULL,
  clicks       BIGINT NOT NULL,
  until_ms     BIGINT NOT NULL,
  visitors     BIGINT NOT NULL,
  links        MEDIUMBLOB NOT NULL,
  sketch       MEDIUMBLOB NOT NULL,
  PRIMARY KEY (workspace_id, day)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS shared_reports (
  id           BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  workspace_id BIGINT NOT NULL,
  token        VARBINARY(32) NOT NULL,
  name         VARCHAR(100) NOT NULL,
  query        TEXT NOT NULL,
  created_at   DATETIME(3) NOT NULL,
  UNIQUE KEY shared_reports_by_token (token),
  KEY shared_reports_by_workspace (workspace_id)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS link_totals (
  link_id BIGINT NOT NULL PRIMARY KEY,
  clicks  BIGINT NOT NULL,
  bots    BIGINT NOT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS user_agents (
  id    BIGINT NOT NULL PRIMARY KEY,
  agent VARCHAR(512) NOT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS visitor_salts (
  day  INT NOT NULL PRIMARY KEY,
  salt VARBINARY(32) NOT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS spool_checkpoints (
  segment_id BIGINT NOT NULL PRIMARY KEY,
  position   BIGINT NOT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS click_receipts (
  block     BIGINT NOT NULL PRIMARY KEY,
  day       INT NOT NULL,
  unsettled BOOLEAN NOT NULL,
  counted   MEDIUMBLOB NOT NULL,
  pending   MEDIUMBLOB NOT NULL,
  KEY click_receipts_by_day (day),
  KEY click_receipts_unsettled (unsettled)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS click_warehouses (
  engine VARBINARY(16) NOT NULL PRIMARY KEY
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
