// Package calendar reads time zones and dates, and finds where a zone's days begin.
package calendar

import (
	"strings"
	"time"
	_ "time/tzdata" // zones must work on machines and images that ship none

	"shorthop/models/fault"
	"shorthop/models/text"
)

// Zone loads an IANA time zone.
func Zone(field, name string) (*time.Location, error) {
	name = strings.ReplaceAll(strings.TrimSpace(name), " ", "_")
	zone, err := time.LoadLocation(name)
	// Go also takes "" and "Local", and the system's folder holds files that are no zones.
	if err != nil || name == "" || name == "Local" || name[0] < 'A' || name[0] > 'Z' || strings.ContainsAny(name, ".") || strings.Contains(name, "//") {
		return nil, fault.At(field, "invalid_time_zone", "“%s” is not a time zone. Use a name such as Europe/Berlin or UTC.", text.Clip(name, 64))
	}
	return zone, nil
}

// Date reads YYYY-MM-DD. A date is held as that day's midnight in UTC, where
// adding days is always safe.
func Date(field, value string) (time.Time, error) {
	date, err := time.Parse(time.DateOnly, strings.TrimSpace(value))
	if err != nil {
		return time.Time{}, fault.At(field, "invalid_date", "“%s” is not a date. Write it as year-month-day, such as 2030-01-31.", text.Clip(value, 32))
	}
	return date, nil
}

// DateOf is the date on which t falls in zone.
func DateOf(t time.Time, zone *time.Location) time.Time {
	year, month, day := t.In(zone).Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

// Start is the first instant of date in zone. Some zones skip or repeat
// midnight when their clocks change, which time.Date settles either way.
func Start(date time.Time, zone *time.Location) time.Time {
	const step = 15 * time.Minute
	start := time.Date(date.Year(), date.Month(), date.Day(), 0, 0, 0, 0, zone)
	for DateOf(start, zone).Before(date) {
		start = start.Add(step)
	}
	for !DateOf(start.Add(-step), zone).Before(date) {
		start = start.Add(-step)
	}
	return start
}

// The layouts of a datetime-local input.
const (
	localMinute = "2006-01-02T15:04"
	localSecond = localMinute + ":05"
)

// Local reads a date and time of day in zone. "" is the zero time.
func Local(field, value string, zone *time.Location) (time.Time, error) {
	value = strings.Replace(strings.TrimSpace(value), " ", "T", 1)
	if value == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{localMinute, localSecond, time.DateOnly} {
		if t, err := time.ParseInLocation(layout, value, zone); err == nil {
			return t.UTC(), nil
		}
	}
	return time.Time{}, fault.At(field, "invalid_date", "“%s” is not a date and time. Write it as 2030-01-31 09:00.", text.Clip(value, 32))
}

// FormatLocal is the reverse of Local.
func FormatLocal(t time.Time, zone *time.Location) string {
	switch {
	case t.IsZero():
		return ""
	case t.Second() == 0:
		return t.In(zone).Format(localMinute)
	}
	return t.In(zone).Format(localSecond)
}
