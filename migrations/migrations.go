// Package migrations holds the schema as forward-only SQL. mysql/ and sqlite/
// have matching numbers, and a released file is never edited.
package migrations

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

//go:embed mysql/*.sql sqlite/*.sql
var files embed.FS

// ErrNewerSchema means that a later release has migrated the database.
var ErrNewerSchema = errors.New("the database schema is newer than this binary")

// MySQL migrates db under a lock held in the database, and returns the schema version.
func MySQL(ctx context.Context, db *sql.DB) (int64, error) {
	locker, err := lock.NewMySQLTableLocker(lock.WithTableLockTimeout(time.Second, 3600))
	if err != nil {
		return 0, err
	}
	return up(ctx, db, goose.DialectMySQL, "mysql", goose.WithLocker(locker))
}

// SQLite migrates db under a lock file beside path, and returns the schema version.
func SQLite(ctx context.Context, db *sql.DB, path string) (int64, error) {
	guard := flock.New(path + ".migrate")
	if _, err := guard.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return 0, fmt.Errorf("lock the database for migration: %w", err)
	}
	defer guard.Close()
	return up(ctx, db, goose.DialectSQLite3, "sqlite")
}

func up(ctx context.Context, db *sql.DB, dialect goose.Dialect, dir string, options ...goose.ProviderOption) (int64, error) {
	scripts, err := fs.Sub(files, dir)
	if err != nil {
		return 0, err
	}
	provider, err := goose.NewProvider(dialect, db, scripts, append(options, goose.WithDisableGlobalRegistry(true))...)
	if err != nil {
		return 0, err
	}
	current, known, err := provider.GetVersions(ctx)
	if err != nil {
		return 0, fmt.Errorf("read the schema version: %w", err)
	}
	if current > known {
		return 0, fmt.Errorf("%w: it is at version %d and this binary knows %d, so upgrade Shorthop", ErrNewerSchema, current, known)
	}
	if _, err := provider.Up(ctx); err != nil {
		return 0, fmt.Errorf("migrate: %w", err)
	}
	return known, nil
}
