package stats

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"shorthop/models/clicks"
)

// Point is one step of the timeline.
type Point struct {
	Start  time.Time
	Clicks int64
}

// Row is one value of a breakdown. Value is "" for unknown, and
// clicks.Overflow for the values that are not listed.
type Row struct {
	Value  string
	Clicks int64
}

// Report is the figures of one period.
type Report struct {
	Period
	Clicks, Bots, Scans int64
	Timeline            []Point // every step, the empty ones too
	Latest              []clicks.Click

	from, until int64
	counts      clicks.Tally
}

func newReport(period Period) *Report {
	r := &Report{Period: period, counts: clicks.Tally{}}
	r.from, r.until = period.bounds()
	for _, start := range period.starts() {
		r.Timeline = append(r.Timeline, Point{Start: start})
	}
	return r
}

func (r *Report) covers(millis int64) bool { return r.from <= millis && millis < r.until }

// addTime counts a quarter of an hour that the period covers.
func (r *Report) addTime(dimension clicks.Dimension, millis, count int64) {
	switch dimension {
	case clicks.BotsAt:
		r.Bots += count
	case clicks.ScansAt:
		r.Scans += count
	default:
		r.Clicks += count
		after := sort.Search(len(r.Timeline), func(i int) bool { return r.Timeline[i].Start.UnixMilli() > millis })
		r.Timeline[after-1].Clicks += count
	}
}

// Top ranks a dimension's values. Those past limit become one row, so the rows
// always add up to the total.
func (r *Report) Top(dimension clicks.Dimension, limit int) []Row {
	var rows []Row
	var other, known int64
	for key, count := range r.counts {
		if key.Dimension != dimension {
			continue
		}
		if known += count; key.Value == clicks.Overflow {
			other += count
		} else {
			rows = append(rows, Row{key.Value, count})
		}
	}
	if unknown := r.Clicks - known; unknown > 0 && dimension < clicks.BotKind {
		rows = append(rows, Row{"", unknown})
	}
	slices.SortFunc(rows, func(a, b Row) int { return cmp.Or(cmp.Compare(b.Clicks, a.Clicks), cmp.Compare(a.Value, b.Value)) })
	for _, row := range rows[min(limit, len(rows)):] {
		other += row.Clicks
	}
	if rows = rows[:min(limit, len(rows))]; other > 0 {
		rows = append(rows, Row{clicks.Overflow, other})
	}
	return rows
}
