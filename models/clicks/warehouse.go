package clicks

import (
	"context"
	"iter"
)

// Warehouse holds the raw clicks, in a table named access_log. Its methods
// leave the rollups alone: those are always in the SQL database.
type Warehouse interface {
	// DaysBefore lists, in order, the days before day that hold any row.
	DaysBefore(ctx context.Context, day int64) ([]int64, error)
	// EachOfDay streams a day's rows by workspace, time and id, in bounded
	// memory. The click is good until visit returns.
	EachOfDay(ctx context.Context, day int64, visit func(*Click) error) error
	// Remove deletes exactly these rows of a day, and can be repeated. It may
	// have deleted some when it fails. One call for many rows is far cheaper than many calls.
	Remove(ctx context.Context, day int64, rows iter.Seq2[Ref, error]) error
	// Restore stores clicks that the rollups already count. Those that it holds stay single.
	Restore(ctx context.Context, clicks []Click) error
}

// Ref names one row.
type Ref struct{ LinkID, AtMs, ID int64 }

// Ref names the click's row.
func (c *Click) Ref() Ref { return Ref{c.LinkID, c.AtMs, c.ID} }
