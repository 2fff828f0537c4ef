package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"shorthop/internal/clock"
)

const (
	probeEvery   = time.Second
	probeTimeout = 5 * time.Second
)

// health holds a context that lasts as long as the server keeps answering.
type health struct {
	mu    sync.Mutex
	alive context.Context //nolint:containedctx // it is the state, and belongs to no request
	fail  context.CancelCauseFunc
}

func (h *health) current() context.Context {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.alive == nil {
		h.alive, h.fail = context.WithCancelCause(context.Background())
	}
	return h.alive
}

// set reports whether the state changed.
func (h *health) set(failure error) bool {
	if wasUp := h.current().Err() == nil; wasUp == (failure == nil) {
		return false
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case failure == nil:
		h.alive = nil
	case errors.Is(failure, ErrAway):
		h.fail(failure)
	default:
		h.fail(fmt.Errorf("%w: %w", ErrAway, failure))
	}
	return true
}

// Up reports whether the server answered its last probe.
func (c *Client) Up() bool { return c.health.current().Err() == nil }

// Ping asks for a sign of life, with the user and password.
func (c *Client) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	err := c.send(ctx, []byte("SELECT 1"), nil)
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%w: no answer in %v", ErrAway, probeTimeout)
	}
	return err
}

// Watch probes the server until ctx ends. While it is away, statements fail at once.
func (c *Client) Watch(ctx context.Context, log *slog.Logger) {
	defer c.health.set(nil) // what comes after must find out for itself
	for pause := time.Duration(0); clock.Sleep(ctx, pause); pause = probeEvery {
		err := c.Ping(ctx)
		if ctx.Err() != nil || !c.health.set(err) {
			continue
		}
		if err != nil {
			log.Error("ClickHouse is away; links still redirect and their clicks wait", "error", err)
		} else {
			log.Info("ClickHouse is back")
		}
	}
}
