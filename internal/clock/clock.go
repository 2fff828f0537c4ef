// Package clock is how the rest of the program tells the time.
package clock

import (
	"context"
	"sync/atomic"
	"time"
)

// Clock follows the system's time. Tests and the sample data shift it.
type Clock struct {
	shift atomic.Int64
}

// Now is in UTC and whole milliseconds, which both databases store unchanged.
func (c *Clock) Now() time.Time {
	return time.UnixMilli(time.Now().Add(time.Duration(c.shift.Load())).UnixMilli()).UTC()
}

// Advance moves the clock by d, which may be negative.
func (c *Clock) Advance(d time.Duration) { c.shift.Add(int64(d)) }

// Set moves the clock to t, from where it runs on.
func (c *Clock) Set(t time.Time) { c.shift.Store(int64(time.Until(t))) }

// Sleep waits for d of real time, and reports false when ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
