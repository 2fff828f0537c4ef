package clicks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"gorm.io/gorm"

	"shorthop/internal/clickhouse"
	"shorthop/internal/database"
)

// maxInsertDays keeps an insert under the partitions that current releases allow in one.
const maxInsertDays = 50

// ClickHouse is the warehouse in a ClickHouse database. Reads also cover the
// rows that the SQL database still holds, so history can move over at leisure.
//
// A row can arrive twice. The table's engine drops the second at its next merge,
// and until then FINAL does, at many times the cost of a plain read. So whoever
// may repeat a row first notes its day in the table repeats, and only such days
// are read with FINAL.
type ClickHouse struct {
	Client *clickhouse.Client
	Former SQL

	created, recorded atomic.Bool
}

// Prepare makes the database and its tables, unless they exist.
func (w *ClickHouse) Prepare(ctx context.Context) error {
	if w.created.Load() {
		return nil
	}
	// Asking first lets a user without the right to create work on tables that are there.
	tables := "SELECT count() FROM system.tables WHERE name IN ('access_log', 'repeats', 'removals') AND database = '" + w.Client.Database + "'"
	if found, err := w.Client.Number(ctx, tables); err != nil || found == 3 {
		w.created.Store(err == nil)
		return err
	}
	// New, empty tables would pass for erased clicks, and a rebuild would empty the rollups to match.
	if err := w.Former.CheckComplete(ctx); errors.Is(err, ErrInClickHouse) {
		return fmt.Errorf("ClickHouse was given this site's clicks, but its database %s lacks their tables: "+
			"check --clickhouse-url, restore that database, or empty the SQL table click_warehouses to go on without those clicks", w.Client.Database)
	} else if err != nil {
		return err
	}
	// A spool lets go of what ClickHouse has accepted, so that must be on disk, where the release can promise it.
	canSync, err := w.Client.Number(ctx, "SELECT count() FROM system.merge_tree_settings WHERE name IN ('fsync_after_insert', 'fsync_part_directory')")
	if err != nil {
		return err
	}
	exists, err := w.Client.Number(ctx, "SELECT count() FROM system.databases WHERE name = '"+w.Client.Database+"'")
	if err == nil && exists == 0 {
		err = w.Client.Exec(ctx, "CREATE DATABASE IF NOT EXISTS `"+w.Client.Database+"`")
	}
	for _, statement := range w.schema() {
		if canSync == 2 {
			statement += " SETTINGS fsync_after_insert = 1, fsync_part_directory = 1"
		}
		if err == nil {
			err = w.Client.Exec(ctx, statement)
		}
	}
	w.created.Store(err == nil)
	return err
}

// schema is a stored format: a change needs a new table, or an ALTER that can be repeated.
func (w *ClickHouse) schema() []string {
	create := func(name string) string { return "CREATE TABLE IF NOT EXISTS " + w.Client.Table(name) }
	return []string{
		create("access_log") + ` (
			link_id Int64, at_ms Int64, id Int64, workspace_id Int64, code String, address String, country String, agent_id Int64,
			device String, os String, browser String, language String, referrer String, source String,
			utm_source String, utm_medium String, utm_campaign String, utm_term String, utm_content String,
			variant Int64, qr UInt8, visitor Int64, bot String, kind Int64
		) ENGINE = ReplacingMergeTree PARTITION BY ` + dayOfRow + ` ORDER BY (workspace_id, link_id, at_ms, id)`,
		create("repeats") + " (day Int64, noted Int64, merged UInt8) ENGINE = ReplacingMergeTree(noted) ORDER BY (day, merged)",
		create("removals") + " (batch Int64, link_id Int64, at_ms Int64, id Int64) ENGINE = MergeTree PARTITION BY batch ORDER BY batch",
	}
}

const dayOfRow = "intDiv(at_ms, 86400000)"

func (w *ClickHouse) log() string { return w.Client.Table("access_log") }

func between(fromMs, untilMs int64) string {
	return fmt.Sprintf("at_ms >= %d AND at_ms < %d", fromMs, untilMs)
}

func onDay(day int64) string { return between(day*DayMillis, (day+1)*DayMillis) }

// Restore takes for granted that some of the rows are there.
func (w *ClickHouse) Restore(ctx context.Context, clicks []Click) error {
	return w.insert(ctx, slices.CompactFunc(slices.SortedFunc(slices.Values(clicks), compareClicks), sameClick), true)
}

// insert wants each click once. again says that the table may have some of them.
func (w *ClickHouse) insert(ctx context.Context, clicks []Click, again bool) error {
	if len(clicks) == 0 {
		return nil
	}
	// Only a ClickHouse that was reached is recorded, as the site then refuses to start without it.
	if err := w.Prepare(ctx); err != nil {
		return err
	}
	if err := w.recordUse(ctx); err != nil {
		return err
	}
	days := make([]int64, len(clicks))
	for i := range clicks {
		days[i] = clicks[i].Day()
	}
	slices.Sort(days)
	for some := range slices.Chunk(slices.Compact(days), maxInsertDays) {
		if again {
			if err := w.noteRepeats(ctx, some); err != nil {
				return err
			}
		}
		var (
			c    Click
			kind int64
		)
		fields, rows := append(c.fields(), &kind), make([]byte, 0, 192*len(clicks))
		for _, c = range clicks {
			if day := c.Day(); some[0] <= day && day <= some[len(some)-1] {
				kind = c.kind()
				rows = clickhouse.AppendRow(rows, fields)
			}
		}
		if err := w.Client.Insert(ctx, "access_log", clickColumns+", kind", rows); err != nil {
			return err
		}
	}
	return nil
}

// warehouseInUse is a row of click_warehouses: an engine besides the SQL database that holds raw clicks.
type warehouseInUse struct {
	Engine string `gorm:"primaryKey"`
}

func (warehouseInUse) TableName() string { return "click_warehouses" }

func (w *ClickHouse) recordUse(ctx context.Context) error {
	if w.recorded.Load() {
		return nil
	}
	err := w.Former.DB.Write(ctx, func(tx *gorm.DB) error { return database.InsertIfAbsent(tx, &warehouseInUse{"clickhouse"}) })
	w.recorded.Store(err == nil)
	return err
}

// ErrInClickHouse stops a process that would take the missing raw clicks for erased, and rebuild the rollups to match.
var ErrInClickHouse = errors.New("this database's raw clicks are in ClickHouse: set --clickhouse-url, or bring them back with “shorthop clicks move --back”")

// CheckComplete returns ErrInClickHouse once ClickHouse has been given any of the database's clicks.
func (w SQL) CheckComplete(ctx context.Context) error {
	if elsewhere, err := database.Exists(w.DB.Read(ctx).Model(&warehouseInUse{})); err != nil || !elsewhere {
		return err
	}
	return ErrInClickHouse
}

// where is the condition that a row is selected.
func (s Selection) where() string {
	conditions := []string{fmt.Sprint("workspace_id = ", s.WorkspaceID), between(s.FromMs, s.UntilMs)}
	if !s.Whole {
		conditions = append(conditions, "link_id IN "+clickhouse.List(s.LinkIDs))
	}
	for _, filter := range s.Filters {
		column, value := filter.condition()
		conditions = append(conditions, column+" = "+clickhouse.Literal(value))
	}
	return strings.Join(conditions, " AND ")
}
