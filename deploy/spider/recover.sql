-- Finishes the commits that a crash cut short. Run it once on the router, in
-- Shorthop's database.
--
-- A shard that dies between the two phases of a commit comes back with its part
-- prepared and its rows locked. Spider notes the outcome in mysql.spider_xa,
-- but never tells the shard. When the router dies there, Spider has noted no
-- outcome, and the shards must do what the router's own tables did.
DELIMITER //

-- The last transaction that each connection committed in the router's own tables.
-- It stands beside Spider's tables, as it is no part of a site's data.
CREATE TABLE IF NOT EXISTS mysql.shorthop_commits (
  router_start BIGINT UNSIGNED NOT NULL,
  connection_id BIGINT UNSIGNED NOT NULL,
  query_id BIGINT UNSIGNED NOT NULL,
  PRIMARY KEY (router_start, connection_id)
) ENGINE = InnoDB//

-- The ids of connections and queries begin again with each start.
CREATE OR REPLACE FUNCTION router_start() RETURNS BIGINT UNSIGNED READS SQL DATA
RETURN (SELECT UNIX_TIMESTAMP() - variable_value FROM information_schema.global_status WHERE variable_name = 'UPTIME')//

-- Shorthop calls this last in each transaction, so the row is kept or lost with the rest.
CREATE OR REPLACE PROCEDURE mark_commit()
BEGIN
  DECLARE started BIGINT UNSIGNED DEFAULT router_start();
  DECLARE this_query BIGINT UNSIGNED DEFAULT (SELECT query_id FROM information_schema.processlist WHERE id = CONNECTION_ID());
  INSERT INTO mysql.shorthop_commits VALUES (started, CONNECTION_ID(), this_query) ON DUPLICATE KEY UPDATE query_id = this_query;
END//

-- A transaction's id is in hex. It is its connection's, and then in 16 digits that of its first query to a shard.
CREATE OR REPLACE FUNCTION connection_of(xid VARBINARY(128), gtrid_length INT) RETURNS BIGINT UNSIGNED DETERMINISTIC
RETURN IF(gtrid_length > 16, CONV(LEFT(xid, gtrid_length - 16), 16, 10), NULL)//

CREATE OR REPLACE FUNCTION query_of(xid VARBINARY(128), gtrid_length INT) RETURNS BIGINT UNSIGNED DETERMINISTIC
RETURN CONV(SUBSTRING(xid, gtrid_length - 15, 16), 16, 10)//

-- While a transaction's connection is at work, the outcome may be undecided. But a router
-- that has restarted gives the same ids out again, perhaps to a connection that then waits
-- for the abandoned rows. One that is reading or writing rows is not committing.
CREATE OR REPLACE FUNCTION is_abandoned(xid VARBINARY(128), gtrid_length INT) RETURNS BOOLEAN READS SQL DATA
RETURN gtrid_length > 16 AND NOT EXISTS (
  SELECT 1 FROM information_schema.processlist
   WHERE id = connection_of(xid, gtrid_length) AND command NOT IN ('Sleep', 'Daemon')
     AND COALESCE(state, '') NOT IN ('Statistics', 'Sending data', 'Update', 'Init for update', 'Updating'))//

-- Notes the outcome of each commit that the router's death left without one.
CREATE OR REPLACE PROCEDURE decide_commits()
BEGIN
  -- Until forget_commits has run, the oldest marks are those from before the crash.
  DECLARE crashed BIGINT UNSIGNED DEFAULT (SELECT MIN(router_start) FROM mysql.shorthop_commits);
  DECLARE committed BOOLEAN;

  FOR xa IN (SELECT data, gtrid_length FROM mysql.spider_xa WHERE status = 'PREPARED' AND is_abandoned(data, gtrid_length)) DO
    SELECT COUNT(*) INTO committed FROM mysql.shorthop_commits
     WHERE router_start = crashed AND connection_id = connection_of(xa.data, xa.gtrid_length)
       AND query_id >= query_of(xa.data, xa.gtrid_length);
    UPDATE mysql.spider_xa SET status = IF(committed, 'COMMIT', 'ROLLBACK') WHERE data = xa.data AND status = 'PREPARED';
  END FOR;
END//

-- Deletes the marks of connections that have ended, once no outcome depends on them.
CREATE OR REPLACE PROCEDURE forget_commits()
BEGIN
  DECLARE started BIGINT UNSIGNED DEFAULT router_start();

  FOR mark IN (
    SELECT router_start, connection_id FROM mysql.shorthop_commits
     WHERE (router_start <> started OR connection_id NOT IN (SELECT id FROM information_schema.processlist))
       AND NOT EXISTS (SELECT 1 FROM mysql.spider_xa WHERE status = 'PREPARED' AND connection_of(data, gtrid_length) = connection_id)
  ) DO
    DELETE FROM mysql.shorthop_commits WHERE router_start = mark.router_start AND connection_id = mark.connection_id;
  END FOR;
END//

-- Leaves in the table `prepared` what was waiting on the shard.
CREATE OR REPLACE PROCEDURE recover_shard(shard VARCHAR(64))
BEGIN
  DECLARE target TEXT DEFAULT CONCAT('srv "', shard, '", database "', DATABASE(), '", net_read_timeout "5"');
  DECLARE outcome CHAR(8);

  CREATE OR REPLACE TEMPORARY TABLE prepared (format_id INT, gtrid_length INT, bqual_length INT, data VARBINARY(128));
  SET @done = spider_direct_sql('XA RECOVER', 'prepared', target);
  FOR part IN (SELECT * FROM prepared WHERE is_abandoned(data, gtrid_length)) DO
    SELECT COALESCE(MAX(status), 'ROLLBACK') INTO outcome FROM mysql.spider_xa
     WHERE data = CAST(part.data AS BINARY(128)) AND format_id = part.format_id;
    -- A part that is still PREPARED waits for decide_commits.
    IF outcome <> 'PREPARED' THEN
      SET @done = spider_direct_sql(CONCAT(
        IF(outcome = 'COMMIT', 'XA COMMIT', 'XA ROLLBACK'), ' 0x', HEX(LEFT(part.data, part.gtrid_length)),
        ', 0x', HEX(RIGHT(part.data, part.bqual_length)), ', ', part.format_id), '', target);
    END IF;
    -- A server may have cached a link as it was before. A gap in the changes makes each drop its cache.
    IF outcome = 'COMMIT' THEN
      UPDATE change_counter SET last_id = last_id + 1;
    END IF;
  END FOR;
END//

CREATE OR REPLACE PROCEDURE recover_shards()
BEGIN
  CALL decide_commits();
  CALL forget_commits();
  CREATE OR REPLACE TEMPORARY TABLE settled SELECT data, gtrid_length FROM mysql.spider_xa;
  DELETE FROM settled WHERE NOT is_abandoned(data, gtrid_length);
  FOR shard IN (SELECT server_name AS name FROM mysql.servers WHERE server_name LIKE 'shorthop\_%') DO
    BEGIN
      -- An outcome is kept until every shard has said that it no longer waits for it.
      DECLARE EXIT HANDLER FOR SQLEXCEPTION DELETE FROM settled;
      CALL recover_shard(shard.name);
      DELETE FROM settled WHERE data IN (SELECT CAST(data AS BINARY(128)) FROM prepared);
    END;
  END FOR;
  FOR old IN (SELECT data FROM settled) DO
    DELETE FROM mysql.spider_xa_failed_log WHERE data = old.data;
    DELETE FROM mysql.spider_xa_member WHERE data = old.data;
    DELETE FROM mysql.spider_xa WHERE data = old.data;
  END FOR;
END//

CREATE OR REPLACE EVENT recover_shards ON SCHEDULE EVERY 1 SECOND DO
  IF GET_LOCK('shorthop_recover_shards', 0) THEN
    CALL recover_shards();
  END IF//
