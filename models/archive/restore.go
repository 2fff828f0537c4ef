package archive

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"gorm.io/gorm"

	"shorthop/internal/database"
	"shorthop/models/clicks"
)

// Restored counts what came back of one day.
type Restored struct {
	Date    time.Time
	Clicks  int64
	Skipped int64 // clicks of links that have been cleaned up since
	Partial bool  // a segment was abandoned, so the day stays archived
}

// Restore loads the UTC days from first to last back into the warehouse, and keeps
// Run away from them until a time. The segments stay. done hears of each day.
func (s *Service) Restore(ctx context.Context, first, last, until time.Time, done func(Restored)) error {
	days, err := s.days(ctx, first.UnixMilli()/clicks.DayMillis, last.UnixMilli()/clicks.DayMillis)
	if err != nil {
		return err
	}
	return eachDay(days, func(day int64) error {
		restored := Restored{Date: dateOf(day)}
		if err := s.restoreDay(ctx, day, until, &restored); err != nil {
			return fmt.Errorf("restore %s: %w", restored.Date.Format(time.DateOnly), err)
		}
		done(restored)
		return nil
	})
}

func (s *Service) restoreDay(ctx context.Context, day int64, until time.Time, restored *Restored) error {
	segments, err := s.reconcile(ctx, day)
	if err != nil {
		return err
	}
	err = s.DB.Write(ctx, func(tx *gorm.DB) error {
		columns := []string{"day", "until_ms"}
		return database.Bulk{Table: "archive_holds", Columns: columns, Key: columns[:1], Set: columns[1:]}.Exec(tx, []any{day, until.UnixMilli()})
	})
	if err != nil {
		return err
	}
	for _, seg := range segments {
		restored.Partial = restored.Partial || seg.Lost
		c, err := s.load(ctx, seg.Name)
		if err == nil {
			err = c.each(func(rows []row) error { return s.restoreRows(ctx, day, rows, restored) })
		}
		if err != nil {
			return err
		}
	}
	if !restored.Partial {
		_, err = s.DB.DeleteAll(ctx, "archived_days", "day", "day = ?", day)
	}
	return err
}

func (s *Service) restoreRows(ctx context.Context, day int64, rows []row, restored *Restored) error {
	entries := make([]Entry, len(rows))
	for i := range rows {
		entries[i] = rows[i].entry()
	}
	live, err := liveLinks(s.DB.Read(ctx), entries)
	if err != nil {
		return err
	}
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return !live[e.LinkID] })
	if restored.Skipped += int64(len(rows) - len(entries)); len(entries) == 0 {
		return nil
	}
	all, agents := make([]clicks.Click, len(entries)), map[int64]string{}
	for i := range entries {
		all[i], agents[entries[i].AgentID] = entries[i].Click, entries[i].Agent
	}
	if err := s.restoreAgents(ctx, agents); err != nil {
		return err
	}
	if err := s.Warehouse.Restore(ctx, all); err != nil {
		return err
	}
	// The cleanup job may have finished with a link just before its rows went in.
	if live, err = liveLinks(s.DB.Read(ctx), entries); err != nil {
		return err
	}
	var late []clicks.Ref
	for i := range entries {
		if !live[entries[i].LinkID] {
			late = append(late, entries[i].Ref())
		}
	}
	restored.Clicks, restored.Skipped = restored.Clicks+int64(len(entries)-len(late)), restored.Skipped+int64(len(late))
	if len(late) == 0 {
		return nil
	}
	return s.Warehouse.Remove(ctx, day, refs(late))
}

// restoreAgents is for a database that is older than the segment.
func (s *Service) restoreAgents(ctx context.Context, agents map[int64]string) error {
	var values []any
	for _, id := range slices.Sorted(maps.Keys(agents)) { // the order in which ingest locks them
		values = append(values, id, agents[id])
	}
	return s.DB.Write(ctx, func(tx *gorm.DB) error {
		return database.Bulk{Table: "user_agents", Columns: []string{"id", "agent"}, Key: []string{"id"}}.Exec(tx, values)
	})
}
