package clicks

import (
	"database/sql"
	"maps"
	"slices"

	"gorm.io/gorm"

	"shorthop/internal/database"
)

// Digested returns the sum of each day's distinct visitors in rollups, which
// EachRollup gave for this scope in the same snapshot. eachLink, unless nil,
// hears their clicks by link.
func (s Scope) Digested(tx *gorm.DB, raw Warehouse, rollups []Rollup, eachLink func(linkID, clicks int64)) (int64, error) {
	byDay := map[int64][]Rollup{}
	for _, r := range rollups {
		if r.Clicks == 0 {
			continue
		}
		if byDay[r.Day] = append(byDay[r.Day], r); eachLink != nil && !s.Whole {
			eachLink(r.LinkID, r.Clicks)
		}
	}
	sum, err := s.readCurrent(tx, byDay, eachLink)
	if err != nil {
		return 0, err
	}
	for day, rollups := range byDay {
		d := &digest{untilMs: (day + 1) * DayMillis, visitors: NewVisitors(), links: map[int64]int64{}}
		for some := range slices.Chunk(rollups, digestBatch) {
			if s.Whole {
				d, err = workspaceDay{s.WorkspaceID, day}.digest(tx, raw, some[0].Clicks, d.untilMs)
			} else {
				err = d.addLinks(tx, raw, some)
			}
			if err != nil {
				return 0, err
			}
		}
		if sum += d.visitors.Count(); s.Whole && eachLink != nil {
			for link, clicks := range d.links {
				eachLink(link, clicks)
			}
		}
	}
	return sum, nil
}

// readCurrent takes out of byDay the days that one up-to-date digest answers,
// whose sketch need not be read, and returns their visitors.
func (s Scope) readCurrent(tx *gorm.DB, byDay map[int64][]Rollup, eachLink func(linkID, clicks int64)) (sum int64, err error) {
	if len(byDay) == 0 || len(s.LinkIDs) > 1 {
		return 0, nil
	}
	days := slices.Sorted(maps.Keys(byDay))
	query, links := tx.Table("link_digests").Where("link_id IN ?", database.Numbers(s.LinkIDs)), "''"
	if s.Whole {
		if query = tx.Table("workspace_digests").Where("workspace_id = ?", s.WorkspaceID); eachLink != nil {
			links = "links"
		}
	}
	var (
		day, clicks, visitors int64
		packed                sql.RawBytes
	)
	query = query.Select("day, clicks, visitors, "+links).Where("day BETWEEN ? AND ?", days[0], days[len(days)-1])
	err = database.Each(query, []any{&day, &clicks, &visitors, &packed}, func() error {
		if byDay[day] != nil && byDay[day][0].Clicks == clicks {
			sum += visitors
			eachPackedLink(packed, eachLink)
			delete(byDay, day)
		}
		return nil
	})
	return sum, err
}
