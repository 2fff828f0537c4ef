-- access_log, link_days and link_totals shard by link_id. at_ms is Unix time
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
  PRIMARY KEY (link_id, at_ms, id),
  KEY access_log_by_day (day, workspace_id, at_ms)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS link_days (
  link_id BIGINT NOT NULL,
  day     INT NOT NULL,
  clicks  BIGINT NOT NULL,
  bots    BIGINT NOT NULL,
  tally   MEDIUMBLOB NOT NULL,
  PRIMARY KEY (link_id, day)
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
