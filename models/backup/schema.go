package backup

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"

	"github.com/libtnb/sqlite"
	"github.com/pressly/goose/v3"

	"shorthop/internal/memo"
	"shorthop/migrations"
)

// The kinds of column, as the SQLite migrations declare them.
const (
	integerKind = "INTEGER"
	booleanKind = "BOOLEAN"
	realKind    = "REAL"
	textKind    = "TEXT"
	blobKind    = "BLOB"
	timeKind    = "DATETIME"
)

const versionTable = goose.DefaultTablename

type table struct {
	name           string
	columns, kinds []string
	numbered       bool // it has AUTOINCREMENT
	seeded         bool // a migration puts rows in it
}

type schema []table

func (s schema) find(name string) (table, bool) {
	at := slices.IndexFunc(s, func(t table) bool { return t.name == name })
	if at < 0 {
		return table{}, false
	}
	return s[at], true
}

// schemas holds the schemas that have been derived, by their versions.
var schemas = memo.NewByKey[schema](8)

// schemaAt returns the tables of a version.
func schemaAt(ctx context.Context, version int64) (schema, error) {
	key := strconv.FormatInt(version, 10)
	known, found := schemas.Get(key)
	if found {
		return slices.Clone(known), nil
	}
	tables, err := deriveSchema(ctx, version)
	if err != nil {
		return nil, err
	}
	schemas.Set(key, tables)
	return slices.Clone(tables), nil
}

// deriveSchema finds the tables by running the migrations on a database in memory.
// So a new table needs no change here, another program's tables are left alone,
// and text is told from blobs, which MySQL's binary columns do not do.
func deriveSchema(ctx context.Context, version int64) (schema, error) {
	db, err := sql.Open(sqlite.DriverName, ":memory:")
	if err != nil {
		return nil, err
	}
	defer db.Close()
	db.SetMaxOpenConns(1)
	if err := migrations.To(ctx, db, goose.DialectSQLite3, version); err != nil {
		return nil, err
	}
	tables, err := readSchema(ctx, db)
	for i := range tables {
		if err == nil {
			err = db.QueryRowContext(ctx, "SELECT COUNT(*) > 0 FROM "+quote(tables[i].name)).Scan(&tables[i].seeded)
		}
	}
	return tables, err
}

func readSchema(ctx context.Context, db *sql.DB) (tables schema, err error) {
	rows, err := db.QueryContext(ctx, `SELECT t.name, t.sql LIKE '%AUTOINCREMENT%', c.name, c.type
		FROM sqlite_schema t, pragma_table_info(t.name) c
		WHERE t.type = 'table' AND t.name NOT IN ('sqlite_sequence', ?) ORDER BY t.name, c.cid`, versionTable)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var next table
		var column, kind string
		if err := rows.Scan(&next.name, &next.numbered, &column, &kind); err != nil {
			return nil, err
		}
		if !slices.Contains([]string{integerKind, booleanKind, realKind, textKind, blobKind, timeKind}, kind) {
			return nil, fmt.Errorf("backups do not know the type %s of %s.%s", kind, next.name, column)
		}
		if len(tables) == 0 || tables[len(tables)-1].name != next.name {
			tables = append(tables, next)
		}
		last := &tables[len(tables)-1]
		last.columns, last.kinds = append(last.columns, column), append(last.kinds, kind)
	}
	return tables, rows.Err()
}

// quote works on both databases.
func quote(name string) string { return "`" + name + "`" }

func quoteAll(names []string) []string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = quote(name)
	}
	return quoted
}
