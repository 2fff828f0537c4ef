// Package stats answers questions about clicks. It alone writes shared_reports.
//
// The timeline and the totals come from the rollups' quarters of an hour, so
// they are exact in any zone. Breakdowns and visitors come from whole UTC days,
// and from access_log where the period cuts a day or a filter is set.
package stats

import (
	"context"
	"errors"
	"hash/maphash"
	"maps"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/semaphore"

	"shorthop/internal/clock"
	"shorthop/internal/database"
	"shorthop/models/access"
	"shorthop/models/clicks"
	"shorthop/models/fault"
	"shorthop/models/links"
)

const (
	// atOnce bounds the reports that read together. A filtered one can hold its
	// connections for seconds, and redirects need theirs from the same pool.
	atOnce       = 3
	readTimeout  = 20 * time.Second
	latestClicks = 12
)

// ErrUnchanged answers a query whose Seen is still current.
var ErrUnchanged = errors.New("no new clicks")

// Service makes reports.
type Service struct {
	db    *database.DB
	clock *clock.Clock
	links *links.Service
	turns *semaphore.Weighted
	seed  maphash.Seed
}

// New makes the service.
func New(db *database.DB, clock *clock.Clock, links *links.Service) *Service {
	return &Service{db: db, clock: clock, links: links, turns: semaphore.NewWeighted(atOnce), seed: maphash.MakeSeed()}
}

// Report works out the figures that query asks for.
func (s *Service) Report(ctx context.Context, actor access.Actor, query Query) (*Report, error) {
	var r *Report
	err := s.inTurn(ctx, func(ctx context.Context) (err error) {
		r, err = s.count(ctx, actor, query)
		return err
	})
	if err == nil && query.Latest {
		r.Latest, err = newLog(s, r.Selection, r.days).Next(ctx, latestClicks)
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

// count must run in a turn, which bounds a report's memory as well as its reads.
func (s *Service) count(ctx context.Context, actor access.Actor, query Query) (*Report, error) {
	asked, err := s.check(ctx, actor, query)
	if err != nil {
		return nil, err
	}
	pulse, err := s.pulse(ctx, asked)
	if err != nil {
		return nil, err
	} else if pulse != "" && pulse == query.Seen {
		return nil, ErrUnchanged
	}
	if err := s.findStart(ctx, asked); err != nil {
		return nil, err
	}
	r := newReport(asked, pulse)
	if len(asked.Query.Filters) > 0 {
		if r.Incomplete, err = s.checkRaw(ctx, asked); err != nil {
			return nil, err
		}
	}
	if err := r.count(ctx, s.db); err != nil {
		return nil, err
	}
	r.rankLinks()
	named := slices.Clone(asked.Query.Links)
	for _, row := range r.topLinks {
		named = append(named, row.id)
	}
	r.Names, err = s.links.Names(ctx, actor, named)
	return r, err
}

// EraseWorkspace removes a deleted workspace's report links and its own rollups.
func (s *Service) EraseWorkspace(ctx context.Context, id int64) error {
	if _, err := s.db.DeleteAll(ctx, "shared_reports", "id", "workspace_id = ?", id); err != nil {
		return err
	}
	return clicks.EraseWorkspace(ctx, s.db, id)
}

// inTurn waits for a turn to read, and gives read a limited time.
func (s *Service) inTurn(ctx context.Context, read func(context.Context) error) error {
	ctx, cancel := s.db.Guard(ctx, readTimeout)
	defer cancel()
	if err := s.turns.Acquire(ctx, 1); errors.Is(err, context.DeadlineExceeded) {
		return fault.TooMany("reports at once", 5*time.Second)
	} else if err != nil {
		return err
	}
	defer s.turns.Release(1)
	err := read(ctx)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fault.At("from", "range_too_large", "This takes too long to count. Choose a shorter range, fewer filters or the time zone UTC.")
	}
	return err
}

// pulse changes when the scope gets a click, and is "" for a period that is
// over. It is a hash, as it must not tell the reader of a filtered report more.
func (s *Service) pulse(ctx context.Context, asked *Selection) (string, error) {
	now := s.clock.Now().UnixMilli()
	if _, until := asked.bounds(); until < now {
		return "", nil
	}
	byDay, err := asked.scope.RowsByDay(s.db.Read(ctx), now/clicks.DayMillis-1, now/clicks.DayMillis+1)
	return strconv.FormatUint(maphash.Comparable(s.seed, [2]int64{sum(byDay), asked.Last.Unix()}), 36), err
}

func sum(counts map[int64]int64) (total int64) {
	for count := range maps.Values(counts) {
		total += count
	}
	return total
}
