package calendar_test

import (
	"testing"
	"time"

	"shorthop/models/calendar"
)

func TestDaysStartAtTheirFirstInstant(t *testing.T) {
	for _, c := range []struct{ zone, date, want string }{
		{"Asia/Kathmandu", "2026-03-01", "2026-02-28T18:15:00Z"},
		{"America/Santiago", "2026-09-06", "2026-09-06T04:00:00Z"}, // midnight is skipped
		{"America/Havana", "2026-11-01", "2026-11-01T04:00:00Z"},   // midnight comes twice
	} {
		zone, err := calendar.Zone("tz", c.zone)
		date, _ := calendar.Date("from", c.date)
		if got := calendar.Start(date, zone).UTC().Format(time.RFC3339); err != nil || got != c.want {
			t.Errorf("%s in %s: got %s (%v), want %s", c.date, c.zone, got, err, c.want)
		}
	}
}

func TestOnlyRealZonesAreAccepted(t *testing.T) {
	for _, name := range []string{"", "Local", "localtime", "Europe", "Mars/Olympus", "../etc/passwd", "Europe/./Berlin", "+02:00"} {
		if _, err := calendar.Zone("tz", name); err == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}
