package database

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"shorthop/internal/clock"
)

const (
	probeEvery   = 250 * time.Millisecond
	probeTimeout = 2 * time.Second
)

// health holds a context that lasts as long as the database keeps answering.
type health struct {
	mu    sync.Mutex
	alive context.Context //nolint:containedctx // it is the state, and belongs to no request
	fail  context.CancelFunc
}

func newHealth() *health {
	h := &health{}
	h.alive, h.fail = context.WithCancel(context.Background())
	return h
}

func (h *health) current() context.Context {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.alive
}

// set reports whether the state changed.
func (h *health) set(up bool) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if up == (h.alive.Err() == nil) {
		return false
	}
	if up {
		h.alive, h.fail = context.WithCancel(context.Background())
	} else {
		h.fail()
	}
	return true
}

// Up reports whether the database answered its last probe.
func (db *DB) Up() bool { return db.health.current().Err() == nil }

// Guard bounds database work. The context ends after timeout, or as soon as
// the database is seen to be away, so that nobody queues behind a frozen server.
func (db *DB) Guard(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	alive := db.health.current()
	if alive.Err() != nil {
		cancel()
	}
	stop := context.AfterFunc(alive, cancel)
	return ctx, func() { stop(); cancel() }
}

// Ping asks MySQL for a sign of life. SQLite runs in the process and is always there.
func (db *DB) Ping(ctx context.Context) error {
	if db.probe == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	return db.probe.PingContext(ctx)
}

// Watch probes the database until ctx ends, to keep Up and Guard current.
func (db *DB) Watch(ctx context.Context, log *slog.Logger) {
	for clock.Sleep(ctx, probeEvery) {
		err := db.Ping(ctx)
		if ctx.Err() != nil || !db.health.set(err == nil) {
			continue
		}
		if err != nil {
			log.Error("the database is away; cached links still redirect and their clicks wait in the spool", "error", err)
		} else {
			log.Info("the database is back")
		}
	}
}
