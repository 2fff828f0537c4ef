-- day is the number of UTC days since 1970.
-- +goose NO TRANSACTION
-- +goose Up
CREATE TABLE IF NOT EXISTS archived_days (
  day INT NOT NULL PRIMARY KEY
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS archive_segments (
  name               VARBINARY(128) NOT NULL PRIMARY KEY,
  day                INT NOT NULL,
  size               BIGINT NOT NULL,
  sha256             VARBINARY(64) NOT NULL,
  clicks             BIGINT NOT NULL,
  first_workspace_id BIGINT NOT NULL,
  first_at_ms        BIGINT NOT NULL,
  last_workspace_id  BIGINT NOT NULL,
  last_at_ms         BIGINT NOT NULL,
  lost               BOOLEAN NOT NULL,
  KEY archive_segments_by_day (day)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS archive_holds (
  day      INT NOT NULL PRIMARY KEY,
  until_ms BIGINT NOT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS archive_erasures (
  workspace_id BIGINT NOT NULL PRIMARY KEY
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
