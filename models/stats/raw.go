package stats

import (
	"context"
	"time"

	"shorthop/internal/database"
	"shorthop/models/clicks"
	"shorthop/models/fault"
	"shorthop/models/links"
)

// checkSize refuses a filter that would search more raw rows than the warehouse can.
func (s *Service) checkSize(rowsByDay map[int64]int64) error {
	if limit := s.links.Warehouse.CountLimit(); sum(rowsByDay) > limit {
		return fault.At("from", "range_too_large", "Filters can search at most %d million clicks, and a report also searches the previous period. Choose a shorter range.", limit/1_000_000)
	}
	return nil
}

// checkRaw refuses a filtered report that has too many raw rows to search, and
// reports whether a link that lost its raw rows had any in the report's days.
func (s *Service) checkRaw(ctx context.Context, asked *Selection) (erased bool, err error) {
	from, _ := asked.Previous().bounds()
	_, until := asked.bounds()
	firstDay, lastDay := from/clicks.DayMillis, (until-1)/clicks.DayMillis
	byDay, err := asked.scope.RowsByDay(s.db.Read(ctx), firstDay, lastDay)
	if err != nil {
		return false, err
	}
	if err := s.checkSize(byDay); err != nil {
		return false, err
	}
	for part := range asked.scope.Parts() {
		query := s.db.Read(ctx).Model(&links.Link{}).Where("workspace_id = ? AND purged = ?", part.WorkspaceID, true).
			Where("EXISTS (SELECT 1 FROM link_days WHERE link_id = links.id AND day BETWEEN ? AND ?)", firstDay, lastDay)
		if !part.Whole {
			query = query.Where("id IN ?", database.Numbers(part.LinkIDs))
		}
		var found []int64
		if err := query.Limit(1).Pluck("id", &found).Error; err != nil || len(found) > 0 {
			return len(found) > 0, err
		}
	}
	return false, nil
}

// noteArchived lists the archived days that leave a report incomplete: under a
// filter any with clicks, and else those that the time zone cuts.
func (s *Service) noteArchived(ctx context.Context, r *Report) error {
	filtered := len(r.Query.Filters) > 0
	if s.links.Archive == nil || (!filtered && !r.Incomplete) {
		return nil
	}
	first, _ := r.Previous().bounds()
	from, until := r.bounds()
	days, err := s.links.Archive.Days(s.db.Read(ctx), first/clicks.DayMillis, (until-1)/clicks.DayMillis)
	if err != nil || len(days) == 0 {
		return err
	}
	rows, err := r.scope.RowsByDay(s.db.Read(ctx), days[0], days[len(days)-1])
	for _, day := range days {
		cuts := func(edge int64) bool { return edge/clicks.DayMillis == day && edge%clicks.DayMillis != 0 }
		if rows[day] > 0 && (filtered || cuts(first) || cuts(from) || cuts(until)) {
			r.Incomplete, r.Archived = true, append(r.Archived, time.UnixMilli(day*clicks.DayMillis).UTC())
		}
	}
	return err
}
