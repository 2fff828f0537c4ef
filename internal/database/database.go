// Package database opens SQLite or MySQL behind one type, and holds the few
// places where their SQL differs.
package database

import (
	"context"
	"database/sql"
	"errors"
	"sync/atomic"

	"gorm.io/gorm"

	"shorthop/internal/health"
	"shorthop/migrations"
)

const deadlockRetries = 3

// DB is the application's database.
type DB struct {
	read, write *gorm.DB
	writePool   *sql.DB
	probe       *sql.DB // MySQL only
	pools       []*sql.DB
	sqlitePath  string      // SQLite only
	sqlite      *sqliteFile // SQLite only
	options     Options
	health      health.State
	symptoms    symptoms
	commitMarks commitMarks
	replicas    []*replica
	beat        atomic.Int64 // the primary's last heartbeat, in Unix seconds
}

// Engine names the database for people.
func (db *DB) Engine() string {
	if db.sqlitePath != "" {
		return "SQLite"
	}
	return "MySQL"
}

// Migrate brings the schema up to date and returns its version.
func (db *DB) Migrate(ctx context.Context) (int64, error) {
	if db.sqlitePath != "" {
		db.sqlite.resumeWriting()
		version, err := migrations.SQLite(ctx, db.writePool, db.sqlitePath)
		return version, db.nameFullDisk(err)
	}
	return migrations.MySQL(ctx, db.writePool)
}

// Read starts a query outside any transaction.
func (db *DB) Read(ctx context.Context) *gorm.DB { return db.reader(ctx).WithContext(ctx) }

// Snapshot runs several reads against one moment of the database.
func (db *DB) Snapshot(ctx context.Context, read func(tx *gorm.DB) error) error {
	return db.transact(ctx, db.reader(ctx), sql.LevelRepeatableRead, read)
}

// Write runs write in a transaction, and again after a deadlock. It waits for
// a locked SQLite file until ctx ends. write must not call Write itself: SQLite
// has one writing connection.
func (db *DB) Write(ctx context.Context, write func(tx *gorm.DB) error) error {
	if db.sqlite != nil {
		db.sqlite.resumeWriting()
	} else {
		write = db.commitMarks.after(write)
	}
	for attempt := 0; ; attempt++ {
		err := db.transact(ctx, db.write, sql.LevelDefault, write)
		if again := isLocked(err) || (isDeadlock(err) && attempt < deadlockRetries); !again {
			err = db.nameFullDisk(err)
			db.symptoms.noteWrite(err)
			return err
		}
	}
}

func (db *DB) transact(ctx context.Context, handle *gorm.DB, level sql.IsolationLevel, work func(tx *gorm.DB) error) error {
	// Cancelling rolls back whatever has not committed, after a panic too.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	options := &sql.TxOptions{Isolation: level}
	if db.sqlitePath != "" {
		options.Isolation = sql.LevelDefault
	}
	tx := handle.WithContext(ctx).Begin(options)
	if tx.Error != nil {
		return tx.Error
	}
	err := work(tx)
	// The MySQL driver ignores the context in COMMIT and ROLLBACK, where a
	// frozen server would hold the caller for ever.
	ended := make(chan error, 1)
	go func() {
		if err != nil {
			tx.Rollback()
			ended <- err
			return
		}
		commit := func() error { return tx.Commit().Error }
		if level == sql.LevelRepeatableRead {
			ended <- commit() // a snapshot has written nothing
			return
		}
		ended <- db.symptoms.timeCommit(commit)
	}()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Close releases every connection.
func (db *DB) Close() error {
	var errs []error
	for _, pool := range db.pools {
		errs = append(errs, pool.Close())
	}
	return errors.Join(errs...)
}

// DeleteAll removes the rows that match where, a transaction per batch, so
// that no lock is held for long. key lists the primary key's columns.
func (db *DB) DeleteAll(ctx context.Context, table, key, where string, args ...any) (int64, error) {
	var total int64
	for {
		var removed int64
		err := db.Write(ctx, func(tx *gorm.DB) (err error) {
			removed, err = deleteSome(tx, table, key, where, args...)
			return err
		})
		if err != nil {
			return total, err
		}
		total += removed
		if removed < BatchSize {
			return total, nil
		}
	}
}

// Exists reports whether query finds a row.
func Exists(query *gorm.DB) (bool, error) {
	var found int
	err := query.Select("1").Limit(1).Scan(&found).Error
	return found == 1, err
}
