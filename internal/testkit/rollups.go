package testkit

import (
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
		Must(t, clicks.Each(clicks.InRange(tx, day.LinkID, day.Day*clicks.DayMillis, (day.Day+1)*clicks.DayMillis), raw.Add))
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
	return rows
}
