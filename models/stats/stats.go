// Package stats answers questions about clicks. It writes no table.
//
// The timeline and the totals come from the rollups' quarters of an hour, so
// they are exact in any zone. Breakdowns come from whole UTC days, and from
// access_log where the period cuts a day or a filter is set.
package stats

import (
	"context"
	"time"

	"golang.org/x/sync/semaphore"
	"gorm.io/gorm"

	"shorthop/internal/clock"
	"shorthop/internal/database"
	"shorthop/models/access"
	"shorthop/models/clicks"
	"shorthop/models/fault"
	"shorthop/models/links"
)

const (
	// AtOnce is the size of Service.Turns.
	AtOnce       = 3
	latestClicks = 12
)

// Query asks for a report. With neither dates nor a preset it is all time.
type Query struct {
	Preset   string
	From, To string // dates, both included
	Zone     string // empty for the actor's
	Grain    Grain  // empty to suit the period
	Filters  Filters
}

// Service makes reports.
type Service struct {
	DB    *database.DB
	Clock *clock.Clock
	Links *links.Service
	// Turns bounds the reports that read at once. A filtered one can hold its
	// connection for seconds, and redirects need theirs from the same pool.
	Turns *semaphore.Weighted
}

// OfLink reports on one of the workspace's links.
func (s *Service) OfLink(ctx context.Context, actor access.Actor, id int64, query Query) (*Report, error) {
	link, err := s.Links.Get(ctx, actor, id)
	if err != nil {
		return nil, err
	}
	if link.Purged {
		// Its raw clicks are gone, and the rollups break down only whole UTC days.
		for name := range query.Filters {
			return nil, fault.At(name, "invalid_filter", "This link's single clicks were removed after it expired, so its figures cannot be filtered.")
		}
		query.Zone = "UTC"
	}
	// Another server's clock may be a little off ours.
	const skew = time.Minute
	period, err := query.period(actor.Zone, link.CreatedAt.Add(-skew), s.Clock.Now())
	if err != nil {
		return nil, err
	}
	if err := query.Filters.check(); err != nil {
		return nil, err
	}
	if err := s.Turns.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.Turns.Release(1)
	report := newReport(period)
	return report, s.DB.Snapshot(ctx, func(tx *gorm.DB) error {
		matching := func() *gorm.DB { return query.Filters.narrow(clicks.InRange(tx, id, report.from, report.until)) }
		if err := matching().Order("at_ms DESC, id DESC").Limit(latestClicks).Find(&report.Latest).Error; err != nil {
			return err
		}
		if len(query.Filters) > 0 {
			return report.addRaw(matching(), true)
		}
		return report.addRollups(tx, id)
	})
}

func (r *Report) addRollups(tx *gorm.DB, linkID int64) error {
	var cutDays []int64
	err := clicks.EachRollup(tx, linkID, r.from/clicks.DayMillis, (r.until-1)/clicks.DayMillis, func(rollup clicks.Rollup) error {
		inside, outside := false, false
		err := clicks.EachCount(rollup.Tally, func(key clicks.Key, count int64) {
			if key.IsTime() && r.covers(key.Millis(rollup.Day)) {
				inside = true
				r.addTime(key.Dimension, key.Millis(rollup.Day), count)
			} else if key.IsTime() {
				outside = true
			}
		})
		if inside && outside {
			cutDays = append(cutDays, rollup.Day)
		}
		if err != nil || outside {
			return err
		}
		return clicks.EachCount(rollup.Tally, func(key clicks.Key, count int64) {
			if !key.IsTime() {
				r.counts[key] += count
			}
		})
	})
	for _, day := range cutDays {
		if err == nil {
			err = r.addRaw(clicks.InRange(tx, linkID, max(r.from, day*clicks.DayMillis), min(r.until, (day+1)*clicks.DayMillis)), false)
		}
	}
	return err
}

// addRaw counts rows of access_log in the breakdowns, and on the timeline too when timed.
func (r *Report) addRaw(query *gorm.DB, timed bool) error {
	one := clicks.Tally{}
	return clicks.Each(query, func(click *clicks.Click) {
		clear(one)
		one.Add(click)
		for key := range one {
			if !key.IsTime() {
				r.counts[key]++
			} else if timed {
				r.addTime(key.Dimension, click.AtMs, 1)
			}
		}
	})
}
