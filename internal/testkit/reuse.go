package testkit

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"shorthop/internal/database"
	"shorthop/internal/testkit/servers"
)

// Making the tables takes MySQL longer than most tests do. So a site gets the database of a test
// that has ended, once that is again as the migrations leave it.
var reusable = map[string]*reusedDatabases{
	"mysql":   {start: sharedMySQL},
	"mariadb": {start: sharedMariaDB},
}

// siteDatabaseURL is DatabaseURL for a test that does not mind whether the tables exist.
func siteDatabaseURL(t testing.TB, dataDir string) string {
	t.Helper()
	if databases := reusable[engine()]; databases != nil {
		return databases.take(t)
	}
	url := DatabaseURL(t)
	if url == "" {
		content, err := migratedSQLite()
		Must(t, err)
		Must(t, os.WriteFile(filepath.Join(dataDir, database.SQLiteFile), content, 0o600))
	}
	return url
}

// migratedSQLite is the file that the migrations leave, of which each site on SQLite gets a copy.
var migratedSQLite = sync.OnceValues(func() ([]byte, error) {
	dir, err := os.MkdirTemp("", "shorthop-sqlite-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	db, err := database.Open("", dir)
	if err != nil {
		return nil, err
	}
	_, err = db.Migrate(context.Background())
	if err := errors.Join(err, db.Close()); err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(dir, database.SQLiteFile))
})

// reusedDatabases are those of one server.
type reusedDatabases struct {
	start func(testing.TB) *servers.MySQL

	mu       sync.Mutex
	idle     []string
	original string            // a migrated database that no test uses
	tables   map[string]string // its tables' definitions, by name
	filled   []string          // those of its tables that have rows
}

func (r *reusedDatabases) take(t testing.TB) string {
	t.Helper()
	server := r.start(t)
	name, err := r.takeIdle(t.Context(), server)
	Must(t, err)
	if name == "" || r.reset(t.Context(), server, name) != nil {
		name, err = server.NewDatabase()
		Must(t, err)
	}
	t.Cleanup(func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.idle = append(r.idle, name)
	})
	return server.URL(name)
}

// takeIdle returns "" when no database is idle. It takes the oldest, whose connections have had time to close.
func (r *reusedDatabases) takeIdle(ctx context.Context, server *servers.MySQL) (string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.idle) < 2 {
		return "", nil
	}
	if r.tables == nil {
		if err := r.makeOriginal(ctx, server); err != nil {
			return "", fmt.Errorf("migrate the database to compare with: %w", err)
		}
	}
	name := r.idle[0]
	r.idle = r.idle[1:]
	return name, nil
}

func (r *reusedDatabases) makeOriginal(ctx context.Context, server *servers.MySQL) (err error) {
	r.original, err = server.NewDatabase()
	if err != nil {
		return err
	}
	migrated, err := database.Open(server.URL(r.original), "")
	if err != nil {
		return err
	}
	_, err = migrated.Migrate(ctx)
	if err := errors.Join(err, migrated.Close()); err != nil {
		return err
	}
	db, err := server.Open(r.original)
	if err != nil {
		return err
	}
	defer db.Close()
	r.tables, _, err = readTables(ctx, db)
	if err != nil {
		return err
	}
	r.filled, err = tablesWithRows(ctx, db, r.tables)
	return err
}

func tablesWithRows(ctx context.Context, db *sql.DB, tables map[string]string) ([]string, error) {
	var selects []string
	for table := range tables {
		selects = append(selects, fmt.Sprintf("(SELECT '%s' FROM `%[1]s` LIMIT 1)", table))
	}
	return queryNames(ctx, db, strings.Join(selects, " UNION ALL "))
}

// reset gives a database the original's rows. It fails for one that is still in use, or whose schema a test changed.
func (r *reusedDatabases) reset(ctx context.Context, server *servers.MySQL, name string) error {
	db, err := server.Open(name)
	if err != nil {
		return err
	}
	defer db.Close()
	db.SetMaxOpenConns(1)
	const leftovers = `SELECT
		(SELECT COUNT(*) FROM information_schema.processlist WHERE db = DATABASE() AND id <> CONNECTION_ID()) +
		(SELECT COUNT(*) FROM information_schema.triggers WHERE event_object_schema = DATABASE())`
	var count int
	if err := db.QueryRowContext(ctx, leftovers).Scan(&count); err != nil {
		return err
	}
	tables, counted, err := readTables(ctx, db)
	if err != nil {
		return err
	}
	if count > 0 || !maps.Equal(tables, r.tables) {
		return errors.New("it is not as the migrations left it")
	}

	used, err := tablesWithRows(ctx, db, tables)
	if err != nil {
		return err
	}
	statements := []string{"SET foreign_key_checks = 0"}
	for table := range tables {
		if counted[table] {
			statements = append(statements, "TRUNCATE `"+table+"`") // which is slower, but starts its ids again
		} else if slices.Contains(used, table) {
			statements = append(statements, "DELETE FROM `"+table+"`")
		}
	}
	for _, table := range r.filled {
		statements = append(statements, fmt.Sprintf("INSERT INTO `%s` SELECT * FROM %s.`%[1]s`", table, r.original))
	}
	for _, statement := range statements {
		if _, err := db.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

var nextID = regexp.MustCompile(` AUTO_INCREMENT=\d+`)

// readTables returns each table's definition, and which of them have given out ids.
func readTables(ctx context.Context, db *sql.DB) (tables map[string]string, counted map[string]bool, err error) {
	names, err := queryNames(ctx, db, "SHOW TABLES")
	if err != nil {
		return nil, nil, err
	}
	tables, counted = map[string]string{}, map[string]bool{}
	for _, name := range names {
		var definition string
		if err := db.QueryRowContext(ctx, "SHOW CREATE TABLE `"+name+"`").Scan(&name, &definition); err != nil {
			return nil, nil, err
		}
		tables[name] = nextID.ReplaceAllString(definition, "")
		counted[name] = tables[name] != definition
	}
	return tables, counted, nil
}

func queryNames(ctx context.Context, db *sql.DB, query string) (names []string, err error) {
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var name string
		if err := rows.Scan(&name); err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	return names, rows.Err()
}
