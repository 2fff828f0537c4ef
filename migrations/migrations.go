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
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

//go:embed mysql/*.sql sqlite/*.sql
var files embed.FS

// ErrNewerSchema means that a later release has migrated the database.
var ErrNewerSchema = errors.New("the database schema is newer than this binary")

// RestoreMarker is a table that exists from the first step of a restore to its
// last. Nothing else uses a database that has it.
const RestoreMarker = "restore_in_progress"

// ErrRestoring means that the database has RestoreMarker.
var ErrRestoring = errors.New("a restore into this database has not finished: wait for it, or run “shorthop restore” again")

// MySQL migrates db under a lock held in the database, and returns the schema version.
func MySQL(ctx context.Context, db *sql.DB) (int64, error) {
	locker, err := lock.NewMySQLTableLocker(lock.WithTableLockTimeout(time.Second, 3600))
	if err != nil {
		return 0, err
	}
	return up(ctx, db, goose.DialectMySQL, goose.WithLocker(locker))
}

// SQLite migrates db under a lock file beside path, and returns the schema version.
func SQLite(ctx context.Context, db *sql.DB, path string) (int64, error) {
	guard := flock.New(path + ".migrate")
	if _, err := guard.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return 0, fmt.Errorf("lock the database for migration: %w", err)
	}
	defer guard.Close()
	return up(ctx, db, goose.DialectSQLite3)
}

func up(ctx context.Context, db *sql.DB, dialect goose.Dialect, options ...goose.ProviderOption) (int64, error) {
	if restoring, err := Restoring(ctx, db, dialect); err != nil {
		return 0, fmt.Errorf("read the schema version: %w", err)
	} else if restoring {
		return 0, ErrRestoring
	}
	provider, err := newProvider(db, dialect, options...)
	if err != nil {
		return 0, err
	}
	current, known, err := provider.GetVersions(ctx)
	// Outside the lock, another process may have made goose's table and not yet its first row.
	for tries := 0; err != nil && strings.Contains(err.Error(), "missing zero version migration") && tries < 100; tries++ {
		time.Sleep(100 * time.Millisecond)
		current, known, err = provider.GetVersions(ctx)
	}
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

func newProvider(db *sql.DB, dialect goose.Dialect, options ...goose.ProviderOption) (*goose.Provider, error) {
	dir := "mysql"
	if dialect == goose.DialectSQLite3 {
		dir = "sqlite"
	}
	scripts, err := fs.Sub(files, dir)
	if err != nil {
		return nil, err
	}
	return goose.NewProvider(dialect, db, scripts, append(options, goose.WithDisableGlobalRegistry(true))...)
}

// Latest is the version that this binary migrates to.
func Latest() int64 {
	scripts, _ := files.ReadDir("sqlite") // embedded, and sorted by name
	version, _ := goose.NumericComponent(scripts[len(scripts)-1].Name())
	return version
}

// To migrates db as far as version. It takes no lock, and is for a database
// that nothing else can use.
func To(ctx context.Context, db *sql.DB, dialect goose.Dialect, version int64) error {
	provider, err := newProvider(db, dialect)
	if err == nil {
		_, err = provider.UpTo(ctx, version)
	}
	if err != nil {
		return fmt.Errorf("migrate to version %d: %w", version, err)
	}
	return nil
}

// Restoring reports whether db has RestoreMarker.
func Restoring(ctx context.Context, db *sql.DB, dialect goose.Dialect) (found bool, err error) {
	query := "SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = ?"
	if dialect == goose.DialectSQLite3 {
		query = "SELECT COUNT(*) FROM sqlite_schema WHERE name = ?"
	}
	err = db.QueryRowContext(ctx, query, RestoreMarker).Scan(&found)
	return found, err
}
