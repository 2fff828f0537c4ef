-- Moves the big tables to the shards. Run it on the router, in Shorthop's
-- database, with Shorthop stopped. It is safe to run again.
--
-- The shards are the servers named shorthop_…, in the order of their names. It
-- takes each table as the migrations made it, so it holds no schema of its own.
DELIMITER //
BEGIN NOT ATOMIC
  DECLARE shards, hosts INT;
  DECLARE partitions TEXT;

  SELECT COUNT(*), COUNT(DISTINCT host),
         GROUP_CONCAT('PARTITION `', server_name, '` COMMENT ''srv "', server_name, '"''' ORDER BY server_name)
    INTO shards, hosts, partitions
    FROM mysql.servers WHERE server_name LIKE 'shorthop\_%';
  IF shards = 0 THEN
    SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'There are no shards. CREATE SERVER shorthop_0, shorthop_1 and so on first.';
  ELSEIF hosts < shards THEN
    SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'Two shards have the same HOST. Spider tells them apart by it when it commits.';
  ELSEIF NOT (@@global.spider_internal_xa AND @@global.spider_internal_xa_id_type = 1 AND @@log_bin) THEN
    SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'The router lacks the settings in router.cnf.';
  ELSEIF NOT EXISTS (SELECT 1 FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = 'links') THEN
    SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'This database has no links table. Run shorthop migrate on it first.';
  END IF;

  -- Spider's HASH is a remainder, and the low bits of a link's id are mostly
  -- zero. Dividing by a prime first brings in the other bits.
  FOR big IN (
    SELECT table_name AS name, IF(table_name = 'codes', column_name, CONCAT(column_name, ' MOD 1021')) AS shard_key
      FROM information_schema.statistics
     WHERE table_schema = DATABASE() AND index_name = 'PRIMARY' AND seq_in_index = 1
       AND (table_name IN ('links', 'codes') OR column_name = 'link_id') AND table_name NOT LIKE 'split\_%'
       AND table_name IN (SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE() AND engine = 'InnoDB')
  ) DO
    -- Changing the engine in place would drop the rows. They are copied, and
    -- the old table goes only once the shards have them all.
    DROP TABLE IF EXISTS split_new, split_old;
    EXECUTE IMMEDIATE CONCAT('CREATE TABLE split_new LIKE ', big.name);
    EXECUTE IMMEDIATE CONCAT(
      'ALTER TABLE split_new ENGINE = SPIDER COMMENT ''database "', DATABASE(), '", table "', big.name, '"'' ',
      'PARTITION BY HASH (', big.shard_key, ') (', partitions, ')');
    EXECUTE IMMEDIATE CONCAT('INSERT IGNORE INTO split_new SELECT * FROM ', big.name);
    EXECUTE IMMEDIATE CONCAT('SELECT COUNT(*) INTO @here FROM ', big.name);
    SELECT COUNT(*) INTO @there FROM split_new;
    IF @here <> @there THEN
      SET @problem = CONCAT(big.name, ' has ', @here, ' rows on the router and ', @there, ' on the shards, so it was left unsplit.');
      SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = @problem;
    END IF;
    EXECUTE IMMEDIATE CONCAT('RENAME TABLE ', big.name, ' TO split_old, split_new TO ', big.name);
    DROP TABLE split_old;
  END FOR;
END//
