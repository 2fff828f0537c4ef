package clicks

import (
	"context"
	"time"

	"shorthop/internal/database"
)

// EraseRaw removes the links' rows from access_log, in batches. Their rollups stay.
func EraseRaw(ctx context.Context, db *database.DB, linkIDs []int64) (int64, error) {
	return db.DeleteAll(ctx, "access_log", "link_id, at_ms, id", "link_id IN ?", database.Numbers(linkIDs))
}

// EraseRollups removes the links' rollups, in batches.
func EraseRollups(ctx context.Context, db *database.DB, linkIDs []int64) error {
	if _, err := db.DeleteAll(ctx, "link_days", "link_id, day", "link_id IN ?", database.Numbers(linkIDs)); err != nil {
		return err
	}
	_, err := db.DeleteAll(ctx, "link_totals", "link_id", "link_id IN ?", database.Numbers(linkIDs))
	return err
}

// PruneSalts forgets the salts of the days before yesterday. Yesterday's stays
// for the clicks that are still in a spool.
func PruneSalts(ctx context.Context, db *database.DB, now time.Time) (int64, error) {
	return db.DeleteAll(ctx, "visitor_salts", "day", "day < ?", now.UnixMilli()/DayMillis-1)
}
