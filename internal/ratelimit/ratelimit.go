// Package ratelimit counts events per key in fixed windows, in this process.
package ratelimit

import (
	"time"

	"github.com/maypok86/otter/v2"

	"shorthop/internal/clock"
)

// maxKeys bounds memory. The cache keeps the busiest keys, which are the ones to limit.
const maxKeys = 50_000

type window struct {
	used int
	ends time.Time
}

// Limiter allows a number of events per key and period.
type Limiter struct {
	limit   int
	period  time.Duration
	clock   *clock.Clock
	windows *otter.Cache[string, window]
}

// New makes a limiter. A limit of 0 allows everything.
func New(limit int, period time.Duration, clock *clock.Clock) *Limiter {
	return &Limiter{limit: limit, period: period, clock: clock, windows: otter.Must(&otter.Options[string, window]{MaximumSize: maxKeys})}
}

// Take counts one event. When key is over its limit, it returns how long to wait.
func (l *Limiter) Take(key string) (wait time.Duration) { return l.TakeOf(key, l.limit) }

// TakeOf is Take with a limit that can change.
func (l *Limiter) TakeOf(key string, limit int) (wait time.Duration) {
	if limit == 0 {
		return 0
	}
	now := l.clock.Now()
	l.windows.Compute(key, func(w window, _ bool) (window, otter.ComputeOp) {
		if !now.Before(w.ends) {
			w = window{ends: now.Add(l.period)}
		}
		if w.used < limit {
			w.used++
		} else {
			wait = w.ends.Sub(now)
		}
		return w, otter.WriteOp
	})
	return wait
}

// Refund takes back one event. Limits on failures count each attempt first,
// so that parallel attempts cannot overshoot, and refund the good ones.
func (l *Limiter) Refund(key string) {
	l.windows.ComputeIfPresent(key, func(w window) (window, otter.ComputeOp) {
		w.used = max(0, w.used-1)
		return w, otter.WriteOp
	})
}
