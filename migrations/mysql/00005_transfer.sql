-- Imports that wait or run, and webhooks with their outbox.
-- +goose NO TRANSACTION
-- +goose Up
CREATE TABLE IF NOT EXISTS imports (
  id           BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  workspace_id BIGINT NOT NULL,
  user_id      BIGINT NOT NULL,
  name         VARCHAR(200) NOT NULL,
  state        VARCHAR(16) NOT NULL,
  revision     BIGINT NOT NULL,
  batches      INT NOT NULL,
  done         INT NOT NULL,
  survey       MEDIUMTEXT NOT NULL,
  plan         MEDIUMTEXT NOT NULL,
  report       MEDIUMTEXT NOT NULL,
  problem      TEXT NOT NULL,
  created_at   DATETIME(3) NOT NULL,
  KEY imports_by_workspace (workspace_id, id),
  KEY imports_by_state (state)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS import_batches (
  import_id BIGINT NOT NULL,
  number    INT NOT NULL,
  content   MEDIUMBLOB NOT NULL,
  refused   MEDIUMBLOB NOT NULL,
  PRIMARY KEY (import_id, number)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS webhooks (
  id            BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  workspace_id  BIGINT NOT NULL,
  url           TEXT NOT NULL,
  secret        VARCHAR(100) NOT NULL,
  events        TEXT NOT NULL,
  stopped       VARCHAR(200) NOT NULL,
  dropped       BIGINT NOT NULL,
  expired_until DATETIME(3) NOT NULL,
  created_at    DATETIME(3) NOT NULL,
  KEY webhooks_by_workspace (workspace_id)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS webhook_deliveries (
  id         BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  webhook_id BIGINT NOT NULL,
  message_id VARCHAR(40) NOT NULL,
  event      VARCHAR(32) NOT NULL,
  body       MEDIUMTEXT NOT NULL,
  attempts   INT NOT NULL,
  status     INT NOT NULL,
  problem    VARCHAR(200) NOT NULL,
  next_at    DATETIME(3) NULL,
  created_at DATETIME(3) NOT NULL,
  KEY webhook_deliveries_by_webhook (webhook_id, id),
  KEY webhook_deliveries_due (webhook_id, next_at)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS webhook_blocked (
  webhook_id BIGINT NOT NULL,
  link_id    BIGINT NOT NULL,
  PRIMARY KEY (webhook_id, link_id)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
