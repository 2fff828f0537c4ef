package testkit

import (
	"fmt"
	"maps"
	"testing"

	"gorm.io/gorm"

	"shorthop/models/clicks"
)

// CheckRollups recounts access_log, compares every rollup with it, and returns its rows.
func CheckRollups(t testing.TB, tx *gorm.DB) (rows int) {
	t.Helper()
	type linkDay struct{ LinkID, Day int64 }
	var days []struct{ LinkID, Day, Clicks, Bots int64 }
	Must(t, tx.Raw("SELECT link_id, day, SUM(bot = '') AS clicks, SUM(bot <> '') AS bots FROM access_log GROUP BY link_id, day").Scan(&days).Error)
	totals := map[int64][2]int64{}
	for _, day := range days {
		rows += int(day.Clicks + day.Bots)
		totals[day.LinkID] = [2]int64{totals[day.LinkID][0] + day.Clicks, totals[day.LinkID][1] + day.Bots}
		var stored struct {
			Clicks, Bots int64
			Tally        string
		}
		Must(t, tx.Raw("SELECT clicks, bots, tally FROM link_days WHERE link_id = ? AND day = ?", day.LinkID, day.Day).Scan(&stored).Error)
		raw, rolled := clicks.Tally{}, clicks.Tally{}
		var all []clicks.Click
		Must(t, tx.Raw("SELECT * FROM access_log WHERE link_id = ? AND day = ?", day.LinkID, day.Day).Scan(&all).Error)
		for i := range all {
			raw.Add(&all[i])
		}
		Must(t, clicks.EachCount(stored.Tally, func(key clicks.Key, count int64) { rolled[key] += count }))
		if stored.Clicks != day.Clicks || stored.Bots != day.Bots || !maps.Equal(raw, rolled) {
			t.Errorf("the rollup of %v has %d clicks and %d bots, and the log %d and %d\nrollup: %v\nlog: %v",
				linkDay{day.LinkID, day.Day}, stored.Clicks, stored.Bots, day.Clicks, day.Bots, rolled, raw)
		}
	}
	var stored []struct{ LinkID, Clicks, Bots int64 }
	Must(t, tx.Raw("SELECT link_id, clicks, bots FROM link_totals").Scan(&stored).Error)
	Equal(t, "links with totals", len(stored), len(totals))
	for _, total := range stored {
		Equal(t, "a link's total clicks and bots", [2]int64{total.Clicks, total.Bots}, totals[total.LinkID])
	}
	Equal(t, "workspaces' rollups", fmt.Sprint(sumByWorkspace(t, tx, "workspace_days")), fmt.Sprint(sumByWorkspace(t, tx, "link_days")))
	return rows
}

// sumByWorkspace adds up a table of rollups by workspace and day.
func sumByWorkspace(t testing.TB, tx *gorm.DB, table string) map[string]int64 {
	t.Helper()
	var all []clicks.Rollup
	Must(t, tx.Raw("SELECT workspace_id, day, clicks, bots, tally FROM "+table).Scan(&all).Error)
	sums := map[string]int64{}
	for _, r := range all {
		sums[fmt.Sprint(r.WorkspaceID, r.Day, "clicks")] += r.Clicks
		sums[fmt.Sprint(r.WorkspaceID, r.Day, "bots")] += r.Bots
		Must(t, clicks.EachCount(r.Tally, func(key clicks.Key, count int64) { sums[fmt.Sprint(r.WorkspaceID, r.Day, key)] += count }))
	}
	return sums
}
