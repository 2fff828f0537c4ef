package clicks

import (
	"context"
	"time"

	"gorm.io/gorm"

	"shorthop/internal/database"
)

// settling keeps the newest clicks out of a digest, as some of them may still be in a spool.
const settling = time.Minute

// StoreDigests brings the digests of every day with new clicks up to date, and
// returns how many days those were. Reports are right without it, only slower,
// so it waits for a burst to pass.
func StoreDigests(ctx context.Context, db *database.DB, raw Warehouse, burst *Burst, now time.Time) (days int64, err error) {
	for after := (workspaceDay{}); ; {
		var due []workspaceDay
		err := db.Read(ctx).Table("workspace_days").Select("workspace_id, day").
			Where("undigested = ? AND (workspace_id > ? OR (workspace_id = ? AND day > ?))", true, after.WorkspaceID, after.WorkspaceID, after.Day).
			Order("workspace_id, day").Limit(database.BatchSize).Scan(&due).Error
		if err != nil || len(due) == 0 {
			return days, err
		}
		for _, after = range due {
			untilMs := min(max(now.Add(-settling).UnixMilli(), after.Day*DayMillis), (after.Day+1)*DayMillis)
			if err := after.storeDigests(ctx, db, raw, burst, untilMs); err != nil {
				return days, err
			}
			days++
		}
	}
}

// storeDigests reads the workspace's digest first and stores it last, so a day
// stays due until its links' digests are at least as new.
func (at workspaceDay) storeDigests(ctx context.Context, db *database.DB, raw Warehouse, burst *Burst, untilMs int64) error {
	burst.Outwait(ctx)
	var d *digest
	err := db.Snapshot(ctx, func(tx *gorm.DB) (err error) {
		var clicks int64
		if err = at.in(tx, "workspace_days").Select("clicks").Scan(&clicks).Error; err == nil {
			d, err = at.digest(tx, raw, clicks, untilMs)
		}
		return err
	})
	for after := int64(-1); after != 0 && err == nil; {
		burst.Outwait(ctx)
		after, err = at.storeLinkDigests(ctx, db, raw, after, untilMs)
	}
	if err != nil {
		return err
	}
	row, err := d.row()
	if err != nil {
		return err
	}
	return db.Write(ctx, func(tx *gorm.DB) error {
		found := at.in(tx, "workspace_days").Update("undigested", gorm.Expr("clicks <> ?", d.clicks))
		if found.RowsAffected == 0 {
			return found.Error // it was erased meanwhile
		}
		columns := []string{"workspace_id", "day", "links", "clicks", "until_ms", "visitors", "sketch"}
		return database.Bulk{Table: "workspace_digests", Columns: columns, Key: columns[:2], Set: columns[2:]}.
			Exec(tx, append([]any{at.WorkspaceID, at.Day, packLinks(d.links)}, row...))
	})
}

// storeLinkDigests does one batch of the links after an id, and returns its last, or 0 for none.
func (at workspaceDay) storeLinkDigests(ctx context.Context, db *database.DB, raw Warehouse, after, untilMs int64) (last int64, err error) {
	var digests map[int64]*digest
	err = db.Snapshot(ctx, func(tx *gorm.DB) error {
		var stale []Rollup
		err := tx.Table("link_days AS r").Select("r.workspace_id, r.link_id, r.day, r.clicks").Joins("LEFT JOIN link_digests AS d ON d.link_id = r.link_id AND d.day = r.day").
			Where("r.workspace_id = ? AND r.day = ? AND r.link_id > ? AND r.clicks <> COALESCE(d.clicks, 0)", at.WorkspaceID, at.Day, after).
			Order("r.link_id").Limit(digestBatch).Scan(&stale).Error
		if err == nil && len(stale) > 0 {
			last = stale[len(stale)-1].LinkID
			digests, err = linkDigests(tx, raw, stale, untilMs)
		}
		return err
	})
	if err != nil || last == 0 {
		return 0, err
	}
	var values []any
	for link, d := range digests {
		row, err := d.row()
		if err != nil {
			return 0, err
		}
		values = append(append(values, link, at.Day), row...)
	}
	columns := []string{"link_id", "day", "clicks", "until_ms", "visitors", "sketch"}
	return last, db.Write(ctx, func(tx *gorm.DB) error {
		return database.Bulk{Table: "link_digests", Columns: columns, Key: columns[:2], Set: columns[2:]}.Exec(tx, values)
	})
}
