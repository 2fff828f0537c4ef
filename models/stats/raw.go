package stats

import (
	"context"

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
