package database

import (
	"context"
	"log/slog"
	"time"
)

const (
	probeEvery   = 250 * time.Millisecond
	probeTimeout = 2 * time.Second
)

// Up reports whether the database answered its last probe.
func (db *DB) Up() bool { return db.health.Up() }

// Guard bounds database work. The context ends after timeout, or as soon as
// the database is seen to be away, so that nobody queues behind a frozen server.
func (db *DB) Guard(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	alive := db.health.Alive()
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
	db.health.Watch(ctx, probeEvery, db.Ping, func(err error) {
		if err != nil {
			log.Error("the database is away; cached links still redirect and their clicks wait in the spool", "error", err)
		} else {
			log.Info("the database is back")
		}
	})
}
