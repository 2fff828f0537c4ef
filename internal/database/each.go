package database

import (
	"database/sql"

	"gorm.io/gorm"
)

// Each streams what query finds. It scans each row into fields, and calls visit.
func Each(query *gorm.DB, fields []any, visit func() error) error {
	rows, err := query.Rows()
	if err != nil {
		return err
	}
	return scanEach(rows, fields, visit)
}

// EachOfMany is Each for up to millions of rows. It prepares the query, which costs
// a round trip, but MySQL then sends numbers as they are, and not as digits.
func EachOfMany(query *gorm.DB, fields []any, visit func() error) error {
	built := query.Session(&gorm.Session{DryRun: true}).Find(&[]map[string]any{})
	if built.Error != nil {
		return built.Error
	}
	statement := built.Statement
	prepared, err := statement.ConnPool.PrepareContext(statement.Context, statement.SQL.String())
	if err != nil {
		return err
	}
	defer prepared.Close()
	rows, err := prepared.QueryContext(statement.Context, statement.Vars...)
	if err != nil {
		return err
	}
	return scanEach(rows, fields, visit)
}

func scanEach(rows *sql.Rows, fields []any, visit func() error) error {
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(fields...); err != nil {
			return err
		}
		if err := visit(); err != nil {
			return err
		}
	}
	return rows.Err()
}
